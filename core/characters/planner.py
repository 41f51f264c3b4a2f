"""Finds, for one character with goals, a walk along its chain and a route that meet them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..maths.vectors import Floats
from ..model.digest import digest
from ..model.variations import bounded, combine, uniform
from ..work import Work, at
from .avoidance import roam
from .chain import Walk
from .route_solver import RouteSolution, RouteSolver
from .setup import Character, FlockSetup
from .speed_profile import SpeedProfile, speed_profile
from .trellis import StateConstraint, Trellis

_DRAWN = 24  # walks for each of `_SPEED_REWARDS`
_SOLVED = 4  # of those, for which a route is sought
# How much likelier a walk is made for each second at top speed, as a log. Only when plain ones fail.
_SPEED_REWARDS = (0.0, 0.7, -0.7, 2.5, -3.0, 12.0, -15.0)
_SLACK = 1.02  # the least that a walk must travel, over the distance between its marks

WarmStart = tuple[Walk, Floats]  # the last take's walk, and its bends
Plan = tuple[SpeedProfile, RouteSolution]
_Candidate = tuple[float, Work[list[Walk]], Floats | None]  # progress, walks, bends to start from


def trellis_of(
    setup: FlockSetup, character: Character, constraints: Sequence[StateConstraint] = (),
    reward: Floats | None = None,
) -> Trellis:  # fmt: skip
    return Trellis(
        character.chain, setup.ticks, constraints, best=character.best or setup.variability == 0,
        power=character.power, bias=character.bias, reward=reward,
    )  # fmt: skip


def head_start(character: Character) -> int:
    share = float(uniform(combine(character.stream))[0])
    return int(share * character.chain.durations[character.first]) * character.staggered


def setup_digest(setup: FlockSetup, character: Character) -> str:
    plain = replace(character, goals=(), appearance="")
    return digest((plain, setup.ticks, setup.tick, setup.variability))


class Planner:
    """Draws walks that meet the constraints, and steers some until one meets the marks."""

    def __init__(self, solver: RouteSolver, constraints: list[StateConstraint]) -> None:
        self._solver, self._constraints = solver, constraints

    def plan(self, altitude: float, start: WarmStart | None) -> Work[Plan]:
        """Returns the nearest if none does. The character starts at `altitude`."""
        solver, setup, character = self._solver, self._solver.setup, self._solver.character
        nearest: Plan | None = None
        # A route that is dead straight has no side to bend to.
        curl = np.sin(np.linspace(0, 2 * np.pi, solver.basis.shape[1]) + 1) * 0.3
        for done, drawing, bends in self._candidates(start):
            walks = yield from at(drawing, done)
            profiles = (speed_profile(setup, character, each, altitude) for each in walks)
            for profile in self._promising(profiles, insist=bends is None or nearest is not None):
                idle = (yield from at(roam(setup, [character], [profile], solver.others), done))[0]
                if not solver.goals:
                    return profile, RouteSolution(np.zeros(0), idle, [], 0.0)
                for guess in (bends, curl):
                    solution = yield from at(solver.solve(profile, idle, guess), done)
                    if nearest is None or solution.error < nearest[1].error:
                        nearest = _with_bends(profile, solution), solution
                    if solution.error <= 1:
                        return nearest
        assert nearest is not None
        return nearest

    def _candidates(self, start: WarmStart | None) -> Iterator[_Candidate]:
        setup, character = self._solver.setup, self._solver.character
        rewarded = partial(trellis_of, setup, character, self._constraints)
        plain = rewarded()
        if start is not None:
            yield 0.0, plain.filter(start[0]), start[1]
        speeds = np.abs(character.chain.speeds)
        fast = speeds / (speeds.max() + 1e-12) * character.chain.durations * setup.tick
        early = 0 if self._constraints else head_start(character)
        for level, gain in enumerate(_SPEED_REWARDS if fast.any() else _SPEED_REWARDS[:1]):
            trellis = rewarded(gain * fast) if gain else plain
            keys = combine(character.stream, np.arange(1 if trellis.best else _DRAWN))
            yield level / len(_SPEED_REWARDS), trellis.walks(character.first, keys, early), None

    def _promising(self, profiles: Iterator[SpeedProfile], insist: bool) -> Iterator[SpeedProfile]:
        """Yields the first few that go far enough or, failing that, the one that goes furthest."""
        short, count = [], 0
        for profile in profiles:
            if (slack := self._solver.slack(profile)) < _SLACK:
                short.append((slack, profile))
                continue
            yield profile
            if (count := count + 1) == _SOLVED:
                return
        if insist and not count:
            yield max(short, key=lambda each: each[0])[1]


def _with_bends(profile: SpeedProfile, solution: RouteSolution) -> SpeedProfile:
    values = profile.variations.values.copy()
    values[: len(solution.bends), 0] += np.tanh(solution.bends)
    return replace(profile, variations=replace(profile.variations, values=bounded(values)))
