"""Bends one route to its marks: the least change to its turning, within its limit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..maths.vectors import Bools, Floats, Places, at_index, floats
from ..work import Work
from .avoidance import FixedRoute
from .setup import LEAST_ANGLE, LEAST_TOLERANCE, Character, FlockSetup
from .speed_profile import SpeedProfile, knots, trace
from .terrain import altitude_of

_ITERATIONS = 40
_NEAR_ENOUGH = 0.1  # of a tolerance


@dataclass(frozen=True, eq=False)
class RouteSolution:
    bends: Floats  # (knots,) what was added to its turning
    rates: Floats  # (ticks - 1,) rad/s
    waypoints: list[tuple[float, float]]  # for `SpeedProfile.altitudes`
    error: float  # at most 1 if everything holds


class RouteSolver:
    def __init__(
        self, setup: FlockSetup, character: Character, others: Sequence[FixedRoute]
    ) -> None:
        self.setup, self.character, self.others = setup, character, others
        self.start, self.heading = setup.start_of(character)
        self.goals = [each for each in character.goals if each.target is not None]
        self.marks = {each: setup.places(each.place(setup.times)) for each in self.goals}
        self.heights = dict.fromkeys(self.goals, 0.0)  # at which it must be flying
        for goal in (each for each in self.goals if each.kind == GoalKind.PASS):
            mark = goal.place(setup.tick_of(goal) * setup.tick)
            self.heights[goal] = altitude_of(setup, character, mark)
        moments, middles = knots(setup), np.arange(setup.ticks - 1) + 0.5
        self.basis = np.maximum(1 - np.abs(middles[:, None] - moments) / moments[1], 0.0)

    def slack(self, profile: SpeedProfile) -> float:
        """Returns the least ratio, between any two marks, of how far it goes to how far it must."""
        travelled, least, here, gone = profile.travelled, np.inf, self.start, 0.0
        visits = [each for each in self.goals if each.kind in (GoalKind.REST, GoalKind.PASS)]
        for goal in sorted(visits, key=self.setup.tick_of):
            tick = round(self.setup.tick_of(goal))
            anytime = goal.kind == GoalKind.PASS and goal.time is None
            if not self._high_enough(profile, goal)[slice(None) if anytime else tick].any():
                return 0.0
            mark = self.marks[goal][tick]
            needed = abs(mark - (self.start if anytime else here)) - goal.tolerance
            if needed > 0:
                least = min(least, (travelled[tick] - (0.0 if anytime else gone)) / needed)
            if not anytime:
                here, gone = mark, travelled[tick]
        return float(least)

    def solve(
        self, profile: SpeedProfile, idle: Floats, bends: Floats | None
    ) -> Work[RouteSolution]:
        """Runs Levenberg-Marquardt, from `idle` rates with `bends` added."""
        free = np.arctanh(np.clip(idle / self.character.turn_limit, -0.95, 0.95))
        bends = np.zeros(self.basis.shape[1]) if bends is None else bends
        # A knot costs as much as the time for which it acts, so a plain turn comes out even.
        costs = np.diag(profile.turn_times @ self.basis + 1e-6)
        best, errors, slopes = self._evaluate(profile, free, bends)
        damping = 1e-3
        for _ in range(_ITERATIONS):
            yield 0.0
            if best.error < _NEAR_ENOUGH or damping > 1e3:
                break
            normal = slopes.T @ slopes
            scale = damping * (np.trace(normal) + 1e-9) / np.trace(costs)
            step = np.linalg.solve(normal + scale * costs, -slopes.T @ errors)
            step /= max(np.abs(step).max(), 1.0)
            tried = self._evaluate(profile, free, best.bends + step)
            if tried[1] @ tried[1] < errors @ errors:
                (best, errors, slopes), damping = tried, max(damping / 8, 1e-7)
            else:
                damping *= 10
        return best

    def _evaluate(
        self, profile: SpeedProfile, free: Floats, bends: Floats
    ) -> tuple[RouteSolution, Floats, Floats]:
        """Returns a route, its errors in metres, and their (errors, knots) slopes."""
        character = self.character
        shares = np.tanh(free + self.basis @ bends)
        rates = character.turn_limit * shares
        angles = rates * profile.turn_times
        places, headings = trace(self.start, self.heading, profile.steps, angles)
        turns = (character.turn_limit * (1 - shares**2) * profile.turn_times)[:, None] * self.basis
        d_headings = np.cumsum(np.insert(turns, 0, 0.0, axis=0), axis=0)
        d_places = 1j * np.diff(places)[:, None] * (d_headings[:-1] + turns / 2)
        d_places = np.cumsum(np.insert(d_places, 0, 0.0, axis=0), axis=0)
        errors: list[Floats] = []
        slopes: list[Floats] = []
        worst, waypoints = [0.0], []

        def keep_off(depths: Floats, outwards: Places, margin: float) -> None:
            """`depths` should be under `-margin`, and must be under 0."""
            rows = np.flatnonzero(depths > -margin)
            errors.append(0.3 * (depths[rows] + margin))
            slopes.append(-0.3 * (outwards[rows, None].conj() * d_places[rows]).real)
            worst.append(float(depths.max()) / margin + 1)

        for goal in self.goals:
            offsets = places - self.marks[goal]
            tick = self._moment(profile, goal, offsets)
            if goal.kind == GoalKind.AVOID:
                depths = goal.tolerance - np.abs(offsets)
                if goal.time is not None:
                    depths[np.abs(np.arange(len(places)) - tick) >= 1] = -np.inf
                keep_off(depths, _direction(offsets), 0.1 * character.radius)
            elif goal.kind == GoalKind.HEADING:
                offset, shift = at_index(offsets, tick), at_index(d_places, tick)
                angle = np.angle(-np.exp(1j * at_index(headings, tick)) / (offset + 1e-12))
                errors.append(floats([angle * character.size]))
                veers = at_index(d_headings, tick) - (shift / (offset + 1e-12)).imag
                slopes.append(veers[None] * character.size)
                worst.append(float(abs(angle)) / max(goal.angle, LEAST_ANGLE))
            else:
                offset, shift = at_index(offsets, tick), at_index(d_places, tick)
                errors.append(floats([offset.real, offset.imag]))
                slopes.append(np.array([shift.real, shift.imag]))
                worst.append(float(abs(offset)) / max(goal.tolerance, LEAST_TOLERANCE))
                waypoints += [(tick, self.heights[goal])] * (self.heights[goal] > 0)
        if (region := character.region) is not None:
            depths, step = region.excess(places), 1e-4
            east, north = (depths - region.excess(places + step * way) for way in (1, 1j))
            keep_off(depths, ((east + 1j * north) / step).astype(complex), 0.1 * character.radius)
        altitudes = profile.altitudes(waypoints) if self.others else profile.ceiling
        for other in self.others:
            offsets = places - other.places
            reach = character.radius + other.radius
            depths = reach - np.hypot(np.abs(offsets), altitudes - other.altitudes)
            if depths[0] < -0.1 * reach:  # else they were put there
                keep_off(depths, _direction(offsets), 0.1 * reach)
        solution = RouteSolution(bends, rates, waypoints, max(worst))
        return solution, np.concatenate(errors), np.concatenate(slopes)

    def _moment(self, profile: SpeedProfile, goal: Goal, offsets: Places) -> float:
        """Returns a goal's tick. Without a frame, a pass is at its nearest once it can be there."""
        if goal.kind != GoalKind.PASS or goal.time is not None:
            return self.setup.tick_of(goal)
        able = profile.travelled >= np.abs(self.marks[goal] - self.start)
        able &= self._high_enough(profile, goal)
        able[round(self.setup.tick_of(goal)) + 1 :] = False
        distances = np.where(able, np.abs(offsets), np.inf)
        return float(distances.argmin() if able.any() else len(able) - 1)

    def _high_enough(self, profile: SpeedProfile, goal: Goal) -> Bools:
        if self.heights[goal] > 0:
            return profile.ceiling > 1.1 * self.heights[goal]
        return (profile.ceiling < self.character.size) | (goal.kind != GoalKind.PASS)


def _direction(offsets: Places) -> Places:
    return offsets / (np.abs(offsets) + 1e-12)
