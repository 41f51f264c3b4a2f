"""A body is one rigid shape. This names whatever in the scene says otherwise."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....core.errors import require
from ...host.props import settings_of
from ...scene import reading
from ...scene.assemblies import owner_of
from ...scene.colliders import deforms
from ...scene.shot import Shot
from ...storage import ledger

# Of each modifier that shapes a mesh by where another object is, the setting that holds that object
_SHAPERS = {
    "ARMATURE": "object", "ARRAY": "offset_object", "BOOLEAN": "object", "CURVE": "object",
    "HOOK": "object", "LATTICE": "object", "MIRROR": "mirror_object", "SHRINKWRAP": "target",
}  # fmt: skip
_KEEP_THE_SHAPE = ("SUBSURF", "MULTIRES", "BEVEL", "WEIGHTED_NORMAL", "TRIANGULATE", "EDGE_SPLIT")
_RIGID_SCALE = 1e-3  # the share by which a scale may change


def parts_of(shot: Shot, obj: Object) -> list[Object]:
    return [obj, *shot.assemblies.get(obj, ())]


def require_carried_shapers(shot: Shot, obj: Object) -> None:
    """A bake would take the mesh away from what shapes it, and so mangle it."""
    for part in parts_of(shot, obj):
        for modifier in (each for each in part.modifiers if each.show_viewport):
            other = getattr(modifier, _SHAPERS.get(modifier.type, ""), None)
            if other is None or other == obj or _is_at_rest(other):
                continue
            is_above = other in reading.transform_sources(obj)
            cure = f"Give the role to '{other.name}'" if is_above else "Parent that to it"
            require(
                obj in reading.transform_sources(other),
                f"'{part.name}' is shaped by '{other.name}', which would stay behind. {cure}, or "
                f"apply the modifier '{modifier.name}'.",
            )


def ignored_changes(shot: Shot, obj: Object, release: int) -> Iterator[str]:
    for part in parts_of(shot, obj):
        if deforms(shot, part):
            yield f"'{part.name}' changes shape, but collides as it is on frame {release}."
        yield from unseen_modifiers(part)
    if ledger.is_animated_by_hand(obj) and not settings_of(obj).body.use_end_frame:
        stretches = shot.source(obj, np.linspace(release, shot.last_frame, 4).tolist()).stretches
        if np.ptp(stretches, axis=0).max() > _RIGID_SCALE * np.abs(stretches).max():
            yield f"'{obj.name}' keeps the scale that it has on frame {release}, despite its keys."


def unseen_modifiers(obj: Any) -> Iterator[str]:
    for each in obj.modifiers:
        if each.show_render and not each.show_viewport and each.type not in _KEEP_THE_SHAPE:
            yield (
                f"'{obj.name}' collides without its modifier '{each.name}'. Show that in the viewport."
            )


def unmet_rigid_bodies(shot: Shot) -> list[str]:
    """Names the first of Blender's own that has no role."""
    unmet = [
        each.name
        for each in shot.scene.objects
        if each.rigid_body and settings_of(each).role == "NONE" and not owner_of(each)
    ]
    cure = "Give it one, or use Adopt Rigid Bodies"
    return [
        f"Bodies pass through the rigid body '{e}', which has no role. {cure}." for e in unmet[:1]
    ]


def _is_at_rest(obj: Any) -> bool:
    """Whether it is a rig that has no pose, and so bends nothing."""
    if obj.pose is None or obj.data.pose_position == "REST":
        return obj.pose is not None
    is_posed = any(each.matrix_basis != Matrix() or each.constraints for each in obj.pose.bones)
    return not (is_posed or ledger.is_animated_by_hand(obj))
