"""Sampling finds a contact sequence, and the local solver finishes it. Both share each batch."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from ..plausibility import judge
from ..variations import Variations, Worlds, stream_of
from ..work import Work, at
from .local import Climber
from .sampling import offspring
from .score import AnyBatch, Found, Problem, Score


@dataclass(frozen=True)
class Effort:
    """Budgets count worlds, never seconds, so every machine finds the same take."""

    worlds: int = 60_000  # in all
    samples: int = 400  # in each round
    climbers: int = 4
    parents: int = 12
    gentleness: float = 2.0  # as in `offspring`
    lateness: float = 0.5
    columns: int = 48  # about how many finite differences a climber takes in each round
    patience: int = 30  # rounds without progress after which nothing is going to reach

    def share(self, parts: int) -> "Effort":
        return replace(self, worlds=self.worlds // parts, patience=max(self.patience // parts, 4))


class Search(Generic[AnyBatch]):
    """It can be stepped, aimed elsewhere and asked for its best at any time, as a drag does."""

    def __init__(
        self, problem: Problem[AnyBatch], batch: AnyBatch, seed: int, columns: int
    ) -> None:
        """`batch` holds the one world that it starts from. `columns` is as in `Effort`."""
        self._problem, self._seed, self._columns = problem, seed, columns
        self.spent = self._rounds = 0
        self._aimed = False  # whether the goals have moved since the last batch
        self.best = Found.of(batch, problem.score(batch), 0)
        self.solutions = [self.best] if self.best.met else []
        self._climbers = [Climber(self.best)]
        self._parents: list[Found[AnyBatch]] = []

    @property
    def stalled(self) -> bool:
        return all(climber.failures for climber in self._climbers)

    def aim(self, score: Callable[[AnyBatch], Score]) -> None:
        """Go on from the best take so far, towards other goals."""
        self._problem = Problem(self._problem.simulate, score)
        leader = next((each for each in self._climbers if each.found is self.best), None)
        leader = leader or Climber(self.best)
        leader.aim(score(leader.found.batch))
        self.best, self._climbers, self._parents = leader.found, [leader], []
        self._aimed = True
        self.solutions = [self.best] if self.best.met else []

    def step(self, effort: Effort | None = None, far: bool = True) -> Work[None]:
        """One batch. With an effort it also samples: near the best takes and, if `far`, anywhere."""
        self._rounds += 1
        if effort and not effort.climbers:
            self._climbers = []
        asks = [climber.ask(self._columns) for climber in self._climbers]
        starts = np.cumsum([0] + [len(ask) for ask in asks])
        worlds = Worlds.join(asks + (self._samples(effort, far) if effort else []))
        batch = yield from self._problem.simulate(worlds)
        score = self._problem.score(batch)
        self.spent += len(worlds)
        for climber, start in zip(self._climbers, starts, strict=False):
            climber.hear(batch, score, int(start))
        news = [climber.found for climber in self._climbers if climber.found.batch is batch]
        if effort:
            order = np.lexsort((score.costs[starts[-1] :], ~score.met[starts[-1] :])) + starts[-1]
            sampled = [Found.of(batch, score, world) for world in order[: effort.parents]]
            news += sampled
            self._recruit(sampled, effort)
        self.solutions += [each for each in news if each.met]
        self.best = min([*news, self.best], key=lambda each: each.rank)

    def forget(self) -> None:
        """Leave the branches found so far, to look for others."""
        self._climbers, self._parents = [], []

    def _samples(self, effort: Effort, far: bool) -> list[Worlds]:
        seed = stream_of(self._seed, self._rounds)
        near_best = not far or ((self._rounds == 1 or self._aimed) and not effort.climbers)
        parents, self._aimed = self._parents or [self.best] * near_best, False
        fresh = effort.samples if not parents else effort.samples // 4 * far
        each = (effort.samples - fresh) // max(len(parents), 1)
        return [Worlds.random(fresh, seed)] + [
            offspring(
                parent.variations, each, stream_of(seed, index), effort.gentleness, effort.lateness
            )
            for index, parent in enumerate(parents)
        ]

    def _recruit(self, sampled: list[Found[AnyBatch]], effort: Effort) -> None:
        going = [each for each in self._climbers if each.failures < 2 and not each.found.met]
        retired = [each.found for each in self._climbers if each not in going]
        # Old parents make way, or one dead end would breed for ever.
        ranked = sorted([*self._parents, *retired], key=lambda each: each.rank)
        elders = ranked[: effort.parents // 4]
        self._parents = [each for each in (*elders, *sampled) if not each.met][: effort.parents]
        newcomers = [Climber(each) for each in sampled if not each.met]
        if going and len(going) == effort.climbers and newcomers:
            going.sort(key=lambda each: each.found.cost)
            if newcomers[0].found.cost < 0.5 * going[-1].found.cost:
                going.pop()
        self._climbers = (going + newcomers)[: effort.climbers]


def begin(
    problem: Problem[AnyBatch], start: Variations, seed: int, columns: int
) -> Work[Search[AnyBatch]]:
    return Search(problem, (yield from problem.simulate(start.world())), seed, columns)


def climb(search: Search[AnyBatch]) -> Work[None]:
    """The local solver alone, for as long as it gains."""
    for _ in range(8):
        yield from search.step()
        if search.solutions or search.stalled:
            break


def solve(search: Search[AnyBatch], effort: Effort) -> Work[Found[AnyBatch]]:
    """The nearest take to the search's start that meets its goals and does not look rigged.

    Failing that, the most ordinary one that meets them; failing that, the nearest miss.
    """
    if search.best.met:
        return search.best
    if effort.climbers:
        yield from climb(search)
    limit = search.spent + effort.worlds
    record, idle, second_chances = search.best.cost, 0, 6
    while search.spent < limit and idle < effort.patience and second_chances:
        ordinary = [each for each in search.solutions if not judge(each.variations).looks_rigged]
        if ordinary:
            return ordinary[0]
        second_chances -= bool(search.solutions)
        yield from at(search.step(effort), 1 - (limit - search.spent) / effort.worlds)
        idle = 0 if search.best.cost < 0.95 * record else idle + 1
        record = record if idle else search.best.cost
        if idle and idle % 8 == 0:
            search.forget()
    if search.solutions:
        return max(search.solutions, key=lambda each: judge(each.variations).score)
    return search.best
