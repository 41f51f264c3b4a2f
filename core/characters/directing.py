"""Finds, for one character with goals, a walk along its chain and a route that meet them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..maths.vectors import Array, Floats
from ..model.digest import digest
from ..model.variations import bounded, combine, uniform
from ..work import Work, at
from .chain import Walk
from .pacing import Pace, pace_of
from .roaming import Route, roam
from .setup import Character, FlockSetup
from .steering import Helm, Steered
from .trellis import Cue, Trellis

_DRAWN = 24  # walks at each level of haste
_STEERED = 4  # of those
# How much likelier a walk is made for each second at top speed, as a log. Only when plain ones fail.
_HASTES = (0.0, 0.7, -0.7, 2.5, -3.0, 12.0, -15.0)
_SLACK = 1.02


def trellis_of(
    setup: FlockSetup, character: Character, cues: Sequence[Cue] = (), lure: Floats | None = None
) -> Trellis:
    best = character.best or setup.variability == 0
    return Trellis(
        character.chain, setup.ticks, cues,
        best=best, power=character.power, bias=character.bias, lure=lure,
    )  # fmt: skip


def head_start(character: Character) -> int:
    chance = float(uniform(combine(character.stream))[0])
    return int(chance * character.chain.durations[character.first]) * character.staggered


def kinship(setup: FlockSetup, character: Character) -> str:
    """Equal for setups that differ only in goals, whose takes can start from each other."""
    return digest(
        (replace(character, goals=(), look=""), setup.ticks, setup.tick, setup.variability)
    )


def direct(
    setup: FlockSetup,
    character: Character,
    cues: Sequence[Cue],
    first_lift: float,
    others: Sequence[Route],
    previous: Mapping[str, Array],
) -> Work[tuple[Pace, Steered]]:
    """The nearest, if none meets them. `previous` has the details of a take to stay near."""
    helm = Helm(setup, character, others)
    nearest: tuple[Pace, Steered] | None = None
    for done, drawing, bends in _candidates(setup, character, cues, previous):
        walks = yield from at(drawing, done)
        paces = (pace_of(setup, character, each, first_lift) for each in walks)
        for pace in _promising(helm, paces, insist=bends is None or nearest is not None):
            idle = (yield from at(roam(setup, [character], [pace], others), done))[0]
            if not helm.goals:
                return pace, Steered(np.zeros(0), idle, [], 0.0)
            # A route that is dead straight has no side to bend to.
            curl = np.sin(np.linspace(0, 2 * np.pi, helm.basis.shape[1]) + 1) * 0.3
            for start in (bends, curl):
                steered = yield from at(helm.steer(pace, idle, start), done)
                if nearest is None or steered.error < nearest[1].error:
                    nearest = pace, steered
                if steered.error <= 1:
                    return _with_bends(pace, steered), steered
    assert nearest is not None
    return _with_bends(*nearest), nearest[1]


def _candidates(
    setup: FlockSetup, character: Character, cues: Sequence[Cue], previous: Mapping[str, Array]
) -> Iterator[tuple[float, Work[list[Walk]], Floats | None]]:
    """The share that is done, the work of drawing some walks, and any bends to start from."""
    chain, plain = character.chain, trellis_of(setup, character, cues)
    if len(previous.get("bends", ())) and str(previous["kinship"]) == kinship(setup, character):
        walk = Walk(previous["states"], previous["starts"], previous["blends"])
        yield 0.0, _if_it_holds(plain, walk), previous["bends"]
    speeds = np.abs(chain.speeds)
    hurry = speeds / (speeds.max() + 1e-12) * chain.durations * setup.tick
    for level, haste in enumerate(_HASTES if hurry.any() else _HASTES[:1]):
        trellis = trellis_of(setup, character, cues, haste * hurry) if haste else plain
        keys = combine(character.stream, np.arange(1 if trellis.best else _DRAWN))
        drawing = trellis.walking(character.first, keys, 0 if cues else head_start(character))
        yield level / len(_HASTES), drawing, None


def _if_it_holds(trellis: Trellis, walk: Walk) -> Work[list[Walk]]:
    yield from trellis.prepare()
    return [walk] if trellis.holds(walk) else []


def _promising(helm: Helm, paces: Iterator[Pace], insist: bool) -> Iterator[Pace]:
    """The first few that go far enough or, if it must have one, the one that goes furthest."""
    short, count = [], 0
    for pace in paces:
        slack = helm.slack(pace)
        if slack < _SLACK:
            short.append((slack, pace))
            continue
        yield pace
        if (count := count + 1) == _STEERED:
            return
    if insist and not count:
        yield max(short, key=lambda each: each[0])[1]


def _with_bends(pace: Pace, steered: Steered) -> Pace:
    values = pace.variations.values.copy()
    values[: len(steered.bends), 0] += np.tanh(steered.bends)
    return replace(pace, variations=replace(pace.variations, values=bounded(values)))
