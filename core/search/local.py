"""The local solver: the smallest bounded change to a take that moves its end.

This is the paper's constrained adjustment (section 4.2), as Gauss-Newton steps. The solver asks
for one batch a round: its next step, finite differences around that step, and some shorter and
later-starting steps to fall back on if the contact sequence breaks.
"""

from dataclasses import dataclass
from typing import Generic

import numpy as np

from ..maths.vectors import Bools, Floats, Ints, Keys, dot, norm, ragged_range
from ..model.variations import Variations, Worlds, bounded, dimensions_of
from .score import AnyBatch, Candidate, Score

# A nudge that moves a residual by over so many metres for each bound, or by over so many in all, has
# changed the contact sequence.
_STEEPEST, _JUMP = 1e3, 0.02
_LATENESSES = (0.0, 0.2, 0.45)  # shares of a take's variations that a step leaves alone
_LONGEST_STEP = 0.8  # of a variation's bound
_GOOD_STEP, _PROGRESS = 0.4, 0.9  # shares of the cost that a step leaves


def smallest_change(values: Floats, jacobian: Floats, residual: Floats, free: Bools) -> Floats:
    """Returns the least (count, 3) change that cancels a residual and keeps the bounds.

    `jacobian` is (count, 3, terms), and only variations where `free` is set may change.
    """
    change = np.zeros_like(values)
    for _ in range(4):
        columns = (jacobian * free[:, None, None]).reshape(-1, len(residual))
        normal = columns.T @ columns
        damping = 1e-9 * np.trace(normal) + 1e-12 + 0.01 * float(residual @ residual)
        left = residual + np.einsum("vl,vlt->t", change, jacobian)
        step = -(columns @ np.linalg.solve(normal + damping * np.eye(len(residual)), left))
        step = step.reshape(-1, 3)
        wanted = values + change + step / max(1.0, float(norm(step).max()) / _LONGEST_STEP)
        change = bounded(wanted) - values
        spent = dot(wanted, wanted) > 1
        if not (spent * free).any():
            break
        free = free * ~spent
    return change


class GaussNewton(Generic[AnyBatch]):
    def __init__(self, found: Candidate[AnyBatch]) -> None:
        self.found = found
        self.failures = 0  # rounds in a row without real progress
        self._step_scale = 1.0
        self._lateness = 0.0  # the share of the take that its main step leaves alone
        self._latenesses: list[float] = []  # of each step that it has asked for
        self._asked: _FiniteDifferences | None = None
        self._slopes: _Jacobian | None = None
        self._stale_slopes = False  # they were measured a step or more ago
        self._residual = np.zeros(0)

    def aim(self, score: Score) -> None:
        """Takes a new score of its own batch, as when the goals have moved."""
        self.found = Candidate.of(self.found.batch, score, self.found.world)
        self._residual = score.residuals[self.found.world]
        self.failures, self._step_scale = 0, 1.0

    def ask(self, most_columns: int, nudge: float) -> Worlds:
        variations = self.found.variations
        steps, self._latenesses = [np.zeros_like(variations.values)], []
        if self._slopes is not None and len(variations):
            jacobian, steps = self._slopes.dense(variations), []
            order = np.arange(len(variations)) / len(variations)
            others = [each for each in _LATENESSES if each != self._lateness]
            for lateness in (self._lateness, *others):
                free = order >= lateness
                step = smallest_change(variations.values, jacobian, self._residual, free)
                shares = (1.0, 0.3) if steps else self._step_scale * np.array([1.0, 0.5, 0.2, 0.05])
                steps += [share * step for share in shares]
                self._latenesses += [lateness] * len(shares)
        self._asked = _FiniteDifferences(variations, len(steps), most_columns)
        values = variations.values + np.array(steps)
        nudged = self._asked.around(values[0], nudge)
        return Worlds.around(variations.addresses, np.concatenate([values, nudged]))

    def tell(self, batch: AnyBatch, score: Score, first: int) -> None:
        """Takes the result of `ask`, whose worlds start at `first` in the batch."""
        assert self._asked is not None
        costs = score.costs[first : first + self._asked.offset]
        measuring = not self._latenesses
        # The main step comes with its own slopes, so it wins if it does well at all.
        best = 0 if costs[0] < _GOOD_STEP * self.found.cost else int(costs.argmin())
        progress = costs[best] < _PROGRESS * self.found.cost
        if measuring or costs[best] < self.found.cost:
            self.found = Candidate.of(batch, score, first + best)
            self._residual = score.residuals[first + best]
        if measuring:
            self.failures += not len(self._asked.rows)
        else:
            self.failures = 0 if progress else self.failures + 1
            self._step_scale = min(1.0, self._step_scale * 3) if progress else self._step_scale / 4
            self._lateness = self._latenesses[best] if progress else 0.0
        if measuring or (best == 0 and progress):
            self._slopes = self._asked.slopes(score.residuals, first)
        elif not progress and self._stale_slopes:
            self._slopes = None
        self._stale_slopes = best != 0 and progress


@dataclass(frozen=True, eq=False)
class _Jacobian:
    addresses: Keys  # (columns,)
    lanes: Ints  # (columns,) which of a variation's three numbers
    values: Floats  # (columns, terms)

    def dense(self, variations: Variations) -> Floats:
        columns, rows = (self.addresses[:, None] == variations.addresses).nonzero()
        jacobian = np.zeros((len(variations), 3, self.values.shape[1]))
        jacobian[rows, self.lanes[columns]] = self.values[columns]
        return jacobian


class _FiniteDifferences:
    """One nudged world for each lane of the variations that matter most."""

    def __init__(self, variations: Variations, offset: int, most_columns: int) -> None:
        self.offset = offset  # from the world that is nudged to the first nudge
        dimensions = dimensions_of(variations.addresses)
        if dimensions.sum() > most_columns:
            # All of the first few, then ever fewer: late bounces are small, but some must stay.
            spaced = np.geomspace(6, len(variations) + 5, most_columns // 2)
            chosen = picks = np.unique(spaced.astype(int) - 6)
            if len(wide := np.flatnonzero(dimensions > 1)):
                chosen = wide[np.minimum(wide.searchsorted(picks), len(wide) - 1)]
            dimensions *= np.isin(np.arange(len(variations)), np.append(chosen, picks[:3]))
        self.rows, self.lanes = ragged_range(dimensions)
        self.addresses = variations.addresses[self.rows]

    def around(self, values: Floats, nudge: float) -> Floats:
        nudged = np.repeat(values[None], len(self.rows), axis=0)
        # Inwards, so that a nudged world is itself within bounds.
        self.nudges = -np.copysign(nudge, values[self.rows, self.lanes])
        nudged[np.arange(len(self.rows)), self.rows, self.lanes] += self.nudges
        return nudged

    def slopes(self, residuals: Floats, world: int) -> _Jacobian:
        start = world + self.offset
        changes = residuals[start : start + len(self.rows)] - residuals[world]
        smooth = norm(changes) < np.minimum(_STEEPEST * np.abs(self.nudges), _JUMP)
        return _Jacobian(self.addresses, self.lanes, changes * (smooth / self.nudges)[:, None])
