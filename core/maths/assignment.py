"""The assignment problem, by shortest augmenting paths."""

import numpy as np

from ..work import Work
from .vectors import Floats, Ints

_ALIKE = 1e-10  # costs


def cheapest_assignment(costs: Floats) -> Work[Ints]:
    """Returns a different column for each row of a square table, with the least total cost.

    A row keeps the column of its own number where that costs nothing.
    """
    own = np.arange(len(costs))
    kinds, column_kinds = _kinds_of(costs), _kinds_of(costs.T)
    if len(set(kinds)) <= len(set(column_kinds)):
        columns = yield from _augmented(costs, kinds)
    else:
        columns = np.argsort((yield from _augmented(costs.T.copy(), column_kinds)))
    if costs.trace() < costs[own, columns].sum() + _ALIKE:
        return own
    for row in own:
        other, column = np.flatnonzero(columns == row)[0], columns[row]
        if costs[row, row] + costs[other, column] < costs[row, column] + costs[other, row] + _ALIKE:
            columns[other], columns[row] = column, row
    return columns


def _kinds_of(costs: Floats) -> Ints:
    """Returns, for each row, the first that is equal to it."""
    firsts: dict[bytes, int] = {}
    return np.array([firsts.setdefault(row.tobytes(), index) for index, row in enumerate(costs)])


def _augmented(costs: Floats, kinds: Ints) -> Work[Ints]:
    """Rows of one kind lead to the same columns, so a search goes through only one of them."""
    count = len(costs)
    row_prices, column_prices = np.zeros((2, count))
    column_of, row_of = np.full((2, count), -1)
    for start in range(count):
        lengths, came_from = np.full(count, np.inf), np.zeros(count, dtype=np.int64)
        is_open, rows, length = np.ones(count, dtype=bool), np.array([start]), 0.0
        while rows.min() >= 0:
            for row in rows[np.unique(kinds[rows], return_index=True)[1]]:
                through = length + costs[row] - row_prices[row] - column_prices
                shorter = is_open & (through < lengths)
                lengths[shorter], came_from[shorter] = through[shorter], row
            length = lengths[is_open].min()
            nearest = np.flatnonzero(is_open & (lengths < length + _ALIKE))
            is_open[nearest], rows = False, row_of[nearest]
            yield start / count
        column, savings, rows = (
            nearest[rows.argmin()],
            (length - lengths)[~is_open],
            row_of[~is_open],
        )
        column_prices[~is_open] -= savings
        row_prices[rows[rows >= 0]] += savings[rows >= 0]
        row_prices[start] += length
        while column >= 0:
            row = row_of[column] = came_from[column]
            column_of[row], column = column, column_of[row]
    return column_of
