"""Plans the hops that visit the marks in order, and on time."""

from dataclasses import replace

import numpy as np

from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..goals.measures import measure_rest
from ..goals.paths import Ending
from ..maths.vectors import floats, norm, reject
from ..model.miss import Miss, Shortfall
from ..work import Work, at
from .flights import intrude_sitting
from .footholds import Footholds, Ground
from .itinerary import itinerary_of
from .passing import pass_through
from .travel import MOST_ROUTES, find_trip
from .trips import PACES, WIND_UP, Arrival, Schedule

_WAITS = 12  # other moments to go at, when something moves
_ROUNDING = 1e-5  # of its size, by which a landing may miss a mark that has no tolerance
_LEEWAY = 0.9  # of its tolerance: how far beside a mark it may stand
_LOWEST_HOP = 0.25  # of a usual one
_ONE_LEAP = 0.8  # of its highest climb: it can leap this far across and up at once
_LAST = np.array([-1])

_NO_GROUND = (
    "has nothing to stand on there",
    "Put the mark on a level collider. Only its last mark can be in open water",
)
_TOO_FAR = (
    "stops {distance} from the mark, which is out of reach",
    "Raise Strength or Hop, or give it something to land on in between",
)
_NO_ROOM = (
    "stops {distance} from the mark, since it finds no room for a hop there",
    "Move the mark or what is in the way, or lower its Hop or Squash",
)
_KEPT_OUT = (
    "stops {distance} from the mark, since it finds no way there that keeps clear",
    "Move the mark or what it has to avoid, or lower that goal's Tolerance",
)
_MARK_MOVES = (
    "lands {distance} from the mark, which keeps moving",
    "Give the goal a frame, or make the mark follow its pad",
)


def visit_marks(ground: Ground, start: Arrival) -> Work[list[Arrival]]:
    """Returns an arrival for each mark. To meet a frame, it hurries from the last that had one."""
    goals, arrivals, order = ground.setup.goals, [start], itinerary_of(ground.setup)
    for last in range(len(order)):
        if goals[order[last]].time is None and last + 1 < len(order):
            continue
        first = len(arrivals) - 1
        for pace in PACES:
            del arrivals[first + 1 :]
            for step in range(first, last + 1):
                number, following = order[step], [goals[each] for each in order[step + 1 :][:1]]
                # A pass also depends on where it goes next.
                is_pass = goals[number].kind == GoalKind.PASS
                basis, known = (
                    [goals[number], *following * is_pass],
                    arrivals[-1].onward.get((number, pace)),
                )
                if known is None or known[0] != basis:
                    detour = known[1].trip.detour if known and known[1].trip else None
                    soonest = Schedule(number, pace, arrivals[-1].ready, detour=detour)
                    work = (
                        pass_through(ground, arrivals[-1], soonest, next(iter(following), None))
                        if is_pass
                        else _visit(ground, arrivals[-1], soonest, not following)
                    )
                    known = basis, (yield from at(work, step / len(order)))
                    arrivals[-1].onward[number, pace] = known
                arrivals.append(known[1])
            if not arrivals[-1].late:
                break
    return arrivals[1:]


def _visit(ground: Ground, start: Arrival, soonest: Schedule, is_last: bool) -> Work[Arrival]:
    """Returns the arrival at one mark: on its frame if it can be, and else as soon as it can."""
    setup, number = ground.setup, soonest.number
    goal = setup.goals[number]
    settling = 0.0 if setup.gait.lands_on_time else setup.gait.settling * soonest.period(setup)
    due = (setup.end if goal.time is None else goal.time) - settling
    stays = setup.end if is_last else goal.time or -np.inf
    leeway = min(_LEEWAY * goal.tolerance, setup.figure.footprint)
    soonest = replace(soonest, stays=stays, leeway=leeway)
    schedule = soonest if goal.time is None else replace(soonest, touch_down=due)
    arrival = yield from _attempt(ground, start, schedule, is_last)
    if arrival.trip is not None and schedule.touch_down is not None:
        crouch = arrival.trip.flights.times[0, 0] - WIND_UP * arrival.trip.period
        if crouch < start.ready - 1e-9:
            arrival = yield from _attempt(ground, start, soonest, is_last)
    is_busy = ground.scenery.moves or any(each.is_passing for each in ground.keep_outs)
    if arrival.miss is not None and is_busy and due > start.ready:
        # A pad may drift into reach, or something may get out of the way.
        for moment in np.linspace(start.ready, due, _WAITS + 1)[1:-1].tolist():
            if intrude_sitting(ground, start.spot, floats([start.ready]), floats([moment]))[0]:
                break
            other = yield from _attempt(ground, start, replace(soonest, ready=moment), is_last, 2)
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
    ground: Ground, start: Arrival, schedule: Schedule, is_last: bool, routes: int = MOST_ROUTES
) -> Work[Arrival]:
    """Returns the arrival on one schedule. A mark that moves is aimed at where it will be."""
    setup, number = ground.setup, schedule.number
    goal = setup.goals[number]
    fixed = setup.end if goal.time is None and is_last else goal.time
    moment = schedule.ready if fixed is None else fixed
    for _ in range(5):
        target = _spot_at(ground, goal, moment, is_last)
        trip, arrives = None, True
        stays = floats([schedule.stays])
        if (
            target is not None
            and np.isfinite(stays)
            and intrude_sitting(ground, target, stays, stays)[0]
        ):
            arrives = False  # whichever way it came, it could not stay there
        elif _gap(ground, start.spot, goal, moment):
            aim = goal.place(moment)
            trip, arrives = yield from find_trip(ground, start.spot, target, aim, schedule, routes)
        spot = start.spot if trip is None else trip.spots[_LAST]
        ready = schedule.ready if trip is None else trip.settled(setup)
        judged = ready if fixed is None else fixed
        if not (gap := _gap(ground, spot, goal, judged)):
            return Arrival(spot, ready, trip)
        if not arrives or judged == moment:
            break
        moment = judged
    wording, advice = _NO_GROUND if target is None else _MARK_MOVES if arrives else _TOO_FAR
    avoids = ground.keep_outs and any(each.kind == GoalKind.AVOID for each in setup.goals)
    if target is not None and not arrives and avoids:
        wording, advice = _KEPT_OUT
    elif target is not None and not arrives and _is_cramped(ground, target, gap, moment):
        wording, advice = _NO_ROOM
    return Arrival(spot, ready, trip, Miss(0, number, Shortfall(wording, distance=gap), advice))


def _is_cramped(ground: Ground, target: Footholds, gap: float, time: float) -> bool:
    """Whether more strength would not help: one leap would do, or something hangs over the spot."""
    setup, centres = ground.setup, ground.centres(target, time)
    headroom = setup.figure.radius + _LOWEST_HOP * setup.climb
    is_covered = ground.scenery.cast(centres, setup.up[None], headroom, floats([time])).found[0]
    return bool(is_covered) or gap < _ONE_LEAP * setup.max_climb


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
