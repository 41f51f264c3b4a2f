"""A search as a row of independent attempts, of which the first that succeeds wins.

Workers run later attempts early, but they are judged in order, so the number of workers changes
nothing. A batch has a fixed cost that is too high for splitting it to gain much.
"""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Generic, TypeVar

from ..model.take import Take
from ..work import Work, at
from .workers import Chunk, Workers

Value = TypeVar("Value")
PROGRESS = 0.95  # the share of the least cost so far that counts as getting nearer


@dataclass(frozen=True, eq=False)
class Finding(Generic[Value]):
    """What an attempt sends back."""

    value: Value  # from which its take can be simulated again
    cost: float
    met: bool
    rounds: int = 0  # batches that it took

    @property
    def rank(self) -> tuple[bool, float]:
        return (not self.met, self.cost)


@dataclass(frozen=True)
class Attempts(Generic[Value]):
    workers: Workers
    preview: Callable[[Value], Work[Take]] | None  # for the workers' listener

    def best_of(
        self, chunks: Iterable[Chunk[Finding[Value]]], start: Finding[Value],
        rounds: int, patience: Callable[[float], int],
    ) -> Work[Finding[Value]]:  # fmt: skip
        """Returns the first success, or the nearest miss once it has stopped getting nearer.

        `patience` gives the rounds that may pass without that, from the least cost so far.
        """
        best, spent, idle = start, 0, 0
        watch = _Watch(self, start)
        listener = watch.hear if self.workers.listener and self.preview else None
        with closing(self.workers.in_order(chunks, listener)) as attempts:
            for attempt in () if self.workers.is_stopping else attempts:
                done = max(spent / rounds, watch.done)
                waiting = self.workers.unless_stopped(watch.showing(attempt))
                if (found := (yield from at(waiting, done))) is None:
                    return watch.shown
                spent += found.rounds
                idle = 0 if found.cost < PROGRESS * best.cost else idle + found.rounds
                best = min(best, found, key=lambda each: each.rank)
                watch.done = max(done, idle / (patience(best.cost) + 1))
                if best.met or spent >= rounds or idle >= patience(best.cost):
                    break
        return best


class _Watch(Generic[Value]):
    """Shows the best that any attempt has reported."""

    def __init__(self, attempts: Attempts[Value], start: Finding[Value]) -> None:
        self._workers, self._preview = attempts.workers, attempts.preview
        self.shown = self._heard = start
        self.done = 0.0

    def hear(self, found: Finding[Value]) -> None:
        if found.rank < (not self._heard.met, PROGRESS * self._heard.cost):
            self._heard = found

    def showing(self, attempt: Work[Finding[Value]]) -> Work[Finding[Value]]:
        while True:
            if self._heard is not self.shown and self._workers.listener and self._preview:
                found = self._heard
                self._workers.listener((yield from self._preview(found.value)))
                self.shown = found
            try:
                yield next(attempt)
            except StopIteration as stop:
                return stop.value
