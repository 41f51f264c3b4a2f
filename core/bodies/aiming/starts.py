"""From the variations of an aim to the state in which a body is released, and back."""

from dataclasses import dataclass

import numpy as np

from ...geometry.ground import ground_below
from ...geometry.sweep import skin
from ...maths import rotations
from ...maths.rows import Rows
from ...maths.vectors import (
    TINY,
    Bools,
    Floats,
    Ints,
    Keys,
    dot,
    floats,
    norm,
    reject,
    tangents,
    unit,
)
from ...model.stored_names import AIM_KINDS, AccidentKind
from ...model.variations import Variations, Worlds, bounded
from ..setup import BodySetup
from .limits import Aim

_LEAST_RUN = 0.01  # seconds
_LYING = 0.25  # radii above a floor, up to which a body lies on it
_STEEP = 0.5  # the upward share of a surface's normal, from which it is a floor
_LEVEL = 1e-3  # radians by which a floor may differ, for a hull to be set down on it as it lay


@dataclass(frozen=True, eq=False)
class Starts(Rows):
    """One body at its release, in each of some worlds."""

    times: Floats
    places: Floats  # (worlds, 3)
    orientations: Floats  # (worlds, 4)
    velocities: Floats
    spins: Floats


def addresses_of(setup: BodySetup, body: int, kinds: tuple[AccidentKind, ...]) -> Keys:
    return np.array([setup.addresses.first(kind)[body] for kind in kinds], dtype=np.uint64)


def is_aim_of(setup: BodySetup, body: int, variations: Variations) -> Bools:
    return np.isin(variations.addresses, addresses_of(setup, body, AIM_KINDS))


def listed_aims(setup: BodySetup, body: int, worlds: Worlds) -> dict[AccidentKind, Floats]:
    """Returns (worlds, 3) values of the kinds that any world lists. They are NaN in the others."""
    found = {}
    for kind, address in zip(AIM_KINDS, addresses_of(setup, body, AIM_KINDS), strict=True):
        if len(slots := np.flatnonzero(worlds.addresses == address)):
            found[kind] = worlds.values[:, slots[0]]
    return found


def aim_of(setup: BodySetup, body: int) -> Aim:
    aim = setup.bodies[body].aim
    assert aim is not None
    return aim


def delay_steps(setup: BodySetup, index: int, values: Floats) -> Ints:
    """Returns how many of its delays some values of `AIM_DELAY` stand for. None outlasts the shot."""
    body, delays = setup.bodies[index], aim_of(setup, index).delays
    most = np.searchsorted(delays, setup.end_of(body) - body.release - _LEAST_RUN)
    return np.clip(np.rint(np.nan_to_num(values) * len(delays)), 0, most).astype(np.int64)


def unthrown(setup: BodySetup, index: int, steps: Ints) -> Starts:
    """Returns what the settings alone give, after so many of its delays."""
    body, aim = setup.bodies[index], aim_of(setup, index)
    first = floats([*setup.seated_positions[index], *body.orientation, *body.velocity, *body.spin])
    states = np.vstack([first, *([] if aim.held is None else aim.held)])
    own = states[np.minimum(steps, len(states) - 1)]
    times = body.release + floats([0.0, *aim.delays])[steps]
    return Starts(times, own[:, :3], own[:, 3:7], own[:, 7:10], own[:, 10:])


def aimed_starts(setup: BodySetup, index: int, worlds: Worlds) -> Starts:
    """Returns each world's release, before any spread."""
    aim, listed = aim_of(setup, index), listed_aims(setup, index, worlds)
    delays = listed.get(AccidentKind.AIM_DELAY, np.zeros((len(worlds), 3)))
    starts = unthrown(setup, index, delay_steps(setup, index, delays[:, 0]))
    if AccidentKind.AIM_PLACE in listed or AccidentKind.AIM_TURN in listed:
        _hold_elsewhere(setup, index, listed, starts)
    for kind, values in listed.items():
        rows = ~np.isnan(values[:, 0])
        if kind == AccidentKind.AIM_VELOCITY:
            starts.velocities[rows] = aim.speed * values[rows]
        elif kind == AccidentKind.AIM_ROLL:
            floors = floors_under(setup, index, starts.where(rows))
            starts.velocities[rows] = aim.speed * along_floors(values[rows], floors, setup.up)
        elif kind == AccidentKind.AIM_SPIN:
            starts.spins[rows] = aim.spin * values[rows]
            if AccidentKind.AIM_ROLL in listed:  # what slides only twirls, about its floor's normal
                rows &= ~np.isnan(listed[AccidentKind.AIM_ROLL][:, 0])
                floors = floors_under(setup, index, starts.where(rows))
                starts.spins[rows] = floors * dot(starts.spins[rows], floors)[:, None]
    return starts


def along_floors(values: Floats, floors: Floats, up: Floats) -> Floats:
    """Returns vectors in the floors, as long as some level values and headed the same way."""
    level = values[:, :2] @ np.array(tangents(up))
    rises = -dot(level, floors) / np.maximum(dot(floors, up), _STEEP)
    return unit(level + rises[:, None] * up) * norm(level)[:, None]


def floors_under(setup: BodySetup, index: int, starts: Starts) -> Floats:
    """Returns the (worlds, 3) normal of the floor that it lies on, or zeros."""
    body, up = setup.bodies[index], setup.up
    ground = ground_below(setup.scenery, starts.places, up, 3 * body.radius, starts.times)
    slopes, clearances = dot(ground.normals, up), np.full(len(starts), body.radius)
    if len(body.shape.corners):
        downs = rotations.rotate(rotations.inverse(starts.orientations), -ground.normals)
        clearances = (downs @ body.shape.corners.T).max(axis=1)
    heights = np.where(ground.found, ground.drops, 0.0) * slopes - clearances
    lies = ground.found & (slopes > _STEEP) & (heights < _LYING * body.radius)
    skipped = np.append(setup.skipped_at_first[index], False)[ground.colliders]
    return ground.normals * (lies & ~skipped)[:, None]


def values_of(setup: BodySetup, index: int, kind: AccidentKind, vectors: Floats) -> Floats:
    """Returns the values that give (worlds, 3) velocities, spins, shifts or turns, within the limits."""
    aim = aim_of(setup, index)
    if kind == AccidentKind.AIM_ROLL:
        level = vectors @ np.array([*tangents(setup.up), np.zeros(3)]).T
        vectors = unit(level) * norm(vectors)[:, None]
    return bounded(vectors / (limit_of(aim, kind) + TINY))


def limit_of(aim: Aim, kind: AccidentKind) -> float:
    """Returns what a value of 1 stands for, in SI units."""
    return {
        AccidentKind.AIM_VELOCITY: aim.speed,
        AccidentKind.AIM_ROLL: aim.speed,
        AccidentKind.AIM_SPIN: aim.spin,
        AccidentKind.AIM_DELAY: max(aim.delays, default=0.0),
        AccidentKind.AIM_PLACE: aim.reach,
        AccidentKind.AIM_TURN: np.pi,
    }[kind]


def _hold_elsewhere(
    setup: BodySetup, index: int, listed: dict[AccidentKind, Floats], starts: Starts
) -> None:
    """Moves and turns the starts. One that would be in or behind something stays as it was.

    One that lies on a floor is set down again, if it is rolled or its shift is exactly level.
    """
    body, aim, zeros = setup.bodies[index], aim_of(setup, index), np.zeros((len(starts), 3))
    shifts = aim.reach * np.nan_to_num(listed.get(AccidentKind.AIM_PLACE, zeros))
    turns = np.pi * np.nan_to_num(listed.get(AccidentKind.AIM_TURN, zeros)) * aim.turns
    is_rolled = ~np.isnan(listed.get(AccidentKind.AIM_ROLL, zeros + np.nan)[:, 0])
    is_level = shifts.any(axis=1) & (np.abs(dot(shifts, setup.up)) < 1e-12)
    if is_level.any():
        is_level &= floors_under(setup, index, starts).any(axis=1)
    places, lies = starts.places + shifts, is_rolled | is_level
    if lies.any():
        places[lies] = _set_down(setup, index, starts.where(lies), shifts[lies])
        turns[lies] = 0.0
    shifts, skipped = places - starts.places, setup.collider_mask("ignores")[[index] * len(starts)]
    close = setup.scenery.near(places, 1.02 * body.radius, starts.times, skipped)
    # What is set down may touch its floor, but no wall.
    is_borne = lies[close.owners] & (dot(close.normals, setup.up) > _STEEP)
    is_borne &= close.distances > body.inner_radius - skin(floats(body.radius))
    is_free = ~np.isin(np.arange(len(starts)), close.owners[~is_borne])
    is_free &= ~setup.scenery.cast(starts.places, unit(shifts), norm(shifts), starts.times).found
    others = np.flatnonzero(setup.meets[index])
    gaps = norm(places[:, None] - setup.seated_positions[others]) - setup.column("radius")[others]
    is_free &= (gaps > body.radius).all(axis=1) & (norm(shifts) <= aim.reach + TINY)
    starts.places[is_free] = places[is_free]
    turned = rotations.multiply(rotations.from_turn(turns), starts.orientations)
    starts.orientations[is_free] = turned[is_free]


def _set_down(setup: BodySetup, index: int, starts: Starts, shifts: Floats) -> Floats:
    """Returns places on the floor, beside those where it lies. Without a floor there, it stays."""
    body, up = setup.bodies[index], setup.up
    level = reject(shifts, up)
    lifts = body.radius + 0.5 * norm(level)
    above, depth = starts.places + level + lifts[:, None] * up, 2 * lifts.max() + 3 * body.radius
    if body.shape.is_sphere:
        hits = setup.scenery.cast(above, -up[None], depth, starts.times, body.radius)
        drops, is_sound = hits.times, hits.found
    else:
        old = ground_below(setup.scenery, starts.places, up, depth, starts.times)
        new = ground_below(setup.scenery, above, up, depth, starts.times)
        is_sound = old.found & new.found & (norm(new.normals - old.normals) < _LEVEL)
        drops = np.where(is_sound, new.drops, 0.0) - np.where(is_sound, old.drops, 0.0)
    found = above - np.where(is_sound, drops, 0.0)[:, None] * up
    return np.where(is_sound[:, None], found, starts.places)
