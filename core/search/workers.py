"""Where a search runs. Its work is cut into fixed chunks, so its result is the same anywhere."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import Any

from ..work import Result, Work

Listener = Callable[[Any], None]
# It is pickled, so it is a `partial` of a module's function, on plain data.
Chunk = Callable[["Workers"], Work[Result]]


class Workers:
    """Runs each chunk in place, when it is waited for. Subclasses run them elsewhere, and at once."""

    count = 1  # of chunks that run at the same time
    is_stopping = False  # whether the best so far is wanted now

    def __init__(self, listener: Listener | None = None) -> None:
        self.listener = listener  # is told the best so far, if anybody wants to know

    def start(self, chunk: Chunk[Result], listener: Listener | None = None) -> Work[Result]:
        """Returns the work of waiting for a chunk. Closing that gives the chunk up."""
        return chunk(Workers(listener))

    def unless_stopped(self, work: Work[Result]) -> Work[Result | None]:
        while not self.is_stopping:
            try:
                yield next(work)
            except StopIteration as stop:
                return stop.value
        return None

    def in_order(
        self, chunks: Iterable[Chunk[Result]], listener: Listener | None = None
    ) -> Generator[Work[Result], None, None]:
        """Yields the work of each chunk in turn, and keeps the workers busy with those to come."""
        started = deque[Work[Result]]()
        try:
            for chunk in chunks:
                started.append(self.start(chunk, listener))
                if len(started) >= 2 * self.count:
                    yield started[0]
                    started.popleft()
            while started:
                yield started[0]
                started.popleft()
        finally:
            for each in started:
                each.close()


IN_PLACE = Workers()


def in_one_piece(work: Callable[..., Work[Result]], *arguments: object) -> Chunk[Result]:
    """Returns the chunk of some work that has no chunks of its own."""
    return partial(_alone, work, arguments)


def _alone(
    work: Callable[..., Work[Result]], arguments: tuple[object, ...], _workers: Workers
) -> Work[Result]:
    return work(*arguments)
