"""Runs long work a slice of time at a go, so that Blender can redraw and hear Esc."""

import time

from ...core.work import Result, Work


def advance(work: Work[Result], seconds: float) -> float:
    """Takes at least one step, and returns the progress. The work's end raises StopIteration."""
    deadline = time.perf_counter() + seconds
    done = next(work)
    while time.perf_counter() < deadline:
        done = next(work)
    return done
