"""Idle routes that keep to their regions and clear of each other, by turning alone.

Every few ticks each character looks ahead along several turns, and takes the gentlest that is
clear. One that is in nobody's way follows its idle turning exactly. If two touch all the same, both
go back a little and try another way, and then other states.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..maths.vectors import Bools, Floats, Ints, Places
from ..model.variations import combine, uniform
from ..work import Work
from .pacing import Pace, trace
from .setup import Character, FlockSetup, Region

_BLOCK = 3  # ticks between decisions
_AHEAD = np.array([0, 0.12, 0.25, 0.42, 0.6, 0.85, 1.15, 1.5, 1.9])  # seconds
# Shares of its limit. To the right is a little cheaper, so that two who meet both go that way.
_SWERVES = np.array([0, -0.12, 0.13, -0.3, 0.32, -0.6, 0.63, -1.3, 1.35])
_SWERVE_ANGLE = 2.2  # radians that it expects to turn at its limit, before it goes straight
_NEIGHBOURS = 6
_BERTH = 1.35  # times the distance at which two touch
_RETRIES = 6  # for each character, in each second of the shot


@dataclass(frozen=True, eq=False)
class Route:
    """Of a character that is already settled."""

    places: Places  # (ticks,)
    lifts: Floats
    radius: float


def roam(
    setup: FlockSetup,
    characters: Sequence[Character],
    paces: Sequence[Pace],
    others: Sequence[Route] = (),
    think_again: Callable[[int, int, int], Pace] | None = None,
) -> Work[Floats]:
    """(characters, ticks - 1) rates of turning. `think_again` is as in `Idlers`."""
    if len(characters) + len(others) == 1 and characters[0].region is None:
        return paces[0].rates[None]
    flock = _Flock(setup, characters, paces, others)
    tick, budget, tries = 0, 60 + setup.ticks // 12, Counter[tuple[int, int]]()
    while tick < setup.ticks - 1:
        flock.advance(tick)
        tick = min(tick + _BLOCK, setup.ticks - 1)
        yield tick / setup.ticks
        second, rows = int(tick * setup.tick), np.flatnonzero(flock.newly_wrong(tick)).tolist()
        rows = [row for row in rows if tries[row, second] < _RETRIES]
        if rows and budget:
            tries.update((row, second) for row in rows)
            retries, budget = max(tries[row, second] for row in rows), budget - 1
            seconds = 0.6 + 0.5 * min(retries, 4)
            back = max(tick - round(seconds / setup.tick), 0) // _BLOCK * _BLOCK
            flock.nudge(np.array(rows), back, tick, budget)
            if think_again is not None and retries > 1:
                for row in rows:
                    flock.set_pace(row, think_again(row, back, budget))
            tick = back
    return flock.rates


class _Flock:
    """The rows of its roaming characters come first, and then those of settled routes."""

    def __init__(
        self,
        setup: FlockSetup,
        characters: Sequence[Character],
        paces: Sequence[Pace],
        others: Sequence[Route],
    ) -> None:
        self.count, self.last = len(characters), setup.ticks - 1
        self.ahead = np.unique(np.ceil(_AHEAD / setup.tick).astype(np.int64))
        self.steps = np.array([each.steps for each in paces])
        self.agility = np.array([each.agility for each in paces])
        self.idle = np.array([each.rates for each in paces])
        self.travelled = np.cumsum(np.insert(self.steps, 0, 0.0, axis=1), axis=1)
        self.agile_for = np.cumsum(np.insert(self.agility, 0, 0.0, axis=1), axis=1)
        self.limits = np.array([each.turn_limit for each in characters])[:, None]
        self.streams = np.array([each.stream for each in characters])
        self.radii = np.array(
            [each.radius for each in characters] + [each.radius for each in others]
        )
        self.lifts = np.array([*(each.lifts() for each in paces), *(each.lifts for each in others)])
        starts = [np.full(setup.ticks, setup.places(each.position)) for each in characters]
        self.places = np.array([*starts, *(each.places for each in others)])
        self.headings = np.zeros((self.count, setup.ticks))
        self.headings[:, 0] = [np.angle(setup.places(each.forward)) for each in characters]
        self.rates, self.swerves = self.idle.copy(), np.zeros((self.count, setup.ticks))
        self.regions: dict[Region, list[int]] = {}
        for row, each in enumerate(characters):
            if each.region is not None:
                self.regions.setdefault(each.region, []).append(row)
        self.near: Ints = np.zeros((self.count, 0), np.int64)

    def advance(self, tick: int) -> None:
        end, own = min(tick + _BLOCK, self.last), slice(self.count)
        before, after = self.swerves[:, tick, None], self._choose(tick)[:, None]
        ramp = before + (after - before) * np.arange(1, end - tick + 1) / _BLOCK
        rates = np.clip(self.idle[:, tick:end] + ramp * self.limits, -self.limits, self.limits)
        self.rates[:, tick:end], self.swerves[:, end] = rates, after[:, 0]
        self.places[own, tick : end + 1], self.headings[:, tick : end + 1] = trace(
            self.places[own, tick],
            self.headings[:, tick],
            self.steps[:, tick:end],
            rates * self.agility[:, tick:end],
        )

    def set_pace(self, row: int, pace: Pace) -> None:
        self.steps[row], self.agility[row], self.lifts[row] = pace.steps, pace.agility, pace.lifts()
        self.travelled[row, 1:] = pace.steps.cumsum()
        self.agile_for[row, 1:] = pace.agility.cumsum()

    def newly_wrong(self, tick: int) -> Bools:
        return self._is_wrong(tick) & ~self._is_wrong(max(tick - _BLOCK, 0))

    def nudge(self, rows: Ints, start: int, end: int, attempt: int) -> None:
        chances = 2 * uniform(combine(self.streams[rows], attempt)) - 1
        bump = np.sin(np.linspace(0, np.pi, end - start))
        self.idle[rows, start:end] += 0.7 * self.limits[rows] * chances[:, None] * bump
        self.idle[rows] = np.clip(self.idle[rows], -self.limits[rows], self.limits[rows])

    def _is_wrong(self, tick: int) -> Bools:
        own, places, lifts = slice(self.count), self.places[:, tick], self.lifts[:, tick]
        gaps = np.hypot(
            np.abs(places[own, None] - places[self.near]), lifts[own, None] - lifts[self.near]
        )
        wrong = (gaps < self.radii[own, None] + self.radii[self.near]).any(axis=1)
        for region, rows in self.regions.items():
            wrong[rows] |= region.excess(places[rows]) > 0
        return wrong

    def _choose(self, tick: int) -> Floats:
        ticks, own = np.minimum(tick + self.ahead, self.last), slice(self.count)
        swerves = np.column_stack([np.tile(_SWERVES, (self.count, 1)), self.swerves[:, tick]])
        rates = np.clip(self.idle[:, tick, None] / self.limits + swerves, -1, 1)
        agile = self.agile_for[:, ticks] - self.agile_for[:, tick, None]
        turned = np.minimum((agile[:, 1:] + agile[:, :-1]) / 2 * self.limits, _SWERVE_ANGLE)
        headings = self.headings[:, tick, None, None] + rates[..., None] * turned[:, None]
        moves = np.diff(self.travelled[:, ticks])[:, None] * np.exp(1j * headings)
        paths = self.places[own, tick, None, None] + np.cumsum(moves, axis=-1)

        dangers = np.zeros(paths.shape)
        for region, rows in self.regions.items():
            radii = self.radii[rows, None, None]
            dangers[rows] = 2 * np.maximum(region.excess(paths[rows]) / radii + 1.2, 0.0)
        if len(self.places) > 1:
            dangers += self._crowding(tick, ticks[1:], paths)
        costs = swerves**2 + 0.5 * (swerves - swerves[:, -1:]) ** 2
        costs += 40 * dangers @ np.linspace(1.0, 0.15, dangers.shape[-1])
        return swerves[np.arange(self.count), costs.argmin(axis=1)]

    def _crowding(self, tick: int, ticks: Ints, paths: Places) -> Floats:
        """Others are expected to keep turning as they are, which is the last of their paths."""
        own = np.arange(self.count)
        expected = np.concatenate([paths[:, -1], self.places[self.count :, ticks]])
        lifts = self.lifts[:, ticks]
        soon = np.column_stack([expected[:, 2].real, expected[:, 2].imag, lifts[:, 2]])
        squares = (soon**2).sum(axis=1) - 2 * soon[own] @ soon.T
        squares[own, own] = np.inf
        count = min(_NEIGHBOURS, len(expected) - 1)
        self.near = near = np.argpartition(squares, count - 1, axis=1)[:, :count]
        offsets = paths[:, :, None] - expected[near][:, None]
        rises = (lifts[own, None] - lifts[near])[:, None]
        berths = _BERTH * (self.radii[own, None] + self.radii[near])[:, None, :, None]
        nearness = 1 - (offsets.real**2 + offsets.imag**2 + rises**2) / berths**2
        return (np.maximum(nearness, 0.0) ** 2).sum(axis=2) * 3
