"""A hopper's surface, and the bones that the bake moves, as the animator has them.

Places are in the object's own coordinates and units. "At the start" is the pose that it stands in.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..audit.skin_pieces import corners_of, merged
from ..maths.vectors import Bools, Floats, Ints, at_index
from ..model.digest import compared_fields, digest
from .leg_ik import Leg


@dataclass(frozen=True, eq=False)
class Limb:
    joints: tuple[int, ...]  # of the thigh, the shin and any foot
    leg: Leg  # at the start
    scales: bool = True  # its foot is scaled, to undo the body's squash


@dataclass(frozen=True, eq=False)
class Appendage:
    """A tail, an ear or a head."""

    joints: tuple[int, ...]  # from its root outwards
    tips: Floats  # (joints, 3) the middle of the skin that each carries, at the start
    swing: float  # radians by which the whole of it bends in a hard hop
    tempo: float  # its frequency, over that of the leg spring
    damping: float  # ratio


@dataclass(frozen=True, eq=False)
class Arm:
    """The jointed stem of something that is rooted at its base, such as a desk lamp."""

    joints: tuple[int, ...]  # from the base upwards
    points: Floats  # (links + 1, 3) the ends of its links, at the start; a further joint is a head
    hinge: Floats  # (3,) the axis that it folds about


@dataclass(frozen=True, eq=False)
class Rig:
    """A joint is a bone that the bake keys. Each is listed after its parent."""

    parents: Ints  # (joints,) the nearest joint above each, or -1
    poses: Floats  # (times, joints, 4, 4)
    mounts: Floats  # (times, joints, 4, 4) what its channels start from, in its parent's frame
    weights: Floats  # (points, joints); what is left of 1 goes with the object
    limbs: tuple[Limb, ...] = ()
    followers: tuple[Appendage, ...] = ()
    arm: Arm | None = None

    @cached_property
    def carries(self) -> Bools:
        """Whether each of (joints, joints) is the other, or is above it."""
        carries = np.eye(len(self.parents), dtype=bool)
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                carries[:, joint] |= carries[:, parent]
        return carries


@dataclass(frozen=True, eq=False)
class Skin:
    times: Floats  # (times,) seconds from its start on; only one if the animator moves nothing
    points: Floats  # (times, points, 3) the outermost of each piece
    pieces: Ints  # (pieces, corners) the points whose hull each is
    scale: Floats  # (3, 3) from its own coordinates to metres in its turned frame
    rig: Rig | None = None

    @cached_property
    def signature(self) -> str:
        return digest(compared_fields(self))

    def sampled(self, values: Floats, times: Floats) -> Floats:
        """Returns (times, ...) of any of its arrays that has a row for each of its own times."""
        if len(values) == 1:
            return np.broadcast_to(values, (len(times), *values.shape[1:]))
        return at_index(values, np.interp(times, self.times, np.arange(len(values))))

    @staticmethod
    def rigid(vertices: Floats, triangles: Ints, scale: Floats) -> "Skin":
        """Returns a mesh as eight wedges about its middle, which leave most hollows open."""
        middle = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        kept, pieces = wedges_of(vertices, triangles)
        pieces = np.column_stack([pieces, np.full(len(pieces), len(kept))])
        return Skin(np.zeros(1), np.vstack([vertices[kept], middle])[None], pieces, scale)

    @staticmethod
    def of_parts(times: Floats, parts: list[Floats], scale: Floats) -> "Skin":
        """Returns (times, points, 3) of each of some parts that move, as a convex piece for each."""
        points, ends = np.concatenate(parts, axis=1), np.cumsum([e.shape[1] for e in parts])
        groups = np.split(np.arange(ends[-1]), ends[:-1])
        kept, pieces = corners_of(points[0], merged(points[0], groups))
        return Skin(times, points[:, kept], pieces, scale)


def wedges_of(vertices: Floats, triangles: Ints) -> tuple[Ints, Ints]:
    """As `corners_of`, for the faces in each octant about a mesh's middle."""
    middle = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    octants = (vertices[triangles].mean(axis=1) > middle) @ (1, 2, 4)
    groups = [np.unique(triangles[octants == each]) for each in np.unique(octants)]
    return corners_of(vertices, groups or [np.arange(len(vertices))])
