"""What a hopper stands on, and whether the ground under that holds it up."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..audit.audit import skin_depth
from ..geometry.ground import ground_below
from ..geometry.scenery import Scenery
from ..maths.vectors import Bools, Floats, Ints, components, floats, norm
from .skin import Skin

ON_THE_GROUND = 0.03  # of its height: skin that is lower than this is its sole
_GIVE = 0.04  # of its size, by which a small one's skin may be inside anything, or off the ground
_SAME_FOOT = 0.02  # of its size: soles that are this near each other
_SMALLEST = 0.16  # of its size: the least sole of a ball, which bridges a crack
_FLAT = 0.002  # of its size: a round bottom has little that is this near its lowest
_ACROSS = 7  # points over the length of its soles
_CORNERS = floats([(1, 0.9), (-0.9, 1), (-1, -0.9), (0.9, -1)])  # directions
_BEARINGS = np.exp(2j * np.pi * np.arange(16) / 16)


def allowed_depth(skin: Skin) -> float:
    size = float(np.ptp(skin.points[0] @ skin.scale.T, axis=0).max())
    return min(_GIVE * size, skin_depth(size))


@dataclass(frozen=True, eq=False)
class Soles:
    """In metres from the spot that it stands on, along its right, its front and its top."""

    points: Floats  # (points, 2) spread over all of them
    feet: Bools  # (feet, points); a base or a belly is one foot
    tolerance: float  # metres by which one may be off the ground

    @staticmethod
    def of(skin: Skin, pivot: Floats, axes: Floats) -> "Soles":
        points = (skin.points[0] @ skin.scale.T - pivot) @ axes
        is_low = points[:, 2] <= points[:, 2].min() + ON_THE_GROUND * np.ptp(points[:, 2])
        lowest = [points[each[is_low[each]], :2] for each in skin.pieces if is_low[each].any()]
        size, length = np.ptp(points, axis=0).max(), np.ptp(points[is_low, :2], axis=0).max()
        length = max(length, _SMALLEST * size)
        patches = [_spread(each, length / _ACROSS) for each in lowest]
        lows, highs = (floats([each(e, axis=0) for e in patches]) for each in (np.min, np.max))
        gaps = (np.maximum(lows, lows[:, None]) - np.minimum(highs, highs[:, None])).max(axis=-1)
        touching = np.argwhere(gaps < _SAME_FOOT * size)
        owners: Ints = components(len(patches), touching).repeat([len(e) for e in patches])
        bottom = points[points[:, 2] <= points[:, 2].min() + _FLAT * size, :2]
        if not owners.any() and np.ptp(bottom, axis=0).max() < length / 2:
            # The few corners that are kept of something round would make a lopsided sole.
            patches = [_spread(bottom.mean(axis=0) + length / 2 * np.sign(_CORNERS), length / 2)]
            owners = np.zeros(len(patches[0]), dtype=np.int64)
        feet = owners == np.unique(owners)[:, None]
        return Soles(np.concatenate(patches), feet, allowed_depth(skin))

    @property
    def middle(self) -> Floats:
        """The (2,) place that its weight is taken to bear on."""
        return (self.points.min(axis=0) + self.points.max(axis=0)) / 2

    @cached_property
    def extremes(self) -> Floats:
        """The few (points, 2) that show whether the ground is even: its corners, and each foot."""
        corners = (self.points @ _CORNERS.T).argmax(axis=0)
        return self.points[np.union1d(corners, self.feet.argmax(axis=1))]

    def gaps(
        self, scenery: Scenery, spots: Floats, frames: Floats, times: Floats, up: Floats,
        reach: float,
    ) -> tuple[Floats, Ints]:  # fmt: skip
        """Returns (spots, points) metres down to the ground within a reach, and its colliders."""
        soles = spots[:, None] + self.points @ frames[..., :2].swapaxes(1, 2)
        moments = times.repeat(len(self.points))
        hits = ground_below(scenery, soles + reach * up, up, 2 * reach, moments)
        return hits.drops - reach, hits.colliders

    def hanging(self, touches: Bools) -> Bools:
        """Returns which of (spots, feet) are on air, from which of (spots, points) touch."""
        return (touches[:, None] & self.feet).sum(axis=-1) == 0

    def overhangs(self, touches: Bools, weights: Floats) -> Floats:
        """Returns the metres by which each spot's weight, at (2,) or (spots, 2), is beyond all that
        touches. Above zero, it would topple."""
        arms = (self.points - weights[..., None, :]) @ floats([_BEARINGS.real, _BEARINGS.imag])
        return -np.where(touches[..., None], arms, -np.inf).max(axis=1).min(axis=1)


@lru_cache(maxsize=16)  # a drag makes a new setup for each move
def soles_in(skin: Skin, pivot: tuple[float, ...], axes: tuple[float, ...]) -> Soles:
    return Soles.of(skin, floats(pivot), floats(axes).reshape(3, 3))


def _spread(patch: Floats, spacing: float) -> Floats:
    """Returns a grid of points between the four corners of a convex patch."""
    a, b, c, d = patch[(patch @ _CORNERS.T).argmax(axis=0)]
    sides = np.maximum(norm(floats([b - a, d - a])), norm(floats([c - d, c - b])))
    across, along = (np.linspace(0, 1, int(each / spacing) + 2)[:, None] for each in sides)
    near, far = a + across * (b - a), d + across * (c - d)
    return np.unique((near + along[..., None] * (far - near)).reshape(-1, 2), axis=0)
