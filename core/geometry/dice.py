"""The shapes of dice, and which way each number faces."""

from itertools import product

import numpy as np

from ..maths.vectors import Floats, unit
from .convex import Solid

SIDES = (4, 6, 8, 10, 12, 20)
_GOLDEN = (1 + 5**0.5) / 2


def number_directions(sides: int) -> Floats:
    """Returns the (sides, 3) direction that is up for each number. Opposites sum to sides + 1."""
    if sides == 4:
        return unit(np.array([(1.0, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]))
    diagonals = [(x, y, 1.0) for x, y in product((1, -1), repeat=2)]
    turns = 2 * np.pi * np.arange(5) * 2 / 5
    half = {
        6: np.eye(3)[[2, 0, 1]],
        8: diagonals,
        10: np.column_stack([np.cos(turns), np.sin(turns), 0.82 + 0 * turns]),
        12: _cycled(1.0, _GOLDEN),
        20: [*diagonals, *_cycled(1 / _GOLDEN, _GOLDEN)],
    }[sides]
    return unit(np.concatenate([half, -np.array(half)[::-1]]))


def die(sides: int, size: float = 0.016) -> Solid:
    """Returns a die that is `size` metres between opposite faces. A d4 is read at its top corner."""
    normals = number_directions(sides) * (-1 if sides == 4 else 1)
    return Solid.within(normals, np.full(sides, size / (4 if sides == 4 else 2)))


def _cycled(short: float, long: float) -> list[Floats]:
    return [np.roll((0.0, sign * short, long), shift) for shift in range(3) for sign in (1, -1)]
