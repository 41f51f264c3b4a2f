"""From `body.aim` and `body.limits` to an `Aim`."""

from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ....core.bodies.aiming.limits import Aim
from ....core.maths import rotations
from ....core.maths.vectors import Floats, cross, floats
from ...host.props import settings_of
from ...scene import reading
from ...scene.shot import Shot
from .throws import Throw


def aim_implied(scene: Scene, obj: Object, kind: str) -> dict[str, object]:
    """A mere drop reaches few poses. With other bodies about, one of them may be meant to hit it."""
    body = settings_of(obj).body
    is_dropped = body.aim == "NONE" and not (any(body.velocity) or reading.may_move(obj))
    if kind != "POSE" or not is_dropped:
        return {}
    is_alone = sum(settings_of(each).role == "BODY" for each in scene.objects) == 1
    return {"aim": "START"} if is_alone else {}


def is_thrown_at(obj: Object, other: Object) -> bool:
    """Whether one body's throw is found for the goals of another, which waits for it."""
    own, theirs = settings_of(obj).body, settings_of(other).body
    return own.aim != "NONE" and theirs.aim == "NONE" and not any(theirs.velocity)


def read_limits(obj: Object, throws: list[Throw]) -> Aim:
    """Returns the limits of velocity and spin. Several throws share one spin, which so stays."""
    limits = settings_of(obj).body.limits
    return Aim(limits.speed, limits.spin * (len(throws) == 1))


def read_aim(
    shot: Shot, obj: Object, throws: list[Throw], throw: Throw, pivot: Floats
) -> Aim | None:
    body, choice = settings_of(obj).body, shot.setting(obj, "body.aim")
    if choice == "NONE" or body.arranged:
        return None
    last = int((throw.end or shot.last_frame) - body.release_window) - 1
    frames = range(throw.release + 1, min(throw.release + body.limits.delay, last) + 1)
    release = shot.clock.second(throw.release)
    delays = tuple(shot.clock.second(each) - release for each in frames)
    aim = replace(read_limits(obj, throws), delays=delays)
    if reading.may_move(obj):  # it would jump out of the hand, if it started anywhere else
        held = [_held(shot, obj, throw, pivot, each) for each in frames]
        return replace(aim, held=floats(held).reshape(-1, 13))
    is_free = choice == "START" and len(throws) == 1 and throw.end is None
    return replace(aim, reach=body.limits.reach, turns=True) if is_free else aim


def _held(shot: Shot, obj: Object, throw: Throw, pivot: Floats, frame: int) -> Floats:
    origin, orientation, velocity, spin = shot.launch(obj, frame)
    arm = rotations.rotate(orientation, pivot)
    velocity = velocity + cross(spin, arm) + throw.velocity * shot.unit
    return np.hstack([origin + arm, orientation, velocity, spin + shot.setting(obj, "body.spin")])
