"""The points of each foot's skin that it stands on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....core.characters.feet.soles import SOLE_POINTS, sole_points
from .....core.maths.vectors import Array, Floats, dot, floats, norm
from ..rest_skin import RestSkin, read_skin
from .limbs import Limb, is_at, rest_head

_MOST_VERTICES, _MOST_POSES = 1500, 200  # from which the sole's points are chosen


def read_soles(rig: Any, legs: Sequence[Limb], matrices: Array, up: Floats) -> list[RestSkin]:
    """Returns the few points of each foot that it stands on, in the poses that it takes."""
    ankles, reach = floats([rest_head(e.foot) for e in legs]), 0.8 * max(e.length for e in legs)
    points, weights = read_skin(
        rig, lambda own: np.flatnonzero(norm(own[:, None] - ankles).min(axis=1) < reach)
    )
    soles = []
    for leg in legs:
        own = np.flatnonzero(weights[:, foot_bones(rig, leg)].sum(axis=1) > 0.5)
        if len(own) < 3:
            own_points, own_weights = _bare_foot(rig, [leg.foot, *leg.foot.children_recursive], up)
        else:
            own = own[np.unique(points[own], axis=0, return_index=True)[1]]
            own = own[:: len(own) // _MOST_VERTICES + 1]
            own_points, own_weights = points[own], weights[own]
        skin = RestSkin.of(rig, own_points, own_weights)
        posed = skin.posed(matrices[:: len(matrices) // _MOST_POSES + 1])
        soles.append(skin.only(sole_points(skin.points, posed, up)))
    return soles


def foot_bones(rig: Any, leg: Limb) -> list[bool]:
    """Returns whether each of the rig's bones is at a joint of that leg's foot."""
    joints, length = [leg.foot, *leg.foot.children_recursive], leg.length
    return [any(is_at(e, joint, length) for joint in joints) for e in rig.pose.bones]


def _bare_foot(rig: Any, joints: Sequence[Any], up: Floats) -> tuple[Floats, Floats]:
    """Without a skin, it stands on the floor beneath its joints."""
    joints = joints[:SOLE_POINTS]
    floor = min(float(dot(rest_head(each), up)) for each in rig.pose.bones)
    heads = floats([rest_head(each) for each in joints])
    weights = np.eye(len(rig.pose.bones))[[rig.pose.bones.find(each.name) for each in joints]]
    return heads - (dot(heads, up) - floor)[:, None] * up, weights
