"""What a puppet's take keeps beside the motion of its centre of mass."""

from dataclasses import dataclass

from ..maths.vectors import Array, Floats
from ..model.records import Record
from .plane import Points


@dataclass(frozen=True, eq=False)
class PoseRecord(Record):
    figure: bytes  # its `recipe`
    plane: Floats  # (3, 3) as in `MotionPlane`
    places: Points  # (ticks, links + props) metres: the links' pivots, then the props' centres
    angles: Floats  # (ticks, links + props) radians from the rest pose
    supports: Array  # (ticks,) newtons from the ground and the props
    pressure_centres: Array  # (ticks,) metres: where those act
    outlines: Points  # (props, corners + 1) metres from each centre
    run: Floats  # (keys, 3) as it was simulated, with its accidents and whatever Solve changed


@dataclass(frozen=True, eq=False)
class OutcomeRecord(Record):
    grains: Array  # (grains, 9) as `spray.grains` gives them
    gravity: float  # m/s²
    summary: str  # sentences for the panel
    # Metres by which the bake leaves its skin in the ground. A take from 0.1.0 is not lifted at all.
    give: float | None = None


@dataclass(frozen=True, eq=False)
class ControlChangeRecord(Record):
    origin: str  # a digest of the run that Solve started from; a performed take has none
    change: Floats  # (knots, 2) what it added to the crouch and the lean
    speed: float | None = None  # m/s as it sets off, if Solve changed that

    @property
    def is_any(self) -> bool:
        return bool(self.change.any()) or self.speed is not None
