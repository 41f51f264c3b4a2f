"""Once a tick: what may touch what, and which props are awake."""

import numpy as np

from ..maths.vectors import Bools, Floats, Ints
from .assembly import Assembly
from .contact import Contacts, Segments
from .linkage import TICK
from .plane import Points, offsets_from
from .state import State
from .terrain import REACH, Terrain

_STILL = 0.04  # m/s
_DOZE = 0.4  # seconds at rest, after which a loose body sleeps
_TOUCHING = 0.02  # metres


def margins(velocities: Points) -> Floats:
    """(worlds, 1) metres. A knock can give any point the speed of the fastest."""
    return np.minimum(0.04 + TICK * np.abs(velocities).max(axis=1, keepdims=True), REACH / 2)


def awake(parts: Assembly, state: State) -> Bools:
    """(worlds, bodies)."""
    moving = state.calm < _DOZE
    moving[:, 1 : 1 + parts.props] &= state.held <= 0
    return moving


def meet_ground(
    terrain: Terrain, parts: Assembly, state: State, points: Points, velocities: Points
) -> Contacts | None:
    count = parts.discs
    halfway = points[:, :count] + state.on_ground.lifts + velocities[:, :count] * (TICK / 2)
    reaches = parts.radii + margins(velocities)
    if parts.bodies > 1:
        reaches = reaches * awake(parts, state)[:, parts.body_of]
    slots, near = terrain.near(halfway.ravel(), reaches.ravel())
    if not len(slots):
        return None
    worlds, discs = np.divmod(slots, count)
    frictions = parts.frictions[discs] * terrain.frictions[near[:, 0]]
    return Contacts(
        state.on_ground,
        slots,
        worlds * points.shape[1] + discs,
        Segments(terrain.starts[near], terrain.ways[near], terrain.lengths[near]),
        (parts.radii[discs], parts.springs[discs], frictions),
    )


def meet_props(
    parts: Assembly, state: State, points: Points, velocities: Points
) -> Contacts | None:
    """It also wakes whatever is about to be knocked, and lets the rest doze off."""
    restless = np.abs(state.velocities) > _STILL
    restless[:, 1:] |= np.abs(state.rates[:, parts.links :]) > 4 * _STILL
    restless[:, 1 : 1 + parts.props] |= (state.held <= 0) & (state.held > -2 * TICK)
    restless[:, 0] = True
    contacts = None
    state.calm = np.where(restless, 0.0, state.calm + TICK)
    if parts.props and _is_astir(parts, state, points):
        contacts = _meet(parts, state, points, velocities, restless)
    moving = awake(parts, state)
    state.velocities *= moving
    state.rates[:, parts.links :] *= moving[:, 1:]
    return contacts


def _is_astir(parts: Assembly, state: State, points: Points) -> bool:
    if (state.calm[:, 1:] < _DOZE).any():
        return True
    gaps = np.abs(points[:, : parts.own, None] - state.places[:, None, 1 : 1 + parts.props])
    return bool((gaps < parts.sizes + REACH).any())


def _meet(
    parts: Assembly, state: State, points: Points, velocities: Points, restless: Bools
) -> Contacts | None:
    reaches = parts.radii + margins(velocities)
    offsets = points[:, : parts.discs, None] - state.places[:, None, 1 : 1 + parts.props]
    near = np.abs(offsets) < reaches[..., None] + parts.sizes
    near &= parts.body_of[:, None] != 1 + np.arange(parts.props)
    slots = near.ravel().nonzero()[0]
    worlds, discs, props = np.unravel_index(slots, near.shape)
    own, frames = (worlds * points.shape[1] + each for each in (discs, parts.discs + 2 * props))
    ways = points.take(frames + 1) - points.take(frames)
    local = (offsets.take(slots) + state.on_props.lifts.take(slots)) / ways
    sides = parts.sides
    gaps = np.abs(
        offsets_from(local[:, None], sides.starts[props], sides.ways[props], sides.lengths[props])
    ).min(axis=1)
    drift = velocities.take(frames)
    speeds = np.abs(velocities.take(own) - drift - local * (velocities.take(frames + 1) - drift))

    pairs = worlds * parts.bodies + np.array([parts.body_of[discs], 1 + props])
    touching = gaps - parts.radii[discs] < _TOUCHING + speeds * TICK
    restless.put(pairs[:, touching & (speeds > _STILL)], True)
    _wake_piles(parts, state, restless, pairs[:, touching])
    state.calm[restless] = 0.0

    kept = (gaps < reaches[worlds, discs]) & awake(parts, state).take(pairs).any(axis=0)
    if not kept.any():
        return None
    discs, props = discs[kept], props[kept]
    materials = (
        parts.radii[discs],
        np.minimum(parts.springs[discs], parts.prop_springs[props]),
        parts.frictions[discs] * parts.prop_frictions[props],
    )
    segments = Segments(sides.starts[props], sides.ways[props], sides.lengths[props])
    return Contacts(state.on_props, slots[kept], own[kept], segments, materials, frames[kept])


def _wake_piles(parts: Assembly, state: State, restless: Bools, pairs: Ints) -> None:
    """Props that touch each other wake and sleep together, so that none is left in the air."""
    loose = np.zeros_like(restless)
    loose[:, 1 : 1 + parts.props] = state.held <= 0
    pairs = pairs[:, loose.take(pairs).all(axis=0)]
    while (uneven := np.not_equal(*restless.take(pairs))).any():
        restless.put(pairs[:, uneven], True)
