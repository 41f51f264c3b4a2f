"""The handle at the end of the path, and the operator that it starts."""

from typing import Any

import numpy as np
from bpy.props import FloatVectorProperty
from bpy.types import GizmoGroup
from bpy_extras import view3d_utils
from mathutils import Matrix

from ...core.errors import PlausibleError
from ...core.vectors import Floats, floats
from ...core.work import Work
from .. import props
from ..dragging import Dragging
from ..props import settings_of
from ..session import redraw
from ..systems import system_of
from .overlay import shown_takes
from .sketch import MISS, PATH
from .working import WorkingOperator


def view_ray(context: Any, pixel: Any) -> tuple[Floats, Floats]:
    """Its origin in metres, and its direction."""
    region, view = context.region, context.region_data
    origin = view3d_utils.region_2d_to_origin_3d(
        region, view, pixel, clamp=context.space_data.clip_end
    )
    direction = view3d_utils.region_2d_to_vector_3d(region, view, pixel)
    return floats(origin) * context.scene.unit_settings.scale_length, floats(direction)


class DraggingOperator(WorkingOperator):
    """Follows the mouse until its button is released, and then solves in earnest."""

    bl_options = {"UNDO", "BLOCKING"}
    _dragging: Dragging
    _pixel: tuple[int, int] | None = None  # where the mouse has got to since the last update
    _moved = False

    @classmethod
    def poll(cls, context: Any) -> bool:
        if system_of(context.object) is None:
            cls.poll_message_set("Select an object that Plausible drives")
            return False
        return True

    def grab(self, context: Any, frame: int | None) -> None:
        self._dragging = Dragging(context.scene, context.object, frame)

    def respond(self, context: Any, event: Any) -> set[Any]:
        if self._work is not None:
            return super().respond(context, event)
        dragging = self._dragging
        if event.type == "RIGHTMOUSE":
            return {"CANCELLED"}
        if event.type == "MOUSEMOVE":
            self._pixel = (event.mouse_region_x, event.mouse_region_y)
        released = event.type == "LEFTMOUSE" and event.value == "RELEASE"
        if (event.type == "TIMER" or released) and self._update(context):
            hint = "Release to keep it" if dragging.reaches else "At the limit of what is plausible"
            context.workspace.status_text_set(f"{hint}. Esc cancels")
            redraw()
        if released:
            if not self._moved:
                return {"CANCELLED"}
            self._work = dragging.drop(dragging.target, stop_short=True)
        return {"RUNNING_MODAL"}

    def _update(self, context: Any) -> bool:
        pixel, self._pixel = self._pixel, None
        place = None if pixel is None else self._dragging.place_under(*view_ray(context, pixel))
        if place is None:
            return self._moved and self._dragging.improve()
        self._moved = True
        self._dragging.move(place)
        return True


class PLAUSIBLE_OT_drag(DraggingOperator):
    """Drag the end of the path over the set. The earlier motion adjusts within its bounds"""

    bl_idname = "plausible.drag"
    bl_label = "Drag"
    location: FloatVectorProperty(name="Location", subtype="TRANSLATION", options={"SKIP_SAVE"})

    def work(self, context: Any) -> Work[list[str]]:
        self.grab(context, None)
        return self._dragging.drop(
            floats(self.location) * self._dragging.shot.unit, stop_short=False
        )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.properties.is_property_set("location") or context.region_data is None:
            return self.execute(context)
        try:
            self.grab(context, None)
        except PlausibleError as error:
            return self.refuse(error)
        return self.begin(context)


class PLAUSIBLE_GGT_handle(GizmoGroup):
    bl_idname = "PLAUSIBLE_GGT_handle"
    bl_label = "Plausible Handle"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj, system = context.object, system_of(context.object)
        return (
            system is not None
            and system.has_handle
            and context.mode == "OBJECT"
            and obj.select_get()
            and settings_of(context.scene).show_paths
            and not settings_of(obj).locked
        )

    def setup(self, context: Any) -> None:
        gizmo: Any = self.gizmos.new("GIZMO_GT_move_3d")
        gizmo.draw_options = {"FILL_SELECT", "ALIGN_VIEW"}
        gizmo.scale_basis, gizmo.line_width = 0.16, 3.0
        gizmo.color_highlight, gizmo.alpha, gizmo.alpha_highlight = (1.0, 1.0, 1.0), 0.9, 1.0
        gizmo.target_set_operator(PLAUSIBLE_OT_drag.bl_idname)

    def draw_prepare(self, context: Any) -> None:
        gizmo, shown = self.gizmos[0], shown_takes(context.scene).get(context.object)
        gizmo.hide = shown is None
        if shown is not None:
            take, member = shown
            end = (
                take.motions[member].positions_at(np.inf) / context.scene.unit_settings.scale_length
            )
            gizmo.matrix_basis = Matrix.Translation(end)
            gizmo.color = (MISS if take.misses else PATH)[:3]


_CLASSES = (PLAUSIBLE_OT_drag, PLAUSIBLE_GGT_handle)


def register() -> None:
    props.register_classes(_CLASSES)


def unregister() -> None:
    props.unregister_classes(_CLASSES)
