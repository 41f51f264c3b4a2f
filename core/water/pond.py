"""The whole pond, a step at a time."""

import numpy as np

from ..maths.vectors import Floats
from ..model.drops import Drops
from ..work import Work
from .basin import find_basin
from .dispersion import DispersionFilter
from .floating import FloatingMesh, FloatingSwarm
from .footfalls import Footfalls
from .hollows import press_under
from .landings import SPRAY_CRATER, SPRAY_SHARE, DropLandings, RainLandings
from .mesh_drag import MeshDrag
from .pipe_model import PipeModel
from .pressure import PressureField
from .rain import rainfall
from .setup import WaterSetup
from .sloshing import Slosh
from .spray import throw_spray

_SPLASH_RATE, _RAIN_RATE = 96, 48  # the fewest steps a second that resolve each


def calm_columns(setup: WaterSetup) -> Work[PipeModel]:
    basin = yield from find_basin(setup)
    yield 0.0
    dispersion = DispersionFilter(basin, setup.gravity) if setup.ripples else None
    if dispersion is not None:
        yield from dispersion.fit_shore()
    columns = PipeModel(basin, setup.gravity, setup.damping, dispersion)
    splashes = setup.movers or setup.floaters or setup.jumpers
    yield from columns.choose_step(_SPLASH_RATE if splashes else _RAIN_RATE)
    return columns


class Pond:
    def __init__(self, setup: WaterSetup, columns: PipeModel) -> None:
        self._setup, self.columns, self.basin = setup, columns, columns.basin
        # Steps count from second 0, so that the frame rate does not move them.
        self.time = float(np.floor(setup.times[0] / columns.step)) * columns.step
        self.rain = rainfall(setup, self.basin)
        self.rained = 0.0  # the volume that rain has added
        self.spray: list[Drops] = []  # all that has ever left
        self.airborne = Drops.none()
        self.floating_meshes: list[FloatingMesh] = []
        self.floating_swarms = [FloatingSwarm(setup, self.basin, each) for each in setup.swarms]
        self.footfalls: list[Footfalls] = []
        self._drags: list[MeshDrag] = []
        self._impacts = np.zeros((0, 4))  # of leaves: time, x, y and energy
        self._pressures = PressureField(setup, self.basin, columns.step)
        self._covered = np.zeros(self.basin.grid.count, dtype=bool)
        size = setup.rain.size if setup.rain else 0.0
        self._rain = RainLandings(self.rain, size, columns, self._pressures)
        self._before = columns.heights
        self.slosh = Slosh(setup, setup.container, self.basin) if setup.container else None

    def add_objects(self) -> Work[None]:
        setup, basin, floating = self._setup, self.basin, self.floating_meshes
        impacts, meshes = (
            [self._impacts if setup.skips is None else setup.skips],
            list(setup.movers),
        )
        for floater in setup.floaters:
            floating.append(body := FloatingMesh(setup, basin, floater))
            impacts.append(body.landings())
            meshes += [] if floater.is_leaf else [body.sunken_mesh]
            yield 0.0
        for mesh in meshes:
            if len(mesh.times) > 1:
                self._drags.append(drag := MeshDrag(mesh, setup))
                if setup.container is not None:
                    drag.confine_to(basin)
                yield 0.0
        self.footfalls = [Footfalls(setup, basin, each, floating) for each in setup.jumpers]
        table = np.concatenate(impacts + [each.landings() for each in self.floating_swarms])
        self._impacts = np.asfortranarray(table[np.argsort(table[:, 0], kind="stable")])

    @property
    def is_disturbed(self) -> bool:
        """Whether anything ever presses on it. If not, its pipes need no steps."""
        pushed = any(each.is_ever_active for each in self._drags)
        return bool(pushed or self.footfalls or len(self._impacts) or len(self._rain.drops))

    @property
    def volume(self) -> float:
        """The cubic metres of water and spray, less what rain has added. It never changes."""
        return self.columns.volume + float(self.airborne.volumes.sum()) - self.rained

    def advance(self) -> None:
        pressures, start, end = self._pressures, self.time, self.time + self.columns.step
        self._before = self.columns.heights.copy()
        pressures.heads[:] = 0.0
        for drag in self._drags:
            drag.apply(pressures, start)
        for each in self.footfalls:
            each.apply(pressures, start)
        impacts = self._impacts[slice(*self._impacts[:, 0].searchsorted((start, end)))]
        if len(impacts):
            pressures.add(*pressures.craters(impacts[:, 1:3], impacts[:, 3]))
        self.rained += self._rain.land(start, end, self._covered)
        self._land_spray(end)
        rises = self.columns.rises
        self.columns.advance(pressures.heads)
        self.time = end
        if drops := throw_spray(self._setup, self.columns, end, rises, self._covered):
            self.spray.append(drops)
            self.airborne = Drops.join([self.airborne, drops])

    def surface(self, frame: int) -> Floats:
        """Returns (columns,) heights on a frame within the last step, and lays floaters on them."""
        back = (self.time - self._setup.times[frame]) / self.columns.step
        surface = self.columns.heights + back * (self._before - self.columns.heights)
        if self.slosh is not None:
            surface += self.slosh.heights(frame)
        self._covered[:] = False
        for body in (each for each in self.floating_meshes if each.floater.is_buoyed):
            body.follow(frame, surface)
        grid, time, swell = self.basin.grid, float(self._setup.times[frame]), np.zeros_like(surface)
        if self._setup.waves is not None:
            places = grid.centres(np.arange(grid.count)) - time * np.array(self._setup.current[:2])
            swell = self._setup.waves.heights(places, time) * self.basin.wet
            surface += swell
        for body in (each for each in self.floating_meshes if not each.floater.is_buoyed):
            self._covered[body.follow(frame, surface)] = True
        for swarm in self.floating_swarms:
            swarm.follow(frame, surface)
        for hull in self._setup.open_hulls:
            self._covered[press_under(hull, grid, time, swell, surface)] = True
        return surface

    def _land_spray(self, end: float) -> None:
        down = self.airborne.ends < end
        if down.any():
            share = SPRAY_SHARE / max(self._setup.spray, 1.0)  # or more spray would feed itself
            drops, crater = (
                self.airborne[np.flatnonzero(down)],
                SPRAY_CRATER * self._setup.spray_size,
            )
            landings = DropLandings.of(drops, crater, share, self.columns, self._pressures)
            landings.apply(self.columns, self._pressures, self._covered)
            self.airborne = self.airborne[np.flatnonzero(~down)]
