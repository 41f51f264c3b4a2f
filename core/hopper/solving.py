"""From a setup to a take."""

from dataclasses import replace

from ..geometry.parts import prepare
from ..model.take import Take
from ..search.drag import Drag
from ..work import Work, finish
from .crowd import take_in_crowd
from .footholds import Ground
from .setup import HopSetup
from .solo import initial_state, planned_take

_STEPS = 6  # of a solve, between two redraws of a drag


def solve_hops(setup: HopSetup) -> Work[Take]:
    for each in (setup, *setup.neighbours):
        yield from prepare(each.colliders)
    take = yield from take_in_crowd(setup)
    return replace(take, notes=take.notes + setup.notes) if setup.notes else take


class HopDrag(Drag[HopSetup]):
    """Plans again only from the dragged mark on, and keeps to a detour for as long as it serves.

    The audit and the other hoppers wait until the cursor rests.
    """

    def __init__(self, setup: HopSetup) -> None:
        self._ground = Ground(setup)
        self._initial_state = initial_state(self._ground)
        self._solving: Work[Take] | None = None

    def move(self, setup: HopSetup) -> Take:
        self._ground.setup, self._solving = setup, solve_hops(setup)
        return finish(planned_take(self._ground, *self._initial_state))

    def improve(self) -> Take | None:
        """Works on the take as it will be when the mark is dropped, and returns that once it has it."""
        if self._solving is None:
            return None
        try:
            for _ in range(_STEPS):
                next(self._solving)
        except StopIteration as stop:
            self._solving = None
            return stop.value
        return None
