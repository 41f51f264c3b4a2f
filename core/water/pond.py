"""The whole pond, a step at a time."""

import numpy as np

from ..maths.vectors import Floats, dot
from ..model.drops import Drops
from ..work import Work
from .basin import Basin, survey
from .columns import Columns
from .floating import Flotilla, Raft
from .jumping import Footing
from .pressing import Pressures
from .rain import rainfall
from .ripples import Ripples
from .setup import DENSITY, WaterSetup
from .spray import throw_spray
from .stirring import Stirrer

# The share of a drop's energy that leaves as rings. Spray was sped up on leaving, so it gives less.
_RAIN_SHARE, _SPRAY_SHARE = 0.25, 0.04
_RAIN_CRATER, _SPRAY_CRATER = 2.2, 1.2  # the spread of a drop's dent, in its diameters


def calm_columns(setup: WaterSetup, basin: Basin) -> Work[Columns]:
    yield 0.0
    ripples = Ripples(basin, setup.gravity) if setup.ripples else None
    if ripples is not None:
        yield from ripples.fit_shore()
    columns = Columns(basin, setup.gravity, setup.damping, ripples)
    yield from columns.choose_step()
    return columns


def fill_pond(setup: WaterSetup) -> Work["Pond"]:
    basin = yield from survey(setup)
    pond = Pond(setup, (yield from calm_columns(setup, basin)))
    yield from pond.gather()
    return pond


class Pond:
    def __init__(self, setup: WaterSetup, columns: Columns) -> None:
        self._setup, self.columns, self.basin = setup, columns, columns.basin
        # Steps count from second 0, so that the frame rate does not move them.
        self.time = float(np.floor(setup.times[0] / columns.step)) * columns.step
        self.rain = rainfall(setup, self.basin)
        self.rained = 0.0  # the volume that rain has added
        self.spray: list[Drops] = []  # all that has ever left
        self.airborne = Drops.none()
        self.rafts: list[Raft] = []
        self.flotillas = [Flotilla(setup, self.basin, each) for each in setup.swarms]
        self.footings: list[Footing] = []
        self._stirrers: list[Stirrer] = []
        self._taps = np.zeros((0, 4))
        self._pressures = Pressures(setup, self.basin, columns.step)
        self._covered = np.zeros(self.basin.grid.count, dtype=bool)
        hits = self.rain[np.flatnonzero(self.basin.is_over_water(self.rain.starts))]
        self._falling = hits[np.argsort(hits.ends)]
        self._rain_ends = self._falling.ends
        self._before = columns.heights

    def gather(self) -> Work[None]:
        """Make ready everything that will disturb it."""
        setup, basin = self._setup, self.basin
        taps, hulls = [self._taps], list(setup.movers)
        for floater in setup.floaters:
            self.rafts.append(raft := Raft(setup, basin, floater))
            taps.append(raft.landings())
            hulls += [] if floater.is_leaf else [raft.hull]
            yield 0.0
        for hull in hulls:
            if len(hull.times) > 1:
                self._stirrers.append(Stirrer(hull, basin.grid, setup.depth, setup.gravity))
                yield 0.0
        self.footings = [Footing(setup, basin, each, self.rafts) for each in setup.jumpers]
        self._taps = np.concatenate(taps + [each.landings() for each in self.flotillas])
        self._taps = np.asfortranarray(self._taps[np.argsort(self._taps[:, 0], kind="stable")])

    @property
    def volume(self) -> float:
        """Of the water and its spray, without what rain has added. It never changes."""
        return self.columns.volume + float(self.airborne.volumes.sum()) - self.rained

    def advance(self) -> None:
        pressures, start, end = self._pressures, self.time, self.time + self.columns.step
        self._before = self.columns.heights.copy()
        pressures.heads[:] = 0.0
        for stirrer in self._stirrers:
            stirrer.stir(pressures, start)
        for footing in self.footings:
            footing.push(pressures, start)
        taps = self._taps[slice(*self._taps[:, 0].searchsorted((start, end)))]
        if len(taps):
            pressures.ring(taps[:, 1:3], taps[:, 3])
        self._land_rain(start, end)
        self._land_spray(end)
        rises = self.columns.rises
        self.columns.advance(pressures.heads)
        self.time = end
        if drops := throw_spray(self._setup, self.columns, end, rises, self._covered):
            self.spray.append(drops)
            self.airborne = Drops.join([self.airborne, drops])

    def surface(self, frame: int) -> Floats:
        """(columns,) on a frame within the last step. Whatever floats is laid on it."""
        back = (self.time - self._setup.times[frame]) / self.columns.step
        surface = self.columns.heights + back * (self._before - self.columns.heights)
        self._covered[:] = False
        for raft in self.rafts:
            self._covered[raft.follow(frame, surface)] = True
        for flotilla in self.flotillas:
            flotilla.follow(frame, surface)
        return surface

    def _land_rain(self, start: float, end: float) -> None:
        rows = np.arange(*self._rain_ends.searchsorted((start, end)))
        if len(rows) and self._setup.rain is not None:
            drops = self._falling[rows]
            self.rained += float(drops.volumes.sum())
            self._land(drops, _RAIN_CRATER * self._setup.rain.size, _RAIN_SHARE)

    def _land_spray(self, end: float) -> None:
        down = self.airborne.ends < end
        if down.any():
            share = _SPRAY_SHARE / max(self._setup.spray, 1.0)  # or more spray would feed itself
            crater = _SPRAY_CRATER * self._setup.spray_size
            self._land(self.airborne[np.flatnonzero(down)], crater, share)
            self.airborne = self.airborne[np.flatnonzero(~down)]

    def _land(self, drops: Drops, crater: float, share: float) -> None:
        basin, grid = self.basin, self.basin.grid
        places, velocities = drops.positions_after(drops.lives), drops.velocities_after(drops.lives)
        energies = share * DENSITY / 2 * drops.volumes * dot(velocities, velocities)
        under = grid.column_at(places)
        self._pressures.ring(places, energies * ~self._covered[under], crater)
        # Spray that comes down on land runs back to where it came from.
        places = np.where(basin.wet[under, None], places, drops.starts)
        self.columns.pour(places, drops.volumes)
