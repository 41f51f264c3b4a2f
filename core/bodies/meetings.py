"""Which bodies meet each other, and when."""

from dataclasses import dataclass

import numpy as np

from ..maths.rows import Rows
from ..maths.vectors import Bools, Floats, Ints

_PRESSING = 12.0  # recent meetings, from which two things press on each other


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


class MeetingTally:
    """How often each of some pairs has met lately. A meeting fades over `memory` seconds."""

    def __init__(self, count: int, memory: float) -> None:
        self._tallies, self._times = np.zeros(count), np.full(count, -np.inf)
        self._memory = memory

    def add(self, pairs: Ints, times: Floats) -> Bools:
        """Counts a meeting of some pairs, and returns which of them press on each other."""
        fading = np.exp((self._times[pairs] - times) / self._memory)
        self._tallies[pairs], self._times[pairs] = 1 + fading * self._tallies[pairs], times
        return self._tallies[pairs] > _PRESSING
