"""Cuts a skin into a few convex pieces, which is how the audit sees whatever bends."""

import numpy as np

from ..geometry.convex import spread_directions
from ..maths.vectors import Floats, Ints, floats, norm

_DIRECTIONS = np.concatenate([np.eye(3), -np.eye(3), spread_directions(58)])
_FINE_DIRECTIONS = np.concatenate([_DIRECTIONS, spread_directions(256)])
_MOST_PIECES = 20
_MOST_POINTS = 4000  # of one piece, that are searched for its corners


def corners_of(points: Floats, groups: list[Ints], is_fine: bool = False) -> tuple[Ints, Ints]:
    """Returns the outermost points of some groups, and (groups, corners) indices into those."""
    corners, directions = [], _FINE_DIRECTIONS if is_fine else _DIRECTIONS
    for group in groups:
        extremes = group[np.append(points[group].argmin(axis=0), points[group].argmax(axis=0))]
        some = np.append(group[:: 1 + len(group) // _MOST_POINTS], extremes)
        corners.append(np.unique(some[(directions @ points[some].T).argmax(axis=1)]))
    kept, widest = np.unique(np.concatenate(corners)), max(map(len, corners))
    return kept, np.array([np.resize(kept.searchsorted(each), widest) for each in corners])


def merged(points: Floats, groups: list[Ints]) -> list[Ints]:
    """Joins the smallest groups, such as fingers, to their neighbours until there are few."""
    groups = list(groups)
    boxes = [floats([points[e].min(axis=0), points[e].max(axis=0)]) for e in groups]
    while len(groups) > _MOST_PIECES:
        lows, highs = floats(boxes).swapaxes(0, 1)
        lows, highs = np.minimum(lows, lows[:, None]), np.maximum(highs, highs[:, None])
        sizes = norm(highs - lows) + np.diag(np.full(len(groups), np.inf))
        first, second = sorted(divmod(int(sizes.argmin()), len(groups)))
        groups[first] = np.union1d(groups[first], groups.pop(second))
        boxes[first] = floats([lows[first, second], highs[first, second]])
        del boxes[second]
    return groups
