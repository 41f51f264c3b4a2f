"""A sheet's outline as triangles, for the audit."""

from functools import lru_cache

import numpy as np

from ..geometry import shapes
from ..geometry.convex import hull_triangles
from ..geometry.shapes import Mesh
from ..maths.vectors import (
    Floats,
    Vector,
    area_vectors,
    dot,
    floats,
    from_segments,
    norm,
    unit,
    vector,
)
from ..work import finish

_THIN = 2e-4  # metres from face to face, under which it is one layer
_ANGLES = np.arange(0.01, 2 * np.pi, np.pi / 96)  # none is square to a side of a rectangle
_STEEP = 0.05  # a cosine; a steeper face of the hull is part of the rim


def whole_mesh(points: Floats) -> Mesh:
    """Returns the hull of an outline's (points, 3), in as few triangles as it takes."""
    return _whole_mesh(tuple(map(vector, points)))


@lru_cache(maxsize=8)
def _whole_mesh(corners: tuple[Vector, ...]) -> Mesh:
    points = floats(corners)
    if np.ptp(points[:, 2]) >= _THIN:
        return points, finish(hull_triangles(points))
    rim = _rim(points)
    seconds = np.arange(1, len(rim) - 1)
    return rim, np.column_stack([0 * seconds, seconds, seconds + 1])


def fine_mesh(points: Floats, cells: int) -> Mesh:
    """Returns the same with so many cells along each side, so that it can be bent."""
    rim, low, high = _rim(points) * (1, 1, 0), points.min(axis=0), points.max(axis=0)
    x, y = np.meshgrid(*np.linspace(low[:2], high[:2], cells + 1).T, indexing="ij")
    grid, sides = np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]), np.roll(rim, -1, 0) - rim
    offsets = grid[:, None] - rim
    is_outside = (offsets[..., 0] * sides[:, 1] > offsets[..., 1] * sides[:, 0]).any(axis=1)
    excess = from_segments(offsets, sides)
    grid -= excess[np.arange(len(grid)), norm(excess).argmin(axis=1)] * is_outside[:, None]
    grid[norm(grid[:, None] - rim).argmin(axis=0)] = rim  # or its tips would be cut off
    triangles = shapes.lattice(cells + 1, cells + 1)
    if high[2] - low[2] < _THIN:
        return grid, triangles
    corners = points[whole_mesh(points)[1]]
    normals, layers = unit(area_vectors(corners)), []
    for side in (-1.0, 1.0):
        own = side * normals[:, 2] > _STEEP
        rises = (dot(normals, corners[:, 0]) - grid @ normals.T)[:, own] / np.abs(normals[own, 2])
        heights = np.clip(side * rises.min(axis=1, initial=np.inf), low[2], high[2])
        layers.append((grid + heights[:, None] * (0, 0, 1), triangles))
    return shapes.join(layers)


def _rim(points: Floats) -> Floats:
    """Returns the corners of their hull as seen from above, anticlockwise."""
    furthest = (points[:, :2] @ np.array([np.cos(_ANGLES), np.sin(_ANGLES)])).argmax(axis=0)
    return points[furthest[furthest != np.roll(furthest, 1)]]
