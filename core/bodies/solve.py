"""The verbs for bodies: from a setup to a take."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..geometry.parts import prepare
from ..goals.conflicts import contradictions, rivals
from ..goals.goal import Goal
from ..goals.kinds import GoalTiming
from ..model.motion import Motion
from ..model.take import Take
from ..model.variations import Variations, stream_of
from ..search.score import Candidate, SearchProblem
from ..search.solver import SearchBudget, VariationSearch, begin_search, refine, solve
from ..work import Work, finish, portion
from .goals.objective import BodyGoal, Objective
from .islands import Island, find_islands, keep_clear
from .rollouts import Rollouts
from .setup import BodySetup
from .simulate import simulate, simulation
from .takes import build_take

_ENQUIRY = SearchBudget(worlds=5000, patience=6)
_FEWEST_SAMPLES = 4  # a quarter of a round's samples are fresh, and no round may be empty
_PASSES = 3  # over the parties, or over the goals in order
_STRAGGLERS = 0.06
_SOON = 0.25  # seconds


def solve_bodies(setup: BodySetup, start: Variations | None = None) -> Work[Take]:
    """The take nearest to `start` that meets the goals, or else the nearest miss.

    Whatever finds the variations, a plain forward run of them all is what gets baked.
    """
    yield from prepare(setup.colliders)
    objective, run = Objective(setup), (yield from _run(setup, start or Variations()))
    conflicts = {index: [goal] for index, goal in contradictions(objective.goals).items()}
    if len(run.uses) and not objective.score(run).met[0]:
        run = yield from portion(_steer(run, objective, bool(conflicts)), 0.0, 0.9)
    missed = np.flatnonzero(objective.score(run).misses[0, : len(objective.goals)] > 0).tolist()
    if missed and len(run.uses) and not conflicts:
        owner = objective.goals[missed[0]][0]
        own = [entry for entry in objective.goals if entry[0] == owner]
        enquiry = rivals(own, own.index(objective.goals[missed[0]]), partial(_can_meet, run))
        conflicts[missed[0]] = yield from portion(enquiry, 0.9, 1.0)
    advice = {
        index: f"It conflicts with {' and '.join(each.label for each in goals)}: ease or remove one"
        for index, goals in conflicts.items()
        if goals
    }
    return (yield from build_take(run, 0, objective, advice))


def plain_take(setup: BodySetup, variations: Variations) -> Take:
    """Whether or not it meets the goals."""
    return finish(build_take(simulate(setup, variations), 0, Objective(setup)))


def _run(setup: BodySetup, variations: Variations) -> Work[Rollouts]:
    return simulation(setup, variations.world())


def _budget(setup: BodySetup, briefly: bool) -> SearchBudget:
    """A world of many bodies costs more, so there are fewer."""
    whole, count = _ENQUIRY if briefly else SearchBudget(), len(setup.bodies)
    if setup.tumbles.any():
        # A tumble is too chaotic for slopes to help, so it is all stepping stones.
        return replace(
            whole.share(2 * count),
            patience=whole.patience // 2,
            gentleness=3.0,
            lateness=1.0,
            samples=max(240 // count, _FEWEST_SAMPLES),
            local_solvers=0,
            parents=8,
        )
    if count < 4:
        return whole
    return replace(
        whole, worlds=2 * whole.worlds // count, samples=240, local_solvers=1, columns=12
    )


def _steer(run: Rollouts, objective: Objective, briefly: bool) -> Work[Rollouts]:
    setup, variations = run.setup, run.variations(0)
    groups = yield from find_islands(run, objective.goals)
    settled: dict[int, Motion] = {}
    for attempt in range(_PASSES if len(groups) > 1 else 0):
        reached = True
        # Those without goals first, so that the others can steer round them.
        in_turn = sorted(groups, key=lambda each: bool(each.objective(objective.goals).goals))
        for done, island in enumerate(in_turn):
            own = island.objective(objective.goals)
            if own.goals:
                own = island.objective(
                    objective.goals, keep_clear(setup, island, settled, objective.goals)
                )
            spoiled = attempt and not _meets(run, objective, island)
            start = variations.redrawn(attempt) if spoiled else variations
            work = _solve_in_order(island.setup, own, start, _budget(island.setup, briefly))
            found = yield from portion(work, done / len(groups), (done + 1) / len(groups))
            variations, reached = variations.overlaid(found.variations), reached and found.met
            settled |= {m: found.batch.motion(found.world, i) for i, m in enumerate(island.members)}
        run = yield from _run(setup, variations)
        if objective.score(run).met[0] or not reached:
            return run
    found = yield from _solve_in_order(setup, objective, variations, _budget(setup, briefly))
    return (yield from _run(setup, found.variations))


def _solve_in_order(
    setup: BodySetup, objective: Objective, start: Variations, budget: SearchBudget
) -> Work[Candidate[Rollouts]]:
    """Stepping stones: unless a small change will do, meet the goals on frames one after another."""
    search = yield from _search(setup, objective, start, budget)
    times = sorted({_due(goal) for _, goal in objective.goals})
    if len(times) == 1:
        return (yield from solve(search, budget))
    if budget.local_solvers:
        yield from refine(search)
    found = search.best
    for attempt in range(0 if found.met else _PASSES):
        stone = start.redrawn(attempt) if attempt else start
        for time in times:
            early = [(body, goal) for body, goal in objective.goals if _due(goal) <= time]
            # Nothing later matters yet, so it need not be simulated.
            part = setup if time == times[-1] else setup.until(time + _SOON)
            search = yield from _search(
                part, Objective(part, early, objective.rules), stone, budget, attempt
            )
            work = solve(search, budget.share(_PASSES))
            reached = yield from portion(work, attempt / _PASSES, (attempt + 1) / _PASSES)
            stone = stone.overlaid(reached.variations)
        found = min(found, reached, key=lambda each: each.rank)
        if found.met:
            break
    return found


def _due(goal: Goal) -> float:
    """Goals on how it ends cannot be met one after another."""
    on_the_way = goal.kind.traits.timing == GoalTiming.ON_FRAME
    return goal.time if on_the_way and goal.time is not None else np.inf


def _meets(run: Rollouts, objective: Objective, island: Island) -> bool:
    misses = objective.score(run).misses[0, : len(objective.goals)]
    return not any(
        miss
        for miss, (body, _) in zip(misses, objective.goals, strict=True)
        if body in island.members
    )


def _can_meet(run: Rollouts, goals: list[BodyGoal]) -> Work[bool]:
    groups = yield from find_islands(run, goals)
    island = next(each for each in groups if goals[0][0] in each.members)
    budget = _budget(island.setup, briefly=True)
    search = yield from _search(island.setup, island.objective(goals), run.variations(0), budget)
    return (yield from solve(search, budget)).met


def _search(
    setup: BodySetup,
    objective: Objective,
    start: Variations,
    budget: SearchBudget,
    attempt: int = 0,
) -> Work[VariationSearch[Rollouts]]:
    seed = stream_of(*(setup.bodies[body].stream for body in dict(objective.goals)), attempt)
    simulating = partial(simulation, setup, stragglers=_STRAGGLERS)
    return begin_search(SearchProblem(simulating, objective.score), start, seed, budget.columns)
