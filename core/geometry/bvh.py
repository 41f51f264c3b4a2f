"""A wide bounding-box tree that is searched a level at a time, for many boxes at once."""

from dataclasses import dataclass

import numpy as np

from ..maths.chunks import AT_ONCE, by_slices, slices
from ..maths.vectors import Array, Floats, Ints
from ..work import Work

_FAN = 16
_LANES = 8  # six bounds and two of padding: a box's eight comparisons read as one integer
_ALL_LANES = np.uint64(0x0101010101010101)


@dataclass(frozen=True, eq=False)
class BoundingVolumeTree:
    _origin: Floats
    _items: Ints  # in the order of the lowest level
    _levels: list[Array]  # from the top; each row holds the packed boxes of one node's children

    @staticmethod
    def of(lows: Floats, highs: Floats) -> Work["BoundingVolumeTree"]:
        """Builds the tree over boxes with (items, 3) corners."""
        origin = lows.min(axis=0)
        items = yield from _spatial_order(lows, highs)
        boxes = yield from by_slices(
            lambda some: _packed(lows[some] - origin, origin - highs[some]), items
        )
        # Single precision may round a bound inwards.
        boxes -= np.float32(4e-7) * np.abs(boxes).max() + np.float32(1e-9)
        levels: list[Array] = []
        while not levels or len(boxes) > 2:
            yield 0.0
            nodes = np.pad(boxes, ((0, -len(boxes) % _FAN), (0, 0)), constant_values=np.inf)
            levels.insert(0, nodes.reshape(-1, _FAN * _LANES))
            boxes = nodes.reshape(-1, _FAN, _LANES).min(axis=1)
        levels[0] = levels[0].reshape(1, -1)
        return BoundingVolumeTree(origin, items, levels)

    def overlaps(self, lows: Floats, highs: Floats) -> tuple[Ints, Ints]:
        """Returns every (query, item) pair whose boxes meet, sorted by query."""
        queries = _packed(highs - self._origin, self._origin - lows)
        top = self._levels[0]
        width = top.shape[1] // _LANES
        owners, nodes = _meeting(top, np.tile(queries, width), width)
        if len(self._levels) > 1:
            tiled = np.tile(queries, _FAN)
            for level in self._levels[1:]:
                rows, children = _meeting(level.take(nodes, 0), tiled.take(owners, 0), _FAN)
                owners, nodes = owners[rows], nodes[rows] * _FAN + children
        return owners, self._items[nodes]


def _packed(first: Floats, second: Floats) -> Array:
    boxes = np.zeros((len(first), _LANES), dtype=np.float32)
    boxes[:, :3], boxes[:, 3:6] = first, second
    return boxes


def _meeting(nodes: Array, queries: Array, width: int) -> tuple[Ints, Ints]:
    """Nodes hold (low, -high) and queries (high, -low), so one comparison tests all six sides."""
    found = ((nodes <= queries).view(np.uint64) == _ALL_LANES).ravel().nonzero()[0]
    return np.divmod(found, width)


def _spatial_order(lows: Floats, highs: Floats) -> Work[Ints]:
    """Returns an order in which every run of 16, 256... items is compact, by median splits."""
    count, centres = len(lows), (lows + highs) / 2
    yield 0.0
    # Large items go first, or each would swell the box of the small ones filed beside it.
    extents = yield from by_slices(lambda low, high: (high - low).max(axis=1), lows, highs)
    large = extents > 8 * np.median(extents)
    order = np.argsort(~large, kind="stable")
    yield 0.0
    shifts, least = np.where(large, -4 * (np.ptp(centres) + 1), 0.0), centres.min(axis=0)
    points = yield from by_slices(
        lambda some, shift: (some - least + shift[:, None]).astype(np.float32), centres, shifts
    )
    run = 1 << max(count - 1, 1).bit_length()
    while run > _FAN:
        for rows in slices(count, max(run, AT_ONCE)):
            order[rows] = order[rows][(yield from _sorted_runs(points.take(order[rows], 0), run))]
        run //= 2
    return order


def _sorted_runs(points: Array, run: int) -> Work[Ints]:
    """Returns the order that sorts each run of points along its own longest axis."""
    yield 0.0
    count, starts = len(points), np.arange(0, len(points), run)
    spans = np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)
    along = points[np.arange(count), np.repeat(spans.argmax(axis=1), run)[:count]]
    rows = np.pad(along, (0, -count % run), constant_values=np.inf).reshape(-1, run)
    yield 0.0
    return (np.argsort(rows, axis=1, kind="stable") + starts[:, None]).ravel()[:count]
