"""The verbs for bodies: from a setup to a take."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..bodies import BodySetup, Run, simulate
from ..goals import Miss
from ..plausibility import judge
from ..take import Take
from ..variations import Variations, stream_of
from ..vectors import Array, norm
from ..work import Work
from .aims import Aims
from .score import Problem
from .search import Effort, Search, solve

_DRAG_TOLERANCE = 0.0005  # metres
_DRAG_COLUMNS = 24
_DRAG_EFFORT = Effort(samples=16, climbers=1, parents=4)
AT_LIMIT = 0.98  # share of its budget from which a variation counts as used up


def solve_bodies(setup: BodySetup, start: Variations | None = None) -> Work[Take]:
    """The take nearest to `start` that meets the goals, or else the nearest miss."""
    aims = Aims(setup)
    found = yield from solve(_search(setup, aims, start or Variations()), Effort())
    return take_of(setup, aims, found.variations)


def take_of(setup: BodySetup, aims: Aims, variations: Variations) -> Take:
    """Whatever found the variations, this plain forward run of them is what gets baked."""
    return _describe(simulate(setup, variations), 0, aims)


class BodyDrag:
    """Follows a moving goal with one small batch for each update."""

    def __init__(self, setup: BodySetup, start: Variations) -> None:
        self._setup, self._aims = setup, Aims(setup)
        self._search = _search(setup, self._aims, start, _DRAG_COLUMNS)
        self._idle = 0  # updates since the goal last moved
        self._stuck = 0  # updates in a row that got no nearer

    def move(self, setup: BodySetup) -> Take:
        """`setup` differs from the first only in its goals."""
        goals = [body.goals for body in setup.bodies]
        self._aims, self._idle = Aims(self._setup, goals), 0
        self._search.aim(self._aims.tightened(_DRAG_TOLERANCE).score)
        return self._step()

    def improve(self) -> Take | None:
        """Go on while the cursor rests. None once there is nothing more to gain."""
        self._idle += 1
        return None if self._search.best.met or self._idle > 150 else self._step()

    def _step(self) -> Take:
        search = self._search
        if not search.best.met:
            before = search.best.cost
            # The branches next door first, and then any.
            search.step(_DRAG_EFFORT if self._stuck > 1 else None, far=self._stuck > 3)
            self._stuck = 0 if search.best.cost < 0.8 * before else self._stuck + 1
        return _describe(search.best.batch, search.best.world, self._aims)


def _search(setup: BodySetup, aims: Aims, start: Variations, columns: int = 48) -> Search[Run]:
    seed = stream_of(*(body.stream for body in setup.bodies if body.goals), 0)
    return Search(Problem(partial(simulate, setup), aims.score), start, seed, columns)


def _describe(run: Run, world: int, aims: Aims) -> Take:
    bodies, variations = run.setup.bodies, run.variations(world)
    details: dict[str, Array] = {}
    for index in range(len(bodies)):
        impacts = run.impacts[(run.impacts.ids == world * len(bodies) + index).nonzero()[0]]
        used = (impacts.addresses[:, None] == variations.addresses) @ norm(variations.values)
        details |= {
            f"{index}.radius": np.array(bodies[index].radius),
            f"{index}.cones": impacts.cones,
            f"{index}.budgets": used,
            f"{index}.partners": impacts.partners,
        }
    take = Take(
        motions=tuple(run.motion(world, index) for index in range(len(bodies))),
        variations=variations,
        plausibility=judge(variations),
        pivots=tuple(body.pivot for body in bodies),
        details=details,
    )
    misses = [
        Miss(body, goal, measure.explain(world), _advice(run, world, body, variations))
        for (body, goal), measure in zip(aims.owners, aims.measure(run), strict=True)
        if measure.misses[world] > 0
    ]
    return replace(take, misses=tuple(misses))


def _advice(run: Run, world: int, body: int, variations: Variations) -> str:
    if np.isinf(run.rest_times[world, body]):
        if not run.pieces_of(body)[0].beds.max() >= 0 and not len(run.impacts):
            return "It meets no collider: put one in its way"
        return "Keep it on the set, lengthen the shot, or lower Bounce and raise Rolling Friction"
    if not run.setup.variability:
        return "Raise Variability above 0"
    if not len(variations):
        return "Nothing can vary: raise Max Tilt or Velocity Spread"
    return "Raise Variability, Max Tilt or Velocity Spread, or move the mark"
