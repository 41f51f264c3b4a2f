"""The batches of takes that a cone tree is grown by."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial

from ...maths.vectors import Floats, Ints
from ...model.variations import Variations, Worlds, stream_of
from ...search.sampling import offspring, strangers
from ...search.workers import Workers
from ...work import Work
from ..rollouts import Rollouts
from ..setup import BodySetup
from ..simulate import simulation

_STRAGGLERS = 0.1
_GENTLENESS = 2.5  # as in `offspring`

LooseRun = Callable[[BodySetup], Rollouts]  # lacks only its setup, which is too large to send back


@dataclass(frozen=True, eq=False)
class Bundle:
    run: Rollouts
    routes: Ints  # (worlds, depth) the patches that the body hits
    waypoints: Floats  # (worlds, points, 3) along its path

    @cached_property
    def size(self) -> int:
        """In bytes."""
        tables = (self.run.pieces, self.run.impacts, self.run.uses)
        columns = [column for each in tables for column in vars(each).values()]
        return sum(each.nbytes for each in (*columns, *self.run.recorder.frames))


def bundle_size(setup: BodySetup) -> int:
    """Returns how many worlds are simulated at once: about a fifth of a second's worth."""
    count = len(setup.bodies)
    if not setup.is_exact:
        return max(8 // count, 4)
    return max((200 if setup.tumbles.any() else 500) // count, 4)


def simulate_bundle(
    setup: BodySetup, worlds: Worlds, _workers: Workers, stragglers: float = 0.0
) -> Work[LooseRun]:
    """A chunk. Unlike those of a search it returns the whole run, so that a drag can show it at once."""
    return loosened((yield from simulation(setup, worlds, stragglers=stragglers)))


def loosened(run: Rollouts) -> LooseRun:
    run = run.joined()
    return partial(Rollouts, **{each.name: getattr(run, each.name) for each in fields(run)[1:]})


class DirectedGrowth:
    """Has workers grow the branches beside some takes, without waiting for them."""

    def __init__(self, setup: BodySetup, workers: Workers) -> None:
        self._setup, self._workers, self._started = setup, workers, 0
        self._growing = deque[Work[LooseRun]]()

    @property
    def has_room(self) -> bool:
        return len(self._growing) < self._workers.count

    def start(self, parents: Sequence[Variations]) -> None:
        self._started += 1
        count, seed = bundle_size(self._setup), stream_of(self._started)
        each = max(count // (len(parents) + 1), 1)
        worlds = [
            offspring(parent, each, stream_of(seed, index), _GENTLENESS, lateness=1.0)
            for index, parent in enumerate(parents)
        ]
        worlds.append(strangers(parents[0], each, seed))
        chunk = partial(simulate_bundle, self._setup, Worlds.join(worlds), stragglers=_STRAGGLERS)
        self._growing.append(self._workers.start(chunk))

    def poll(self) -> Rollouts | None:
        """Returns the oldest bundle, if it is ready."""
        try:
            if self._growing:
                next(self._growing[0])
        except StopIteration as stop:
            self._growing.popleft()
            return stop.value(self._setup)
        return None

    def close(self) -> None:
        while self._growing:
            self._growing.pop().close()
