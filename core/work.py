"""Long work is a generator that yields its progress and returns its result."""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import TypeVar

Result = TypeVar("Result")

# Yields the fraction done, at least every 0.2 s, so that Esc is heard.
Work = Generator[float, None, Result]


def finish(work: Work[Result]) -> Result:
    """Runs some work to its end, and returns its result."""
    while True:
        try:
            next(work)
        except StopIteration as stop:
            return stop.value


def at(work: Work[Result], fraction: float) -> Work[Result]:
    """Returns the same work, as one moment of a longer job."""
    return portion(work, fraction, fraction)


def portion(work: Work[Result], start: float, end: float) -> Work[Result]:
    """Returns the same work, as the part of a longer job that lies between two fractions."""
    with closing(work):
        while True:
            try:
                yield start + (end - start) * next(work)
            except StopIteration as stop:
                return stop.value


def one_by_one(works: Sequence[Work[Result]]) -> Work[list[Result]]:
    """Runs each in turn, with an equal share of the progress."""
    results = []
    for index, work in enumerate(works):
        results.append((yield from portion(work, index / len(works), (index + 1) / len(works))))
    return results
