"""The record of a batch of worlds, whichever stepper made it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.sweep import along
from ..motion import Events, Motion
from ..rows import Rows
from ..variations import Variations
from ..vectors import (
    Bools,
    Floats,
    Ints,
    Keys,
    components,
    cross,
    dot,
    floats,
    least_of_each,
    norm,
    ragged_range,
)
from .setup import BodySetup

_SHORTEST_PIECE = 1e-6  # seconds
_MOST_WOBBLE = 0.01  # radians by which a piece's turn may differ from the sum of its spins


@dataclass(frozen=True, eq=False)
class Pieces(Rows):
    """Stretches of constant acceleration. Ids are world x bodies + body."""

    ids: Ints
    times: Floats
    durations: Floats
    paths: Floats  # (pieces, 3, 3): position, velocity and acceleration
    spins: Floats
    twists: Floats  # angular accelerations
    beds: Ints  # the triangle that bears it, or -1


@dataclass(frozen=True, eq=False)
class Impacts(Rows):
    ids: Ints
    times: Floats
    points: Floats
    normals: Floats
    speeds: Floats  # of approach
    partners: Ints  # a collider's index, or the number of colliders plus a body's
    triangles: Ints  # -1 on another body
    addresses: Keys  # of its tilt
    cones: Floats  # radians by which tilt could turn the rebound


@dataclass(frozen=True, eq=False)
class Uses(Rows):
    """Variations that had an effect."""

    ids: Ints
    times: Floats
    addresses: Keys
    values: Floats


class Recorder:
    def __init__(self) -> None:
        ids, times, vectors = np.zeros(0, dtype=np.int64), np.zeros(0), np.zeros((0, 3))
        keys = np.zeros(0, dtype=np.uint64)
        self.pieces: list[Pieces] = []
        self.impacts = [Impacts(ids, times, vectors, vectors, times, ids, ids, keys, times)]
        self.uses = [Uses(ids, times, keys, vectors)]
        self.meetings = [
            np.zeros((0, 2), dtype=np.int64)
        ]  # ids of bodies that touched, however gently
        self.unphysical = [ids]  # ids of bodies that did what only a camera could excuse

    def used(self, ids: Ints, times: Floats, addresses: Keys, values: Floats) -> None:
        self.uses.append(Uses(ids, times, addresses, values))


@dataclass(frozen=True, eq=False)
class Run:
    setup: BodySetup
    recorder: Recorder
    positions: Floats  # (worlds, bodies, 3) at the end
    velocities: Floats
    rest_times: Floats  # (worlds, bodies) when each centre stopped for good; infinite if never
    cut_short: Bools  # (worlds,) those that were given up before their end

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def impacts(self) -> Impacts:
        return Impacts.join(self.recorder.impacts)

    @cached_property
    def uses(self) -> Uses:
        return Uses.join(self.recorder.uses)

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces.join(self.recorder.pieces)

    def pieces_of(self, body: int) -> tuple[Pieces, Ints]:
        """One body's pieces in every world, in no order, and the world of each."""
        count = len(self.setup.bodies)
        pieces = (
            self.pieces
            if count == 1
            else self.pieces[(self.pieces.ids % count == body).nonzero()[0]]
        )
        return pieces, pieces.ids // count

    def impacts_of(self, body: int) -> tuple[Impacts, Ints]:
        count = len(self.setup.bodies)
        impacts = self.impacts[(self.impacts.ids % count == body).nonzero()[0]]
        return impacts, impacts.ids // count

    def variations(self, world: int) -> Variations:
        """Those that shaped one world, in the order in which they happened."""
        uses = self.uses_in(world)
        return Variations(uses.addresses, uses.values)

    def uses_in(self, world: int) -> Uses:
        rows = (self.uses.ids // len(self.setup.bodies) == world).nonzero()[0]
        return self.uses[rows[np.argsort(self.uses.times[rows], kind="stable")]]

    def cliques(self, world: int) -> Ints:
        """(bodies,) labels, which are equal for those that touch, directly or through others."""
        count = len(self.setup.bodies)
        pairs = np.concatenate(self.recorder.meetings)
        return components(count, pairs[pairs[:, 0] // count == world] % count)

    def states_at(self, body: int, time: ArrayLike) -> tuple[Floats, Floats]:
        """(worlds, 3) positions and velocities, at one time or at one for each world."""
        pieces, worlds = self.pieces_of(body)
        elapsed = (floats(time) + np.zeros(len(self)))[worlds] - pieces.times
        inside = np.clip(elapsed, 0.0, pieces.durations)
        rows = least_of_each(worlds, np.abs(elapsed - inside), len(self))
        paths = pieces.paths[rows]
        return along(paths, inside[rows]), paths[:, 1] + inside[rows, None] * paths[:, 2]

    def trace(self, body: int, worlds: Ints, times: Floats) -> Floats:
        """(..., worlds, 3) positions at (..., worlds) times."""
        order, stride = self._chronology
        first, ids = self.pieces.times.min(), worlds * len(self.setup.bodies) + body
        keys = (self.pieces.ids * stride + self.pieces.times - first)[order]
        rows = keys.searchsorted(ids * stride + np.clip(times - first, 0, stride - 1), "right") - 1
        pieces = self.pieces[order[np.maximum(rows, keys.searchsorted(ids * stride)).ravel()]]
        elapsed = np.clip(times.ravel() - pieces.times, 0.0, pieces.durations)
        return along(pieces.paths, elapsed).reshape(*times.shape, 3)

    @cached_property
    def _chronology(self) -> tuple[Ints, float]:
        """The pieces in order of id and then of time, and a time longer than any of them lasts."""
        order = np.argsort(self.pieces.ids, kind="stable")
        return order, self.setup.end - float(self.pieces.times.min()) + 1

    def closest_approach(
        self, body: int, mark: Callable[[Floats], Floats]
    ) -> tuple[Floats, Floats]:
        """(worlds, 3) offsets from a mark, given as a function of time, and when they are least."""
        pieces, worlds = self.pieces_of(body)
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
        for _ in range(4):
            offsets = offsets_at(elapsed)
            velocities = (offsets_at(elapsed + 1e-6) - offsets) / 1e-6
            squares = dot(velocities, velocities)
            curvature = np.maximum(
                squares + dot(offsets, pieces.paths[:, 2]), 0.3 * squares + 1e-12
            )
            elapsed = np.clip(elapsed - dot(offsets, velocities) / curvature, 0.0, pieces.durations)
        offsets = offsets_at(elapsed)
        rows = least_of_each(worlds, norm(offsets), len(self))
        return offsets[rows], (pieces.times + elapsed)[rows]

    def motion(self, world: int, body: int = 0) -> Motion:
        own = world * len(self.setup.bodies) + body
        pieces = self.pieces[
            ((self.pieces.ids == own) & (self.pieces.durations > _SHORTEST_PIECE)).nonzero()[0]
        ]
        impacts = self.impacts[(self.impacts.ids == own).nonzero()[0]]
        # Spin that changes its axis does not add up as a vector, so such pieces are cut finer.
        wobbles = norm(cross(pieces.spins, pieces.twists)) * pieces.durations**3 / 12
        sweeps = norm(pieces.spins) * pieces.durations * (wobbles > 1e-3 * _MOST_WOBBLE)
        counts = np.clip(np.ceil(np.maximum(np.cbrt(wobbles / _MOST_WOBBLE), sweeps / 2)), 1, 200)
        rows, ordinals = ragged_range(counts.astype(np.int64))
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
