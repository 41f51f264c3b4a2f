"""Which bodies share a take: those that could hit each other, or are joined."""

import numpy as np
from bpy.types import Object, Scene

from ....core.maths.vectors import Bools, components
from ...host.props import settings_of
from .joints import joint_ends


def collision_matrix(objects: list[Object]) -> Bools:
    """Returns (objects, objects) whether two can meet: each collides, and allows the other."""
    sets = [settings_of(each).colliders for each in objects]
    # Bodies on the same set meet, although they are not part of it.
    allowed = {
        chosen: [
            chosen in (None, own) or obj.name in chosen.all_objects
            for obj, own in zip(objects, sets, strict=True)
        ]
        for chosen in set(sets)
    }
    sees = np.array([allowed[each] for each in sets]) & [settings_of(o).collides for o in objects]
    return sees & sees.T


def group_bodies(scene: Scene, objects: list[Object]) -> list[list[Object]]:
    """Returns the connected groups. An object is listed once for each of its throws."""
    places: dict[Object | None, int] = {obj: index for index, obj in enumerate(objects)}
    ends = joint_ends(scene).values()
    joined = np.array([(places[a], places[b]) for a, b in ends if a in places and b in places], int)
    meeting = np.argwhere(np.tril(collision_matrix(objects), -1))
    labels = components(len(objects), np.vstack([meeting, joined.reshape(-1, 2)]))
    groups: dict[int, list[Object]] = {label: [] for label in np.unique(labels).tolist()}
    for obj, label in zip(objects, labels.tolist(), strict=True):
        groups[label] += [obj] * (1 + len(settings_of(obj).body.throws))
    return list(groups.values())
