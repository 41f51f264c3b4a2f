"""The polar decomposition of world matrices, and its inverse."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...core.errors import require
from ...core.maths import rotations
from ...core.maths.vectors import Floats

_MOST_SHEAR = 1e-3  # as a share of the largest scale
_FLATTEST = 1e-7  # the least ratio of the smallest scale to the largest


@dataclass(frozen=True, eq=False)
class Decomposed:
    positions: Floats  # (..., 3)
    orientations: Floats  # (..., 4)
    stretches: Floats  # (..., 3, 3) what is left: the scale, and any shear

    @property
    def scales(self) -> Floats:
        return np.diagonal(self.stretches, axis1=-2, axis2=-1)

    @property
    def is_sheared(self) -> bool:
        shear = self.stretches - self.scales[..., None] * np.eye(3)
        return bool(np.abs(shear).max() > _MOST_SHEAR * np.abs(self.scales).max())


def decompose(matrices: Floats, name: str, signs: Floats | None = None) -> Decomposed:
    """A mirrored matrix gets the given signs on its scale if they fit, and otherwise all minus."""
    linear = matrices[..., :3, :3]
    require(np.isfinite(matrices).all(), f"The transform of '{name}' is not a number. Reset it.")
    handedness = np.sign(np.linalg.det(linear))
    lengths = np.linalg.norm(linear, axis=-2)
    require(
        handedness.all() and (lengths.min(axis=-1) > _FLATTEST * lengths.max(axis=-1)).all(),
        f"'{name}' is scaled to zero. Give it a scale on every axis.",
    )
    if signs is None or (np.prod(signs) != handedness).any():
        signs = handedness[..., None] * np.ones(3)
    scaled = linear / lengths[..., None, :] * signs[..., None, :]
    # What only slides is turned the same on every frame.
    left, _, right = np.linalg.svd(
        scaled[:1] if scaled.ndim == 3 and (scaled == scaled[0]).all() else scaled
    )
    turn = left @ right
    orientations = rotations.from_matrix(turn) + np.zeros((*linear.shape[:-2], 4))
    return Decomposed(matrices[..., :3, 3], orientations, np.swapaxes(turn, -1, -2) @ linear)


def compose(positions: Floats, orientations: Floats, scales: ArrayLike = 1.0) -> Floats:
    """Returns (count, 4, 4) matrices. Scales are along their own axes: one, (3,) or (count, 3)."""
    matrices = np.tile(np.eye(4), (len(orientations), 1, 1))
    matrices[:, :3, :3] = rotations.to_matrix(orientations) * np.atleast_1d(scales)[..., None, :]
    matrices[:, :3, 3] = positions
    return matrices
