"""Meets a Bounce on Frame goal by the moment of release alone, which keeps the take's path."""

import numpy as np

from ...goals.kinds import GoalKind
from ...model.stored_names import AccidentKind
from ...model.variations import Variations, address, is_of_kind
from ...search.workers import Workers
from ...work import Work
from ..engine import EngineFactory
from ..engine_choice import natural_run
from ..goals.height import bounce_times
from ..goals.objective import Objective
from ..rollouts import Rollouts
from ..setup import BodySetup
from ..simulate import simulation

_SHIFTS = 4  # one is exact on a set that stands still; a moving one or Rapier's steps need more


def missed_timings(run: Rollouts, objective: Objective) -> list[int]:
    """Returns the indices of the Bounce on Frame goals that a run's first world misses."""
    timed = [i for i, (_, goal) in enumerate(objective.goals) if goal.kind == GoalKind.IMPACT]
    return sorted(set(timed).intersection(objective.missed(run))) if timed else []


def meet_timings(run: Rollouts, objective: Objective) -> Work[Rollouts]:
    """Returns a run with each release moved that puts a bounce on its frame and spoils no goal."""
    for index in missed_timings(run, objective):
        missed = set(objective.missed(run))
        if index in missed and (found := (yield from _shifted(run, objective, index))) is not None:
            run = found if set(objective.missed(found)) < missed else run
    return run


def with_same_releases(variations: Variations, old: BodySetup, new: BodySetup) -> Variations:
    """Returns variations that release each body when it was, though its Give or Take is wider."""
    for index, (before, after) in enumerate(zip(old.bodies, new.bodies, strict=True)):
        if after.release_window > before.release_window:
            addresses = address(new.shared_throws.streams[index], AccidentKind.RELEASE_TIME)
            values = variations.world().look_up(np.zeros(1, dtype=np.int64), addresses)
            share = before.release_window / after.release_window
            variations = variations.overlaid(Variations(addresses, share * values))
    return variations


def released_in_time(
    setup: BodySetup, start: Variations, factory: EngineFactory | None, _workers: Workers
) -> Work[Variations | None]:
    """A chunk. Returns the variations with other releases, if those meet all the goals."""
    run = yield from natural_run(setup, start, factory)
    objective = Objective(run.setup)
    run = yield from meet_timings(run, objective)
    return run.variations(0) if objective.score(run).met[0] else None


def _shifted(run: Rollouts, objective: Objective, index: int) -> Work[Rollouts | None]:
    (body, goal), setup = objective.goals[index], run.setup
    window = setup.bodies[body].release_window * min(setup.variability, 1.0)
    for _ in range(_SHIFTS):
        uses, (counts, starts, _) = run.uses_in(0), bounce_times(run, body, goal.count)
        own = is_of_kind(uses.addresses, AccidentKind.RELEASE_TIME) & (uses.ids == body)
        if not (window and own.any()) or counts[0] < goal.count:
            return None
        values = uses.values[own] - np.array([(starts[0] - goal.time) / window, 0.0, 0.0])
        if np.abs(values).max() > 1:
            return None
        moved = run.variations(0).overlaid(Variations(uses.addresses[own], values))
        run = yield from simulation(setup, moved.world())
        if index not in objective.missed(run):
            return run
    return None
