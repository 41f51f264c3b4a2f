"""A mesh as smooth patches: one for each tread of a staircase, and one for all of a bowl."""

import numpy as np

from ..maths.chunks import by_slices
from ..maths.vectors import Floats, Ints, area_vectors, components, dot, unit
from ..work import Work
from .topology import sides_by_edge, weld

_WELD = 1e-6  # metres
_SMOOTH = np.cos(np.radians(35))


def smooth_patches(vertices: Floats, triangles: Ints) -> Work[Ints]:
    """Returns a label for each triangle, which is the same throughout a patch."""
    sides, firsts = yield from sides_by_edge((yield from weld(vertices, _WELD))[triangles])
    shared = np.flatnonzero(~firsts)
    pairs = np.column_stack([sides[shared - 1], sides[shared]]) // 3
    normals = yield from by_slices(lambda some: unit(area_vectors(vertices[some])), triangles)
    cosines = yield from by_slices(lambda some: dot(*normals[some.T]), pairs)
    return components(len(triangles), pairs[np.abs(cosines) > _SMOOTH])
