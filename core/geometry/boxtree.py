"""A wide bounding-box tree that is searched a level at a time, for many boxes at once."""

import numpy as np

from ..vectors import Array, Floats, Ints

_FAN = 16
_LANES = 8  # six bounds and two of padding: a box's eight comparisons read as one integer
_ALL_LANES = np.uint64(0x0101010101010101)


class BoxTree:
    def __init__(self, lows: Floats, highs: Floats) -> None:
        self._origin = lows.min(axis=0)
        self._items = _spatial_order((lows + highs) / 2, highs - lows)
        boxes = _packed(lows - self._origin, self._origin - highs)[self._items]
        # Single precision may round a bound inwards.
        boxes -= np.float32(4e-7) * np.abs(boxes).max() + np.float32(1e-9)
        self._levels: list[Array] = []
        while True:
            spare = -len(boxes) % _FAN
            nodes = np.pad(boxes, ((0, spare), (0, 0)), constant_values=np.inf)
            self._levels.insert(0, nodes.reshape(-1, _FAN * _LANES))
            boxes = nodes.reshape(-1, _FAN, _LANES).min(axis=1)
            if len(boxes) <= 2:
                self._levels[0] = self._levels[0].reshape(1, -1)
                break

    def overlaps(self, lows: Floats, highs: Floats) -> tuple[Ints, Ints]:
        """Every (query, item) pair whose boxes meet, sorted by query."""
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


def _spatial_order(centres: Floats, sizes: Floats) -> Ints:
    """An order in which every run of 16, 256... items is compact: median splits, level by level."""
    count = len(centres)
    # Large items go first, or each would swell the box of the small ones filed beside it.
    extent = sizes.max(axis=1)
    large = extent > 8 * np.median(extent)
    order = np.argsort(~large, kind="stable")
    shift = np.where(large, -4 * (np.ptp(centres) + 1), 0.0)
    points = (centres - centres.min(axis=0) + shift[:, None]).astype(np.float32)
    run = 1 << max(count - 1, 1).bit_length()
    while run > _FAN:
        starts = np.arange(0, count, run)
        placed = points[order]
        spans = np.maximum.reduceat(placed, starts) - np.minimum.reduceat(placed, starts)
        along = placed[np.arange(count), np.repeat(spans.argmax(axis=1), run)[:count]]
        rows = np.pad(along, (0, -count % run), constant_values=np.inf).reshape(-1, run)
        ranked = (np.argsort(rows, axis=1, kind="stable") + starts[:, None]).ravel()
        order = order[ranked[:count]]
        run //= 2
    return order
