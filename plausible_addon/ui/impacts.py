"""Impacts, for the edit and for sound: timeline markers and a CSV."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.props import FloatProperty

from ...core.errors import require
from ...core.files.tables import write_table
from ...core.model.motion import SEEN_BOUNCE
from ...core.model.records import MemberRecord
from ..host.props import path_argument, settings_of
from ..scene.shot import Shot
from ..storage.store import stored_takes
from ..verbs.jobs import driven_among
from .editing import chosen_path
from .layout import SidebarPanel, form
from .operators import SelectionOperator

_MARKER = "Impact: "


class Impact(NamedTuple):
    """One row of the CSV."""

    frame: float
    seconds: float  # of the finished shot, from its first frame
    object: str
    hits: str
    x: float
    y: float
    z: float
    speed: float  # m/s of approach
    strength: float  # its momentum, as a share of the hardest impact's


def impacts_of(scene: Any, objects: list[Any], slowest: float) -> list[Impact]:
    shot, stored, found = Shot(scene), stored_takes(scene), []
    names = {shot.identity(each): each.name for each in shot.objects}
    fps = scene.render.fps / scene.render.fps_base
    for obj in driven_among(objects):
        require(obj in stored, f"'{obj.name}' has no take yet. Press Solve first.")
        take = stored[obj].take
        for member in stored[obj].indices_of(obj):
            events = take.motions[member].events
            known = MemberRecord.of(take, member).partners
            partners = np.zeros(len(events), dtype=np.int64) if known is None else known
            frames, points = shot.clock.frames(events.times), events.points / shot.unit
            rows = np.column_stack([frames, points, events.speeds]).tolist()
            for (frame, x, y, z, speed), partner in zip(rows, partners.tolist(), strict=True):
                if speed >= slowest and shot.first_frame <= frame <= shot.last_frame:
                    seconds, hits = (frame - shot.first_frame) / fps, names.get(partner, "")
                    momentum = speed * settings_of(obj).mass
                    found.append(Impact(frame, seconds, obj.name, hits, x, y, z, speed, momentum))
    hardest = max((each.strength for each in found), default=1.0) or 1.0
    return sorted(each._replace(strength=each.strength / hardest) for each in found)


class _ImpactsOperator(SelectionOperator):
    slowest: FloatProperty(
        name="Slowest", description="Leave out impacts slower than this many m/s",
        default=SEEN_BOUNCE, min=0.0,
    )  # fmt: skip


class PLAUSIBLE_OT_mark_impacts(_ImpactsOperator):
    """Put a timeline marker on each impact, in place of the ones from last time"""

    bl_idname = "plausible.mark_impacts"
    bl_label = "Markers"

    def run(self, context: Any) -> None:
        objects, markers = self.chosen(context), context.scene.timeline_markers
        impacts = impacts_of(context.scene, objects, self.slowest)
        # Blender cuts a marker's name short.
        ours = {(_MARKER + each.name).encode()[:63].decode(errors="ignore") for each in objects}
        for marker in [each for each in markers if each.name in ours and each.camera is None]:
            markers.remove(marker)
        for frame, name in dict.fromkeys((round(each.frame), each.object) for each in impacts):
            markers.new(_MARKER + name, frame=frame)


class PLAUSIBLE_OT_export_impacts(_ImpactsOperator):
    """Write each impact's time, place and strength to a CSV file"""

    bl_idname = "plausible.export_impacts"
    bl_label = "Export CSV"
    bl_options = set[Any]()
    filepath: path_argument(default="impacts.csv")
    check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> None:
        impacts = impacts_of(context.scene, self.chosen(context), self.slowest)
        rows = [[e if isinstance(e, str) else round(e, 4) for e in each] for each in impacts]
        write_table(chosen_path(self, ".csv"), Impact._fields, rows)


class PLAUSIBLE_PT_impacts(SidebarPanel):
    bl_label = "Impacts"
    bl_parent_id = "PLAUSIBLE_PT_scene"

    def draw(self, context: Any) -> None:
        form(self.layout).prop(settings_of(context.scene), "impacts_on_frames")
        row = self.layout.row(align=True)
        row.operator("plausible.mark_impacts", icon="MARKER_HLT")
        row.operator("plausible.export_impacts", icon="EXPORT")
