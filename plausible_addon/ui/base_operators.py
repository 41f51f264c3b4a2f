"""Operators that report the project's errors as sentences, and that step long work."""

import time
from typing import Any

from bpy.props import FloatVectorProperty
from bpy.types import Operator

from ...core.errors import PlausibleError, require
from ...core.work import Work, finish
from ..host.evaluation import require_idle_blender
from ..host.session import redraw, session
from ..host.slicing import advance
from ..settings.roles import is_driven
from .viewport import is_for_sidebar, is_navigation

SLICE = 0.02  # seconds of work between redraws
_LONGEST_SLICE = 0.2


def location_property(description: str = "") -> Any:
    """The place that a script gives instead of a click."""
    return FloatVectorProperty(
        name="Location", description=description, subtype="TRANSLATION", options={"SKIP_SAVE"}
    )


def _require_idle() -> None:
    require_idle_blender()
    require(not session.can_keep_best, "A search is running. Press Keep Best or Esc first.")


class ReportingOperator(Operator):
    """Override `run`. It returns warnings, and raises `PlausibleError` before it changes anything."""

    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> list[str] | None:
        raise NotImplementedError

    def execute(self, context: Any) -> set[Any]:
        try:
            _require_idle()
            return self.conclude(self.run(context))
        except PlausibleError as error:
            return self.refuse(error)

    def conclude(self, warnings: list[str] | None) -> set[Any]:
        for line in warnings or ():
            self.report({"WARNING"}, line)
        session.touch()
        redraw()
        return {"FINISHED"}

    def refuse(self, error: PlausibleError) -> set[Any]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class WorkingOperator(ReportingOperator):
    """Override `work`. From a button it shows progress and stops on Esc; a script runs it through."""

    bl_options = {"UNDO"}
    _work: Work[Any] | None = None
    _timer: Any = None
    _paused = 0.0

    def work(self, context: Any) -> Work[list[str]]:
        raise NotImplementedError

    def run(self, context: Any) -> list[str]:
        return finish(self.work(context))

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._work = self.work(context)
        return self.begin(context)

    def begin(self, context: Any) -> set[Any]:
        try:
            _require_idle()
        except PlausibleError as error:
            return self.refuse(error)
        session.busy += 1
        self._timer = context.window_manager.event_timer_add(0.005, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        result: set[Any] = {"CANCELLED"}
        try:
            if event.value != "RELEASE" and is_navigation(context, event):
                result = {"PASS_THROUGH"}
            elif session.can_keep_best and is_for_sidebar(context, event):
                result = {"PASS_THROUGH"}  # to Keep Best
            elif (event.type, event.value) != ("ESC", "PRESS"):
                result = self.respond(context, event)
        except StopIteration as stop:
            result = self.conclude(stop.value)
        except PlausibleError as error:
            self.refuse(error)
        finally:
            if result & {"FINISHED", "CANCELLED"}:
                self.cancel(context)
        return result

    def respond(self, context: Any, event: Any) -> set[Any]:
        session.keep_best |= session.can_keep_best and event.type in {"RET", "NUMPAD_ENTER"}
        if event.type == "TIMER" and self._work is not None:
            now = time.perf_counter()
            # A view that is slow to draw would otherwise take most of the time.
            redrawing = now - (self._paused or now)
            session.done = advance(self._work, min(max(SLICE, 3 * redrawing), _LONGEST_SLICE))
            self._paused = time.perf_counter()
            session.progress = f"{self.bl_label}: {session.done:.0%}. Esc stops"
            if session.has_news():
                also = ". Enter keeps the best so far" * session.can_keep_best
                context.workspace.status_text_set(session.progress + also)
                redraw()
        return {"RUNNING_MODAL"}

    def tidy(self) -> None:
        """Called however a modal run ends."""

    def cancel(self, context: Any) -> None:
        """Blender also calls this when a file is loaded meanwhile."""
        if self._timer is None:
            return
        context.window_manager.event_timer_remove(self._timer)
        if self._work is not None:
            self._work.close()
        self._timer = self._work = None
        session.busy -= 1
        session.progress, session.done, session.keep_best = "", 0.0, False
        session.previews.clear()
        self.tidy()
        if context.workspace is not None:
            context.workspace.status_text_set(None)
        redraw()


class DrivenOperator(WorkingOperator):
    """An operator that does long work on the active object."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        if context.object is None or not is_driven(context.object):
            cls.poll_message_set("Select an object that Plausible drives")
            return False
        return True


class InteractiveOperator(DrivenOperator):
    """It prepares, and then `interact` has the events until it sets `_work` to what finishes it."""

    _is_prepared = False

    def prepare(self, context: Any) -> Work[None]:
        raise NotImplementedError

    def interact(self, context: Any, event: Any) -> set[Any]:
        raise NotImplementedError

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._work = self.prepare(context)
        return self.begin(context)

    def respond(self, context: Any, event: Any) -> set[Any]:
        if self._work is not None:
            try:
                return super().respond(context, event)
            except StopIteration:
                if self._is_prepared:
                    raise
                self._is_prepared, self._work, session.progress = True, None, ""
        if (event.type, event.value) == ("RIGHTMOUSE", "PRESS"):
            return {"CANCELLED"}
        return self.interact(context, event)
