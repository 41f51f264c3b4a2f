"""A frog and its rig. It is 15 cm long, sits on the origin, and faces along -Y."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ....core.geometry.shapes import blob, limb
from ....core.maths.vectors import Floats, floats
from ...building.rigging import Bone, Part, build_rig
from ...building.stage import Point, Stage
from ...host.props import settings_of

_SKIN, _SPOTS, _BELLY = (0.2, 0.5, 0.03), (0.05, 0.2, 0.02), (0.85, 0.82, 0.45)
_TOES, _IRIS, _BLACK = (0.9, 0.4, 0.04), (0.95, 0.7, 0.12), (0.01, 0.01, 0.01)
_CM = 0.01

# Of its left side, in centimetres: the hip, knee, ankle and toe; the radii at the first three.
_LIMBS = {
    ("Thigh", "Shin", "Foot"): (
        [(2.2, 4.6, 3.2), (5.6, -0.6, 4.0), (4.0, 5.2, 0.7), (6.0, 0.6, 0.3)],
        (1.9, 1.15, 0.6),
    ),
    ("Arm", "Forearm", "Hand"): (
        [(2.7, -2.6, 5.0), (4.1, -2.0, 2.7), (3.2, -4.0, 0.5), (2.9, -5.0, 0.3)],
        (0.9, 0.65, 0.45),
    ),
}


def build_frog(stage: Stage, location: Point) -> Any:
    """Returns the armature, with the preset Frog and its legs named."""
    bones, parts = [Bone("Body", (0, 0.05, 0.03), (0, -0.05, 0.07))], _body()
    legs = []
    for suffix, side in (("L", 1.0), ("R", -1.0)):
        parts += _eye(side)
        for kinds, (places, radii) in _LIMBS.items():
            names = [f"{each}.{suffix}" for each in kinds]
            joints = floats(places) * (side, 1, 1) * _CM
            for index, (name, parent) in enumerate(zip(names, ["Body", *names], strict=False)):
                bones.append(Bone(name, joints[index].tolist(), joints[index + 1].tolist(), parent))
            parts += _limb(names, joints, floats(radii) * _CM)
            legs.append(names)
    frog = build_rig(stage, "Frog", bones, parts, location, "frog")
    for names in legs:
        leg = settings_of(frog).hopper.legs.add()
        leg.upper, leg.lower, leg.foot = names
    return frog


def _lump(centre: ArrayLike, radii: ArrayLike, colour: Point, pitch: float = 0.0) -> Part:
    return Part("Body", blob(floats(centre) * _CM, floats(radii) * _CM, (-pitch, 0, 0), 24), colour)


def _body() -> list[Part]:
    middle, radii, pitch = np.array([0, 0.8, 5.0]), np.array([3.7, 6.0, 3.1]), 0.45
    parts = [
        _lump(middle, radii, _SKIN, pitch),
        _lump((0, 0.1, 4.6), (3.4, 5.2, 2.8), _BELLY, pitch),
        _lump((0, -4.3, 7.5), (3.6, 3.9, 1.9), _SKIN, 0.12),  # the head, the mouth and the jaw
        _lump((0, -4.4, 7.0), (3.55, 3.8, 0.3), _BLACK, 0.12),
        _lump((0, -4.2, 6.55), (3.4, 3.7, 1.5), _BELLY, 0.15),
        *(_lump((side, -7.6, 8.65), (0.16, 0.16, 0.12), _BLACK) for side in (-0.7, 0.7)),
    ]
    # Spots are flat lumps that barely break through its back.
    cos, sin = np.cos(pitch), np.sin(pitch)
    tilt = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
    for x, y, size in ((0.3, -0.1, 0.9), (-0.35, 0.1, 1.0), (0.2, 0.4, 1.0), (-0.2, 0.62, 0.8),
                       (0.68, 0.15, 0.75), (-0.7, -0.15, 0.7)):  # fmt: skip
        place = np.array([x, y, np.sqrt(1 - x * x - y * y)]) * (radii - 0.78 * size)
        parts.append(_lump(middle + tilt @ place, (size, 1.2 * size, size), _SPOTS, pitch))
    return parts


def _eye(side: float) -> list[Part]:
    return [
        _lump((2.1 * side, -4.4, 9.1), (1.5, 1.55, 1.5), _SKIN),
        _lump((2.3 * side, -4.8, 9.25), (1.25, 1.25, 1.25), _IRIS),
        _lump((2.65 * side, -5.3, 9.35), (0.85, 0.85, 0.62), _BLACK),
    ]


def _limb(names: list[str], joints: Floats, radii: Floats) -> list[Part]:
    hip, knee, ankle, toe = joints
    parts = [
        Part(names[0], limb(hip, knee, radii[0], radii[1]), _SKIN),
        Part(names[1], limb(knee, ankle, radii[1], radii[2]), _SKIN),
    ]
    ball = ankle + 0.7 * (toe - ankle)
    ball[2] = 0.7 * radii[2]
    parts.append(Part(names[2], limb(ankle, ball, radii[2], ball[2]), _SKIN))
    heading = np.arctan2(*(toe - ankle)[1::-1])
    for angle in heading + np.array([-0.6, 0.0, 0.6]):
        tip = ball + 4 * radii[2] * np.array([np.cos(angle), np.sin(angle), 0.0])
        tip[2] = 0.5 * radii[2]
        parts.append(Part(names[2], limb(ball, tip, 0.6 * radii[2], 0.35 * radii[2]), _SKIN))
        parts.append(Part(names[2], blob(tip, radii[2] * floats((0.7, 0.7, 0.5)), sides=10), _TOES))
    return parts
