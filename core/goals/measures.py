"""Whether Rest At, Pass Through and Avoid hold, and by how much they miss, for every system.

A planner may steer by residuals of its own, but these measures alone say what counts as met.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..maths.vectors import Bools, Floats, dot, norm, unit
from ..model.miss import Shortfall
from .goal import Goal
from .paths import Ending, Paths

_LEVER = 0.2  # metres that a radian off its direction weighs
_AVOID_MARGIN = 1.1  # a search aims this many tolerances away, so as to get clear of the bound


@dataclass(frozen=True, eq=False)
class Measure:
    """One goal in every world of a batch."""

    residuals: Floats  # (worlds, terms), metres; zero on target, and as smooth as can be
    misses: Floats  # (worlds,), zero where it holds
    shortfall: Callable[[int], Shortfall]  # what is wrong in a world that misses


@dataclass(frozen=True, eq=False)
class RestMeasure(Measure):
    """Also has the parts from which a planner makes its own residuals."""

    across: Floats  # (worlds, 3) offsets from the mark, across gravity
    along: Floats  # (worlds,) metres too high or too low
    mistimed: Bools  # (worlds,) whether it stops too late, too early or never


def measure_rest(goal: Goal, ending: Ending) -> RestMeasure:
    stops, deadline = ending.stops, ending.deadline
    offsets = ending.places - goal.place(deadline)
    across, along = rest_offsets(offsets, ending.up, ending.size + goal.tolerance)
    astray = np.maximum(norm(across) - goal.tolerance, 0.0) + along
    mistimed = np.abs(stops - deadline) > goal.slack if goal.stop_on_time else stops > deadline

    def shortfall(world: int) -> Shortfall:
        if np.isinf(stops[world]):
            return Shortfall("never comes to rest")
        if astray[world] > 0:
            return Shortfall("stops {distance} from the mark", distance=float(norm(offsets[world])))
        return Shortfall("stops {seconds:.2f} s too {when}", seconds=stops[world] - deadline)

    misses = astray + mistimed * np.minimum(np.abs(stops - deadline), 1.0)
    return RestMeasure(np.column_stack([across, along]), misses, shortfall, across, along, mistimed)


def measure_pass(goal: Goal, paths: Paths) -> Measure:
    offsets, times = _offsets(goal, paths)
    distances, veers = norm(offsets), np.zeros((len(paths), 0))
    if goal.travel is not None:
        veers = unit(paths.states_at(times)[1]) - goal.travel
    angles = 2 * np.arcsin(np.minimum(norm(veers) / 2, 1.0))

    def shortfall(world: int) -> Shortfall:
        if distances[world] > goal.tolerance:
            return Shortfall("passes {distance} from the mark", distance=distances[world])
        return Shortfall("passes it {angle} off its direction", angle=angles[world])

    misses = np.maximum(distances - goal.tolerance, 0.0)
    misses += _LEVER * np.maximum(angles - goal.angle, 0.0)
    return Measure(np.column_stack([offsets, _LEVER * veers]), misses, shortfall)


def measure_avoid(goal: Goal, paths: Paths) -> Measure:
    distances = norm(_offsets(goal, paths)[0])
    return Measure(
        np.maximum(_AVOID_MARGIN * goal.tolerance - distances, 0.0)[:, None],
        np.maximum(goal.tolerance - distances, 0.0),
        lambda world: Shortfall("comes within {distance} of the mark", distance=distances[world]),
    )


def rest_offsets(offsets: Floats, up: Floats, size: float) -> tuple[Floats, Floats]:
    """Splits offsets from a mark into the part across gravity, and the height beyond `size`."""
    heights = dot(offsets, up)
    return offsets - heights[..., None] * up, np.maximum(np.abs(heights) - size, 0.0)


def _offsets(goal: Goal, paths: Paths) -> tuple[Floats, Floats]:
    """Returns offsets from the mark, and their times: the goal's own, or else the nearest."""
    if goal.time is None:
        return paths.closest_approach(goal.place)
    return paths.states_at(goal.time)[0] - goal.place(goal.time), np.full(len(paths), goal.time)
