"""What a search needs to know of a system."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Protocol, TypeVar

import numpy as np

from ..goals.measures import Measure
from ..maths.vectors import Bools, Floats, Ints, norm
from ..model.variations import Variations, Worlds
from ..work import Work
from .attempts import Finding


class Batch(Protocol):
    """Worlds that have been simulated."""

    def variations(self, world: int) -> Variations:
        """Returns the variations that shaped one world, in the order in which they happened."""


AnyBatch = TypeVar("AnyBatch", bound=Batch)


@dataclass(frozen=True, eq=False)
class Score:
    residuals: Floats  # (worlds, terms), metres; zero on target, and as smooth as can be
    misses: Floats  # (worlds, goals), how far each goal is from holding; zero where it holds

    @staticmethod
    def of(measures: Sequence[Measure], worlds: int) -> "Score":
        nothing = np.zeros((worlds, 0))
        return Score(
            np.column_stack([nothing, *(each.residuals for each in measures)]),
            np.column_stack([nothing, *(each.misses for each in measures)]),
        )

    @cached_property
    def costs(self) -> Floats:
        return norm(self.residuals)

    @cached_property
    def met(self) -> Bools:
        return ~np.any(self.misses > 0, axis=1)

    def ranked(self, first: int = 0, end: int | None = None) -> Ints:
        """Returns a range of its worlds: those that meet the goals first, and then by cost."""
        return first + np.lexsort((self.costs[first:end], ~self.met[first:end]))


@dataclass(frozen=True, eq=False)
class SearchProblem(Generic[AnyBatch]):
    """It is pickled for workers."""

    simulate: Callable[[Worlds], Work[AnyBatch]]
    score: Callable[[AnyBatch], Score]
    # Of a variation's bound, for finite differences; above the noise of `simulate`
    nudge: float = 1e-6
    # As `simulate`, but it gives up on its slowest worlds
    hasty: Callable[[Worlds], Work[AnyBatch]] | None = None
    # For chaotic motion: what a local step must leave as it is; see `steadied.Features`
    features: Callable[[AnyBatch, Ints], Floats] | None = None


@dataclass(frozen=True, eq=False)
class Candidate(Generic[AnyBatch]):
    """One world of a batch."""

    batch: AnyBatch
    world: int
    cost: float
    met: bool

    @cached_property
    def variations(self) -> Variations:
        return self.batch.variations(self.world)

    @property
    def rank(self) -> tuple[bool, float]:
        return (not self.met, self.cost)

    def finding(self, rounds: int = 0) -> Finding[Variations]:
        return Finding(self.variations, self.cost, self.met, rounds)

    @staticmethod
    def of(batch: AnyBatch, score: Score, world: int) -> "Candidate[AnyBatch]":
        return Candidate(batch, int(world), float(score.costs[world]), bool(score.met[world]))
