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
from .setup import Character, FlockSetup, Region
from .speed_profile import SpeedProfile, trace

_BLOCK = 3  # ticks between decisions
_AHEAD = np.array([0, 0.12, 0.25, 0.42, 0.6, 0.85, 1.15, 1.5, 1.9])  # seconds
# Shares of its limit. To the right is a little cheaper, so that two who meet both go that way.
_SWERVES = np.array([0, -0.12, 0.13, -0.3, 0.32, -0.6, 0.63, -1.3, 1.35])
_SWERVE_ANGLE = 2.2  # radians that it expects to turn at its limit, before it goes straight
_NEIGHBOURS = 6
_MARGIN = 1.35  # times the distance at which two touch
_RETRIES = 6  # for each character, in each second of the shot


@dataclass(frozen=True, eq=False)
class FixedRoute:
    """The route of a character that is already settled, and which the others avoid."""

    places: Places  # (ticks,) metres
    altitudes: Floats  # (ticks,) metres above the ground
    radius: float  # metres


def roam(
    setup: FlockSetup, characters: list[Character], profiles: list[SpeedProfile],
    others: Sequence[FixedRoute], resample: Callable[[int, int, int], SpeedProfile] | None = None,
) -> Work[Floats]:  # fmt: skip
    """Returns (characters, ticks - 1) rates of turning. `resample` is as in `IdleWalks`."""
    if len(characters) + len(others) == 1 and characters[0].region is None:
        return profiles[0].rates[None]
    flock = _Avoidance(setup, characters, profiles, others)
    tick, budget, tries = 0, 60 + setup.ticks // 12, Counter[tuple[int, int]]()
    while tick < setup.ticks - 1:
        flock.advance(tick)
        tick = min(tick + _BLOCK, setup.ticks - 1)
        yield tick / setup.ticks
        second, rows = int(tick * setup.tick), np.flatnonzero(flock.new_conflicts(tick)).tolist()
        rows = [row for row in rows if tries[row, second] < _RETRIES]
        if rows and budget:
            tries.update((row, second) for row in rows)
            retries, budget = max(tries[row, second] for row in rows), budget - 1
            seconds = 0.6 + 0.5 * min(retries, 4)
            back = max(tick - round(seconds / setup.tick), 0) // _BLOCK * _BLOCK
            flock.perturb(np.array(rows), back, tick, budget)
            if resample is not None and retries > 1:
                for row in rows:
                    flock.set_profile(row, resample(row, back, budget))
            tick = back
    return flock.rates


class _Avoidance:
    """The rows of its roaming characters come first, and then those of settled routes."""

    def __init__(
        self, setup: FlockSetup, characters: list[Character], profiles: list[SpeedProfile],
        others: Sequence[FixedRoute],
    ) -> None:  # fmt: skip
        self.count, self.last = len(characters), setup.ticks - 1
        self.ahead = np.unique(np.ceil(_AHEAD / setup.tick).astype(np.int64))
        self.steps = np.array([each.steps for each in profiles])
        self.turn_times = np.array([each.turn_times for each in profiles])
        self.idle = np.array([each.rates for each in profiles])
        self.travelled = np.cumsum(np.insert(self.steps, 0, 0.0, axis=1), axis=1)
        self.turn_time_so_far = np.cumsum(np.insert(self.turn_times, 0, 0.0, axis=1), axis=1)
        self.limits = np.array([each.turn_limit for each in characters])[:, None]
        self.streams = np.array([each.stream for each in characters])
        self.radii = np.array([each.radius for each in characters] + [e.radius for e in others])
        self.altitudes = np.array([e.altitudes() for e in profiles] + [e.altitudes for e in others])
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
        turns, now = rates * self.turn_times[:, tick:end], slice(tick, end + 1)
        self.places[own, now], self.headings[:, now] = trace(
            self.places[own, tick], self.headings[:, tick], self.steps[:, tick:end], turns
        )

    def set_profile(self, row: int, profile: SpeedProfile) -> None:
        self.steps[row], self.travelled[row, 1:] = profile.steps, profile.steps.cumsum()
        self.turn_times[row], self.altitudes[row] = profile.turn_times, profile.altitudes()
        self.turn_time_so_far[row, 1:] = profile.turn_times.cumsum()

    def new_conflicts(self, tick: int) -> Bools:
        return self._conflicts(tick) & ~self._conflicts(max(tick - _BLOCK, 0))

    def perturb(self, rows: Ints, start: int, end: int, attempt: int) -> None:
        randoms = 2 * uniform(combine(self.streams[rows], attempt)) - 1
        bump = np.sin(np.linspace(0, np.pi, end - start))
        self.idle[rows, start:end] += 0.7 * self.limits[rows] * randoms[:, None] * bump
        self.idle[rows] = np.clip(self.idle[rows], -self.limits[rows], self.limits[rows])

    def _conflicts(self, tick: int) -> Bools:
        own, places, heights = slice(self.count), self.places[:, tick], self.altitudes[:, tick]
        across = np.abs(places[own, None] - places[self.near])
        gaps = np.hypot(across, heights[own, None] - heights[self.near])
        wrong = (gaps < self.radii[own, None] + self.radii[self.near]).any(axis=1)
        for region, rows in self.regions.items():
            wrong[rows] |= region.excess(places[rows]) > 0
        return wrong

    def _choose(self, tick: int) -> Floats:
        ticks, own = np.minimum(tick + self.ahead, self.last), slice(self.count)
        swerves = np.column_stack([np.tile(_SWERVES, (self.count, 1)), self.swerves[:, tick]])
        rates = np.clip(self.idle[:, tick, None] / self.limits + swerves, -1, 1)
        turning = self.turn_time_so_far[:, ticks] - self.turn_time_so_far[:, tick, None]
        turned = np.minimum((turning[:, 1:] + turning[:, :-1]) / 2 * self.limits, _SWERVE_ANGLE)
        headings = self.headings[:, tick, None, None] + rates[..., None] * turned[:, None]
        moves = np.diff(self.travelled[:, ticks])[:, None] * np.exp(1j * headings)
        paths = self.places[own, tick, None, None] + np.cumsum(moves, axis=-1)

        penalties = np.zeros(paths.shape)
        for region, rows in self.regions.items():
            radii = self.radii[rows, None, None]
            penalties[rows] = 2 * np.maximum(region.excess(paths[rows]) / radii + 1.2, 0.0)
        if len(self.places) > 1:
            penalties += self._crowding(tick, ticks[1:], paths)
        costs = swerves**2 + 0.5 * (swerves - swerves[:, -1:]) ** 2
        costs += 40 * penalties @ np.linspace(1.0, 0.15, penalties.shape[-1])
        return swerves[np.arange(self.count), costs.argmin(axis=1)]

    def _crowding(self, tick: int, ticks: Ints, paths: Places) -> Floats:
        """Returns penalties for nearing others, who are expected to keep turning as they are."""
        own = np.arange(self.count)
        expected = np.concatenate([paths[:, -1], self.places[self.count :, ticks]])
        altitudes = self.altitudes[:, ticks]
        soon = np.column_stack([expected[:, 2].real, expected[:, 2].imag, altitudes[:, 2]])
        squares = (soon**2).sum(axis=1) - 2 * soon[own] @ soon.T
        squares[own, own] = np.inf
        count = min(_NEIGHBOURS, len(expected) - 1)
        self.near = near = np.argpartition(squares, count - 1, axis=1)[:, :count]
        offsets = paths[:, :, None] - expected[near][:, None]
        rises = (altitudes[own, None] - altitudes[near])[:, None]
        ranges = _MARGIN * (self.radii[own, None] + self.radii[near])[:, None, :, None]
        nearness = 1 - (offsets.real**2 + offsets.imag**2 + rises**2) / ranges**2
        return (np.maximum(nearness, 0.0) ** 2).sum(axis=2) * 3
