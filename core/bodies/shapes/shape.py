"""What the solvers, the goals and the overlay may ask of any shape."""

from typing import Protocol

from ...maths.vectors import Floats


class Shape(Protocol):
    """In the body's own frame, from its centre of mass. Lengths are in metres."""

    @property
    def is_sphere(self) -> bool:
        """Whether it meets the world the same however it is turned. Any other shape tumbles."""

    @property
    def radius(self) -> float:
        """The radius of the sphere around it."""

    @property
    def inner_radius(self) -> float:
        """The radius of the largest sphere inside it."""

    @property
    def inertia(self) -> Floats:
        """Its (3, 3) inertia tensor over its mass, in square metres."""

    @property
    def corners(self) -> Floats:
        """The (corners, 3) points that stick out of its inner sphere."""

    @property
    def resting_normals(self) -> Floats:
        """The (faces, 3) outward normals of the faces that it can rest on."""

    @property
    def symmetries(self) -> Floats:
        """(turns, 3, 3) rotations that change neither shape nor inertia. The first is no turn."""

    @property
    def stand_in_edges(self) -> Floats | None:
        """(edges, 2, 3) lines to draw, if it differs so much from its mesh that this should show."""
