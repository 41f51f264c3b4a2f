"""Solving by multiple shooting alone. It is quick where the goals are smooth, and else gives up."""

import numpy as np

from ...model.plausibility import plausibility_of
from ...model.variations import Worlds, stream_of
from ...search.sampling import offspring, strangers
from ...search.score import Candidate
from ...work import Work
from ..rollouts import Rollouts
from ..simulate import simulation
from .linear_take import Effort
from .solver import MultipleShooting, Scorer

_MOST_STEPS, _MOST_FAILURES = 8, 3
CAREFUL = Effort(most_new=7, distrust=3.0)
_CONFIRMATIONS = 3
_SETTLED = 1e-4  # metres of defect
_SCOUTS, _PARENTS, _GENERATIONS = 400, 6, 3
_BRANCHES = 2  # of each generation, that are corrected
_NEAR = 10.0  # radii from its goals, within which a take is worth correcting
_STRAGGLERS = 0.15


def shoot(run: Rollouts, world: int, score: Scorer) -> Work[Candidate[Rollouts]]:
    """Returns the best forward run that it can correct one world into."""
    best = Candidate.of(run, score(run), world)
    for _ in range(0 if best.met else _CONFIRMATIONS):
        shooting = MultipleShooting.start(best.batch, best.world, CAREFUL)
        found = None if shooting is None else (yield from converge(shooting, score))
        if found is None or found.rank >= best.rank:
            break
        if (best := found).met:
            break
    return best


def converge(shooting: MultipleShooting, score: Scorer) -> Work[Candidate[Rollouts] | None]:
    """Returns the forward run of what it arrives at, unless that misses the goals."""
    for _ in range(_MOST_STEPS):
        shooting.step(score)
        yield 0.0
        found = shooting.found(score)
        if (found.met and shooting.take.defect < _SETTLED) or shooting.failures >= _MOST_FAILURES:
            break
    if not found.met:
        return None
    run = yield from simulation(shooting.take.setup, found.variations.world())
    return Candidate.of(run, score(run), 0)


def shoot_from_branches(
    start: Rollouts, score: Scorer, seed: int
) -> Work[Candidate[Rollouts] | None]:
    """Returns an ordinary take that meets the goals: from the start, or from a branch beside it."""
    if (found := Candidate.of(start, score(start), 0)).met:
        return found
    near = _NEAR * start.setup.bodies[0].radius
    if found.cost < 2 * near and _will_do(found := (yield from shoot(start, 0, score))):
        return found
    parents = [start.variations(0)]
    worlds = [offspring(parents[0], _SCOUTS // 4, seed, gentleness=1.0, lateness=1.0)]
    for generation in range(1, 1 + _GENERATIONS):
        fresh = strangers(parents[0], _SCOUTS - sum(map(len, worlds)), stream_of(seed, generation))
        scouts = yield from simulation(
            start.setup, Worlds.join([*worlds, fresh]), stragglers=_STRAGGLERS
        )
        costs = score(scouts).costs
        nearest = np.argsort(costs, kind="stable")[:_PARENTS].tolist()
        ordinary = [e for e in nearest if not plausibility_of(scouts.variations(e)).looks_rigged]
        for world in [each for each in ordinary if costs[each] < near][:_BRANCHES]:
            if _will_do(found := (yield from shoot(scouts, world, score))):
                return found
        worlds = [
            offspring(
                scouts.variations(each), _SCOUTS // (_PARENTS + 2), int(fresh.salts[rank]), 1.0, 1.0
            )
            for rank, each in enumerate(nearest)
        ]
    return None


def _will_do(found: Candidate[Rollouts]) -> bool:
    return found.met and not plausibility_of(found.variations).looks_rigged
