"""A hopper's part of the sidebar, and the buttons that name its legs."""

from typing import Any

import bpy

from ....core.errors import require
from ....core.hopper.records import HopRecord
from ....core.model.miss import length_text
from ...host.props import settings_of
from ...storage.store import stored_take
from ...ui.editing import ObjectOperator, RemovingOperator
from ...ui.layout import RolePanel, fields, mark, optional, sentence


def draw_hopper(layout: Any, obj: Any) -> None:
    own, roams = settings_of(obj).hopper, not settings_of(obj).goals
    fields(layout, own, "hop", "hop_angle", *(("side", "count") if roams else ("strength",)))
    fields(layout, own, "pause", "squash")
    scene: Any = bpy.context.scene
    stored = stored_take(scene, obj)
    if stored is not None and stored.is_readable and (record := HopRecord.find(stored.take)):
        climb, stride, leap = map(length_text, record.reach.tolist())
        sentence(layout, f"It hops {climb} high and {stride} far, and can leap about {leap}.")


def draw_goal(layout: Any, goal: Any, index: int) -> bool:
    if goal.kind == "REST":
        mark(layout, goal, index)
        optional(layout, goal, "use_frame", "frame", "On Frame")
    return goal.kind == "REST"


class PLAUSIBLE_PT_hopper_style(RolePanel):
    bl_label = "Style"
    role = "HOPPER"

    def draw_settings(self, layout: Any, obj: Any) -> None:
        own = settings_of(obj).hopper
        fields(layout, own, "frequency", "damping", "leads", "lean", "forward", "turns")
        layout.prop(own, "lands_on_frames")
        optional(layout, own, "use_release_frame", "release_frame", "Starts On")


class PLAUSIBLE_PT_hopper_legs(RolePanel):
    bl_label = "Legs"
    role = "HOPPER"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and context.object.type == "ARMATURE"

    def draw_settings(self, layout: Any, obj: Any) -> None:
        own = settings_of(obj).hopper
        for index, leg in enumerate(own.legs):
            box = layout.box().column(align=True)
            row = box.row()
            row.label(text=f"Leg {index + 1}", icon="BONE_DATA")
            row.operator("plausible.remove_leg", text="", icon="X", emboss=False).index = index
            for name in ("upper", "lower", "foot"):
                box.prop_search(leg, name, obj.data, "bones")
        if own.legs:
            layout.prop(own, "crouch")
        else:
            sentence(layout, "Select each thigh in Pose Mode, and press Add Legs.")
        layout.operator("plausible.add_legs", icon="ADD")


class PLAUSIBLE_OT_add_legs(ObjectOperator):
    """Add a leg for each selected thigh, with the bones below it as its shin and foot"""

    bl_idname = "plausible.add_legs"
    bl_label = "Add Legs"

    def run(self, context: Any) -> None:
        obj, legs = context.object, settings_of(context.object).hopper.legs
        require(obj.type == "ARMATURE", f"'{obj.name}' has no bones. Select an armature.")
        named = {leg.upper for leg in legs}
        chosen = [each for each in context.selected_pose_bones or () if each.id_data == obj]
        thighs = [each for each in chosen if each.parent not in chosen and each.name not in named]
        for bone in thighs or [None]:
            leg = legs.add()
            leg.name = str(len(legs))  # overrides find an inserted item by its name
            for part in ("upper", "lower", "foot"):
                if bone is not None:
                    setattr(leg, part, bone.name)
                    bone = max(bone.children, key=lambda each: each.length, default=None)


class PLAUSIBLE_OT_remove_leg(RemovingOperator):
    """Leave these bones alone"""

    bl_idname = "plausible.remove_leg"
    bl_label = "Remove Leg"
    path, noun = "hopper.legs", "leg"
