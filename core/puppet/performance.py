"""A run that is made as it happens.

The hand is read into a key every few ticks, and the figure follows the keys, not the hand. So what
is recorded replays identically, however often the screen was drawn.
"""

import numpy as np

from ..maths.vectors import Floats
from ..model.take import Take
from .linkage import TICK
from .recording import FIRST_WORLD, RunRecording
from .runs import Run, allowed
from .setup import PuppetSetup

_TICKS_A_KEY = 5


class Performance:
    def __init__(self, setup: PuppetSetup, run: Run) -> None:
        """It follows `run` until the performer takes over."""
        self.setup, self.run = setup, run
        self.restart(run.at(0.0))

    @property
    def elapsed(self) -> float:
        return self.recording.row * TICK

    @property
    def is_over(self) -> bool:
        return self.recording.is_over

    def restart(self, hand: Floats) -> None:
        """Starts again. A first pose that is not the run's own starts a new run."""
        if (allowed(hand) != allowed(self.run.at(0.0))).any():
            self.run = Run.holding(*hand)
        self.recording = RunRecording(self.setup, self.run.at(0.0))
        self._checkpoints = [self.recording.simulation.only(FIRST_WORLD)]  # one for each key
        self._unsimulated = 0.0

    def advance(self, seconds: float, hand: Floats | None = None) -> None:
        """Goes on as recorded, or with a crouch and a lean that replace the rest of the run."""
        recording = self.recording
        self._unsimulated += seconds
        while self._unsimulated > TICK * (1 - 1e-6) and not recording.is_over:
            self._unsimulated -= TICK
            if hand is not None and recording.row % _TICKS_A_KEY == 0:
                self._key(hand)
            self._tick()

    def rewind(self, elapsed: float) -> None:
        """Goes back to the last key at or before a time."""
        self._return_to(max(int(elapsed / TICK + 1e-6), 0))
        self._unsimulated = 0.0

    def take(self) -> Take:
        return self.recording.take(self.run)

    def _key(self, hand: Floats) -> None:
        now, run = self.elapsed, self.run
        past = run.times < now - 1e-6
        times = np.append(run.times[past], [now, now + TICK * _TICKS_A_KEY])
        self.run = Run.of(times, np.vstack([run.values[past], run.at(now), hand]))
        # Rounding the key at the cut can bend the line that leads to it.
        since = TICK * np.arange(self.recording.row)
        bent = (self.run.at(since) != run.at(since)).any(axis=1)
        if bent.any():
            self._return_to(int(bent.argmax()))
            while self.recording.row < len(since):
                self._tick()

    def _tick(self) -> None:
        recording = self.recording
        recording.advance(self.run.at(TICK * recording.row))
        if recording.row % _TICKS_A_KEY == 0:
            self._checkpoints.append(recording.simulation.only(FIRST_WORLD))

    def _return_to(self, row: int) -> None:
        del self._checkpoints[row // _TICKS_A_KEY + 1 :]
        self.recording.return_to((len(self._checkpoints) - 1) * _TICKS_A_KEY, self._checkpoints[-1])
