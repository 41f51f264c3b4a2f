"""From a setup to a take."""

import numpy as np

from ..errors import NoColliderError
from ..geometry.ground import ANY_DEPTH
from ..geometry.parts import prepare
from ..maths.vectors import dot, floats, reject
from ..model.plausibility import plausibility_of
from ..model.take import Take
from ..model.variations import Variations
from ..search.drag import Drag
from ..work import Work, finish
from .body_motion import body_motion
from .flights import HopFlights, fly
from .footholds import Footholds, Ground
from .free_hops import hop_freely
from .planning import Arrival, visit_marks
from .setup import HopSetup
from .trips import Trip

_NEAR_ENOUGH = 0.25  # of its height: from nearer the ground than this it is put down, not dropped
_MOMENT = 0.005  # seconds for which one that starts in the air is held


def solve_hops(setup: HopSetup) -> Work[Take]:
    yield from prepare(setup.colliders)
    ground = Ground(setup)
    return (yield from _solve(ground, *_initial_state(ground)))


class HopDrag(Drag[HopSetup]):
    """Plans again only from the dragged mark on, and keeps to a detour for as long as it serves."""

    def __init__(self, setup: HopSetup) -> None:
        self._ground = Ground(setup)
        self._initial_state = _initial_state(self._ground)
        self._has_moved = False

    def move(self, setup: HopSetup) -> Take:
        self._ground.setup, self._has_moved = setup, True
        return finish(_solve(self._ground, *self._initial_state))

    def improve(self) -> Take | None:
        """Returns the take planned afresh, as it will be when the mark is dropped."""
        if not self._has_moved:
            return None
        self._initial_state, self._has_moved = _initial_state(self._ground), False
        return finish(_solve(self._ground, *self._initial_state))


def _solve(ground: Ground, spot: Footholds, start: Arrival) -> Work[Take]:
    setup = ground.setup
    arrivals = yield from (visit_marks if setup.goals else hop_freely)(ground, start)
    trips = [each.trip for each in (start, *arrivals) if each.trip is not None]
    flights = HopFlights.join([HopFlights.none(), *(each.flights for each in trips)])
    spots = Footholds.join([spot, *(each.spots for each in trips)])
    periods = floats([each.period for each in trips for _ in each.flights.times])
    # Hops that would start after the shot are left out.
    shown = (flights.times[:, 0] < setup.end).nonzero()[0]
    spots = spots[np.arange(len(shown) + 1)]
    motion, details = body_motion(ground, spots, flights[shown], periods[shown], bool(start.trip))
    variations = Variations.join(*(each.variations for each in trips if setup.variability))
    misses = tuple(each.miss for each in arrivals if each.miss is not None)
    meter, notes = plausibility_of(variations), _notes(setup, [start, *arrivals])
    return Take((motion,), variations, meter, misses, notes, (setup.pivot,), details)


def _initial_state(ground: Ground) -> tuple[Footholds, Arrival]:
    """Returns the spot that it starts on, and where it is ready. From the air it falls first."""
    setup, figure, up = ground.setup, ground.setup.figure, ground.setup.up
    centre, frame = floats(setup.centre), setup.frame
    below = ground.footing(centre + 0.5 * figure.standing * up, ANY_DEPTH, setup.start)
    if below is None:
        cure = "Put a level one under it, clear of any water."
        raise NoColliderError(f"'{setup.name}' has no collider to stand on. {cure}")
    placed = ground.to_world(below, setup.start)
    normal = placed.frames[0, :, 2]
    lowest = dot(centre - placed.points[0], normal) + (figure.outline @ frame.T @ normal).min()
    drop = float(lowest / dot(normal, up))
    feet = centre - figure.standing * frame[:, 2]
    if drop < _NEAR_ENOUGH * figure.height:
        spot = ground.to_local(
            Footholds((feet - drop * up)[None], frame[None], below.carriers), setup.start
        )
        return spot, Arrival(spot, setup.start)
    spot = Footholds(feet[None], frame[None], np.array([-1]))
    below = ground.facing(placed, reject(frame[None, :, 1], up), setup.start)
    fall = fly(ground, spot, below, np.zeros(1), lambda _: np.array([setup.start + _MOMENT]))
    trip = Trip(fall, below, 1 / setup.gait.frequency, Variations())
    return spot, Arrival(below, trip.settled(setup), trip)


def _notes(setup: HopSetup, arrivals: list[Arrival]) -> tuple[str, ...]:
    notes = []
    if not setup.colliders:
        notes.append("Nothing is a collider, so the ground is level with its feet.")
    if not setup.goals and len(arrivals) <= setup.gait.count and arrivals[-1].ready < setup.end:
        notes.append(
            f"It stops before hop {len(arrivals)}, which has no clear way to dry ground. "
            "Lower its Hop, give it more floor, or give it a Rest At goal."
        )
    return tuple(notes)
