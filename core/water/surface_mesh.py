"""A mesh that shows the columns: a grid that ends on the shore, and may have sides like a tank's."""

from dataclasses import dataclass

import numpy as np

from ..maths.vectors import Floats, Ints, dot, from_segments
from ..work import finish
from .basin import Basin, within

_PAIRS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class SurfaceMesh:
    vertices: Floats  # (vertices, 3)
    quads: Ints  # (quads, 4), facing out of the water
    surface_vertices: int  # how many of the first vertices are on the surface
    surface_quads: int  # and how many of the first quads


def surface_mesh(basin: Basin, vertices: Floats, triangles: Ints, has_sides: bool) -> SurfaceMesh:
    """Returns one for a flat mesh of (vertices, 2). It runs on under islands, which hide it."""
    grid = basin.grid
    inside = finish(within(grid, vertices, triangles))
    firsts = np.arange(grid.count).reshape(grid.shape)[:-1, :-1].reshape(-1, 1)
    quads = firsts + np.array([0, 1, grid.width + 1, grid.width])
    columns, quads = np.unique(quads[inside[quads].any(axis=1)], return_inverse=True)
    quads, places, ashore = quads.reshape(-1, 4), grid.centres(columns), ~inside[columns]
    welded, twins = np.unique(np.round(vertices / grid.cell, 4), axis=0, return_inverse=True)
    shore = welded[_open_edges(twins.ravel()[triangles])] * grid.cell
    if len(shore):
        places[ashore] = _nearest_on(shore, places[ashore])
    top = np.pad(places, ((0, 0), (0, 1)))
    if not has_sides:
        return SurfaceMesh(top, quads, len(top), len(quads))
    # A little off the bed, so that the two do not flicker.
    floor = np.column_stack([places, -0.995 * basin.depths[basin.nearest_wet[columns]] - 1e-6])
    rim = _open_edges(quads)
    walls = np.column_stack([rim[:, ::-1], rim + len(top)])
    faces = np.concatenate([quads, walls, quads[:, ::-1] + len(top)])
    return SurfaceMesh(np.concatenate([top, floor]), faces, len(top), len(quads))


def _open_edges(faces: Ints) -> Ints:
    """Returns the (edges, 2) that only one face has, the way round that it has them."""
    _, distinct = np.unique(np.sort(faces, axis=1), axis=0, return_index=True)
    faces = faces[distinct]
    edges = np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1).reshape(-1, 2)
    keys = edges.min(axis=1) * (edges.max() + 1) + edges.max(axis=1)
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    return edges[firsts[counts == 1]]


def _nearest_on(segments: Floats, points: Floats) -> Floats:
    starts, spans = segments[:, 0], segments[:, 1] - segments[:, 0]
    found = []
    for some in np.array_split(points, 1 + len(points) * len(starts) // _PAIRS_AT_ONCE):
        offsets = from_segments(some[:, None] - starts, spans)
        found.append(some - offsets[np.arange(len(some)), dot(offsets, offsets).argmin(axis=1)])
    return np.concatenate(found)
