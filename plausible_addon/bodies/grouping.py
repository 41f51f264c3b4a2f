"""Which bodies share a take: those that could hit each other."""

import numpy as np
from bpy.types import Object

from ...core.vectors import components
from ..props import settings_of


def can_meet(a: Object, b: Object) -> bool:
    return _heeds(a, b) and _heeds(b, a)


def _heeds(obj: Object, other: Object) -> bool:
    chosen = settings_of(obj).colliders
    if not settings_of(other).collides:
        return False
    # Bodies on the same set meet, although they are not part of it.
    return chosen in (None, settings_of(other).colliders) or other.name in chosen.all_objects


def group_bodies(objects: list[Object]) -> list[list[Object]]:
    """An object is listed once for each of its throws."""
    links = [
        (i, j) for i, a in enumerate(objects) for j, b in enumerate(objects[:i]) if can_meet(a, b)
    ]
    labels = components(len(objects), np.array(links, dtype=np.int64).reshape(-1, 2))
    return [
        [
            obj
            for obj, own in zip(objects, labels, strict=True)
            for _ in range(1 + len(settings_of(obj).body.throws))
            if own == label
        ]
        for label in np.unique(labels)
    ]
