"""The mouth of a cup, a bucket or a pocket.

Distance to a mark inside one misleads a search: resting against its outside looks nearly right.
So a world that ends outside is steered at the mouth instead.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...geometry.scenery import Scenery
from ...maths.vectors import Bools, Floats, Vector, dot, floats, norm, reject, tangents

_SPOKES = np.linspace(0, 2 * np.pi, 8, endpoint=False)[:, None]
_LEVELS = 12


@dataclass(frozen=True, eq=False)
class ContainerMouth:
    mouth: Floats  # (3,) the middle of the opening
    width: float  # metres
    up: Floats

    def holds(self, places: Floats) -> Bools:
        offsets = places - self.mouth
        return (norm(reject(offsets, self.up)) < self.width / 2) & (dot(offsets, self.up) < 0)


@lru_cache(maxsize=4)
def find_mouth(
    scenery: Scenery, place: Vector, radius: float, upward: Vector, time: float
) -> ContainerMouth | None:
    """Returns the highest level above a mark at which walls stand close on every side, if any."""
    mark, up = floats(place), floats(upward)
    reach = max(8 * radius, 0.3)
    first, second = tangents(up)
    spokes = first * np.cos(_SPOKES) + second * np.sin(_SPOKES)
    heights = np.geomspace(0.3 * radius, 2 * reach, _LEVELS)
    origins = np.repeat(mark + heights[:, None] * up, len(spokes), axis=0)
    hits = scenery.cast(origins, np.tile(spokes, (_LEVELS, 1)), reach, time)
    walls = hits.times.reshape(_LEVELS, -1)
    enclosed = np.flatnonzero(np.isfinite(walls).all(axis=1))
    if not len(enclosed):
        return None
    level = enclosed[-1]
    rim = walls[level, :, None] * spokes
    middle = 2 * rim.mean(axis=0)  # exact for a round wall
    height = heights[level : level + 2].mean()
    return ContainerMouth(mark + middle + height * up, 2 * float(norm(rim - middle).max()), up)
