"""A cleaned mesh as the two things that a sphere can touch: faces, and the edges where it bends.

A seam between faces that lie flat is no edge at all, so nothing can bump on it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..rows import Rows
from ..vectors import Bools, Floats, Ints, cross, dot, norm, unit
from .boxtree import BoxTree

_FLAT = 1e-5  # radians of bend below which an edge is only a seam
_WELD = 1e-7  # metres
INSIDE = -1e-9  # barycentric slack, so that nothing slips between two triangles
_NO_ROWS = np.zeros(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Proximity(Rows):
    """Features near some points, as a flat list of pairs."""

    owners: Ints  # (pairs,) which point
    distances: Floats
    normals: Floats  # (pairs, 3) from the feature towards the point
    triangles: Ints  # as numbered in the mesh that was given
    on_edge: Bools

    @staticmethod
    def none() -> "Proximity":
        return Proximity(_NO_ROWS, np.zeros(0), np.zeros((0, 3)), _NO_ROWS, _NO_ROWS > 0)


@dataclass(frozen=True, eq=False)
class Faces(Rows):
    owners: Ints  # which query
    triangles: Ints
    vectors: Floats  # (faces, 4, 3): a corner, the normal, and the two of `Features.gradients`

    @staticmethod
    def none() -> "Faces":
        return Faces(_NO_ROWS, _NO_ROWS, np.zeros((0, 4, 3)))


@dataclass(frozen=True, eq=False)
class Edges(Rows):
    owners: Ints
    triangles: Ints
    vectors: Floats  # (edges, 2, 3): the start, and from there to the end

    @staticmethod
    def none() -> "Edges":
        return Edges(_NO_ROWS, _NO_ROWS, np.zeros((0, 2, 3)))


class Features:
    def __init__(self, vertices: Floats, triangles: Ints) -> None:
        self.triangles, welded = _distinct_triangles(vertices, triangles)
        corners = vertices[triangles[self.triangles]]
        self.face_count = len(corners)
        self.anchors = corners[:, 0].copy()
        sides = corners[:, 1:] - corners[:, :1]
        areas = cross(sides[:, 0], sides[:, 1])
        self.normals = unit(areas)
        # (faces, 2, 3): dotted with an offset from the anchor, they give barycentric weights.
        self.gradients = (
            np.stack([cross(sides[:, 1], self.normals), cross(self.normals, sides[:, 0])], axis=1)
            / norm(areas)[:, None, None]
        )

        self.edge_faces, side = _bent_edges(welded, corners)
        self.edge_starts = corners[self.edge_faces, side]
        ends = corners[self.edge_faces, (side + 1) % 3]
        self.edge_lengths = norm(ends - self.edge_starts)
        self.edge_directions = unit(ends - self.edge_starts)

        # The same again, one feature to a column, for the sweep.
        self.face_columns = np.ascontiguousarray(np.vstack([self.anchors.T, self.normals.T]))
        edges = [self.edge_starts.T, self.edge_directions.T, self.edge_lengths, self.edge_faces]
        self.edge_columns = np.ascontiguousarray(np.vstack(edges))

        self.low, self.high = vertices.min(axis=0), vertices.max(axis=0)
        self.typical_size = float(np.sqrt(norm(areas).sum() / max(self.face_count, 1)))
        lows = np.concatenate([corners.min(axis=1), np.minimum(self.edge_starts, ends)])
        highs = np.concatenate([corners.max(axis=1), np.maximum(self.edge_starts, ends)])
        self._tree = BoxTree(lows, highs) if self.face_count else None

    def candidates(self, lows: Floats, highs: Floats) -> tuple[Ints, Ints, Ints, Ints]:
        """(box, face) pairs, then (box, edge) pairs, whose bounds meet."""
        if self._tree is None:
            return (_NO_ROWS,) * 4
        owners, items = self._tree.overlaps(lows, highs)
        face = items < self.face_count
        edge = ~face
        return owners[face], items[face], owners[edge], items[edge] - self.face_count

    def around(self, centres: Floats, reach: Floats) -> tuple[Faces, Edges]:
        owners, faces, edge_owners, edges = self.candidates(
            centres - reach[:, None], centres + reach[:, None]
        )
        face_vectors, edge_vectors = self._vectors
        return (
            Faces(owners, self.triangles[faces], face_vectors.take(faces, 0)),
            Edges(edge_owners, self.triangles[self.edge_faces[edges]], edge_vectors.take(edges, 0)),
        )

    @cached_property
    def _vectors(self) -> tuple[Floats, Floats]:
        return (
            np.concatenate([self.anchors[:, None], self.normals[:, None], self.gradients], axis=1),
            np.stack([self.edge_starts, self.edge_directions * self.edge_lengths[:, None]], axis=1),
        )

    def covers(self, faces: Ints, offsets: Floats) -> Bools:
        """Whether each offset from a face's anchor lies straight above or below that face."""
        weights = np.einsum("pij,pj->ip", self.gradients.take(faces, 0), offsets)
        return np.minimum(np.minimum(weights[0], weights[1]), 1 - weights[0] - weights[1]) > INSIDE

    def near(self, points: Floats, reach: Floats) -> Proximity:
        """Every face and edge within (points,) reach of (points, 3)."""
        owners, faces, edge_owners, edges = self.candidates(
            points - reach[:, None], points + reach[:, None]
        )
        offsets = points.take(owners, 0) - self.anchors.take(faces, 0)
        normals = self.normals.take(faces, 0)
        heights = dot(offsets, normals)
        distances = np.where(self.covers(faces, offsets), np.abs(heights), np.inf)
        normals *= np.copysign(1.0, heights)[:, None]
        on_edge = np.zeros(len(owners) + len(edges), dtype=bool)
        if len(edges):
            on_edge[len(owners) :] = True
            offsets = _offsets_from_edges(
                points.take(edge_owners, 0) - self.edge_starts.take(edges, 0),
                self.edge_directions.take(edges, 0),
                self.edge_lengths[edges],
            )
            owners = np.concatenate([owners, edge_owners])
            distances = np.concatenate([distances, norm(offsets)])
            normals = np.concatenate([normals, unit(offsets)])
            faces = np.concatenate([faces, self.edge_faces[edges]])
        close = (distances <= reach[owners]).nonzero()[0]
        return Proximity(
            owners[close],
            distances[close],
            normals[close],
            self.triangles[faces[close]],
            on_edge[close],
        )


def _offsets_from_edges(offsets: Floats, directions: Floats, lengths: Floats) -> Floats:
    """From the nearest point of each edge, given offsets from its start."""
    along = np.minimum(np.maximum(dot(offsets, directions), 0.0), lengths)
    return offsets - along[:, None] * directions


def row_numbers(rows: Ints) -> Ints:
    """Equal numbers for equal rows; several times faster than `np.unique(axis=0)`."""
    order = np.lexsort(rows.T)
    numbers = np.empty(len(rows), dtype=np.int64)
    numbers[order] = np.cumsum(np.append(False, np.diff(rows[order], axis=0).any(axis=1)))
    return numbers


def _distinct_triangles(vertices: Floats, triangles: Ints) -> tuple[Ints, Ints]:
    """Which triangles have an area and are no double, and their corners with twins welded."""
    welded = row_numbers(np.round(vertices / _WELD).astype(np.int64))[triangles]
    sides = vertices[triangles[:, 1:]] - vertices[triangles[:, :1]]
    solid = norm(cross(sides[:, 0], sides[:, 1])) > _WELD * norm(sides).max(axis=1)
    first = np.sort(np.unique(row_numbers(np.sort(welded, axis=1)), return_index=True)[1])
    kept = first[solid[first]]
    return kept, welded[kept]


def _bent_edges(welded: Ints, corners: Floats) -> tuple[Ints, Ints]:
    """The face and side of each edge that is open, bent, or shared by more than two faces."""
    if not len(welded):
        return np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64)
    following = np.roll(welded, -1, axis=1)
    keys = (
        np.minimum(welded, following) * (welded.max() + 1) + np.maximum(welded, following)
    ).ravel()
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.append(True, np.diff(keys[order]) != 0))
    shared_by = np.diff(np.append(starts, len(keys)))
    along = unit(np.roll(corners, -1, axis=1) - corners)
    inward = unit(cross(cross(along[:, :1], along[:, 1:2]), along)).reshape(-1, 3)
    first, second = order[starts], order[np.minimum(starts + 1, len(keys) - 1)]
    flat = (shared_by == 2) & (norm(inward[first] + inward[second]) < _FLAT)
    return np.divmod(first[~flat], 3)
