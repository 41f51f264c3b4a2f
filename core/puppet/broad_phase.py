"""The broad phase, once a tick: what may touch what, and which props are awake."""

import numpy as np

from ..maths.vectors import Bools, Floats, Ints
from .assembly import Assembly
from .contact import DiscContacts
from .linkage import TICK
from .plane import Points
from .state import PuppetState
from .terrain import REACH, Terrain

_STILL = 0.04  # m/s, below which a body is at rest
_SLEEP_TIME = 0.4  # seconds at rest, after which a loose body sleeps
_TOUCHING = 0.02  # metres within which a moving body wakes another


def _margins(velocities: Points) -> Floats:
    """Returns (worlds, 1) metres. An impact can give any point the speed of the fastest."""
    return np.minimum(0.04 + TICK * np.abs(velocities).max(axis=1, keepdims=True), REACH / 2)


def awake(parts: Assembly, state: PuppetState) -> Bools:
    moving = state.rest_times < _SLEEP_TIME
    moving[:, 1 : 1 + parts.props] &= state.held <= 0
    return moving


def ground_contacts(
    terrain: Terrain, parts: Assembly, state: PuppetState, points: Points, velocities: Points
) -> DiscContacts | None:
    count = parts.discs
    halfway = points[:, :count] + state.on_ground.lifts + velocities[:, :count] * (TICK / 2)
    reaches = parts.radii + _margins(velocities)
    if parts.bodies > 1:
        reaches = reaches * awake(parts, state)[:, parts.body_of]
    slots, near = terrain.near(halfway.ravel(), reaches.ravel())
    if not len(slots):
        return None
    worlds, discs = np.divmod(slots, count)
    frictions = parts.frictions[discs] * terrain.frictions[near[:, 0]]
    materials = parts.radii[discs], parts.springs[discs], frictions
    own = worlds * points.shape[1] + discs
    return DiscContacts(state.on_ground, slots, own, terrain.segments[near], materials)


def prop_contacts(
    parts: Assembly, state: PuppetState, points: Points, velocities: Points
) -> DiscContacts | None:
    """Also wakes whatever is about to be hit, and lets the rest fall asleep."""
    active = np.abs(state.velocities) > _STILL
    active[:, 1:] |= np.abs(state.rates[:, parts.links :]) > 4 * _STILL
    active[:, 1 : 1 + parts.props] |= (state.held <= 0) & (state.held > -2 * TICK)
    active[:, 0] = True
    state.rest_times = np.where(active, 0.0, state.rest_times + TICK)
    may_touch = parts.props and _any_prop_in_play(parts, state, points)
    contacts = _pair_up(parts, state, points, velocities, active) if may_touch else None
    moving = awake(parts, state)
    state.velocities *= moving
    state.rates[:, parts.links :] *= moving[:, 1:]
    return contacts


def _any_prop_in_play(parts: Assembly, state: PuppetState, points: Points) -> bool:
    if (state.rest_times[:, 1:] < _SLEEP_TIME).any():
        return True
    gaps = np.abs(points[:, : parts.own, None] - state.places[:, None, 1 : 1 + parts.props])
    return bool((gaps < parts.sizes + REACH).any())


def _pair_up(
    parts: Assembly, state: PuppetState, points: Points, velocities: Points, active: Bools
) -> DiscContacts | None:
    reaches = parts.radii + _margins(velocities)
    offsets = points[:, : parts.discs, None] - state.places[:, None, 1 : 1 + parts.props]
    near = np.abs(offsets) < reaches[..., None] + parts.sizes
    near &= parts.body_of[:, None] != 1 + np.arange(parts.props)
    slots = near.ravel().nonzero()[0]
    worlds, discs, props = np.unravel_index(slots, near.shape)
    own, frames = (worlds * points.shape[1] + each for each in (discs, parts.discs + 2 * props))
    ways = points.take(frames + 1) - points.take(frames)
    local = (offsets.take(slots) + state.on_props.lifts.take(slots)) / ways
    gaps = np.abs(parts.sides[props].offsets(local[:, None])).min(axis=1)
    drift = velocities.take(frames)
    speeds = np.abs(velocities.take(own) - drift - local * (velocities.take(frames + 1) - drift))

    pairs = worlds * parts.bodies + np.array([parts.body_of[discs], 1 + props])
    touching = gaps - parts.radii[discs] < _TOUCHING + speeds * TICK
    active.put(pairs[:, touching & (speeds > _STILL)], True)
    _wake_islands(parts, state, active, pairs[:, touching])
    state.rest_times[active] = 0.0

    kept = (gaps < reaches[worlds, discs]) & awake(parts, state).take(pairs).any(axis=0)
    if not kept.any():
        return None
    discs, props = discs[kept], props[kept]
    springs = np.minimum(parts.springs[discs], parts.prop_springs[props])
    materials = parts.radii[discs], springs, parts.frictions[discs] * parts.prop_frictions[props]
    segments = parts.sides[props]
    return DiscContacts(state.on_props, slots[kept], own[kept], segments, materials, frames[kept])


def _wake_islands(parts: Assembly, state: PuppetState, active: Bools, pairs: Ints) -> None:
    """Props that touch each other wake and sleep together, so that none is left in the air."""
    loose = np.zeros_like(active)
    loose[:, 1 : 1 + parts.props] = state.held <= 0
    pairs = pairs[:, loose.take(pairs).all(axis=0)]
    while (uneven := np.not_equal(*active.take(pairs))).any():
        active.put(pairs[:, uneven], True)
