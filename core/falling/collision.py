"""Corrects one step of leaves for the set, and decides what each does next."""

import numpy as np

from ..geometry.waters import depths_in
from ..maths import rotations
from ..maths.vectors import Bools, Floats, Ints, cross, dot, least_of_each, norm, reject, unit
from .contacts import CLEARANCE, FLOOR, HOVER, SWEEP, LeafContacts, Neighbourhood
from .state import LeafState, Moves, Phase
from .surroundings import STILL, Surroundings
from .turning import axes_of, normals_of

_TAKE_OFF = 0.3  # of the wind's speed, with which a leaf that it gets under goes up
_FLAT, _FLAT_WHILE_CARRIED = 0.002, 0.05  # radians
_HEADWAY = 0.3  # radii
_TOUCHING = 1e-5  # metres
_YIELDING = 0.3  # m/s at which an overlap is undone
_PUSHES = 3


def meet_the_set(around: Surroundings, state: LeafState, moves: Moves) -> Bools:
    """Returns which leaves have just left a support."""
    radii, was_on = around.setup.outline.radius * state.sizes, state.phases != Phase.ALOFT.value
    reach = (1 + SWEEP) * radii + 3 * CLEARANCE
    near = Neighbourhood(around, moves.starts, state.positions, state.samples, reach)
    velocities = moves.velocities.copy()
    contacts, touched = _keep_out(around, near, state, moves, velocities)
    hovers = contacts.gaps / (HOVER * radii)[contacts.owners]
    bears = (contacts.normals @ around.up > FLOOR) & (hovers < 1)
    below, weights = contacts.where(bears), np.minimum(1 - hovers[bears], 1.0)
    nearest = least_of_each(below.owners, below.gaps, len(radii))
    is_on = (nearest >= 0) & (was_on | touched)
    is_held = was_on & (around.ponds[state.supports] >= 0)  # by the shore, if it floats
    if is_held.any():
        is_off = np.bincount(below.owners, below.is_under, len(radii)) == 0
        rows = is_held.nonzero()[0]
        is_held[rows] = is_off[rows] | _runs_ashore(around, state, rows, moves.starts[rows])
        state.positions[is_held], state.velocities[is_held] = moves.starts[is_held], 0.0
        is_on &= ~is_held
    state.is_near = near.is_near | is_on | is_held

    if len(rows := (~was_on & ~is_on).nonzero()[0]):
        _glance(state, rows, velocities[rows] - moves.velocities[rows])
    if len(rows := is_on.nonzero()[0]):
        own, leanings = below[nearest[rows]], below.leanings * weights[:, None]
        sums = np.array([np.bincount(below.owners, each, len(radii)) for each in leanings.T])
        state.supports[rows], state.normals[rows] = own.triangles, own.normals
        state.leanings[rows] = unit(sums.T[rows] + 1e-9 * own.normals)
        is_plain = own.is_under & ~around.moves[own.triangles]
        state.heights[rows] = np.where(is_plain, own.gaps + own.extents, np.inf)
        if around.movers:
            shifts = near.shifts(rows, own.triangles, moves.starts[rows])
            state.carried[rows] = shifts / around.timeline.step
        state.velocities[rows], state.spins[rows] = velocities[rows], moves.spins[rows]
        state.settling[is_on & ~was_on] = around.settling_time
        _settle(around, state, rows, moves, own.gaps < _TOUCHING, was_on[rows])
    is_lifted = is_on & (moves.lifts > 1)
    has_left = (was_on & ~is_on & ~is_held) | is_lifted
    if len(rows := has_left.nonzero()[0]):
        winds, normals = moves.winds[rows], state.normals[rows]
        rises = _TAKE_OFF * norm(reject(winds, normals)) * np.minimum(moves.lifts[rows] / 2, 1.0)
        state.take_off(rows, velocities[rows] + (is_lifted[rows] * rises)[:, None] * normals, winds)
        state.floors[rows] = np.where(is_lifted[rows], state.positions[rows] @ around.up, -np.inf)
    return has_left


def _runs_ashore(around: Surroundings, state: LeafState, rows: Ints, starts: Floats) -> Bools:
    """Returns whether the step has taken more of each one's outline off the water."""
    spokes = rotations.rotate(state.orientations[rows, None], around.setup.outline.points)
    tips = (
        np.stack([starts, state.positions[rows]])[:, :, None]
        + spokes * state.sizes[rows, None, None]
    )
    before, after = np.isinf(depths_in(around.setup.waters, tips)[0])
    return np.asarray((after & ~before).any(axis=1))


def _keep_out(
    around: Surroundings, near: Neighbourhood, state: LeafState, moves: Moves, velocities: Floats
) -> tuple[LeafContacts, Bools]:
    """Changes their places and velocities. Returns their contacts, and which have come down on one."""
    radii, places = around.setup.outline.radius * state.sizes, near.uncrossed(state.positions)[0]
    axes, touched = axes_of(state.orientations), np.zeros(len(radii), dtype=bool)
    places = near.caught(moves.starts, places, axes, state.sizes)
    pushed = places - state.positions + moves.pushes
    # A tip goes round in an arc, which dips below the line from one sample to the next.
    sweeps = radii * np.minimum(moves.swings**2 / 5, SWEEP)
    most = _YIELDING * around.timeline.step + radii * (moves.swings + SWEEP)
    travels, levels = places - moves.starts, np.abs(axes[..., 2] @ around.up)
    for _ in range(2):  # again, if one thing has pushed it through another
        contacts = near.contacts(places, axes, state.sizes, moves.swings)
        gaps = contacts.gaps - sweeps[contacts.owners]
        # An overlap that is found late is undone little by little, as a sheet would give.
        approach = np.maximum(-dot(travels.take(contacts.owners, 0), contacts.normals), 0.0)
        late = (
            np.maximum(-most[contacts.owners] - approach - gaps, 0.0)
            * ~around.moves[contacts.triangles]
        )
        contacts.extents[:] += contacts.gaps - gaps - late
        contacts.gaps[:] = gaps + late
        touched |= _push_out(around, near, contacts, places, pushed, velocities, levels)
        places, has_crossed = near.uncrossed(places)
        if not has_crossed:
            break
        pushed = 0 * places
    state.positions = places
    return contacts, touched


def _push_out(
    around: Surroundings, near: Neighbourhood, contacts: LeafContacts, places: Floats,
    pushed: Floats, velocities: Floats, levels: Floats,
) -> Bools:  # fmt: skip
    """Moves each leaf out of its deepest contact, and again. Returns which have come down on one.

    No contact rebounds. `pushed` is how far each has been moved already, and `levels` are the
    cosines of their tilts.
    """
    step, owners, gaps = around.timeline.step, contacts.owners, contacts.gaps
    touched, pushed = np.zeros(len(places), dtype=bool), pushed.copy()
    for _ in range(_PUSHES):
        if not len(pairs := (gaps < -1e-9).nonzero()[0]):
            break
        deepest = least_of_each(owners[pairs], gaps[pairs], len(places))
        own = contacts[pairs[deepest[deepest >= 0]]]
        rows, normals = own.owners, own.normals
        slips = velocities[rows]
        if around.movers:
            slips = slips - near.shifts(rows, own.triangles, places[rows]) / step
        approach = -dot(slips, normals)
        depths = np.maximum(dot(pushed[rows], normals), 0.0) - own.gaps
        impulses = np.clip(approach, 0.0, depths / step)
        slips += approach[:, None] * normals
        # A wall has no grip on a leaf, which the air only lays against it.
        is_floor = normals @ around.up > FLOOR
        grips = around.frictions[own.triangles] * (is_floor & (around.ponds[own.triangles] < 0))
        braking = slips * np.minimum(grips * impulses / (norm(slips) + 1e-300), 1.0)[:, None]
        shifts = np.zeros_like(places)
        shifts[rows] = -own.gaps[:, None] * normals - braking * step
        # What it turns into a slope that can hold it lifts it straight up, or it would walk.
        rises, excess = normals @ around.up, np.minimum(depths - impulses * step, -own.gaps)
        excess *= np.minimum(rises, levels[rows]) * np.hypot(1.0, grips) > 1
        shifts[rows] += excess[:, None] * (around.up / np.maximum(rises, FLOOR)[:, None] - normals)
        velocities[rows] += impulses[:, None] * normals - braking
        places += shifts
        gaps += dot(shifts.take(owners, 0), contacts.normals)
        touched[rows] |= is_floor & (approach >= 0)
        pushed[rows] = 0.0
    return touched


def _glance(state: LeafState, rows: Ints, changes: Floats) -> None:
    """Takes out of their throws what a wall has stopped. The wind and the flutter go on."""
    normals = unit(changes)
    into = np.maximum(-dot(state.velocities[rows], normals), 0.0)
    state.velocities[rows] += np.minimum(into, norm(changes))[:, None] * normals


def _settle(
    around: Surroundings, state: LeafState, rows: Ints, moves: Moves, touches: Bools, was_on: Bools
) -> None:
    """Decides which of the leaves that are on something have come to rest."""
    step, supports, carried = around.timeline.step, state.supports[rows], state.carried[rows]
    slips, creeps = (
        reject(state.velocities[rows] - carried, state.normals[rows]),
        state.creeps[rows],
    )
    creeps[:, 0] += (state.positions - moves.starts)[rows] - carried * step
    creeps[:, 1] += slips * step
    headway = _HEADWAY * around.setup.outline.radius * state.sizes[rows]
    is_stalled, is_afloat = (
        was_on & (norm(creeps).min(axis=1) < headway),
        around.ponds[supports] >= 0,
    )
    state.creeps[rows] = creeps * is_stalled[:, None, None]
    state.stalled[rows] = stalled = (state.stalled[rows] + step) * is_stalled
    state.phases[rows] = np.where(is_afloat, Phase.FLOATING.value, Phase.SLIDING.value)
    if not (rests := state.settling[rows] == 0).any():
        return
    tilts = norm(cross(normals_of(state.orientations[rows]), state.leanings[rows]))
    is_flat = tilts < np.where(around.moves[supports], _FLAT_WHILE_CARRIED, _FLAT)
    rests &= (touches & is_flat & (norm(slips) < STILL)) | (stalled > around.patience)
    if is_afloat.any():
        drifts = around.drift(around.ponds[supports], moves.winds[rows])
        rests &= ~is_afloat | (norm(drifts) <= STILL)
    state.phases[rows[rests]], state.velocities[rows[rests]] = Phase.RESTING, carried[rests]
