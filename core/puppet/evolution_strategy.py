"""Asking for a stunt: a search among changes to the control curve, a batch of worlds at a time.

It is an evolution strategy that learns its covariance. The first batch tries changes of every
size, so a run that almost works gets a small one. Whatever works is then pruned.
"""

from functools import partial
from itertools import count

import numpy as np

from ..goals.kinds import GoalKind
from ..maths.vectors import Floats, Keys, floats
from ..model.variations import combine, uniform
from ..search.attempts import Attempts, Finding
from ..search.workers import Workers
from ..work import Work
from .linkage import TICK
from .objective import costs
from .runs import HIGHEST, LOWEST, Run, allowed
from .setup import PuppetSetup
from .simulation import Simulation
from .trace import Trace

KNOT = 0.15  # seconds between the keys of a change
_MOST_KNOTS = 120
_BATCH, _PARENTS = 96, 12
_GENERATIONS = 36
_PATIENCE = 6  # generations without progress, that end an attempt
_PRUNINGS, _PRUNING_BATCH = 2, 40
_SMOOTHNESS = 0.3  # seconds over which a random change holds together
_EFFORT = 0.3  # the cost of a change, for its mean square
_UPRIGHT_GOALS = {GoalKind.LAND, GoalKind.DIVE, GoalKind.BACKFLIP, GoalKind.FRONT_FLIP}


def knots_of(setup: PuppetSetup) -> Floats:
    count = int(np.ceil(setup.duration / KNOT))
    stride = -(-count // _MOST_KNOTS)
    return np.round(KNOT * floats(range(0, count + stride, stride)), 3)


def changed(run: Run, knots: Floats, change: Floats) -> Run:
    """Returns the run with a (knots, 2) change added."""
    if not change.any():
        return run
    times = np.union1d(run.times, knots)
    return Run.of(times, run.at(times) + Run(knots, change).at(times))


def try_runs(setup: PuppetSetup, runs: list[Run]) -> Work[Trace]:
    """Simulates a batch. A world is given up once its skis are off, or it falls and was meant not to."""
    controls = np.stack([each.at(TICK * np.arange(setup.ticks)) for each in runs], axis=1)
    simulation = Simulation(setup, allowed(controls[0]))
    trace, worlds = Trace(simulation), np.arange(len(runs))
    upright = {each.kind for each in setup.goals} <= _UPRIGHT_GOALS
    for row in range(1, setup.ticks + 1):
        trace.note(row, worlds, simulation, simulation.advance(controls[row - 1, worlds]))
        yield row / setup.ticks
        if row % 5:
            continue
        over = (trace.strains[row - 4 : row + 1, worlds] > 1).any(axis=0)
        if upright:
            over |= trace.wet[row, worlds]
            over |= trace.fallen[row, worlds] & (trace.supports[row, worlds] != 0)
        if over.any():
            trace.fallen[row, worlds] |= trace.fallen[:row, worlds].any(axis=0)
            trace.abandon(row, worlds[over])
            simulation, worlds = simulation.only(np.flatnonzero(~over)), worlds[~over]
            if not len(worlds):
                break
    return trace


def find_change(
    setup: PuppetSetup, run: Run, start: Floats, attempts: Attempts[Floats]
) -> Work[Floats]:
    """Returns a (knots, 2) change that meets the goals, or the nearest. It begins near `start`."""
    chunks = (partial(_attempt, setup, run, start, index) for index in count())
    first = Finding(start, np.inf, met=False)
    found = yield from attempts.best_of(chunks, first, _GENERATIONS, lambda _: _GENERATIONS // 2)
    return found.value


def _attempt(
    setup: PuppetSetup, run: Run, start: Floats, index: int, workers: Workers
) -> Work[Finding[Floats]]:
    return EvolutionStrategy(setup, run, index).find(None if index else start, workers)


class EvolutionStrategy:
    def __init__(self, setup: PuppetSetup, run: Run, attempt: int) -> None:
        self.setup, self.run, self.knots = setup, run, knots_of(setup)
        self._batches = attempt << 20  # numbers its draws, apart from those of other attempts
        self._along = np.linspace(0, 1, len(self.knots))
        own = run.at(self.knots)
        self._bounds = (LOWEST - own, HIGHEST - own)
        reach = max(_SMOOTHNESS, self.knots[1])
        blur = np.exp(-(((self.knots[:, None] - self.knots) / reach) ** 2))
        self._blur = blur / np.linalg.norm(blur, axis=1, keepdims=True)

    def find(self, start: Floats | None, workers: Workers) -> Work[Finding[Floats]]:
        """Evolves changes until one works, or it stalls. With no start it begins anywhere."""
        sizes = np.geomspace(0.02, 0.8, _BATCH)[:, None, None]
        noise = self._noise(_BATCH)
        changes = 0.7 * noise if start is None else start + sizes * noise
        nearest, least, stalled, record = changes[0], np.inf, 0, np.inf
        for generation in range(1, _GENERATIONS + 1):
            ranked, best, working = yield from self._try(changes)
            if working is not None:
                return Finding((yield from self._prune(working)), best, True, generation)
            if best < least:
                nearest, least = ranked[0], best
                if workers.listener:
                    workers.listener(Finding(nearest, least, False))
            stalled, record = (0, best) if best < 0.97 * record else (stalled + 1, record)
            if stalled == _PATIENCE:
                break
            changes = self._offspring(ranked[:_PARENTS], changes.mean(axis=0))
        return Finding(nearest, least, False, generation)

    def _try(self, changes: Floats) -> Work[tuple[Floats, float, Floats | None]]:
        """Returns the changes by rising cost, the least cost, and the smallest change that works."""
        changes = np.clip(changes, *self._bounds)
        runs = [changed(self.run, self.knots, each) for each in changes]
        goal_costs, met = costs((yield from try_runs(self.setup, runs)))
        sizes = (changes**2).mean(axis=(1, 2))
        totals = goal_costs + _EFFORT * sizes
        working = changes[np.where(met, sizes, np.inf).argmin()] if met.any() else None
        return changes[totals.argsort(kind="stable")], totals.min(), working

    def _offspring(self, parents: Floats, last_mean: Floats) -> Floats:
        """Returns a batch about the parents, spread along their differences from the last mean."""
        weights = np.log(len(parents) + 0.5) - np.log(np.arange(len(parents)) + 1)
        weights /= weights.sum()
        mean = np.tensordot(weights, parents, 1)
        mixes = self._normal(_BATCH, len(parents)) * np.sqrt(weights)
        learnt = np.tensordot(mixes, parents - last_mean, 1)
        sizes = np.geomspace(0.03, 0.4, _BATCH)[:, None, None]
        centres = np.where(np.arange(_BATCH)[:, None, None] % 2, mean, parents[0])
        children = centres + np.minimum(2 * sizes, 0.6) * learnt + sizes * self._noise(_BATCH)
        children[0] = parents[0]
        return children

    def _prune(self, change: Floats) -> Work[Floats]:
        """Returns the change less what the goals can spare: all over, at each end and in stretches."""
        along = self._along
        for _ in range(_PRUNINGS):
            middle, width, depth = uniform(self._keys(3, _PRUNING_BATCH))[..., None]
            cuts = np.sqrt(depth) * np.exp(-(((along - middle) / (0.05 + 0.4 * width)) ** 4))
            shares = np.linspace(0, 1, 8, endpoint=False)[:, None]
            cuts[:24] = np.concatenate([shares + 0 * along, along < shares, along > 1 - shares])
            _, _, working = yield from self._try(change * (1 - cuts[..., None]))
            if working is None:
                break
            change = working
        return change

    def _noise(self, count: int) -> Floats:
        """Returns smooth noise, mostly within one stretch, since a stunt turns on a few moments."""
        noise = self._blur @ self._normal(count, len(self.knots), 2) * (0.7, 1.0)
        middle, width = uniform(self._keys(2, count))[..., None]
        return noise * np.exp(-(((self._along - middle) / (0.1 + width)) ** 2))[..., None]

    def _normal(self, *shape: int) -> Floats:
        radius, turn = uniform(self._keys(2, *shape))
        return np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * turn)

    def _keys(self, *shape: int) -> Keys:
        self._batches += 1
        return combine(self.setup.stream, self._batches, np.arange(np.prod(shape))).reshape(shape)
