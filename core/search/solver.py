"""Sampling finds a contact sequence, and the local solver finishes it. Both share each batch."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Generic

import numpy as np

from ..model.plausibility import plausibility_of
from ..model.variations import Variations, Worlds, stream_of
from ..work import Work
from .attempts import PROGRESS, Attempts, Finding
from .local import GaussNewton
from .sampling import offspring, strangers
from .score import AnyBatch, Candidate, Score, SearchProblem
from .steadied import SteadiedNewton
from .workers import Workers

_THOROUGH_EVERY = (
    3  # attempts; a slow world, such as one that rattles in a cup, may be what is wanted
)
_FAR_PROGRESS = 0.8
_MOST_REFINEMENTS = 8  # rounds of the local solver alone


@dataclass(frozen=True)
class SearchBudget:
    """Budgets count worlds, never seconds, so every machine finds the same take."""

    worlds: int = 60_000  # in all
    samples: int = 400  # in each round
    scouts: int = 0  # in the first round of an attempt, if that is more
    local_solvers: int = 4  # that run side by side
    parents: int = 12  # takes that the next round's samples branch from
    gentleness: float = 2.0  # as in `offspring`
    lateness: float = 0.5  # likewise
    columns: int = 48  # about how many finite differences a local solver takes in each round
    patience: int = 30  # rounds without progress after which nothing is going to reach
    restart_after: int = 6  # rounds without progress that end an attempt
    nearby: float = np.inf  # the cost up to which a start is worth staying near
    far: float = np.inf  # the cost from which there is so little hope that it has no patience
    second_chances: int = 6  # rounds spent looking for a take that seems less rigged

    @property
    def rounds(self) -> int:
        return max(self.worlds // (self.samples + self.local_solvers * self.columns), 1)

    def patience_at(self, cost: float) -> int:
        return self.patience if cost < self.far else 1

    def progress_at(self, cost: float) -> float:
        """Returns the cost that counts as getting nearer than another."""
        return cost * (PROGRESS if cost < self.far else _FAR_PROGRESS)

    def share(self, parts: int) -> "SearchBudget":
        return replace(self, worlds=self.worlds // parts, patience=max(self.patience // parts, 4))


class VariationSearch(Generic[AnyBatch]):
    """A search that can be stepped, aimed elsewhere and asked for its best at any time."""

    def __init__(
        self, problem: SearchProblem[AnyBatch], batch: AnyBatch, seed: int, columns: int,
        world: int = 0,
    ) -> None:  # fmt: skip
        """It starts from one world of the batch. `columns` is as in `SearchBudget`."""
        self._problem, self._seed, self._columns = problem, seed, columns
        self.rounds = 0
        self.latest = np.inf  # the least cost that its last batch found
        self._is_near = True  # whether its next samples should branch from its best
        self.best = Candidate.of(batch, problem.score(batch), world)
        self.solutions = [self.best] if self.best.met else []
        self._local_solvers = [self._local_solver(self.best)]
        self._parents: list[Candidate[AnyBatch]] = []

    @property
    def stalled(self) -> bool:
        return all(solver.failures for solver in self._local_solvers)

    def aim(self, score: Callable[[AnyBatch], Score]) -> None:
        """Goes on from the best take so far, towards other goals."""
        self._problem = replace(self._problem, score=score)
        leader = next((each for each in self._local_solvers if each.found is self.best), None)
        leader = leader or self._local_solver(self.best)
        leader.aim(score(leader.found.batch))
        self.best, self._local_solvers, self._parents = leader.found, [leader], []
        self._is_near = True
        self.solutions = [self.best] if self.best.met else []

    def step(self, budget: SearchBudget | None = None, far: bool = True) -> Work[None]:
        """Runs one batch. With a budget it also samples: near the best and, if `far`, anywhere."""
        self.rounds += 1
        if budget and not budget.local_solvers:
            self._local_solvers = []
        asks = [solver.ask(self._columns, self._problem.nudge) for solver in self._local_solvers]
        starts = np.cumsum([0] + [len(ask) for ask in asks])
        worlds = Worlds.join(asks + (self._samples(budget, far) if budget else []))
        batch = yield from self._problem.simulate(worlds)
        score = self._problem.score(batch)
        for solver, start in zip(self._local_solvers, starts, strict=False):
            solver.tell(batch, score, int(start))
        found = [each.found for each in self._local_solvers if each.found.batch is batch]
        if budget:
            order = score.ranked(starts[-1])
            sampled = [Candidate.of(batch, score, world) for world in order[: budget.parents]]
            found += sampled
            self._select(sampled, budget)
        self.solutions += [each for each in found if each.met]
        self.latest = min((each.cost for each in found), default=np.inf)
        self.best = min([*found, self.best], key=lambda each: each.rank)

    def restart(self) -> None:
        """Leaves the take that it started from, to look for others."""
        self._local_solvers, self._parents, self._is_near = [], [], False

    def _local_solver(
        self, found: Candidate[AnyBatch]
    ) -> GaussNewton[AnyBatch] | SteadiedNewton[AnyBatch]:
        features = self._problem.features
        return GaussNewton(found) if features is None else SteadiedNewton(found, features)

    def _samples(self, budget: SearchBudget, far: bool) -> list[Worlds]:
        seed = stream_of(self._seed, self.rounds)
        near_best = not far or (self._is_near and not budget.local_solvers)
        parents, self._is_near = self._parents or [self.best] * near_best, False
        fresh = max(budget.samples, budget.scouts) if not parents else budget.samples // 4 * far
        each = max(budget.samples - fresh, 0) // max(len(parents), 1)
        mutation = budget.gentleness, budget.lateness
        return [strangers(self.best.variations, fresh, seed)] + [
            offspring(parent.variations, each, stream_of(seed, index), *mutation)
            for index, parent in enumerate(parents)
        ]

    def _select(self, sampled: list[Candidate[AnyBatch]], budget: SearchBudget) -> None:
        going = [each for each in self._local_solvers if each.failures < 2 and not each.found.met]
        retired = [each.found for each in self._local_solvers if each not in going]
        # Old parents make way, or one dead end would breed for ever.
        ranked = sorted([*self._parents, *retired], key=lambda each: each.rank)
        elite = ranked[: budget.parents // 4]
        self._parents = [each for each in (*elite, *sampled) if not each.met][: budget.parents]
        newcomers = [self._local_solver(each) for each in sampled if not each.met]
        if going and len(going) == budget.local_solvers and newcomers:
            going.sort(key=lambda each: each.found.cost)
            if newcomers[0].found.cost < 0.5 * going[-1].found.cost:
                going.pop()
        self._local_solvers = (going + newcomers)[: budget.local_solvers]


def refine(search: VariationSearch[AnyBatch]) -> Work[None]:
    """Runs the local solver alone, for as long as it gains."""
    for _ in range(_MOST_REFINEMENTS):
        yield from search.step()
        if search.solutions or search.stalled:
            break


def solve(
    problem: SearchProblem[AnyBatch], start: AnyBatch, seed: int,
    budget: SearchBudget, attempts: Attempts[Variations],
) -> Work[Finding[Variations]]:  # fmt: skip
    """Returns the take nearest to a batch's one world that meets the goals and does not look rigged.

    Failing that, the most ordinary one that meets them; failing that, the nearest miss.
    """
    first = Candidate.of(start, problem.score(start), 0).finding()
    if first.met:
        return first
    chunks = (partial(_attempt, problem, start, seed, budget, index) for index in count())
    return (yield from attempts.best_of(chunks, first, budget.rounds, budget.patience_at))


def _attempt(
    problem: SearchProblem[AnyBatch], start: AnyBatch, seed: int, budget: SearchBudget,
    index: int, workers: Workers,
) -> Work[Finding[Variations]]:  # fmt: skip
    """The first stays near the start, and the others begin anywhere."""
    if problem.hasty and index % _THOROUGH_EVERY != _THOROUGH_EVERY - 1:
        problem = replace(problem, simulate=problem.hasty)
    search = VariationSearch(problem, start, stream_of(seed, index), budget.columns)
    if index or search.best.cost > min(budget.nearby, budget.far):
        search.restart()
    elif budget.local_solvers:
        yield from refine(search)
    rounds, record, idle, second_chances = 0, np.inf, 0, budget.second_chances
    while rounds < budget.rounds and idle < min(budget.restart_after, budget.patience_at(record)):
        for solution in search.solutions:
            if not plausibility_of(solution.variations).looks_rigged:
                return solution.finding(rounds)
        if search.solutions and (second_chances := second_chances - 1) < 0:
            break
        yield from search.step(budget)
        rounds, idle = rounds + 1, 0 if search.latest < budget.progress_at(record) else idle + 1
        record = record if idle else search.latest
        if workers.listener:
            workers.listener(search.best.finding())
    solutions = search.solutions or [search.best]
    return max(solutions, key=lambda each: plausibility_of(each.variations).score).finding(rounds)
