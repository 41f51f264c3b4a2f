"""Which corners of a mesh are one point, and which sides of its triangles are one edge."""

import numpy as np

from ..maths.chunks import by_slices, sorting_order
from ..maths.vectors import Bools, Floats, Ints
from ..work import Work


def equal_rows(rows: Ints) -> Work[tuple[Ints, Bools]]:
    """Returns an order that brings equal rows together, and which then is first of its kind."""
    yield 0.0
    order = yield from sorting_order(*rows.T)
    firsts = np.arange(len(rows)) == 0
    for column in rows.T:
        firsts[1:] |= np.diff(column[order]) != 0
        yield 0.0
    return order, firsts


def weld(points: Floats, grain: float) -> Work[Ints]:
    """Returns (points,) numbers, equal for those that round to the same multiple of `grain`."""
    order, firsts = yield from equal_rows(np.round(points / grain).astype(np.int64))
    numbers = np.empty(len(points), dtype=np.int64)
    numbers[order] = np.cumsum(firsts) - 1
    return numbers


def sides_by_edge(triangles: Ints) -> Work[tuple[Ints, Bools]]:
    """As `equal_rows`, for the sides of welded triangles, numbered 3 x triangle + first corner."""
    stride = triangles.max(initial=0) + 1

    def edges(starts: Ints) -> Ints:
        ends = np.roll(starts, -1, axis=1)
        return (np.minimum(starts, ends) * stride + np.maximum(starts, ends)).reshape(-1, 1)

    return (yield from equal_rows((yield from by_slices(edges, triangles))))
