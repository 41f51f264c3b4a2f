"""The Pool Shot panel and its operators."""

from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.props import EnumProperty, FloatVectorProperty

from .....core.bodies.records import BodyRecord
from .....core.geometry.placing import on_plane
from .....core.maths.vectors import floats
from .....core.work import Work
from ....building.stage import Stage
from ....host.lazy import LazyModule
from ....host.props import settings_of
from ....scene.shot import Shot
from ....storage.store import stored_take
from ....ui.base_operators import DrivenOperator, ReportingOperator
from ....ui.layout import RolePanel, fields
from ....ui.picking import PickingOperator
from ....verbs.sketch import Sketch

if TYPE_CHECKING:
    from . import furnishing, shots
else:
    furnishing = LazyModule(".furnishing", __package__)
    shots = LazyModule(".shots", __package__)

_POCKET = (1.0, 0.8, 0.25, 1.0)


class PLAUSIBLE_OT_add_pool_table(ReportingOperator):
    """Add a regulation seven-foot table at the 3D cursor, with a cue ball and a rack"""

    bl_idname = "plausible.add_pool_table"
    bl_label = "Pool Table"
    rack: EnumProperty(
        name="Rack",
        items=(
            ("NINE", "Nine-Ball", "", 9),
            ("EIGHT", "Eight-Ball", "", 15),
            ("NONE", "Cue Ball Only", "", 0),
        ),
        default="NINE",
    )

    def run(self, context: Any) -> None:
        stage = Stage.at_cursor(context.scene, "Pool Table")
        furnishing.add_table(stage)
        stage.select(furnishing.add_rack(stage, {"NINE": 9, "EIGHT": 15, "NONE": 0}[self.rack])[0])


class PLAUSIBLE_OT_choose_pocket(PickingOperator):
    """Click the pocket that the ball must drop in"""

    bl_idname = "plausible.choose_pocket"
    bl_label = "Choose Pocket"
    hint = "Click a pocket"
    location: FloatVectorProperty(
        name="Location",
        description="From a script: a place near the pocket",
        subtype="TRANSLATION",
        options={"SKIP_SAVE"},
    )

    def work(self, context: Any) -> Work[list[str]]:
        shot = Shot(context.scene)
        yield from shots.choose_pocket(shot, context.object, floats(self.location) * shot.unit)
        return []

    def guide(self, context: Any) -> Work[Sketch]:
        self._table = yield from shots.table_of(Shot(context.scene), context.object)
        sketch = Sketch()
        plane, pockets = self._table.plane, self._table.pockets
        centres = plane.point(np.array([each.mouth for each in pockets]))
        sketch.rings(
            centres + self._table.radius * plane.up,
            plane.up + 0 * centres,
            2.5 * self._table.radius,
            _POCKET,
        )
        return sketch

    def picked(self, context: Any, origin: Any, direction: Any) -> bool:
        plane = self._table.plane
        place = on_plane(origin, direction, plane.height * plane.up, plane.up)
        if place is not None:
            self.location = place / context.scene.unit_settings.scale_length
        return place is not None


class PLAUSIBLE_OT_find_shots(DrivenOperator):
    """Search backwards from the goal for every way of striking this ball, and list them under Takes"""

    bl_idname = "plausible.find_shots"
    bl_label = "Find Shots"

    def work(self, context: Any) -> Work[list[str]]:
        return shots.find_shots(context.scene, context.object)


class PLAUSIBLE_PT_pool(RolePanel):
    bl_label = "Pool Shot"
    bl_parent_id = "PLAUSIBLE_PT_takes"
    role = "BODY"

    @classmethod
    def poll(cls, context: Any) -> bool:
        """Not for dice and other hulls."""
        if not super().poll(context):
            return False
        stored = stored_take(context.scene, context.object)
        return not (
            stored
            and stored.is_readable
            and BodyRecord.of(stored.take, stored.member).hull_edges is not None
        )

    def draw_settings(self, layout: Any, obj: Any) -> None:
        pool = settings_of(obj).pool
        layout.prop(pool, "ball")
        row = layout.row(align=True)
        row.operator("plausible.choose_pocket")
        row.operator("plausible.find_shots")
        fields(layout, pool, "cushions", "speed", "cut", "combinations", "remarkable", "count")


CLASSES = (
    PLAUSIBLE_OT_add_pool_table,
    PLAUSIBLE_OT_choose_pocket,
    PLAUSIBLE_OT_find_shots,
    PLAUSIBLE_PT_pool,
)
