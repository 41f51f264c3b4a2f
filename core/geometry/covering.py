"""A convex polytope with few corners, and with a volume, that holds all of some points."""

import numpy as np

from ..maths.vectors import Floats, area_vectors, dot, norm, unit
from ..model.variations import combine, uniform
from ..work import Work, at
from .convex import hull_triangles, principal_axes, spread_directions

_FEW = 150  # points that are kept as they are
_MOST_CORNERS = 36
_EXACT = 1e-6  # of its size
_JITTER = 1e-3  # of a face's distance from the middle, so that only three meet in any corner
_BEVELS = spread_directions(16)


def distinct(points: Floats) -> Floats:
    """Returns (points, 3) without repeats. It is several times as fast as `np.unique` on rows."""
    return points[np.unique(points @ (1.0, np.pi, np.e**2), return_index=True)[1]]


def thickened(points: Floats, least: float) -> Floats:
    """Returns copies of the points on either side of them, wherever they are thinner than `least`."""
    axes, extents = principal_axes(points)
    for axis, extent in zip(axes.T, extents, strict=True):
        if extent < least:
            points = np.concatenate(
                [points + side * (least - extent) * axis for side in (-0.5, 0.5)]
            )
    return points


def covering_corners(points: Floats, thinnest: float) -> Work[Floats]:
    """Returns points whose hull holds the given ones, and is at least `thinnest` thick."""
    points = thickened(distinct(points), thinnest)
    if len(points) <= _FEW:
        return points
    triangles = yield from at(hull_triangles(points, _EXACT, _MOST_CORNERS), 0.0)
    corners = points[np.unique(triangles)]
    areas, (axes, extents) = area_vectors(points[triangles]), principal_axes(corners)
    normals = unit(areas[norm(areas) > _EXACT * norm(areas).max()])
    beyond = (normals @ points.T).max(axis=1) - (normals @ corners.T).max(axis=1)
    if beyond.max() < 10 * _EXACT * extents.max():
        return corners
    # The faces move out to the furthest point, and the bevels keep sharp edges from growing.
    normals = np.concatenate([normals, axes.T, -axes.T, _BEVELS @ axes.T])
    middle, stretch = corners.mean(axis=0), axes * extents
    offsets = (normals @ points.T).max(axis=1) - normals @ middle
    offsets *= 1 + _JITTER * uniform(combine(0, np.arange(len(offsets))))
    # Each face of the hull of the planes' poles is a corner of the space behind them.
    poles = normals @ stretch / offsets[:, None]
    faces = poles[(yield from at(hull_triangles(poles, 2e-3), 0.0))]
    outwards = area_vectors(faces)
    return middle + (outwards / dot(outwards, faces[:, 0])[:, None]) @ stretch.T
