"""The impulse through each joint, from what all its joints together gave each body."""

import numpy as np

from ..maths.vectors import TINY, Floats, Ints, floats

_LEAK = (
    1e-6  # of its mass, by which each body is tied to the world, so that a free cluster is solvable
)
_ACCURACY = 1e-3  # as a share of the largest impulse


def joint_impulses(ends: Ints, masses: Floats, received: Floats) -> Floats:
    """Returns the (joints, 3) impulses on their second ends.

    `ends` are (joints, 2) bodies, or -1 for the world, and `received` is (bodies, 3). A tree of
    joints has one answer. Round a loop they share the load as springs would that are as stiff as
    their ends are heavy: a graph's Laplacian, solved by preconditioned conjugate gradients.
    """
    count, (first, second) = len(masses), ends.T
    stiffness = 1 / np.append(1 / masses, 0.0)[ends].sum(axis=1, keepdims=True)

    def through(shifts: Floats) -> Floats:
        padded = np.vstack([shifts, np.zeros(3)])
        return stiffness * (padded[second] - padded[first])

    def summed(bodies: Ints, values: Floats) -> Floats:
        return floats([np.bincount(bodies + 1, each, count + 1)[1:] for each in values.T]).T

    leaks = _LEAK * masses[:, None]
    diagonal = summed(first, stiffness) + summed(second, stiffness) + leaks
    shifts, residual, direction, last = np.zeros((count, 3)), received, np.zeros((count, 3)), 1.0
    for _ in range(4 * count):
        if np.abs(residual).max() <= _ACCURACY * np.abs(received).max():
            break
        size = float((residual**2 / diagonal).sum())
        direction, last = residual / diagonal + size / last * direction, size
        pulls = through(direction)
        response = summed(second, pulls) - summed(first, pulls) + leaks * direction
        stride = size / (float((direction * response).sum()) + TINY)
        shifts, residual = shifts + stride * direction, residual - stride * response
    return through(shifts)
