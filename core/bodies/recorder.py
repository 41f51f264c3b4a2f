"""What a stepper writes down as it goes. Ids are world x bodies + body."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..maths.rows import Rows
from ..maths.vectors import Floats, Ints, Keys


@dataclass(frozen=True, eq=False)
class Pieces(Rows):
    """Stretches of constant acceleration."""

    ids: Ints
    times: Floats  # seconds at which each starts
    durations: Floats
    paths: Floats  # (pieces, 3, 3): position, velocity and acceleration
    spins: Floats  # (pieces, 3), rad/s
    twists: Floats  # (pieces, 3) angular accelerations
    support_triangles: Ints  # the triangle that bears it, or -1


@dataclass(frozen=True, eq=False)
class Impacts(Rows):
    ids: Ints
    times: Floats
    points: Floats  # (impacts, 3)
    normals: Floats  # (impacts, 3) of the true surface, towards the body
    speeds: Floats  # m/s of approach
    partners: Ints  # a collider's index, or the number of colliders plus a body's
    triangles: Ints  # -1 on another body
    addresses: Keys  # of its tilt
    cones: Floats  # radians by which tilt could turn the rebound


@dataclass(frozen=True, eq=False)
class UsedVariations(Rows):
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
        self.frames: list[Floats] = []  # (pieces, 3, 3) axes of hulls at the start of each
        self.impacts = [Impacts(ids, times, vectors, vectors, times, ids, ids, keys, times)]
        self.uses = [UsedVariations(ids, times, keys, vectors)]
        self.meetings = [np.zeros((0, 2), dtype=np.int64)]  # ids that touched, however gently
        self.leaning = [ids]  # ids of bodies that another bears at the start or at the end
        self.unphysical = [ids]  # ids of bodies that did what only a camera could excuse

    def adopt(self, other: "Recorder", ids: Ints, partners: Ints) -> None:
        """Takes in another's records, with the new number for each of its ids and partners.

        An id that becomes -1 is left out.
        """

        def kept(table: Any) -> Any:
            return replace(table, ids=ids[table.ids]).where(ids[table.ids] >= 0)

        pieces, impacts = Pieces.join(other.pieces), kept(Impacts.join(other.impacts))
        frames = np.concatenate(other.frames or [np.tile(np.eye(3), (len(pieces), 1, 1))])
        self.pieces.append(kept(pieces))
        self.frames.append(frames[ids[pieces.ids] >= 0])
        self.impacts.append(replace(impacts, partners=partners[impacts.partners]))
        self.uses.append(kept(UsedVariations.join(other.uses)))
        meetings = ids[np.concatenate(other.meetings)]
        unphysical = ids[np.concatenate(other.unphysical)]
        self.meetings.append(meetings[meetings[:, 0] >= 0])
        self.unphysical.append(unphysical[unphysical >= 0])
