"""Array types, and vector algebra over the last axis with as few numpy calls as possible."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Places = NDArray[np.complex128]  # or directions, across gravity, in the frame of `tangents`
Array = NDArray[Any]
Vector = tuple[float, float, float]

TINY = 1e-300
UP = np.array([0.0, 0.0, 1.0])
_NEXT = np.array([1, 2, 0])
_EAST = np.array([1.0, 0.0, 0.0])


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
    """Returns vectors of length 1. Zero stays zero."""
    return a / (norm(a) + TINY)[..., None]


def reject(a: Floats, direction: Floats) -> Floats:
    """Returns the part of `a` across a unit direction."""
    return a - dot(a, direction)[..., None] * direction


def tangents(normals: Floats) -> tuple[Floats, Floats]:
    """Returns a frame across each unit normal: X and Y on a floor, and continuous elsewhere.

    The frame is carried along the shortest turn from +Z, which fails only at -Z itself.
    """
    halfway = normals + UP
    first = _EAST - halfway * (normals[..., :1] / np.maximum(halfway[..., 2:], 1e-9))
    first = unit(reject(first, normals))
    return first, cross(normals, first)


def up_from(gravity: ArrayLike) -> Floats:
    """The direction against gravity, or +Z where there is none."""
    pull = floats(gravity)
    return -unit(pull) if pull.any() else UP.copy()


def seen_from_above(points: Floats, up: Floats) -> Places:
    east, north = tangents(up)
    return dot(points, east) + 1j * dot(points, north)


def level_vectors(places: Places, up: Floats) -> Floats:
    """The reverse of `seen_from_above`, at a height of 0."""
    east, north = tangents(up)
    return np.real(places)[..., None] * east + np.imag(places)[..., None] * north


def area_vectors(corners: Floats) -> Floats:
    """Returns the normal of each of (..., 3, 3) triangles, as long as its area."""
    first = corners[..., 0, :]
    return cross(corners[..., 1, :] - first, corners[..., 2, :] - first) / 2


def nearest_shares(offsets: Floats, spans: Floats) -> Floats:
    """Returns how far along each segment, from 0 to 1, it is nearest to an offset from its start."""
    return np.minimum(np.maximum(dot(offsets, spans) / (dot(spans, spans) + TINY), 0.0), 1.0)


def from_segments(offsets: Floats, spans: Floats) -> Floats:
    """Returns offsets from the nearest points of segments, given offsets from their starts."""
    return offsets - nearest_shares(offsets, spans)[..., None] * spans


def ease(shares: Floats) -> Floats:
    """Smoothstep: from 0 to 1, and level at both ends and beyond them."""
    shares = np.minimum(np.maximum(shares, 0.0), 1.0)
    return shares * shares * (3 - 2 * shares)


def resampled(values: Floats, times: Floats, wanted: ArrayLike) -> Floats:
    """Returns (..., channels) at the wanted times, linear between (times, channels) values."""
    return np.stack([np.interp(floats(wanted), times, each) for each in values.T], axis=-1)


def at_index(values: Array, indices: ArrayLike, axis: int = 0) -> Array:
    """As `take`, for fractional indices, by straight lines between at least two values."""
    whole = np.minimum(floats(indices).astype(np.int64), values.shape[axis] - 2)
    shares = np.reshape(floats(indices) - whole, whole.shape + (1,) * (values.ndim - axis - 1))
    first = values.take(whole, axis)
    return first + shares * (values.take(whole + 1, axis) - first)


def least_of_each(owners: Ints, values: Floats, count: int) -> Ints:
    """Returns the index of each of `count` owners' smallest value, or -1 if it has none."""
    order = np.argsort(values, kind="stable")[::-1]
    least = np.full(count, -1)
    least[owners[order]] = order
    return least


def ragged_range(counts: Ints) -> tuple[Ints, Ints]:
    """Owners and ordinals of a ragged list: counts (2, 1) give (0, 0, 1) and (0, 1, 0)."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def components(count: int, pairs: Ints) -> Ints:
    """Returns, for each of `count` items, the lowest that (links, 2) pairs join it to."""
    labels = np.arange(count)
    while True:
        ends = labels[pairs]
        low, high = ends.min(axis=1), ends.max(axis=1)
        if (low == high).all():
            return labels
        np.minimum.at(labels, high, low)
        while (labels != (jumped := labels[labels])).any():
            labels = jumped
