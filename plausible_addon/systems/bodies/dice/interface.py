"""Adding props, and choosing the face that must be up."""

from typing import Any

import numpy as np
from bpy.props import EnumProperty, IntProperty

from .....core.errors import require
from .....core.maths import rotations
from .....core.maths.vectors import Floats, dot, floats
from .....core.work import Work
from ....building.stage import Stage
from ....host.props import settings_of
from ....scene.shot import Shot
from ....scene.transforms import decompose
from ....ui.base_operators import ReportingOperator
from ....ui.layout import optional
from ....ui.picking import PickingOperator
from ....verbs.jobs import job_of
from ....verbs.sketch import CHOICE, Sketch
from .numbers import direction_of, directions_of, number_along
from .objects import KINDS, add_prop

_KINDS = [(each, each.title(), "", number) for number, each in enumerate(KINDS)]


class PLAUSIBLE_OT_add_prop(ReportingOperator):
    """Add a die, a coin, a box or a bottle at the 3D cursor, at its real size"""

    bl_idname = "plausible.add_prop"
    bl_label = "Die or Prop"
    kind: EnumProperty(name="Kind", items=_KINDS, default="D6")

    def run(self, context: Any) -> None:
        stage = Stage.at_cursor(context.scene, self.kind.title())
        stage.select(add_prop(stage, self.kind, (0, 0, 0.2)))


class PLAUSIBLE_OT_pick_face(PickingOperator):
    """Choose the face that must end up on top"""

    bl_idname = "plausible.pick_face"
    bl_label = "Pick Face"
    hint = "Click the face that must end up on top"
    answer = "number"
    index: IntProperty(
        name="Goal",
        description="Which goal; the first Face Up or a new one if -1",
        default=-1,
        options={"SKIP_SAVE"},
    )
    number: IntProperty(
        name="Number", description="On a generated die; 1 is heads", min=1, options={"SKIP_SAVE"}
    )
    _axis: Any = None

    def guide(self, context: Any) -> Work[Sketch]:
        obj, shot, sketch = context.object, Shot(context.scene), Sketch()
        job = yield from job_of(shot, obj)
        body = job.setup.bodies[job.members.index(obj)]
        require(body.hull, f"'{obj.name}' is a sphere, which has no faces. Set its Shape to Hull.")
        now = decompose(floats(obj.matrix_world), obj.name)
        self._solid, self._frame = body.hull.solid, rotations.to_matrix(now.orientations)
        self._centre = now.positions * shot.unit + self._frame @ body.pivot
        edges = self._solid.vertices[self._solid.edges]
        sketch.lines(self._centre + 1.01 * edges @ self._frame.T, CHOICE)
        return sketch

    def picked(self, context: Any, origin: Floats, direction: Floats) -> bool:
        """A ray enters a convex solid through the last of its front planes."""
        normals = self._solid.normals @ self._frame.T
        closing = normals @ direction
        distances = (self._solid.offsets - dot(normals, origin - self._centre)) / (closing + 1e-30)
        face = np.where(closing < 0, distances, -np.inf).argmax()
        self._axis = self._solid.normals[face]
        return bool(distances[face] <= distances[closing > 0].min())

    def work(self, context: Any) -> Work[list[str]]:
        goals = settings_of(context.object).goals
        axis = direction_of(context.object, self.number) if self._axis is None else self._axis
        require(self.index < len(goals), f"'{context.object.name}' has no goal {self.index}.")
        yield 1.0
        existing = (each for each in goals if each.kind == "FACE_UP")
        own = goals[self.index] if self.index >= 0 else next(existing, None) or goals.add()
        own.kind, own.axis = "FACE_UP", axis
        return []


def draw_face_goal(layout: Any, obj: Any, index: int) -> bool:
    goal, count = settings_of(obj).goals[index], len(directions_of(obj))
    if goal.kind != "FACE_UP":
        return False
    if not count:
        layout.operator("plausible.pick_face", icon="EYEDROPPER").index = index
        return False
    grid = layout.grid_flow(row_major=True, columns=min(count, 5 + (count % 6 == 0)), align=True)
    chosen = number_along(obj, goal.axis)
    for number in range(1, count + 1):
        text = ("Heads", "Tails")[number - 1] if count == 2 else str(number)
        button = grid.operator("plausible.pick_face", text=text, depress=number == chosen)
        button.index, button.number = index, number
    optional(layout, goal, "use_frame", "frame", "By Frame")
    return True
