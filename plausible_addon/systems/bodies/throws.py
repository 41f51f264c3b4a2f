"""A body's throws: the stretches of a shot in which the take moves it, and not the animator."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ....core.errors import require
from ....core.goals.goal import Goal
from ....core.maths import rotations
from ....core.maths.vectors import Floats, floats
from ....core.model.motion import Motion
from ...host.props import settings_of
from ...scene.shot import Shot


@dataclass(frozen=True, eq=False)
class Throw:
    number: int
    release: int  # a frame, as are `end` and `eased`
    end: int | None  # None if it is never handed back
    eased: float  # when the animator has it altogether
    velocity: Floats  # (3,) Blender units a second
    is_last: bool


def throws_of(shot: Shot, obj: Object) -> list[Throw]:
    body = settings_of(obj).body
    items = [body, *body.throws]
    releases = [each.release_frame for each in items]
    releases[0] = body.first_release(shot.first_frame)
    throws = []
    for number, (item, release) in enumerate(zip(items, releases, strict=True)):
        is_last = number == len(items) - 1
        free_until = np.inf if is_last else releases[number + 1] - body.release_window - 0.5
        require(
            is_last or (item.use_end_frame and item.end_frame < free_until),
            f"'{obj.name}' is thrown again before it is back in your hands. "
            "Hand it back on an earlier frame, or remove the later throw.",
        )
        end = item.end_frame if item.use_end_frame and item.end_frame <= shot.last_frame else None
        eased = min(item.end_frame + body.ease_frames, free_until)
        velocity = item.velocity if number else shot.setting(obj, "body.velocity")
        throws.append(Throw(number, release, end, eased, floats(velocity), is_last))
    return throws


def goals_of(shot: Shot, obj: Object, throws: list[Throw], throw: Throw) -> tuple[Goal, ...]:
    """Returns the goals of one throw.

    A goal with a frame is for the throw that is under way. One without is for the last throw, unless
    it forbids something, which it does in all of them.
    """
    releases, goals = [shot.clock.second(each.release) for each in throws[1:]], []
    for goal in shot.goals(obj):
        if goal.time is not None:
            own = throw.number == np.searchsorted(releases, goal.time, "right")
        else:
            own = throw.is_last or goal.kind.traits.forbids
        if own:
            by_the_end = goal.kind.traits.is_ending and goal.time is None
            goals.append(replace(goal, time=shot.end, by_the_end=True) if by_the_end else goal)
    return tuple(goals)


def animated_motion(shot: Shot, obj: Object, pivot: Floats, first: float, last: float) -> Motion:
    """How the animator moves its centre between two frames."""
    frames = np.linspace(first, last, int(np.ceil(4 * (last - first))) + 1)
    source = shot.source(obj, frames.tolist())
    centres = source.positions + rotations.rotate(source.orientations, pivot)
    return Motion.through(shot.clock.seconds(frames).round(9), centres, source.orientations)
