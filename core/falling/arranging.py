"""The other way round: from where and when leaves must land, to where and when they are let go."""

from dataclasses import replace

import numpy as np

from ..errors import require
from ..maths import rotations
from ..maths.vectors import UP, Floats, cross, dot, norm, reject
from ..model.variations import Worlds, combine
from ..work import Work
from .flight import Flights, flying
from .landing import Landings, land
from .setup import FallSetup, Releases

_TRIES = 8  # rounds, after which a leaf that has not settled falls another way
_ROUNDS = 12 * _TRIES - 1  # the last must not be one that starts afresh
_SPAN = np.array([0.0, 1.0, 0.0])
_TURNED_OVER = np.array([0.0, 0.0, 1.0, 0.0])  # half a turn about its span
_NEAR = 0.003  # metres


def arranged(
    setup: FallSetup, ends: Releases, worlds: Worlds, lifts: Floats | float = 0.0
) -> Work[tuple[Flights, Landings]]:
    """Each release is moved by its leaf's miss. On level ground in a steady wind, once is enough."""
    assert setup.fall_height
    up, turns = setup.level[2], np.zeros(len(ends))
    starts = Releases(
        ends.places + setup.fall_height * up,
        ends.orientations,
        ends.times - setup.fall_height / setup.sheet.speed,
    )
    duration = 2.2 * setup.fall_height / setup.sheet.speed + setup.easing_time + 1.5
    wanted = rotations.multiply(ends.orientations, setup.own_axes)
    rows, salts = np.arange(len(ends)), worlds.salts.copy()
    for attempt in range(_ROUNDS):
        own_worlds = replace(worlds, salts=salts)[rows]
        flights = yield from flying(setup, starts[rows], own_worlds, duration, turns[rows])
        rests = land(setup, flights).rests
        yield 0.0
        misses = reject(ends.places[rows] - flights.positions[:, -1], up)
        delays = np.where(np.isfinite(rests), ends.times[rows] - starts.times[rows] - rests, 0.0)
        own, theirs = (
            rotations.rotate(each, _SPAN) for each in (flights.orientations[:, -1], wanted[rows])
        )
        veers = np.arctan2(dot(cross(own, theirs), up), dot(own, theirs))
        veers *= setup.frames is None  # a swarm may lie any way round
        wrong = (norm(misses) > _NEAR) | (np.abs(delays) > 1e-6) | (np.abs(veers) > 0.1)
        rows = rows[wrong]
        misses = misses[wrong]
        delays = delays[wrong]
        veers = veers[wrong]
        if not len(rows):
            break
        # Turning it moves its end, so that comes first.
        turning = np.abs(veers) > 0.1
        turns[rows] += veers * turning
        starts.places[rows] += misses * ~turning[:, None]
        starts.times[rows] += delays
        if attempt % _TRIES == _TRIES - 1:
            salts[rows] = combine(salts[rows], attempt)
    flights = yield from flying(setup, starts, replace(worlds, salts=salts), duration, turns)
    landings = land(setup, flights, lifts)
    # A sheet falls the same way up either way, so it starts on whichever side ends as arranged.
    facing = dot(rotations.rotate(flights.orientations[:, -1], UP), rotations.rotate(wanted, UP))
    flights.orientations[facing < 0] = rotations.multiply(
        flights.orientations[facing < 0], _TURNED_OVER
    )
    return flights, landings


def require_landing(setup: FallSetup, any_landed: object) -> None:
    require(
        any_landed,
        f"'{setup.name}' has nothing to land on where it is arranged. Put a collider under it.",
    )
