"""Without marks: each hop is a push, set by Hop, Hop Angle and Side, and lands where it lands."""

import math
from dataclasses import replace

import numpy as np

from ..maths.vectors import Floats, cross, dot, norm, reject, unit
from ..model.stored_names import AccidentKind
from ..model.variations import Variations
from ..work import Work
from .flights import are_clear, fly
from .ground import Ground, Spots, frames_from
from .planning import Visit
from .trips import HEIGHT_SPREAD, PAUSE_SPREAD, STAY, WIND_UP, Trip, accidents, factors

_CHORDS = 24
_LONGEST_FALL = 4.0  # times as long as a hop on the level


def roam(ground: Ground, start: Visit) -> Work[list[Visit]]:
    """It stops early if the shot ends, or if its next hop has nowhere to land."""
    visits = [start]
    for ordinal in range(ground.setup.gait.count):
        yield ordinal / ground.setup.gait.count
        trip = _hop(ground, visits[-1], ordinal) if visits[-1].ready < ground.setup.end else None
        if trip is None:
            break
        landing = float(trip.flights.times[0, 1])
        visits.append(Visit(trip.spots, landing + (STAY - WIND_UP) * trip.period, trip))
    return visits[1:]


def _hop(ground: Ground, start: Visit, ordinal: int) -> Trip | None:
    setup, gait, up = ground.setup, ground.setup.gait, ground.setup.up
    height, pause, stray = (
        accidents(setup, k, 0, 1, ordinal)
        for k in (AccidentKind.HOP_HEIGHT, AccidentKind.HOP_PAUSE, AccidentKind.HOP_STRAY)
    )
    period, climbs = 1 / gait.frequency, setup.climb * factors(setup, height, HEIGHT_SPREAD)
    takeoffs = start.ready + gait.pause * factors(setup, pause, PAUSE_SPREAD) + WIND_UP * period
    here = ground.place(start.spot, takeoffs)
    ahead = unit(reject(here.frames[0, :, 1], up))
    slopes = (math.tan(gait.angle), gait.side) + 0.1 * setup.variability * stray.values[0, :2]
    rising = math.sqrt(2 * setup.pull * climbs[0])
    level = rising * (slopes[0] * ahead + slopes[1] * cross(ahead, up))
    level += reject(ground.drifts(start.spot, takeoffs)[0], up)

    # Its feet would follow this parabola if it kept its standing posture. It does not, so the
    # spot is moved until the flight that ends on it starts with the push that was asked for.
    feet, flights = here.points[0], None
    for _ in range(5):
        found = _come_down(ground, feet, level + rising * up, float(takeoffs[0]))
        if found is None:
            return None
        placed = ground.place(*found)
        frames = frames_from(placed.frames[..., 2], ahead[None], up)
        spot = ground.fix(replace(placed, frames=frames), found[1])
        flights = fly(ground, start.spot, spot, climbs, lambda _: takeoffs)
        shortfall = (level - reject(flights.velocities[0], up)) * flights.durations[0]
        if norm(shortfall) < 1e-3 * climbs[0]:
            break
        feet = feet + shortfall
    if flights is None or not are_clear(ground, flights)[0]:
        return None
    return Trip(flights, spot, period, Variations.join(height, pause, stray))


def _come_down(
    ground: Ground, feet: Floats, velocity: Floats, time: float
) -> tuple[Spots, float] | None:
    """The spot that a point thrown from the feet falls on, and when."""
    setup, up = ground.setup, ground.setup.up
    top = float(dot(velocity, up)) / setup.pull
    elapsed = np.linspace(top, 2 * _LONGEST_FALL * top, _CHORDS + 1)[:, None]
    points = feet + velocity * elapsed - 0.5 * setup.pull * elapsed**2 * up
    chords, times = np.diff(points, axis=0), time + elapsed[:-1, 0]
    hits = ground.scenery.cast(points[:-1], unit(chords), 1.001 * norm(chords), times)
    if not hits.found.any():
        return None
    row, height = int(hits.found.argmax()), setup.figure.height
    point = points[row] + unit(chords[row]) * hits.times[row]
    spot, firm, _ = ground.under((point + height * up)[None], 2 * height, times[row])
    return (spot, float(times[row])) if firm[0] else None
