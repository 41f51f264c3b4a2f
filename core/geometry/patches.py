"""A mesh as smooth patches: one for each tread of a staircase, and one for all of a bowl."""

import numpy as np

from ..vectors import Floats, Ints, area_vectors, components, dot, unit
from .features import row_numbers

_SMOOTH = np.cos(np.radians(35))


def smooth_patches(vertices: Floats, triangles: Ints) -> Ints:
    """(triangles,) labels."""
    welded = row_numbers(np.round(vertices / 1e-6).astype(np.int64))[triangles]
    following = np.roll(welded, -1, axis=1)
    edges = (np.minimum(welded, following) * len(vertices) + np.maximum(welded, following)).ravel()
    order = np.argsort(edges, kind="stable")
    shared = np.flatnonzero(np.diff(edges[order]) == 0)
    pairs = np.column_stack([order[shared], order[shared + 1]]) // 3
    normals = unit(area_vectors(vertices[triangles]))
    smooth = np.abs(dot(normals[pairs[:, 0]], normals[pairs[:, 1]])) > _SMOOTH
    return components(len(triangles), pairs[smooth])
