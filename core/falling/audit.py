"""Puts falls through the audit, and turns what it finds into a miss."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..audit.rims import rim_crossings
from ..audit.sheets import SheetSubjects, sheet_faults
from ..audit.subjects import Fault
from ..maths.vectors import floats, norm
from ..model.miss import FAULT, Miss, Shortfall, length_text
from ..model.take import Take
from ..work import Work
from .setup import FallSetup, Releases
from .simulate import Falls

TRIES = 7  # falls of one leaf, after which a fault is reported
DEPTH = 0.001  # metres
MOST_LIFT = 0.25  # of its radius; a greater lift out of the set is a jolt, and is left as a fault
_SURGE = 3.0  # times its speed of fall, by which a flutter may quicken for one step
_CURE = "Release it clear of that, leave it room, or press New Take"
_CROSSING = (
    "{} goes through '{}' between frames {} and {}, with {} of its rim{}. If that shows, press New "
    "Take, or slow it down."
)


class RimCrossing(NamedTuple):
    """Of one leaf, through something thin that it is clear of before and after."""

    time: float  # seconds
    depth: float  # metres
    collider: str


def subjects_of(setup: FallSetup, releases: Releases, falls: Falls) -> SheetSubjects:
    currents = [float(norm(floats(each.current))) for each in setup.waters]
    drivers = setup.wind.top_speed + max(currents, default=0.0)
    drivers += setup.scenery.top_speeds.max(initial=0.0)
    return SheetSubjects(
        falls.timeline.times, falls.positions, falls.orientations, setup.outline.points,
        releases.sizes, releases.times, DEPTH, MOST_LIFT * setup.outline.radius * releases.sizes.max(),
        _SURGE * setup.sheet.speed + drivers,
    )  # fmt: skip


def crossings_of(setup: FallSetup, sheets: SheetSubjects) -> Work[dict[int, RimCrossing]]:
    """Returns the deepest within the shot, for each leaf that has any."""
    found = yield from rim_crossings(sheets, setup.scenery, setup.vertical)
    times = (sheets.times[found.samples - 1] + sheets.times[found.samples]) / 2
    is_shown = (times > 0) & (times < setup.end)
    found, times = found.where(is_shown), times[is_shown]
    return {
        int(found.sheets[e]): RimCrossing(
            times[e], found.depths[e], setup.scenery.colliders[found.colliders[e]].name
        )
        for e in map(int, found.depths.argsort())
    }


def crossing_notes(setup: FallSetup, crossings: dict[int, RimCrossing]) -> tuple[str, ...]:
    """Returns one for the deepest. It is no miss, since no frame shows the leaf in the set."""
    if not crossings:
        return ()
    time, depth, collider = max(crossings.values(), key=lambda each: each.depth)
    frame, more = int(np.floor(setup.clock.frame(time))), len(crossings) - 1
    who = f"'{setup.name}'" if setup.frames is None else f"A leaf of '{setup.name}'"
    others = f", and {more} more with less" if more else ""
    return (_CROSSING.format(who, collider, frame, frame + 1, length_text(depth), others),)


def misses_of(setup: FallSetup, faults: list[Fault]) -> tuple[Miss, ...]:
    """Returns one for the first fault. For a swarm, it says how many leaves have any."""
    if not faults:
        return ()
    fault = min(faults, key=lambda each: each.time)
    name = "" if fault.collider is None else setup.scenery.colliders[fault.collider].name
    frame = float(np.ceil(setup.clock.frame(fault.time) - 1e-3)) + 0.0
    wording = fault.kind.value
    if setup.frames is not None:
        wording = f"has a leaf that {wording}, and {{wanted:.0f}} with faults in all"
    shortfall = Shortfall(wording, fault.distance, amount=frame, wanted=len(faults), name=name)
    return (Miss(0, FAULT, shortfall, _CURE),)


def reviewed(setup: FallSetup, take: Take) -> Work[Take]:
    """Returns one leaf's take from before the audit as it is, or with a miss if it goes through."""
    motion = take.motions[0]
    if setup.frames is not None or not motion.moves:
        return take
    sheets = SheetSubjects(
        motion.times, motion.positions[:, None], motion.orientations[:, None], setup.outline.points,
        np.ones(1), motion.times[:1], np.inf,
    )  # fmt: skip
    misses = misses_of(setup, (yield from sheet_faults(sheets, setup.scenery, setup.vertical)))
    return replace(take, misses=take.misses + misses) if misses else take
