"""What a system tells the measures: where one object goes, and how it ends, in each world."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..maths.vectors import Floats, floats, nearest_shares, norm

Mark = Callable[[Floats], Floats]  # from seconds to places


class Paths(Protocol):
    """The path of an object's centre in each world of a batch."""

    def __len__(self) -> int:
        """The number of worlds."""

    def states_at(self, times: ArrayLike) -> tuple[Floats, Floats]:
        """Returns (worlds, 3) positions and velocities, at one time or at one for each world."""

    def closest_approach(self, mark: Mark) -> tuple[Floats, Floats]:
        """Returns the least (worlds, 3) offsets from a mark, and the second of each."""


@dataclass(frozen=True, eq=False)
class SampledPaths:
    """`Paths` that run straight between evenly timed samples, and hold still beyond them."""

    start: float  # seconds
    step: float  # seconds between samples
    positions: Floats  # (worlds, samples, 3), metres; at least two samples

    def __len__(self) -> int:
        return len(self.positions)

    def states_at(self, times: ArrayLike) -> tuple[Floats, Floats]:
        last = self.positions.shape[1] - 1 - 1e-9
        elapsed = np.clip((floats(times) - self.start) / self.step + np.zeros(len(self)), 0, last)
        worlds, samples = np.arange(len(self)), elapsed.astype(np.int64)
        before = self.positions[worlds, samples]
        chords = self.positions[worlds, samples + 1] - before
        return before + (elapsed % 1)[:, None] * chords, chords / self.step

    def closest_approach(self, mark: Mark) -> tuple[Floats, Floats]:
        times = self.start + self.step * np.arange(self.positions.shape[1])
        offsets = self.positions - mark(times)
        chords = np.diff(offsets, axis=1)
        shares = nearest_shares(-offsets[:, :-1], chords)
        best = norm(offsets[:, :-1] + shares[..., None] * chords).argmin(axis=1)
        nearest = times[best] + self.step * shares[np.arange(len(self)), best]
        return self.states_at(nearest)[0] - mark(nearest), nearest


@dataclass(frozen=True, eq=False)
class Ending:
    """Where an object is when it should be at rest, in each world of a batch."""

    deadline: float  # seconds
    places: Floats  # (worlds, 3) of its centre at the deadline, metres
    stops: Floats  # (worlds,) the second at which it stops for good; infinite if it never does
    up: Floats
    size: float  # metres by which a mark may be above or below its centre, as one on the floor is
