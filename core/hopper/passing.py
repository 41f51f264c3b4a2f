"""Pass Through: a leap whose parabola goes through a mark, and the hops that lead up to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..goals.goal import Goal
from ..maths.vectors import Floats, cross, dot, floats, norm, reject, unit
from ..model.miss import Miss, Shortfall
from ..work import Work
from .footholds import Footholds, Ground
from .travel import find_trip
from .trips import WIND_UP, Arrival, Schedule, Trip, plan_trip

_SPANS = (1.0, 0.6, 1.5, 0.3, 2.2)  # of the half leap that suits the mark's height
_BEARINGS = np.radians([0, 40, -40, 90, -90])  # from the way that it is going
_CORRECTIONS = 8
_ROUTES = 6  # that it tries to each place of take-off
_AIM = 0.02  # of the tolerance
_LAST = np.array([-1])

_TOO_LOW = "Raise the mark to where its centre flies, or raise the Tolerance"
_NO_LEAP = (
    "Lower the mark, raise Strength, or give it ground on both sides to leap from and land on"
)


@dataclass(frozen=True, eq=False)
class _Leap:
    trip: Trip
    passing: float  # the second at which it is at the mark


def pass_through(
    ground: Ground, start: Arrival, soonest: Schedule, following: Goal | None
) -> Work[Arrival]:
    """Returns the arrival beyond the mark: on its frame if it can be, and else as soon as it can."""
    setup, goal = ground.setup, ground.setup.goals[soonest.number]
    soonest = replace(soonest, stays=setup.end if following is None else -np.inf)
    here = ground.to_world(start.spot, start.ready)
    hops = round(float(norm(goal.place(start.ready) - here.points[0])) / soonest.stride(setup))
    moment = soonest.guess(setup, hops + 1)[-1] if goal.time is None else goal.time
    for takeoff, landing in _ends(ground, start, goal, following, moment):
        yield 0.0
        # The leap is tried first, which is cheap, and again once the way to it is known.
        if _leap(ground, takeoff, landing, replace(soonest, ready=moment), goal) is None:
            continue
        approach, schedule = None, soonest
        if takeoff is not start.spot:
            aim, passing_by = (
                ground.to_world(takeoff, moment).points[0],
                replace(soonest, stays=-np.inf, leeway=setup.figure.footprint),
            )
            approach, arrives = yield from find_trip(
                ground, start.spot, takeoff, aim, passing_by, _ROUTES
            )
            if approach is None or not arrives:
                continue
            takeoff = approach.spots[_LAST]
            schedule = replace(soonest, ready=approach.recovered, first=len(approach.flights))
        if (leap := _leap(ground, takeoff, landing, schedule, goal)) is None:
            continue
        trip = leap.trip if approach is None else approach.then(leap.trip)
        crouch = leap.trip.flights.times[0, 0] - WIND_UP * trip.period
        lateness = leap.passing - setup.end if goal.time is None else schedule.ready - crouch
        if lateness <= 1e-9:
            return Arrival(trip.spots[_LAST], trip.recovered, trip)
        if goal.time is not None:
            leap = _leap(ground, takeoff, landing, schedule, replace(goal, time=None)) or leap
            trip = leap.trip if approach is None else approach.then(leap.trip)
        if trip.flights.times[0, 0] >= start.ready:
            return _late(trip, soonest.number, goal, lateness)
    return (yield from _without_leap(ground, start, soonest, moment))


def _without_leap(
    ground: Ground, start: Arrival, soonest: Schedule, moment: float
) -> Work[Arrival]:
    """It lands on a mark that is too low for a leap, and otherwise goes on without it.

    The measure of the finished path says whether that is a miss, and by how much.
    """
    setup, goal = ground.setup, ground.setup.goals[soonest.number]
    mark, figure = goal.place(moment), setup.figure
    below = ground.footing(
        mark + figure.standing * setup.up, 2 * figure.standing + figure.travel, moment
    )
    miss = Miss(0, soonest.number, Shortfall(""), _NO_LEAP if below is None else _TOO_LOW)
    if below is not None:
        trip, _ = yield from find_trip(ground, start.spot, below, mark, soonest, _ROUTES)
        if trip is not None:
            due = setup.end if goal.time is None else goal.time
            if (lateness := float(trip.flights.times[-1, 1]) - due) > 0:
                return _late(trip, soonest.number, goal, lateness)
            ready = max(trip.recovered, goal.time or -np.inf)
            return Arrival(trip.spots[_LAST], ready, trip, miss)
    return Arrival(start.spot, start.ready, miss=miss)


def _late(trip: Trip, number: int, goal: Goal, seconds: float) -> Arrival:
    cure = "Lengthen the shot" if goal.time is None else "Give it a later frame"
    shortfall = Shortfall("is {seconds:.2f} s late", seconds=seconds)
    miss = Miss(0, number, shortfall, f"{cure}, or bring the mark nearer")
    return Arrival(trip.spots[_LAST], trip.recovered, trip, miss, late=True)


def _ends(
    ground: Ground, start: Arrival, goal: Goal, following: Goal | None, moment: float
) -> Iterator[tuple[Footholds, Footholds]]:
    """Yields spots on either side of the mark to leap from and to, the most natural first."""
    setup, up, mark = ground.setup, ground.setup.up, goal.place(moment)
    here = ground.to_world(start.spot, moment)
    before = reject(mark - here.points[0], up)
    after = before if following is None else reject(following.place(moment) - mark, up)
    ahead = unit(unit(before) + 0.999 * unit(after) + 1e-6 * reject(here.frames[0, :, 1], up))
    ahead = unit(reject(floats(goal.travel), up) + 1e-9 * ahead) if goal.travel else ahead
    below = ground.footing(mark, setup.max_climb + setup.figure.size, moment)
    height = dot(mark - (here if below is None else ground.to_world(below, moment)).points[0], up)
    share = max(float(height) - setup.figure.liftoff_height, 0.0) / setup.climb
    half = setup.stride / 2 * float(np.clip(share, 0.4, 1.5))

    def spots_at(offsets: Floats) -> list[Footholds | None]:
        depth = 2 * setup.max_climb + setup.figure.size
        spots, _, flat = ground.under(mark + offsets, depth, moment)
        return [spots[np.array([row])] if flat[row] else None for row in range(len(offsets))]

    def landings(way: Floats) -> list[Footholds]:
        # If the next mark is about a leap away, it lands abreast of that.
        abreast = float(dot(after, way)) * (following is not None)
        spans = [half * each for each in _SPANS]
        spans.insert(0 if abreast < 2 * half else len(spans), abreast)
        found = spots_at(floats([each for each in spans if each > 0.1 * half])[:, None] * way)
        return [each for each in found if each is not None]

    def from_here() -> Iterator[tuple[Footholds, Footholds]]:
        if 0.1 * half < norm(before) < 2 * setup.max_climb:
            yield from ((start.spot, each) for each in landings(unit(before)))

    if is_near := norm(before) < 1.7 * half and goal.travel is None:
        yield from from_here()
    for bearing in _BEARINGS:
        way = floats(np.cos(bearing) * ahead + np.sin(bearing) * cross(ahead, up))
        beyond = landings(way)
        for takeoff in spots_at(-half * floats(_SPANS)[:, None] * way):
            yield from ((takeoff, each) for each in beyond[:2] if takeoff is not None)
        if not (bearing or is_near):
            yield from from_here()


def _leap(
    ground: Ground, takeoff: Footholds, landing: Footholds, schedule: Schedule, goal: Goal
) -> _Leap | None:
    """Corrects the climb, the place of landing and the time until its centre meets the mark."""
    setup, up = ground.setup, ground.setup.up
    moment = schedule.ready if goal.time is None else goal.time
    first, last = (ground.centres(each, moment)[0] for each in (takeoff, landing))
    climb = max(float(dot(goal.place(moment) - first, up)), 0.1 * setup.climb)
    schedule = replace(schedule, touch_down=goal.time)
    for _ in range(_CORRECTIONS):
        trip, failed = plan_trip(ground, Footholds.join([takeoff, landing]), schedule, climb)
        (leaves, lands), (first, last) = trip.flights.times[-1], trip.flights.centres[-1]
        chord, mark = reject(last - first, up), goal.place(moment)
        share = float(dot(mark - first, chord) / max(float(dot(chord, chord)), 1e-12))
        height, rise = float(dot(mark - first, up)), float(dot(last - first, up))
        sag = height - share * rise  # of the chord under the mark
        if not (0.02 < share < 0.98 and sag > 0):
            return None
        passing = float(leaves + share * (lands - leaves))
        elapsed = np.array([[passing - leaves]])
        error = goal.place(passing) - trip.flights[_LAST].centres_after(elapsed, setup)[0, 0]
        moment = passing if goal.time is None else goal.time
        if (
            norm(error) < max(_AIM * goal.tolerance, 1e-6 * setup.climb)
            and abs(passing - moment) < 1e-5
        ):
            return None if failed.any() else _Leap(trip, passing)
        # The parabola through the three points is (rise + bulge) s - bulge s^2.
        bulge = sag / (share * (1 - share))
        climb = (rise + bulge) ** 2 / (4 * bulge)
        if climb > setup.max_climb or bulge < rise:
            return None
        aside = ground.to_world(landing, lands).points[0] + reject(error, up) / share
        if norm(aside - ground.to_world(landing, lands).points[0]) > 1e-7 * setup.climb:
            height = setup.figure.height
            if (moved := ground.footing(aside + height * up, 2 * height, lands)) is None:
                return None
            landing = moved
        if goal.time is not None:
            remaining = (1 - share) * np.sqrt(2 * bulge / setup.g)
            schedule = replace(schedule, touch_down=goal.time + float(remaining))
    return _Leap(trip, passing) if norm(error) < goal.tolerance / 2 and not failed.any() else None
