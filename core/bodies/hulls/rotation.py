"""How a body turns when nothing acts on it."""

import numpy as np

from ...maths.vectors import Floats, Ints, norm
from .state import PaddedShapes, applied, undone

_SKEW = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)
_EYE = np.eye(3)


def skew(vectors: Floats) -> Floats:
    """Returns (count, 3, 3) matrices that take the cross product with each vector."""
    return (vectors @ _SKEW).reshape(-1, 3, 3)


def matrices_of(turns: Floats) -> Floats:
    """Returns the (count, 3, 3) rotations by (count, 3) rotation vectors."""
    angles = norm(turns)[:, None, None] + 1e-30
    axes = skew(turns) / angles
    return _EYE + np.sin(angles) * axes + (1 - np.cos(angles)) * (axes @ axes)


class Tumble:
    """Euler's equations for some bodies, from now on.

    With principal moments A <= B <= C and momenta (a, b, c), twice the energy is
    (a^2 + b^2 + c^2) / B + a^2 (1/A - 1/B) + c^2 (1/C - 1/B). Each term alone is a steady turn: about
    the momentum, the first axis, and the last. Taking them in turn is exact for a rod or a disc,
    and is stable for any shape.
    """

    def __init__(self, shapes: PaddedShapes, bodies: Ints, frames: Floats, spins: Floats) -> None:
        self._axes, self._moments = shapes.principal_axes[bodies], shapes.moments[bodies]
        self._frames = frames @ self._axes
        self._momenta = self._moments * undone(self._frames, spins)

    def own_spins(self, durations: Floats) -> Floats:
        """Returns the spins after some seconds, about each body's own axes."""
        momenta = self._precessed(self._momenta[:, None].copy(), durations)[:, 0]
        return applied(self._axes, momenta / self._moments)

    def mean_spins(self, durations: Floats) -> Floats:
        """Returns the steady spins that would turn them as far, which must be under half a turn."""
        about_momenta = matrices_of(self._momenta * (durations / self._moments[:, 1])[:, None])
        rows = np.concatenate([self._momenta[:, None], about_momenta], axis=1)
        turns = self._precessed(rows, durations)[:, 1:]
        sines = (turns - turns.transpose(0, 2, 1))[:, (2, 0, 1), (1, 2, 0)] / 2
        angles = np.arctan2(norm(sines), (np.einsum("nii->n", turns) - 1) / 2)
        return applied(self._frames, sines * (angles / (norm(sines) * durations + 1e-300))[:, None])

    def _precessed(self, rows: Floats, durations: Floats) -> Floats:
        """Returns (bodies, rows, 3) vectors as the turned axes see them. The first is the momentum."""
        for axis, share in ((2, 0.5), (0, 1.0), (2, 0.5)):
            rates = rows[:, 0, axis] * (1 / self._moments[:, axis] - 1 / self._moments[:, 1])
            first, second = (axis + 1) % 3, (axis + 2) % 3
            turn = np.exp(-1j * share * durations * rates)[:, None]
            across = (rows[..., first] + 1j * rows[..., second]) * turn
            rows[..., first], rows[..., second] = across.real, across.imag
        return rows
