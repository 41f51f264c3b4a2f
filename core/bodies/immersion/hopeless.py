"""Goals that water rules out, whatever the accidents. A search in water is too slow to find that out."""

from collections.abc import Sequence

import numpy as np

from ...geometry.waters import WATER_DENSITY, WaterVolume, depths_in
from ...goals.goal import Goal
from ...goals.kinds import GoalKind
from ...model.miss import length_text
from ..rollouts import Rollouts
from ..setup import Body, BodySetup
from .summary import kilograms

UNDER_BED, FLOATS, STIRRED = "The mark is under the bed", "It floats", "Nothing rests"
RULED_OUT = (UNDER_BED, FLOATS, STIRRED)  # how the advice begins
_MARKED = (GoalKind.REST, GoalKind.POSE, GoalKind.PASS)


def ruled_out(run: Rollouts, goals: Sequence[tuple[int, Goal]]) -> dict[int, str]:
    """Returns advice by a goal's index, for bodies that end in water in the run's first world."""
    setup, found = run.setup, dict[int, str]()
    for at, (index, goal) in enumerate(goals if setup.waters else ()):
        body = setup.bodies[index]
        depth, number = depths_in(setup.waters, run.positions[0, index])
        is_wet = depth > -body.radius and number not in body.dry_in
        if is_wet and goal.kind in _MARKED and body.segment is None:
            found[at] = _advice(setup, body, goal, setup.waters[number])
    return {at: advice for at, advice in found.items() if advice}


def _advice(setup: BodySetup, body: Body, goal: Goal, water: WaterVolume) -> str:
    assert goal.target is not None
    time = setup.end if goal.time is None else goal.time
    mark, reach = goal.place(time), 2 * body.radius + goal.tolerance
    own = water.to_own(mark)
    is_moving = goal.time is None and np.ptp(goal.target.positions, axis=0).any()
    if is_moving or not water.covers(own):
        return ""
    is_pass, under = goal.kind == GoalKind.PASS, float(-own[2] - water.depth)
    if under > (goal.tolerance if is_pass else reach):
        return (
            f"{UNDER_BED} of '{water.name}', by {length_text(under)}. "
            "Raise the water's Depth, or move the mark"
        )
    # A boat may flood, so only its solid part is sure to bear it.
    shape = body.wetted
    borne = WATER_DENSITY * body.radius**3 * float(shape.cells.sizes[~shape.in_hold].sum())
    is_alone = len(setup.bodies) == 1 and not (setup.joints or setup.fields)
    if is_pass or not is_alone:
        return ""
    is_roofed = setup.scenery.cast(mark[None], water.up[None], abs(own[2]), time).found[0]
    is_on_bed = setup.scenery.nearest(mark[None], 1e-3, time).found[0]
    if body.mass < borne and -own[2] > reach and (is_on_bed or not is_roofed):
        return (
            f"{FLOATS} in '{water.name}', and the mark is {length_text(-own[2])} down. "
            f"Put the mark on the surface, or set its Mass over {kilograms(borne)}"
        )
    is_afloat = body.mass < WATER_DENSITY * body.radius**3 * shape.volume and abs(own[2]) < reach
    is_open = not setup.scenery.nearest(mark[None], reach, time).found[0]
    if is_afloat and is_open and not water.is_calm and not goal.target.velocities_at(time).any():
        return (
            f"{STIRRED} in the current or the waves of '{water.name}'. Calm it, or use Pass Through"
        )
    return ""
