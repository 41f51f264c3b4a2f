"""Where a hopper can stand."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry import shapes
from ..geometry.collider import Collider
from ..geometry.scenery import Scenery
from ..maths import rotations
from ..maths.rows import Rows
from ..maths.vectors import (
    Bools,
    Floats,
    Ints,
    cross,
    dot,
    floats,
    level_vectors,
    norm,
    reject,
    tangents,
    unit,
)
from ..model.motion import Motion
from .setup import HopSetup

_STEEPEST = np.cos(np.radians(42))
_WADING = 0.25  # of its height: the deepest water that it lands in
_DRAUGHT = 0.55  # of its height: how deep it floats
_ELBOW_ROOM = 1.2  # of its radius: how far from a bank or a pad it can jump in
_AROUND = np.append(0, 1j ** np.arange(0, 4, 0.5))  # a place, and a ring round it
_BUMPS = 0.2  # of its footprint: how far the ground under it may be from flat
_INSTANT = 1e-3  # seconds


@dataclass(frozen=True, eq=False)
class Spots(Rows):
    """Places to stand, each in the frame of whatever carries it."""

    points: Floats  # (spots, 3)
    frames: Floats  # (spots, 3, 3) whose columns are the hopper's right, front and top
    carriers: Ints  # (spots,) the collider that moves it, or -1


def frames_from(normals: Floats, headings: Floats, up: Floats) -> Floats:
    """On slopes with these normals, facing so that from above it looks along the headings."""
    ahead = unit(headings - up * (dot(headings, normals) / dot(normals, up))[:, None])
    return np.stack([cross(ahead, normals), ahead, normals], axis=-1)


class Ground:
    def __init__(self, setup: HopSetup) -> None:
        self.setup = setup
        self.scenery = Scenery(setup.colliders or (_level_with_feet(setup),))
        self._ponds = Scenery(setup.ponds) if setup.ponds else None
        self._across = np.array(tangents(setup.up))
        # A point, and four beside it.
        corners = np.array([(0, 0), (1, 1), (-1, 1), (-1, -1), (1, -1)])
        self._about = 0.35 * setup.figure.footprint * corners @ self._across

    def motion(self, carrier: int) -> Motion | None:
        return self.scenery.colliders[carrier].motion if carrier >= 0 else None

    def place(self, spots: Spots, times: Floats | float) -> Spots:
        """In the world."""
        return self._carried(spots, times, to_world=True)

    def fix(self, spots: Spots, times: Floats | float) -> Spots:
        """The reverse of `place`."""
        return self._carried(spots, times, to_world=False)

    def drifts(self, spots: Spots, times: Floats) -> Floats:
        """(spots, 3) velocities."""
        before, after = (self.place(spots, times + way * _INSTANT).points for way in (-1, 1))
        return (after - before) / (2 * _INSTANT)

    def under(
        self, points: Floats, depth: float, times: Floats | float
    ) -> tuple[Spots, Bools, Bools]:
        """The ground below each point, whether it can be stood on, and whether with room to spare."""
        up, count = self.setup.up, len(points)
        times = floats(times) + np.zeros(count)
        hits = self.scenery.cast(points, -up[None], depth, times)
        drops = np.where(hits.found, hits.times, 0.0)
        firm = hits.found & (dot(hits.normals, up) > _STEEPEST)
        if self._ponds is not None and firm.any():
            wading = _WADING * self.setup.figure.height
            beds = points[firm] + (wading - drops[firm, None]) * up
            firm[firm] = ~self._ponds.cast(beds, up[None], 1e4).found
        feet, normals = points - drops[:, None] * up, np.where(firm[:, None], hits.normals, up)
        roomy, carriers = firm.copy(), np.full(count, -1)
        if firm.any():
            roomy[firm], normals[firm] = self._felt(feet[firm], normals[firm], times[firm])
            owners = self.scenery.collider_of[hits.triangles[firm]]
            carriers[firm] = np.where(self.scenery.moving[owners], owners, -1)
        spots = Spots(feet, frames_from(normals, self._across[1:] + 0 * feet, up), carriers)
        return self.fix(spots, times), firm, roomy

    def footing(self, point: Floats, depth: float, time: float) -> Spots | None:
        """The one spot below a point. It straddles a crack, such as the notch of a lily pad."""
        spots, firm, _ = self.under(point + self._about, depth, time)
        if not firm[0] and firm.sum() < 3:
            return None
        placed = self.place(spots[np.array([firm.argmax()])], time)
        return self.fix(self.slid(placed, point - placed.points), time)

    def plunge(self, point: Floats, depth: float, time: float) -> Spots | None:
        """The one spot at which it floats, if there is open water below a point, with room to spare."""
        if self._ponds is None:
            return None
        up = self.setup.up
        water = float(self._ponds.cast(point[None], -up[None], depth).times[0])
        floating = water + _DRAUGHT * self.setup.figure.height
        ring = _ELBOW_ROOM * self.setup.figure.radius * level_vectors(_AROUND, up)
        beds = self.scenery.cast(point + ring, -up[None], min(floating, 1e4), time).times
        if not water < beds.min():
            return None
        feet = point - min(floating, float(beds.min())) * up
        return Spots(feet[None], frames_from(up[None], self._across[1:], up), np.array([-1]))

    def slid(self, placed: Spots, shifts: Floats) -> Spots:
        """Moved along their slopes, by what is seen of the shifts from above."""
        up, normals = self.setup.up, placed.frames[..., 2]
        rises = dot(shifts, normals) / dot(normals, up)
        return replace(placed, points=placed.points + shifts - rises[:, None] * up)

    def stones(self, time: float) -> Floats:
        """(points, 3) on and beside the middle of each collider that is too small to hop about on."""
        middles = []
        for each in self.scenery.colliders:
            low, high = each.bounds
            if norm(reject(high - low, self.setup.up)) < 3 * self.setup.stride:
                middle = (low + high) / 2
                middle = each.motion.sample(time).to_world(middle) if each.motion else middle
                middles.append(middle + self.setup.up * (np.abs(self.setup.up) @ (high - low)) / 2)
        return (floats(middles).reshape(-1, 1, 3) + self._about).reshape(-1, 3)

    def _felt(self, feet: Floats, normals: Floats, times: Floats) -> tuple[Bools, Floats]:
        """Whether four points round each foothold lie flat with it, and if so the slope they give."""
        up, radius = self.setup.up, max(self.setup.figure.footprint, 1e-4)
        lift = 2 * radius + self.setup.figure.height
        rim = feet[:, None] + radius * np.concatenate([self._across, -self._across]) + lift * up
        hits = self.scenery.cast(rim.reshape(-1, 3), -up[None], 2 * lift, times.repeat(4))
        rises = lift - np.minimum(hits.times, 2 * lift).reshape(-1, 4)
        slopes = unit(up - (rises[:, :2] - rises[:, 2:]) @ self._across / (2 * radius))
        flat = np.abs(rises[:, :2] + rises[:, 2:]).max(axis=1) < 2 * _BUMPS * radius
        flat &= dot(slopes, up) > _STEEPEST
        return flat, np.where(flat[:, None], slopes, normals)

    def _carried(self, spots: Spots, times: Floats | float, to_world: bool) -> Spots:
        if not self.scenery.moves or (spots.carriers < 0).all():
            return spots
        times = floats(times) + np.zeros(len(spots.points))
        points, frames = spots.points.copy(), spots.frames.copy()
        for carrier in set(spots.carriers.tolist()):
            if (motion := self.motion(carrier)) is not None:
                rows = spots.carriers == carrier
                poses = motion.sample(times[rows])
                turns = rotations.to_matrix(poses.orientations)
                if to_world:
                    points[rows] = poses.positions + dot(turns, points[rows, None])
                else:
                    turns = turns.transpose(0, 2, 1)
                    points[rows] = dot(turns, (points[rows] - poses.positions)[:, None])
                frames[rows] = turns @ frames[rows]
        return replace(spots, points=points, frames=frames)


def _level_with_feet(setup: HopSetup) -> Collider:
    corners, triangles = shapes.ground(1e4 * setup.figure.size)
    lowest = (setup.figure.outline @ setup.frame.T @ setup.up).min()
    feet = floats(setup.centre) + lowest * setup.up
    return Collider("the ground", feet + corners[:, :2] @ np.array(tangents(setup.up)), triangles)
