"""Drops in the air, in a space whose Z is up: rain, spray and snow."""

from dataclasses import dataclass

import numpy as np

from ..maths.rows import Rows
from ..maths.vectors import UP, Floats, Ints


@dataclass(frozen=True, eq=False)
class Drops(Rows):
    births: Floats  # (drops,) seconds
    lives: Floats
    starts: Floats  # (drops, 3)
    velocities: Floats
    pulls: Floats  # (drops,) downward acceleration; none for rain, which air holds at one speed
    radii: Floats

    @staticmethod
    def none() -> "Drops":
        empty, vectors = np.zeros(0), np.zeros((0, 3))
        return Drops(empty, empty, vectors, vectors, empty, empty)

    @property
    def ends(self) -> Floats:
        return self.births + self.lives

    @property
    def volumes(self) -> Floats:
        return 4 / 3 * np.pi * self.radii**3

    def velocities_after(self, ages: Floats) -> Floats:
        return self.velocities - (self.pulls * ages)[..., None] * UP

    def positions_after(self, ages: Floats) -> Floats:
        return self.starts + self.velocities_after(ages / 2) * ages[..., None]


@dataclass(frozen=True, eq=False)
class Slots:
    """A fixed number of places that show all the drops in turn, since motion blur needs that.

    Drop n, in order of birth, is shown in place n modulo `count`.
    """

    count: int
    firsts: Ints  # (frames,) the earliest drop that is shown from each frame to the next

    @staticmethod
    def of(drops: Drops, times: Floats) -> "Slots":
        """A place is empty for a frame either side of a change of drop."""
        frames = np.arange(len(times))
        firsts = np.maximum.accumulate(drops.ends).searchsorted(times[np.maximum(frames - 1, 0)])
        lasts = drops.births.searchsorted(times[np.minimum(frames + 2, frames[-1])], "right")
        return Slots(max(int((lasts - firsts).max()), 1), firsts)

    def shown(self, frame: int) -> Ints:
        """Returns the (count,) drops in the slots; some may be past the last."""
        first = self.firsts[frame]
        return first + (np.arange(self.count) - first) % self.count
