"""The other way round: from where and when leaves must land, to where and when they are let go."""

from dataclasses import replace

import numpy as np

from ..errors import require
from ..maths import rotations
from ..maths.vectors import UP, Floats, cross, dot, norm, reject
from ..model.variations import Worlds, combine
from ..work import Work
from .flight import LeafFlights, fly
from .landing import Landings, land
from .setup import FallSetup, Releases

_TRIES = 8  # rounds, after which a leaf that has not settled falls another way
_ROUNDS = 12 * _TRIES - 1  # the last must not be one that starts afresh
_SPAN = np.array([0.0, 1.0, 0.0])
_TURNED_OVER = np.array([0.0, 0.0, 1.0, 0.0])  # half a turn about its span
_NEAR, _ON_TIME, _ALIGNED = 0.003, 1e-6, 0.1  # metres, seconds and radians


def arranged(
    setup: FallSetup, ends: Releases, worlds: Worlds, lifts: Floats | float = 0.0
) -> Work[tuple[LeafFlights, Landings]]:
    """Moves each release by its leaf's miss. On level ground in a steady wind, once is enough."""
    assert setup.fall_height
    up, turns = setup.vertical, np.zeros(len(ends))
    places = ends.places + setup.fall_height * up
    starts = Releases(places, ends.orientations, ends.times - setup.fall_height / setup.sheet.speed)
    duration = 2.2 * setup.fall_height / setup.sheet.speed + setup.easing_time + 1.5
    wanted = rotations.multiply(ends.orientations, setup.sheet_to_object)
    rows, salts, spans = np.arange(len(ends)), worlds.salts.copy(), rotations.rotate(wanted, _SPAN)
    for attempt in range(_ROUNDS):
        own_worlds = replace(worlds, salts=salts)[rows]
        flights = yield from fly(setup, starts[rows], own_worlds, duration, turns[rows])
        rests = land(setup, flights).rests
        yield 0.0
        misses = reject(ends.places[rows] - flights.positions[:, -1], up)
        delays = np.where(np.isfinite(rests), ends.times[rows] - starts.times[rows] - rests, 0.0)
        own, theirs = rotations.rotate(flights.orientations[:, -1], _SPAN), spans[rows]
        veers = np.arctan2(dot(cross(own, theirs), up), dot(own, theirs))
        veers *= setup.frames is None  # a swarm may lie any way round
        wrong = (norm(misses) > _NEAR) | (np.abs(delays) > _ON_TIME) | (np.abs(veers) > _ALIGNED)
        rows, misses, delays, veers = rows[wrong], misses[wrong], delays[wrong], veers[wrong]
        if not len(rows):
            break
        # Turning it moves its end, so that comes first.
        turning = np.abs(veers) > _ALIGNED
        turns[rows] += veers * turning
        starts.places[rows] += misses * ~turning[:, None]
        starts.times[rows] += delays
        if attempt % _TRIES == _TRIES - 1:
            salts[rows] = combine(salts[rows], attempt)
    flights = yield from fly(setup, starts, replace(worlds, salts=salts), duration, turns)
    landings = land(setup, flights, lifts)
    # A sheet falls the same way up either way, so it starts on whichever side ends as arranged.
    turned = flights.orientations
    inverted = dot(rotations.rotate(turned[:, -1], UP), rotations.rotate(wanted, UP)) < 0
    turned[inverted] = rotations.multiply(turned[inverted], _TURNED_OVER)
    return flights, landings


def require_landing(setup: FallSetup, any_landed: object) -> None:
    require(
        any_landed,
        f"'{setup.name}' has nothing to land on where it is arranged. Put a collider under it.",
    )
