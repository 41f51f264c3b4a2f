"""The drag of a body."""

from collections.abc import Callable
from dataclasses import replace

from ..model.take import Take
from ..model.variations import Worlds
from ..search.drag import SearchDrag
from ..search.score import Candidate, Score, SearchProblem
from ..search.solver import SearchBudget, begin_search
from ..work import Work, finish
from .goals.objective import goals_of
from .islands import Island, moves_only_when_hit
from .rollouts import Rollouts
from .setup import BodySetup
from .simulate import simulation
from .takes import build_take

_TOLERANCE = 0.0005  # metres; tighter than a goal's own, so that the path stays under the cursor
_COLUMNS = 24  # finite differences in each update
_BALL_BUDGET = SearchBudget(samples=16, local_solvers=1, parents=4)
_TUMBLE_BUDGET = SearchBudget(samples=80, local_solvers=0, parents=4)
_STEPPED_BUDGET = SearchBudget(samples=8, local_solvers=0, parents=2, lateness=1.0)
# A batch takes as long as its longest world, so those of more steps wait until the cursor rests.
_BALL_STEPS, _TUMBLE_STEPS = 20, 110
_PROGRESS = 0.8  # an update that leaves more of the cost than this is stuck


class BodyDrag(SearchDrag[BodySetup, Rollouts]):
    """Only the dragged body and those that it needs are simulated; the drop confirms the whole."""

    most_idle_steps = 150

    def __init__(self, setup: BodySetup, take: Take, member: int = 0) -> None:
        needs_all = finish(moves_only_when_hit(setup, member))
        members = range(len(setup.bodies)) if needs_all else take.island_of(member)
        self._whole, self._island = take, Island.of(setup, members)
        self._objective = self._island.objective(goals_of(setup.bodies))
        self._tumbles = self._island.setup.tumbles.any()
        self._most_steps: int | None = None
        self._stuck = 0  # updates in a row that got no nearer
        problem = SearchProblem(self._simulate, self._objective.score, self._island.setup.nudge)
        stream = setup.bodies[member].stream
        super().__init__(finish(begin_search(problem, take.variations, stream, _COLUMNS)))

    def scorer(self, setup: BodySetup) -> Callable[[Rollouts], Score]:
        self._objective = self._island.objective(goals_of(setup.bodies))
        return (self._objective if self._tumbles else self._objective.tightened(_TOLERANCE)).score

    def step(self) -> None:
        search, best = self.search, self.search.best
        if not self._island.setup.is_exact:
            finish(search.step(_STEPPED_BUDGET))
            return
        if self._tumbles:
            self._most_steps = None if self.idle_steps else _TUMBLE_STEPS
            finish(search.step(_TUMBLE_BUDGET))
            return
        steps = int((best.batch.pieces.ids // len(self._island.members) == best.world).sum())
        self._most_steps = None if self.idle_steps else max(steps + 2, _BALL_STEPS)
        # The local solver first, then the branches next door, and then any.
        finish(search.step(_BALL_BUDGET if self._stuck > 1 else None, far=self._stuck > 3))
        self._stuck = 0 if search.best.cost < _PROGRESS * best.cost else self._stuck + 1

    def take_of(self, candidate: Candidate[Rollouts]) -> Take:
        part = finish(build_take(candidate.batch, candidate.world, self._objective))
        if len(part.motions) == len(self._whole.motions):
            return part
        variations = self._whole.variations.overlaid(part.variations)
        return replace(self._whole.with_part(self._island.members, part), variations=variations)

    def _simulate(self, worlds: Worlds) -> Work[Rollouts]:
        return simulation(self._island.setup, worlds, self._most_steps)
