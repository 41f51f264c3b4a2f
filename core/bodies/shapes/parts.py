"""The convex parts of a body that is no plain sphere or hull, from its centre of mass, in metres."""

from dataclasses import dataclass

from ...maths.vectors import Floats, Vector


@dataclass(frozen=True, eq=False)
class Polytope:
    vertices: Floats  # (corners, 3); it is their convex hull


@dataclass(frozen=True)
class Cylinder:
    centre: Vector
    axis: Vector  # a unit direction
    radius: float
    half_length: float  # from its centre to each flat end


@dataclass(frozen=True)
class Capsule:
    centre: Vector
    axis: Vector  # a unit direction
    radius: float
    half_length: float  # from its centre to that of each round end; 0 makes a ball


Part = Polytope | Cylinder | Capsule
