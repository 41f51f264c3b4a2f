"""Visiting the marks in order, and on time."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..goals.goal import Goal
from ..goals.measures import rest_offsets
from ..maths.vectors import Floats, norm, reject
from ..model.miss import Miss, Shortfall, length_text
from ..model.stored_names import AccidentKind
from ..model.variations import Variations
from ..work import Work, at
from .ground import Ground, Spots
from .routes import Footholds, straight_routes
from .setup import MOST_HOPS
from .trips import PACES, WIND_UP, Pace, Schedule, Trip, accidents, travel

_MOST_ROUTES = 25  # that a search flies before it gives up
_WAITS = 12  # other moments to go at, when something moves
_LAST = np.array([-1])

_NO_GROUND = (
    "has nothing to stand on there",
    "Put the mark on a level collider. Only its last can be in open water",
)
_TOO_FAR = "Raise Strength or Hop, or give it something to land on in between"


@dataclass(frozen=True, eq=False)
class Visit:
    """How far a hopper has got."""

    spot: Spots
    ready: float  # when it has settled there
    trip: Trip | None = None  # that brought it
    miss: Miss | None = None
    late: bool = False
    # Visits that follow this one, by goal and pace. A drag changes one goal, and finds the rest here.
    onward: dict[tuple[int, Pace], tuple[Goal, "Visit"]] = field(default_factory=dict)


def visit_marks(ground: Ground, start: Visit) -> Work[list[Visit]]:
    """It hurries over all the marks since the last one with a frame, if that is what it takes."""
    goals, visits = ground.setup.goals, [start]
    for last, goal in enumerate(goals):
        if goal.time is None and last + 1 < len(goals):
            continue
        first = len(visits) - 1
        for pace in PACES:
            del visits[first + 1 :]
            for number in range(first, last + 1):
                known = visits[-1].onward.get((number, pace))
                if known is None or known[0] is not goals[number]:
                    detour = known[1].trip.detour if known and known[1].trip else None
                    soonest = Schedule(number, pace, visits[-1].ready, detour=detour)
                    work = _visit(ground, visits[-1], soonest)
                    known = goals[number], (yield from at(work, number / len(goals)))
                    visits[-1].onward[number, pace] = known
                visits.append(known[1])
            if not visits[-1].late:
                break
    return visits[1:]


def _visit(ground: Ground, start: Visit, soonest: Schedule) -> Work[Visit]:
    setup, number = ground.setup, soonest.number
    goal = setup.goals[number]
    settling = 0.0 if setup.gait.lands_on_time else setup.gait.settling * soonest.period(setup)
    due = (setup.end if goal.time is None else goal.time) - settling
    schedule = soonest if goal.time is None else replace(soonest, touch_down=due)
    visit = yield from _attempt(ground, start, schedule)
    if visit.trip is not None and schedule.touch_down is not None:
        crouch = visit.trip.flights.times[0, 0] - WIND_UP * visit.trip.period
        if crouch < start.ready - 1e-9:
            visit = yield from _attempt(ground, start, soonest)
    if visit.miss is not None and ground.scenery.moves and due > start.ready:
        # A pad may drift into reach, or something may get out of the way.
        for moment in np.linspace(start.ready, due, _WAITS + 1)[1:-1].tolist():
            other = yield from _attempt(ground, start, replace(soonest, ready=moment), routes=2)
            if other.miss is None and other.trip and other.trip.flights.times[-1, 1] <= due:
                visit = other
                break
    lateness = start.ready - due - settling
    if visit.trip is not None:
        lateness = float(visit.trip.flights.times[-1, 1]) - due
    if lateness > goal.slack + 1e-6:
        cure = "Lengthen the shot" if goal.time is None else "Give it a later frame"
        miss = Miss(
            0,
            number,
            Shortfall("is {seconds:.2f} s late", seconds=lateness),
            f"{cure}, or bring the mark nearer",
        )
        return replace(visit, miss=visit.miss or miss, late=True)
    return replace(visit, ready=max(visit.ready, goal.time or -np.inf))


def _attempt(
    ground: Ground, start: Visit, schedule: Schedule, routes: int = _MOST_ROUTES
) -> Work[Visit]:
    """A mark that wanders over the ground is chased: it is aimed at where it will be."""
    setup, number = ground.setup, schedule.number
    goal, figure = setup.goals[number], setup.figure
    is_last = number + 1 == len(setup.goals)
    fixed = setup.end if goal.time is None and is_last else goal.time
    moment = schedule.ready if fixed is None else fixed
    for _ in range(5):
        target = _spot_at(ground, goal, moment, is_last)
        trip, arrives = None, True
        if _gap(ground, start.spot, goal, moment) > goal.tolerance:
            aim = goal.place(moment)
            trip, arrives = yield from _find_trip(ground, start.spot, target, aim, schedule, routes)
        spot = start.spot if trip is None else trip.spots[_LAST]
        ready = schedule.ready if trip is None else trip.settled(setup)
        judged = ready if fixed is None else fixed
        gap = _gap(ground, spot, goal, judged)
        if gap <= goal.tolerance + 1e-5 * figure.size:
            return Visit(spot, ready, trip)
        if not arrives or judged == moment:
            break
        moment = judged
    problem, advice = f"stops {length_text(gap)} from the mark, which is out of reach", _TOO_FAR
    if target is None:
        problem, advice = _NO_GROUND
    elif arrives:
        problem = f"lands {length_text(gap)} from the mark, which keeps moving"
        advice = "Give the goal a frame, or make the mark follow its pad"
    return Visit(spot, ready, trip, Miss(0, number, Shortfall.verbatim(problem), advice))


def _spot_at(ground: Ground, goal: Goal, time: float, may_plunge: bool) -> Spots | None:
    """Where it has to stand. The mark may be at its feet, or at its centre."""
    setup, figure = ground.setup, ground.setup.figure
    leeway = figure.size + goal.tolerance
    top = goal.place(time) + (leeway - figure.standing) * setup.up
    spot = ground.footing(top, 2 * leeway, time)
    if spot is None:
        return ground.plunge(top, 2 * leeway, time) if may_plunge else None
    # On a slope its centre is not over its feet, and the centre is what must be at the mark.
    aside = figure.standing * reject(ground.place(spot, time).frames[0, :, 2], setup.up)
    if norm(aside) > 0.01 * figure.size:
        spot = ground.footing(top - aside, 2 * leeway, time) or spot
    placed = ground.place(spot, time)
    centres = placed.points + figure.standing * placed.frames[..., 2]
    return ground.fix(ground.slid(placed, goal.place(time) - centres), time)


def _gap(ground: Ground, spot: Spots, goal: Goal, time: float) -> float:
    figure, placed = ground.setup.figure, ground.place(spot, time)
    centre = placed.points[0] + figure.standing * placed.frames[0, :, 2]
    across, height = rest_offsets(centre - goal.place(time), ground.setup.up, figure.size)
    return max(float(norm(across)), float(height))


def _find_trip(
    ground: Ground, start: Spots, target: Spots | None, aim: Floats, schedule: Schedule, routes: int
) -> Work[tuple[Trip | None, bool]]:
    """The trip to the target or towards it, and whether it gets there."""
    setup, stride = ground.setup, schedule.stride(ground.setup)
    times = schedule.guess(setup, 1)
    for _ in range(2 if ground.scenery.moves else 1):
        here = ground.place(start, times[0]).points[0]
        there = aim if target is None else ground.place(target, times[-1]).points[0]
        hops = max(int(np.ceil(float(norm(there - here)) / stride - 0.25)), 1)
        times = schedule.guess(setup, min(hops, MOST_HOPS))
    yield 0.0
    if target is not None and (way := schedule.detour) is not None:
        # Footholds that the mark has come close to are skipped.
        gaps = norm(ground.place(way, times[-1]).points - there)
        kept = np.arange(np.flatnonzero(gaps >= min(0.5 * stride, gaps.max()))[-1] + 1)
        trip, failed = travel(ground, Spots.join([way[kept], target]), schedule)
        if not failed.any():
            return replace(trip, detour=way), True
    if target is not None and hops <= MOST_HOPS:
        strays = accidents(setup, AccidentKind.HOP_STRAY, schedule.number, hops - 1)
        shares = np.clip(0.2 * setup.variability * strays.values[:, :2], -0.4, 0.4)
        for between in straight_routes(ground, here, there, shares, times[1:-1]):
            trip, failed = travel(ground, Spots.join([start, between, target]), schedule)
            if not failed.any():
                return replace(trip, variations=Variations.join(trip.variations, strays)), True
            yield 0.0
    graph = Footholds(ground, start, target, there, stride, (times[0], times[-1]))
    for _ in range(routes):
        route, arrives = graph.best_route()
        if len(route) == 1:
            break
        trip, failed = travel(ground, graph.spots[route], schedule)
        if not failed.any():
            return replace(trip, detour=graph.spots[route[:-1]] if arrives else None), arrives
        yield 0.0
        graph.forbid(route, failed)
    return None, False
