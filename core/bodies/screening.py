"""The search for a crowd, such as ten pins or a pile, whose worlds are dear and have no slopes.

It breeds from the best takes so far, as the sampler does, but spends little on each world. Most of
what decides an ending happens in the first blows, so worlds are simulated only that far, and the
best few again for longer (successive halving). Only a run to the end can be a success.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..goals.kinds import GoalKind
from ..maths.vectors import Floats, floats, norm, reject
from ..model.stored_names import AccidentKind
from ..model.variations import Variations, Worlds, address, bounded, stream_of
from ..search.attempts import PROGRESS, Attempts, Finding
from ..search.sampling import offspring
from ..search.solver import SearchBudget
from ..search.workers import Workers
from ..work import Work, at
from .goals.objective import REACHING, Objective
from .rollouts import Rollouts
from .setup import BodySetup
from .simulate import simulation

_LITTERS = 4  # chunks in a generation; fixed, so that the number of workers changes nothing
_BODIES_A_LITTER = 160  # times worlds
_WORLDS_A_LITTER = (2, 16)  # the fewest and the most
_PARENTS = 4
_DECIDED = 0.7  # the share of all impacts' speeds that has been dealt when worlds are first judged
_TOPPLING = 4.0  # times sqrt(radius / g), by when what those blows began has happened
_WORTH_A_STAGE = 0.6  # the share of the next stage's time that one may take
_SURVIVORS = 0.25  # of a stage
_GENTLENESS, _LATENESS = 0.7, 0.35  # as in `offspring`
_FROM_RELEASE = 1e-3  # a lateness at which nothing of the parent is kept
_FIRMEST = 0.95  # of its bound, for a throw that is changed on purpose
_FAR, _HOPE = 6.0, 3.0  # radii, and ranges of the costs so far, beyond both of which it gives up
# Goals of which the start of a run says something
_EARLY = (GoalKind.STAY, GoalKind.TOPPLE, GoalKind.INSIDE, GoalKind.AVOID, GoalKind.NEVER_TOUCH)


@dataclass(frozen=True, eq=False)
class _Parent:
    found: Finding[Variations]  # as it was last judged
    throws: Variations  # those that should bring its bodies nearer to their marks
    is_whole: bool  # whether it was run to the end


def search_crowd(
    objective: Objective, start: Rollouts, seed: int, budget: SearchBudget,
    attempts: Attempts[Variations],
) -> Work[Finding[Variations]]:  # fmt: skip
    """Returns the first take that meets the goals, or else the nearest miss that it saw to its end."""
    workers, horizons = attempts.workers, _horizons(objective, start)
    parents = _best_of(objective, start, 1, is_whole=True)
    best, idle, seen = parents[0].found, 0, [parents[0].found.cost]
    for generation in range(budget.rounds):
        record = parents[0].found.cost
        broods = _broods(objective.setup, parents, stream_of(seed, generation), not generation)
        # The last try cuts nothing short, in case what decides comes later than it did in the start.
        stages = [] if idle and idle == budget.patience - 1 else horizons
        chunks = (partial(_raise, objective, each, stages, record) for each in broods)
        with closing(workers.in_order(chunks)) as works:
            for litter, work in enumerate(works):
                done = (generation + litter / _LITTERS) / budget.rounds
                if (young := (yield from at(workers.unless_stopped(work), done))) is None:
                    return best
                parents = sorted([*parents, *young], key=lambda e: e.found.cost)[:_PARENTS]
                found = min((e.found for e in young if e.is_whole), key=_rank, default=best)
                if found.rank < best.rank and workers.listener and attempts.preview:
                    workers.listener((yield from attempts.preview(found.value)))
                best, seen = min(best, found, key=_rank), seen + [e.found.cost for e in young]
                if best.met or (litter and _is_out_of_range(objective, seen)):
                    return best
        idle = 0 if parents[0].found.cost < PROGRESS * record else idle + 1
        if idle >= budget.patience:
            break
    return best


def _rank(found: Finding[Variations]) -> tuple[bool, float]:
    return found.rank


def _is_out_of_range(objective: Objective, costs: list[float]) -> bool:
    """Whether the least of some costs is well over the bodies' size, and over how much they vary."""
    sizes = floats([objective.setup.bodies[body].radius for body, _ in objective.goals])
    return min(costs) > max(_FAR * float(np.linalg.norm(sizes)), _HOPE * float(np.ptp(costs)))


def _horizons(objective: Objective, start: Rollouts) -> list[float]:
    """Returns the seconds at which worlds are judged, before any is run to its end."""
    setup, impacts = objective.setup, start.impacts
    if any(goal.kind not in _EARLY for _, goal in objective.goals):
        return []
    directed, first = [body for body, _ in objective.goals], float(setup.column("release").min())
    decided = float(setup.column("release")[directed].max())
    for own in (impacts, impacts.where(np.isin(impacts.ids, directed))):
        order = np.argsort(own.times, kind="stable")
        dealt = np.cumsum(own.speeds[order])
        if len(own):
            decided = max(decided, own.times[order[dealt.searchsorted(_DECIDED * dealt[-1])]])
    for body in (body for body, goal in objective.goals if goal.kind == GoalKind.INSIDE):
        pieces = start.history(0, body)[0]
        away = norm(pieces.paths[:, 0] - start.positions[0, body]) > setup.bodies[body].radius
        decided = (pieces.times + pieces.durations)[away].max(initial=decided)
    pull = max(float(norm(floats(setup.gravity))), 0.01)
    toppling = np.sqrt(setup.column("radius")[directed].max() / pull)
    horizons = [setup.end]
    for time in (decided + _TOPPLING * toppling, decided + 0.5 * toppling):
        if time - first > _WORTH_A_STAGE * (horizons[0] - first):
            break
        horizons.insert(0, float(time))
    return horizons[:-1]


def _broods(
    setup: BodySetup, parents: list[_Parent], seed: int, is_first: bool
) -> Iterator[Worlds]:
    """Yields the worlds of each litter: half branch from a parent, and half have only its aim."""
    size = int(np.clip(_BODIES_A_LITTER // len(setup.bodies), *_WORLDS_A_LITTER))
    for litter in range(_LITTERS):
        parent = parents[litter % len(parents)]
        own, seeds = parent.found.value, [stream_of(seed, litter, each) for each in range(2)]
        # The take in hand is no better than any other, so at first few stay near it.
        near = size // 2 if not is_first else size // 4
        branches = offspring(own, near, seeds[0], _GENTLENESS, _LATENESS)
        strangers = offspring(own, size - near, seeds[1], 0.0, _FROM_RELEASE)
        yield Worlds.join([branches, strangers.holding(parent.throws)])


def _raise(
    objective: Objective, worlds: Worlds, horizons: list[float], record: float, _workers: Workers
) -> Work[list[_Parent]]:
    """A chunk. Returns the best of some worlds. `record` is the least cost so far."""
    setup, young = objective.setup, list[_Parent]()
    if len(worlds) * _SURVIVORS < 1:
        horizons = horizons[-1:]
    for horizon in horizons:
        early = Objective(setup.until(horizon), objective.goals, objective.constraints)
        run = yield from simulation(early.setup, worlds)
        score = early.score(run)
        order = score.ranked()
        if horizon != horizons[-1]:
            worlds = worlds[order[: int(np.ceil(_SURVIVORS * len(order)))]]
            continue
        young = _best_of(early, run, _PARENTS, is_whole=False)
        hopefuls = int((score.met | (score.costs < PROGRESS * record))[order[:2]].sum())
        hopefuls = hopefuls if score.met.any() else min(hopefuls, len(worlds) // 4)
        worlds, young = worlds[order[:hopefuls]], young[hopefuls:]
    if len(worlds):
        run = yield from simulation(setup, worlds)
        young += _best_of(objective, run, _PARENTS, is_whole=True)
    return young


def _best_of(objective: Objective, run: Rollouts, count: int, is_whole: bool) -> list[_Parent]:
    score, measures = objective.score(run), objective.measure(run)
    best = []
    for world in score.ranked()[:count].tolist():
        own = run.variations(world)
        offsets = {
            body: measure.residuals[world, :3]
            for (body, goal), measure in zip(objective.goals, measures, strict=True)
            if goal.kind in (*REACHING, GoalKind.INSIDE)
        }
        found = Finding(own, float(score.costs[world]), bool(score.met[world]))
        best.append(_Parent(found, _throws(run, world, own, offsets), is_whole))
    return best


def _throws(run: Rollouts, world: int, own: Variations, offsets: dict[int, Floats]) -> Variations:
    """Returns the throws that would cancel some bodies' offsets from their marks in free flight."""
    setup, throws, found = run.setup, run.setup.shared_throws, {}
    for body, offset in offsets.items():
        key = address(throws.streams[[body]], AccidentKind.RELEASE_VELOCITY)[0]
        if not (rows := own.addresses == key).any():
            continue
        impacts = run.history(world, body)[1]
        lands = impacts.times[impacts.speeds.argmax()] if len(impacts) else setup.end
        flight = max(lands - setup.bodies[body].release, 0.1)
        reach = throws.velocity_spreads[body] * setup.variability * flight
        wanted = own.values[rows][0] - reject(offset, setup.up) / reach
        found[key] = _FIRMEST * bounded(wanted / _FIRMEST)
    return Variations(np.array(list(found), np.uint64), floats(list(found.values())).reshape(-1, 3))
