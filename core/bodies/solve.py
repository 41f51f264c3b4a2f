"""Solves bodies: island by island, and goal by goal where their frames allow."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..audit.subjects import Fault
from ..geometry.parts import prepare
from ..goals.conflicts import conflicting_goals, contradictions
from ..goals.goal import Goal
from ..goals.kinds import GoalTiming
from ..model.motion import Motion
from ..model.take import Take
from ..model.variations import Variations, stream_of
from ..search.score import Candidate, SearchProblem
from ..search.solver import SearchBudget, VariationSearch, begin_search, refine, solve
from ..work import Work, at, finish, portion
from .audit import audited
from .engine import EngineFactory
from .engine_choice import escalated, natural_run
from .goals.objective import BodyGoal, Objective
from .islands import find_islands, keep_clear
from .rollouts import Rollouts
from .setup import BodySetup
from .simulate import simulate, simulation
from .takes import build_take

_BRIEF_BUDGET = SearchBudget(worlds=5000, patience=6)
_GROUP_BUDGET = SearchBudget(samples=240, local_solvers=1, columns=12)
# A tumble is too chaotic for slopes to help, so it is all stepping stones.
_TUMBLE_BUDGET = SearchBudget(local_solvers=0, parents=8, gentleness=3.0, lateness=1.0)
# Another engine takes a hundred times as long over a world, but shares the start of each.
_STEPPED_BUDGET = SearchBudget(
    worlds=2400, samples=20, parents=4, lateness=1.0, columns=6, second_chances=1
)
_MOST_SHARE = 8  # parts into which that is cut for many bodies
_FEWEST_SAMPLES = 4  # a quarter of a round's samples are fresh, and no round may be empty
_ESCALATIONS = 3
_PASSES = 3  # over the islands, or over the goals in order
_STRAGGLERS = 0.06  # share of a batch's slowest worlds that may be cut short
_OVERRUN = 0.25  # seconds that are simulated past a goal's frame


def solve_bodies(setup: BodySetup, start: Variations | None = None) -> Work[Take]:
    """Returns the take nearest to `start` that meets the goals, or else the nearest miss.

    Whatever finds the variations, a plain forward run of them all is what gets baked.
    """
    yield from prepare(setup.colliders)
    return (yield from solve_from((yield from simulation(setup, (start or Variations()).world()))))


def solve_props(
    setup: BodySetup, start: Variations | None, factory: EngineFactory | None
) -> Work[Take]:
    """As `solve_bodies`, but each island is given the engine that suits it.

    Where the audit finds a fault, that island is solved again by a more careful engine.
    """
    yield from prepare(setup.colliders)
    run = yield from at(natural_run(setup, start or Variations(), factory), 0.0)
    take, faults = yield from _solve_and_audit(run)
    for _ in range(_ESCALATIONS):
        if not faults or factory is None or setup.engine == "EXACT":
            break
        careful = escalated(run.setup, take, faults, factory)
        run = yield from at(simulation(careful, take.variations.world()), 0.0)
        earlier, (take, faults) = faults, (yield from _solve_and_audit(run))
        if faults and faults[0].recurs(earlier[0]):  # the scene's own doing, such as a crush
            break
    return take


def solve_from(run: Rollouts) -> Work[Take]:
    """Returns the take nearest to a run of one world. Its bodies keep their engines."""
    return (yield from _solve_and_audit(run))[0]


def _solve_and_audit(run: Rollouts) -> Work[tuple[Take, list[Fault]]]:
    objective = Objective(run.setup)
    conflicts = {index: [goal] for index, goal in contradictions(objective.goals).items()}
    if len(run.uses) and not objective.score(run).met[0]:
        run = yield from portion(_steer(run, objective, bool(conflicts)), 0.0, 0.9)
    missed = _missed(run, objective)
    if missed and len(run.uses) and not conflicts:
        first = objective.goals[missed[0]]
        own = [entry for entry in objective.goals if entry[0] == first[0]]
        diagnosis = conflicting_goals(own, own.index(first), partial(_can_meet, run))
        conflicts[missed[0]] = yield from portion(diagnosis, 0.9, 1.0)
    advice = {
        index: f"It conflicts with {' and '.join(each.label for each in goals)}: ease or remove one"
        for index, goals in conflicts.items()
        if goals
    }
    take = yield from build_take(run, 0, objective, advice)
    return (yield from at(audited(run.setup, take), 1.0))


def plain_take(setup: BodySetup, variations: Variations) -> Take:
    """Returns the take that some variations give, whether or not it meets the goals."""
    take = finish(build_take(simulate(setup, variations), 0, Objective(setup)))
    return finish(audited(setup, take))[0]


def _budget(setup: BodySetup, briefly: bool) -> SearchBudget:
    """A world of many bodies costs more, so there are fewer."""
    whole, count = _BRIEF_BUDGET if briefly else SearchBudget(), len(setup.bodies)
    if not setup.is_exact:
        share = min(count, _MOST_SHARE) * (4 if briefly else 1)
        samples = max(_STEPPED_BUDGET.samples // count, 2 * _FEWEST_SAMPLES)
        return replace(_STEPPED_BUDGET.share(share), samples=samples, local_solvers=int(count < 4))
    if setup.tumbles.any():
        worlds, samples = whole.worlds // (2 * count), max(240 // count, _FEWEST_SAMPLES)
        return replace(_TUMBLE_BUDGET, worlds=worlds, samples=samples, patience=whole.patience // 2)
    worlds = 2 * whole.worlds // count
    return whole if count < 4 else replace(_GROUP_BUDGET, worlds=worlds, patience=whole.patience)


def _steer(run: Rollouts, objective: Objective, briefly: bool) -> Work[Rollouts]:
    setup, variations, goals = run.setup, run.variations(0), objective.goals
    islands = yield from find_islands(run, goals)
    settled: dict[int, Motion] = {}
    for attempt in range(_PASSES if len(islands) > 1 else 0):
        reached = True
        missing = [goals[index][0] for index in _missed(run, objective)] if attempt else []
        # Those without goals first, so that the others can steer round them.
        in_turn = sorted(islands, key=lambda each: bool(each.objective(goals).goals))
        for done, island in enumerate(in_turn):
            own = island.objective(goals)
            if own.goals:
                own = island.objective(goals, keep_clear(setup, island, settled, goals))
            spoiled = any(body in island.members for body in missing)
            start = variations.redrawn(attempt) if spoiled else variations
            work = _solve_in_order(own, start, _budget(island.setup, briefly))
            found = yield from portion(work, done / len(islands), (done + 1) / len(islands))
            variations, reached = variations.overlaid(found.variations), reached and found.met
            settled |= {m: found.batch.motion(found.world, i) for i, m in enumerate(island.members)}
        run = yield from simulation(setup, variations.world())
        if objective.score(run).met[0] or not reached:
            return run
    found = yield from _solve_in_order(objective, variations, _budget(setup, briefly))
    return (yield from simulation(setup, found.variations.world()))


def _solve_in_order(
    objective: Objective, start: Variations, budget: SearchBudget
) -> Work[Candidate[Rollouts]]:
    """Meets the goals on frames one after another, unless a small change meets them all."""
    setup, search = objective.setup, (yield from _search(objective, start, budget))
    times = sorted({_due(goal) for _, goal in objective.goals})
    if len(times) == 1:
        return (yield from solve(search, budget))
    if budget.local_solvers:
        yield from refine(search)
    found, constraints = search.best, objective.constraints
    for attempt in range(0 if found.met else _PASSES):
        so_far = start.redrawn(attempt) if attempt else start
        for time in times:
            early = [(body, goal) for body, goal in objective.goals if _due(goal) <= time]
            # Nothing later matters yet, so it need not be simulated.
            part = setup if time == times[-1] else setup.until(time + _OVERRUN)
            search = yield from _search(
                Objective(part, early, constraints), so_far, budget, attempt
            )
            work = solve(search, budget.share(_PASSES))
            reached = yield from portion(work, attempt / _PASSES, (attempt + 1) / _PASSES)
            so_far = so_far.overlaid(reached.variations)
        found = min(found, reached, key=lambda each: each.rank)
        if found.met:
            break
    return found


def _due(goal: Goal) -> float:
    """Returns when a goal is decided: never before the end, unless it is on a frame."""
    on_the_way = goal.kind.traits.timing == GoalTiming.ON_FRAME
    return goal.time if on_the_way and goal.time is not None else np.inf


def _missed(run: Rollouts, objective: Objective) -> list[int]:
    return [index for index, each in enumerate(objective.measure(run)) if each.misses[0] > 0]


def _can_meet(run: Rollouts, goals: list[BodyGoal]) -> Work[bool]:
    islands = yield from find_islands(run, goals)
    island = next(each for each in islands if goals[0][0] in each.members)
    budget = _budget(island.setup, briefly=True)
    search = yield from _search(island.objective(goals), run.variations(0), budget)
    return (yield from solve(search, budget)).met


def _search(
    objective: Objective, start: Variations, budget: SearchBudget, attempt: int = 0
) -> Work[VariationSearch[Rollouts]]:
    setup = objective.setup
    seed = stream_of(*(setup.bodies[body].stream for body in dict(objective.goals)), attempt)
    simulating = partial(simulation, setup, stragglers=_STRAGGLERS)
    return begin_search(
        SearchProblem(simulating, objective.score, setup.nudge), start, seed, budget.columns
    )
