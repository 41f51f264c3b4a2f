"""Colliders gathered into the rigid parts that are searched. A part is slow to make, so it is kept."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..maths.vectors import Floats, Ints, norm
from ..model.motion import Motion
from ..work import Work
from . import shapes
from .collider import Collider
from .features import Features

_CACHED_MESHES = 4
_cache: OrderedDict[tuple[str, ...], Features] = OrderedDict()


@dataclass(frozen=True, eq=False)
class RigidPart:
    """Everything that stands still, or one collider that moves."""

    features: Features
    triangles: Ints  # the number of each of its triangles, counted through all the colliders
    motion: Motion | None

    @property
    def swept_bounds(self) -> Floats:
        """The (2, 3) corners of a box that it never leaves."""
        bounds = np.stack([self.features.low, self.features.high])
        if self.motion is None:
            return bounds
        path, reach = self.motion.positions, float(norm(np.abs(bounds).max(axis=0)))
        straight = np.diff(self.motion.times)[:, None] * self.motion.velocities
        reach += norm(straight - np.diff(path, axis=0)).max(initial=0.0) / 4  # a piece's bulge
        return np.stack([path.min(axis=0) - reach, path.max(axis=0) + reach])


def prepare(colliders: Sequence[Collider]) -> Work[list[RigidPart]]:
    """Returns the parts, the still one first. A `Scenery` of them is then quick to make."""
    firsts = np.cumsum([0] + [len(each.triangles) for each in colliders])
    still = [index for index, each in enumerate(colliders) if each.motion is None]
    moving = [[index] for index, each in enumerate(colliders) if each.motion is not None]
    parts = []
    for group in filter(None, [still, *moving]):
        members = [colliders[index] for index in group]
        features = yield from _features_of(members, max(_CACHED_MESHES, len(colliders)))
        triangles = np.concatenate([np.arange(firsts[index], firsts[index + 1]) for index in group])
        parts.append(RigidPart(features, triangles, members[0].motion))
    return parts


def _features_of(colliders: list[Collider], most_cached: int) -> Work[Features]:
    key = tuple(each.signature for each in colliders)
    if key not in _cache:
        yield 0.0
        mesh = shapes.join([(each.vertices, each.triangles) for each in colliders])
        features = yield from Features.of(*mesh)
        while len(_cache) >= most_cached:
            _cache.popitem(last=False)
        _cache[key] = features
    _cache.move_to_end(key)
    return _cache[key]
