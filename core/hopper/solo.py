"""One hopper's take, among the set and whatever it is told to keep out of."""

from dataclasses import replace

import numpy as np

from ..audit.subjects import FaultKind
from ..errors import NoColliderError
from ..geometry.ground import ANY_DEPTH
from ..goals.kinds import GoalKind
from ..goals.measures import measure_avoid, measure_pass
from ..goals.paths import SampledPaths
from ..maths.vectors import dot, floats, reject
from ..model.miss import Miss
from ..model.motion import Motion
from ..model.plausibility import plausibility_of
from ..model.take import Take
from ..model.variations import Variations
from ..work import Work, at
from .audit import fault_in_set, with_fault
from .body_motion import body_motion
from .flights import HopFlights, fly
from .footholds import Footholds, Ground
from .footing_audit import first_overhang, stays_of, with_footing_notes
from .free_hops import hop_freely
from .keep_out import KeepOut
from .planning import visit_marks
from .setup import HopSetup
from .tilt import is_tilted, require_a_base
from .trips import Arrival, Trip

_NEAR_ENOUGH = 0.25  # of its height: from nearer the ground than this it is put down, not dropped
_MOMENT = 0.005  # seconds for which one that starts in the air is held
_PATH_STEPS = 100  # in a period of its spring, at which goals measure its path
_ROUNDING = 1e-3  # of its size, which those steps may be out by
_BERTHS = (0.2, 0.3, 0.4, 0.4, 0.5, 0.5, 0.6, 0.6)  # of its size, for each brush with the set
_STARTS_TILTED = "It starts tilted. Stand it flat on the ground, or apply its rotation"
_NO_FOOTING = "Give it more to stand on there, or move its mark or raise that goal's Tolerance"
_IN_THE_WAY = "Move that mark, lower its Tolerance, or move its other marks"


def sound_take(ground: Ground, keep_outs: tuple[KeepOut, ...] = ()) -> Work[Take]:
    """Returns an audited take. Where its skin brushes the set, it is planned again to give that a
    wider berth, for as long as that costs no goal."""
    setup, best, ground.is_wary = ground.setup, None, False
    for berth in _BERTHS:
        take = yield from planned_take(ground, *initial_state(ground), keep_outs)
        if best is not None and is_worse(take, best[0]):
            if not ground.is_wary:
                break
            ground.is_wary = False  # the only way is a narrow one
            continue
        fault = yield from at(fault_in_set(setup, take, ground.scenery), 1.0)
        if fault is None:
            stays = stays_of(ground, take)
            if (fault := first_overhang(ground, stays)) is None:
                return with_footing_notes(ground, take, stays)
        ground.is_wary |= best is None
        best, motion = best or (take, fault), take.motions[0]
        if not len(motion.events) or fault.time < motion.events.times[0] - setup.period:
            break  # no plan changes how it starts
        assert fault.collider is not None
        place = ground.scenery.colliders[fault.collider].carrying(
            motion.positions_at(fault.time), fault.time
        )
        keep_outs += (KeepOut(place, berth * setup.figure.size),)
    assert best is not None and best[1].collider is not None
    (take, fault), name = best, ground.scenery.colliders[best[1].collider].name
    events = take.motions[0].events
    if len(events) and fault.time <= events.times[0] and is_tilted(setup, setup.up):
        return with_fault(take, setup.clock, fault, name, _STARTS_TILTED)
    if fault.kind == FaultKind.OVERHANGS:
        return with_fault(take, setup.clock, fault, name, _NO_FOOTING)
    return with_fault(take, setup.clock, fault, name)


def is_worse(take: Take, before: Take) -> bool:
    """Whether it misses anything new, or stops short where the other did not."""
    missed = {each.goal for each in take.misses} - {each.goal for each in before.misses}
    return bool(missed) or len(take.notes) > len(before.notes)


def planned_take(
    ground: Ground, spot: Footholds, start: Arrival, keep_outs: tuple[KeepOut, ...] = ()
) -> Work[Take]:
    """Returns a take that has not been audited, from an `initial_state`."""
    setup = ground.setup
    avoided = [KeepOut.of(each) for each in setup.goals if each.kind == GoalKind.AVOID]
    if avoided:  # a mark that it does not come near changes nothing
        ground.keep_outs = keep_outs
        take = yield from _follow_plan(ground, spot, start)
        if not any(setup.goals[each.goal].kind == GoalKind.AVOID for each in take.misses):
            return take
        start = replace(start, onward={})
    ground.keep_outs = (*keep_outs, *avoided)
    return (yield from _follow_plan(ground, spot, start))


def _follow_plan(ground: Ground, spot: Footholds, start: Arrival) -> Work[Take]:
    setup = ground.setup
    arrivals = yield from (visit_marks if _has_marks(setup) else hop_freely)(ground, start)
    trips = [each.trip for each in (start, *arrivals) if each.trip is not None]
    flights = HopFlights.join([HopFlights.none(), *(each.flights for each in trips)])
    spots = Footholds.join([spot, *(each.spots for each in trips)])
    periods = floats([each.period for each in trips for _ in each.flights.times])
    # Hops that would start after the shot are left out.
    shown = (flights.times[:, 0] < setup.end).nonzero()[0]
    spots = spots[np.arange(len(shown) + 1)]
    motion, details = body_motion(ground, spots, flights[shown], periods[shown], bool(start.trip))
    variations = Variations.join(*(each.variations for each in trips if setup.variability))
    misses = _misses(setup, motion, arrivals)
    meter, notes = plausibility_of(variations), _notes(setup, [start, *arrivals])
    return Take((motion,), variations, meter, misses, notes, (setup.pivot,), details)


def _misses(setup: HopSetup, motion: Motion, arrivals: list[Arrival]) -> tuple[Miss, ...]:
    """The finished path alone says whether a Pass Through or an Avoid is met. The plan says why not."""
    misses = {each.miss.goal: each for each in arrivals if each.miss is not None}
    found = {number: each.miss for number, each in misses.items() if each.miss is not None}
    measured = [(n, each) for n, each in enumerate(setup.goals) if each.kind != GoalKind.REST]
    if measured:
        times = np.linspace(
            setup.start, setup.end, int((setup.end - setup.start) / setup.period * _PATH_STEPS) + 2
        )
        paths = SampledPaths(setup.start, times[1] - times[0], motion.positions_at(times)[None])
    for number, goal in measured:
        measure = (measure_pass if goal.kind == GoalKind.PASS else measure_avoid)(goal, paths)
        planned = found.pop(number, None)
        if measure.misses[0] > _ROUNDING * setup.figure.size:
            miss = Miss(0, number, measure.shortfall(0), planned.advice if planned else _IN_THE_WAY)
            found[number] = planned if planned and misses[number].late else miss
    return tuple(found[each] for each in sorted(found))


def _has_marks(setup: HopSetup) -> bool:
    return any(each.kind != GoalKind.AVOID for each in setup.goals)


def initial_state(ground: Ground) -> tuple[Footholds, Arrival]:
    """Returns the spot that it starts on, and where it is ready. From the air it falls first."""
    setup, figure, up = ground.setup, ground.setup.figure, ground.setup.up
    centre, frame = floats(setup.centre), setup.frame
    below = ground.footing(centre + 0.5 * figure.standing * up, ANY_DEPTH, setup.start)
    if below is None:
        cure = "Put a level one under it, clear of any water."
        raise NoColliderError(f"'{setup.name}' has no collider to stand on. {cure}")
    placed = ground.to_world(below, setup.start)
    normal = placed.frames[0, :, 2]
    require_a_base(setup, normal)
    lowest = dot(centre - placed.points[0], normal) + (figure.outline @ frame.T @ normal).min()
    drop = float(lowest / dot(normal, up))
    feet = centre - figure.standing * frame[:, 2]
    if drop < _NEAR_ENOUGH * figure.height:
        placed = Footholds((feet - drop * up)[None], frame[None], below.carriers)
        spot = ground.to_local(ground.seated(placed, setup.start)[0], setup.start)
        return spot, Arrival(spot, setup.start)
    spot = Footholds(feet[None], frame[None], np.array([-1]))
    below = ground.facing(placed, reject(frame[None, :, 1], up), setup.start)
    fall = fly(ground, spot, below, np.zeros(1), lambda _: np.array([setup.start + _MOMENT]))
    trip = Trip(fall, below, setup.period, Variations())
    return spot, Arrival(below, trip.settled(setup), trip)


def _notes(setup: HopSetup, arrivals: list[Arrival]) -> tuple[str, ...]:
    notes = []
    if not setup.colliders:
        notes.append("Nothing is a collider, so the ground is level with its feet.")
    stops_short = len(arrivals) <= setup.gait.count and arrivals[-1].ready < setup.end
    if stops_short and not _has_marks(setup):
        notes.append(
            f"It stops before hop {len(arrivals)}, which has no clear way to dry ground. "
            "Lower its Hop, give it more floor, or give it a Rest At goal."
        )
    return tuple(notes)
