"""What a system hands to the audit, and the faults that it gets back."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

import numpy as np

from ..geometry.convex import as_box
from ..maths.vectors import Floats, cross, floats, norm, tangents
from ..model.motion import Motion

_DEEPEST = 0.001  # metres
_OF_THICKNESS = 0.25


def allowed_depth(thickness: float) -> float:
    """Returns how far, in metres, a rigid thing may be inside another."""
    return min(_DEEPEST, _OF_THICKNESS * thickness)


@dataclass(frozen=True, eq=False)
class ConvexPiece:
    """The hull of some corners, widened by a disc about its own Z and then by a ball. In metres."""

    centre: Floats  # (3,) inside it, in its subject's frame
    axes: Floats  # (3, 3) its own axes, as columns
    corners: Floats  # (corners, 3) from its centre, along its own axes
    disc_radius: float = 0.0
    ball_radius: float = 0.0
    is_box: bool = False

    @staticmethod
    def around(points: Floats) -> "ConvexPiece":
        box, centre = as_box(points), points.mean(axis=0)
        axes = box[1] if box else np.linalg.eigh(np.cov(points.T))[1]
        return ConvexPiece(centre, axes, (points - centre) @ axes, is_box=box is not None)

    @staticmethod
    def ball(radius: float) -> "ConvexPiece":
        return ConvexPiece(np.zeros(3), np.eye(3), np.zeros((1, 3)), ball_radius=radius)

    @staticmethod
    def rod(
        centre: Floats, axis: Floats, half_length: float, radius: float, has_round_ends: bool
    ) -> "ConvexPiece":
        """Returns a capsule or a cylinder."""
        across = tangents(axis)[0]
        axes = np.column_stack([across, cross(axis, across), axis])
        ends = floats([(0, 0, -half_length), (0, 0, half_length)])
        return ConvexPiece(
            centre, axes, ends, radius * (not has_round_ends), radius * has_round_ends
        )

    @cached_property
    def halves(self) -> Floats:
        """The (3,) half sizes of a box around it, along its own axes."""
        widening = self.ball_radius + self.disc_radius * floats((1, 1, 0))
        return np.abs(self.corners).max(axis=0) + widening

    @cached_property
    def radius(self) -> float:
        return float(np.hypot(norm(self.corners).max(), self.disc_radius)) + self.ball_radius


@dataclass(frozen=True, eq=False)
class Subject:
    """One rigid thing on its finished path."""

    name: str
    motion: Motion
    pieces: tuple[ConvexPiece, ...]  # together they cover it
    tolerance: float  # metres by which it may be inside anything; see `allowed_depth`
    end: float = np.inf  # the second from which it is the animator's again
    ignores: tuple[int, ...] = ()  # indices of colliders that it may go through
    carriers: tuple[int, ...] = ()  # indices of those that it may be inside until it is first clear
    most_lift: float = 0.0  # metres by which it may be moved out of a soft contact
    pinned: tuple[float, ...] = ()  # seconds at which it may not be, because a goal judges it then
    start: float = -np.inf  # the second before which it is not judged

    @cached_property
    def radius(self) -> float:
        return max(float(norm(each.centre)) + each.radius for each in self.pieces)


class FaultKind(Enum):
    """Each has its wording, as in `Shortfall`. `amount` is the frame."""

    PASSES_THROUGH = "passes through '{name}' on frame {amount:.0f}"
    SINKS_IN = "sinks {distance} into '{name}' on frame {amount:.0f}"
    OVERHANGS = "stands on air beside '{name}' on frame {amount:.0f}, and would topple"
    JUMPS = "jumps by {distance} on frame {amount:.0f}"


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    subject: int
    time: float  # seconds
    distance: float = 0.0  # metres
    collider: int | None = None  # the index of what it is in, or else
    partner: int | None = None  # that of the other subject

    def recurs(self, earlier: "Fault") -> bool:
        """Whether it is the same fault with the set as one in another take of the same scene."""
        is_alike = replace(self, time=earlier.time, distance=earlier.distance) == earlier
        return is_alike and self.collider is not None and abs(self.time - earlier.time) < 0.1
