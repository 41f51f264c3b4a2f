"""How far runs are from their goals. The search and the report of a miss share these measures."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..maths.vectors import Bools, Floats, Ints, floats, from_segments, norm
from ..model import miss
from ..model.miss import Miss, length_text
from .linkage import TICK, linkage_of
from .simulation import Simulation, Tick

_SHORTEST_JUMP = 0.25  # seconds in the air
_STOPPED = 0.1  # m/s
_ADVICE = "Change its Speed or the jump, perform a run that comes nearer, or press New Take"


class Trace:
    """What the goals need to know of each world: (ticks + 1, worlds) at the end of each tick."""

    def __init__(self, simulation: Simulation) -> None:
        self.setup, worlds = simulation.setup, len(simulation.state)
        shape = (self.setup.ticks + 1, worlds)
        self.centres = np.tile(simulation.centres, (shape[0], 1))
        self.angles = np.tile(
            simulation.state.angles[:, : simulation.parts.links], (shape[0], 1, 1)
        )
        self.supports = np.zeros(shape, dtype=complex)  # newtons
        self.wet, self.fallen = np.zeros(shape, dtype=bool), np.zeros(shape, dtype=bool)
        self.strains = np.zeros(shape)
        self.abandoned = np.zeros(worlds, dtype=bool)

    def note(self, row: int, worlds: Ints, simulation: Simulation, tick: Tick) -> None:
        self.centres[row, worlds] = simulation.centres
        self.angles[row, worlds] = simulation.state.angles[:, : simulation.parts.links]
        self.supports[row, worlds] = tick.pushes.sum(axis=1)
        self.wet[row, worlds] = tick.wet
        self.strains[row, worlds] = strain = simulation.strain
        self.fallen[row, worlds] = simulation.state.fallen | (strain > 1)

    def abandon(self, row: int, worlds: Ints) -> None:
        """They stay as they are from here on."""
        self.abandoned[worlds] = True
        for each in (self.centres, self.angles, self.supports, self.wet, self.fallen):
            each[row:, worlds] = each[row, worlds]

    @cached_property
    def jump(self) -> "Jump":
        """The longest flight that ends."""
        down = (self.supports != 0) | self.wet
        down[0] = True
        rows, worlds = np.arange(len(down))[:, None], np.arange(down.shape[1])
        last_down = np.maximum.accumulate(rows * down)
        lengths = (rows[1:] - last_down[:-1]) * down[1:]
        landing = lengths.argmax(axis=0) + 1
        links = self.setup.figure.links
        body = [
            i for i, link in enumerate(links) if link.discs and not (link.may_touch or link.binding)
        ]
        body = linkage_of(self.setup.figure).turning[body or [self.setup.figure.trunk]].tolist()
        before = self.angles[last_down[landing - 1, worlds], worlds][:, body].mean(axis=1)
        turns = 2 * np.pi * np.round(before / (2 * np.pi))
        attitudes = self.angles[landing, worlds][:, body] - turns[:, None]
        return Jump(lengths.max(axis=0) * TICK, landing, attitudes, self.wet[landing, worlds])

    @cached_property
    def falls(self) -> Floats:
        """(worlds,) the tick of the fall, or infinity."""
        return np.where(self.fallen.any(axis=0), self.fallen.argmax(axis=0), np.inf)

    def row_of(self, second: float | None) -> int:
        if second is None:
            return self.setup.ticks
        return min(max(round((second - self.setup.start) / TICK), 0), self.setup.ticks)


@dataclass(frozen=True, eq=False)
class Jump:
    airtime: Floats  # (worlds,) seconds
    landing: Ints  # the tick
    attitudes: Floats  # (worlds, links of the body) radians from upright as it lands, turns and all
    wet: Bools  # whether it ends in water


@dataclass(frozen=True, eq=False)
class Shortfall:
    """One way to miss a goal."""

    amounts: Floats  # (worlds,) zero or less where all is well; about 1 for a clear miss
    problem: Callable[[], str]  # of the first world


def shortfalls(trace: Trace, goal: Goal) -> list[Shortfall]:
    return _MEASURES[goal.kind](trace, goal)


def costs(trace: Trace) -> tuple[Floats, Bools]:
    """For each world, a cost that leads towards the goals and a little beyond, and whether all hold."""
    amounts = np.array([each.amounts for g in trace.setup.goals for each in shortfalls(trace, g)])
    if any(each.kind in (GoalKind.REST, GoalKind.AVOID) for each in trace.setup.goals):
        # A world that was given up has not really stopped.
        amounts = np.vstack([amounts, np.where(trace.abandoned, 2.0, -1.0)])
    met = amounts.max(axis=0) <= 0
    return np.log1p(np.maximum(amounts + 0.1, 0.0)).sum(axis=0), met


def misses(trace: Trace) -> tuple[Miss, ...]:
    found = []
    for index, goal in enumerate(trace.setup.goals):
        failed = [each for each in shortfalls(trace, goal) if each.amounts[0] > 0]
        found += [
            Miss(0, index, miss.Shortfall.verbatim(each.problem()), _ADVICE) for each in failed[:1]
        ]
    return tuple(found)


def _jumps(trace: Trace) -> Shortfall:
    return Shortfall(
        1 - trace.jump.airtime / _SHORTEST_JUMP, lambda: "makes no jump that ends within the shot"
    )


def _stays_up(trace: Trace, until: Floats | Ints | int) -> Shortfall:
    """A late fall is nearer the mark than an early one."""
    falls, landing = trace.falls, trace.jump.landing
    lasted = np.clip((np.minimum(falls, trace.setup.ticks) - landing) * TICK, -1, 1.5)

    def problem() -> str:
        lost = trace.strains[: int(falls[0]) + 1, 0].max() > 1
        return f"{'loses its skis' if lost else 'falls'} {falls[0] * TICK:.1f} s into the run"

    return Shortfall(np.where(falls <= until, 1.0 - 0.5 * lasted, -1.0), problem)


def _flips(trace: Trace, goal: Goal) -> list[Shortfall]:
    way = 1 if goal.kind == GoalKind.BACKFLIP else -1
    wanted = goal.count + 0.5 * any(each.kind == GoalKind.DIVE for each in trace.setup.goals)
    made = way * trace.jump.attitudes.mean(axis=1) / (2 * np.pi)

    def problem() -> str:
        return f"makes {made[0]:.2f} turns in the air, not {wanted:g}"

    turns = Shortfall(6 * (np.abs(made - wanted) - 0.2), problem)
    return [_jumps(trace), turns, _stays_up(trace, trace.jump.landing - 1)]


def _near_mark(trace: Trace, goal: Goal) -> list[Shortfall]:
    if goal.target is None:
        return []
    setup, landing = trace.setup, trace.jump.landing
    marks = goal.place(setup.start + landing * TICK)
    along = (trace.centres[landing, np.arange(len(landing))] - setup.plane.flatten(marks)).real
    return [_within(np.hypot(along, setup.plane.aside(marks)), goal, "comes down")]


def _within(distances: Floats, goal: Goal, verb: str) -> Shortfall:
    return Shortfall(
        (distances - goal.tolerance) / (1 + 2 * goal.tolerance),
        lambda: f"{verb} {length_text(distances[0])} from the mark",
    )


def _land(trace: Trace, goal: Goal) -> list[Shortfall]:
    last = trace.row_of(goal.time)
    return [
        _jumps(trace),
        Shortfall(np.where(trace.jump.wet, 1.0, -1.0), lambda: "comes down in water"),
        _stays_up(trace, last),
        Shortfall(floats(trace.jump.landing - last) * TICK, lambda: "has not landed by then"),
        Shortfall(0.1 * (trace.strains[: last + 1].max(axis=0) - 1.1), lambda: "loses its skis"),
        *_near_mark(trace, goal),
    ]


def _dive(trace: Trace, goal: Goal) -> list[Shortfall]:
    jump = trace.jump
    errors = np.abs(jump.attitudes % (2 * np.pi) - np.pi).max(axis=1)
    return [
        Shortfall(np.where(jump.wet, -1.0, 2.0), lambda: "does not jump into any water"),
        _stays_up(trace, jump.landing),
        Shortfall(
            0.5 * (errors - goal.angle),
            lambda: f"enters the water {math.degrees(errors[0]):.0f} degrees from head first",
        ),
        *_near_mark(trace, goal),
    ]


def _closest(trace: Trace, goal: Goal) -> Floats:
    setup = trace.setup
    times = setup.start + TICK * np.arange(setup.ticks + 1)
    offsets = setup.plane.points(trace.centres) - goal.place(times)[:, None]
    if goal.time is not None:
        row = min(max((goal.time - setup.start) / TICK, 0), setup.ticks - 1e-9)
        before, after = offsets[int(row) : int(row) + 2]
        return norm(before + row % 1 * (after - before))
    return norm(from_segments(-offsets[:-1], np.diff(offsets, axis=0))).min(axis=0)


def _pass(trace: Trace, goal: Goal) -> list[Shortfall]:
    return [_within(_closest(trace, goal), goal, "passes")]


def _avoid(trace: Trace, goal: Goal) -> list[Shortfall]:
    near = _within(_closest(trace, goal), goal, "passes only")
    return [Shortfall(-near.amounts, near.problem)]


def _rest(trace: Trace, goal: Goal) -> list[Shortfall]:
    setup, row = trace.setup, max(trace.row_of(goal.time), 1)
    mark = goal.place(setup.start + row * TICK)
    offsets = trace.centres[row] - setup.plane.flatten(mark)
    above = np.maximum(np.abs(offsets.imag) - setup.figure.height, 0.0)
    distances = np.maximum(np.hypot(offsets.real, setup.plane.aside(mark)), above)
    speeds = np.abs(np.diff(trace.centres[row - 1 :], axis=0)).max(axis=0) / TICK
    return [
        Shortfall((speeds - _STOPPED) / 2, lambda: f"is still going at {speeds[0]:.1f} m/s"),
        _within(distances, goal, "stops"),
    ]


_MEASURES = {
    GoalKind.BACKFLIP: _flips,
    GoalKind.FRONT_FLIP: _flips,
    GoalKind.LAND: _land,
    GoalKind.DIVE: _dive,
    GoalKind.PASS: _pass,
    GoalKind.AVOID: _avoid,
    GoalKind.REST: _rest,
}
GOAL_KINDS = tuple(_MEASURES)
