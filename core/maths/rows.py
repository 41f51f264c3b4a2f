"""Tables kept as one array for each column."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from .vectors import Bools, Ints


class Rows:
    """The base of dataclasses whose fields are all arrays of the same length."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*[column.take(rows, 0) for column in vars(self).values()])

    def __setitem__(self, rows: Ints, other: Self) -> None:
        for column, values in zip(vars(self).values(), vars(other).values(), strict=True):
            column[rows] = values

    def where(self, mask: Bools) -> Self:
        return self[mask.nonzero()[0]]

    @classmethod
    def join(cls, tables: Sequence[Self]) -> Self:
        columns = zip(*(vars(table).values() for table in tables), strict=True)
        return cls(*[np.concatenate(column) for column in columns])
