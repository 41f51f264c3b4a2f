"""A local solver for chaotic motion, such as a tumble.

The smallest change that moves its end is one that chaos amplifies, and so holds only for a hair's
breadth. A change that also leaves the tumble as it is, and only shifts it, holds for centimetres.
"""

from collections.abc import Callable
from typing import Generic

import numpy as np

from ..maths.vectors import Floats, Ints, floats, norm, ragged_range
from ..model.variations import Worlds, bounded, dimensions_of
from .score import AnyBatch, Candidate, Score

# Returns (worlds, features) of some worlds of a batch, which are all like the first of them.
Features = Callable[[AnyBatch, Ints], Floats]

_STEEPEST = 3e3  # of a feature, for each bound; more is a change of the contact sequence
_WEIGHTS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)  # of the features against the accidents
_SHARES = np.array([1.0, 0.85, 0.55])  # of a step
_PROGRESS = 0.8  # the share of the cost that a step may leave
_GIVEN_UP = 2  # failures


class SteadiedNewton(Generic[AnyBatch]):
    """It asks for its slopes in one round, and for a spread of steps in the next."""

    def __init__(self, found: Candidate[AnyBatch], features: Features[AnyBatch]) -> None:
        self.found, self._features, self.failures = found, features, 0
        self._steps: Floats | None = None  # (steps, variations, 3)

    def aim(self, score: Score) -> None:
        self.found = Candidate.of(self.found.batch, score, self.found.world)
        self._steps, self.failures = None, 0

    def ask(self, most_columns: int, nudge: float) -> Worlds:
        variations, changes = self.found.variations, self._steps
        if changes is None:
            rows, lanes = ragged_range(dimensions_of(variations.addresses))
            self._rows, self._lanes = rows, lanes = rows[:most_columns], lanes[:most_columns]
            self._nudges = -np.copysign(nudge, variations.values[rows, lanes])
            changes = np.zeros((1 + len(rows), *variations.values.shape))
            changes[1 + np.arange(len(rows)), rows, lanes] = self._nudges
        self._asked = len(changes)
        return Worlds.around(variations.addresses, bounded(variations.values + changes))

    def tell(self, batch: AnyBatch, score: Score, first: int) -> None:
        worlds = first + np.arange(self._asked)
        if self._steps is None:
            self._steps = self._steps_from(score.residuals[worlds], self._features(batch, worlds))
            return
        best = Candidate.of(batch, score, score.ranked(first, first + self._asked)[0])
        gained = best.met or best.cost < _PROGRESS * self.found.cost
        self.found = min(self.found, best, key=lambda each: each.rank)
        self._steps, self.failures = None, 0 if gained else _GIVEN_UP

    def _steps_from(self, residuals: Floats, features: Floats) -> Floats:
        slopes, drifts = (
            (each[1:] - each[0]) / self._nudges[:, None] for each in (residuals, features)
        )
        is_smooth = np.maximum(np.abs(drifts).max(axis=1, initial=0.0), norm(slopes)) < _STEEPEST
        slopes, drifts = slopes * is_smooth[:, None], drifts * is_smooth[:, None]
        unsteadiness = np.einsum("if,jf->ij", drifts, drifts)
        steps = np.zeros((len(_WEIGHTS), *self.found.variations.values.shape))
        for step, weight in zip(steps, _WEIGHTS, strict=True):
            yielding = floats(np.linalg.solve(np.eye(len(slopes)) + weight * unsteadiness, slopes))
            normal = slopes.T @ yielding
            normal += (1e-6 * np.trace(normal) + 1e-18) * np.eye(len(normal))
            step[self._rows, self._lanes] = -yielding @ np.linalg.solve(normal, residuals[0])
        return (_SHARES[:, None, None, None] * steps).reshape(-1, *steps.shape[1:])
