"""Hops without marks: each is a push, set by Hop, Hop Angle and Side, and lands where it lands."""

import math
from itertools import product

import numpy as np

from ..maths.vectors import Floats, cross, dot, norm, reject, unit
from ..model.stored_names import AccidentKind
from ..model.variations import Variations
from ..work import Work
from .flights import are_clear, fly, intrude, intrude_sitting
from .footholds import Footholds, Ground
from .trips import STANCE, WIND_UP, Arrival, Trip, accidents, hop_factors

_CHORDS = 24
_LONGEST_FALL = 4.0  # times as long as a hop on the level
_VEERS = np.radians([0, 25, -25, 50, -50, 80, -80])  # that it tries, to keep out of something
_WAITS = (0.0, 1.0, 2.0, 4.0, 8.0)  # periods, likewise


def hop_freely(ground: Ground, start: Arrival) -> Work[list[Arrival]]:
    """Returns an arrival for each hop, until the shot ends or the next has nowhere to land."""
    arrivals = [start]
    for ordinal in range(ground.setup.gait.count):
        yield ordinal / ground.setup.gait.count
        is_over = arrivals[-1].ready >= ground.setup.end
        trip = None if is_over else _hop_clear(ground, arrivals[-1], ordinal)
        if trip is None:
            break
        arrivals.append(Arrival(trip.spots, trip.recovered, trip))
    return arrivals[1:]


def _hop_clear(ground: Ground, start: Arrival, ordinal: int) -> Trip | None:
    """Returns the hop that was asked for or, if that would intrude, one that veers or waits."""
    setup = ground.setup
    for wait, veer in product(_WAITS, _VEERS.tolist()):
        trip = _hop(ground, start, ordinal, wait, veer)
        if trip is None and not (wait or veer):
            break
        if trip is not None and not intrude(ground, trip.flights)[0]:
            landing = trip.flights.times[:, 1]
            leaves = landing + STANCE * trip.period + 2 * setup.gait.pause
            leaves = np.maximum(leaves, setup.end) if ordinal + 1 == setup.gait.count else leaves
            if not intrude_sitting(ground, trip.spots, landing, leaves)[0]:
                return trip
    return None


def _hop(ground: Ground, start: Arrival, ordinal: int, wait: float, veer: float) -> Trip | None:
    setup, gait, up = ground.setup, ground.setup.gait, ground.setup.up
    variations, heights, pauses = hop_factors(setup, 0, 1, ordinal)
    stray = accidents(setup, AccidentKind.HOP_STRAY, 0, 1, ordinal)
    period, climbs = setup.period, setup.climb * heights
    takeoffs = start.ready + gait.pause * pauses + (WIND_UP + wait) * period
    here = ground.to_world(start.spot, takeoffs)
    ahead = unit(reject(here.frames[0, :, 1], up))
    ahead = math.cos(veer) * ahead + math.sin(veer) * cross(ahead, up)
    slopes = (math.tan(gait.angle), gait.side) + 0.1 * setup.variability * stray.values[0, :2]
    rising = math.sqrt(2 * setup.g * climbs[0])
    level = rising * (slopes[0] * ahead + slopes[1] * cross(ahead, up))
    level += reject(ground.carrier_velocities(start.spot, takeoffs)[0], up)

    # Its feet would follow this parabola if it kept its standing posture. It does not, so the
    # spot is moved until the flight that ends on it starts with the push that was asked for.
    feet = here.points[0]
    for _ in range(5):
        found = _come_down(ground, feet, level + rising * up, float(takeoffs[0]))
        if found is None:
            return None
        placed, landing = ground.to_world(*found), found[1]
        spot = ground.facing(placed, ahead[None], landing)
        flights = fly(ground, start.spot, spot, climbs, lambda _: takeoffs)
        error = (level - reject(flights.velocities[0], up)) * flights.durations[0]
        if norm(error) < 1e-3 * climbs[0]:
            break
        feet = feet + error
    # A hop that would end on an edge is made a little shorter or longer.
    firm = ground.facing(placed, ahead[None], landing, setup.figure.footprint)
    if (firm.points != spot.points).any():
        spot, flights = firm, fly(ground, start.spot, firm, climbs, lambda _: takeoffs)
    trip = Trip(flights, spot, period, Variations.join(variations, stray))
    return trip if are_clear(ground, flights)[0] else None


def _come_down(
    ground: Ground, feet: Floats, velocity: Floats, time: float
) -> tuple[Footholds, float] | None:
    """Returns the spot that a point thrown from the feet falls on, and when."""
    setup, up = ground.setup, ground.setup.up
    top = float(dot(velocity, up)) / setup.g
    elapsed = np.linspace(top, 2 * _LONGEST_FALL * top, _CHORDS + 1)[:, None]
    points = feet + velocity * elapsed - 0.5 * setup.g * elapsed**2 * up
    chords, times = np.diff(points, axis=0), time + elapsed[:-1, 0]
    hits = ground.scenery.cast(points[:-1], unit(chords), 1.001 * norm(chords), times)
    if not hits.found.any():
        return None
    row, height = int(hits.found.argmax()), setup.figure.height
    point = points[row] + unit(chords[row]) * hits.times[row]
    spot, standable, _ = ground.under((point + height * up)[None], 2 * height, times[row])
    return (spot, float(times[row])) if standable[0] else None
