"""The even steps that leaves are moved by. Each leaf goes along them at its own pace."""

from dataclasses import dataclass

import numpy as np

from ..maths.vectors import Floats, Ints

STEP = 1 / 48  # seconds, of one leaf
_LONGEST, _SHORTEST = 1 / 23.9, 1 / 120  # of a swarm's


@dataclass(frozen=True)
class Timeline:
    start: float  # seconds
    step: float
    last: int  # the number of its last sample

    @staticmethod
    def between(start: float, end: float, step: float = STEP) -> "Timeline":
        return Timeline(start, step, max(int(np.ceil((end - start) / step - 1e-6)), 1))

    @staticmethod
    def through(frames: Floats, since: float, until: float, is_fine: bool) -> "Timeline":
        """Returns one that covers some frames and two times, with a sample on each frame if it can."""
        gaps = np.diff(frames)
        gap = float(gaps.mean()) if np.ptp(gaps) < 1e-6 else STEP
        step = max(gap / np.ceil(gap / _LONGEST * (1 + is_fine)), _SHORTEST)
        start = frames[0] - step * max(np.ceil((frames[0] - since) / step - 1e-6), 0)
        return Timeline.between(float(start), max(float(frames[-1]), until), float(step))

    def seconds(self, samples: Ints) -> Floats:
        return self.start + self.step * samples

    def in_betweens(self, times: Floats) -> Floats:
        """Returns those of some seconds that are within it, but on no sample."""
        places = (times - self.start) / self.step
        return times[(np.abs(places - places.round()) > 1e-3) & (places > 0) & (places < self.last)]

    def steps_in(self, seconds: float) -> int:
        return max(round(seconds / self.step), 1)

    @property
    def times(self) -> Floats:
        return self.seconds(np.arange(self.last + 1))
