"""The drag of a ball's apex. It leaves the bounces before that alone, for as long as it can."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...model.take import Take
from ...search.drag import Drag
from ...search.score import Candidate, SearchProblem
from ...search.solver import SearchBudget, VariationSearch
from ...work import Work, finish
from ..drag import dragged_island
from ..followers import Follower, follower_of
from ..goals.objective import BodyGoal, Objective, goals_of
from ..rollouts import Rollouts
from ..setup import BodySetup
from ..shooting.solver import Scorer
from ..simulate import simulation
from ..takes import build_take
from .heights import held_setups, until_after

_BUDGET = SearchBudget(samples=80, local_solvers=1, columns=16, gentleness=1.0, lateness=1.0)
AT_LIMIT = "Raise its Bounce Spread for more room, or change its Bounce or its release"
_MOST_IDLE_STEPS = 8  # under a cursor that rests
_WORTH_A_CHANGE = 0.6  # the share of the gap that another take must leave, to be shown


class HeightDrag(Drag[BodySetup]):
    """It follows with each part of the take held in turn, and shows the most held that reaches
    the cursor. The bodies must have slopes."""

    def __init__(self, setup: BodySetup, take: Take, member: int, goal: int) -> None:
        self._whole, self._island = take, finish(dragged_island(setup, take, member))
        self._body, self._goal = self._island.members.index(member), goal
        self._aim(setup)
        run = finish(simulation(self._island.setup, take.variations.world()))
        number = self._objective.goals[self._moved][1].count
        setups = (*held_setups(run, self._body, number), run.setup)
        self._levels = [_HeldTake(replace(run, setup=each)) for each in setups]
        self._best, self._shown = Candidate.of(run, self._score(run), 0), self._levels[0]
        self._is_true = True  # whether the best is a forward run, and not a follower's prediction

    def move(self, setup: BodySetup) -> Take:
        self._aim(setup)
        self._step()
        return self._take()

    def improve(self) -> Take | None:
        self._idle_steps += 1
        is_done = self._best.met and self._shown is self._levels[0]
        if is_done or self._idle_steps > _MOST_IDLE_STEPS:
            return None
        self._step()
        return self._take()

    def settle(self) -> Work[Take | None]:
        if not self._is_true and self._shown.follower is not None:
            self._best = yield from self._shown.follower.confirm(self._best, self._score)
        return self._take()

    def _aim(self, setup: BodySetup) -> None:
        self._objective, self._idle_steps = self._island.objective(goals_of(setup.bodies)), 0
        numbers = [(body, goal.number) for body, goal in self._objective.goals]
        self._moved = numbers.index((self._body, self._goal))
        self._score = partial(self._objective.score_keeping, self._moved)

    def _step(self) -> None:
        """Only the height decides what is shown. A search mends any other goal after the drop."""
        least = np.inf
        for level in self._levels:
            found, is_true = level.follow(self._score), False
            gap = np.inf if found is None else self._gap(found)
            level.failures = level.failures + 1 if gap else 0
            if found is None or level.failures > 1:
                run = level.explore(self._objective.goals[self._moved])
                other = Candidate.of(run, self._score(run), 0)
                if (other_gap := self._gap(other)) < _WORTH_A_CHANGE * gap:
                    found, gap, is_true = other, other_gap, True
                    level.follow_from(run, self._score)
            if found is not None and gap < _WORTH_A_CHANGE * least:
                self._best, self._shown, self._is_true, least = found, level, is_true, gap
            if not least:
                break

    def _gap(self, found: Candidate[Rollouts]) -> float:
        """Returns the metres by which its height is outside the tolerance."""
        return float(self._score(found.batch).misses[found.world, self._moved])

    def _take(self) -> Take:
        best, advice = self._best, {self._moved: AT_LIMIT}
        part = finish(build_take(best.batch, best.world, self._objective, advice))
        return self._island.joined(self._whole, part)


class _HeldTake:
    """The take with one part of it held. Slopes bend it, and sampling gets it over a tread's edge."""

    def __init__(self, start: Rollouts) -> None:
        self._start, self._is_started = start, False
        self.follower: Follower | None = None
        self._search: VariationSearch[Rollouts] | None = None
        self._explored: tuple[Rollouts, Rollouts] | None = (
            None  # a short batch, and its best in whole
        )
        self.failures = 0  # steps in a row that have not reached the cursor

    def follow_from(self, run: Rollouts, score: Scorer) -> None:
        self.follower, self._is_started = follower_of(run, 0, score), True

    def follow(self, score: Scorer) -> Candidate[Rollouts] | None:
        if not self._is_started:
            self.follow_from(self._start, score)
        return self.follower.follow(score) if self.follower else None

    def explore(self, height: BodyGoal) -> Rollouts:
        """Returns the whole run of one more round of a search for the height alone."""
        start, (body, goal) = self._start, height
        if self._search is None:
            self._short = short = until_after(start, body, goal.count)
            problem = SearchProblem(partial(simulation, short), Objective(short, [height]).score)
            first = finish(simulation(short, start.variations(0).world()))
            self._search = VariationSearch(
                problem, first, short.bodies[body].stream, _BUDGET.columns
            )
        self._search.aim(Objective(self._short, [height]).score)
        if not self._search.best.met:
            finish(self._search.step(_BUDGET, far=False))
        variations = start.variations(0).overlaid(self._search.best.variations)
        if self._explored is None or self._explored[0] is not self._search.best.batch:
            self._explored = (
                self._search.best.batch,
                finish(simulation(start.setup, variations.world())),
            )
        return self._explored[1]
