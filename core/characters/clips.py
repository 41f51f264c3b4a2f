"""What can be told from a rig's clips alone: how fast each one walks, and which can follow which."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..maths.vectors import Floats, dot, norm, reject, unit
from .chain import reachable

_CHANGE_OF_PACE = 0.15  # its weight; a perfect match has 1


def ground_velocity(points: Floats, up: Floats, step: float) -> Floats:
    """Returns the velocity that keeps the planted feet still, for a clip that walks on the spot.

    `points` are (samples, joints, 3), `step` seconds apart. Feet are the low joints that move.
    """
    if len(points) < 4:
        return np.zeros(3)
    heights = dot(points, up)
    size = np.ptp(points.reshape(-1, 3), axis=0).max()
    moving = np.ptp(reject(points, up), axis=0).max(axis=-1) > 0.03 * size
    lows, lifts = heights.min(axis=0), np.ptp(heights, axis=0)
    feet = moving & (lows < heights.min() + 0.15 * np.ptp(heights)) & (lifts > 0.002 * size)
    down = feet & (heights < lows + 0.25 * lifts)
    velocities = -reject(np.diff(points, axis=0), up)[down[1:] & down[:-1]] / step
    # A tail that wags near the ground goes both ways; planted feet agree.
    if len(velocities) < 3 or norm(velocities.mean(axis=0)) <= 0.6 * norm(velocities).mean():
        return np.zeros(3)
    direction = unit(velocities.mean(axis=0))
    return direction * np.median(dot(velocities, direction))


def matching_weights(starts: Floats, ends: Floats) -> Floats:
    """Returns (sources, targets) weights, from each clip's first and last pose as rows.

    Better matches weigh more, and the worst are dropped unless they are needed to get everywhere.
    """
    gaps = np.array([norm(starts - each) for each in ends])
    apart = gaps[gaps > 1e-3 * gaps.max()]
    weights = np.exp(-((gaps / (np.median(apart) if len(apart) else 1.0)) ** 2))
    for least in (0.3, 0.2, 0.1, 0.03, 0.0):
        kept = weights >= least
        if (reachable(kept, 0) & reachable(kept.T, 0) & kept.any(axis=1)).all():
            break
    return np.maximum(weights, 0.01).round(2) * kept


def with_changes_of_pace(weights: Floats, paces: Floats) -> Floats:
    """Adds a way from each gait to the next faster and slower, however their poses differ."""
    moving = np.flatnonzero(paces > 0)
    weights = weights.copy()
    for slower, faster in pairwise(moving[np.argsort(paces[moving])]):
        for way in ((slower, faster), (faster, slower)):
            weights[way] = weights[way] or _CHANGE_OF_PACE
    return weights


def counted_weights(sequence: Sequence[str]) -> dict[tuple[str, str], int]:
    """Counts how often each state follows each. An end with no way on leads back to the start."""
    counts = Counter(pairwise(sequence))
    if sequence and all(source != sequence[-1] or target == source for source, target in counts):
        counts[sequence[-1], sequence[0]] += 1
    return dict(counts)
