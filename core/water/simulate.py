"""From a setup to a take, and what such a take holds."""

from collections.abc import Iterator
from dataclasses import astuple, fields

import numpy as np

from ..errors import require
from ..maths.vectors import Array, Floats
from ..model.drops import Drops
from ..model.miss import length_text
from ..model.motion import Motion
from ..model.take import Take
from ..work import Work
from .basin import Basin
from .film import Film, played
from .grid import Grid
from .pond import Pond, fill_pond
from .rain import rain_count
from .setup import WaterSetup

MOST_RAINDROPS = 1_000_000
MOST_WORK = 1e10  # columns times steps: about a quarter of an hour
_LEAST_WORK = 2_000  # what a step costs, in columns, however few there are
_FAINT = 0.03  # of a hopper's radius: lower waves can hardly be seen beside it
_KEYS_A_FRAME = 4  # for a ride that feet must stay on, or that plunges


def simulate(setup: WaterSetup) -> Work[Take]:
    """`Recording` reads the take."""
    raindrops = rain_count(setup)[-1]
    require(
        raindrops <= MOST_RAINDROPS,
        f"'{setup.name}' would get {raindrops:,.0f} raindrops, and the most is {MOST_RAINDROPS:,}. "
        "Lower its Drops a Second.",
    )
    pond = yield from fill_pond(setup)
    steps = (setup.times[-1] - pond.time) / pond.columns.step
    work = steps * (setup.grid.count + _LEAST_WORK)
    require(
        work <= MOST_WORK,
        f"'{setup.name}' would take {steps:,.0f} steps, {work / MOST_WORK:.2g} times the most for "
        "its grid. Lower its Resolution, or shorten the shot.",
    )
    film, volumes, highest = Film(setup.grid), [], 0.0
    for frame, time in enumerate(setup.times.tolist()):
        while pond.time < time - 1e-9:
            pond.advance()
            yield frame / len(setup.times)
        film.add(surface := pond.surface(frame))
        highest = max(highest, float(np.abs(surface).max()))
        volumes.append(pond.volume)
        yield frame / len(setup.times)

    drops = Drops.join([pond.rain, *pond.spray])
    drops = drops[np.argsort(drops.births, kind="stable")]
    details: dict[str, Array] = {
        "times": setup.times,
        "grid": np.array(astuple(setup.grid)),
        "depths": pond.basin.depths.astype(np.float32),
        "to_world": setup.to_world,
        "volumes": np.array(volumes),
        **film.details,
        **{f"drops.{name}": each.astype(np.float32) for name, each in vars(drops).items()},
        **{f"bobs.{e.swarm.identity}": e.bobs for e in pond.flotillas if e.bobs.any()},
        **dict(_rides(setup, pond)),
    }
    notes = _notes(setup, highest, bool(len(drops)))
    return Take((Motion.still(setup.to_world[:3, 3]),), notes=notes, details=details)


def _notes(setup: WaterSetup, highest: float, has_drops: bool) -> tuple[str, ...]:
    if not (has_drops or highest):
        return ("Nothing disturbs it. Turn on Rain, or move something through it.",)
    if setup.jumpers and highest < _FAINT * max(each.radius for each in setup.jumpers):
        return (
            f"Its waves are only {length_text(highest)} high. Raise the hopper's Mass, or the "
            "pond's Landing Splash.",
        )
    return ()


def _rides(setup: WaterSetup, pond: Pond) -> Iterator[tuple[str, Array]]:
    frames = np.arange(len(setup.times))
    fine = np.interp(np.arange(_KEYS_A_FRAME * frames[-1] + 1) / _KEYS_A_FRAME, frames, setup.times)
    stood_on = [pad for footing in pond.footings for pad in footing.pads]
    for raft in pond.rafts:
        if raft.afloat(setup.times).any():
            is_fine = raft in stood_on or raft.floater.mass is not None
            ride = raft.ride(fine if is_fine else setup.times)
            yield f"ride.{raft.floater.identity}", ride.table()
    for footing in pond.footings:
        if footing.pads:
            yield f"ride.{footing.jumper.identity}", footing.ride(fine).table()


class Recording:
    """A pond's take, in the pond's own space."""

    def __init__(self, take: Take) -> None:
        self._details = details = take.details
        rows, width, cell, x, y = details["grid"].tolist()
        grid = Grid(int(rows), int(width), cell, x, y)
        self.basin = Basin(grid, details["depths"].astype(np.float64))
        self.times: Floats = details["times"]
        self.to_world: Floats = details["to_world"]
        self.volumes: Floats = details["volumes"]  # on each frame; see `Pond.volume`

    def surfaces(self) -> Iterator[Floats]:
        return played(self.basin.grid, self._details)

    @property
    def drops(self) -> Drops:
        """In order of birth."""
        names = [each.name for each in fields(Drops)]
        return Drops(*(self._details[f"drops.{name}"].astype(np.float64) for name in names))

    def ride(self, identity: int) -> Array | None:
        """See `Ride.table`."""
        return self._details.get(f"ride.{identity}")

    def bobs(self, identity: int) -> Array | None:
        """See `Flotilla.bobs`."""
        return self._details.get(f"bobs.{identity}")
