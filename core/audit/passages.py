"""Whether a piece goes right through something between two frames.

The chord between its places is tested first. A chord can cut a corner that the path goes round, so
one that crosses is divided, again and again.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..maths.rows import Rows
from ..maths.vectors import Bools, Floats, Ints

_DIVISIONS, _LEVELS = 8, 4


@dataclass(frozen=True, eq=False)
class Passages(Rows):
    """Stretches of time in which the centre of a piece may cross something."""

    pieces: Ints
    others: Ints  # whatever the test takes them for
    spans: Floats  # (passages, 2) seconds


def confirmed(suspects: Passages, crosses: Callable[[Passages], Bools]) -> Passages:
    """Returns the short stretches in which some suspects really cross."""
    shares = (np.arange(_DIVISIONS)[:, None] + (0, 1)) / _DIVISIONS
    for _ in range(_LEVELS):
        if not len(suspects):
            break
        starts, lengths = suspects.spans[:, :1, None], np.diff(suspects.spans)[..., None]
        parts = suspects[np.repeat(np.arange(len(suspects)), _DIVISIONS)]
        parts.spans[:] = (starts + lengths * shares).reshape(-1, 2)
        suspects = parts.where(crosses(parts))
    return suspects
