"""Lets timers and handlers change the file after a render.

Blender forbids writes while it draws, with one flag for all threads. A redraw that overlaps a
render can leave the flag on until Blender restarts. Operators lift it while they run, but cannot be
called while it is on. A property's update lifts it too, so the work is done inside one.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import bpy

_Result = TypeVar("_Result")
_PROPERTY = "plausible_write_access"
_calls: list[Callable[[], None]] = []  # at most one


def with_write_access(function: Callable[..., _Result]) -> Callable[..., _Result | None]:
    """Blender prints what the function raises, as for any timer, and the call then returns None."""

    @wraps(function)
    def call(*arguments: Any) -> _Result | None:
        results: list[_Result] = []
        _calls.append(lambda: results.append(function(*arguments)))
        setattr(bpy.context.window_manager, _PROPERTY, True)
        return results[0] if results else None

    return call


def _make_call(_manager: Any, _context: Any) -> None:
    if _calls:
        _calls.pop()()


def register() -> None:
    # With a getter and a setter it is not stored, and setting it does not redraw the window.
    trigger = bpy.props.BoolProperty(
        get=lambda _: False, set=lambda _, __: None, update=_make_call, options={"HIDDEN"}
    )
    setattr(bpy.types.WindowManager, _PROPERTY, trigger)


def unregister() -> None:
    delattr(bpy.types.WindowManager, _PROPERTY)
