"""Array work too large for one step of a `Work`, done a slice at a time with the same result."""

from collections.abc import Callable, Iterator

import numpy as np

from ..work import Work
from .vectors import Array, Ints

AT_ONCE = 1 << 16  # rows that a few dozen numpy calls get through well within a step
_DIGIT = 16  # bits; numpy sorts keys this short by counting


def slices(count: int, most: int = AT_ONCE) -> Iterator[slice]:
    """Yields slices that cover `count` rows: always one, so that there is something to join."""
    for start in range(0, max(count, 1), most):
        yield slice(start, min(start + most, count))


def by_slices(compute: Callable[..., Array], *arrays: Array) -> Work[Array]:
    """Returns `compute(*arrays)`, which must treat each of their rows by itself."""
    parts = []
    for rows in slices(len(arrays[0])):
        parts.append(compute(*(each[rows] for each in arrays)))
        yield 0.0
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def sorting_order(*columns: Ints) -> Work[Ints]:
    """Returns what `np.lexsort` does, by a radix sort: stable, and the last column counts most."""
    order = np.arange(len(columns[0]))
    for column in columns if len(order) else ():
        keys = (column - column.min()).astype(np.uint64)
        for shift in range(0, int(keys.max()).bit_length(), _DIGIT):
            digits = (keys >> np.uint64(shift)).astype(np.uint16)
            order = order[np.argsort(digits[order], kind="stable")]
            yield 0.0
    return order
