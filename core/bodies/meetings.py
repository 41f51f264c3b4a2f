"""Which bodies meet each other, and when."""

from dataclasses import dataclass

import numpy as np

from ..maths.rows import Rows
from ..maths.vectors import Floats, Ints


@dataclass(frozen=True, eq=False)
class Meetings(Rows):
    pairs: Ints  # (meetings, 2) ids: world x bodies + body
    times: Floats  # seconds

    @staticmethod
    def none() -> "Meetings":
        return Meetings(np.zeros((0, 2), dtype=np.int64), np.zeros(0))

    def among(self, bodies: Ints, count: int) -> "Meetings":
        """Returns those of a setup of some bodies, as numbered in the whole one of `count`."""
        worlds, own = np.divmod(self.pairs, len(bodies))
        return Meetings(worlds * count + bodies[own], self.times)
