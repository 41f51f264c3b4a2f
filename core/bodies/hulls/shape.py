"""A convex body's shape."""

from dataclasses import dataclass

from ...vectors import Floats


@dataclass(frozen=True, eq=False)
class Hull:
    vertices: Floats  # (vertices, 3) from the centre of mass, in the body's own frame
    inner_radius: float = 0.0
