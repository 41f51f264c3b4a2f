"""From a setup to a take."""

from dataclasses import replace

import numpy as np

from ..errors import NoColliderError, require
from ..geometry.parts import prepare
from ..maths.vectors import dot, floats, reject
from ..model.plausibility import plausibility_of
from ..model.take import Take
from ..model.variations import Variations
from ..work import Work, finish
from .acting import act
from .flights import Flights, fly
from .ground import Ground, Spots, frames_from
from .planning import Visit, visit_marks
from .roaming import roam
from .setup import HopSetup
from .trips import Trip

_NEAR_ENOUGH = 0.25  # of its height: from nearer the ground than this it is put down, not dropped
_MOMENT = 0.005  # seconds


def solve_hops(setup: HopSetup) -> Work[Take]:
    yield from prepare(setup.colliders)
    ground = Ground(setup)
    return (yield from _solve(ground, *_beginning(ground)))


class HopDrag:
    """Plans again only from the dragged mark on, and keeps to a detour for as long as it serves."""

    def __init__(self, setup: HopSetup) -> None:
        self._ground = Ground(setup)
        self._beginning = _beginning(self._ground)
        self._has_moved = False

    def move(self, setup: HopSetup) -> Take:
        self._ground.setup, self._has_moved = setup, True
        return finish(_solve(self._ground, *self._beginning))

    def improve(self) -> Take | None:
        """Planned afresh, as it will be when the mark is dropped."""
        if not self._has_moved:
            return None
        self._beginning, self._has_moved = _beginning(self._ground), False
        return finish(_solve(self._ground, *self._beginning))


def _solve(ground: Ground, spot: Spots, start: Visit) -> Work[Take]:
    setup = ground.setup
    visits = yield from (visit_marks if setup.goals else roam)(ground, start)
    trips = [each.trip for each in (start, *visits) if each.trip is not None]
    flights = Flights.join([Flights.none(), *(each.flights for each in trips)])
    spots = Spots.join([spot, *(each.spots for each in trips)])
    periods = floats([each.period for each in trips for _ in each.flights.times])
    # Hops that would start after the shot are left out.
    shown = (flights.times[:, 0] < setup.end).nonzero()[0]
    motion, details = act(
        ground, spots[np.arange(len(shown) + 1)], flights[shown], periods[shown], bool(start.trip)
    )
    variations = Variations.join(*(each.variations for each in trips if setup.variability))
    misses = tuple(each.miss for each in visits if each.miss is not None)
    notes = _notes(setup, [start, *visits])
    return Take(
        (motion,), variations, plausibility_of(variations), misses, notes, (setup.pivot,), details
    )


def _beginning(ground: Ground) -> tuple[Spots, Visit]:
    """The spot that it starts on, and where it is ready. One that starts in the air falls first."""
    setup, figure, up = ground.setup, ground.setup.figure, ground.setup.up
    centre, frame = floats(setup.centre), setup.frame
    below = ground.footing(centre + 0.5 * figure.standing * up, 1e4, setup.start)
    require(
        below,
        f"'{setup.name}' has no collider to stand on. Put a level one under it, clear of any water.",
        NoColliderError,
    )
    assert below is not None
    placed = ground.place(below, setup.start)
    normal = placed.frames[0, :, 2]
    lowest = dot(centre - placed.points[0], normal) + (figure.outline @ frame.T @ normal).min()
    drop = float(lowest / dot(normal, up))
    feet = centre - figure.standing * frame[:, 2]
    if drop < _NEAR_ENOUGH * figure.height:
        spot = ground.fix(Spots((feet - drop * up)[None], frame[None], below.carriers), setup.start)
        return spot, Visit(spot, setup.start)
    spot = Spots(feet[None], frame[None], np.array([-1]))
    frames = frames_from(normal[None], reject(frame[None, :, 1], up), up)
    below = ground.fix(replace(placed, frames=frames), setup.start)
    fall = fly(ground, spot, below, np.zeros(1), lambda _: np.array([setup.start + _MOMENT]))
    trip = Trip(fall, below, 1 / setup.gait.frequency, Variations())
    return spot, Visit(below, trip.settled(setup), trip)


def _notes(setup: HopSetup, visits: list[Visit]) -> tuple[str, ...]:
    notes = []
    if not setup.colliders:
        notes.append("Nothing is a collider, so the ground is level with its feet.")
    if not setup.goals and len(visits) <= setup.gait.count and visits[-1].ready < setup.end:
        notes.append(
            f"It stops before hop {len(visits)}, which has no clear way to dry ground. "
            "Lower its Hop, give it more floor, or give it a Rest At goal."
        )
    return tuple(notes)
