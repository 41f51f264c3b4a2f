"""Operators for bodies: keeping, building bounce by bounce, and later throws."""

from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.props import IntProperty

from ....core.errors import require
from ....core.maths.vectors import Floats, floats
from ....core.work import Work
from ...host.lazy import LazyModule
from ...host.props import settings_of
from ...ui.base_operators import DrivenOperator, location_property
from ...ui.editing import ObjectOperator, RemovingOperator
from ...ui.picking import PickingOperator
from ...verbs.sketch import Sketch

if TYPE_CHECKING:
    from . import construction, curing, sketching
else:
    construction = LazyModule(".construction", __package__)
    curing = LazyModule(".curing", __package__)
    sketching = LazyModule(".sketching", __package__)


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
        return construction.keep_until(context.scene, context.object, frame)


class PLAUSIBLE_OT_apply_cure(DrivenOperator):
    """Change the setting with which the goals were seen to be met, and use that take"""

    bl_idname = "plausible.apply_cure"
    bl_label = "Apply Cure"

    def work(self, context: Any) -> Work[list[str]]:
        return curing.apply_cure(context.scene, context.object)


class PLAUSIBLE_OT_free(DrivenOperator):
    """Let the part of the take that is kept change again"""

    bl_idname = "plausible.free"
    bl_label = "Free"

    def work(self, context: Any) -> Work[list[str]]:
        return construction.free(context.scene, context.object)


class PLAUSIBLE_OT_step_back(DrivenOperator):
    """Free the last bounce that is fixed"""

    bl_idname = "plausible.step_back"
    bl_label = "Step Back"

    def work(self, context: Any) -> Work[list[str]]:
        building = yield from construction.start(context.scene, context.object)
        building.step_back()
        return (yield from building.commit())


class PLAUSIBLE_OT_construct(PickingOperator):
    """Build the take bounce by bounce: click inside each cone to say where it lands next"""

    bl_idname = "plausible.construct"
    bl_label = "Bounce by Bounce"
    hint = "Click where it lands next. Backspace steps back, and Enter lets chance finish"
    location: location_property(
        "From a script: fix the next bounce so that it lands nearest to here"
    )

    def work(self, context: Any) -> Work[list[str]]:
        building = yield from construction.start(context.scene, context.object)
        building.choose(floats(self.location) * building.shot.unit)
        return (yield from building.commit())

    def guide(self, context: Any) -> Work[Sketch]:
        self._construction = yield from construction.start(context.scene, context.object)
        return self._preview()

    def picked(self, context: Any, origin: Floats, direction: Floats) -> bool:
        if self._construction.cone is not None:
            self._construction.choose(origin, direction)
            self.show(context, self._preview())
        return False

    def interact(self, context: Any, event: Any) -> set[Any]:
        if event.value == "PRESS":
            if event.type in ("RET", "NUMPAD_ENTER", "SPACE"):
                self._work = self._construction.commit()
            elif event.type == "BACK_SPACE":
                self._construction.step_back()
                self.show(context, self._preview())
        return super().interact(context, event)

    def _preview(self) -> Sketch:
        building, sketch = self._construction, Sketch()
        if (cone := building.cone) is not None:
            sketching.sketch_next_cone(sketch, cone)
        building.job.preview(building.take)
        return sketch


class PLAUSIBLE_OT_add_throw(ObjectOperator):
    """Release it again on the current frame, after your own animation has had it back"""

    bl_idname = "plausible.add_throw"
    bl_label = "Throw Again"

    def run(self, context: Any) -> None:
        body, frame = settings_of(context.object).body, context.scene.frame_current
        last = [body, *body.throws][-1]
        require(last.use_end_frame, f"Turn on Hand Back for '{context.object.name}' first.")
        earliest = last.end_frame + body.ease_frames + int(np.ceil(body.release_window)) + 1
        release, throw = max(frame, earliest), body.throws.add()
        throw.name, throw.release_frame, throw.end_frame = str(release), release, release + 50


class PLAUSIBLE_OT_remove_throw(RemovingOperator):
    """Remove this throw"""

    bl_idname = "plausible.remove_throw"
    bl_label = "Remove Throw"
    path, noun = "body.throws", "throw"
