"""Follows a goal that the cursor moves, with one small batch of a search for each update."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

from ..model.take import Take
from .score import AnyBatch, Candidate, Score
from .solver import VariationSearch

Setup = TypeVar("Setup")


class SearchDrag(ABC, Generic[Setup, AnyBatch]):
    """A system says how its goals score, how to take a step, and what take a candidate is."""

    most_idle_steps: int  # after which it stops searching under a cursor that rests

    def __init__(self, search: VariationSearch[AnyBatch]) -> None:
        self.search = search
        self.idle_steps = 0  # since the goal last moved

    def move(self, setup: Setup) -> Take:
        """Returns the next take, for a setup that differs from the first only in its goals."""
        self.idle_steps = 0
        self.search.aim(self.scorer(setup))
        return self._next_take()

    def improve(self) -> Take | None:
        """Returns the next take while the cursor rests, or None if there is no more to gain."""
        self.idle_steps += 1
        done = self.search.best.met or self.idle_steps > self.most_idle_steps
        return None if done else self._next_take()

    @abstractmethod
    def scorer(self, setup: Setup) -> Callable[[AnyBatch], Score]: ...

    @abstractmethod
    def step(self) -> None: ...

    @abstractmethod
    def take_of(self, candidate: Candidate[AnyBatch]) -> Take: ...

    def _next_take(self) -> Take:
        if not self.search.best.met:
            self.step()
        return self.take_of(self.search.best)
