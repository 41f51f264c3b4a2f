"""Operators that add, copy and order goals, and that place ghosts."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty

from ...core.errors import require
from ...core.goals.kinds import GoalKind
from ..host.props import settings_of
from ..scene.ghosts import pose_goal_of
from ..scene.goals import moment_above
from ..scene.marks import owner_of
from ..settings.axes import AXES, axis_choice
from ..settings.common import GOAL_ITEMS
from ..settings.roles import is_driven, unlocked
from ..verbs.directing import directing
from ..verbs.registry import system_of
from .editing import ObjectOperator


def _to_selected() -> Any:
    return BoolProperty(
        name="All Selected", description="Not only the active object", options={"SKIP_SAVE"}
    )


def _can_have(obj: Any, kind: str) -> bool:
    system = system_of(obj)
    return system is not None and kind in system.goal_kinds


def _others(context: Any, kind: str) -> list[Any]:
    """Returns the other selected objects that can be given a kind of goal."""
    selected = (each for each in context.view_layer.objects.selected if each != context.object)
    free = (each for each in selected if each.library is None and not settings_of(each).locked)
    return [each for each in free if _can_have(each, kind)]


def _posed(context: Any, to_selected: bool) -> list[Any]:
    """Returns the bodies to pose. A selected ghost stands for its object."""
    obj = context.object
    obj = obj if is_driven(obj) else owner_of(context.scene, obj) or obj
    require(_can_have(obj, "POSE"), f"'{obj.name}' is not a body. Choose what it is first.")
    return list(dict.fromkeys([unlocked(obj), *(_others(context, "POSE") if to_selected else ())]))


class PLAUSIBLE_OT_add_goal(ObjectOperator):
    """Add a goal. A mark starts on the path, so nothing changes until you move it"""

    bl_idname = "plausible.add_goal"
    bl_label = "Add Goal"
    kind: EnumProperty(name="Goal", items=GOAL_ITEMS)
    to_selected: _to_selected()

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return GoalKind[properties.kind].traits.description

    def run(self, context: Any) -> list[str]:
        others = _others(context, self.kind) if self.to_selected else []
        with directing(context.scene) as director:
            director.add([context.object, *others], GoalKind[self.kind])
        return director.warnings


class GoalOperator(ObjectOperator):
    index: IntProperty(name="Goal", min=0)

    def goal(self, obj: Any) -> Any:
        goals = settings_of(obj).goals
        require(self.index < len(goals), f"'{obj.name}' has no goal {self.index}.")
        return goals[self.index]


class PLAUSIBLE_OT_copy_goal(GoalOperator):
    """Give the other selected objects this goal, with its settings"""

    bl_idname = "plausible.copy_goal"
    bl_label = "Copy to Selected"

    def run(self, context: Any) -> list[str]:
        goal = self.goal(context.object)
        others = _others(context, goal.kind)
        require(
            others,
            f"Nothing else that is selected can have this goal of '{context.object.name}'. "
            "Select some unlocked objects of its kind first.",
        )
        with directing(context.scene) as director:
            director.copy(goal, others)
        return director.warnings


class PLAUSIBLE_OT_move_goal(GoalOperator):
    """Trade places with the goal above. Goals that are in order stay so"""

    bl_idname = "plausible.move_goal"
    bl_label = "Move Goal Up"

    def run(self, context: Any) -> None:
        obj = unlocked(context.object)
        goals, own = settings_of(obj).goals, self.goal(obj)
        require(self.index, f"That goal of '{obj.name}' is at the top already.")
        if moment_above(obj, self.index) == self.index - 1:
            above = goals[self.index - 1]
            own.after_previous, above.after_previous = above.after_previous, own.after_previous
        goals.move(self.index, self.index - 1)


class PLAUSIBLE_OT_face_camera(ObjectOperator):
    """Make it come to rest upright, with its front to the camera"""

    bl_idname = "plausible.face_camera"
    bl_label = "Face the Camera"
    bl_options = {"REGISTER", "UNDO"}
    front: axis_choice("Front", "The object's own axis that must point at the camera")
    to_selected: _to_selected()

    def run(self, context: Any) -> list[str]:
        objects = _posed(context, self.to_selected)
        with directing(context.scene) as director:
            for obj in objects:
                director.face_camera(obj, AXES[self.front])
        return director.warnings


class PLAUSIBLE_OT_seat_ghost(ObjectOperator):
    """Stand the ghost on the collider below it, or make a new one if it is gone"""

    bl_idname = "plausible.seat_ghost"
    bl_label = "Seat the Ghost"
    to_selected: _to_selected()

    def run(self, context: Any) -> list[str]:
        first, *others = _posed(context, self.to_selected)
        with directing(context.scene) as director:
            for obj in (first, *(each for each in others if pose_goal_of(each) is not None)):
                director.seat(obj)
        return director.warnings
