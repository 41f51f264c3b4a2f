"""Where a hopper can stand."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import shapes
from ..geometry.collider import Collider
from ..geometry.ground import ANY_DEPTH, ground_below
from ..geometry.scenery import Scenery
from ..maths import rotations
from ..maths.rows import Rows
from ..maths.vectors import (
    Bools,
    Floats,
    Ints,
    dot,
    floats,
    level_vectors,
    norm,
    reject,
    tangents,
    unit,
)
from ..model.motion import Motion
from .keep_out import KeepOut
from .setup import HopSetup
from .stances import STEEPEST, frames_on, sound_stance

_WADING = 0.25  # of its height: the deepest water that it lands in
_DRAUGHT = 0.55  # of its height: how deep it floats
_CLEARANCE = 1.2  # of its radius: how far from a bank or a pad it can jump in
_AROUND = np.append(0, 1j ** np.arange(0, 4, 0.5))  # a place, and a ring round it
_SPOKES = 1j ** np.arange(0, 4, 0.25)
_BUMPS = 0.2  # of its footprint: how far the ground under it may be from flat
_HIGHEST_BUMP, _FLUSH = 0.12, 0.002  # of its size: what it stands on top of, and what it ignores
_LEDGE = 0.04  # of its size: ground that is further than this from its soles is another step
_EVEN = 0.5  # of the gap that the audit allows under a foot
_RINGS = np.outer((0.5, 1.0), _AROUND[1:]).ravel()
_INSTANT = 1e-3  # seconds: the step of a finite difference


@dataclass(frozen=True, eq=False)
class Footholds(Rows):
    """Places to stand, each in the frame of whatever carries it."""

    points: Floats  # (spots, 3) metres
    frames: Floats  # (spots, 3, 3) whose columns are the hopper's right, front and top
    carriers: Ints  # (spots,) the collider that moves it, or -1


class Ground:
    def __init__(self, setup: HopSetup) -> None:
        self.setup = setup
        self.scenery = Scenery(setup.colliders or (_level_with_feet(setup),))
        self.keep_outs: tuple[KeepOut, ...] = ()
        self.is_wary = (
            False  # whether a foothold on the way needs room for it, whichever way it faces
        )
        self._ponds = Scenery(setup.ponds) if setup.ponds else None
        self._across = np.array(tangents(setup.up))
        # A point, and four beside it.
        corners = np.array([(0, 0), (1, 1), (-1, 1), (-1, -1), (1, -1)])
        self._about = 0.35 * setup.figure.footprint * corners @ self._across

    def motion(self, carrier: int) -> Motion | None:
        return self.scenery.colliders[carrier].motion if carrier >= 0 else None

    def to_world(self, spots: Footholds, times: Floats | float) -> Footholds:
        return self._carried(spots, times, outwards=True)

    def to_local(self, spots: Footholds, times: Floats | float) -> Footholds:
        return self._carried(spots, times, outwards=False)

    def facing(
        self, placed: Footholds, headings: Floats, times: Floats | float, leeways: ArrayLike = 0.0
    ) -> Footholds:
        """Returns spots of the world in their carriers' frames, turned to the headings.

        Where the ground is uneven, each is tilted or moved within its leeway to bear all its feet.
        """
        turned = replace(placed, frames=frames_on(placed.frames[..., 2], headings, self.setup.up))
        seated, is_even = self.seated(turned, times)
        moments, leeways = (floats(each) + np.zeros(len(placed)) for each in (times, leeways))
        points, frames = seated.points, seated.frames
        for row in np.flatnonzero(~is_even):
            if not self.is_afloat(points[row : row + 1])[0]:
                points[row], frames[row] = sound_stance(
                    self.setup, self.scenery, points[row], frames[row], moments[row], leeways[row]
                )
        return self.to_local(seated, times)

    def seated(self, placed: Footholds, times: Floats | float) -> tuple[Footholds, Bools]:
        """Returns spots of the world, raised until it rests on the highest bump under each, and
        whether the ground there is even under all its soles."""
        figure, up, soles = self.setup.figure, self.setup.up, self.setup.soles
        probes = np.vstack([figure.underside, np.pad(soles.extremes, ((0, 0), (0, 1)))])
        rims = placed.points[:, None] + probes @ placed.frames.swapaxes(1, 2)
        moments = (floats(times) + np.zeros(len(rims))).repeat(rims.shape[1])
        highest, slack = _HIGHEST_BUMP * figure.size, _EVEN * soles.tolerance
        drops = ground_below(self.scenery, rims + highest * up, up, highest + slack, moments).drops
        bumps, gaps = np.split(drops - highest, [len(figure.underside)], axis=1)
        lifts = np.maximum(-bumps.min(axis=1), 0.0)
        lifts[lifts < _FLUSH * figure.size] = 0.0
        is_even = np.abs(gaps + lifts[:, None]).max(axis=1) < slack
        return replace(placed, points=placed.points + lifts[:, None] * up), is_even

    def is_afloat(self, feet: Floats) -> Bools:
        """Whether each of (spots, 3) is in water that is too deep to land in."""
        if self._ponds is None:
            return np.zeros(len(feet), dtype=bool)
        up = self.setup.up
        knees = feet + _WADING * self.setup.figure.height * up
        return self._ponds.cast(knees, up[None], ANY_DEPTH).found

    def centres(self, spots: Footholds, time: float) -> Floats:
        """Returns (spots, 3) places of its centre in the world, if it sat on each."""
        placed = self.to_world(spots, time)
        return placed.points + self.setup.figure.standing * placed.frames[..., 2]

    def carrier_velocities(self, spots: Footholds, times: Floats) -> Floats:
        """Returns the (spots, 3) velocities of their carriers."""
        before, after = (self.to_world(spots, times + way * _INSTANT).points for way in (-1, 1))
        return (after - before) / (2 * _INSTANT)

    def under(
        self, points: Floats, depth: float, times: ArrayLike
    ) -> tuple[Footholds, Bools, Bools]:
        """Returns the spot below each point, whether it can be stood on, and whether it is flat."""
        up, count = self.setup.up, len(points)
        times = floats(times) + np.zeros(count)
        hits = ground_below(self.scenery, points, up, depth, times)
        drops = np.where(hits.found, hits.drops, 0.0)
        standable = hits.found & (dot(hits.normals, up) > STEEPEST)
        feet = points - drops[:, None] * up
        if standable.any():
            standable[standable] = ~self.is_afloat(feet[standable])
        normals = np.where(standable[:, None], hits.normals, up)
        flat, carriers = standable.copy(), np.full(count, -1)
        if standable.any():
            flat[standable], normals[standable] = self._fit_planes(
                feet[standable], normals[standable], times[standable]
            )
            if self.is_wary and flat.any():
                flat[flat] = self._have_room(feet[flat], normals[flat], times[flat])
            owners = hits.colliders[standable]
            carriers[standable] = np.where(self.scenery.moving[owners], owners, -1)
        spots = Footholds(feet, frames_on(normals, self._across[1:] + 0 * feet, up), carriers)
        return self.to_local(spots, times), standable, flat

    def are_even(self, spots: Footholds, times: Floats) -> Bools:
        """Whether each has ground under all its feet. One that is only flat may be astride a step."""
        figure, up, placed = self.setup.figure, self.setup.up, self.to_world(spots, times)
        rings = figure.footprint * np.column_stack([_RINGS.real, _RINGS.imag, 0 * _RINGS.real])
        soles = placed.points[:, None] + rings @ placed.frames.swapaxes(1, 2)
        ledge, moments = _LEDGE * figure.size, times.repeat(len(rings))
        found = ground_below(self.scenery, soles + ledge * up, up, 2 * ledge, moments).found
        return found.sum(axis=1) == len(rings)

    def footing(self, point: Floats, depth: float, time: float) -> Footholds | None:
        """Returns the spot below a point. It straddles a crack, such as a lily pad's notch."""
        spots, standable, _ = self.under(point + self._about, depth, time)
        if not standable[0] and standable.sum() < 3:
            return None
        placed = self.to_world(spots[np.array([standable.argmax()])], time)
        return self.to_local(self.slid(placed, point - placed.points), time)

    def afloat(self, point: Floats, depth: float, time: float) -> Footholds | None:
        """Returns the spot at which it floats, if there is enough open water below a point."""
        if self._ponds is None:
            return None
        up = self.setup.up
        water = float(ground_below(self._ponds, point, up, depth).drops)
        floating = water + _DRAUGHT * self.setup.figure.height
        ring = _CLEARANCE * self.setup.figure.radius * level_vectors(_AROUND, up)
        beds = ground_below(self.scenery, point + ring, up, min(floating, ANY_DEPTH), time).drops
        if not water < beds.min():
            return None
        feet = point - min(floating, float(beds.min())) * up
        return Footholds(feet[None], frames_on(up[None], self._across[1:], up), np.array([-1]))

    def slid(self, placed: Footholds, shifts: Floats) -> Footholds:
        """Returns spots moved along their slopes, by the level part of each shift."""
        up, normals = self.setup.up, placed.frames[..., 2]
        rises = dot(shifts, normals) / dot(normals, up)
        return replace(placed, points=placed.points + shifts - rises[:, None] * up)

    def stones(self, time: float) -> Floats:
        """Returns (points, 3) at the middles of the colliders that are too small to hop about on."""
        middles = []
        for each in self.scenery.colliders:
            low, high = each.bounds
            if norm(reject(high - low, self.setup.up)) < 3 * self.setup.stride:
                middle = (low + high) / 2
                middle = each.motion.sample(time).to_world(middle) if each.motion else middle
                middles.append(middle + self.setup.up * (np.abs(self.setup.up) @ (high - low)) / 2)
        return (floats(middles).reshape(-1, 1, 3) + self._about).reshape(-1, 3)

    def _fit_planes(self, feet: Floats, normals: Floats, times: Floats) -> tuple[Bools, Floats]:
        """Returns whether four points round each foot lie in a plane with it, and if so its normal."""
        up, radius = self.setup.up, max(self.setup.figure.footprint, 1e-4)
        lift = 2 * radius + self.setup.figure.height
        rim = feet[:, None] + radius * np.concatenate([self._across, -self._across]) + lift * up
        drops = ground_below(self.scenery, rim, up, 2 * lift, times.repeat(4)).drops
        rises = lift - np.minimum(drops, 2 * lift)
        slopes = unit(up - (rises[:, :2] - rises[:, 2:]) @ self._across / (2 * radius))
        flat = np.abs(rises[:, :2] + rises[:, 2:]).max(axis=1) < 2 * _BUMPS * radius
        flat &= dot(slopes, up) > STEEPEST
        return flat, np.where(flat[:, None], slopes, normals)

    def _have_room(self, feet: Floats, normals: Floats, times: Floats) -> Bools:
        """Whether nothing stands within its reach, at the height of its shins or of its centre."""
        figure = self.setup.figure
        reach = norm(figure.outline[:, :2]).max() * np.exp(figure.squash)
        ways = unit(reject(level_vectors(_SPOKES, self.setup.up), normals[:, None]))
        heights = figure.standing * floats([0.4, 1.0])[:, None, None, None]
        origins = feet[:, None] + heights * normals[:, None] + 0 * ways
        moments = np.broadcast_to(times[:, None], origins.shape[:-1]).ravel()
        hits = self.scenery.cast(
            origins.reshape(-1, 3), (ways + 0 * origins).reshape(-1, 3), reach, moments
        )
        return hits.found.reshape(origins.shape[:-1]).sum(axis=(0, 2)) == 0

    def _carried(self, spots: Footholds, times: Floats | float, outwards: bool) -> Footholds:
        if not self.scenery.moves or (spots.carriers < 0).all():
            return spots
        times = floats(times) + np.zeros(len(spots.points))
        points, frames = spots.points.copy(), spots.frames.copy()
        for carrier in set(spots.carriers.tolist()):
            if (motion := self.motion(carrier)) is not None:
                rows = spots.carriers == carrier
                poses = motion.sample(times[rows])
                turns = rotations.to_matrix(poses.orientations)
                if outwards:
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
