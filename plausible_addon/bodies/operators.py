"""Operators for bodies: keeping, building bounce by bounce, and later throws."""

from typing import Any

import numpy as np
from bpy.props import FloatVectorProperty, IntProperty

from ...core.errors import PlausibleError, require
from ...core.vectors import floats
from ...core.work import Work
from ..props import settings_of
from ..session import redraw, session
from ..ui.editing import ObjectOperator
from ..ui.handle import view_ray
from ..ui.sketch import Sketch
from ..ui.working import DrivenOperator
from . import keeping
from .keeping import Construction
from .sketching import sketch_next_cone

_NEXT_CONE = "next cone"
_HINT = "Click where it lands next. Backspace steps back, Enter lets chance finish, Esc cancels"


class PLAUSIBLE_OT_keep_until(DrivenOperator):
    """Keep the take up to the current frame, and roll the rest again"""

    bl_idname = "plausible.keep_until"
    bl_label = "Re-roll From Here"
    frame: IntProperty(
        name="Frame", description="The current one if not given", options={"SKIP_SAVE"}
    )

    def work(self, context: Any) -> Work[list[str]]:
        given = self.properties.is_property_set("frame")
        frame = self.frame if given else context.scene.frame_current
        return keeping.keep_until(context.scene, context.object, frame)


class PLAUSIBLE_OT_free(DrivenOperator):
    """Let the part of the take that is kept change again"""

    bl_idname = "plausible.free"
    bl_label = "Free"

    def work(self, context: Any) -> Work[list[str]]:
        return keeping.free(context.scene, context.object)


class PLAUSIBLE_OT_step_back(DrivenOperator):
    """Free the last bounce that is fixed"""

    bl_idname = "plausible.step_back"
    bl_label = "Step Back"

    def work(self, context: Any) -> Work[list[str]]:
        construction = Construction(context.scene, context.object)
        construction.step_back()
        return (yield from construction.commit())


class PLAUSIBLE_OT_construct(DrivenOperator):
    """Build the take bounce by bounce: click inside each cone to say where it lands next"""

    bl_idname = "plausible.construct"
    bl_label = "Bounce by Bounce"
    location: FloatVectorProperty(
        name="Location",
        description="From a script: fix the next bounce so that it lands nearest to here",
        subtype="TRANSLATION", options={"SKIP_SAVE"},
    )  # fmt: skip

    def work(self, context: Any) -> Work[list[str]]:
        construction = Construction(context.scene, context.object)
        construction.choose(floats(self.location) * construction.shot.unit)
        return (yield from construction.commit())

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.properties.is_property_set("location") or context.space_data is None:
            return self.execute(context)
        try:
            self._construction = Construction(context.scene, context.object)
        except PlausibleError as error:
            return self.refuse(error)
        self._show(context)
        return self.begin(context)

    def respond(self, context: Any, event: Any) -> set[Any]:
        if self._work is not None or event.value != "PRESS":
            return super().respond(context, event)
        if event.type == "RIGHTMOUSE":
            return {"CANCELLED"}
        if event.type in ("RET", "NUMPAD_ENTER", "SPACE"):
            self._work = self._construction.commit()
        elif event.type == "BACK_SPACE":
            self._construction.step_back()
            self._show(context)
        elif event.type == "LEFTMOUSE" and self._construction.cone is not None:
            # It starts from the sidebar, but the click is in the view.
            region = next(each for each in context.area.regions if each.type == "WINDOW")
            with context.temp_override(region=region):
                ray = view_ray(context, (event.mouse_x - region.x, event.mouse_y - region.y))
            self._construction.choose(*ray)
            self._show(context)
        return super().respond(context, event)

    def tidy(self) -> None:
        for key in [each for each in session.guides if each[1] == _NEXT_CONE]:
            del session.guides[key]

    def _show(self, context: Any) -> None:
        construction, sketch = self._construction, Sketch()
        job, cone = construction.job, construction.cone
        if cone is not None:
            sketch_next_cone(sketch, cone)
        session.guides[construction.obj.session_uid, _NEXT_CONE] = (None, sketch)
        for obj in job.members:
            session.previews[obj.session_uid] = (construction.take, job.indices_of(obj))
        context.workspace.status_text_set(f"{len(construction.kept.steps)} fixed. {_HINT}")
        redraw()


class PLAUSIBLE_OT_add_throw(ObjectOperator):
    """Release it again on the current frame, after your own animation has had it back"""

    bl_idname = "plausible.add_throw"
    bl_label = "Throw Again"

    def run(self, context: Any) -> None:
        body, frame = settings_of(context.object).body, context.scene.frame_current
        last = [body, *body.throws][-1]
        require(last.use_end_frame, f"Turn on Hand Back for '{context.object.name}' first.")
        release = max(
            frame, last.end_frame + body.ease_frames + int(np.ceil(body.release_window)) + 1
        )
        throw = body.throws.add()
        throw.name, throw.release_frame, throw.end_frame = str(release), release, release + 50


class PLAUSIBLE_OT_remove_throw(ObjectOperator):
    """Remove this throw"""

    bl_idname = "plausible.remove_throw"
    bl_label = "Remove Throw"
    index: IntProperty(min=0)

    def run(self, context: Any) -> None:
        throws = settings_of(context.object).body.throws
        require(self.index < len(throws), f"'{context.object.name}' has no throw {self.index}.")
        throws.remove(self.index)


OPERATORS = (
    PLAUSIBLE_OT_keep_until, PLAUSIBLE_OT_free, PLAUSIBLE_OT_step_back,
    PLAUSIBLE_OT_construct, PLAUSIBLE_OT_add_throw, PLAUSIBLE_OT_remove_throw,
)  # fmt: skip
