"""A collider: a local mesh with a transform over time."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..digest import COSMETIC, compared_fields, digest
from ..errors import require
from ..motion import Motion
from ..surface import Surface
from ..vectors import Floats, Ints


@dataclass(frozen=True, eq=False)
class Collider:
    """Any triangles will do: open, concave, flipped, doubled or without area. All are two-sided."""

    name: str = field(metadata=COSMETIC)
    vertices: Floats  # (vertices, 3), metres; in the world, or in the frame of `motion`
    triangles: Ints  # (triangles, 3)
    surfaces: tuple[Surface, ...] = (Surface(),)
    surface_indices: Ints | None = None  # (triangles,) into `surfaces`; None for the first
    motion: Motion | None = None  # None if it stands still
    identity: int = 0  # survives renaming; part of the address of every bounce on it

    def __post_init__(self) -> None:
        require(
            len(self.triangles),
            f"'{self.name}' has no faces to collide with. Give it some, or turn its Collides off.",
        )
        require(
            np.isfinite(self.vertices).all(),
            f"'{self.name}' has vertices that are not numbers. Repair its mesh or its modifiers.",
        )

    @cached_property
    def signature(self) -> str:
        return digest(compared_fields(self))

    def vertices_at(self, time: float) -> Floats:
        return self.motion.sample(time).to_world(self.vertices) if self.motion else self.vertices
