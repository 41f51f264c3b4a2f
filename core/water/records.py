"""What a pond's take holds, in the pond's own space."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths.vectors import Array, Floats, Ints, floats
from ..model.drops import Drops
from ..model.records import Record
from .basin import Basin
from .grid import Grid
from .height_codec import decode


@dataclass(frozen=True, eq=False)
class WaterRecord(Record):
    times: Floats  # (frames,) seconds
    grid_fields: Floats  # (5,) those of a `Grid`
    depths: Array  # (columns,) metres; float32
    to_world: Floats  # (4, 4)
    volumes: Floats  # (frames,) m^3; see `Pond.volume`
    encoded: Array  # the bytes of every frame's heights, end to end
    encoded_ends: Ints  # (frames,) where each frame's bytes end
    height_steps: Floats  # (frames,) metres that its heights are rounded to
    drop_fields: dict[str, Array]  # those of `Drops`, in order of birth; float32
    bobs: dict[str, Array]  # `FloatingSwarm.bobs`, by the swarm's identity
    offsets: dict[str, Array]  # `WaveOffsets.table`, by the identity of what they move

    @cached_property
    def basin(self) -> Basin:
        rows, width, cell, x, y = self.grid_fields.tolist()
        return Basin(Grid(int(rows), int(width), cell, x, y), floats(self.depths))

    @property
    def drops(self) -> Drops:
        return Drops(**{name: floats(each) for name, each in self.drop_fields.items()})

    def surfaces(self) -> Iterator[Floats]:
        """Yields (columns,) heights on each frame in turn."""
        pieces = np.split(self.encoded, self.encoded_ends[:-1])
        for piece, step in zip(pieces, self.height_steps.tolist(), strict=True):
            yield decode(self.basin.grid, piece.tobytes(), step)
