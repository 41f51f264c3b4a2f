"""A cleaned mesh as the two things that a sphere can touch: faces, and the edges where it bends.

A seam between faces that lie flat is no edge at all, so nothing can bump on it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..maths.chunks import by_slices
from ..maths.rows import Rows
from ..maths.vectors import Bools, Floats, Ints, area_vectors, cross, dot, norm, unit
from ..work import Work
from .bvh import BoundingVolumeTree
from .topology import equal_rows, sides_by_edge, weld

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


class PosedFeatures(NamedTuple):
    """Some faces and edges, each as it is at its own time, and their numbers among `features`."""

    features: "Features"
    faces: Ints
    edges: Ints


@dataclass(frozen=True, eq=False)
class Features:
    triangles: Ints  # (faces,) as numbered in the mesh that was given
    anchors: Floats  # (faces, 3) a corner of each
    normals: Floats
    gradients: Floats  # (faces, 2, 3): dotted with an offset from the anchor, barycentric weights
    edge_faces: Ints  # (edges,) one face of each
    edge_starts: Floats
    edge_directions: Floats
    edge_lengths: Floats
    edge_bends: Floats  # twice the sine of half the angle; 2 for one that is open, or may bend
    low: Floats  # (3,) the corners of the mesh's bounds
    high: Floats
    typical_size: float  # metres across a face
    _tree: BoundingVolumeTree | None  # of the faces, and then the edges

    @staticmethod
    def of(vertices: Floats, triangles: Ints) -> Work["Features"]:
        kept, welded = yield from _distinct_triangles(vertices, triangles)
        corners = yield from by_slices(lambda some: vertices[triangles[some]], kept)
        areas = yield from by_slices(area_vectors, corners)
        normals = yield from by_slices(unit, areas)
        edge_faces, sides, bends = yield from _bent_edges(welded, corners)
        yield 0.0
        starts, ends = corners[edge_faces, sides], corners[edge_faces, (sides + 1) % 3]
        bounds = []
        for outer in (np.minimum, np.maximum):
            yield 0.0
            of_faces = outer(outer(corners[:, 0], corners[:, 1]), corners[:, 2])
            bounds.append(np.concatenate([of_faces, outer(starts, ends)]))
        return Features(
            triangles=kept,
            anchors=corners[:, 0].copy(),
            normals=normals,
            gradients=(yield from by_slices(gradients_of, corners, normals, areas)),
            edge_faces=edge_faces,
            edge_starts=starts,
            edge_directions=(yield from by_slices(unit, ends - starts)),
            edge_lengths=(yield from by_slices(norm, ends - starts)),
            edge_bends=bends,
            low=vertices.min(axis=0),
            high=vertices.max(axis=0),
            typical_size=float(np.sqrt(2 * norm(areas).sum() / max(len(kept), 1))),
            _tree=(yield from BoundingVolumeTree.of(*bounds)) if len(kept) else None,
        )

    @property
    def face_count(self) -> int:
        return len(self.triangles)

    @cached_property
    def face_columns(self) -> Floats:
        """The (6, faces) anchors and normals, for the sweep."""
        return np.ascontiguousarray(np.vstack([self.anchors.T, self.normals.T]))

    @cached_property
    def edge_columns(self) -> Floats:
        """The (8, edges) starts, directions, lengths and faces, for the sweep."""
        rows = [self.edge_starts.T, self.edge_directions.T, self.edge_lengths, self.edge_faces]
        return np.ascontiguousarray(np.vstack(rows))

    def candidates(self, lows: Floats, highs: Floats) -> tuple[Ints, Ints, Ints, Ints]:
        """Returns the (box, face) pairs, then the (box, edge) pairs, whose bounds meet."""
        if self._tree is None:
            return (_NO_ROWS,) * 4
        owners, items = self._tree.overlaps(lows, highs)
        face = items < self.face_count
        edge = ~face
        return owners[face], items[face], owners[edge], items[edge] - self.face_count

    def posed(self, faces: Ints, times: Floats, edges: Ints, edge_times: Floats) -> PosedFeatures:
        return PosedFeatures(self, faces, edges)

    def posed_faces(self, faces: Ints, times: Floats) -> tuple["Features", Ints]:
        return self.posed(faces, times, _NO_ROWS, times[:0])[:2]

    def _within(
        self, points: Floats, reach: Floats, times: Floats
    ) -> tuple["Features", Ints, Ints, Ints, Ints]:
        """As `candidates`, for boxes around points, and after the features that they are among."""
        margin = reach[:, None]
        owners, faces, edge_owners, edges = self.candidates(points - margin, points + margin)
        own, faces, edges = self.posed(faces, times[owners], edges, times[edge_owners])
        return own, owners, faces, edge_owners, edges

    def around(self, centres: Floats, reach: Floats, times: Floats) -> tuple[Faces, Edges]:
        own, *pairs = self._within(centres, reach, times)
        return own._gathered(*pairs)

    def _gathered(
        self, owners: Ints, faces: Ints, edge_owners: Ints, edges: Ints
    ) -> tuple[Faces, Edges]:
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

    def corners(self, faces: Ints) -> Floats:
        """Returns their (faces, 3, 3) corners."""
        to_weights = np.concatenate([self.gradients[faces], self.normals[faces, None]], axis=1)
        sides = np.linalg.inv(to_weights).swapaxes(1, 2) * [[1.0], [1.0], [0.0]]
        return self.anchors[faces, None] + sides

    def covers(self, faces: Ints, offsets: Floats) -> Bools:
        """Whether each offset from a face's anchor lies straight above or below that face."""
        weights = np.einsum("pij,pj->ip", self.gradients.take(faces, 0), offsets)
        return np.minimum(np.minimum(weights[0], weights[1]), 1 - weights[0] - weights[1]) > INSIDE

    def near(self, points: Floats, reach: Floats, times: Floats) -> Proximity:
        """Returns every face and edge within (points,) reach of (points, 3)."""
        own, *pairs = self._within(points, reach, times)
        return own._measured(points, reach, *pairs)

    def _measured(
        self,
        points: Floats,
        reach: Floats,
        owners: Ints,
        faces: Ints,
        edge_owners: Ints,
        edges: Ints,
    ) -> Proximity:
        offsets = points.take(owners, 0) - self.anchors.take(faces, 0)
        normals = self.normals.take(faces, 0)
        heights = dot(offsets, normals)
        distances = np.where(self.covers(faces, offsets), np.abs(heights), np.inf)
        normals *= np.copysign(1.0, heights)[:, None]
        on_edge = np.zeros(len(owners) + len(edges), dtype=bool)
        if len(edges):
            on_edge[len(owners) :] = True
            offsets = points.take(edge_owners, 0) - self.edge_starts.take(edges, 0)
            directions = self.edge_directions.take(edges, 0)
            along = np.minimum(np.maximum(dot(offsets, directions), 0.0), self.edge_lengths[edges])
            offsets -= along[:, None] * directions
            owners = np.concatenate([owners, edge_owners])
            distances = np.concatenate([distances, norm(offsets)])
            normals = np.concatenate([normals, unit(offsets)])
            faces = np.concatenate([faces, self.edge_faces[edges]])
        found = Proximity(owners, distances, normals, self.triangles[faces], on_edge)
        return found.where(distances <= reach[owners])


def gradients_of(corners: Floats, normals: Floats, areas: Floats) -> Floats:
    first, second = (corners[:, 1:] - corners[:, :1]).transpose(1, 0, 2)
    across = np.stack([cross(second, normals), cross(normals, first)], axis=1)
    return across / (2 * norm(areas))[:, None, None]


def _distinct_triangles(vertices: Floats, triangles: Ints) -> Work[tuple[Ints, Ints]]:
    """Returns the triangles that have an area and are no double, and their welded corners."""
    welded = (yield from weld(vertices, _WELD))[triangles]
    solid = yield from by_slices(lambda some: _have_area(vertices[some]), triangles)
    order, firsts = yield from equal_rows(np.sort(welded, axis=1))
    solid[order[~firsts]] = False
    return np.flatnonzero(solid), welded[solid]


def _have_area(corners: Floats) -> Bools:
    lengths = norm(corners[:, 1:] - corners[:, :1]).max(axis=1)
    return 2 * norm(area_vectors(corners)) > _WELD * lengths


def _bent_edges(welded: Ints, corners: Floats) -> Work[tuple[Ints, Ints, Floats]]:
    """Returns the face, side and bend of each edge that is open, bent, or shared by over two faces."""
    sides, firsts = yield from sides_by_edge(welded)
    starts = np.flatnonzero(firsts)
    shared_by = np.diff(starts, append=len(sides))
    first, second = sides[starts], sides[np.minimum(starts + 1, len(sides) - 1)]
    inward = yield from by_slices(_inward_from_sides, corners)
    bends = yield from by_slices(lambda a, b: norm(inward[a] + inward[b]), first, second)
    bends[shared_by != 2] = 2.0
    return *np.divmod(first[bends >= _FLAT], 3), bends[bends >= _FLAT]


def _inward_from_sides(corners: Floats) -> Floats:
    """Returns (3 x faces, 3) directions in each face, square to each of its sides."""
    along = unit(np.roll(corners, -1, axis=1) - corners)
    return unit(cross(cross(along[:, :1], along[:, 1:2]), along)).reshape(-1, 3)
