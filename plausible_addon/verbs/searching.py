"""Runs a search where it belongs.

Beside a window, the whole of it goes to a worker, which hands its chunks on to the others. A script
has nothing else to do, so it leads the search itself.
"""

from contextlib import closing

from ...core.search.workers import Chunk, Listener, Workers
from ...core.work import Result, Work
from ..host.session import session
from ..host.workers import farm
from .background import run_in_background


def search(chunk: Chunk[Result], listener: Listener | None = None) -> Work[Result]:
    """The listener is told the best so far, and then `session.keep_best` can end the search early."""
    if not session.is_sliced:
        return (yield from chunk(farm.for_scripts()))
    own, is_remote = Workers(listener), bool(farm.count)
    work = farm.pool.start(chunk, listener, 0.0, is_lead=True) if is_remote else chunk(own)
    session.can_keep_best = listener is not None
    if listener is not None:
        run_in_background(None)  # it would take turns on the workers
    try:
        with closing(work):
            while True:
                own.is_stopping = session.keep_best
                if is_remote and session.keep_best:
                    farm.pool.stop_leads()
                yield next(work)
    except StopIteration as stop:
        return stop.value
    finally:
        session.can_keep_best = False
