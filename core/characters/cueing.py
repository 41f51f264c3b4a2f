"""From a character's goals to cues on its chain, and why some cannot be met."""

import math
from dataclasses import replace

import numpy as np

from ..errors import require
from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..maths.vectors import Ints
from ..model.miss import Miss, Shortfall
from ..work import Work
from .setup import Character, FlockSetup
from .terrain import height_above_ground
from .trellis import Cue, Trellis


def cues_of(setup: FlockSetup, member: int) -> Work[tuple[list[Cue], list[Miss]]]:
    """As many as can be met together, earliest first."""
    character = setup.characters[member]
    cues: list[Cue] = []
    misses = []
    goals = sorted(
        enumerate(character.goals),
        key=lambda each: (each[1].kind != GoalKind.STATE, setup.tick_of(each[1])),
    )
    for index, goal in goals:
        for cue in _choices(setup, character, goal):
            trellis = Trellis(character.chain, setup.ticks, [*cues, cue])
            yield from trellis.prepare()
            if trellis.allows(character.first):
                cues.append(cue)
                break
        else:
            if goal.kind == GoalKind.STATE:
                problem, advice = yield from _why_not(setup, character, cues, goal)
                misses.append(Miss(member, index, Shortfall.verbatim(problem), advice))
    return cues, misses


def _choices(setup: FlockSetup, character: Character, goal: Goal) -> list[Cue]:
    """Cues that would serve a goal, best first."""
    chain, tick = character.chain, setup.tick_of(goal)
    first, last = math.floor(tick), math.ceil(tick)
    if goal.kind == GoalKind.STATE:
        require(
            goal.state in chain.numbers,
            f"'{character.name}' has no state '{goal.state}' for its goal {goal.label}. "
            f"Choose one of: {', '.join(chain.names)}.",
        )
        return [Cue(first, last, np.arange(chain.held + 1) == chain.numbers[goal.state])]
    if goal.kind == GoalKind.REST:
        stop = Cue(max(first - 1, 0), last, (chain.speeds == 0) & ~chain.airborne)
        is_last = all(each.time is None or setup.tick_of(each) <= tick for each in character.goals)
        return [replace(stop, last=setup.ticks - 1)] * is_last + [stop]
    if goal.kind == GoalKind.PASS and goal.time is not None and chain.airborne.any():
        height = height_above_ground(setup, character, goal.place(goal.time))
        if height > character.size:
            speed = max(chain.speeds[chain.airborne].mean(), 1e-3)
            climbing = math.ceil(2 * height / speed / setup.tick)
            return [Cue(max(first - climbing, 0), last + climbing, chain.airborne)]
    return []


def _why_not(
    setup: FlockSetup, character: Character, earlier: list[Cue], goal: Goal
) -> Work[tuple[str, str]]:
    chain, wanted = character.chain, round(setup.tick_of(goal))
    state = chain.numbers[goal.state]
    if not chain.reachable(character.first)[state]:
        return (
            f"cannot reach '{goal.state}' from '{chain.names[character.first]}', on any frame",
            "Add a transition that leads to it",
        )
    ticks = yield from _ticks_in(setup, character, earlier, state)
    nearest = [*ticks[ticks < wanted][-1:], *ticks[ticks > wanted][:1]]
    frames = " and ".join(str(setup.frame_of(each)) for each in nearest)
    problem = f"cannot be in '{goal.state}' then"
    if (ends := chain.dead_ends(character.first)) and not (ticks > wanted).any():
        problem += f", since '{ends[0]}' is a dead end"
    if not nearest:
        return problem, "No frame of the shot works. Add transitions, or remove an earlier goal"
    works = "frames that work are" if len(nearest) > 1 else "frame that works is"
    return problem, f"The nearest {works} {frames}. Move the goal, or add transitions"


def _ticks_in(setup: FlockSetup, character: Character, cues: list[Cue], state: int) -> Work[Ints]:
    """Those on which some walk that meets the cues is fully in a state."""
    chain = character.chain
    trellis = Trellis(chain, setup.ticks, cues)
    yield from trellis.prepare()
    leaves = np.zeros((setup.ticks + chain.durations.max() + 1, chain.held + 1), dtype=bool)
    shown = np.zeros(len(leaves), dtype=bool)
    leaves[chain.durations[character.first], character.first] = True
    shown[: chain.durations[state]] = state == character.first
    for tick in range(1, setup.ticks):
        blends = chain.blends[leaves[tick]]
        ways = chain.edges[leaves[tick]] & (blends <= trellis.room[tick])
        ways &= np.isfinite(trellis.entering[tick])
        entered = np.flatnonzero(ways.any(axis=0))
        leaves[tick + chain.durations[entered], entered] = True
        if state in entered:
            blend = math.ceil(blends[ways[:, state], state].min())
            shown[tick + blend : tick + chain.durations[state]] = True
        yield 0.0
    return np.flatnonzero(shown[: setup.ticks])
