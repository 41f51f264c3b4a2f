"""The goal that a body rests where its ghost is, and turned as that is."""

from dataclasses import replace

import numpy as np

from ...goals.goal import Goal
from ...goals.kinds import GoalKind
from ...goals.measures import Measure
from ...maths import rotations
from ...maths.vectors import Floats, dot, floats, norm, reject
from ...model.miss import Shortfall
from ...model.motion import Motion
from ..rollouts import Rollouts
from ..setup import BodySetup
from ..shapes.parts import Polytope
from .facing import rolled_frames, starting_turns
from .paths import RolloutMeasure
from .resting import deadline_of, rest, states_by

_OTHER_SIDE = 0.5  # radians of tilt, from which it lies on another side than its ghost
_WRONG_SIDE = 4.0  # radii that this weighs: about as far as slopes can shift a tumble
_LEVERS = (0.5, 4.0)  # radii that a radian weighs, at the least and at the most


def pose(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    """Its centre is led as for Rest At, but it is judged by its origin, and in height too."""
    body, up, deadline = setup.bodies[index], setup.up, deadline_of(setup, index, goal)
    assert goal.target is not None
    ghost, pivot = goal.target.sample(deadline), floats(body.pivot)
    centre = centre_track(goal.target, pivot)
    # With no bound on its place, that goal misses only by its timing.
    stopping = rest(setup, index, replace(goal, kind=GoalKind.REST, target=centre, tolerance=1e9))
    ghost_up = rotations.rotate(rotations.inverse(ghost.orientations), up)

    # Being off by the whole angle should weigh as much as by the whole tolerance.
    lever = float(np.clip(goal.tolerance / max(goal.angle, 1e-6) / body.radius, *_LEVERS))
    has_sides = not (body.shape.is_sphere or any(not isinstance(e, Polytope) for e in body.parts))

    def measure(run: Rollouts) -> Measure:
        stopped = stopping(run)
        if body.free_pose and body.shape.is_sphere:  # it starts turned so as to end thus
            frames = np.tile(rotations.to_matrix(ghost.orientations), (len(run), 1, 1))
        else:
            frames = frames_by(run, index, deadline)
        offsets = states_by(run, index, deadline)[0] - frames @ pivot - ghost.positions
        turns = rotations.turn_between(ghost.orientations, rotations.from_matrix(frames))
        distances, angles = norm(offsets), norm(turns)
        tilts = np.arccos(np.clip(dot(frames @ ghost_up, up), -1.0, 1.0))
        # One wrong side is as wrong as any other, whichever way it then points.
        is_over = (tilts > max(_OTHER_SIDE, goal.angle)) & has_sides
        askew = lever * body.radius * turns * ~is_over[:, None]
        heights = dot(offsets, up)

        def shortfall(world: int) -> Shortfall:
            if stopped.misses[world] > 0 and np.isinf(run.rest_times[world, index]):
                return stopped.shortfall(world)
            found = Shortfall("", distances[world], angle=angles[world])
            is_astray, is_askew = distances[world] > goal.tolerance, angles[world] > goal.angle
            if is_over[world]:
                return replace(found, wording="lies on another side than its ghost")
            if is_astray and norm(reject(offsets[world], up)) < abs(heights[world]):
                side = "above" if heights[world] > 0 else "below"
                return Shortfall(f"stops {{distance}} {side} its ghost", abs(heights[world]))
            if is_astray:
                also = ", and turned {angle} from it" * bool(is_askew)
                return replace(found, wording="stops {distance} from its ghost" + also)
            if is_askew:
                return replace(found, wording="stops turned {angle} from its ghost")
            return stopped.shortfall(world)

        misses = stopped.misses + np.maximum(distances - goal.tolerance, 0.0)
        misses += body.radius * np.maximum(angles - goal.angle, 0.0)
        over = max(_WRONG_SIDE, 2 * lever) * body.radius * is_over
        residuals = np.column_stack([stopped.residuals, heights * ~is_over, askew, over])
        return Measure(residuals, misses, shortfall)

    return measure


def centre_track(origin: Motion, pivot: Floats) -> Motion:
    """Returns how the centre of mass of a ghost moves, from how its origin does."""
    return Motion.through(origin.times, origin.sample(origin.times).to_world(pivot))


def frames_by(run: Rollouts, index: int, deadline: float) -> Floats:
    """Returns a body's (worlds, 3, 3) axes at a deadline, from the starting pose that it is given."""
    body, worlds = run.setup.bodies[index], np.arange(len(run))
    if body.shape.is_sphere:
        return rolled_frames(run, index, deadline)
    if deadline < run.setup.ends[index] or run.frames is None:
        frames = run.frames_at(index, worlds, np.full(len(run), deadline))[0]
    else:
        frames = run.frames[:, index]
    return frames @ starting_turns(run, index)
