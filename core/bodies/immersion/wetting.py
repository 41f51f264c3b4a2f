"""When a body of some rollouts is in water, and how often it skips."""

from dataclasses import dataclass

import numpy as np

from ...maths.rows import Rows
from ...maths.vectors import Bools, Floats, Ints, dot, norm, reject
from ..rollouts import Rollouts
from .reach import NEAR, WaterReach

_SHORTEST_HOP = 0.04  # seconds out of the water; less is a stone that ploughs along
_TOUCHING = 0.006  # radii above the surface, from which a flat bottom starts to feel it
_SKIMMING = 1.5  # the least Froude number of a skip, by its radius


@dataclass(frozen=True, eq=False)
class Wetting(Rows):
    """The start and the middle of each piece of one body's motion, in order of world and time."""

    worlds: Ints
    times: Floats
    ends: Floats  # of the half of a piece that each stands for
    waters: Ints  # the one that it touches, or -1
    is_skimming: Bools  # whether it goes fast, and more along than up or down

    @staticmethod
    def of(run: Rollouts, index: int, reach: WaterReach | None = None) -> "Wetting":
        setup, (pieces, worlds) = run.setup, run.pieces_of(index)
        reach = reach or WaterReach(setup)
        order = np.lexsort((pieces.times, worlds))
        pieces, worlds = pieces[order.repeat(2)], worlds[order].repeat(2)
        elapsed = (pieces.durations / 2 * (np.arange(len(pieces)) % 2))[:, None]
        velocities = pieces.paths[:, 1] + elapsed * pieces.paths[:, 2]
        places = pieces.paths[:, 0] + elapsed * (pieces.paths[:, 1] + velocities) / 2
        times, bodies = pieces.times + elapsed[:, 0], np.full(len(pieces), index)
        waters = reach.waters_at(bodies, places)
        rises = reach.rises(waters, places, times)
        rows = np.flatnonzero(
            (waters >= 0) & (dot(places, setup.up) > reach.levels[waters] + rises)
        )
        if len(rows):
            frames = np.tile(np.eye(3), (len(rows), 1, 1))
            if setup.tumbles[index]:
                frames = run.frames_at(index, worlds[rows], times[rows])[0]
            lows, _ = reach.heights(bodies[rows], waters[rows], places[rows], frames)
            waters[rows[lows > rises[rows] + _TOUCHING * setup.bodies[index].radius]] = -1
        slowest = _SKIMMING * np.sqrt(np.linalg.norm(setup.gravity) * setup.bodies[index].radius)
        along, climbs = norm(reject(velocities, setup.up)), np.abs(dot(velocities, setup.up))
        is_skimming = along > np.maximum(climbs, slowest)
        return Wetting(worlds, times, times + pieces.durations / 2, waters, is_skimming)

    def entries(self) -> "Wetting":
        """Returns the first wet moment after each fall or hop, and any start in water."""
        wet = self.where(self.waters >= 0)
        dry_for = wet.times - np.append(-np.inf, wet.ends)[:-1]
        return wet.where((np.diff(wet.worlds, prepend=-1) != 0) | (dry_for >= _SHORTEST_HOP))

    def splashes(self) -> "Wetting":
        """Returns the entries of one world, but for a start in water."""
        entries = self.entries()
        return entries.where(entries.times > self.times.min(initial=np.inf))

    def skips(self) -> "Wetting":
        """Returns the last wet moment before each skip."""
        wet = np.flatnonzero(self.waters >= 0)
        following, later = np.minimum(wet + 1, len(self) - 1), np.append(wet[1:], wet[:1])
        leaves = (self.waters[following] < 0) & (self.worlds[following] == self.worlds[wet])
        comes_back = (self.worlds[later] == self.worlds[wet]) & (later > wet)
        is_brief = comes_back & (self.times[later] - self.ends[wet] < _SHORTEST_HOP)
        return self[wet[leaves & ~is_brief & self.is_skimming[following]]]


def is_ever_wet(run: Rollouts, world: int = 0) -> bool:
    """Whether any body of one world comes to any water."""
    if not run.setup.waters:
        return False
    count, pieces = len(run.setup.bodies), run.pieces
    pieces = pieces.where(pieces.ids // count == world)
    return bool((WaterReach(run.setup).gaps(pieces.ids % count, pieces.paths[:, 0]) < NEAR).any())
