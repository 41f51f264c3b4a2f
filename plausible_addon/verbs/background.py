"""Work that nobody waits for, such as growing the cone tree of the selected body."""

from contextlib import suppress

import bpy

from ...core.errors import PlausibleError
from ...core.work import Work
from ..host.session import redraw, session
from ..host.slicing import advance

_SLICE, _INTERVAL = 0.005, 0.015  # seconds of work, and between those
_work: list[Work[None]] = []  # at most one


def run_in_background(work: Work[None] | None) -> None:
    """Replaces what is running. It must hold nothing of Blender's, which undo would free."""
    while _work:
        _work.pop().close()
    if work is not None and not bpy.app.background:
        _work.append(work)
        if not bpy.app.timers.is_registered(_tick):
            bpy.app.timers.register(_tick)


def _tick() -> float | None:
    if not _work:
        return None
    shown = session.reach
    with suppress(StopIteration, PlausibleError):  # Solve meets the error too, and says so
        advance(_work[0], _SLICE)
        if session.reach is not shown and session.handle is not None:
            redraw()
        return _INTERVAL
    _work.clear()
    return None


def unregister() -> None:
    run_in_background(None)
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
