"""Operators that start in the sidebar and wait for a click in the view."""

from typing import Any

from ...core.errors import PlausibleError
from ...core.vectors import Floats
from ..session import redraw, session
from .handle import view_ray
from .sketch import Sketch
from .working import DrivenOperator

_PURPOSE = "picking"


class PickingOperator(DrivenOperator):
    """A script sets the property that is named by `answer`, in place of the click."""

    hint = ""
    answer = "location"

    def prepare(self, context: Any) -> Sketch:
        """What to draw meanwhile."""
        raise NotImplementedError

    def picked(self, context: Any, origin: Floats, direction: Floats) -> bool:
        """With a ray in metres. Returns whether `work` can start."""
        raise NotImplementedError

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.properties.is_property_set(self.answer) or context.space_data is None:
            return self.execute(context)
        try:
            self.show(context, self.prepare(context))
        except PlausibleError as error:
            return self.refuse(error)
        return self.begin(context)

    def show(self, context: Any, sketch: Sketch) -> None:
        session.guides[context.object.session_uid, _PURPOSE] = (None, sketch)
        context.workspace.status_text_set(f"{self.hint}. Esc cancels")
        redraw()

    def respond(self, context: Any, event: Any) -> set[Any]:
        if self._work is None and event.value == "PRESS":
            if event.type == "RIGHTMOUSE":
                return {"CANCELLED"}
            if event.type == "LEFTMOUSE":
                region = next(each for each in context.area.regions if each.type == "WINDOW")
                with context.temp_override(region=region):
                    ray = view_ray(context, (event.mouse_x - region.x, event.mouse_y - region.y))
                if self.picked(context, *ray):
                    self._work = self.work(context)
        return super().respond(context, event)

    def tidy(self) -> None:
        for key in [each for each in session.guides if each[1] == _PURPOSE]:
            del session.guides[key]
