"""Runs long work a slice of time at a go, so that Blender can redraw and hear Esc."""

import time

from ...core.work import Result, Work
from .session import session


def advance(work: Work[Result], seconds: float) -> float:
    """Takes at least one step, and returns the progress. The work's end raises StopIteration.

    The slice ends early on a step that only polls the workers.
    """
    deadline, outer = time.perf_counter() + seconds, session.is_sliced
    session.is_sliced, session.is_waiting = True, False
    try:
        done = next(work)
        while time.perf_counter() < deadline and not session.is_waiting:
            done = next(work)
    finally:
        session.is_sliced = outer
    return done
