"""The faces and edges of a patch that deforms. They are worked out for each query, at its time."""

from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Floats, Ints, area_vectors, cross, dot, nearest_shares, norm, unit
from ...work import Work
from ..bvh import BoundingVolumeTree
from ..features import Features, PosedFeatures, gradients_of
from ..topology import sides_by_edge
from .deformation import Deformation

_COLLAPSED = 1e-14  # square metres


@dataclass(frozen=True, eq=False)
class DeformingFeatures(Features):
    """Its tree has boxes that hold each feature at all times. Any edge may bend, so it has them all."""

    deformation: Deformation
    face_vertices: Ints  # (faces, 3)
    edge_vertices: Ints  # (edges, 2)

    @staticmethod
    def around_mesh(deformation: Deformation, triangles: Ints) -> Work["Features"]:
        order, is_first = yield from sides_by_edge(triangles)
        edge_faces, sides = np.divmod(order[is_first], 3)
        ends = triangles[edge_faces[:, None], (sides[:, None] + (0, 1, 1)) % 3]
        (lows, highs), items = deformation.extremes, np.concatenate([triangles, ends]).T
        tree = yield from BoundingVolumeTree.of(lows[items].min(axis=0), highs[items].max(axis=0))
        middles = (lows + highs) / 2
        own = _bare(np.arange(len(triangles)), middles[triangles], edge_faces, middles[ends[:, :2]])
        size = float(np.sqrt(2 * norm(area_vectors(middles[triangles])).mean()))
        whole = {"low": lows.min(0), "high": highs.max(0), "typical_size": size, "_tree": tree}
        return DeformingFeatures(
            **vars(own) | whole, deformation=deformation, face_vertices=triangles,
            edge_vertices=ends[:, :2],
        )  # fmt: skip

    def posed(self, faces: Ints, times: Floats, edges: Ints, edge_times: Floats) -> PosedFeatures:
        corners = self.deformation.at(self.face_vertices[faces], times[:, None])
        ends = self.deformation.at(self.edge_vertices[edges], edge_times[:, None])
        triangles, own_edges = np.append(faces, self.edge_faces[edges]), np.arange(len(edges))
        features = _bare(triangles, corners, len(faces) + own_edges, ends)
        return PosedFeatures(features, np.arange(len(faces)), own_edges)

    def face_shifts(self, faces: Ints, points: Floats, starts: Floats, ends: Floats) -> Floats:
        """Returns how far each face moves, at its spot under a point, between two times."""
        vertices = self.face_vertices[faces]
        before, after = (self.deformation.at(vertices, each[:, None]) for each in (starts, ends))
        return np.einsum("pc,pci->pi", weights_within(before, points), after - before)

    def edge_shifts(self, edges: Ints, points: Floats, starts: Floats, ends: Floats) -> Floats:
        vertices = self.edge_vertices[edges]
        before, after = (self.deformation.at(vertices, each[:, None]) for each in (starts, ends))
        shares = nearest_shares(points - before[:, 0], before[:, 1] - before[:, 0]).reshape(-1, 1)
        shifts = after - before
        return shifts[:, 0] + shares * (shifts[:, 1] - shifts[:, 0])


def weights_within(corners: Floats, points: Floats) -> Floats:
    """Returns (points, 3) barycentric weights of a spot in each triangle, under its point if it can."""
    spokes = corners - points[:, None]
    areas = cross(np.roll(spokes, -1, axis=1), np.roll(spokes, -2, axis=1))
    weights = np.maximum(dot(areas, area_vectors(corners)[:, None]), 0.0) + _COLLAPSED**2
    return weights / weights.sum(axis=1, keepdims=True)


def _bare(triangles: Ints, corners: Floats, edge_faces: Ints, ends: Floats) -> Features:
    """Returns features without bounds or a tree."""
    areas, spans, origin = area_vectors(corners), ends[:, 1] - ends[:, 0], np.zeros(3)
    spans[norm(spans) < _COLLAPSED] = _COLLAPSED**0.5
    is_collapsed = norm(areas) < _COLLAPSED
    areas[is_collapsed] = (0.0, 0.0, 1.0)
    normals = unit(areas)
    gradients = gradients_of(corners, normals, areas)
    gradients[is_collapsed] = np.eye(3)[:2] / _COLLAPSED  # so that it covers nothing
    return Features(
        triangles, corners[:, 0], normals, gradients, edge_faces, ends[:, 0], unit(spans),
        norm(spans), np.full(len(spans), 2.0), origin, origin, 0.0, None,
    )  # fmt: skip
