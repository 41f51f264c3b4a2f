"""What is wrong with a flock's take: goals that its routes miss, and notes for the panel."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..goals.measures import Measure, measure_avoid, measure_pass, measure_rest
from ..goals.paths import Ending, SampledPaths
from ..maths import rotations
from ..maths.vectors import Ints, dot, floats
from ..model.miss import FAULT, Miss, Shortfall, length_text
from ..model.motion import Motion
from ..model.take import Take
from .audit import MORE_ROOM
from .blockage import Blockage
from .curves import Track
from .routes import Route
from .setup import LEAST_ANGLE, LEAST_TOLERANCE, STOREY, Character, FlockSetup
from .surroundings import WalkingSpace, eased_margins
from .terrain import Start, gap_under_feet, storey_of

_SAMPLE = 0.25  # ticks
_DEAD_END = "'{}' is a dead end, where '{}' holds its pose. Add a transition from it."
_STRAY = "'{}' starts outside its region. Move it in, or widen Stays In."
_PUT_DOWN = "'{}' starts {} the ground, so it is put on it."
_LEFT = "'{}' stays {} the ground, since its feet are not planted. Move it onto the ground."
_DIPS = "The clip '{}' of '{}' itself goes {} under the ground. Raise what dips, in its action."
_DIP = 0.08  # of its height; planting its feet sees to less
_MARK = "Give it more time or faster states, raise its Sharpest Turn, or move the mark"
_CURVE = "Give it more time or faster states, or raise its Sharpest Turn or the Tolerance"
_BRUSHING = 0.05  # half widths by which its footprint, which holds every pose, may cross an edge


def route_misses(
    setup: FlockSetup, member: int, motion: Motion, blockages: dict[Goal, Blockage]
) -> Iterator[Miss]:
    character = setup.characters[member]
    for index, goal in enumerate(character.goals):
        if (shortfall := _shortfall(setup, character, motion, goal)) is None:
            continue
        if blockage := blockages.get(goal):
            yield Miss(member, index, blockage.shortfall, blockage.advice)
        elif not character.chain.speeds.any():
            yield Miss(member, index, shortfall, "None of its states moves it. Give one a Speed")
        else:
            yield Miss(member, index, shortfall, _MARK if goal.curve is None else _CURVE)


def _shortfall(
    setup: FlockSetup, character: Character, motion: Motion, goal: Goal
) -> Shortfall | None:
    if goal.curve is not None:
        route = setup.places(motion.positions_at(setup.times[: round(setup.tick_of(goal)) + 2]))
        tolerance = max(goal.tolerance, LEAST_TOLERANCE)
        gap = Track.along(setup.places(goal.curve), character.size).strayed(route, tolerance)
        return Shortfall("strays {distance} from the curve", gap) if gap > tolerance else None
    if goal.target is None:
        return None
    if goal.kind == GoalKind.HEADING:
        angle = _heading_error(setup, character, motion, goal)
        is_off = angle > max(goal.angle, LEAST_ANGLE)
        return Shortfall("faces {angle} away", angle=angle) if is_off else None
    measure = _measure(setup, character, motion, goal)
    return measure.shortfall(0) if measure.misses[0] > 0 else None


def _measure(setup: FlockSetup, character: Character, motion: Motion, goal: Goal) -> Measure:
    end, up = setup.tick_of(goal), floats(setup.up)
    start = 0.0 if goal.time is None and goal.kind != GoalKind.REST else end
    times = np.arange(start, end + 1.5 * _SAMPLE, _SAMPLE).clip(max=end) * setup.tick
    points = motion.positions_at(times)
    if goal.kind != GoalKind.AVOID:  # it reaches a mark that is within its height of its origin
        rises = dot(goal.place(times) - points, up).clip(-character.size, character.size)
        if (storey := storey_of(setup, character, setup.mark_of(goal))) is not None:
            # But not from beneath the floor that the mark is on.
            rises *= storey - setup.heights(points) < STOREY * character.size
        points = points + rises[:, None] * up
        goal = replace(goal, tolerance=max(goal.tolerance, LEAST_TOLERANCE), travel=None)
    if goal.kind == GoalKind.REST:  # when it stops is up to its states, which are constrained
        return measure_rest(goal, Ending(times[0], points[:1], times[:1], up, 0.0))
    measure = measure_avoid if goal.kind == GoalKind.AVOID else measure_pass
    goal = replace(goal, time=None if goal.time is None else times[0])
    return measure(goal, SampledPaths(times[0], _SAMPLE * setup.tick, points[None]))


def _heading_error(setup: FlockSetup, character: Character, motion: Motion, goal: Goal) -> float:
    pose = motion.sample(time := floats([setup.tick_of(goal) * setup.tick]))
    start = floats(character.orientation)
    forward = rotations.rotate(rotations.inverse(start), floats(character.forward))
    facing = rotations.rotate(pose.orientations, forward)
    towards = setup.places(goal.place(time) - pose.positions)
    return abs(float(np.angle(towards / setup.places(facing))[0]))


def flock_notes(
    setup: FlockSetup, starts: Sequence[Start], surroundings: Sequence[WalkingSpace]
) -> tuple[str, ...]:
    """Names every dead end, and the first character that starts outside its region or off the ground."""
    characters, dead_ends, strays = setup.characters, [], []
    for member, (each, around) in enumerate(zip(characters, surroundings, strict=True)):
        if member == 0 or each.chain is not characters[0].chain:
            ends = (e for e in each.chain.dead_ends(each.first) if e not in each.finals)
            dead_ends += [_DEAD_END.format(e, each.name) for e in ends]
        if around.is_outside(setup.start_of(each)[0]):
            strays.append(_STRAY.format(each.name))
        start = starts[member]
        if abs(drop := float(setup.heights(each.position) - start.floor - start.clearance)) > 1e-6:
            strays.append(_PUT_DOWN.format(each.name, _gap_text(drop)))
        sole = each.unplanted_sole
        if sole is not None and (gap := gap_under_feet(each, start, sole)):
            strays.append(_LEFT.format(each.name, _gap_text(gap)))
    return tuple(dict.fromkeys([*dead_ends, *strays[:1]]))


def _gap_text(gap: float) -> str:
    return f"{length_text(abs(gap))} {'off' if gap > 0 else 'under'}"


def clip_notes(setup: FlockSetup, routes: Sequence[Route]) -> tuple[str, ...]:
    """Names each clip that is played and goes through the floor by itself."""
    notes: dict[str, str] = {}
    for each, route in zip(setup.characters, routes, strict=True):
        if each.dips is not None:
            is_deep = (each.dips > _DIP * each.size) & ~each.chain.airborne[:-1]
            for state in np.intersect1d(
                np.flatnonzero(is_deep), route.profile.walk.states
            ).tolist():
                name, depth = each.chain.names[state], length_text(each.dips[state])
                notes.setdefault(name, _DIPS.format(name, each.name, depth))
    return tuple(notes.values())


def edge_misses(
    setup: FlockSetup, take: Take, surroundings: Sequence[WalkingSpace], routes: Sequence[Route]
) -> Iterator[Miss]:
    """Yields a fault for each whose limbs or route cross an edge, which the audit does not judge."""
    known, ticks = (
        {each.member for each in take.misses if each.goal == FAULT},
        np.arange(setup.ticks),
    )
    for member, (around, route) in enumerate(zip(surroundings, routes, strict=True)):
        own = route.places, np.exp(1j * route.headings), route.floors, route.altitudes
        margins = around.margins(*own, route.profile.footprints, ticks)
        margins = eased_margins(margins, margins[:1], route.profile.travelled / around.agent.height)
        wrong = np.flatnonzero(margins[:-1] < -_BRUSHING * around.agent.half_width)
        if member not in known and len(wrong):
            yield _edge_miss(setup, member, around, route, wrong)


def _edge_miss(
    setup: FlockSetup, member: int, around: WalkingSpace, route: Route, ticks: Ints
) -> Miss:
    chain, tick = setup.characters[member].chain, int(ticks[0])
    state = route.profile.walk.states_at(floats(tick), chain.held)
    size, advice = around.agent.height, MORE_ROOM
    middle = setup.points(
        route.places[[tick]], route.floors[tick] + route.altitudes[tick] + size / 2
    )
    ways = setup.points(np.exp(2j * np.pi * np.arange(16) / 16))
    reach = float(route.profile.footprints[tick] @ (1, 1, 1))
    hits = setup.scenery.cast(middle.repeat(len(ways), axis=0), ways, reach, tick * setup.tick)
    nearest = hits.triangles[hits.times.argmin()]
    name = setup.colliders[setup.scenery.collider_of[nearest]].name if nearest >= 0 else ""
    wording = "has too little room for '{other_name}' by " + ("'{name}'" if name else "an edge")
    if around.is_outside(route.places[ticks]):
        wording = "leaves its region"
    elif not chain.speeds[state]:
        advice = "Start it further away, or give it a Rest At in the open"
    shortfall = Shortfall(
        wording + " on frame {amount:.0f}", amount=setup.frame_of(tick), name=name,
        other_name=chain.names[state],
    )  # fmt: skip
    return Miss(member, FAULT, shortfall, advice)
