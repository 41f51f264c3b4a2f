"""Generated characters: an armature, with one mesh whose parts each follow a bone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...core.geometry import shapes
from ...core.maths.vectors import Floats, floats
from ..host.evaluation import layer_of
from .stage import Point, Stage


@dataclass(frozen=True)
class Bone:
    name: str
    head: Point  # metres, in the armature's space
    tail: Point
    parent: str = ""


@dataclass(frozen=True, eq=False)
class Part:
    bone: str
    shape: shapes.Mesh
    colour: Point  # hashable, so that parts of one colour share a material


@dataclass(frozen=True, eq=False)
class RestingBone:
    matrix: Floats  # (4, 4) in the armature's space
    ancestors: list[str]  # from its parent up
    rotation_mode: str = "QUATERNION"


def rest_pose_of(rig: Any) -> dict[str, RestingBone]:
    pose = {}
    for each in rig.pose.bones:
        above = [bone.name for bone in each.parent_recursive]
        pose[each.name] = RestingBone(floats(each.bone.matrix_local), above, each.rotation_mode)
    return pose


def rest_pose_for(bones: Sequence[Bone], unit: float) -> dict[str, RestingBone]:
    """Returns the rest pose of the rig that `build_rig` would make."""
    pose: dict[str, RestingBone] = {}
    for each in bones:
        head, tail, matrix = floats(each.head), floats(each.tail), np.eye(4)
        matrix[:3, :3] = floats(bpy.types.Bone.MatrixFromAxisRoll((tail - head).tolist(), 0.0))
        matrix[:3, 3] = head / unit
        above = [each.parent, *pose[each.parent].ancestors] if each.parent in pose else []
        pose[each.name] = RestingBone(matrix, above)
    return pose


def build_rig(
    stage: Stage, name: str, bones: Sequence[Bone], parts: Sequence[Part],
    location: Point = (0, 0, 0), preset: str = "",
) -> Any:  # fmt: skip
    """Returns the armature. Parents come before their children in `bones`."""
    rig = stage.add(name, bpy.data.armatures.new(name), location, preset)
    rig.data.display_type = "STICK"
    stage.select(rig)
    layer = layer_of(stage.scene)
    with bpy.context.temp_override(scene=stage.scene, view_layer=layer, active_object=rig):
        bpy.ops.object.mode_set(mode="EDIT")
        for each in bones:
            bone = rig.data.edit_bones.new(each.name)
            bone.head, bone.tail = Vector(each.head) / stage.unit, Vector(each.tail) / stage.unit
            bone.parent = rig.data.edit_bones.get(each.parent)
        bpy.ops.object.mode_set(mode="OBJECT")
    _add_skin(stage, rig, parts)
    return rig


def _add_skin(stage: Stage, rig: Any, parts: Sequence[Part]) -> None:
    pieces = [shapes.welded(each.shape) for each in parts]
    vertices, triangles = shapes.join(pieces)
    mesh: Any = bpy.data.meshes.new(f"{rig.name} Skin")
    mesh.from_pydata((vertices / stage.unit).tolist(), [], triangles.tolist(), shade_flat=False)
    mesh.set_sharp_from_angle(angle=np.radians(70))
    colours = list(dict.fromkeys(each.colour for each in parts))
    for colour in colours:
        mesh.materials.append(stage.material(rig.name, colour))
    slots = np.repeat([colours.index(e.colour) for e in parts], [len(e[1]) for e in pieces])
    mesh.polygons.foreach_set("material_index", slots.astype(np.int32))
    skin = stage.add(mesh.name, mesh)
    skin.parent, skin.location = rig, (0, 0, 0)
    owners = np.repeat([each.bone for each in parts], [len(each[0]) for each in pieces])
    for bone in dict.fromkeys(each.bone for each in parts):
        skin.vertex_groups.new(name=bone).add(np.flatnonzero(owners == bone).tolist(), 1, "REPLACE")
    skin.modifiers.new("Armature", "ARMATURE").object = rig
