"""Lines that show a shape without its faces."""

from itertools import product

import numpy as np

from ..maths.vectors import Floats, Ints, area_vectors, dot, tangents, unit

_FLAT = np.cos(np.radians(0.1))  # two triangles that differ by less are one face
_BARB = 0.3  # of an arrow's length


def creases(vertices: Floats, triangles: Ints, paints: Ints) -> Floats:
    """Returns the (lines, 2, 3) edges at which a mesh bends, ends, or changes its (triangles,) paint."""
    edges = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    _, firsts, rows, counts = np.unique(
        edges @ (len(vertices), 1), return_index=True, return_inverse=True, return_counts=True
    )
    own, first = np.arange(len(edges)) // 3, firsts[rows] // 3
    normals = unit(area_vectors(vertices[triangles]))
    differs = (dot(normals[own], normals[first]) < _FLAT) | (paints[own] != paints[first])
    return vertices[edges[firsts[(counts == 1) | (np.bincount(rows, differs) > 0)]]]


def arrow(start: Floats, end: Floats) -> Floats:
    """Returns the (lines, 2, 3) of an arrow."""
    shaft = end - start
    sides = np.array(tangents(unit(shaft))) * np.linalg.norm(shaft) / 2
    barbs = end + _BARB * (np.vstack([sides, -sides]) - shaft)
    return np.array([(each, end) for each in (start, *barbs)])


def box_edges(halves: Floats) -> Floats:
    """Returns the (12, 2, 3) edges of a box about the origin."""
    corners = np.array(list(product((-1.0, 1.0), repeat=3))) * halves
    return corners[[(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit], :]
