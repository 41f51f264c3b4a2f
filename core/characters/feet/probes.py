"""Chooses the few points that stand for a body's skin when it is tried against the set."""

import numpy as np

from ...maths.vectors import Floats, Ints, norm

_SPACING, _SHORTEST = 0.03, 0.08  # of the body's extent
_MOST_POINTS = 160
_AXIS_SHARES = np.array([[0.0], [1.0], [0.5]])


def spread_points(points: Floats) -> Ints:
    """Returns which of (points, 3) cover them all. Farthest-point sampling finds the tips first."""
    chosen = [int(norm(points - points.mean(axis=0)).argmax())]
    gaps = norm(points - points[chosen[0]])
    spacing = _SPACING * gaps.max()
    while len(chosen) < _MOST_POINTS and gaps.max() > spacing:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, norm(points - points[chosen[-1]]))
    return np.array(chosen)


def bone_axes(points: Floats, bones: Ints) -> tuple[Floats, Ints]:
    """Returns (axes, 3, 3) both ends and the middle of a line along the inside of each bone's skin,
    and its bone. Importers only guess at bones' tails. Small parts, such as fingers, have none."""
    axes, owners = [], []
    shortest = _SHORTEST * np.ptp(points, axis=0).max()
    for bone in np.unique(bones).tolist():
        centre = (own := points[bones == bone]).mean(axis=0)
        direction = np.linalg.eigh((own - centre).T @ (own - centre))[1][:, -1]
        along = (own - centre) @ direction
        if np.ptp(along) > shortest:
            axes.append(centre + (along.min() + _AXIS_SHARES * np.ptp(along)) * direction)
            owners.append(bone)
    return np.reshape(axes, (-1, 3, 3)), np.array(owners, dtype=np.int64)
