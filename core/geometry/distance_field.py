"""How far any point is outside a mesh, on a grid.

Outside is whatever can be reached from afar without passing the surface. So normals do not matter,
faces may cross each other, a crack is closed, and a cup of a single wall is hollow.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..maths.chunks import AT_ONCE
from ..maths.vectors import Array, Bools, Floats, area_vectors, norm, ragged_range
from ..work import Work

# In cells:
_SPACING, _ROW_SPACING = 0.5, 0.4  # between the samples of the surface
WALL = 0.69  # a node so near a sample is on the surface; no step between two others crosses it
_BORDER = 2


@dataclass(frozen=True, eq=False)
class DistanceField:
    """Distances are good to a tenth of a cell between `WALL` and two cells, and high beyond."""

    origin: Floats  # the first node
    cell: float  # the distance between nodes
    values: Array  # (x, y, z) in cells; zero inside

    @staticmethod
    def of(corners: Floats, cell: float) -> Work["DistanceField"]:
        """Returns the field of (triangles, 3, 3) corners."""
        origin = corners.min(axis=(0, 1)) - _BORDER * cell
        corners = (corners - origin) / cell
        shape = np.ceil(corners.max(axis=(0, 1))).astype(np.int64) + _BORDER + 1
        squares = np.full(shape, 1e6, dtype=np.float32)
        for samples in _surface_samples(corners):
            _lower_to_samples(squares, samples.astype(np.float32))
            yield 0.0
        values = np.sqrt(squares)
        clear = values > WALL
        outside = yield from _reached_from_border(clear)
        for axis in range(3):
            _spread_along(np.moveaxis(values, axis, 0))
        values[clear & ~outside] = 0.0
        return DistanceField(origin, cell, values)

    def at(self, points: Floats) -> Floats:
        """Returns the distances of (..., 3) points. One beyond the grid counts as on its border."""
        places = np.moveaxis((points - self.origin) / self.cell, -1, 0).astype(np.float32, "C")
        for along, count in zip(places, self.values.shape, strict=True):
            along.clip(0, count - 1.001, out=along)
        whole = places.astype(np.int32)
        x, y, z = places - whole.astype(np.float32)
        _, rows, columns = self.values.shape
        first, values = (whole[0] * rows + whole[1]) * columns + whole[2], self.values.ravel()

        def along_z(step: int) -> Array:
            low = values[step:].take(first)
            return low + z * (values[step + 1 :].take(first) - low)

        def along_y(step: int) -> Array:
            low = along_z(step)
            return low + y * (along_z(step + columns) - low)

        low = along_y(0)
        return (low + x * (along_y(rows * columns) - low)).astype(np.float64) * self.cell

    def filling(self) -> tuple[Floats, Floats]:
        """Returns the (nodes, 3) that are not outside, and how solid each one's cell is."""
        solid = self.values <= WALL
        shares = np.where(self.values[solid] == 0, 1.0, 0.5)
        return self.origin + np.argwhere(solid) * self.cell, shares


def _surface_samples(corners: Floats) -> Iterator[Floats]:
    """Yields batches of points in rows along each triangle's longest side, so slivers need few."""
    sides = norm(np.roll(corners, -1, axis=1) - corners)
    order = (sides.argmax(axis=1)[:, None] + np.arange(3)) % 3
    first, second, apex = np.take_along_axis(corners, order[..., None], axis=1).transpose(1, 0, 2)
    lengths = sides.max(axis=1)
    heights = 2 * norm(area_vectors(corners)) / (lengths + 1e-12)
    counts = np.ceil(heights / _ROW_SPACING + 1e-9).astype(np.int64)
    owners, rows = ragged_range(counts + (lengths > _SPACING))
    rises = (rows / counts[owners])[:, None]
    starts = first[owners] + rises * (apex - first)[owners]
    spans = (1 - rises) * (second - first)[owners]
    counts = np.ceil(norm(spans) / _SPACING + 1e-9).astype(np.int64)
    batches = np.cumsum(counts) // AT_ONCE
    for some in np.split(np.arange(len(counts)), np.flatnonzero(np.diff(batches)) + 1):
        owners, steps = ragged_range(counts[some])
        owners = some[owners]
        shares = (steps + 0.5) / counts[owners]
        yield starts.take(owners, 0) + shares[:, None] * spans.take(owners, 0)


def _lower_to_samples(squares: Array, samples: Array) -> None:
    """Lowers the squared distances at the eight nodes around each sample."""
    whole = samples.T.astype(np.int32)
    within = samples.T - whole.astype(np.float32)
    first, gaps = np.ravel_multi_index(tuple(whole), squares.shape), (within**2, (1 - within) ** 2)
    for x, y, z in np.ndindex(2, 2, 2):
        step = np.ravel_multi_index((x, y, z), squares.shape)
        np.minimum.at(squares.ravel(), first + step, gaps[x][0] + gaps[y][1] + gaps[z][2])


def _reached_from_border(clear: Bools) -> Work[Bools]:
    reached = np.ones_like(clear)
    reached[1:-1, 1:-1, 1:-1] = False
    count = 0
    while count < (count := int(np.count_nonzero(reached))):
        for axis in range(3):
            layers, gaps = np.moveaxis(reached, axis, 0), np.moveaxis(clear, axis, 0)
            for sweep, free in ((layers, gaps), (layers[::-1], gaps[::-1])):
                for index in range(1, len(sweep)):
                    sweep[index] |= sweep[index - 1] & free[index]
        yield 0.0
    return reached


def _spread_along(layers: Array) -> None:
    for sweep in (layers, layers[::-1]):
        for index in range(1, len(sweep)):
            np.minimum(sweep[index], sweep[index - 1] + 1, out=sweep[index])
