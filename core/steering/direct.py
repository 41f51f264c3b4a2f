"""The verbs for bodies: from a setup to a take."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..bodies.run import Run
from ..bodies.setup import BodySetup
from ..bodies.simulate import simulate, simulation
from ..geometry.parts import prepare
from ..goals import Goal, GoalKind
from ..motion import Motion
from ..take import Take
from ..variations import Variations, Worlds, stream_of
from ..work import Work, finish, portion
from .aims import Aims, Wish, wishes_of
from .apart import Party, keep_clear, parties, waits
from .conflicts import contradictions, rivals
from .score import Found, Problem
from .search import Effort, Search, begin, climb, solve
from .telling import tell

_DRAG_TOLERANCE = 0.0005  # metres
_DRAG_COLUMNS = 24
_DRAG_STEPS = 20
_DRAG_EFFORT = Effort(samples=16, climbers=1, parents=4)
_TUMBLE_EFFORT = Effort(samples=80, climbers=0, parents=4)
_TUMBLE_STEPS = 110
_ENQUIRY = Effort(worlds=5000, patience=6)
_FEWEST_SAMPLES = 4  # a quarter of a round's samples are fresh, and no round may be empty
_PASSES = 3  # over the parties, or over the goals in order
_STRAGGLERS = 0.06
_SOON = 0.25  # seconds


def solve_bodies(setup: BodySetup, start: Variations | None = None) -> Work[Take]:
    """The take nearest to `start` that meets the goals, or else the nearest miss.

    Whatever finds the variations, a plain forward run of them all is what gets baked.
    """
    yield from prepare(setup.colliders)
    aims, run = Aims(setup), (yield from _run(setup, start or Variations()))
    conflicts = {index: [goal] for index, goal in contradictions(aims.wishes).items()}
    if len(run.uses) and not aims.score(run).met[0]:
        run = yield from portion(_steer(run, aims, bool(conflicts)), 0.0, 0.9)
    missed = np.flatnonzero(aims.score(run).misses[0, : len(aims.wishes)] > 0).tolist()
    if missed and len(run.uses) and not conflicts:
        owner = aims.wishes[missed[0]][0]
        own = [wish for wish in aims.wishes if wish[0] == owner]
        enquiry = rivals(own, own.index(aims.wishes[missed[0]]), partial(_can_meet, run))
        conflicts[missed[0]] = yield from portion(enquiry, 0.9, 1.0)
    advice = {
        index: f"It conflicts with {' and '.join(each.label for each in goals)}: ease or remove one"
        for index, goals in conflicts.items()
        if goals
    }
    return (yield from tell(run, 0, aims, advice))


def plain_take(setup: BodySetup, variations: Variations) -> Take:
    """Whether or not it meets the goals."""
    return finish(tell(simulate(setup, variations), 0, Aims(setup)))


def _run(setup: BodySetup, variations: Variations) -> Work[Run]:
    return simulation(setup, variations.world())


def _effort(setup: BodySetup, briefly: bool) -> Effort:
    """A world of many bodies costs more, so there are fewer."""
    whole, count = _ENQUIRY if briefly else Effort(), len(setup.bodies)
    if any(body.hull for body in setup.bodies):
        # A tumble is too chaotic for slopes to help, so it is all stepping stones.
        return replace(
            whole.share(2 * count),
            patience=whole.patience // 2,
            gentleness=3.0,
            lateness=1.0,
            samples=max(240 // count, _FEWEST_SAMPLES),
            climbers=0,
            parents=8,
        )
    if count < 4:
        return whole
    return replace(whole, worlds=2 * whole.worlds // count, samples=240, climbers=1, columns=12)


def _steer(run: Run, aims: Aims, briefly: bool) -> Work[Run]:
    setup, variations = run.setup, run.variations(0)
    groups = yield from parties(run, aims.wishes)
    settled: dict[int, Motion] = {}
    for attempt in range(_PASSES if len(groups) > 1 else 0):
        reached = True
        # Those without goals first, so that the others can steer round them.
        in_turn = sorted(groups, key=lambda each: bool(each.aims(aims.wishes).wishes))
        for done, party in enumerate(in_turn):
            own = party.aims(aims.wishes)
            if own.wishes:
                own = party.aims(aims.wishes, keep_clear(setup, party, settled, aims.wishes))
            spoiled = attempt and not _meets(run, aims, party)
            start = variations.redrawn(attempt) if spoiled else variations
            work = _solve_in_order(party.setup, own, start, _effort(party.setup, briefly))
            found = yield from portion(work, done / len(groups), (done + 1) / len(groups))
            variations, reached = variations.overlaid(found.variations), reached and found.met
            settled |= {m: found.batch.motion(found.world, i) for i, m in enumerate(party.members)}
        run = yield from _run(setup, variations)
        if aims.score(run).met[0] or not reached:
            return run
    found = yield from _solve_in_order(setup, aims, variations, _effort(setup, briefly))
    return (yield from _run(setup, found.variations))


def _solve_in_order(
    setup: BodySetup, aims: Aims, start: Variations, effort: Effort
) -> Work[Found[Run]]:
    """Stepping stones: unless a small change will do, meet the goals on frames one after another."""
    search = yield from _search(setup, aims, start, effort)
    times = sorted({_due(goal) for _, goal in aims.wishes})
    if len(times) == 1:
        return (yield from solve(search, effort))
    if effort.climbers:
        yield from climb(search)
    found = search.best
    for attempt in range(0 if found.met else _PASSES):
        stone = start.redrawn(attempt) if attempt else start
        for time in times:
            early = [(body, goal) for body, goal in aims.wishes if _due(goal) <= time]
            # Nothing later matters yet, so it need not be simulated.
            part = setup if time == times[-1] else setup.until(time + _SOON)
            search = yield from _search(part, Aims(part, early, aims.rules), stone, effort, attempt)
            work = solve(search, effort.share(_PASSES))
            reached = yield from portion(work, attempt / _PASSES, (attempt + 1) / _PASSES)
            stone = stone.overlaid(reached.variations)
        found = min(found, reached, key=lambda each: each.rank)
        if found.met:
            break
    return found


def _due(goal: Goal) -> float:
    """Goals on how it ends cannot be met one after another."""
    on_the_way = goal.kind in (GoalKind.PASS, GoalKind.TOUCH, GoalKind.AVOID)
    return goal.time if on_the_way and goal.time is not None else np.inf


def _meets(run: Run, aims: Aims, party: Party) -> bool:
    misses = aims.score(run).misses[0, : len(aims.wishes)]
    return not any(
        miss for miss, (body, _) in zip(misses, aims.wishes, strict=True) if body in party.members
    )


def _can_meet(run: Run, wishes: list[Wish]) -> Work[bool]:
    groups = yield from parties(run, wishes)
    party = next(each for each in groups if wishes[0][0] in each.members)
    effort = _effort(party.setup, briefly=True)
    search = yield from _search(party.setup, party.aims(wishes), run.variations(0), effort)
    return (yield from solve(search, effort)).met


def _search(
    setup: BodySetup,
    aims: Aims,
    start: Variations,
    effort: Effort,
    attempt: int = 0,
) -> Work[Search[Run]]:
    seed = stream_of(*(setup.bodies[body].stream for body in dict(aims.wishes)), attempt)
    simulating = partial(simulation, setup, stragglers=_STRAGGLERS)
    return begin(Problem(simulating, aims.score), start, seed, effort.columns)


class BodyDrag:
    """Follows a moving goal with one small batch for each update.

    Only the dragged body and those that it needs are simulated; the drop confirms the whole.
    """

    def __init__(self, setup: BodySetup, take: Take, member: int = 0) -> None:
        self._whole = take
        together = (
            range(len(setup.bodies)) if finish(waits(setup, member)) else take.clique_of(member)
        )
        self._party = Party.of(setup, together)
        self._aims = self._party.aims(wishes_of(setup.bodies))
        self._patience: int | None = None
        problem = Problem(self._simulate, self._aims.score)
        stream = setup.bodies[member].stream
        self._search = finish(begin(problem, take.variations, stream, _DRAG_COLUMNS))
        self._tumbles = any(body.hull for body in self._party.setup.bodies)
        self._idle = 0  # updates since the goal last moved
        self._stuck = 0  # updates in a row that got no nearer

    def move(self, setup: BodySetup) -> Take:
        """`setup` differs from the first only in its goals."""
        self._aims, self._idle = self._party.aims(wishes_of(setup.bodies)), 0
        self._search.aim(
            (self._aims if self._tumbles else self._aims.tightened(_DRAG_TOLERANCE)).score
        )
        return self._step()

    def improve(self) -> Take | None:
        """Go on while the cursor rests. None once there is nothing more to gain."""
        self._idle += 1
        return None if self._search.best.met or self._idle > 150 else self._step()

    def _simulate(self, worlds: Worlds) -> Work[Run]:
        return simulation(self._party.setup, worlds, self._patience)

    def _step(self) -> Take:
        search = self._search
        if self._tumbles and not search.best.met:
            self._patience = None if self._idle else _TUMBLE_STEPS
            finish(search.step(_TUMBLE_EFFORT))
        elif not search.best.met:
            before, run = search.best.cost, search.best.batch
            # A batch takes as long as its longest world, so those wait until the cursor rests.
            steps = int((run.pieces.ids // len(run.setup.bodies) == search.best.world).sum())
            self._patience = None if self._idle else max(steps + 2, _DRAG_STEPS)
            # The branches next door first, and then any.
            finish(search.step(_DRAG_EFFORT if self._stuck > 1 else None, far=self._stuck > 3))
            self._stuck = 0 if search.best.cost < 0.8 * before else self._stuck + 1
        return self._take(search.best)

    def _take(self, found: Found[Run]) -> Take:
        part = finish(tell(found.batch, found.world, self._aims))
        if len(part.motions) == len(self._whole.motions):
            return part
        variations = self._whole.variations.overlaid(part.variations)
        return replace(self._whole.with_part(self._party.members, part), variations=variations)
