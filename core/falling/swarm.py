"""Thousands of leaves, each with its own accidents, sampled on the shot's frames."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..audit.subjects import Fault
from ..geometry.parts import prepare
from ..maths import rotations
from ..maths.chunks import slices
from ..maths.vectors import Array, Floats, Ints, unit
from ..model.take import Take
from ..model.variations import Worlds, combine
from ..work import Work, at, portion
from .arranging import arranged, longest_fall, notes_on, require_landing
from .audit import TRIES, RimCrossing, crossing_notes, crossings_of, misses_of, subjects_of
from .laying import LaidSwarm, laid
from .lifting import InBetweens, lift_out
from .piles import pile_up
from .samples import FallSamples
from .setup import FallSetup, Releases
from .simulate import Falls, simulate
from .surroundings import Surroundings
from .swarm_take import swarm_take
from .timeline import Timeline
from .trembling import tremble

_MOST_SAMPLES = 1_400_000  # at once, of all their falls


def solve_swarm(setup: FallSetup) -> Work[Take]:
    yield from prepare(setup.colliders)
    start = laid(setup)
    setup, swarm, done = start.setup, _SwarmSamples(start), 0.0
    order = np.argsort(setup.releases.times, kind="stable")
    fall = swarm.arrange if setup.fall_height else swarm.drop
    for own, is_own in start.groups():
        yield from prepare(own.colliders)
        leaves = order[is_own[order]]
        for chunk in slices(len(leaves), max(_MOST_SAMPLES // swarm.timeline.last, 1)):
            share = 0.8 * len(leaves[chunk]) / len(order)
            yield from portion(fall(own, leaves[chunk]), done, done + share)
            done += share
    if setup.fall_height:
        require_landing(setup, np.isfinite(swarm.landings).any())
    notes = (*notes_on(setup, swarm.astray, swarm.moved), *start.notes, *setup.notes)
    notes += crossing_notes(setup, swarm.crossings)
    samples, misses = (yield from at(swarm.finished(), 0.8)), misses_of(setup, swarm.faults)
    del swarm
    return replace((yield from swarm_take(setup, samples, notes)), misses=misses)


class _SwarmSamples:
    """The swarm on every frame, which is filled in some leaves at a time."""

    def __init__(self, start: LaidSwarm) -> None:
        self._start, setup = start, start.setup
        assert setup.frames is not None
        self._setup, self._frames, count = setup, setup.frames, len(setup.releases)
        self._worlds, times = Worlds.random(count, setup.stream), setup.releases.times
        since, until = float(times.min()), float(setup.frames[-1])
        if setup.fall_height:
            since, until = since - longest_fall(setup), float(times.max()) + longest_fall(setup)
        self.timeline = Timeline.through(setup.frames, since, until, setup.scenery.moves)
        between = self.timeline.in_betweens(setup.frames)
        self._between = InBetweens(between, partial(_poses_at, self.timeline, between))
        self._positions = np.empty((len(setup.frames), count, 3), dtype=np.float32)
        self._orientations = np.empty((len(setup.frames), count, 4), dtype=np.float32)
        self._phases = np.empty((len(setup.frames), count), dtype=np.int8)
        self._releases, self.landings = times.copy(), np.empty(count)  # seconds
        self.faults: list[Fault] = []
        self.crossings: dict[int, RimCrossing] = {}  # by leaf
        self.astray = self.moved = 0  # of arranged leaves; see `ArrangedFalls`

    def arrange(self, setup: FallSetup, leaves: Ints) -> Work[None]:
        found = yield from arranged(
            setup, setup.releases[leaves], self._worlds[leaves], self.timeline
        )
        self.astray += int(found.is_astray.sum())
        self.moved += int(found.is_moved.sum())
        self._releases[leaves] = found.releases.times
        self.faults += yield from at(self._audit(setup, leaves, found.releases, found.falls), 1.0)

    def drop(self, setup: FallSetup, leaves: Ints) -> Work[None]:
        """Any that the audit finds fault with fall again, with other accidents."""
        around = Surroundings(setup, self.timeline)
        worlds, faults = self._worlds[leaves], list[Fault]()
        for attempt in range(TRIES):
            falling = simulate(around, releases := setup.releases[leaves], worlds)
            falls = yield from at(falling, 1.0) if attempt else falling
            faults = yield from at(self._audit(setup, leaves, releases, falls), 1.0)
            if not faults or attempt == TRIES - 1:
                break
            rows = np.array([each.subject for each in faults])
            self._start.move_aside(leaves[rows], attempt)
            leaves, worlds = leaves[rows], replace(worlds, salts=combine(worlds.salts))[rows]
        self._report(setup, faults)

    def _audit(
        self, setup: FallSetup, leaves: Ints, releases: Releases, falls: Falls
    ) -> Work[list[Fault]]:
        """Lifts and keeps their falls, in place of any earlier ones. Returns their faults."""
        sheets = subjects_of(setup, releases, falls)
        faults = yield from lift_out(setup, sheets, self._between)
        self._keep(leaves, falls)
        for leaf in self.crossings.keys() & leaves.tolist():
            del self.crossings[leaf]
        found = yield from crossings_of(setup, sheets)
        self.crossings |= {int(leaves[row]): each for row, each in found.items()}
        return faults

    def _report(self, setup: FallSetup, faults: list[Fault]) -> None:
        """Numbers their colliders as the whole swarm's setup does."""
        every = [id(each) for each in self._setup.scenery.colliders]
        numbers = dict(enumerate(every.index(id(each)) for each in setup.scenery.colliders))
        self.faults += [
            e if e.collider is None else replace(e, collider=numbers[e.collider]) for e in faults
        ]

    def finished(self) -> Work[FallSamples]:
        setup, frames, positions = self._setup, self._frames, self._positions
        turns, is_laid = self._orientations, self._start.is_laid
        yield from pile_up(self._start, positions, turns, self._phases)
        yield from tremble(self._start.hanging, frames, positions, turns, ~is_laid)
        to_object = rotations.multiplier(rotations.inverse(setup.sheet_to_object))
        turns = (turns.reshape(-1, 4) @ to_object.astype(np.float32)).reshape(turns.shape)
        return FallSamples(frames, positions, turns, self._releases, self.landings)

    def _keep(self, leaves: Ints, falls: Falls) -> None:
        poses = _poses_at(self.timeline, self._frames, falls.positions, falls.orientations)
        self._positions[:, leaves], self._orientations[:, leaves] = poses
        samples = _samples_before(self.timeline, self._frames)[0]
        self._phases[:, leaves], self.landings[leaves] = falls.phases[samples], falls.touches


def _samples_before(timeline: Timeline, times: Floats) -> tuple[Ints, Floats]:
    """Returns them, and the share of a step by which each time is later."""
    places = (times - timeline.start) / timeline.step
    samples = np.minimum(np.floor(places + 1e-3), timeline.last).astype(np.int64)
    return samples, places - samples


def _poses_at(
    timeline: Timeline, times: Floats, positions: Array, orientations: Array
) -> tuple[Array, Array]:
    samples, shares = _samples_before(timeline, times)
    if shares.max() <= 1e-3:
        return positions[samples], orientations[samples]
    return _between(positions, samples, shares), unit(_between(orientations, samples, shares))


def _between(values: Array, samples: Ints, shares: Floats) -> Array:
    firsts, nexts = values[samples], values[np.minimum(samples + 1, len(values) - 1)]
    return firsts + shares.astype(firsts.dtype)[:, None, None] * (nexts - firsts)
