"""Plans the hops that visit the marks in order, and on time."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..goals.goal import Goal
from ..goals.measures import measure_rest
from ..goals.paths import Ending
from ..maths.vectors import Floats, norm, reject
from ..model.miss import Miss, Shortfall
from ..model.stored_names import AccidentKind
from ..model.variations import Variations
from ..work import Work, at
from .footholds import Footholds, Ground
from .routes import FootholdGraph, straight_routes
from .setup import MOST_HOPS
from .trips import PACES, WIND_UP, HopPace, Schedule, Trip, accidents, plan_trip

_MOST_ROUTES = 25  # that a search flies before it gives up
_WAITS = 12  # other moments to go at, when something moves
_ROUNDING = 1e-5  # of its size, by which a landing may miss a mark that has no tolerance
_LAST = np.array([-1])

_NO_GROUND = (
    "has nothing to stand on there",
    "Put the mark on a level collider. Only its last can be in open water",
)
_TOO_FAR = (
    "stops {distance} from the mark, which is out of reach",
    "Raise Strength or Hop, or give it something to land on in between",
)
_MARK_MOVES = (
    "lands {distance} from the mark, which keeps moving",
    "Give the goal a frame, or make the mark follow its pad",
)


@dataclass(frozen=True, eq=False)
class Arrival:
    """The end of a trip: where the hopper is, and from when."""

    spot: Footholds
    ready: float  # the second at which it has settled there
    trip: Trip | None = None  # that brought it
    miss: Miss | None = None
    late: bool = False
    # Those that follow this one, by goal and pace. A drag changes one goal, and finds the rest here.
    onward: dict[tuple[int, HopPace], tuple[Goal, "Arrival"]] = field(default_factory=dict)


def visit_marks(ground: Ground, start: Arrival) -> Work[list[Arrival]]:
    """Returns an arrival for each goal. To meet a frame, it hurries from the last mark that had one."""
    goals, arrivals = ground.setup.goals, [start]
    for last, goal in enumerate(goals):
        if goal.time is None and last + 1 < len(goals):
            continue
        first = len(arrivals) - 1
        for pace in PACES:
            del arrivals[first + 1 :]
            for number in range(first, last + 1):
                known = arrivals[-1].onward.get((number, pace))
                if known is None or known[0] is not goals[number]:
                    detour = known[1].trip.detour if known and known[1].trip else None
                    soonest = Schedule(number, pace, arrivals[-1].ready, detour=detour)
                    work = _visit(ground, arrivals[-1], soonest)
                    known = goals[number], (yield from at(work, number / len(goals)))
                    arrivals[-1].onward[number, pace] = known
                arrivals.append(known[1])
            if not arrivals[-1].late:
                break
    return arrivals[1:]


def _visit(ground: Ground, start: Arrival, soonest: Schedule) -> Work[Arrival]:
    """Returns the arrival at one mark: on its frame if it can be, and else as soon as it can."""
    setup, number = ground.setup, soonest.number
    goal = setup.goals[number]
    settling = 0.0 if setup.gait.lands_on_time else setup.gait.settling * soonest.period(setup)
    due = (setup.end if goal.time is None else goal.time) - settling
    schedule = soonest if goal.time is None else replace(soonest, touch_down=due)
    arrival = yield from _attempt(ground, start, schedule)
    if arrival.trip is not None and schedule.touch_down is not None:
        crouch = arrival.trip.flights.times[0, 0] - WIND_UP * arrival.trip.period
        if crouch < start.ready - 1e-9:
            arrival = yield from _attempt(ground, start, soonest)
    if arrival.miss is not None and ground.scenery.moves and due > start.ready:
        # A pad may drift into reach, or something may get out of the way.
        for moment in np.linspace(start.ready, due, _WAITS + 1)[1:-1].tolist():
            other = yield from _attempt(ground, start, replace(soonest, ready=moment), routes=2)
            if other.miss is None and other.trip and other.trip.flights.times[-1, 1] <= due:
                arrival = other
                break
    lateness = start.ready - due - settling
    if arrival.trip is not None:
        lateness = float(arrival.trip.flights.times[-1, 1]) - due
    if lateness > goal.slack + 1e-6:
        cure = "Lengthen the shot" if goal.time is None else "Give it a later frame"
        shortfall = Shortfall("is {seconds:.2f} s late", seconds=lateness)
        miss = Miss(0, number, shortfall, f"{cure}, or bring the mark nearer")
        return replace(arrival, miss=arrival.miss or miss, late=True)
    return replace(arrival, ready=max(arrival.ready, goal.time or -np.inf))


def _attempt(
    ground: Ground, start: Arrival, schedule: Schedule, routes: int = _MOST_ROUTES
) -> Work[Arrival]:
    """Returns the arrival on one schedule. A mark that moves is aimed at where it will be."""
    setup, number = ground.setup, schedule.number
    goal, is_last = setup.goals[number], number + 1 == len(setup.goals)
    fixed = setup.end if goal.time is None and is_last else goal.time
    moment = schedule.ready if fixed is None else fixed
    for _ in range(5):
        target = _spot_at(ground, goal, moment, is_last)
        trip, arrives = None, True
        if _gap(ground, start.spot, goal, moment):
            aim = goal.place(moment)
            trip, arrives = yield from _find_trip(ground, start.spot, target, aim, schedule, routes)
        spot = start.spot if trip is None else trip.spots[_LAST]
        ready = schedule.ready if trip is None else trip.settled(setup)
        judged = ready if fixed is None else fixed
        if not (gap := _gap(ground, spot, goal, judged)):
            return Arrival(spot, ready, trip)
        if not arrives or judged == moment:
            break
        moment = judged
    wording, advice = _NO_GROUND if target is None else _MARK_MOVES if arrives else _TOO_FAR
    return Arrival(spot, ready, trip, Miss(0, number, Shortfall(wording, distance=gap), advice))


def _spot_at(ground: Ground, goal: Goal, time: float, may_float: bool) -> Footholds | None:
    """Returns where it has to stand. The mark may be at its feet, or at its centre."""
    setup, figure = ground.setup, ground.setup.figure
    leeway = figure.size + goal.tolerance
    top = goal.place(time) + (leeway - figure.standing) * setup.up
    spot = ground.footing(top, 2 * leeway, time)
    if spot is None:
        return ground.afloat(top, 2 * leeway, time) if may_float else None
    # On a slope its centre is not over its feet, and the centre is what must be at the mark.
    aside = figure.standing * reject(ground.to_world(spot, time).frames[0, :, 2], setup.up)
    if norm(aside) > 0.01 * figure.size:
        spot = ground.footing(top - aside, 2 * leeway, time) or spot
    shift = goal.place(time) - ground.centres(spot, time)
    return ground.to_local(ground.slid(ground.to_world(spot, time), shift), time)


def _gap(ground: Ground, spot: Footholds, goal: Goal, time: float) -> float:
    """Returns 0 if sitting there meets the goal, and else the metres across or up to its mark."""
    setup, stops = ground.setup, np.array([time])
    ending = Ending(time, ground.centres(spot, time), stops, setup.up, setup.figure.size)
    rest = measure_rest(goal, ending)
    if rest.misses[0] <= _ROUNDING * setup.figure.size:
        return 0.0
    return max(float(norm(rest.across[0])), float(rest.along[0]) + goal.tolerance)


def _find_trip(
    ground: Ground,
    start: Footholds,
    target: Footholds | None,
    aim: Floats,
    schedule: Schedule,
    routes: int,
) -> Work[tuple[Trip | None, bool]]:
    """Returns the trip to the target or towards it, and whether it gets there."""
    setup, stride = ground.setup, schedule.stride(ground.setup)
    times = schedule.guess(setup, 1)
    for _ in range(2 if ground.scenery.moves else 1):
        here = ground.to_world(start, times[0]).points[0]
        there = aim if target is None else ground.to_world(target, times[-1]).points[0]
        hops = max(int(np.ceil(float(norm(there - here)) / stride - 0.25)), 1)
        times = schedule.guess(setup, min(hops, MOST_HOPS))
    yield 0.0
    if target is not None and (way := schedule.detour) is not None:
        # Footholds that the mark has come close to are skipped.
        gaps = norm(ground.to_world(way, times[-1]).points - there)
        kept = np.arange(np.flatnonzero(gaps >= min(0.5 * stride, gaps.max()))[-1] + 1)
        trip, failed = plan_trip(ground, Footholds.join([way[kept], target]), schedule)
        if not failed.any():
            return replace(trip, detour=way), True
    if target is not None and hops <= MOST_HOPS:
        strays = accidents(setup, AccidentKind.HOP_STRAY, schedule.number, hops - 1)
        shares = np.clip(0.2 * setup.variability * strays.values[:, :2], -0.4, 0.4)
        for between in straight_routes(ground, here, there, shares, times[1:-1]):
            trip, failed = plan_trip(ground, Footholds.join([start, between, target]), schedule)
            if not failed.any():
                return replace(trip, variations=Variations.join(trip.variations, strays)), True
            yield 0.0
    graph = FootholdGraph(ground, start, target, there, stride, (times[0], times[-1]))
    for _ in range(routes):
        route, arrives = graph.best_route()
        if len(route) == 1:
            break
        trip, failed = plan_trip(ground, graph.spots[route], schedule)
        if not failed.any():
            return replace(trip, detour=graph.spots[route[:-1]] if arrives else None), arrives
        yield 0.0
        graph.forbid(route, failed)
    return None, False
