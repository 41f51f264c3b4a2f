"""How deep convex shapes overlap: the least that one must move to be clear of the other."""

from collections.abc import Sequence

import numpy as np

from ..maths.vectors import Floats, cross, unit
from .convex import spread_directions

_SEEDS = spread_directions(40)
_STEPS = spread_directions(32)
_ROUNDS = 24
_FIRST_STEP, _SHRINK = 0.4, 0.75  # radians, and their ratio from one round to the next


def padded(clouds: Sequence[Floats]) -> Floats:
    """Returns (clouds, points, 3), in which the smaller clouds repeat their points."""
    rows = np.arange(max(map(len, clouds)))
    return np.array([each[rows % len(each)] for each in clouds])


def penetrations(first: Floats, second: Floats, harmless: Floats) -> tuple[Floats, Floats]:
    """Returns the depths of the hulls of two (pairs, points, 3), and the ways out for the first.

    The way is found by a pattern search over directions, which stops at a pair's `harmless` depth.
    So a depth is never too low. It is negative where there is a gap.
    """
    own, other = _axes(first), _axes(second)
    across = cross(own[:, :, None], other[:, None]).reshape(-1, 9, 3) + 1e-9
    apart = (first.mean(axis=1) - second.mean(axis=1))[:, None] + 1e-12
    ways = np.concatenate([own, other, unit(across), unit(apart)], axis=1)
    ways = np.concatenate([ways, -ways, np.tile(_SEEDS, (len(ways), 1, 1))], axis=1)
    depths, best = _shallowest(first, second, ways)
    for turn in range(_ROUNDS):
        if not len(rows := np.flatnonzero(depths > harmless)):
            break
        steps = _FIRST_STEP * _SHRINK**turn * np.roll(_STEPS, turn, axis=1)
        ways = unit(best[rows, None] + np.vstack([np.zeros(3), steps]))
        depths[rows], best[rows] = _shallowest(first[rows], second[rows], ways)
    return depths, best


def _axes(clouds: Floats) -> Floats:
    """Returns the (clouds, 3, 3) principal axes, as rows."""
    offsets = clouds - clouds.mean(axis=1, keepdims=True)
    return np.linalg.eigh(offsets.swapaxes(1, 2) @ offsets)[1].swapaxes(1, 2)


def _shallowest(first: Floats, second: Floats, ways: Floats) -> tuple[Floats, Floats]:
    columns = ways.swapaxes(1, 2)
    depths = (second @ columns).max(axis=1) - (first @ columns).min(axis=1)
    rows, picks = np.arange(len(ways)), depths.argmin(axis=1)
    return depths[rows, picks], ways[rows, picks]
