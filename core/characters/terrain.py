"""The ground under a character: where it starts, under its marks, and along its route."""

from typing import NamedTuple

import numpy as np

from ..geometry.ground import ground_below
from ..maths.vectors import Bools, Floats, Places, floats
from ..work import Work
from .setup import Character, FlockSetup

_STRIDE = 2  # ticks between samples of the ground
_ROUTES_AT_ONCE = 32
_ADRIFT = 0.03  # of its height; feet that are further from the ground are put on it
_CLIMBING = 0.4  # seconds, so that one step is no climb
_BRISK_CLIMB = 0.2  # a Froude number: 0.8 m/s for a human
_STAIRS = 0.2  # rise over the run of its unshortened steps; a gentler slope is only a hill
_EVENING = 0.4  # of its height: how far ahead and behind the ground is evened out


class Start(NamedTuple):
    floor: float  # metres: the height of the ground, or of a plane that stands in for it
    collider: int | None  # which one that is
    clearance: float  # metres from there up to its origin


def starts_of(setup: FlockSetup, characters: list[Character]) -> list[Start]:
    points = floats([each.position for each in characters])
    floors, colliders = _ground_at(setup, points, floats([each.size for each in characters]))
    found = []
    for each, height, floor, collider in zip(
        characters, setup.heights(points).tolist(), floors.tolist(), colliders.tolist(), strict=True
    ):
        if collider < 0:
            floor = height - each.chain.airborne[each.first] * each.flight_height
        start = Start(floor, None if collider < 0 else int(collider), height - floor)
        if each.sole is not None and gap_under_feet(each, start, each.sole):
            start = start._replace(clearance=each.sole)
        found.append(start)
    return found


def gap_under_feet(character: Character, start: Start, sole: float) -> float:
    """Returns metres, or 0 if it is near enough to its ground, has none, or starts in the air."""
    gap = start.clearance - sole
    is_walking = start.collider is not None and not character.chain.airborne[character.first]
    return gap if is_walking and abs(gap) > _ADRIFT * character.size else 0.0


def altitude_of(setup: FlockSetup, character: Character, mark: Floats) -> float:
    """Returns how high it must fly to get to a mark: 0 if it need not fly, or cannot."""
    if not character.chain.airborne.any():
        return 0.0
    if np.isinf(floor := _ground_at(setup, mark[None], floats([character.size]))[0][0]):
        floor = starts_of(setup, [character])[0].floor
    height = float(setup.heights(mark) - floor)
    return height if height > character.size else 0.0


def storey_of(setup: FlockSetup, character: Character, mark: Floats) -> float | None:
    """Returns the height of the floor that a mark is for, if there is one within its height."""
    origin = mark + 0.1 * character.size * floats(setup.up)
    hit = ground_below(setup.scenery, origin, floats(setup.up), 1.1 * character.size)
    return float(setup.heights(origin) - hit.drops) if hit.found else None


def _ground_at(setup: FlockSetup, points: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Returns heights and colliders. An origin may be a little under its ground."""
    origins = points + 0.5 * sizes[:, None] * floats(setup.up)
    hits = ground_below(setup.scenery, origins, floats(setup.up))
    return setup.heights(origins) - hits.drops, floats(hits.colliders)


def true_floors(setup: FlockSetup, places: Places, floors: Floats, sizes: Floats) -> Work[Floats]:
    """Returns the (routes, ticks) heights of the set itself, near those of the walkable ground."""
    ticks, found = np.arange(setup.ticks), floors.copy()
    samples = np.union1d(ticks[::_STRIDE], ticks[-1:])
    for first in range(0, len(places) if setup.colliders else 0, _ROUTES_AT_ONCE):
        rows = slice(first, first + _ROUTES_AT_ONCE)
        rough, reach = floors[rows, samples], 0.5 * sizes[rows, None]
        origins = setup.points(places[rows, samples], rough + 0.1 * reach)
        depths = np.broadcast_to(reach, rough.shape).ravel()
        drops = ground_below(setup.scenery, origins, floats(setup.up), depths).drops
        heights = np.where(np.isfinite(drops), rough + 0.1 * reach - drops, rough)
        found[rows] = [np.interp(ticks, samples, each) for each in heights]
        yield 0.0
    return found


def hurries(
    floors: Floats, steps: Floats, tick: float, size: Floats | float, pace: Floats | float
) -> Bools:
    """Returns on which of (..., ticks) it is running up or down stairs, though it could walk.

    `steps` are as in `SpeedProfile`, and `pace` is its slowest.
    """
    ticks, lag = np.arange(floors.shape[-1]), max(round(_CLIMBING / tick), 1)
    climbs = np.abs(floors - floors.take(ticks - lag, axis=-1, mode="clip")) / (lag * tick)
    speeds = np.abs(steps.take(ticks - lag // 2, axis=-1, mode="clip")) / tick
    is_steep = climbs > np.maximum(_BRISK_CLIMB * np.sqrt(9.81 * size), _STAIRS * speeds)
    return is_steep & (speeds > 1.2 * pace)


def evened(floors: Floats, travelled: Floats, size: float) -> Floats:
    """Returns a route's heights with its stairs as ramps. A slope or a hill stays as it is."""
    if not np.ptp(floors) or not travelled[-1]:
        return floors
    along, half = np.arange(0, travelled[-1] + size / 20, size / 20), round(20 * _EVENING)
    heights = np.interp(along, travelled + 1e-12 * np.arange(len(floors)), floors)
    window = np.hanning(2 * half + 1)
    padded = np.pad(heights, half, "reflect", reflect_type="odd")
    return np.interp(travelled, along, np.convolve(padded, window / window.sum(), "valid"))
