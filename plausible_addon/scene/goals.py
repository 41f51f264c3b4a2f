"""Goals and their marks."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.errors import require
from ...core.goals import Goal, GoalKind
from ...core.vectors import Floats, floats, unit, vector
from ..props import settings_of
from ..roles import is_driven
from .reading import leaders

if TYPE_CHECKING:
    from .shot import Shot

MARKED_KINDS = ("REST", "PASS", "AVOID", "HEADING")
TOUCHING_KINDS = ("TOUCH", "NEVER_TOUCH")
FLIPPING_KINDS = ("BACKFLIP", "FRONT_FLIP")
LANDING_KINDS = ("LAND", "DIVE")  # these may have a mark


def has_mark(item: Any) -> bool:
    return item.kind in MARKED_KINDS or (item.kind in LANDING_KINDS and item.target is not None)


def describe(item: Any) -> str:
    """Such as "Rest At 'Cup' on frame 120"."""
    words = [item.bl_rna.properties["kind"].enum_items[item.kind].name]
    if item.kind in MARKED_KINDS + TOUCHING_KINDS + LANDING_KINDS and item.target is not None:
        words.append(f"'{item.target.name}'")
    if item.kind == "STATE":
        words.append(f"'{item.state}'")
    if item.use_frame or item.kind == "STATE":
        words.append(f"on frame {item.frame}")
    return " ".join(words)


def read_goal(shot: "Shot", obj: Object, index: int) -> Goal:
    item = settings_of(obj).goals[index]
    label = describe(item)
    aimed = has_mark(item) or item.kind in TOUCHING_KINDS
    # A pointer to a deleted object stays set.
    require(
        not aimed or (item.target is not None and shot.scene in item.target.users_scene),
        f"The goal {label} of '{obj.name}' has no mark in the scene. Pick one, or remove the goal.",
    )
    require(
        not aimed or item.target != obj,
        f"'{obj.name}' is its own goal's mark. Pick another object.",
    )
    for other in (item.target, *leaders(item.target)) if item.kind in MARKED_KINDS else ():
        require(
            shot.is_settled_before(other, obj) or settings_of(other).role == "WATER",
            f"The mark of the goal {label} of '{obj.name}' moves with '{other.name}', whose take is "
            "not known by then. Lock that first, or pick another mark.",
        )
    timed = item.use_frame or item.kind == "STATE"
    require(
        not timed or item.frame <= shot.last_frame,
        f"The goal {label} of '{obj.name}' is after the shot's end. Move it, or lengthen the shot.",
    )
    require(
        (item.kind not in ("FACE_UP", "HEADING") or any(item.axis))
        and (not item.use_direction or any(item.direction)),
        f"The goal {label} of '{obj.name}' has no axis or direction. Give it one.",
    )
    touching = item.kind in TOUCHING_KINDS or (item.kind == "BOUNCES" and item.target is not None)
    require(
        not touching or (shot.identity(item.target) and settings_of(item.target).collides),
        f"'{obj.name}' cannot hit the object of its goal {label}. Turn that object's Collides on.",
    )
    second = shot.clock.second(item.frame)
    return Goal(
        kind=GoalKind(item.kind),
        target=shot.track(item.target) if has_mark(item) else None,
        tolerance=item.tolerance * shot.unit,
        time=second if timed else None,
        stop_on_time=timed and item.stop_on_frame,
        axis=vector(unit(floats(item.axis))),
        angle=item.angle,
        travel=vector(unit(floats(item.direction))) if item.use_direction else None,
        state=item.state,
        collider=shot.identity(item.target) if touching else 0,
        count=item.flips if item.kind in FLIPPING_KINDS else item.count,
        slack=shot.clock.second(item.frame + 0.4) - second if timed else 0.0,
        number=index,
        label=label,
    )


def owner_of(scene: Scene, mark: Object) -> Object | None:
    """The first object that has a goal at a mark."""
    aiming = (o for o in scene.objects if any(g.target == mark for g in settings_of(o).goals))
    return next(filter(is_driven, aiming), None)


def home_of(scene: Scene, obj: Object) -> Any:
    """The collection for new objects that belong with one."""
    homes = [e for e in obj.users_collection if e.library is None and e.override_library is None]
    return next((e for e in homes if e in scene.collection.children_recursive), scene.collection)


def new_mark(scene: Scene, obj: Object, location: Floats, size: float) -> Object:
    """An Empty beside the object in the Outliner. Lengths are in Blender units."""
    mark = bpy.data.objects.new(f"{obj.name} Mark", None)
    mark.empty_display_type, mark.empty_display_size = "SPHERE", size
    mark.show_in_front = True  # it may be in a cup, or down a pocket
    home_of(scene, obj).objects.link(mark)
    mark.location = location.tolist()
    return mark


def attach_mark(
    mark: Object, location: Floats, parent: Object | None, matrix: Floats, bone: str = ""
) -> None:
    """The mark is at a location whenever what it follows has the given world matrix."""
    mark.parent, mark.parent_type, mark.parent_bone = parent, "BONE" if bone else "OBJECT", bone
    mark.matrix_parent_inverse = Matrix(matrix.tolist()).inverted_safe()
    mark.location = location.tolist()


def attachment_of(mark: Object) -> tuple[Floats, Object | None, Floats, str]:
    """What `attach_mark` needs to put it back as it is now."""
    matrix = floats(mark.matrix_parent_inverse.inverted_safe())
    return floats(mark.location), mark.parent, matrix, mark.parent_bone
