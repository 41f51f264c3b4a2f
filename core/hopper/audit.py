"""Puts a hopper's take through the audit, against the set and against other hoppers."""

from dataclasses import replace

import numpy as np

from ..audit.deforming import DeformingSubject, faults_in_set, first_overlap
from ..audit.subjects import Fault
from ..geometry.scenery import Scenery
from ..maths.chunks import slices
from ..maths.vectors import Floats, norm
from ..model.clock import Clock
from ..model.miss import FAULT, Miss, Shortfall
from ..model.take import Take
from ..work import Work
from .posing import PosedHops
from .records import HopRecord
from .setup import HopSetup
from .soles import allowed_depth

_MOST_STRETCH = 1.6  # of its radius at rest, in any pose
_AT_ONCE = 256  # moments
_CURE = "Move its marks or that out of its way, or press New Take"


def radius_of(performance: PosedHops) -> float:
    """Returns the metres from its centre to the furthest of its skin, as the animator poses it."""
    skin = performance.skin
    return float(norm(skin.points @ skin.scale.T - performance.take.pivot(0)).max())


def fault_in_set(setup: HopSetup, take: Take, scenery: Scenery) -> Work[Fault | None]:
    """Returns the first, on any frame."""
    performance, times = (
        PosedHops(take, setup.surface),
        _frames(setup.clock, setup.start, setup.end),
    )
    if len(performance.skin.times) == 1 and not scenery.moves:
        times = _while_stirring(performance, times)
    depth = allowed_depth(performance.skin)
    for rows in slices(len(times), _AT_ONCE):
        some = times[max(rows.start - 1, 0) : rows.stop]
        subject = DeformingSubject(some, performance.points(some), performance.skin.pieces, depth)
        if faults := list(faults_in_set(subject, scenery)):
            return min(faults, key=lambda each: each.time)
        yield rows.stop / len(times)
    return None


def fault_between(
    setup: HopSetup, first: PosedHops, second: PosedHops, share: float = 1.0
) -> Work[Fault | None]:
    """Returns where two are first deeper in each other than a share of what is allowed.

    They can pass through each other between frames, so they are also checked in between.
    """
    motions = first.take.motions[0], second.take.motions[0]
    frames = _frames(setup.clock, min(each.start for each in motions), setup.end)
    radii = radius_of(first), radius_of(second)
    apart = motions[0].positions_at(frames) - motions[1].positions_at(frames)
    strides = np.append(norm(np.diff(apart, axis=0)), 0.0)
    near = norm(apart) - strides < _MOST_STRETCH * sum(radii)
    if not near.any():
        return None
    steps = np.clip(np.ceil(strides / (0.3 * min(radii))), 1, 16)
    places = [np.arange(count) / count + row for row, count in enumerate(steps) if near[row]]
    times = np.interp(np.concatenate(places), np.arange(len(frames)), frames)
    for rows in slices(len(times), _AT_ONCE // 4):
        if (fault := _overlap_at(times[rows], first, second, share)) is not None:
            return fault
        yield rows.stop / len(times)
    return None


def is_in_at(time: float, first: PosedHops, second: PosedHops, share: float) -> bool:
    return _overlap_at(np.array([time]), first, second, share) is not None


def _overlap_at(times: Floats, first: PosedHops, second: PosedHops, share: float) -> Fault | None:
    return first_overlap(*(
        DeformingSubject(times, e.points(times), e.skin.pieces, share * allowed_depth(e.skin))
        for e in (first, second)
    ))  # fmt: skip


def with_fault(take: Take, clock: Clock, fault: Fault, name: str, advice: str = _CURE) -> Take:
    frame = float(np.ceil(clock.frame(fault.time) - 1e-3)) + 0.0
    shortfall = Shortfall(fault.kind.value, float(fault.distance), amount=frame, name=name)
    return replace(take, misses=(*take.misses, Miss(0, FAULT, shortfall, advice)))


def reviewed(setup: HopSetup, take: Take) -> Work[Take]:
    """Returns a take from before the audit as it is, or with a miss for its first fault."""
    scenery, advice = Scenery(setup.colliders), "Press New Take"
    if setup.colliders and (fault := (yield from fault_in_set(setup, take, scenery))):
        assert fault.collider is not None
        return with_fault(take, setup.clock, fault, setup.colliders[fault.collider].name, advice)
    for other in setup.settled:
        pair = PosedHops(take, setup.surface), PosedHops(other.take, other.skin)
        if fault := (yield from fault_between(setup, *pair)):
            return with_fault(take, setup.clock, fault, other.name, advice)
    return take


def _frames(clock: Clock, start: float, end: float) -> Floats:
    first, last = clock.frames([start, end])
    return clock.seconds(np.arange(np.ceil(first - 1e-4), last + 1e-4))


def _while_stirring(performance: PosedHops, times: Floats) -> Floats:
    """Leaves out the frames on which it has long been sitting still."""
    take, rig = performance.take, performance.skin.rig
    moves = norm(np.diff(take.motions[0].positions_at(times), axis=0, prepend=np.inf)) > 1e-9
    swinging = 3 * (HopRecord.of(take).period or 0.0) if rig and rig.followers else 0.0
    return times[times - np.maximum.accumulate(np.where(moves, times, -np.inf)) <= swinging]
