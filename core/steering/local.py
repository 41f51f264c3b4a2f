"""The local solver: the smallest bounded change to a take that moves its end.

This is the paper's constrained adjustment (section 4.2), as Gauss-Newton steps. A climber asks
for one batch a round: its next step, finite differences around that step, and some shorter and
later-starting steps to fall back on if the contact sequence breaks.
"""

from typing import Generic

import numpy as np

from ..variations import Variations, Worlds, bounded, dimensions_of
from ..vectors import Bools, Floats, Ints, Keys, dot, norm, ragged_range
from .score import AnyBatch, Found, Score

_NUDGE = 1e-6
_JUMP = 1e-3  # metres; a nudge that moves a residual this far has changed the contact sequence
_MOST_COLUMNS = 48
_LONGEST_STEP = 0.8  # of a variation's bound


def smallest_change(values: Floats, jacobian: Floats, residual: Floats, free: Bools) -> Floats:
    """The least (count, 3) change that cancels a residual, with each value kept in its ball.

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


class Climber(Generic[AnyBatch]):
    def __init__(self, found: Found[AnyBatch], frozen: Keys | None = None) -> None:
        self.found = found
        self.failures = 0  # rounds in a row without real progress
        self._frozen = np.zeros(0, dtype=np.uint64) if frozen is None else frozen
        self._reach = 1.0
        self._probe: _Probe | None = None  # finite differences that lie beside `found` in its batch
        self._asked: _Probe | None = None
        self._residuals = np.zeros((0, 0))

    def rescore(self, score: Score) -> None:
        """Take in the score of its own batch, as when the goals have moved."""
        self.found = Found.of(self.found.batch, score, self.found.world)
        self._residuals = score.residuals

    def ask(self) -> Worlds:
        variations = self.found.variations
        free = ~np.isin(variations.addresses, self._frozen)
        steps = [np.zeros_like(variations.values)]
        if self._probe is not None and free.any():
            jacobian = self._probe.jacobian(variations, self._residuals, self.found.world)
            residual = self._residuals[self.found.world]
            whole = smallest_change(variations.values, jacobian, residual, free) * self._reach
            steps = [whole, whole / 2, whole / 5, whole / 20]
            order = np.arange(len(free))
            for share in (0.15, 0.4):
                late = smallest_change(
                    variations.values, jacobian, residual, free & (order > share * len(free))
                )
                steps += [late, late / 3]
        self._asked = _Probe(variations, free, offset=len(steps))
        values = variations.values + np.array(steps)
        return Worlds.around(
            variations.addresses, np.concatenate([values, self._asked.around(values[0])])
        )

    def hear(self, batch: AnyBatch, score: Score, first: int) -> None:
        """Its worlds start at `first` in the batch."""
        assert self._asked is not None
        costs = score.costs[first : first + self._asked.offset]
        measuring = len(costs) == 1
        # The main step comes with its slopes, which saves a round.
        best = 0 if costs[0] < 0.6 * self.found.cost else int(costs.argmin())
        if not measuring:
            self.failures = 0 if costs[best] < 0.9 * self.found.cost else self.failures + 1
            self._reach = (
                min(1.0, self._reach * 3) if best == 0 and not self.failures else self._reach / 2
            )
        if measuring or costs[best] < self.found.cost:
            self.found = Found.of(batch, score, first + best)
            self._residuals = score.residuals
            self._probe = self._asked if best == 0 else None
        if measuring and not len(self._asked.rows):
            self.failures += 1

    def aim_again(self) -> None:
        self.failures, self._reach = 0, 1.0


class _Probe:
    """One nudged world for each lane of the variations that matter most."""

    def __init__(self, variations: Variations, free: Bools, offset: int) -> None:
        self.offset = offset  # from the world that is nudged to the first nudge
        dimensions = dimensions_of(variations.addresses) * free
        if dimensions.sum() > _MOST_COLUMNS:
            # All of the first few, then ever fewer: late bounces are small, but some must stay.
            picks = np.unique(np.geomspace(6, len(free) + 5, _MOST_COLUMNS // 2).astype(int) - 6)
            wide = np.flatnonzero(dimensions > 1)
            chosen = (
                wide[np.minimum(wide.searchsorted(picks), len(wide) - 1)] if len(wide) else picks
            )
            dimensions *= np.isin(np.arange(len(free)), np.append(chosen, picks[:8]))
        self.rows: Ints
        self.rows, self.lanes = ragged_range(dimensions)
        self.addresses = variations.addresses[self.rows]

    def around(self, values: Floats) -> Floats:
        nudged = np.repeat(values[None], len(self.rows), axis=0)
        # Inwards, so that a nudged world is itself within bounds.
        self.nudges = -np.copysign(_NUDGE, values[self.rows, self.lanes])
        nudged[np.arange(len(self.rows)), self.rows, self.lanes] += self.nudges
        return nudged

    def jacobian(self, variations: Variations, residuals: Floats, world: int) -> Floats:
        start = world + self.offset
        changes = residuals[start : start + len(self.rows)] - residuals[world]
        slopes = changes * ((norm(changes) < _JUMP) / self.nudges)[:, None]
        columns, rows = (self.addresses[:, None] == variations.addresses).nonzero()
        jacobian = np.zeros((len(variations), 3, residuals.shape[1]))
        jacobian[rows, self.lanes[columns]] = slopes[columns]
        return jacobian
