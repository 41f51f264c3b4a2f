"""A collider: a local mesh with a transform over time."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..errors import require
from ..maths.vectors import Floats, Ints
from ..model.digest import COSMETIC, compared_fields, digest
from ..model.motion import Motion
from ..model.surface import Surface
from .texture import Texture


@dataclass(frozen=True, eq=False)
class Collider:
    """A two-sided mesh that bodies hit. It may be open, concave, flipped, doubled or degenerate."""

    name: str = field(metadata=COSMETIC)  # for messages
    vertices: Floats  # (vertices, 3), metres; in the world, or in the frame of `motion`
    triangles: Ints  # (triangles, 3) into `vertices`; more take longer to prepare
    surfaces: tuple[Surface, ...] = (Surface(),)  # its materials
    surface_indices: Ints | None = None  # (triangles,) into `surfaces`; None for the first
    textures: tuple[Texture | None, ...] = ()  # one for each surface, or none at all
    motion: Motion | None = None  # None if it stands still, which is quicker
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

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        return self.vertices.min(axis=0), self.vertices.max(axis=0)

    def carrying(self, point: Floats, time: float) -> Motion:
        """Returns the motion of a point that is fixed to it, given where that is at one time."""
        if self.motion is None:
            return Motion.still(point)
        local = self.motion.sample(time).to_local(point)
        times = self.motion.times
        return Motion.through(times, self.motion.sample(times).to_world(local))

    def vertices_at(self, time: float) -> Floats:
        return self.motion.sample(time).to_world(self.vertices) if self.motion else self.vertices
