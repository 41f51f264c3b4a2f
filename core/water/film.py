"""The surface on every frame, packed for the take into well under a byte a column."""

import zlib
from collections.abc import Iterator, Mapping

import numpy as np

from ..errors import FormatError
from ..maths.vectors import Array, Floats
from .grid import Grid

_GRAIN = 1 / 2000  # of a column's width: the error in a slope, which no reflection shows
_LEVELS = 32_000


class Film:
    """Heights are rounded, and what their neighbours do not predict is compressed."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._frames: list[bytes] = []
        self._grains: list[float] = []

    def add(self, heights: Floats) -> None:
        grain = max(_GRAIN * self._grid.cell, float(np.abs(heights).max()) / _LEVELS)
        levels = np.round(heights / grain).astype(np.int16).reshape(self._grid.shape)
        for axis in (0, 1):  # these may wrap round, and so do the sums that undo them
            levels = np.diff(levels, axis=axis, prepend=np.int16(0))
        folded = ((levels << 1) ^ (levels >> 15)).astype("<i2")  # small, whatever the sign
        packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
        planes = folded.view(np.uint8).reshape(-1, 2).T.tobytes()
        self._frames.append(packer.compress(planes) + packer.flush())
        self._grains.append(grain)

    @property
    def details(self) -> dict[str, Array]:
        return {
            "film": np.frombuffer(b"".join(self._frames), dtype=np.uint8),
            "film_ends": np.cumsum([len(each) for each in self._frames]),
            "film_grains": np.array(self._grains),
        }


def played(grid: Grid, details: Mapping[str, Array]) -> Iterator[Floats]:
    """(columns,) heights on each frame in turn."""
    pieces = np.split(details["film"], details["film_ends"][:-1])
    for piece, grain in zip(pieces, details["film_grains"].tolist(), strict=True):
        try:
            planes = np.frombuffer(zlib.decompress(piece.tobytes()), dtype=np.uint8)
            low, high = planes.reshape(2, *grid.shape).astype(np.uint16)
        except (zlib.error, ValueError) as error:
            raise FormatError(
                "The stored water is damaged. Press New Take to replace it."
            ) from error
        folded = low | high << 8
        levels = (folded >> 1).astype(np.int16) ^ -(folded & 1).astype(np.int16)
        yield levels.cumsum(axis=0, dtype=np.int16).cumsum(axis=1, dtype=np.int16).ravel() * grain
