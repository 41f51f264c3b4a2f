"""The upright plane that a puppet moves in, and a little geometry in it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..maths import rotations
from ..maths.rows import Rows
from ..maths.vectors import Floats, cross, floats

Points = NDArray[np.complex128]


@dataclass(frozen=True, eq=False)
class MotionPlane:
    frame: Floats  # (3, 3): its origin in the world, and the unit directions forward and up

    @staticmethod
    def of(
        origin: ArrayLike = (0, 0, 0), forward: ArrayLike = (1, 0, 0), up: ArrayLike = (0, 0, 1)
    ) -> "MotionPlane":
        return MotionPlane(floats([origin, forward, up]))

    @property
    def left(self) -> Floats:
        return cross(self.frame[2], self.frame[1])

    @property
    def to_world(self) -> Floats:
        """The (4, 4) matrix from its own space: X forward, Y left and Z up."""
        origin, forward, up = self.frame
        return np.vstack([np.column_stack([forward, self.left, up, origin]), (0, 0, 0, 1)])

    def flatten(self, points: Floats) -> Points:
        return (points - self.frame[0]) @ (self.frame[1] + 1j * self.frame[2])

    def aside(self, points: Floats) -> Floats:
        """Returns how far to the left of it each point is."""
        return (points - self.frame[0]) @ self.left

    def directions(self, flat: ArrayLike) -> Floats:
        flat = np.asarray(flat)[..., None]
        return flat.real * self.frame[1] + flat.imag * self.frame[2]

    def points(self, flat: ArrayLike) -> Floats:
        return self.frame[0] + self.directions(flat)

    def turns(self, angles: Floats) -> Floats:
        """Returns angles in the plane as quaternions."""
        return rotations.from_turn(-angles[..., None] * self.left)


@dataclass(frozen=True, eq=False)
class Segments(Rows):
    starts: Points
    ways: Points  # of unit length
    lengths: Floats

    @staticmethod
    def along(starts: Points, chords: Points) -> "Segments":
        return Segments(starts, chords / np.abs(chords), np.abs(chords))

    def offsets(self, points: Points) -> Points:
        """Returns the offset of each point from the nearest place on its segment."""
        offsets = points - self.starts
        along = np.minimum(np.maximum((offsets * self.ways.conj()).real, 0.0), self.lengths)
        return offsets - self.ways * along


def heights_under(points: Points, starts: Points, ends: Points) -> Floats:
    """Returns the height of the highest segment below each point, or minus infinity."""
    leaning = np.abs((ends - starts).real) > 1e-9
    starts, ends = starts[leaning], ends[leaning]
    share = (points.real[:, None] - starts.real) / (ends - starts).real
    heights = starts.imag + share * (ends - starts).imag
    below = (np.abs(share - 0.5) <= 0.5 + 1e-9) & (heights <= points.imag[:, None])
    return np.where(below, heights, -np.inf).max(axis=1, initial=-np.inf)
