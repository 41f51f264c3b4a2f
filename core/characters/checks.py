"""What is wrong with a flock's take: goals that its routes miss, and notes for the panel."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..goals.measures import Measure, measure_avoid, measure_pass, measure_rest
from ..goals.paths import Ending, SampledPaths
from ..maths import rotations
from ..maths.vectors import Floats, Places, dot, floats
from ..model.miss import Miss, Shortfall
from ..model.motion import Motion
from ..work import Work
from .setup import LEAST_ANGLE, LEAST_TOLERANCE, Character, FlockSetup

_SAMPLE = 0.25  # ticks
_DEAD_END = "'{}' is a dead end, where '{}' holds its pose. Add a transition from it."
_STRAY = "'{}' leaves its region on frame {}. Raise its Sharpest Turn, or widen the region."
_TOUCH = "'{}' touches '{}' on frame {}. Give the flock more room, or raise its Sharpest Turn."


def route_misses(setup: FlockSetup, member: int, motion: Motion) -> Iterator[Miss]:
    character = setup.characters[member]
    advice = "Give it more time or faster states, raise its Sharpest Turn, or move the mark"
    if not character.chain.speeds.any():
        advice = "None of its states moves it. Give one a Speed"
    for index, goal in enumerate(character.goals):
        if goal.kind == GoalKind.HEADING:
            angle = _heading_error(setup, character, motion, goal) if goal.target else 0.0
            if angle > max(goal.angle, LEAST_ANGLE):
                yield Miss(member, index, Shortfall("faces {angle} away", angle=angle), advice)
        elif goal.target and (measure := _measure(setup, character, motion, goal)).misses[0] > 0:
            yield Miss(member, index, measure.shortfall(0), advice)


def _measure(setup: FlockSetup, character: Character, motion: Motion, goal: Goal) -> Measure:
    end, up = setup.tick_of(goal), floats(setup.up)
    start = 0.0 if goal.time is None and goal.kind != GoalKind.REST else end
    times = np.arange(start, end + 1.5 * _SAMPLE, _SAMPLE).clip(max=end) * setup.tick
    points = motion.positions_at(times)
    if goal.kind != GoalKind.AVOID:  # it reaches a mark that is within its height of its origin
        rises = dot(goal.place(times) - points, up).clip(-character.size, character.size)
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


def flock_notes(setup: FlockSetup, places: Places, heights: Floats) -> Work[tuple[str, ...]]:
    """Names every dead end, the first character that strays and the first that touches another."""
    characters, radii = setup.characters, floats([each.radius for each in setup.characters])
    dead_ends, stray, touch = [], "", ""
    for member, each in enumerate(characters):
        if member == 0 or each.chain is not characters[0].chain:
            dead_ends += [_DEAD_END.format(e, each.name) for e in each.chain.dead_ends(each.first)]
        if not stray and each.region and (outside := each.region.excess(places[member]) > 0).any():
            stray = _STRAY.format(each.name, setup.frame_of(int(outside.argmax())))
        touch = touch or _touch(setup, member, places, heights, radii)
        yield 0.0
    return tuple(dict.fromkeys(filter(None, [*dead_ends, stray, touch])))


def _touch(setup: FlockSetup, member: int, places: Places, heights: Floats, radii: Floats) -> str:
    """Returns a note if it touches an earlier member, unless the two were put there."""
    offsets = places[:member, ::2] - places[member, ::2]
    rises = heights[:member, ::2] - heights[member, ::2]
    reaches = 0.75 * (radii[:member, None] + radii[member])
    near = offsets.real**2 + offsets.imag**2 + rises**2 < reaches**2
    if not (near := near & ~near[:, :1]).any():
        return ""
    other, tick = np.argwhere(near)[0]
    names = setup.characters[member].name, setup.characters[other].name
    return _TOUCH.format(*names, setup.frame_of(2 * tick))
