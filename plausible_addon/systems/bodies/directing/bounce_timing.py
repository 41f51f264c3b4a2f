"""Puts one of a body's bounces on a frame, which leaves a Bounce on Frame goal."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from .....core.bodies.cures import release_cures
from .....core.bodies.directing.apexes import bounces_of
from .....core.bodies.directing.releasing import released_in_time, with_same_releases
from .....core.errors import PlausibleError, require
from .....core.maths.vectors import Floats
from .....core.model.take import Take
from .....core.work import Work
from ....host.props import settings_of
from ....rapier import engine_factory
from ....scene.shot import Shot
from ....scene.timing import read_clock
from ....settings.roles import unlocked
from ....storage.store import stored_takes
from ....verbs.jobs import Job, commit, current_take, job_of
from ....verbs.searching import search
from ....verbs.solving import settle, warnings_for
from .offering import takes_notes

_ON_ITS_FRAME = 0.2  # frames within which the goal is met as it is


class TimedBounce(NamedTuple):
    """A bounce of an object's last throw."""

    number: int  # from 1
    frame: float
    point: Floats  # of contact, in metres
    goal: int | None  # the index of the goal that times it


def timed_bounces(scene: Scene, obj: Object, take: Take, member: int) -> list[TimedBounce]:
    motion, goals = take.motions[member], _goals_by_bounce(obj)
    times, events = bounces_of(motion)[0], motion.events
    points = dict(zip(events.times.tolist(), events.points, strict=True))
    frames = read_clock(scene).frames(times).tolist()
    return [
        TimedBounce(number, frame, points[time], goals.get(number))
        for number, (time, frame) in enumerate(zip(times.tolist(), frames, strict=True), 1)
    ]


def time_bounce(scene: Scene, obj: Object, number: int, frame: int) -> Work[list[str]]:
    """The goal stays if it is missed, so that the cure can be offered."""
    require(
        takes_notes(scene, obj), f"'{obj.name}' is not a thrown body, so it has no bounce to time."
    )
    goals, index = settings_of(unlocked(obj)).goals, _goals_by_bounce(obj).get(number)
    require(
        frame >= _last_throw(obj),
        f"Frame {frame} is before the last throw of '{obj.name}'. Choose a later one.",
    )
    before = yield from job_of(Shot(scene), obj)
    take, window = (yield from current_take(before)), settings_of(obj).body.release_window
    with ExitStack() as undo:
        if index is None:
            goal: Any = goals.add()
            undo.callback(goals.remove, len(goals) - 1)
            goal.kind, goal.count = "IMPACT", number
        else:
            goal = goals[index]
            undo.callback(setattr, goal, "frame", goal.frame)
        goal.frame = frame
        warnings = yield from _by_release(scene, obj, before, take, number, frame)
        if warnings is None:
            warnings = yield from settle(Shot(scene), {obj})
        undo.pop_all()
    return warnings + _release_notes(scene, obj, window)


def _by_release(
    scene: Scene, obj: Object, before: Job, take: Take, number: int, frame: int
) -> Work[list[str] | None]:
    """Moves the whole take in time, with more Give or Take if it needs that.

    Returns None, with nothing changed, unless all the goals are then met.
    """
    member, setup, body = before.indices_of(obj)[-1], before.setup, settings_of(obj).body
    motion, window = take.motions[member], body.release_window
    times = bounces_of(motion)[0]
    if number > len(times) or not setup.variability:
        return None
    shift = setup.clock.second(frame) - times[number - 1]
    if abs(frame - setup.clock.frame(times[number - 1])) < _ON_ITS_FRAME:
        return None
    delay = motion.start + shift - setup.bodies[member].release
    with ExitStack() as undo:
        undo.callback(setattr, body, "release_window", window)
        if abs(delay) > setup.bodies[member].release_window * min(setup.variability, 1.0):
            for cure in release_cures(setup, member, delay):
                body.release_window = cure.value
        if body.release_window == window:  # any solve tries the release first
            return None
        shot = Shot(scene)
        try:
            job = yield from job_of(shot, obj)
        except PlausibleError:  # such as a joint that allows no Give or Take
            return None
        if job.members != before.members:
            return None
        start = with_same_releases(take.variations, setup, job.setup)
        found = yield from search(partial(released_in_time, job.setup, start, engine_factory()))
        if found is None:
            return None
        solved = yield from job.solve(replace(take, variations=found))
        if solved.misses:
            return None
        warnings = yield from warnings_for(shot, [(job, solved)])
        undo.pop_all()
    return commit(shot, [(job, solved)]) + warnings


def _release_notes(scene: Scene, obj: Object, old_window: float) -> list[str]:
    """Returns a sentence if Give or Take has been raised, or the shot now opens in mid-flight."""
    stored, window = stored_takes(scene)[obj], settings_of(obj).body.release_window
    release = read_clock(scene).frame(stored.take.motions[stored.indices_of(obj)[-1]].start)
    is_early = bool(window) and round(release, 1) < scene.frame_start
    note = f"'{obj.name}' is now released on frame {release:.1f}"
    note += ", before the shot starts." if is_early else "."
    if window != old_window:
        return [
            f"{note} All its bounces have moved, and its Give or Take was raised to {window:g}."
        ]
    return [note] * is_early


def _last_throw(obj: Object) -> float:
    """The frame from which a goal is about its last throw."""
    throws = settings_of(obj).body.throws
    return throws[-1].release_frame if throws else -float("inf")


def _goals_by_bounce(obj: Object) -> dict[int, int]:
    goals, since = enumerate(settings_of(obj).goals), _last_throw(obj)
    return {e.count: index for index, e in goals if e.kind == "IMPACT" and e.frame >= since}
