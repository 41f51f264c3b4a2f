"""Finds, for one character with goals, a walk along its chain and a route that meet them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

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


def plan(
    solver: RouteSolver,
    constraints: list[StateConstraint],
    altitude: float,
    start: WarmStart | None,
) -> Work[tuple[SpeedProfile, RouteSolution]]:
    """Returns the first that meets the goals, or else the nearest. It starts at `altitude`."""
    setup, character = solver.setup, solver.character
    nearest: tuple[SpeedProfile, RouteSolution] | None = None
    for done, drawing, bends in _candidates(setup, character, constraints, start):
        walks = yield from at(drawing, done)
        profiles = (speed_profile(setup, character, each, altitude) for each in walks)
        for profile in _promising(solver, profiles, insist=bends is None or nearest is not None):
            idle = (yield from at(roam(setup, [character], [profile], solver.others), done))[0]
            if not solver.goals:
                return profile, RouteSolution(np.zeros(0), idle, [], 0.0)
            # A route that is dead straight has no side to bend to.
            curl = np.sin(np.linspace(0, 2 * np.pi, solver.basis.shape[1]) + 1) * 0.3
            for guess in (bends, curl):
                solution = yield from at(solver.solve(profile, idle, guess), done)
                if nearest is None or solution.error < nearest[1].error:
                    nearest = profile, solution
                if solution.error <= 1:
                    return _with_bends(profile, solution), solution
    assert nearest is not None
    return _with_bends(*nearest), nearest[1]


def _candidates(
    setup: FlockSetup,
    character: Character,
    constraints: list[StateConstraint],
    start: WarmStart | None,
) -> Iterator[tuple[float, Work[list[Walk]], Floats | None]]:
    """Yields the share done, the work of drawing some walks, and any bends to start from."""
    chain, plain = character.chain, trellis_of(setup, character, constraints)
    if start is not None:
        yield 0.0, plain.filter(start[0]), start[1]
    speeds = np.abs(chain.speeds)
    fast = speeds / (speeds.max() + 1e-12) * chain.durations * setup.tick
    early = 0 if constraints else head_start(character)
    for level, factor in enumerate(_SPEED_REWARDS if fast.any() else _SPEED_REWARDS[:1]):
        trellis = trellis_of(setup, character, constraints, factor * fast) if factor else plain
        keys = combine(character.stream, np.arange(1 if trellis.best else _DRAWN))
        drawing = trellis.walks(character.first, keys, early)
        yield level / len(_SPEED_REWARDS), drawing, None


def _promising(
    solver: RouteSolver, profiles: Iterator[SpeedProfile], insist: bool
) -> Iterator[SpeedProfile]:
    """Yields the first few that go far enough or, failing that, the one that goes furthest."""
    short, count = [], 0
    for profile in profiles:
        slack = solver.slack(profile)
        if slack < _SLACK:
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
