"""The dressed armature of a figure, and which bones of another rig play its parts."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.errors import require
from ....core.maths.vectors import Floats, floats, norm
from ....core.puppet.figure import Bone, PuppetFigure
from ....core.puppet.playback import capsule_shape
from ...building import rigging
from ...building.stage import Point, Stage
from ...host.props import settings_of

# From X forward to -Y forward, as characters face.
_FACING = np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])
# What rigs call each part, best first, without prefixes, sides and punctuation.
_NAMES = {
    "torso": ("torso", "hips", "pelvis", "spine", "body"),
    "head": ("head",),
    "arm": ("upperarmfk", "upperarm", "arm"),
    "thigh": ("thighfk", "thigh", "upleg", "upperleg"),
    "shin": ("shinfk", "shin", "calf", "lowerleg", "leg"),
    "foot": ("footfk", "foot"),
}
LEG = ("thigh.L", "shin.L", "foot.L")
_SIDE = re.compile(r"left|right|(?<![a-z])[lr](?![a-z])")


def joints_of(bones: Sequence[Bone]) -> list[rigging.Bone]:
    def point(flat: complex, aside: float) -> Point:
        return (np.array([flat.real, aside, flat.imag]) @ _FACING).tolist()

    return [
        rigging.Bone(e.name, point(e.head, e.aside), point(e.tail, e.aside), e.parent)
        for e in bones
    ]


def add_rig(
    stage: Stage, name: str, bones: Sequence[Bone], location: Point = (0, 0, 0), preset: str = ""
) -> Any:
    parts = []
    for bone in bones:
        for capsule in bone.capsules:
            vertices, triangles = capsule_shape(bone, capsule)
            parts.append(rigging.Part(bone.name, (vertices @ _FACING, triangles), capsule.colour))
    return rigging.build_rig(stage, name, joints_of(bones), parts, location, preset)


def read_bone_map(obj: Any, figure: PuppetFigure) -> dict[Bone, str]:
    if obj.type != "ARMATURE":
        return {}
    found: dict[Bone, str] = {}
    for bone in figure.bones:
        if name := _mapped_bone(obj, bone.name):
            missing = f"'{obj.name}' has no bone '{name}' for its {bone.name}."
            require(name in obj.data.bones, f"{missing} Correct its Bone Map.")
            twice = f"'{obj.name}' uses the bone '{name}' twice."
            require(name not in found.values(), f"{twice} Correct its Bone Map.")
            found[bone] = name
    require(
        any(bone.name == "torso" for bone in found),
        f"'{obj.name}' has no bone for its torso. Fill in its Bone Map, under Settings.",
    )
    return found


def leg_ratio(obj: Any, figure: PuppetFigure) -> float | None:
    """Returns the length of an armature's left leg, in its own units, for each metre of the figure's."""
    joints = {each.name: each.head for each in figure.bones}
    if obj.type != "ARMATURE" or not set(LEG) <= set(joints):
        return None
    bones = [obj.data.bones.get(_mapped_bone(obj, each)) for each in LEG]
    if None in bones[:2]:
        return None
    ankle = bones[1].tail_local if bones[2] is None else bones[2].head_local
    spans = np.diff([bones[0].head_local, bones[1].head_local, ankle], axis=0)
    length = np.linalg.norm(spans, axis=1).sum()
    return float(length / max(np.abs(np.diff([joints[each] for each in LEG])).sum(), 1e-6))


def faces_along(rig: Any, left: Floats) -> bool:
    """Whether its left thigh is on that side of its right one, or it has no such bones."""
    thighs = [rig.data.bones.get(_mapped_bone(rig, each)) for each in ("thigh.L", "thigh.R")]
    if None in thighs:
        return True
    apart = floats(thighs[0].head_local - thighs[1].head_local)
    return bool(apart @ left >= 0.5 * norm(apart))


def leg_carriers(rig: Any, parts: dict[Bone, str]) -> list[str]:
    """Returns the unmapped bones between the torso and the thighs, and the controls that those copy."""
    bones, mapped = rig.pose.bones, {bone.name: name for bone, name in parts.items()}
    torso = bones[mapped["torso"]]
    thighs = [bones[name] for part, name in mapped.items() if part.startswith("thigh")]
    between = [e for own in thighs for e in own.parent_recursive if torso in e.parent_recursive]
    copied = [
        bones.get(each.subtarget)
        for bone in between
        for each in bone.constraints
        if each.type == "COPY_TRANSFORMS" and each.target == rig
    ]
    found = (e.name for e in (*between, *copied) if e and torso in e.parent_recursive)
    mechanism = ("MCH-", "ORG-", "DEF-")
    return [
        e for e in dict.fromkeys(found) if e not in mapped.values() and not e.startswith(mechanism)
    ]


def _mapped_bone(rig: Any, part: str) -> str:
    """A part that is not in the map is played by a bone of its own name, if there is one."""
    item = settings_of(rig).puppet.bones.get(part)
    return item.bone if item is not None else part * (part in rig.data.bones)


def guess_bone_map(rig: Any, figure: PuppetFigure) -> dict[str, str]:
    """Guesses by the names that Rigify, Mixamo and game engines use. Unknown parts are left empty."""
    known = {_part_and_side(each.name): each.name for each in reversed(rig.data.bones)}
    guesses = {}
    for bone in figure.bones:
        part, side = _part_and_side(bone.name)
        found = [known[each, side] for each in _NAMES.get(part, (part,)) if (each, side) in known]
        guesses[bone.name] = found[0] if found else ""
    return guesses


def _part_and_side(name: str) -> tuple[str, str]:
    name = name.rpartition(":")[2].lower().removeprefix("def-")
    side = _SIDE.search(name)
    return re.sub(r"[\W_]", "", _SIDE.sub("", name)), side[0][0] if side else ""
