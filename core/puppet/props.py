"""Crates, rocks and planks: convex outlines that sleep until they are touched."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations

import numpy as np

from ..errors import require
from ..maths.vectors import Floats
from ..model.digest import COSMETIC, digest
from .linkage import LONGEST_STEP
from .plane import Points

MOST_PROPS = 60
_MOST_CORNERS = 8
_SMALLEST = 0.04  # metres across
_ROUNDING = 0.025  # metres: the radius of the disc in each corner
_CROWDING = 24.0  # a prop in a pile has many contacts, each of which moves a corner of it
_PLANK_GAP = 0.1  # metres between two planks of one bridge
_COLLAPSE = 0.12  # seconds after which a plank follows its neighbour


@dataclass(frozen=True, eq=False)
class Prop:
    name: str = field(metadata=COSMETIC)
    centre: complex  # metres
    corners: Points  # anticlockwise, from its centre
    mass: float  # kg
    friction: float = 0.7
    strength: float = 0.0  # newtons up to which it is held in place, as a bridge's plank is

    @staticmethod
    def around(
        name: str, points: Points, mass: float, friction: float = 0.7, strength: float = 0.0
    ) -> "Prop":
        corners = _hull(points)
        triangles = (corners.conj() * np.roll(corners, -1)).imag
        fault = f"The prop '{name}' is under {_SMALLEST * 100:.0f} cm thick. Thicken or remove it."
        require(triangles.sum() > 1e-6, fault)
        centre = complex(triangles @ (corners + np.roll(corners, -1)) / (3 * triangles.sum()))
        prop = Prop(name, centre, corners - centre, mass, friction, strength)
        require(2 * prop._clearance >= _SMALLEST - 1e-4, fault)
        return prop

    @property
    def signature(self) -> str:
        outline = self.corners + self.centre
        return digest((outline.view(float), self.mass, self.friction, self.strength))

    @cached_property
    def sides(self) -> Points:
        return np.roll(self.corners, -1) - self.corners

    @property
    def inertia(self) -> float:
        a, b = self.corners, np.roll(self.corners, -1)
        areas = (a.conj() * b).imag
        squares = np.abs(a) ** 2 + (a.conj() * b).real + np.abs(b) ** 2
        return float(self.mass * (areas @ squares) / (6 * areas.sum()))

    @property
    def spring(self) -> float:
        return self.mass / (_CROWDING * LONGEST_STEP**2)

    @property
    def rounding(self) -> float:
        return min(_ROUNDING, 0.9 * self._clearance)

    @property
    def discs(self) -> Points:
        """The centres of discs inside its corners, so that a crate on its twin meets the top."""
        inward = 1j * self.sides / np.abs(self.sides)
        before = np.roll(inward, 1)
        cosines = (inward * before.conj()).real
        return self.corners + self.rounding * (inward + before) / (1 + cosines)

    @property
    def _clearance(self) -> float:
        return float(((self.corners.conj() * self.sides).imag / np.abs(self.sides)).min())


def collapse_delays(props: tuple[Prop, ...]) -> Floats:
    """Returns (props, props) seconds from one's breaking until the other goes; infinite for never."""
    delays = np.where(np.eye(len(props)), 0.0, np.inf)
    held = {index: each.centre + each.corners for index, each in enumerate(props) if each.strength}
    for first, second in permutations(held, 2):
        if np.abs(held[first][:, None] - held[second]).min() < _PLANK_GAP:
            delays[first, second] = _COLLAPSE
    for middle in held:
        delays = np.minimum(delays, delays[:, middle, None] + delays[middle])
    return delays


def _hull(points: Points) -> Points:
    """Returns the extremes in many directions, less the corners that add least to the area."""
    points = np.unique(np.round(points, 5))
    ways = np.exp(-1j * (np.arange(90) + 0.37) * 2 * np.pi / 90)
    corners = points[list(dict.fromkeys(int((points * way).real.argmax()) for way in ways))]
    while len(corners) > 3:
        before, after = corners - np.roll(corners, 1), np.roll(corners, -1) - corners
        areas = (before.conj() * after).imag
        if len(corners) <= _MOST_CORNERS and areas.min() > 1e-4:
            break
        corners = np.delete(corners, areas.argmin())
    return corners
