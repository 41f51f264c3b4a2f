"""Releases poured copies in each world of a batch, as its queue finds room for them."""

import numpy as np

from ...core.bodies.pouring.queue import RELEASE_RATE, PourQueue
from ...core.bodies.resampling import PieceFitter
from ...core.bodies.setup import BodySetup
from ...core.maths.vectors import Floats, Ints
from .tuning import Tuning


class Pours:
    """A row is world x bodies + body. Until a copy leaves, its span starts where it ends."""

    def __init__(
        self, setup: BodySetup, tuning: Tuning, spans: Ints, launches: Floats, fitter: PieceFitter
    ) -> None:
        """It fills in the copies' (2, rows) `spans` of steps and their (rows, 13) `launches`."""
        self._tuning, self._spans, self._launches, self._fitter = tuning, spans, launches, fitter
        self._count, self._poured = len(setup.bodies), np.flatnonzero(setup.poured)
        worlds = len(launches) // self._count if len(self._poured) else 0
        self._queues = [PourQueue(setup) for _ in range(worlds)]
        rows = np.resize(setup.poured, len(launches))
        spans[0, rows] = spans[1, rows]

    def update(self, step: int, states: Floats) -> bool:
        """Call before each step. Returns whether any copy is to be released on it."""
        time, any_leaves = step * self._tuning.step, False
        if step % (self._tuning.rate // RELEASE_RATE):
            return False
        for world, queue in enumerate(self._queues):
            if not queue.is_due(time):
                continue
            own = slice(world * self._count, (world + 1) * self._count)
            # A body that has yet to be released is in the way too, as is one that starts just now.
            present = step < self._spans[1, own]
            present[queue.waiting] = False
            bodies, places, velocities = queue.release(time, states[own, :7], present)
            rows = own.start + bodies
            self._spans[0, rows], self._launches[rows, :3] = step, places
            self._launches[rows, 7:10] += velocities
            self._fitter.start(rows, time, self._launches[rows, :7])
            any_leaves |= len(rows) > 0
        return any_leaves

    def links(self) -> list[Ints]:
        """Returns (pairs, 2) rows that join all that had a say in where any copy started."""
        return [
            world * self._count + np.column_stack([bodies[:-1], bodies[1:]])
            for world, queue in enumerate(self._queues)
            for bodies in [np.append(self._poured, np.array(sorted(queue.blockers), np.int64))]
        ]
