"""Frames to simulated seconds and back. Slow motion changes the sampling, never the physics."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..maths.vectors import Floats, floats

_FAR = 1e7  # frames beyond the known ones, for which the first and last rates go on


@dataclass(frozen=True, eq=False)
class Clock:
    """Converts between frames and simulated seconds. Make one with `Clock.of`."""

    _frames: Floats
    _seconds: Floats

    @staticmethod
    def of(
        fps: float, zero_frame: float, frames: ArrayLike = (0.0,), scales: ArrayLike = (1.0,)
    ) -> "Clock":
        """`scales` are simulated seconds per scene second at `frames`, and must be above zero."""
        frames, rates = floats(frames), floats(scales) / fps
        seconds = np.append(0.0, np.cumsum(np.diff(frames) * (rates[1:] + rates[:-1]) / 2))
        frames = np.concatenate([frames[:1] - _FAR, frames, frames[-1:] + _FAR])
        seconds = np.concatenate([-_FAR * rates[:1], seconds, seconds[-1:] + _FAR * rates[-1:]])
        return Clock(frames, seconds - np.interp(zero_frame, frames, seconds))

    def seconds(self, frames: ArrayLike) -> Floats:
        return np.interp(floats(frames), self._frames, self._seconds)

    def frames(self, seconds: ArrayLike) -> Floats:
        return np.interp(floats(seconds), self._seconds, self._frames)

    def second(self, frame: float) -> float:
        # Interpolating from so far away leaves noise in the tenth decimal.
        return round(float(self.seconds(frame)), 9)

    def frame(self, second: float) -> float:
        return float(self.frames(second))
