"""The takes of a cone tree, indexed by where they put the moment that is dragged."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...goals.goal import Goal
from ...goals.kinds import GoalKind
from ...maths.rows import Rows
from ...maths.vectors import Floats, Ints, dot, norm
from ...search.score import Candidate
from ..goals.objective import Objective
from ..rollouts import Rollouts
from .bundles import Bundle
from .tree import ConeTreeSampler

_SHORTLIST = 24
_MORE_STEPS = 3  # than a neighbour, from which a take is likely to teeter on an edge
_MOST_GROWN_BYTES = 30_000_000


class TreeEnding(NamedTuple):
    run: Rollouts
    world: int
    distance: float  # metres from the place that was asked for


@dataclass(frozen=True, eq=False)
class _EndingRows(Rows):
    runs: Ints
    worlds: Ints
    places: Floats
    routes: Ints
    waypoints: Floats
    steps: Ints


class Endings:
    """It holds only the takes that meet all the other goals."""

    def __init__(self, tree: ConeTreeSampler, dragged: Goal, others: Objective) -> None:
        self._tree, self._dragged, self._others = tree, dragged, others
        self._runs: list[Rollouts] = []
        self._tables = [self._rows_of(each) for each in tree.bundles]
        self._indexed, self._grown_bytes = len(tree.bundles), 0

    def __len__(self) -> int:
        return sum(map(len, self._tables))

    def add_grown(self, run: Rollouts) -> None:
        """Adds takes that were grown on purpose, and so say nothing of what is likely."""
        if self._grown_bytes < _MOST_GROWN_BYTES:
            bundle = self._tree.bundle_of(run)
            self._tables.append(self._rows_of(bundle))
            self._grown_bytes += bundle.size

    def places(self, run: Rollouts) -> Floats:
        """Returns where each world of a run has the dragged moment."""
        body, time = self._tree.body, self._dragged.time
        return run.positions[:, body] if time is None else run.states_at(body, time)[0]

    def near(self, place: Floats, shown: Candidate[Rollouts], slack: float) -> list[TreeEnding]:
        """Returns the nearest few. First come those within `slack` metres: those that share most of
        their contact sequence with the shown take, and of them, those whose paths are most like it."""
        self._tables += map(self._rows_of, self._tree.bundles[self._indexed :])
        self._indexed = len(self._tree.bundles)
        if not len(self):
            return []
        if len(self._tables) > 1:
            self._tables = [_EndingRows.join(self._tables)]
        offsets, count = self._tables[0].places - place, min(_SHORTLIST, len(self))
        some = self._tables[0][np.argpartition(dot(offsets, offsets), count - 1)[:count]]
        distances, own = norm(some.places - place), self._tree.bundle_of(shown.batch)
        shared = np.cumprod(some.routes == own.routes[shown.world], axis=1).sum(axis=1)
        changes = norm(some.waypoints - own.waypoints[shown.world]).sum(axis=1)
        # Such a take is chaotic, and would not follow the cursor far.
        teeters = (some.steps > some.steps.min() + _MORE_STEPS) & (
            not shown.batch.setup.tumbles.any()
        )
        order = np.lexsort((changes, -shared, teeters, np.maximum(distances, slack))).tolist()
        return [TreeEnding(self._runs[some.runs[e]], some.worlds[e], distances[e]) for e in order]

    def _rows_of(self, bundle: Bundle) -> _EndingRows:
        # The tree knows no goals, but a free pose is chosen by those of the run's own setup.
        run, time = replace(bundle.run, setup=self._others.setup), self._dragged.time
        fit = self._others.score(run).met
        # On a set that moves, resting is relative, so only the goal's own measure can judge it.
        if self._dragged.kind == GoalKind.REST and not run.setup.scenery.moves:
            fit = fit & (run.rest_times[:, self._tree.body] <= (time or run.setup.end))
        self._runs.append(run)
        numbers, worlds = np.full(len(run), len(self._runs) - 1), np.arange(len(run))
        steps = np.bincount(run.pieces.ids // len(run.setup.bodies), minlength=len(run))
        places = self.places(run)
        return _EndingRows(numbers, worlds, places, bundle.routes, bundle.waypoints, steps).where(
            fit
        )
