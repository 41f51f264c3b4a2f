"""A ball, as a `Shape`."""

from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Floats

# Moments of inertia over m r^2
SOLID = 2 / 5
HOLLOW = 2 / 3


@dataclass(frozen=True)
class Sphere:
    radius: float  # metres
    inertia_factor: float = SOLID

    is_sphere = True
    corners = resting_normals = np.zeros((0, 3))
    symmetries = np.eye(3)[None]
    stand_in_edges = None

    @property
    def inner_radius(self) -> float:
        return self.radius

    @property
    def inertia(self) -> Floats:
        return self.inertia_factor * self.radius**2 * np.eye(3)
