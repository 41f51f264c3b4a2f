"""The points of a rig's skin, apart from its feet, that are tried against the set."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....core.characters.feet.probes import bone_axes, spread_points
from .....core.characters.feet.rig import SkinProbes
from ..rest_skin import RestSkin, read_skin
from .foot_skin import foot_bones
from .limbs import Limb, is_at
from .mechanism import Mechanism

_MOST_VERTICES = 2000  # of each mesh, from which they are chosen


def read_probes(
    rig: Any, legs: Sequence[Limb], mechanism: Mechanism
) -> tuple[RestSkin, SkinProbes] | None:
    """Returns None if it has no skin but that of its feet."""
    bones = rig.pose.bones
    points, weights = read_skin(rig, lambda e: np.arange(0, len(e), len(e) // _MOST_VERTICES + 1))
    is_foot = np.any([foot_bones(rig, each) for each in legs], axis=0)
    own = np.flatnonzero(weights[:, ~is_foot].sum(axis=1) > 0.5)
    if not len(own):
        return None
    points, weights = points[own], weights[own]
    owners = (weights * ~is_foot).argmax(axis=1)
    chosen, (axes, axis_owners) = spread_points(points), bone_axes(points, owners)
    axis_owners = axis_owners.repeat(axes.shape[1])
    skin = RestSkin.of(
        rig,
        np.concatenate([axes.reshape(-1, 3), points[chosen]]),
        np.concatenate([np.eye(len(bones))[axis_owners], weights[chosen]]),
    )
    rows = np.concatenate([axis_owners, owners[chosen]]).tolist()
    length = legs[0].length
    carriers = {each: _carrier(bones[each], length, mechanism) for each in set(rows)}
    names = tuple(bones[each].name for each in rows)
    return skin, SkinProbes(names, tuple(carriers[each] for each in rows), len(axes))


def _carrier(bone: Any, length: float, mechanism: Mechanism) -> int:
    """Returns the bone of the tables with which the layer moves a deforming bone."""
    assert mechanism.hips is not None
    moved = [e for leg in mechanism.legs for e in (leg.shin, leg.thigh)]
    if mechanism.head is not None:
        moved += [e for e in (mechanism.head.head, mechanism.head.neck) if e is not None]
    bones, names = bone.id_data.pose.bones, mechanism.names
    for each in (bone, *bone.parent_recursive):
        for number in moved:
            if is_at(each, bones[names[number]], length):
                return number
    return mechanism.hips
