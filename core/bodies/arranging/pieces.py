"""One body of a layout, as its own mesh has it. Hulls stand out too far to judge a layout by."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...audit.subjects import Subject
from ...geometry.collider import Collider
from ...geometry.convex import hull_triangles
from ...geometry.scenery import Scenery
from ...maths import rotations
from ...maths.chunks import slices
from ...maths.vectors import Bools, Floats, area_vectors, cross, dot, floats, norm, unit
from ...model.motion import Motion, Poses
from ...work import finish
from ..audit import subject_of
from ..setup import Body
from ..shapes.parts import Polytope
from .arrival import SEATED, PlannedArrival

_ACROSS = 10  # probes along an edge as long as the piece's radius
_MOST_PROBES = 4000
_INSET = 5e-5  # metres from an edge, so that a ray does not run down a neighbour's side
_AT_ONCE = 1 << 18  # pairs of a point and a triangle


@dataclass(frozen=True, eq=False)
class LaidPiece:
    body: Body
    arrival: PlannedArrival

    @property
    def name(self) -> str:
        return self.body.name

    @property
    def slack(self) -> float:
        """Metres by which it may float or sink. What is thin has less."""
        return min(SEATED, self.body.inner_radius / 3)

    @cached_property
    def pose(self) -> Poses:
        return Poses(floats(self.body.position), floats(self.body.orientation))

    @cached_property
    def points(self) -> Floats:
        """The (vertices, 3) places of its mesh in the layout."""
        return self.pose.to_world(self.arrival.vertices)

    @cached_property
    def bounds(self) -> Floats:
        return floats([self.points.min(axis=0), self.points.max(axis=0)])

    @cached_property
    def collider(self) -> Collider:
        own = self.body
        triangles = self.arrival.triangles
        return Collider(own.name, self.points, triangles, (own.surface,), identity=own.identity)

    @cached_property
    def scenery(self) -> Scenery:
        return Scenery([self.collider])

    @cached_property
    def normals(self) -> Floats:
        """The (triangles, 3) outward normals, although its mesh may be mirrored."""
        corners = self.points[self.arrival.triangles] - self.pose.positions
        return unit(area_vectors(corners)) * (-1 if np.linalg.det(corners).sum() < 0 else 1)

    @cached_property
    def probes(self) -> tuple[Floats, Floats]:
        """Points all over its surface, with the outward normal at each."""
        corners = self.points[self.arrival.triangles]
        longest = norm(corners - np.roll(corners, 1, axis=1)).max(axis=1)
        cuts, found = np.ceil(_ACROSS * longest / self.body.radius / 2).astype(int).clip(1), []
        for count in np.unique(cuts).tolist():
            shares = [(a, b, count - a - b) for a in range(count + 1) for b in range(count + 1 - a)]
            rows = np.flatnonzero(cuts == count)
            points = floats(shares) / count @ corners[rows]
            points += _INSET * unit(corners[rows].mean(axis=1, keepdims=True) - points)
            found.append(np.stack(np.broadcast_arrays(points, self.normals[rows, None]), axis=2))
        table = np.concatenate([each.reshape(-1, 2, 3) for each in found])
        if len(table) > _MOST_PROBES:  # one in each cell of a grid, and the lowest there
            table = table[np.argsort(table[:, 0, 2], kind="stable")]
            cells = np.floor(table[:, 0] * np.sqrt(_MOST_PROBES / 12) / self.body.radius)
            table = table[np.unique(cells, axis=0, return_index=True)[1]]
        return table[:, 0], table[:, 1]

    def contains(self, points: Floats) -> Bools:
        """By the winding number, which a hole or a doubled vertex in the mesh hardly changes."""
        inside = ((points > self.bounds[0]) & (points < self.bounds[1])).all(axis=1)
        rows, corners = np.flatnonzero(inside), self.points[self.arrival.triangles]
        for some in slices(len(rows), _AT_ONCE // len(corners) + 1) if len(rows) else ():
            a, b, c = np.moveaxis(unit(corners - points[rows[some], None, None]), 2, 0)
            halves = np.arctan2(dot(a, cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a))
            inside[rows[some]] = np.abs(halves.sum(axis=1)) > 1.5 * np.pi
        return inside

    def subject(self, motion: Motion) -> Subject:
        """Returns it as the audit sees it."""
        return replace(self._subject, motion=motion)

    @cached_property
    def _subject(self) -> Subject:
        body, still = self.body, Motion.still(self.body.position, self.body.orientation)
        parts = body.parts
        if not parts and body.hull and len(body.hull.corners) > 8:
            parts = (Polytope(_outermost(self.arrival.vertices)),)
        return subject_of(body, still, parts)

    def turn_from(self, orientations: Floats) -> Floats:
        """Returns the rotation vectors that take some orientations to the one it was laid in."""
        return rotations.turn_between(orientations, self.pose.orientations)


def _outermost(vertices: Floats) -> Floats:
    return vertices[np.unique(finish(hull_triangles(vertices)))]
