"""Array types, and vector algebra over the last axis with as few numpy calls as possible."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Array = NDArray[Any]
Vector = tuple[float, float, float]

TINY = 1e-300
_NEXT = np.array([1, 2, 0])
_EAST = np.array([1.0, 0.0, 0.0])
_UP = np.array([0.0, 0.0, 1.0])


def floats(values: Any) -> Floats:
    return np.asarray(values, dtype=np.float64)


def vector(values: Any) -> Vector:
    x, y, z = floats(values).tolist()
    return (x, y, z)


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def cross(a: Floats, b: Floats) -> Floats:
    return (a * b.take(_NEXT, -1) - a.take(_NEXT, -1) * b).take(_NEXT, -1)


def norm(a: Floats) -> Floats:
    return np.sqrt(dot(a, a))


def unit(a: Floats) -> Floats:
    """Zero stays zero."""
    return a / (norm(a) + TINY)[..., None]


def reject(a: Floats, direction: Floats) -> Floats:
    """The part of `a` across a unit direction."""
    return a - dot(a, direction)[..., None] * direction


def tangents(normals: Floats) -> tuple[Floats, Floats]:
    """A frame across each unit normal: X and Y on a floor, and continuous but for one direction.

    The frame is carried along the shortest turn from +Z, which fails only at -Z itself.
    """
    halfway = normals + _UP
    first = _EAST - halfway * (normals[..., :1] / np.maximum(halfway[..., 2:], 1e-9))
    first = unit(reject(first, normals))
    return first, cross(normals, first)


def up_from(gravity: ArrayLike) -> Floats:
    """The direction against gravity, or +Z where there is none."""
    pull = floats(gravity)
    return -unit(pull) if pull.any() else _UP.copy()


def least_of_each(owners: Ints, values: Floats, count: int) -> Ints:
    """For each of `count` owners, the index of its smallest value, or -1 if it has none."""
    order = np.argsort(values, kind="stable")[::-1]
    least = np.full(count, -1)
    least[owners[order]] = order
    return least


def ragged_range(counts: Ints) -> tuple[Ints, Ints]:
    """Owners and ordinals of a ragged list: counts (2, 1) give (0, 0, 1) and (0, 1, 0)."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def components(count: int, pairs: Ints) -> Ints:
    """For each of `count` items, the lowest that (links, 2) pairs join it to."""
    labels = np.arange(count)
    while True:
        ends = labels[pairs]
        low, high = ends.min(axis=1), ends.max(axis=1)
        if (low == high).all():
            return labels
        np.minimum.at(labels, high, low)
        while (labels != (jumped := labels[labels])).any():
            labels = jumped
