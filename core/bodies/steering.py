"""Searches for bodies' accidents: island by island, and goal by goal where their frames allow."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from ..geometry.waters import depths_in
from ..goals.goal import Goal
from ..goals.kinds import GoalKind, GoalTiming
from ..model.motion import Motion
from ..model.take import Take
from ..model.variations import Variations, stream_of
from ..search.attempts import Attempts, Finding
from ..search.score import Candidate, SearchProblem
from ..search.solver import SearchBudget, VariationSearch, refine, solve
from ..search.workers import Workers
from ..work import Work, at, portion
from .engine_choice import with_engines
from .goals.conflicts import body_contradictions
from .goals.objective import REACHING, BodyGoal, Objective
from .immersion.wetting import is_ever_wet
from .islands import Island, find_islands, keep_clear
from .ragdoll.search import search_ragdoll
from .reach import FEW, Reach
from .rollouts import Rollouts
from .screening import search_crowd
from .setup import BodySetup
from .shooting.cold import shoot, shoot_from_branches
from .shooting.solver import can_shoot
from .simulate import simulation
from .takes import build_take
from .tumbles import tumble_features

_BRIEF_BUDGET = SearchBudget(worlds=5000, patience=4)
_GROUP_BUDGET = SearchBudget(samples=240, local_solvers=1, columns=12)
_TUMBLE_BUDGET = SearchBudget(
    samples=32, scouts=500, local_solvers=7, parents=8, gentleness=3.0, lateness=1.0, columns=60,
    restart_after=3,
)  # fmt: skip
# Another engine takes a hundred times as long over a world, but shares the start of each.
_STEPPED_BUDGET = SearchBudget(
    worlds=2400, samples=20, parents=4, lateness=1.0, columns=6, patience=16, restart_after=4,
    second_chances=1,
)  # fmt: skip
# A world in water takes hundreds of steps, but has few surprises.
_WET_BUDGET = SearchBudget(
    worlds=1600, samples=24, scouts=64, local_solvers=2, parents=4, columns=18, patience=6,
    restart_after=3, second_chances=1,
)  # fmt: skip
_FLOATING_ROUNDS = 6
# A crowd's search reads only its rounds and its patience, and sizes each round by the bodies.
_CROWD_BUDGET = SearchBudget(worlds=8, samples=1, local_solvers=0, patience=3)
_BRIEF_CROWD_BUDGET = replace(_CROWD_BUDGET, worlds=1)
# That of a ragdoll reads the same two.
_RAGDOLL_BUDGET = replace(_CROWD_BUDGET, worlds=24, patience=7)
_BRIEF_RAGDOLL_BUDGET = replace(_CROWD_BUDGET, worlds=3)
_STEPPED_CROWD = 4  # bodies
_FEWEST_SAMPLES = 4  # a quarter of a round's samples are fresh, and no round may be empty
_PASSES = 3  # over the islands, or over the goals in order
_STRAGGLERS = 0.06  # share of a batch's slowest worlds that may be cut short
_TUMBLE_STRAGGLERS = 0.2
_TUMBLE_NUDGE = 1e-5  # above the noise of the contact solver
_NEARBY, _FAR = 3.0, 5.0  # radii; a tumble that shows another face is 4 away
_OVERRUN = 0.25  # seconds that are simulated past a goal's frame


class Steering:
    """One search, from a run of one world."""

    def __init__(
        self, run: Rollouts, workers: Workers, briefly: bool = False, is_shown: bool = True
    ) -> None:
        """`is_shown` is whether the run is of a whole take, which a listener can then be shown."""
        self._run, self._briefly = run, briefly
        self._variations = run.variations(0)  # of all the bodies, so far
        self._attempts = Attempts(workers, self._preview if is_shown else None)

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self._run)

    @cached_property
    def _only_floats(self) -> bool:
        """Whether one body just drifts or glides in open water, to marks. That is smooth, so slopes
        find what can be found, and more samples would only delay a miss."""
        run, (body, *others) = self._run, self._run.setup.bodies
        if others or body.aim or len(run.impacts) or not run.setup.waters:
            return False
        is_afloat = abs(depths_in(run.setup.waters, run.positions[0, 0])[0]) < body.radius
        return bool(is_afloat) and all(e.kind in (GoalKind.REST, GoalKind.PASS) for e in body.goals)

    def steer(self, objective: Objective) -> Work[Rollouts]:
        """Returns a run that meets the goals, or else the nearest miss."""
        run, setup = self._run, self._run.setup
        if contradicted := body_contradictions(setup, objective.goals):  # no search can help those
            sound = [each for at, each in enumerate(objective.goals) if at not in contradicted]
            objective = Objective(setup, sound, objective.constraints)
            if objective.score(run).met[0]:
                return run
        goals, settled = objective.goals, dict[int, Callable[[], Motion]]()
        islands, directed = (yield from find_islands(run, goals)), {body for body, _ in goals}
        if len(islands) == 1:
            return (yield from self.in_order(objective, run))
        # Those without goals stay as they are, and the others steer round them.
        for island in (each for each in islands if directed.isdisjoint(each.members)):
            settled |= {each: cache(partial(run.motion, 0, each)) for each in island.members}
        islands = [each for each in islands if not directed.isdisjoint(each.members)]
        untouched = _without_engines(run, [body for each in islands for body in each.members])
        lost = yield from portion(self._side_by_side(islands, goals), 0.0, 0.5)
        for attempt in range(_PASSES):
            reached = True
            missing = [goals[index][0] for index in objective.missed(run)] if attempt else []
            for done, island in enumerate(islands):
                own = island.objective(
                    goals, keep_clear(setup, island, settled, goals, self._reach)
                )
                spoiled = any(body in island.members for body in missing)
                start = self._variations.redrawn(attempt) if spoiled else self._variations
                found = yield from at(simulation(island.setup, start.world()), 0.5)
                if island not in lost:
                    share = 0.5 / len(islands)
                    work = self.in_order(own, found)
                    found = yield from portion(work, 0.5 + done * share, 0.5 + (done + 1) * share)
                self._variations = self._variations.overlaid(found.variations(0))
                reached = reached and bool(own.score(found).met[0])
                settled |= {
                    m: cache(partial(found.motion, 0, i)) for i, m in enumerate(island.members)
                }
            run = yield from simulation(setup, self._variations.world(), known=untouched)
            if objective.score(run).met[0] or not reached or self._attempts.workers.is_stopping:
                return run
        return (yield from self.in_order(objective, run))

    def can_meet(self, goals: list[BodyGoal]) -> Work[bool]:
        """Whether some goals of one body can be met, if there are no others."""
        islands = yield from find_islands(self._run, goals)
        island = next(each for each in islands if goals[0][0] in each.members)
        objective = island.objective(goals)
        start = yield from simulation(island.setup, self._variations.world())
        unseen = replace(self._attempts, preview=None)
        return (yield from _search(objective, start, self._budget(island.setup), unseen)).met

    def _side_by_side(self, islands: list[Island], goals: list[BodyGoal]) -> Work[list[Island]]:
        """Solves each island as if only the others' marks were in its way, which is often enough.

        Returns those that miss even so.
        """
        setup, workers, lost = self._run.setup, self._attempts.workers, list[Island]()
        if len(islands) < 2:
            return lost
        objectives = (
            e.objective(goals, keep_clear(setup, e, {}, goals, self._reach)) for e in islands
        )
        chunks = (partial(_alone, each, self._variations, self._briefly) for each in objectives)
        with closing(workers.in_order(chunks)) as works:
            for done, (island, work) in enumerate(zip(islands, works, strict=True)):
                found = yield from at(workers.unless_stopped(work), done / len(islands))
                if found is None:
                    break
                self._variations = self._variations.overlaid(found.value)
                lost += [] if found.met else [island]
                if workers.listener:
                    workers.listener((yield from self._preview(self._variations)))
        return lost

    def in_order(self, objective: Objective, start: Rollouts) -> Work[Rollouts]:
        """Meets the goals on frames one after another, unless a small change meets them all."""
        if objective.score(start).met[0]:
            return start
        setup, budget = objective.setup, self._budget(objective.setup)
        times = sorted({_due(goal) for _, goal in objective.goals})
        if len(times) == 1:
            found = yield from _search(objective, start, budget, self._attempts)
            return (yield from simulation(setup, found.value.world()))
        found = yield from _nearby(objective, start, budget)
        for attempt in range(0 if found.met else _PASSES):
            so_far = start.variations(0).redrawn(attempt) if attempt else start.variations(0)
            for time in times:
                early = [(body, goal) for body, goal in objective.goals if _due(goal) <= time]
                # Nothing later matters yet, so it need not be simulated.
                part = setup if time == times[-1] else setup.until(time + _OVERRUN)
                first = yield from simulation(part, so_far.world())
                own = Objective(part, early, objective.constraints)
                work = _search(own, first, budget.share(_PASSES), self._attempts, attempt)
                reached = yield from portion(work, attempt / _PASSES, (attempt + 1) / _PASSES)
                so_far = so_far.overlaid(reached.value)
            is_stopping = self._attempts.workers.is_stopping
            found = reached if is_stopping or reached.rank < found.rank else found
            if found.met or is_stopping:
                break
        return (yield from simulation(setup, found.value.world()))

    def _preview(self, variations: Variations) -> Work[Take]:
        run = yield from simulation(self._run.setup, self._variations.overlaid(variations).world())
        return (yield from build_take(run, 0, Objective(run.setup)))

    def _budget(self, setup: BodySetup) -> SearchBudget:
        """A world of many bodies costs more, so there are fewer."""
        whole, count = _BRIEF_BUDGET if self._briefly else SearchBudget(), len(setup.bodies)
        size = float(setup.column("radius").max())
        if setup.figures.any():
            return _BRIEF_RAGDOLL_BUDGET if self._briefly else _RAGDOLL_BUDGET
        if _is_crowd(setup):
            return _BRIEF_CROWD_BUDGET if self._briefly else _CROWD_BUDGET
        if self._only_floats:
            own = _WET_BUDGET if setup.is_exact else replace(_STEPPED_BUDGET, local_solvers=1)
            rounds = _FLOATING_ROUNDS // (2 if self._briefly else 1)
            worlds = rounds * (own.samples + own.local_solvers * own.columns)
            return replace(own, worlds=worlds, patience=2, restart_after=2, far=4 * _FAR * size)
        if not setup.is_exact:
            budget = _STEPPED_BUDGET.share(count * (4 if self._briefly else 1))
            samples = max(_STEPPED_BUDGET.samples // count, 2 * _FEWEST_SAMPLES)
            return replace(budget, samples=samples, local_solvers=1, far=_FAR * size)
        if is_ever_wet(self._run):
            return replace(
                _WET_BUDGET.share(count * (4 if self._briefly else 1)), far=4 * _FAR * size
            )
        if setup.tumbles.any():
            own = _TUMBLE_BUDGET
            has_mark = any(goal.kind in REACHING for body in setup.bodies for goal in body.goals)
            scouts = own.scouts // count**2 // (1 if has_mark else 4)  # a face alone is soon found
            return replace(
                own, worlds=whole.worlds // count, patience=max(whole.patience // 2, own.restart_after),
                samples=own.samples if count == 1 else max(240 // count, _FEWEST_SAMPLES), scouts=scouts,
                local_solvers=own.local_solvers // count**2, nearby=_NEARBY * size, far=2 * _FAR * size,
            )  # fmt: skip
        if count < 4:
            extent = float(np.ptp(self._run.pieces.paths[:, 0], axis=0).max())
            return replace(whole, far=max(4 * _FAR * size, extent / 4))
        return replace(_GROUP_BUDGET, worlds=2 * whole.worlds // count, patience=whole.patience)


def _without_engines(run: Rollouts, changing: list[int]) -> Rollouts:
    """Returns a run as `known` to `simulation`: it serves only the engines of no changing body."""
    engines = [body.engine for body in run.setup.bodies]
    for body in changing:
        engines[body] = None
    return replace(run, setup=with_engines(run.setup, engines))


def _is_crowd(setup: BodySetup) -> bool:
    return len(setup.bodies) > FEW or (not setup.is_exact and len(setup.bodies) >= _STEPPED_CROWD)


def _alone(
    objective: Objective, start: Variations, briefly: bool, workers: Workers
) -> Work[Finding[Variations]]:
    """A chunk: the whole search of one island."""
    run = yield from simulation(objective.setup, start.world())
    run = yield from Steering(run, workers, briefly).in_order(objective, run)
    return Candidate.of(run, objective.score(run), 0).finding()


def _due(goal: Goal) -> float:
    """Returns when a goal is decided: never before the end, unless it is on a frame."""
    on_the_way = goal.kind.traits.timing == GoalTiming.ON_FRAME
    return goal.time if on_the_way and goal.time is not None else np.inf


def _nearby(
    objective: Objective, start: Rollouts, budget: SearchBudget
) -> Work[Finding[Variations]]:
    """Returns the best that slopes alone can find."""
    if can_shoot(objective.setup) and not is_ever_wet(start):
        found = yield from shoot(start, 0, objective.score)
        if found.met:
            return found.finding()
    search = VariationSearch(_problem(objective, start), start, _seed(objective, 0), budget.columns)
    if budget.local_solvers:
        yield from refine(search)
    return search.best.finding()


def _search(
    objective: Objective, start: Rollouts, budget: SearchBudget,
    attempts: Attempts[Variations], attempt: int = 0,
) -> Work[Finding[Variations]]:  # fmt: skip
    seed = _seed(objective, attempt)
    if objective.setup.figures.any():
        return (yield from search_ragdoll(objective, start, seed, budget, attempts))
    if _is_crowd(objective.setup):
        return (yield from search_crowd(objective, start, seed, budget, attempts))
    if can_shoot(objective.setup) and not (attempts.workers.is_stopping or is_ever_wet(start)):
        found = yield from shoot_from_branches(start, objective.score, seed)
        if found is not None:
            return found.finding()
    return (yield from solve(_problem(objective, start), start, seed, budget, attempts))


def _problem(objective: Objective, start: Rollouts) -> SearchProblem[Rollouts]:
    setup = objective.setup
    # Several bodies can make a pile in a pocket, which would outlast any search.
    simulating = partial(simulation, setup, stragglers=_STRAGGLERS * (len(setup.bodies) > 1))
    is_adrift = not len(start.impacts) and is_ever_wet(start)  # which is smooth, unlike a tumble
    if setup.is_exact and setup.tumbles.any() and not is_adrift:
        hasty = partial(simulation, setup, stragglers=_TUMBLE_STRAGGLERS)
        return SearchProblem(simulating, objective.score, _TUMBLE_NUDGE, hasty, tumble_features)
    return SearchProblem(simulating, objective.score, setup.nudge)


def _seed(objective: Objective, attempt: int) -> int:
    bodies = objective.setup.bodies
    return stream_of(*(bodies[body].stream for body in dict(objective.goals)), attempt)
