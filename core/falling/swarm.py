"""Thousands of leaves, each with its own accidents, sampled on the shot's frames."""

import numpy as np

from .. import rotations
from ..motion import Motion
from ..take import Take
from ..variations import Worlds, combine, uniform
from ..vectors import Floats, norm, unit, vector
from ..work import Work, at
from .arranging import arranged
from .flight import STEP, fly
from .landing import land
from .setup import FallSetup

_CHUNK = 250  # leaves at once
_PILE = 0.003  # metres through which landed leaves are spread


def solve_swarm(setup: FallSetup) -> Work[Take]:
    """Its details hold (frames, leaves, ...) "positions" of centres, and "orientations"."""
    assert setup.frames is not None
    count = len(setup.releases)
    worlds, lifts = Worlds.random(count, setup.stream), _PILE * uniform(combine(np.arange(count)))
    positions, orientations = (
        np.empty((len(setup.frames), count, each), dtype=np.float32) for each in (3, 4)
    )
    times, astray = np.empty((2, count)), 0
    order = np.argsort(setup.releases.times, kind="stable")
    for done in range(0, count, _CHUNK):
        yield done / count
        rows = order[done : done + _CHUNK]
        releases = setup.releases[rows]
        if setup.fall_height:
            work = arranged(setup, releases, worlds[rows], lifts[rows])
            flights, landings = yield from at(work, done / count)
            astray += int(
                (norm(flights.positions[:, -1] - releases.places) > 2 * setup.outline.reach).sum()
            )
        else:
            flights = fly(setup, releases, worlds[rows], setup.longest_fall(releases))
            landings = land(setup, flights, lifts[rows])
            if np.isinf(landings.rests).any():  # some have gone over the edge of the set
                flights = fly(setup, releases, worlds[rows], setup.time_left(releases))
                landings = land(setup, flights, lifts[rows])
        places = (setup.frames[:, None] - flights.releases.times) / STEP
        positions[:, rows] = _sampled(flights.positions, places)
        turns = unit(_sampled(flights.orientations, places))
        orientations[:, rows] = turns @ rotations.multiplier(rotations.inverse(setup.own_axes))
        times[:, rows] = flights.releases.times, flights.releases.times + landings.touches
    details = {
        "positions": positions,
        "orientations": orientations,
        "releases": times[0],
        "landings": times[1],
    }
    notes = (
        (f"{astray} of its leaves cannot reach their places. Clear the way above them.",)
        if astray
        else ()
    )
    return Take(
        (Motion.still(positions[0, 0]),),
        notes=notes,
        pivots=(vector(setup.outline.centre),),
        details=details | setup.numbers,
    )


def _sampled(values: Floats, places: Floats) -> Floats:
    """(frames, leaves, lanes) from (leaves, samples, lanes), at (frames, leaves) places among them."""
    leaves, count, lanes = values.shape
    places = np.clip(places, 0, count - 1 - 1e-9)
    rows, flat = places.astype(np.int64) + count * np.arange(leaves), values.reshape(-1, lanes)
    first = flat.take(rows, 0)
    return first + (places % 1)[..., None] * (flat.take(rows + 1, 0) - first)
