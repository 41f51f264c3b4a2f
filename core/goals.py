"""What must hold in a take, and how it is reported when it does not."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from .digest import COSMETIC
from .errors import require
from .motion import Motion
from .vectors import Floats, Vector, dot, floats, unit


class GoalKind(StrEnum):
    REST = "REST"
    PASS = "PASS"
    AVOID = "AVOID"
    FACE_UP = "FACE_UP"
    STATE = "STATE"
    TOUCH = "TOUCH"
    NEVER_TOUCH = "NEVER_TOUCH"
    BOUNCES = "BOUNCES"
    HEADING = "HEADING"
    BACKFLIP = "BACKFLIP"
    FRONT_FLIP = "FRONT_FLIP"
    LAND = "LAND"
    DIVE = "DIVE"


@dataclass(frozen=True, eq=False)
class Goal:
    kind: GoalKind
    target: Motion | None = None  # the mark, which may move
    tolerance: float = 0.01  # metres
    time: float | None = None  # seconds; None for any time, or for REST by the end
    stop_on_time: bool = False  # REST: stop at `time`, not merely by it
    axis: Vector = (0.0, 0.0, 1.0)  # FACE_UP, HEADING: a direction in the object's own frame
    angle: float = 0.1  # HEADING: radians by which `axis` may miss the direction of the mark
    travel: Vector | None = None  # PASS: the way that it must be going, within `angle`
    state: str = ""  # STATE
    collider: int = 0  # TOUCH, NEVER_TOUCH: the other object's identity; BOUNCES: count until it
    count: int = 0  # BOUNCES, BACKFLIP, FRONT_FLIP
    slack: float = 1 / 60  # seconds either way within which something happens "on" its frame
    number: int | None = field(default=None, metadata=COSMETIC)  # among its object's goals
    label: str = field(default="its goal", metadata=COSMETIC)  # such as "Rest at 'Cup'"

    def __post_init__(self) -> None:
        require(self.tolerance >= 0, f"The tolerance of {self.label} must not be negative.")

    @staticmethod
    def rest(place: ArrayLike, tolerance: float = 0.01, time: float | None = None) -> "Goal":
        return Goal(GoalKind.REST, Motion.still(place), tolerance, time, label="Rest at its mark")

    @property
    def direction(self) -> Floats:
        return unit(floats(self.axis))

    def place(self, times: ArrayLike) -> Floats:
        """Where the mark is at each time."""
        assert self.target is not None
        return self.target.positions_at(times)


@dataclass(frozen=True)
class Miss:
    """A goal that a take does not meet."""

    member: int  # which of the take's objects
    goal: int  # which of that object's goals, or -1 for something that the system itself needs
    problem: str  # such as "stops 12 cm from the mark"
    advice: str  # such as "Raise Variability"


def rest_offsets(centres: Floats, marks: Floats, up: Floats, size: float) -> tuple[Floats, Floats]:
    """REST's two measures: the offset across gravity, and the height beyond the body's size."""
    offsets = centres - marks
    heights = dot(offsets, up)
    return offsets - heights[..., None] * up, np.maximum(np.abs(heights) - size, 0.0)


def length_text(metres: float) -> str:
    if metres < 0.01:
        return f"{metres * 1000:.1f} mm"
    return f"{metres * 100:.1f} cm" if metres < 1 else f"{metres:.2f} m"
