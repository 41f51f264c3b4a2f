"""Which bodies share a take: those that could hit each other."""

import numpy as np
from bpy.types import Object

from ....core.maths.vectors import Bools, components
from ...host.props import settings_of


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


def group_bodies(objects: list[Object]) -> list[list[Object]]:
    """Returns the connected groups. An object is listed once for each of its throws."""
    labels = components(len(objects), np.argwhere(np.tril(collision_matrix(objects), -1)))
    groups: dict[int, list[Object]] = {label: [] for label in np.unique(labels).tolist()}
    for obj, label in zip(objects, labels.tolist(), strict=True):
        groups[label] += [obj] * (1 + len(settings_of(obj).body.throws))
    return list(groups.values())
