"""A puppet's part of the sidebar."""

from typing import Any

import bpy
import numpy as np

from ....core.puppet.records import ControlChangeRecord, OutcomeRecord
from ...host.props import settings_of
from ...storage.store import stored_take
from ...ui.layout import RolePanel, SidebarMenu, SidebarPanel, fields, form, optional, sentence
from .library import gallery, own_stunts


def draw_puppet(layout: Any, obj: Any) -> None:
    own = settings_of(obj).puppet
    fields(layout, own, "figure", *("figure_file",) * (own.figure == "FILE"))
    fields(layout, own, "speed", "speed_range", "forward")
    if not settings_of(obj).is_property_set("mass"):
        sentence(layout, "It weighs what its figure does until you set its Mass.")


def draw_goal(layout: Any, goal: Any) -> bool:
    if goal.kind in ("BACKFLIP", "FRONT_FLIP"):
        layout.prop(goal, "flips")
    elif goal.kind in ("LAND", "DIVE"):
        layout.prop(goal, "target", text="Near")
        fields(layout, goal, *("tolerance",) * (goal.target is not None))
        if goal.kind == "DIVE":
            layout.prop(goal, "angle")
        else:
            optional(layout, goal, "use_frame", "frame", "Up Until Frame")
    elif goal.kind == "REST":
        fields(layout, goal, "target", "tolerance")
        optional(layout, goal, "use_frame", "frame", "By Frame")
    else:
        return False
    return True


class PLAUSIBLE_MT_stunts(SidebarMenu):
    bl_label = "Stunts"

    def draw(self, context: Any) -> None:
        layout, figure = self.layout, settings_of(context.object).puppet.figure
        for name, stunt in gallery().items():
            if figure in (stunt.figure, "FILE"):
                label = name.replace("_", " ").capitalize()
                layout.operator("plausible.load_stunt", text=label).stunt = name
        for path in own_stunts():
            button = layout.operator("plausible.load_stunt", text=path.stem, icon="USER")
            button.filepath = str(path)
        layout.separator()
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("plausible.save_stunt", text="Save...", icon="FILE_TICK")
        layout.operator("plausible.load_stunt", text="Load...", icon="FILEBROWSER")


class PLAUSIBLE_PT_puppet_run(RolePanel):
    bl_label = "Run"
    bl_parent_id = "PLAUSIBLE_PT_main"
    bl_options = set()
    role = "PUPPET"

    def draw_settings(self, layout: Any, obj: Any) -> None:
        own, row = settings_of(obj).puppet, layout.row(align=True)
        row.scale_y = 1.3
        row.operator("plausible.perform", icon="REC")
        row.operator("plausible.perform", text="Take Over").take_over = True
        row = layout.row(align=True)
        row.menu("PLAUSIBLE_MT_stunts")
        row.operator("plausible.edit_run")
        fields(layout, own, "tempo", "run", *("crouch", "lean") * (own.run is None))
        scene: Any = bpy.context.scene
        stored = stored_take(scene, obj)
        if stored is None or not stored.is_readable:
            return
        summary = OutcomeRecord.of(stored.take).summary
        solved = ControlChangeRecord.find(stored.take)
        if solved and (change := np.abs(solved.change).max()):
            summary += f" Solve moved its crouch or lean by up to {change:.0%}."
        if solved and solved.speed is not None:
            summary += f" It sets off at {solved.speed:.1f} m/s."
        sentence(layout, summary.strip())


class PLAUSIBLE_PT_puppet_set(RolePanel):
    bl_label = "Terrain and Props"
    role = "PUPPET"

    def draw_settings(self, layout: Any, obj: Any) -> None:
        fields(layout, settings_of(obj).puppet, "terrain", "water", "loose", "spray")


class PLAUSIBLE_PT_puppet_body(RolePanel):
    bl_label = "Body"
    role = "PUPPET"

    def draw_settings(self, layout: Any, obj: Any) -> None:
        own = settings_of(obj).puppet
        optional(layout, own, "use_release_frame", "release_frame", "Sets Off On")
        fields(layout, own, "size", "strength", "binding", "wobble", "substeps")


class PLAUSIBLE_PT_puppet_bones(RolePanel):
    bl_label = "Bone Map"
    role = "PUPPET"

    def draw_settings(self, layout: Any, obj: Any) -> None:
        if obj.type != "ARMATURE":
            hint = "Bake makes a dressed armature. To use your own, make that the puppet."
            sentence(layout, hint)
            return
        layout.operator("plausible.map_bones", icon="BONE_DATA")
        for item in settings_of(obj).puppet.bones:
            layout.prop_search(item, "bone", obj.data, "bones", text=item.name, translate=False)


class PLAUSIBLE_PT_puppet_prop(SidebarPanel):
    bl_label = "Puppet's Prop"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        puppets = [each.members[0].object for each in settings_of(context.scene).takes]
        homes = [settings_of(each).puppet.loose for each in puppets if each not in (None, obj)]
        return any(obj in each.all_objects[:] for each in homes if each is not None)

    def draw(self, context: Any) -> None:
        layout, settings = form(self.layout), settings_of(context.object)
        layout.prop(settings, "mass")
        if not settings.is_property_set("mass"):
            sentence(layout, "It weighs as an empty crate would until you set its Mass.")
        layout.prop(settings.surface, "friction")
        layout.prop(settings.puppet, "breaks_at")
