"""Pads, leaves and bodies that float. Water changes no path: they bob and tilt about it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..maths import rotations
from ..maths.vectors import UP, Array, Floats, Ints, cross, floats, resampled
from .basin import Basin
from .setup import DENSITY, Floater, Swarm, Thing, WaterSetup
from .stirring import Patches

_TOUCHING = 0.004  # metres above the level, within which a thing is afloat
_STEEPEST = 0.6  # slope
_BOB_DAMPING = 0.3  # ratio, of a body that has plunged in
_LEAF_ENERGY = 0.03  # joules that a landing leaf gives the water, for each square metre of it


@dataclass(frozen=True, eq=False)
class Ride:
    """A small rigid move, on top of the calm path: a turn about an anchor, and then a shift."""

    times: Floats
    anchors: Floats  # (times, 3)
    shifts: Floats
    turns: Floats  # rotation vectors

    def at(self, times: Floats) -> "Ride":
        values = (self.anchors, self.shifts, self.turns)
        return Ride(times, *(resampled(each, self.times, times) for each in values))

    def about(self, anchors: Floats) -> "Ride":
        """The same move, told from other anchors."""
        arms = anchors - self.anchors
        swing = rotations.rotate(rotations.from_turn(self.turns), arms) - arms
        return Ride(self.times, anchors + 0 * arms, self.shifts + swing, self.turns)

    def table(self) -> Array:
        """(times, 7): the time, shift and turn about one anchor, which is in a last row."""
        fixed = self.about(self.anchors[-1])
        rows = np.column_stack([self.times, fixed.shifts, fixed.turns])
        return np.vstack([rows, np.pad(self.anchors[-1], (1, 3))])


class Raft:
    """One floater, through the shot."""

    def __init__(self, setup: WaterSetup, basin: Basin, floater: Floater) -> None:
        self.floater, self._basin, self._setup = floater, basin, setup
        thing = floater.thing
        self._points = Patches(thing, basin.grid.cell).points
        self.radius = float(thing.extents[2]) / 2
        self._middles = thing.boxes.mean(axis=1)
        self._planes = np.zeros((len(setup.times), 3))  # height, and slopes along X and Y
        self._footprint: tuple[Floats, Ints] | None = None

    @cached_property
    def _gaps(self) -> Floats:
        """(its times,) how far it is from touching water."""
        thing = self.floater.thing
        some = thing.vertices[:, :: 1 + thing.vertices.shape[1] // 2000]
        heights = (some @ thing.matrices[:, 2, :3, None])[..., 0] + thing.matrices[:, 2, 3:]
        gaps = np.maximum(heights.min(axis=1), -heights.max(axis=1) - self.radius)
        return np.where(self._basin.is_over_water(self._middles), np.maximum(gaps, 0), np.inf)

    def afloat(self, times: Floats | float) -> Floats:
        """From 1 on the water to 0 clear of it."""
        nearness = _nearness(self._gaps, self.radius)
        return floats(np.interp(times, self.floater.thing.times, nearness))

    def middles(self, times: Floats) -> Floats:
        return resampled(self._middles, self.floater.thing.times, times)

    def landings(self) -> Floats:
        """(landings, 4): when and where a leaf meets the water, and the energy that it gives."""
        touching = self._gaps < _TOUCHING
        rows = np.flatnonzero(touching[1:] & ~touching[:-1] & self.floater.is_leaf) + 1
        return _taps(self.floater.thing.times[rows], self._middles[rows], self.radius)

    @cached_property
    def sinking(self) -> Floats:
        """(its times,) a body's plunge and bob, down to the draught at which it floats."""
        thing, mass = self.floater.thing, self.floater.mass
        offsets, touching = np.zeros(len(thing.times)), self._gaps < _TOUCHING
        if mass is None or not touching.any():
            return offsets
        height, gravity = float(thing.extents[0]), self._setup.gravity
        displaced = DENSITY * np.pi / 6 * float(thing.extents.prod()) + 1e-12
        draught = height * min(0.75 * np.sqrt(mass / displaced), 0.9)
        beds = self._basin.depths[self._basin.grid.column_at(self._middles)]
        rate = np.sqrt(gravity / (draught + 0.15 * self.radius))
        root = rate * complex(-_BOB_DAMPING, np.sqrt(1 - _BOB_DAMPING**2))
        falls = np.diff(self._middles[:, 2]) / np.diff(thing.times)
        offsets[0], speed = -min(draught, beds[0]) * touching[0], 0.0
        for row, span in enumerate(np.diff(thing.times).tolist()):
            if row and touching[row] and not touching[row - 1]:
                # It shares its momentum with the water that it has to move.
                speed += falls[max(row - 2, 0) : row].min() * mass / (mass + 0.15 * displaced)
            rest = -draught * touching[row]
            away = offsets[row] - rest
            swing = complex(away, (root.real * away - speed) / root.imag) * np.exp(root * span)
            offsets[row + 1], speed = rest + swing.real, (root * swing).real
            if touching[row] and offsets[row + 1] < -beds[row]:
                offsets[row + 1], speed = -beds[row], 0.0
        return offsets

    @property
    def hull(self) -> Thing:
        """As it goes through the water."""
        matrices = self.floater.thing.matrices.copy()
        matrices[:, 2, 3] += self.sinking
        return replace(self.floater.thing, matrices=matrices)

    def footprint(self, time: float) -> Ints:
        """The wet columns under it, and those beside them."""
        thing, grid = self.floater.thing, self._basin.grid
        pose = thing.place(self._points[:, :8], time)
        if self._footprint is None or not np.array_equal(pose, self._footprint[0]):
            under = np.unique(grid.between(thing.place(self._points, time))[0])
            self._footprint = pose, under[self._basin.wet[under]]
        return self._footprint[1]

    def follow(self, frame: int, surface: Floats) -> Ints:
        """Lie on the surface, and flatten what it covers. Returns the columns that it covers."""
        time = float(self._setup.times[frame])
        share = float(self.afloat(time))
        columns = self.footprint(time) if share else np.zeros(0, dtype=np.int64)
        if len(columns):
            arms = self._basin.grid.centres(columns) - self.middles(np.array([time]))[0, :2]
            basis = np.column_stack([np.ones(len(arms)), arms])
            stiffness = basis.T @ basis + np.diag([0, 1, 1]) * 0.01 * self._basin.grid.cell**2
            plane = np.linalg.solve(stiffness, basis.T @ surface[columns])
            plane[1:] = np.clip(plane[1:], -_STEEPEST, _STEEPEST)
            self._planes[frame] = share * plane
            if self.floater.mass is None:
                surface[columns] += share * (basis @ plane - surface[columns])
        return columns if self.floater.mass is None else columns[:0]

    def ride(self, times: Floats) -> Ride:
        planes = resampled(self._planes, self._setup.times, times)
        lifts = planes[:, 0]
        if self.floater.mass is not None:
            # The hollow under a plunging body is of its own making, and does not pull it down.
            sunk = np.interp(times, self.floater.thing.times, self.sinking)
            planes, lifts = planes / 2, sunk + lifts / 2
        anchors = self.middles(times) * (1, 1, self.floater.mass is not None)
        return Ride(times, anchors, lifts[:, None] * UP, _turns(planes[:, 1:]))


class Flotilla:
    """A swarm of leaves, each of which follows the surface at its own centre."""

    def __init__(self, setup: WaterSetup, basin: Basin, swarm: Swarm) -> None:
        self.swarm, self._basin, self._times = swarm, basin, setup.times
        # (frames, leaves, 3): the lift, and the turn about X and Y
        self.bobs = np.zeros(swarm.positions.shape, dtype=np.float16)

    def landings(self) -> Floats:
        positions = self.swarm.positions
        touching = positions[..., 2] < _TOUCHING + 0.25 * self.swarm.radius
        frames, leaves = np.nonzero(touching[1:] & ~touching[:-1])
        return _taps(self._times[frames + 1], positions[frames + 1, leaves], self.swarm.radius)

    def follow(self, frame: int, surface: Floats) -> None:
        places, radius = self.swarm.positions[frame].astype(np.float64), self.swarm.radius
        shares = _nearness(np.abs(places[:, 2]) - 0.25 * radius, radius)
        rows = np.flatnonzero(shares * self._basin.is_over_water(places))
        arm = max(0.6 * radius, self._basin.grid.cell / 2)
        around = places[rows, None, :2] + arm * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
        columns, weights = self._basin.gauges(around)
        heights = (surface[columns] * weights).sum(axis=-1) * shares[rows, None]
        slopes = np.clip((heights[:, :2] - heights[:, 2:]) / (2 * arm), -_STEEPEST, _STEEPEST)
        self.bobs[frame, rows] = np.column_stack([heights.mean(axis=1), _turns(slopes)[:, :2]])


def _nearness(gaps: Floats, radius: float) -> Floats:
    return np.clip(1 - (gaps - _TOUCHING - 0.1 * radius) / max(0.5 * radius, 0.01), 0.0, 1.0)


def _turns(slopes: Floats) -> Floats:
    """Rotation vectors that lay level things on (n, 2) slopes."""
    steepness = np.hypot(*slopes.T)[:, None] + 1e-12
    return cross(np.pad(slopes, ((0, 0), (0, 1))), UP) * np.arctan(steepness) / steepness


def _taps(times: Floats, places: Array, radius: float) -> Floats:
    energies = np.full(len(times), _LEAF_ENERGY * np.pi * radius**2)
    return np.column_stack([times, places[:, :2], energies])
