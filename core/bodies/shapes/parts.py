"""The convex parts of a body that is no plain sphere or hull, from its centre of mass, in metres."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.convex import hull_triangles
from ...maths.vectors import Floats, Vector, area_vectors, floats, tangents, unit, vector
from ...model.digest import digest
from ...work import finish

_AROUND = np.linspace(0, 2 * np.pi, 33)[:, None]
_CREASE = 0.9995  # the cosine between two faces, under which their edge is drawn


@dataclass(frozen=True, eq=False)
class Polytope:
    """A convex part with flat faces."""

    vertices: Floats  # (corners, 3); it is their convex hull

    @cached_property
    def signature(self) -> str:
        return digest(self.vertices)

    def moved(self, shift: Floats) -> "Polytope":
        return Polytope(self.vertices + shift)

    @property
    def skeleton(self) -> tuple[Floats, float]:
        """Some (points, 3), and the distance from their hull within which it lies."""
        return self.vertices, 0.0

    @cached_property
    def outline(self) -> Floats:
        """The (lines, 2, 3) that draw it."""
        triangles = finish(hull_triangles(self.vertices, 1e-4))
        normals = unit(area_vectors(self.vertices[triangles]))
        sides = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
        first, second = np.lexsort(sides.T).reshape(-1, 2).T
        creased = (normals[first // 3] * normals[second // 3]).sum(axis=1) < _CREASE
        return self.vertices[sides[first[creased]]]


@dataclass(frozen=True)
class Cylinder:
    """A part that is truly round, so that it rolls without hopping."""

    centre: Vector
    axis: Vector  # a unit direction
    radius: float
    half_length: float  # from its centre to each flat end

    def moved(self, shift: Floats) -> "Cylinder":
        return Cylinder(vector(self.centre + shift), self.axis, self.radius, self.half_length)

    @property
    def skeleton(self) -> tuple[Floats, float]:
        return _rims(self).reshape(-1, 3), 0.0

    @property
    def outline(self) -> Floats:
        rims = _rims(self)
        return np.concatenate([_segments(rims), rims[:, :-1:8].swapaxes(0, 1)])


@dataclass(frozen=True)
class Capsule:
    """A cylinder with a hemisphere at each end."""

    centre: Vector
    axis: Vector  # a unit direction
    radius: float
    half_length: float  # from its centre to that of each round end; 0 makes a ball

    def moved(self, shift: Floats) -> "Capsule":
        return Capsule(vector(self.centre + shift), self.axis, self.radius, self.half_length)

    @property
    def skeleton(self) -> tuple[Floats, float]:
        return _ends(self), self.radius

    @property
    def outline(self) -> Floats:
        axis, rises = floats(self.axis), np.sin(_AROUND + 1e-9)
        along = self.centre + axis * (self.radius * rises + self.half_length * np.sign(rises))
        profiles = [along + self.radius * np.cos(_AROUND) * each for each in _across(axis)]
        closed = np.array([[*each, each[0]] for each in profiles])
        return np.concatenate([_segments(_rims(self)), _segments(closed)])


Part = Polytope | Cylinder | Capsule


def _ends(part: Cylinder | Capsule) -> Floats:
    return part.centre + np.outer((-part.half_length, part.half_length), part.axis)


def _across(axis: Floats) -> tuple[Floats, Floats]:
    return tangents(axis if axis[2] >= 0 else -axis)


def _rims(part: Cylinder | Capsule) -> Floats:
    first, second = _across(floats(part.axis))
    return _ends(part)[:, None] + part.radius * (first * np.cos(_AROUND) + second * np.sin(_AROUND))


def _segments(lines: Floats) -> Floats:
    return np.stack([lines[:, :-1], lines[:, 1:]], axis=2).reshape(-1, 2, 3)
