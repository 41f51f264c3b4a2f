"""What makes a body one segment of a ragdoll."""

import math
from dataclasses import dataclass, field

from ...audit import audit
from ...maths.vectors import Floats, Ints, Vector
from ...model.anatomy import BodyPart
from ...model.digest import COSMETIC
from ...model.motion import Motion

RATE = 240  # steps a second, at the least; a ragdoll is released on one of them
_GIANT = 4.0  # metres of size


def skin_depth(size: float) -> float:
    return audit.skin_depth(size, _GIANT)


@dataclass(frozen=True, eq=False)
class Muscle:
    """Turns a segment against its parent. Angles are those of `ranges.joint_angles`."""

    joint: int  # the identity of the joint's first end
    on_parent: tuple[float, ...]  # the joint's axes in that end's frame
    times: Floats  # (samples,) seconds
    angles: Floats  # (samples, 3) of the animation
    tones: Floats  # (samples,) from 0, limp, to 1
    strength: float  # N m that hold up what it bears
    inertia: float  # kg m^2 of what it turns
    spread: float  # the share of its greatest torque that bounds its accidents
    reflex: float  # from 0 to 1: how far it leaves the animation, to break a fall
    braced: float  # radians of flexion as it falls
    curled: float  # and as it tumbles


@dataclass(frozen=True, eq=False)
class Segment:
    """The body's own frame is that of its lead bone, whose head is the body's origin."""

    bone: str = field(metadata=COSMETIC)
    triangles: Ints = field(metadata=COSMETIC)  # of its one part, for the overlay
    figure: int  # the identity of the rig
    part: BodyPart
    size: float  # metres, of the whole figure
    animation: Motion  # how the animator moves its centre
    muscle: Muscle | None = None  # None for the hips
    push: Vector = (0.0, 0.0, 0.0)  # m/s that it is given at its release
    waits: bool = False  # whether it follows its animation after its release, until it is hit
    until: float = math.inf  # the second at which the animator has it back
