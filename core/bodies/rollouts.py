"""The record of a batch of worlds, whichever stepper made it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.sweep import advanced, along
from ..maths import rotations, vectors
from ..maths.vectors import Bools, Floats, Ints, cross, dot, least_of_each, norm
from ..model.motion import Events, Motion
from ..model.variations import Variations
from .recorder import Impacts, Pieces, Recorder, UsedVariations
from .setup import BodySetup

_SHORTEST_PIECE = 1e-6  # seconds
_MOST_WOBBLE = 0.01  # radians by which a piece's turn may differ from the sum of its spins
_CREEPING = 0.02  # m/s
_Table = TypeVar("_Table", Pieces, Impacts, UsedVariations)


@dataclass(frozen=True, eq=False)
class Rollouts:
    """What happened in each world of a batch. `simulate` returns it; scripts never build one."""

    setup: BodySetup
    recorder: Recorder  # the stepper's raw tables
    positions: Floats  # (worlds, bodies, 3) of each centre at the end, metres
    velocities: Floats  # (worlds, bodies, 3) at the end, m/s
    rest_times: Floats  # (worlds, bodies) second at which each stops for good; infinite if never
    cut_short: Bools  # (worlds,) whether each was given up before its end
    frames: Floats | None = None  # (worlds, bodies, 3, 3) rotations of hulls at the end

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def impacts(self) -> Impacts:
        return _whole(self.recorder.impacts)

    @cached_property
    def uses(self) -> UsedVariations:
        return _whole(self.recorder.uses)

    @cached_property
    def pieces(self) -> Pieces:
        return _whole(self.recorder.pieces)

    @cached_property
    def moving_pieces(self) -> Pieces:
        return self.pieces.where(norm(self.pieces.paths[:, 1]) > _CREEPING)

    def pieces_of(self, body: int, since: Floats | None = None) -> tuple[Pieces, Ints]:
        """Returns one body's pieces in every world, in no order, and the world of each.

        With (worlds,) seconds, their paths start no earlier. Each world keeps at least its end.
        """
        count = len(self.setup.bodies)
        pieces = self.pieces if count == 1 else self.pieces.where(self.pieces.ids % count == body)
        if since is not None:
            worlds, ends = pieces.ids // count, pieces.times + pieces.durations
            since = np.minimum(since, ends[least_of_each(worlds, -ends, len(self))])
            pieces = pieces.where(ends >= since[worlds])
            past = np.maximum(since[pieces.ids // count] - pieces.times, 0.0)
            pieces = replace(
                pieces, times=pieces.times + past, durations=np.maximum(pieces.durations - past, 0),
                paths=advanced(pieces.paths.copy(), past),
            )  # fmt: skip
        return pieces, pieces.ids // count

    def impacts_of(self, body: int) -> tuple[Impacts, Ints]:
        count = len(self.setup.bodies)
        impacts = self.impacts.where(self.impacts.ids % count == body)
        return impacts, impacts.ids // count

    def variations(self, world: int) -> Variations:
        """Returns the variations that shaped one world, in the order in which they happened."""
        uses = self.uses_in(world)
        return Variations(uses.addresses, uses.values)

    def uses_in(self, world: int) -> UsedVariations:
        rows = (self.uses.ids // len(self.setup.bodies) == world).nonzero()[0]
        return self.uses[rows[np.argsort(self.uses.times[rows], kind="stable")]]

    def islands(self, world: int) -> Ints:
        """Returns (bodies,) labels, equal for bodies that touch, directly or through others."""
        count = len(self.setup.bodies)
        pairs = np.concatenate(self.recorder.meetings)
        return vectors.components(count, pairs[pairs[:, 0] // count == world] % count)

    cliques = islands  # its name in 0.1.0

    def states_at(self, body: int, time: ArrayLike) -> tuple[Floats, Floats]:
        """Returns (worlds, 3) positions and velocities, at one time or at one for each world."""
        pieces, worlds = self.pieces_of(body)
        elapsed = np.broadcast_to(time, len(self))[worlds] - pieces.times
        inside = np.clip(elapsed, 0.0, pieces.durations)
        rows = least_of_each(worlds, np.abs(elapsed - inside), len(self))
        paths = advanced(pieces.paths[rows], inside[rows])
        return paths[:, 0], paths[:, 1]

    def trace(self, body: int, worlds: Ints, times: Floats) -> Floats:
        """Returns (..., worlds, 3) positions at (..., worlds) times."""
        rows, elapsed = self._locate(body, worlds, times)
        return along(self.pieces.paths.take(rows, 0), elapsed).reshape(*times.shape, 3)

    def frames_at(self, body: int, worlds: Ints, times: Floats) -> tuple[Floats, Floats]:
        """Returns a hull's (worlds, 3, 3) axes at (worlds,) times, and how fast it turns."""
        rows, elapsed = self._locate(body, worlds, times)
        spins = self.pieces.spins[rows]
        turns = rotations.to_matrix(rotations.from_turn(elapsed[:, None] * spins))
        return turns @ self._frames[rows], norm(spins)

    def about(self, points: Floats) -> "Rollouts":
        """Returns the run of (bodies, 3) points, each in its body's frame, in place of the centres."""
        if not points.any():
            return self
        assert self.frames is not None
        pieces, recorder = self.pieces, copy(self.recorder)
        spans = np.maximum(pieces.durations, _SHORTEST_PIECE)[:, None]
        arms = dot(self._frames, points[pieces.ids % len(points), None])
        turns = rotations.from_turn(spans * (pieces.spins + 0.5 * spans * pieces.twists))
        sweeps = cross(pieces.spins, arms)
        pulls = 2 * (rotations.rotate(turns, arms) - arms - spans * sweeps) / spans**2
        paths = pieces.paths + np.stack([arms, sweeps, pulls], axis=1)
        recorder.pieces, recorder.frames = [replace(pieces, paths=paths)], [self._frames]
        ends = self.positions + dot(self.frames, points[:, None])
        return replace(self, recorder=recorder, positions=ends)

    def joined(self) -> "Rollouts":
        """Returns it with one table of each kind, which is smaller and far quicker to pickle."""
        own, recorder = self.recorder, Recorder()
        recorder.pieces, recorder.impacts, recorder.uses = (
            [self.pieces],
            [self.impacts],
            [self.uses],
        )
        recorder.frames = [self._frames] if own.frames else []
        recorder.meetings = [np.concatenate(own.meetings)]
        recorder.unphysical = [np.concatenate(own.unphysical)]
        return replace(self, recorder=recorder)

    def world(self, world: int) -> "Rollouts":
        """Returns one of its worlds, as a run of its own."""
        if len(self) == 1:
            return self
        count, recorder, own = len(self.setup.bodies), Recorder(), slice(world, world + 1)
        ids = np.full((len(self), count), -1)
        ids[world] = np.arange(count)
        recorder.adopt(self.recorder, ids.ravel(), np.arange(len(self.setup.colliders) + count))
        ends = (each[own] for each in (self.positions, self.velocities, self.rest_times))
        positions, velocities, rest_times = ends
        frames = None if self.frames is None else self.frames[own]
        return Rollouts(
            self.setup, recorder, positions, velocities, rest_times, self.cut_short[own], frames
        )

    def only(self, setup: BodySetup, bodies: Ints) -> "Rollouts":
        """Returns the run of some bodies that touch no others, whose own setup is given."""
        if len(bodies) == len(self.setup.bodies):
            return replace(self, setup=setup)
        numbers, recorder = np.full(len(self.setup.bodies), -1), Recorder()
        numbers[bodies], colliders = np.arange(len(bodies)), len(setup.colliders)
        ids = np.where(numbers < 0, -1, np.arange(len(self))[:, None] * len(bodies) + numbers)
        recorder.adopt(
            self.recorder, ids.ravel(), np.append(np.arange(colliders), colliders + numbers)
        )
        ends = (each[:, bodies] for each in (self.positions, self.velocities, self.rest_times))
        frames = None if self.frames is None else self.frames[:, bodies]
        positions, velocities, rest_times = ends
        return Rollouts(setup, recorder, positions, velocities, rest_times, self.cut_short, frames)

    @staticmethod
    def of_parts(setup: BodySetup, parts: Sequence[tuple[Ints, "Rollouts"]]) -> "Rollouts":
        """Joins runs of the same worlds, each with some of the setup's bodies."""
        shape, colliders = (len(parts[0][1]), len(setup.bodies)), len(setup.colliders)
        recorder, ids = Recorder(), np.arange(np.prod(shape)).reshape(shape)
        places, velocities = np.zeros((2, *shape, 3))
        rest_times, frames = np.zeros(shape), np.zeros((*shape, 3, 3))
        for bodies, run in parts:
            partners = np.append(np.arange(colliders), colliders + bodies)
            recorder.adopt(run.recorder, ids[:, bodies].ravel(), partners)
            places[:, bodies], velocities[:, bodies] = run.positions, run.velocities
            rest_times[:, bodies] = run.rest_times
            frames[:, bodies] = 0.0 if run.frames is None else run.frames
        cut_short = np.sum([run.cut_short for _, run in parts], axis=0) > 0
        return Rollouts(setup, recorder, places, velocities, rest_times, cut_short, frames)

    def _locate(self, body: int, worlds: Ints, times: Floats) -> tuple[Ints, Floats]:
        """Returns the piece for each time, and how far into it that is."""
        order, keys, first, stride = self._chronology
        starts = (worlds * len(self.setup.bodies) + body) * stride
        rows = keys.searchsorted(starts + np.clip(times - first, 0, stride - 1), "right") - 1
        rows = order[np.maximum(rows, keys.searchsorted(starts)).ravel()]
        elapsed = times.ravel() - self.pieces.times[rows]
        return rows, np.clip(elapsed, 0.0, self.pieces.durations[rows])

    @cached_property
    def _frames(self) -> Floats:
        frames = self.recorder.frames
        return frames[0] if len(frames) == 1 else np.concatenate(frames)

    @cached_property
    def _chronology(self) -> tuple[Ints, Floats, float, float]:
        """The pieces in order of id and time, and keys that sort so: id x stride + time - first."""
        order, first = self._by_id[0][0], float(self.pieces.times.min())
        stride = self.setup.end - first + 1
        return order, (self.pieces.ids * stride + (self.pieces.times - first))[order], first, stride

    def closest_approach(
        self, body: int, mark: Callable[[Floats], Floats], since: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Returns the least (worlds, 3) offsets from a moving mark in the shot, and their seconds."""
        pieces, worlds = self.pieces_of(body, since)
        if self.setup.shot_end < self.setup.end:
            firsts = pieces.times[least_of_each(worlds, pieces.times, len(self))]
            left = np.maximum(firsts, self.setup.shot_end)[worlds] - pieces.times
            pieces = replace(pieces, durations=np.minimum(pieces.durations, left))
            pieces, worlds = pieces.where(left >= 0), worlds[left >= 0]
        # Only a piece that could come nearer than its world's nearest knot needs a closer look.
        starts = norm(pieces.paths[:, 0] - mark(pieces.times))
        speeds, pulls = norm(pieces.paths[:, 1:]).T
        drifts = norm(mark(pieces.times + pieces.durations) - mark(pieces.times))
        lengths = pieces.durations * (speeds + 0.5 * pulls * pieces.durations) + drifts
        nearest = starts[least_of_each(worlds, starts, len(self))]
        rows = (starts - lengths <= nearest[worlds]).nonzero()[0]
        pieces, worlds = pieces[rows], worlds[rows]

        def offsets_at(elapsed: Floats) -> Floats:
            return along(pieces.paths, elapsed) - mark(pieces.times + elapsed)

        tried = np.linspace(0, 1, 7)[:, None] * pieces.durations
        best = np.argmin([norm(offsets_at(each)) for each in tried], axis=0)
        elapsed = tried[best, np.arange(len(best))]
        for _ in range(4):  # Newton's method on the squared distance
            offsets = offsets_at(elapsed)
            velocities = (offsets_at(elapsed + 1e-6) - offsets) / 1e-6
            squares = dot(velocities, velocities)
            curvature = squares + dot(offsets, pieces.paths[:, 2])
            curvature = np.maximum(curvature, 0.3 * squares + 1e-12)
            elapsed = np.clip(elapsed - dot(offsets, velocities) / curvature, 0.0, pieces.durations)
        offsets = offsets_at(elapsed)
        rows = least_of_each(worlds, norm(offsets), len(self))
        return offsets[rows], (pieces.times + elapsed)[rows]

    def history(self, world: int, body: int) -> tuple[Pieces, Impacts]:
        """Returns the pieces and the impacts of one body in one world."""
        own = world * len(self.setup.bodies) + body
        pieces, impacts = (
            order[slice(*ids.searchsorted([own, own + 1]))] for order, ids in self._by_id
        )
        return self.pieces[pieces], self.impacts[impacts]

    @cached_property
    def _by_id(self) -> list[tuple[Ints, Ints]]:
        """For the pieces and for the impacts: an order by id, and the ids in that order."""
        orders = [(np.argsort(e.ids, kind="stable"), e.ids) for e in (self.pieces, self.impacts)]
        return [(order, ids[order]) for order, ids in orders]

    def motion(self, world: int, body: int = 0) -> Motion:
        pieces, impacts = self.history(world, body)
        pieces = pieces.where(pieces.durations > _SHORTEST_PIECE)
        # Spin that changes its axis does not add up as a vector, so such pieces are cut finer.
        wobbles = norm(cross(pieces.spins, pieces.twists)) * pieces.durations**3 / 12
        sweeps = norm(pieces.spins) * pieces.durations * (wobbles > 1e-3 * _MOST_WOBBLE)
        counts = np.clip(np.ceil(np.maximum(np.cbrt(wobbles / _MOST_WOBBLE), sweeps / 2)), 1, 200)
        rows, ordinals = vectors.ragged_range(counts.astype(np.int64))
        pieces, spans = pieces[rows], (pieces.durations / counts)[rows, None]
        elapsed = ordinals[:, None] * spans
        spins = pieces.spins + elapsed * pieces.twists
        return Motion(
            times=np.append(pieces.times + elapsed[:, 0], pieces.times[-1] + pieces.durations[-1]),
            positions=np.vstack([along(pieces.paths, elapsed[:, 0]), self.positions[world, body]]),
            velocities=pieces.paths[:, 1] + elapsed * pieces.paths[:, 2],
            orientation=self.setup.bodies[body].orientation_at(pieces.times[0]),
            spins=spins,
            turns=spans * (spins + 0.5 * spans * pieces.twists),
            events=Events(impacts.times, impacts.points, impacts.normals, impacts.speeds),
        )


def _whole(tables: list[_Table]) -> _Table:
    return tables[0] if len(tables) == 1 else tables[0].join(tables)
