"""The legs that the animator has named on an armature."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ....core.errors import SetupError, require
from ....core.hopper.leg_ik import Leg
from ....core.maths.vectors import Floats, floats, norm
from ...host.evaluation import depsgraph_of
from ...host.props import settings_of
from ...scene import reading
from ...scene.shot import Shot
from ...scene.visibility import shown
from ...storage import ledger


@dataclass(frozen=True, eq=False)
class RigLeg:
    names: tuple[str, ...]  # of the thigh, the shin and any foot
    parent: str  # the bone that it hangs from, or ""
    leg: Leg


def read_legs(obj: Any) -> list[RigLeg]:
    if obj.type != "ARMATURE":
        return []
    require(obj.mode != "EDIT", f"'{obj.name}' is in Edit Mode. Leave it first.")
    legs = [_read_leg(obj, item, n) for n, item in enumerate(settings_of(obj).hopper.legs, 1)]
    names = [name for each in legs for name in each.names]
    for each in legs:
        above = obj.data.bones[each.names[0]].parent_recursive
        shared = [name for name in each.names if names.count(name) > 1]
        shared += [bone.name for bone in above if bone.name in names]
        if shared:
            fault = f"Two legs of '{obj.name}' share the bone '{shared[0]}'."
            raise SetupError(f"{fault} Give each its own.")
    return legs


def hip_changes(shot: Shot, obj: Any, legs: Sequence[RigLeg], frames: Floats) -> Floats:
    """Returns (legs, frames, 4, 4): how the animator's pose moves what each leg hangs from."""

    def posed(depsgraph: Any) -> Floats:
        bones = obj.evaluated_get(depsgraph).pose.bones
        parents = [bones.get(each.parent) for each in legs]
        return floats(
            [e.matrix @ e.bone.matrix_local.inverted() if e else np.eye(4) for e in parents]
        )

    if obj.animation_data is None or not ledger.is_animated_by_hand(obj):
        with shown(shot.scene, [obj]):
            return np.repeat(posed(depsgraph_of(shot.scene))[:, None], len(frames), axis=1)
    key = ("hips", obj.session_uid, frames[0], len(frames), *(each.parent for each in legs))
    playing = reading.play(shot.scene, [obj], frames, posed)
    return np.stack(shot.remember_playback(key, playing), axis=1)


def _read_leg(obj: Any, item: Any, number: int) -> RigLeg:
    names = (item.upper, item.lower, *[item.foot] * bool(item.foot))
    label = f"Leg {number} of '{obj.name}'"
    for name, part in zip(names, ("thigh", "shin", "foot"), strict=False):
        require(
            name in obj.data.bones,
            f"{label} has no bone {repr(name) + ' ' if name else ''}for its {part}. "
            "Pick one under Legs, or remove the leg.",
        )
    bones = [obj.data.bones[name] for name in names]
    for above, below in pairwise(bones):
        require(
            above in below.parent_recursive and below.use_inherit_rotation,
            f"In {label[0].lower()}{label[1:]}, '{below.name}' does not follow '{above.name}'. "
            "Pick bones of one chain, from the hip down.",
        )
    hip, knee = (floats(each.head_local) for each in bones[:2])
    ankle = floats(bones[2].head_local if item.foot else bones[1].tail_local)
    require(
        min(norm(knee - hip), norm(ankle - knee)) > 1e-3 * bones[0].length,
        f"{label} has two joints in one place. Pick bones of one chain, from the hip down.",
    )
    axes = floats([each.matrix_local for each in bones])[:, :3, :3]
    parent = bones[0].parent
    return RigLeg(names, parent.name if parent else "", Leg(hip, knee, ankle, axes))
