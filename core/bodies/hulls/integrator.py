"""Moves bodies through their steps, and writes those down."""

from dataclasses import replace

import numpy as np

from ...maths.vectors import Floats, Ints
from ..recorder import Pieces
from ..sampler import AccidentSampler
from .rotation import Tumble, matrices_of
from .state import PaddedShapes, RigidStates, applied


def moved(rigids: RigidStates, velocities: Floats, pulls: Floats, durations: Floats) -> RigidStates:
    """Returns the states with later times and poses, from (rigids, 6) velocities."""
    spans = durations[:, None]
    return replace(
        rigids,
        times=rigids.times + durations,
        positions=rigids.positions + spans * (velocities[:, :3] + 0.5 * spans * pulls),
        frames=matrices_of(spans * velocities[:, 3:]) @ rigids.frames,
    )


class Integrator:
    """A rest is one piece, however many steps it lasts, and is written down when it ends."""

    def __init__(self, sampler: AccidentSampler, shapes: PaddedShapes) -> None:
        self.recorder, self.shapes = sampler.recorder, shapes
        # For each id, the second since which it has not moved, or infinity
        self.rest_times = np.full(len(sampler.worlds) * len(shapes.radii), np.inf)

    def advance(
        self, rigids: RigidStates, velocities: Floats, pulls: Floats, durations: Floats
    ) -> None:
        """They go at the (rigids, 6) velocities. Their own are what they will carry on with."""
        moving, since = velocities.any(axis=1) | pulls.any(axis=1), self.rest_times[rigids.ids]
        if len(stirred := (moving & np.isfinite(since)).nonzero()[0]):
            self.record_rests(rigids[stirred])
        self.rest_times[rigids.ids] = np.where(moving, np.inf, np.minimum(since, rigids.times))
        paths, spins = (
            np.stack([rigids.positions, velocities[:, :3], pulls], axis=1),
            velocities[:, 3:],
        )
        supports = rigids.support_triangles
        pieces = Pieces(rigids.ids, rigids.times, durations, paths, spins, 0 * spins, supports)
        self._record(pieces, rigids.frames, None if moving.all() else np.flatnonzero(moving))

        after = moved(rigids, velocities, pulls, durations)
        rigids.velocities[:, :3] += durations[:, None] * pulls
        if len(rows := (self.shapes.tumbles[rigids.bodies] & moving).nonzero()[0]):
            spins = rigids.velocities[rows, 3:]
            tumble = Tumble(self.shapes, rigids.bodies[rows], rigids.frames[rows], spins)
            rigids.velocities[rows, 3:] = applied(
                after.frames[rows], tumble.own_spins(durations[rows])
            )
        rigids.times, rigids.positions, rigids.frames = after.times, after.positions, after.frames
        rigids.support_triangles = np.where(moving, -1, supports)

    def record_rests(self, rigids: RigidStates) -> None:
        since, paths = self.rest_times[rigids.ids], np.zeros((len(rigids), 3, 3))
        paths[:, 0], nothing = rigids.positions, paths[:, 1]
        rests = Pieces(
            rigids.ids,
            since,
            rigids.times - since,
            paths,
            nothing,
            nothing,
            rigids.support_triangles,
        )
        self._record(rests, rigids.frames, np.flatnonzero(np.isfinite(since)))

    def _record(self, pieces: Pieces, frames: Floats, rows: Ints | None) -> None:
        self.recorder.pieces.append(pieces if rows is None else pieces[rows])
        self.recorder.frames.append(frames if rows is None else frames[rows])
