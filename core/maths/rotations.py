"""Unit quaternions (w, x, y, z), in batches over the leading axes."""

import numpy as np

from .vectors import TINY, Floats, cross, dot, norm, unit

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])


def multiply(a: Floats, b: Floats) -> Floats:
    """Returns the rotation `b`, then `a`."""
    scalar = a[..., :1] * b[..., :1] - dot(a[..., 1:], b[..., 1:])[..., None]
    axis = a[..., :1] * b[..., 1:] + b[..., :1] * a[..., 1:] + cross(a[..., 1:], b[..., 1:])
    return np.concatenate([scalar, axis], axis=-1)


def multiplier(b: Floats) -> Floats:
    """Returns the (..., 4, 4) matrix by which `a @ it` is `multiply(a, b)`, for very many `a`."""
    return multiply(np.eye(4), b[..., None, :])


def inverse(rotations: Floats) -> Floats:
    return rotations * np.array([1.0, -1.0, -1.0, -1.0])


def rotate(rotations: Floats, vectors: Floats) -> Floats:
    axis = rotations[..., 1:]
    twice = 2 * cross(axis, vectors)
    return vectors + rotations[..., :1] * twice + cross(axis, twice)


def from_turn(turns: Floats) -> Floats:
    """Returns the quaternions of rotation vectors: the axis times the angle in radians."""
    angle = norm(turns)[..., None]
    return np.concatenate([np.cos(angle / 2), turns * np.sinc(angle / (2 * np.pi)) / 2], axis=-1)


def to_turn(rotations: Floats) -> Floats:
    """Returns the shortest rotation vectors."""
    axis = np.where(rotations[..., :1] < 0, -rotations[..., 1:], rotations[..., 1:])
    sine = norm(axis)
    return axis * (2 * np.arctan2(sine, np.abs(rotations[..., 0])) / (sine + TINY))[..., None]


def turn_between(start: Floats, end: Floats) -> Floats:
    """The shortest rotation vectors, about the world's axes, that take `start` to `end`."""
    return to_turn(multiply(end, inverse(start)))


def angle_between(a: Floats, b: Floats) -> Floats:
    return norm(turn_between(b, a))


def to_matrix(rotations: Floats) -> Floats:
    return np.swapaxes(rotate(rotations[..., None, :], np.eye(3)), -1, -2)


def from_matrix(matrices: Floats) -> Floats:
    """Converts (..., 3, 3) rotations. Each row below is the quaternion times one of its parts."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(matrices, (-2, -1), (0, 1))
    rows = np.array([
        [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
        [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
        [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
        [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
    ])  # fmt: skip
    rows = np.moveaxis(rows, (0, 1), (-2, -1))
    largest = np.argmax(np.diagonal(rows, axis1=-2, axis2=-1), axis=-1)
    return unit(np.take_along_axis(rows, largest[..., None, None], axis=-2)[..., 0, :])


def continuous(rotations: Floats) -> Floats:
    """The same (samples, ..., 4) rotations, with no change of sign from one sample to the next."""
    flips = np.ones(rotations.shape[:-1], dtype=np.int8)
    flips[1:][dot(rotations[1:], rotations[:-1]) < 0] = -1
    return rotations * np.cumprod(flips, axis=0, dtype=np.int8)[..., None]


def accumulate(start: Floats, turns: Floats) -> Floats:
    """Returns `start`, then the orientation after each of (steps, 3) turns about world axes."""
    products = np.concatenate([start[None], from_turn(turns)])
    stride = 1
    while stride < len(products):
        products[stride:] = multiply(products[stride:], products[:-stride])
        stride *= 2
    return unit(products)
