"""Finds small shifts that part overlapping bodies, by projecting on each contact in turn.

Two bodies share a push by weights that are their own and not the contact's. Otherwise a prop that is
pinched between two limbs would climb, and take the figure with it.
"""

from dataclasses import dataclass

import numpy as np

from ..maths.rows import Rows
from ..maths.vectors import Floats, Ints, least_of_each
from ..work import Work
from .plane import Points

SKIN, PROP, GROUND = range(3)  # what a pair has beside a prop, from the softest to the hardest
_SLACKS = np.array([0.002, 0.0003, 0.0003])  # metres of each that are not worth another round
_ROUNDS = np.array([140, 260, 280])  # that each gets, so that what is crushed ends in the softest
# Rounds until which the lighter gives way, and then both alike. Then the upper does, to free a stack.
_BY_MASS, _ALIKE = 24, 44
_TAKEN_BACK = 0.15  # of each shift in the first round, and then ever less, to keep them small
_OVERSHOOT = 1.7  # in the last phase, which would otherwise creep
_SIGNS = np.array([[1.0], [-1.0]])


@dataclass(frozen=True, eq=False)
class MovableBodies(Rows):
    masses: Floats  # kg; infinite for one that may not move
    heights: Floats  # of its centre, in figures' heights
    limits: Floats  # metres by which it may


@dataclass(frozen=True, eq=False)
class Separators(Rows):
    """A pair is apart once the first has gone far enough along any one of its directions."""

    bodies: Ints  # (pairs, 2)
    ways: Points  # (pairs, directions)
    needs: Floats  # (pairs, directions) metres
    kinds: Ints


def parting_shifts(bodies: MovableBodies, pairs: Separators) -> Work[Points]:
    shifts, ends = np.zeros(len(bodies), dtype=complex), pairs.bodies.T
    is_free = np.isfinite(bodies.masses)
    slacks = _SLACKS[pairs.kinds]
    couples = np.unique(ends[0] * len(bodies) + ends[1], return_inverse=True)[1]
    depths, normals = pairs.needs.min(axis=1), np.zeros(len(pairs), dtype=complex)
    seen = normals.copy()  # the shift between the two when their depth was last found
    for number in range(_ROUNDS.max()):
        shifts *= 1 - _TAKEN_BACK * max(1 - number / _BY_MASS, 0.0)
        apart = shifts[ends[0]] - shifts[ends[1]]
        is_wanted = number < _ROUNDS[pairs.kinds]
        # A depth changes no faster than that shift does, so most need no second look.
        rows = np.flatnonzero((depths + np.abs(apart - seen) > slacks) & is_wanted)
        ways = pairs.ways[rows]
        left = pairs.needs[rows] - (apart[rows, None] * ways.conj()).real
        best = np.arange(len(rows)), left.argmin(axis=1)
        depths[rows], normals[rows], seen[rows] = left[best], 1 / ways[best].conj(), apart[rows]
        if not len(rows := rows[depths[rows] > slacks[rows]]):
            if number >= _BY_MASS:
                break
            continue
        distinct, owners = np.unique(couples[rows], return_inverse=True)
        rows = rows[least_of_each(owners, -depths[rows], len(distinct))]
        own = ends[:, rows]
        if number < _BY_MASS:
            weights = bodies.masses[own] ** -0.5
        else:
            rises = np.clip(bodies.heights[own] - bodies.heights[own[::-1]], -0.5, 0.5)
            weights = is_free[own] * np.exp(5 * rises * (number >= _ALIKE))
        lengths = depths[rows] * (1.0 if number < _ALIKE else _OVERSHOOT)
        pushes = _SIGNS * weights / weights.sum(axis=0) * lengths * normals[rows]
        np.add.at(shifts, own.ravel(), pushes.ravel())
        moved = np.unique(own)
        shifts[moved] *= np.minimum(bodies.limits[moved] / (np.abs(shifts[moved]) + 1e-30), 1.0)
        yield 0.0
    return shifts
