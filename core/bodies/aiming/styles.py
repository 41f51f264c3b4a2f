"""What sort of throw each world is, and how far it is from a natural one."""

from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import numpy as np

from ...maths.vectors import Floats, Ints, dot, floats, norm, reject, unit
from ...model.motion import SEEN_BOUNCE
from ..rollouts import Rollouts
from .marks import Course, Finish, middle_of
from .starts import Starts, aim_of, floors_under, unthrown

_LEANING = np.radians(7)  # from the gentlest elevation, beyond which it is a lob or a line drive
_SKIMMING = 0.02  # the share of its speed that may leave the floor, for a roll
_DROPPED = 0.15  # of the speed that would carry it the length of the course
_FALLEN = 0.3  # of the speed that it gains by falling to its mark; any slower is a drop too
_DRIVEN = 0.7  # of the gentlest speed that would fly to its mark; any slower is no line drive
# What each of these adds to a throw's effort, which is otherwise the logarithm of its speed.
_STRAY_BOUNCE, _FULL_SPIN, _ANY_DELAY, _EACH_SECOND, _FULL_REACH = 0.15, 0.3, 0.6, 0.1, 0.3
_MOST_STRAY_BOUNCES = 3


class ThrowStyle(StrEnum):
    """Takes store these."""

    PUTT = "Putt"
    SLIDE = "Slide"
    DROP = "Drop"
    TOSS = "Toss"
    LOB = "Lob"
    LINE_DRIVE = "Line Drive"
    BOUNCE_SHOT = "Bounce Shot"
    BANK_SHOT = "Bank Shot"


STYLES = tuple(ThrowStyle)


@dataclass(frozen=True, eq=False)
class Manner:
    styles: Ints  # (worlds,) into `STYLES`
    efforts: Floats  # (worlds,) a throw that is twice as hard has 0.7 more


# Radians from the gentlest elevation, at which these are unmistakable
_TYPICAL = {ThrowStyle.LOB: 0.26, ThrowStyle.LINE_DRIVE: -0.35}


def manner_of(
    run: Rollouts, index: int, course: Course, starts: Starts, wanted: ThrowStyle | None = None
) -> Manner:
    setup, body, aim = run.setup, run.setup.bodies[index], aim_of(run.setup, index)
    speeds, pull = norm(starts.velocities), max(float(norm(floats(setup.gravity))), 1.0)
    bounces, banks = _on_the_way(run, index, course)
    floors = floors_under(setup, index, starts)
    is_rolled = floors.any(axis=1) & (dot(starts.velocities, floors) <= _SKIMMING * speeds)
    slopes, rises, is_open = np.zeros(len(run)), np.zeros(len(run)), True
    if course.marks:
        chords = middle_of(course.marks[0], starts.times) - starts.places
        slopes, is_open = _elevations(chords, setup.up), course.marks[0].finish == Finish.STOP
        rises = dot(chords, setup.up)
    leaning = _elevations(starts.velocities, setup.up) - (np.pi / 4 + slopes / 2)
    pace = np.sqrt(pull * course.length)
    gentlest = np.sqrt(pull * np.maximum(course.length + rises, 0.0))  # that flies all the way
    falling = np.sqrt(2 * pull * np.maximum(-rises, 0.0))
    cases = {
        ThrowStyle.BANK_SHOT: banks > 0,
        ThrowStyle.PUTT if body.shape.is_sphere else ThrowStyle.SLIDE: is_rolled,
        ThrowStyle.DROP: speeds < np.maximum(_DROPPED * pace, _FALLEN * falling),
        ThrowStyle.BOUNCE_SHOT: (bounces > 0) & (not is_open),
        ThrowStyle.LOB: leaning > _LEANING,
        ThrowStyle.LINE_DRIVE: (leaning < -_LEANING) & (speeds > _DRIVEN * gentlest),
    }
    numbers = [STYLES.index(each) for each in cases]
    styles = np.select(list(cases.values()), numbers, STYLES.index(ThrowStyle.TOSS))

    delays = starts.times - body.release
    home = unthrown(setup, index, np.searchsorted(aim.delays, delays - 1e-9) + (delays > 0))
    efforts = np.log(speeds + _DROPPED * pace)
    efforts += _STRAY_BOUNCE * np.minimum(bounces + banks, _MOST_STRAY_BOUNCES)
    efforts += _FULL_SPIN * norm(starts.spins - home.spins) / max(aim.spin, 1.0)
    efforts += _ANY_DELAY * (delays > 0) + _EACH_SECOND * delays
    efforts += _FULL_REACH * norm(starts.places - home.places) / max(aim.reach, body.radius)
    if wanted in _TYPICAL:
        efforts += 3 * np.abs(leaning - _TYPICAL[wanted])
    return Manner(styles, efforts)


def _elevations(vectors: Floats, up: Floats) -> Floats:
    return np.arcsin(np.clip(dot(unit(vectors), up), -1, 1))


def _on_the_way(run: Rollouts, index: int, course: Course) -> tuple[Ints, Ints]:
    """Returns the bounces of each world before its first mark: those not on walls, and those on them."""
    if not course.marks:
        return np.zeros(len(run), dtype=np.int64), np.zeros(len(run), dtype=np.int64)
    mark, radius = course.marks[0], run.setup.bodies[index].radius
    arrivals = np.full(len(run), mark.time or 0.0)
    if mark.time is None:
        arrivals = run.closest_approach(index, partial(middle_of, mark))[1]
    impacts, worlds = run.impacts_of(index)
    if mark.finish == Finish.PASS and mark.spots is not None:  # a blow on any of a crowd arrives
        is_blow = impacts.triangles < 0
        arrivals = arrivals.copy()
        np.minimum.at(arrivals, worlds[is_blow], impacts.times[is_blow])
    rows = (impacts.times < arrivals[worlds] - 1e-3) & (impacts.speeds >= SEEN_BOUNCE)
    impacts, worlds = impacts.where(rows), worlds[rows]
    on_wall = np.zeros(len(worlds), dtype=bool)
    for wall in course.walls:
        is_flush = np.abs(dot(impacts.points - wall.point, wall.normal)) < radius
        on_wall |= is_flush & (dot(impacts.normals, wall.normal) > 0.95)
    away = norm(reject(impacts.points - middle_of(mark, impacts.times), run.setup.up))
    is_stray = ~on_wall & (away > min(3 * radius, 0.2 * course.length))  # a rim is no bounce
    bounces, banks = (np.bincount(worlds[each], minlength=len(run)) for each in (is_stray, on_wall))
    return bounces, banks
