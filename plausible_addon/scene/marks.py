"""Marks: the Empties and wire shapes that say where a goal is."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.maths.vectors import Floats, floats
from ..host.props import settings_of
from ..settings.roles import is_driven
from ..storage import ledger


def owner_of(scene: Scene, mark: Object) -> Object | None:
    """The first driven object that has a goal at a mark."""
    aiming = (o for o in scene.objects if any(g.target == mark for g in settings_of(o).goals))
    return next(filter(is_driven, aiming), None)


def home_of(scene: Scene, obj: Object) -> Any:
    """The collection for new objects that belong with `obj`."""
    homes = [e for e in obj.users_collection if e.library is None and e.override_library is None]
    return next((e for e in homes if e in scene.collection.children_recursive), scene.collection)


def new_mark(scene: Scene, obj: Object, location: Floats, size: float) -> Object:
    """Adds an Empty beside the object in the Outliner. Lengths are in Blender units."""
    mark = bpy.data.objects.new(f"{obj.name} Mark", None)
    mark.empty_display_type, mark.empty_display_size = "SPHERE", size
    mark.show_in_front = True  # it may be in a cup, or down a pocket
    home_of(scene, obj).objects.link(mark)
    mark.location = location.tolist()
    return mark


def new_wire_mark(scene: Scene, obj: Object, noun: str, lines: Floats) -> Object:
    """Adds a mesh of (lines, 2, 3) edges. With no faces, nothing can hit it and it never renders."""
    name = f"{obj.name} {noun}"
    mark = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    mark.hide_render, mark.display_type, mark.show_in_front = True, "WIRE", True
    set_wires(mark, lines)
    home_of(scene, obj).objects.link(mark)
    return mark


def set_wires(mark: Any, lines: Floats) -> None:
    points, ends = np.unique(lines.reshape(-1, 3), axis=0, return_inverse=True)
    edges = ends.reshape(-1, 2)
    mark.data.clear_geometry()
    mark.data.from_pydata(points.tolist(), edges[edges[:, 0] != edges[:, 1]].tolist(), [])


def is_wire_mark(obj: Any) -> bool:
    return obj.type == "MESH" and obj.hide_render and not len(obj.data.polygons)


def remove_mark(mark: Any) -> None:
    bpy.data.batch_remove([mark, mark.data] if mark.data else [mark])


def is_own_mark(scene: Scene, mark: Object | None) -> bool:
    """Whether a verb may move a goal's mark. A goal may also point at a cup itself, or share a mark."""
    users = sum(g.target == mark for each in scene.objects for g in settings_of(each).goals)
    return (
        mark is not None
        and (mark.type == "EMPTY" or is_wire_mark(mark))
        and mark.library is None
        and scene in mark.users_scene
        and users == 1
        and not (mark.children or mark.instance_collection or ledger.is_animated_by_hand(mark))
    )


def attach_mark(
    mark: Object, location: Floats, parent: Object | None, matrix: Floats, bone: str = ""
) -> None:
    """Parents a mark so that it is at `location` when its parent has the world matrix `matrix`."""
    mark.parent, mark.parent_type, mark.parent_bone = parent, "BONE" if bone else "OBJECT", bone
    mark.matrix_parent_inverse = Matrix(matrix.tolist()).inverted_safe()
    mark.location = location.tolist()


def attachment_of(mark: Object) -> tuple[Floats, Object | None, Floats, str]:
    """The arguments with which `attach_mark` would put a mark back as it is now."""
    matrix = floats(mark.matrix_parent_inverse.inverted_safe())
    return floats(mark.location), mark.parent, matrix, mark.parent_bone
