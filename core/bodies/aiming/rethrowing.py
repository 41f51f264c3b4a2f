"""Looks for another throw while a drag goes on, whenever the cursor has left the one that is shown."""

from functools import partial

from ...model.variations import Variations
from ...search.workers import Workers
from ...work import Work
from ..cones.bundles import LooseRun, loosened
from ..goals.objective import Objective
from ..rollouts import Rollouts
from ..simulate import simulation
from .search import find_throws

_STEPS_IN_PLACE = 12  # of a search, in each update of a drag that has no workers


class Rethrowing:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._work: Work[LooseRun] | None = None
        self._objective: Objective | None = None  # of the last search, which is not made twice

    def start(self, objective: Objective, shown: Variations) -> None:
        """Does nothing while the last search is still running."""
        if self._work is None and objective is not self._objective:
            self._work = self._workers.start(partial(_rethrow, objective, shown))
            self._objective = objective

    def poll(self) -> Rollouts | None:
        """Returns the run of a throw, once there is one."""
        if self._work is None or self._objective is None:
            return None
        try:
            for _ in range(_STEPS_IN_PLACE if type(self._workers) is Workers else 1):
                next(self._work)
        except StopIteration as stop:
            self._work = None
            return stop.value(self._objective.setup)
        return None

    def close(self) -> None:
        if self._work is not None:
            self._work.close()
        self._work = None


def _rethrow(objective: Objective, shown: Variations, workers: Workers) -> Work[LooseRun]:
    """A chunk."""
    run = yield from simulation(objective.setup, shown.world())
    return loosened((yield from find_throws(run, objective, workers)))
