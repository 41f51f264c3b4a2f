"""Asking for a stunt: a search among changes to the control curve, a batch of worlds at a time.

It is an evolution strategy that learns its covariance. The first batch tries changes of every
size, so a run that almost works gets a small one. Whatever works is then pared down.
"""

from dataclasses import dataclass

import numpy as np

from ..goals.kinds import GoalKind
from ..maths.vectors import Bools, Floats, Keys, floats
from ..model.variations import combine, uniform
from ..work import Work, at
from .judging import Trace, costs
from .linkage import TICK
from .runs import HIGHEST, LOWEST, Run, allowed
from .setup import PuppetSetup
from .simulation import Simulation

KNOT = 0.15  # seconds between the keys of a change
_MOST_KNOTS = 120
_BATCH, _PARENTS = 96, 12
_GENERATIONS = 36
_PATIENCE = 6  # generations without progress, after which it starts afresh
_PARINGS, _PARING_BATCH = 2, 40
_SMOOTHNESS = 0.3  # seconds over which a random change holds together
_EFFORT = 0.3  # the cost of a change, for its mean square
_UPRIGHT_GOALS = {GoalKind.LAND, GoalKind.DIVE, GoalKind.BACKFLIP, GoalKind.FRONT_FLIP}


def knots_of(setup: PuppetSetup) -> Floats:
    count = int(np.ceil(setup.duration / KNOT))
    stride = -(-count // _MOST_KNOTS)
    return np.round(KNOT * floats(range(0, count + stride, stride)), 3)


def changed(run: Run, knots: Floats, change: Floats) -> Run:
    """With (knots, 2) added."""
    if not change.any():
        return run
    times = np.union1d(run.times, knots)
    return Run.of(times, run.at(times) + Run(knots, change).at(times))


def try_runs(setup: PuppetSetup, runs: list[Run]) -> Work[Trace]:
    """A world is given up once its skis are off, or it has fallen and was meant not to."""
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


@dataclass(frozen=True, eq=False)
class _Tried:
    changes: Floats  # (worlds, knots, 2)
    costs: Floats
    met: Bools

    @property
    def smallest_that_works(self) -> Floats:
        return self.changes[np.where(self.met, _sizes(self.changes), np.inf).argmin()]


class Search:
    def __init__(self, setup: PuppetSetup, run: Run) -> None:
        self.setup, self.run, self.knots = setup, run, knots_of(setup)
        self._batches = 0
        own = run.at(self.knots)
        self._bounds = (LOWEST - own, HIGHEST - own)
        reach = max(_SMOOTHNESS, self.knots[1])
        blur = np.exp(-(((self.knots[:, None] - self.knots) / reach) ** 2))
        self._blur = blur / np.linalg.norm(blur, axis=1, keepdims=True)

    def find(self, start: Floats) -> Work[Floats]:
        """A (knots, 2) change that meets the goals, or else the nearest. It begins near `start`."""
        nearest, least, stalled, record = start, np.inf, 0, np.inf
        sizes = np.geomspace(0.02, 0.8, _BATCH)[:, None, None]
        changes = start + sizes * self._noise(_BATCH)
        for generation in range(_GENERATIONS):
            tried = yield from at(self._try(changes), generation / _GENERATIONS)
            if tried.met.any():
                return (yield from at(self._pare(tried.smallest_that_works), 0.95))
            order = tried.costs.argsort(kind="stable")
            best = tried.costs[order[0]]
            if best < least:
                nearest, least = tried.changes[order[0]], best
            stalled, record = (0, best) if best < 0.97 * record else (stalled + 1, record)
            if stalled < _PATIENCE:
                changes = self._offspring(tried.changes[order[:_PARENTS]], changes.mean(axis=0))
            else:
                changes, stalled, record = 0.7 * self._noise(_BATCH), 0, np.inf
        return nearest

    def _try(self, changes: Floats) -> Work[_Tried]:
        changes = np.clip(changes, *self._bounds)
        runs = [changed(self.run, self.knots, each) for each in changes]
        shortfalls, met = costs((yield from try_runs(self.setup, runs)))
        return _Tried(changes, shortfalls + _EFFORT * _sizes(changes), met)

    def _offspring(self, parents: Floats, last_mean: Floats) -> Floats:
        """About the best parents, along the directions in which they differ from the last mean."""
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

    def _pare(self, change: Floats) -> Work[Floats]:
        """Take away as much as the goals can spare: all over, at each end and in stretches."""
        along = np.linspace(0, 1, len(self.knots))
        for _ in range(_PARINGS):
            middle, width, depth = uniform(self._keys(3, _PARING_BATCH))[..., None]
            cuts = np.sqrt(depth) * np.exp(-(((along - middle) / (0.05 + 0.4 * width)) ** 4))
            shares = np.linspace(0, 1, 8, endpoint=False)[:, None]
            cuts[:24] = np.concatenate([shares + 0 * along, along < shares, along > 1 - shares])
            tried = yield from self._try(change * (1 - cuts[..., None]))
            if not tried.met.any():
                break
            change = tried.smallest_that_works
        return change

    def _noise(self, count: int) -> Floats:
        """Smooth, and mostly within a stretch of the run, since a stunt turns on a few moments."""
        noise = self._blur @ self._normal(count, len(self.knots), 2) * (0.7, 1.0)
        middle, width = uniform(self._keys(2, count))[..., None]
        along = np.linspace(0, 1, len(self.knots))
        return noise * np.exp(-(((along - middle) / (0.1 + width)) ** 2))[..., None]

    def _normal(self, *shape: int) -> Floats:
        radius, turn = uniform(self._keys(2, *shape))
        return np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * turn)

    def _keys(self, *shape: int) -> Keys:
        self._batches += 1
        return combine(self.setup.stream, self._batches, np.arange(np.prod(shape))).reshape(shape)


def _sizes(changes: Floats) -> Floats:
    return (changes**2).mean(axis=(1, 2))
