"""Bends one route to its marks: the least change to its turning, within its limit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..maths.vectors import Array, Bools, Floats, Places, floats
from ..work import Work
from .pacing import Pace, knots, trace
from .roaming import Route
from .setup import Character, FlockSetup
from .terrain import height_above_ground

_ITERATIONS = 40
_NEAR_ENOUGH = 0.1  # of a tolerance


@dataclass(frozen=True, eq=False)
class Steered:
    bends: Floats  # (knots,) what was added to its turning
    rates: Floats  # (ticks - 1,)
    pins: list[tuple[float, float]]  # for `Pace.lifts`
    error: float  # at most 1 if everything holds


class Helm:
    def __init__(self, setup: FlockSetup, character: Character, others: Sequence[Route]) -> None:
        self.setup, self.character, self.others = setup, character, others
        self.start = complex(setup.places(character.position))
        self.heading = float(np.angle(setup.places(character.forward)))
        self.goals = [each for each in character.goals if each.target is not None]
        self.marks = {each: setup.places(each.place(setup.times)) for each in self.goals}
        self.heights = {each: self._height_in_air(each) for each in self.goals}
        moments, middles = knots(setup), np.arange(setup.ticks - 1) + 0.5
        self.basis = np.maximum(1 - np.abs(middles[:, None] - moments) / moments[1], 0.0)

    def slack(self, pace: Pace) -> float:
        """The least, over the legs between its marks, of how far it goes over how far it must."""
        travelled = np.append(0.0, np.cumsum(np.abs(pace.steps)))
        least, here, gone = np.inf, self.start, 0.0
        visits = [each for each in self.goals if each.kind in (GoalKind.REST, GoalKind.PASS)]
        for goal in sorted(visits, key=self.setup.tick_of):
            tick = round(self.setup.tick_of(goal))
            anytime = goal.kind == GoalKind.PASS and goal.time is None
            if not self._high_enough(pace, goal)[slice(None) if anytime else tick].any():
                return 0.0
            mark = self.marks[goal][tick]
            needed = abs(mark - (self.start if anytime else here)) - goal.tolerance
            if needed > 0:
                least = min(least, (travelled[tick] - (0.0 if anytime else gone)) / needed)
            if not anytime:
                here, gone = mark, travelled[tick]
        return float(least)

    def steer(self, pace: Pace, idle: Floats, bends: Floats | None = None) -> Work[Steered]:
        """By Levenberg-Marquardt, from `idle` rates with `bends` added."""
        free = np.arctanh(np.clip(idle / self.character.turn_limit, -0.95, 0.95))
        bends = np.zeros(self.basis.shape[1]) if bends is None else bends
        # A knot costs as much as the time for which it acts, so a plain turn comes out even.
        costs = np.diag(pace.agility @ self.basis + 1e-6)
        best, errors, slopes = self._try(pace, free, bends)
        damping = 1e-3
        for _ in range(_ITERATIONS):
            yield 0.0
            if best.error < _NEAR_ENOUGH or damping > 1e3:
                break
            normal = slopes.T @ slopes
            scale = damping * (np.trace(normal) + 1e-9) / np.trace(costs)
            step = np.linalg.solve(normal + scale * costs, -slopes.T @ errors)
            step /= max(np.abs(step).max(), 1.0)
            tried = self._try(pace, free, best.bends + step)
            if tried[1] @ tried[1] < errors @ errors:
                (best, errors, slopes), damping = tried, max(damping / 8, 1e-7)
            else:
                damping *= 10
        return best

    def _try(self, pace: Pace, free: Floats, bends: Floats) -> tuple[Steered, Floats, Floats]:
        """Also its errors, in metres, and their (errors, knots) slopes."""
        character = self.character
        shares = np.tanh(free + self.basis @ bends)
        rates = character.turn_limit * shares
        places, headings = trace(self.start, self.heading, pace.steps, rates * pace.agility)
        turns = (character.turn_limit * (1 - shares**2) * pace.agility)[:, None] * self.basis
        swings = np.cumsum(np.insert(turns, 0, 0.0, axis=0), axis=0)
        shifts = 1j * np.diff(places)[:, None] * (swings[:-1] + turns / 2)
        shifts = np.cumsum(np.insert(shifts, 0, 0.0, axis=0), axis=0)
        errors: list[Floats] = []
        slopes: list[Floats] = []
        worst, pins = [0.0], []

        def keep_off(depths: Floats, outwards: Places, margin: float) -> None:
            """`depths` should be under `-margin`, and must be under 0."""
            rows = np.flatnonzero(depths > -margin)
            errors.append(0.3 * (depths[rows] + margin))
            slopes.append(-0.3 * (outwards[rows, None].conj() * shifts[rows]).real)
            worst.append(float(depths.max()) / margin + 1)

        for goal in self.goals:
            offsets = places - self.marks[goal]
            tick = self._moment(pace, goal, offsets)
            if goal.kind == GoalKind.AVOID:
                depths = goal.tolerance - np.abs(offsets)
                if goal.time is not None:
                    depths[np.abs(np.arange(len(places)) - tick) >= 1] = -np.inf
                keep_off(depths, _direction(offsets), 0.1 * character.radius)
            elif goal.kind == GoalKind.HEADING:
                offset, shift = _at(offsets, tick), _at(shifts, tick)
                angle = np.angle(-np.exp(1j * _at(headings, tick)) / (offset + 1e-12))
                errors.append(floats([angle * character.size]))
                veers = _at(swings, tick) - (shift / (offset + 1e-12)).imag
                slopes.append(veers[None] * character.size)
                worst.append(float(abs(angle)) / max(goal.angle, 1e-4))
            else:
                offset, shift = _at(offsets, tick), _at(shifts, tick)
                errors.append(floats([offset.real, offset.imag]))
                slopes.append(np.array([shift.real, shift.imag]))
                worst.append(float(abs(offset)) / max(goal.tolerance, 1e-5))
                pins += [(tick, self.heights[goal])] * (self.heights[goal] > 0)
        if (region := character.region) is not None:
            depths, step = region.excess(places), 1e-4
            east, north = (depths - region.excess(places + step * way) for way in (1, 1j))
            keep_off(depths, ((east + 1j * north) / step).astype(complex), 0.1 * character.radius)
        lifts = pace.lifts(pins) if self.others else pace.ceiling
        for other in self.others:
            offsets = places - other.places
            reach = character.radius + other.radius
            depths = reach - np.hypot(np.abs(offsets), lifts - other.lifts)
            if depths[0] < -0.1 * reach:  # else they were put there
                keep_off(depths, _direction(offsets), 0.1 * reach)
        return (
            Steered(bends, rates, pins, max(worst)),
            np.concatenate(errors),
            np.concatenate(slopes),
        )

    def _moment(self, pace: Pace, goal: Goal, offsets: Places) -> float:
        """A mark with no frame is passed when it comes nearest, once it has had time to get there."""
        if goal.kind != GoalKind.PASS or goal.time is not None:
            return self.setup.tick_of(goal)
        travelled = np.append(0.0, np.cumsum(np.abs(pace.steps)))
        able = (travelled >= np.abs(self.marks[goal] - self.start)) & self._high_enough(pace, goal)
        able[round(self.setup.tick_of(goal)) + 1 :] = False
        return float(
            np.where(able, np.abs(offsets), np.inf).argmin() if able.any() else len(able) - 1
        )

    def _height_in_air(self, goal: Goal) -> float:
        """0 for a mark that it reaches from the ground."""
        if goal.kind != GoalKind.PASS or not self.character.chain.airborne.any():
            return 0.0
        mark = goal.place(self.setup.tick_of(goal) * self.setup.tick)
        height = height_above_ground(self.setup, self.character, mark)
        return height if height > self.character.size else 0.0

    def _high_enough(self, pace: Pace, goal: Goal) -> Bools:
        if self.heights[goal] > 0:
            return pace.ceiling > 1.1 * self.heights[goal]
        return (pace.ceiling < self.character.size) | (goal.kind != GoalKind.PASS)


def _at(values: Array, tick: float) -> Array:
    whole = min(int(tick), len(values) - 2)
    return values[whole] + (tick - whole) * (values[whole + 1] - values[whole])


def _direction(offsets: Places) -> Places:
    return offsets / (np.abs(offsets) + 1e-12)
