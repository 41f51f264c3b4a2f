"""Which bodies could come to touch which, in takes near the one in hand.

It only decides what is searched together. A run of all the bodies still confirms the answer.
"""

import numpy as np

from ..maths.vectors import Bools, Ints, norm
from .rollouts import Rollouts

FEW = 24  # bodies; so few are all taken to be within reach of each other
_ROOM = 2.0  # radii by which any body may stray
_STRAYING = 0.5  # of the extent of its path, by which one that moves may stray further
_SPREADING = 2.0  # seconds for which a change of its throw is taken to act


class Reach:
    """The box around each body's path in a run's first world, widened by how far it might stray."""

    def __init__(self, run: Rollouts) -> None:
        setup, count = run.setup, len(run.setup.bodies)
        own = run.pieces.ids < count
        bodies, places = run.pieces.ids[own], run.pieces.paths[own, 0]
        low, high = run.positions[0].copy(), run.positions[0].copy()
        np.minimum.at(low, bodies, places)
        np.maximum.at(high, bodies, places)
        spreads = setup.shared_throws.velocity_spreads * setup.variability
        room = _ROOM * setup.column("radius") + _STRAYING * norm(high - low) + _SPREADING * spreads
        self._low, self._high = low - room[:, None], high + room[:, None]
        islands, self._starts = run.islands(0), setup.column("position")
        is_alone = np.bincount(islands)[islands] == 1
        self._idle = np.flatnonzero(is_alone & (norm(high - low) < setup.column("radius")))

    def of(self, body: int) -> Bools:
        """Returns a (bodies,) mask of those that one could meet."""
        overlaps = (self._low <= self._high[body]) & (self._high >= self._low[body])
        return overlaps.all(axis=1) | (len(overlaps) <= FEW)

    def could_strike(self, body: int) -> Ints:
        """Returns those that could move a body that waits to be hit.

        The nearest few that lie alone count wherever they are, since they may yet be thrown.
        """
        distances = norm(self._starts[self._idle] - self._starts[body])
        nearest = self._idle[np.argsort(distances, kind="stable")[:FEW]]
        return np.union1d(np.flatnonzero(self.of(body)), nearest)
