"""A trip: the hops along one route, with their heights, headings and times."""

from dataclasses import dataclass, field

import numpy as np

from ..goals.goal import Goal
from ..maths.vectors import Bools, Floats, Ints, dot, norm, reject, unit
from ..model.miss import Miss
from ..model.stored_names import AccidentKind
from ..model.variations import Variations, address, draw
from .flights import HopFlights, are_possible, fly, intrude_sitting
from .footholds import Footholds, Ground
from .setup import HopSetup

WIND_UP = 0.9  # periods of the spring from the start of a crouch to the take-off
STANCE = 1.3  # periods from a touch-down to the next take-off, if it does not pause
_SPREADS = {AccidentKind.HOP_HEIGHT: 0.3, AccidentKind.HOP_PAUSE: 0.7}  # logarithms of factors
_SHARPEST_TURN = np.cos(np.radians(65))  # for more, it first hops round on the spot
_RUNGS = 12  # other heights that a hop tries


@dataclass(frozen=True)
class HopPace:
    """Factors on the gait, with which it hurries."""

    pause: float = 1.0
    period: float = 1.0
    stride: float = 1.0
    climb: float = 1.0


PACES = (HopPace(), HopPace(0.0, 0.75), HopPace(0.0, 0.5, 1.6, 0.8), HopPace(0.0, 0.3, 3.0, 0.55))


@dataclass(frozen=True, eq=False)
class Trip:
    flights: HopFlights
    spots: Footholds  # where each lands
    period: float  # of the spring, in seconds
    variations: Variations
    detour: Footholds | None = None  # its route but for the end, if that took a search to find

    def settled(self, setup: HopSetup) -> float:
        return float(self.flights.times[-1, 1]) + setup.gait.settling * self.period

    @property
    def recovered(self) -> float:
        """The second at which it can crouch again, if it does not wait to settle."""
        return float(self.flights.times[-1, 1]) + (STANCE - WIND_UP) * self.period

    def then(self, other: "Trip") -> "Trip":
        return Trip(
            HopFlights.join([self.flights, other.flights]), Footholds.join([self.spots, other.spots]),
            self.period, Variations.join(self.variations, other.variations),
        )  # fmt: skip


@dataclass(frozen=True, eq=False)
class Arrival:
    """The end of a trip: where the hopper is, and from when."""

    spot: Footholds
    ready: float  # the second at which it has settled there
    trip: Trip | None = None  # that brought it
    miss: Miss | None = None
    late: bool = False
    # Those that follow this one, by goal and pace. A drag changes one goal, and finds the rest here.
    onward: dict[tuple[int, HopPace], tuple[list[Goal], "Arrival"]] = field(default_factory=dict)


@dataclass(frozen=True)
class Schedule:
    """When a trip happens, and whose accidents it has."""

    number: int  # of the goal
    pace: HopPace
    ready: float  # when it can start to crouch
    touch_down: float | None = None  # of the last hop; None to leave as soon as it is ready
    detour: Footholds | None = None  # to try first, from the plan that a drag replaces
    first: int = 0  # how many hops for the same goal come before it
    stays: float = -np.inf  # the second until which it will sit at the end, at least
    leeway: float = 0.0  # metres by which it may land beside the end, to have ground under its feet

    def period(self, setup: HopSetup) -> float:
        return self.pace.period * setup.period

    def stride(self, setup: HopSetup) -> float:
        return min(self.pace.stride * setup.stride, max(setup.stride, 1.4 * setup.max_climb))

    def guess(self, setup: HopSetup, hops: int) -> Floats:
        """Returns about when it leaves, and when each of so many hops lands."""
        flight = np.sqrt(8 * self.pace.climb * setup.climb / setup.g)
        cycle = flight + self.pace.pause * setup.gait.pause + STANCE * self.period(setup)
        times = cycle * np.arange(hops + 1)
        times[0] = cycle - flight
        return times + (self.ready if self.touch_down is None else self.touch_down - times[-1])


def accidents(
    setup: HopSetup, kind: AccidentKind, number: int, count: int, first: int = 0
) -> Variations:
    addresses = address(setup.stream, kind, number, first + np.arange(count))
    return Variations(addresses, draw(addresses))


def hop_factors(
    setup: HopSetup, number: int, count: int, first: int = 0
) -> tuple[Variations, Floats, Floats]:
    """Returns the accidents of some hops, and the factors that they put on heights and pauses."""
    drawn = [accidents(setup, kind, number, count, first) for kind in _SPREADS]
    heights, pauses = (
        np.exp(np.clip(spread * setup.variability * each.values[:, 0], -1.0, 1.0))
        for each, spread in zip(drawn, _SPREADS.values(), strict=True)
    )
    return Variations.join(*drawn), heights, pauses


def plan_trip(
    ground: Ground, route: Footholds, schedule: Schedule, last_climb: float | None = None
) -> tuple[Trip, Bools]:
    """Returns the trip along a route that starts where it stands, and which of its steps fail.

    A `last_climb` is the metres by which the last hop must rise.
    """
    setup, pace, period = ground.setup, schedule.pace, schedule.period(ground.setup)
    spots, steps, chords = _facing(ground, route, schedule)
    count = len(steps)
    variations, heights, pauses = hop_factors(setup, schedule.number, count, schedule.first)
    waits = pace.pause * setup.gait.pause * pauses + STANCE * period
    waits[0] -= (STANCE - WIND_UP) * period

    def timetable(durations: Floats) -> Floats:
        landings = np.cumsum(waits + durations)
        due = schedule.touch_down
        return landings - durations + (schedule.ready if due is None else due - landings[-1])

    rises = dot(chords, setup.up)
    usual = _usual_climbs(setup, norm(reject(chords, setup.up))) * pace.climb * heights
    floors, tops = np.maximum(rises, 0.0), np.maximum(usual - np.abs(rises) / 2, 0.45 * usual)
    origins, targets = spots[np.arange(count)], spots[np.arange(1, count + 1)]
    if last_climb is not None:
        tops[-1] = last_climb - floors[-1]
    for attempts_left in (2, 1, 0):
        flights = fly(ground, origins, targets, floors + tops, timetable)
        failed = ~are_possible(ground, flights)
        if not (failed.any() and attempts_left) or (last_climb is not None and failed[-1]):
            break
        rows = failed.nonzero()[0]
        tops[rows], impossible = _other_tops(
            ground, origins[rows], targets[rows], floors[rows], tops[rows], flights.times[rows, 0]
        )
        if impossible.any():
            failed[rows] = impossible
            break
    trip = Trip(flights, targets, period, variations)
    leaves = np.append(flights.times[1:, 0], max(trip.settled(setup), schedule.stays))
    failed |= intrude_sitting(ground, targets, flights.times[:, 1], leaves)
    return trip, np.isin(np.arange(len(route.points) - 1), steps[failed])


def _usual_climbs(setup: HopSetup, spans: Floats) -> Floats:
    """A short hop keeps the usual angle, and a long one flattens to 45 degrees, which costs least."""
    shares = spans / setup.stride
    climbs = setup.climb * np.clip(shares, 0.25, 1.0)
    return np.maximum(climbs, np.minimum(setup.climb * shares, spans / 4))


def _other_tops(
    ground: Ground,
    origins: Footholds,
    targets: Footholds,
    floors: Floats,
    tops: Floats,
    times: Floats,
) -> tuple[Floats, Bools]:
    """Returns for each failed hop the nearest apex over its higher end that works, or that none does."""
    most = np.maximum(ground.setup.max_climb - floors, tops)
    higher = np.geomspace(tops, most, _RUNGS - 2, axis=1)[:, 1:]
    ladders = np.column_stack([higher, tops[:, None] * (0.75, 0.5, 0.3)])
    rows = np.arange(len(tops)).repeat(_RUNGS)
    climbs = floors[rows] + ladders.ravel()
    flights = fly(ground, origins[rows], targets[rows], climbs, lambda _: times[rows])
    possible = are_possible(ground, flights).reshape(-1, _RUNGS)
    changes = np.where(possible, np.abs(np.log(ladders / tops[:, None])), np.inf)
    return ladders[np.arange(len(tops)), changes.argmin(axis=1)], np.isinf(changes.min(axis=1))


def _facing(ground: Ground, route: Footholds, schedule: Schedule) -> tuple[Footholds, Ints, Floats]:
    """Returns the route's spots, turned the way that it comes, with turning hops put in.

    Also returns, for each hop, the step of the route that it belongs to, and its chord.
    """
    setup, up = ground.setup, ground.setup.up
    times = schedule.guess(setup, len(route.points) - 1)
    placed = ground.to_world(route, times)
    chords = np.diff(placed.points, axis=0)
    heading = unit(reject(placed.frames[0, :, 1], up))
    hops = []  # the step, the spot that it lands on, and its heading there
    for step, across in enumerate(reject(chords, up)):
        if setup.gait.turns and (span := float(norm(across))) > 0.2 * setup.figure.size:
            if schedule.pace.pause and across @ heading < _SHARPEST_TURN * span:
                hops.append((step, step, across / span))
            heading = across / span
        hops.append((step, step + 1, heading))
    steps, rows, headings = (np.array(each) for each in zip(*hops, strict=True))
    leeways = np.where(rows == len(chords), schedule.leeway, setup.figure.footprint)
    landed = ground.facing(placed[rows], headings, times[rows], leeways)
    spots = Footholds.join([route[np.zeros(1, dtype=np.int64)], landed])
    return spots, steps, chords[steps] * (rows > steps)[:, None]
