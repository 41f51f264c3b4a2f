"""Which corners of a mesh are one point, and which sides of its triangles are one edge."""

import numpy as np

from ..maths.chunks import by_slices, sorting_order
from ..maths.vectors import Bools, Floats, Ints, components, from_segments, norm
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


def mesh_islands(vertices: Floats, triangles: Ints) -> Work[list[Ints]]:
    """Returns the numbers of the triangles in each connected part of a mesh."""
    welded = (yield from weld(vertices, 1e-6 * np.ptp(vertices, axis=0).max()))[triangles]
    labels = components(len(vertices), welded[:, [0, 1, 1, 2]].reshape(-1, 2))[welded[:, 0]]
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def subdivided(corners: Floats, longest: float) -> tuple[Floats, Ints]:
    """Halves the edges of (triangles, 3, 3) that are long both for `longest` and for their distance
    from the origin. Returns the new triangles, and which of the old each is part of.

    Whether an edge is halved depends on that edge alone, so neighbours still meet corner to corner.
    """
    sources, done = np.arange(len(corners)), []
    while len(corners):
        spans = np.roll(corners, -1, axis=1) - corners
        lengths, distances = norm(spans), norm(from_segments(-corners, spans))
        lengths *= lengths > np.maximum(longest, 2 * distances)
        fine = ~lengths.any(axis=1)
        done.append((corners[fine], sources[fine]))
        order = (lengths[~fine].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[~fine], order[..., None], axis=1).transpose(1, 0, 2)
        halves = [np.stack(each, axis=1) for each in ((a, (a + b) / 2, c), ((a + b) / 2, b, c))]
        corners, sources = np.concatenate(halves), np.tile(sources[~fine], 2)
    return np.concatenate([e for e, _ in done]), np.concatenate([e for _, e in done])
