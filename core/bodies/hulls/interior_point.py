"""Impulses in an island of touching bodies, to any precision, by a primal-dual interior-point method.

Sweeps need thousands of rounds for a tall stack, or for a heavy body on a light one. Newton's method
needs a dozen. With velocities v, and at each contact a push p, a parting speed w and a slip u:

    M (v - v_free) = sum of p (J_normal - mu J_slip d)
    p w = k,  with p > 0 and w > 0
    d sqrt(u^2 + e^2) = u

As k and e go to zero these are Signorini's and Coulomb's laws. Each round takes friction's bound from
the last, so its matrix is positive definite, and friction never lifts a body or gives it energy. The
direction d is an unknown of its own, as in Chan, Golub and Mulet's method for total variation.
"""

from dataclasses import dataclass

import numpy as np

from ...maths.chunks import slices
from ...maths.rows import Rows
from ...maths.vectors import Floats, Ints, dot, floats, norm
from .constraints import ConstraintRows, Masses
from .narrow_phase import SET
from .rotation import skew

_MOST_ROUNDS = 50
_TO_BOUNDARY = 0.99  # the share of the way to a zero push or parting speed that a round may go
_COMPLIANCE = 1e-6  # of an island's whole mass, so that one that is crushed still has an answer
_MOST_ENTRIES = 4_000_000  # of the matrices that are solved at once
_EYE = np.eye(3)


@dataclass(eq=False)
class _Iterates(Rows):
    """One row for each contact, sorted by island. Rolling is a second kind of slip."""

    islands: Ints
    lanes: Ints  # (contacts, 6 or 12) places of its bodies' velocities among their island's
    jacobians: Floats  # (contacts, 7, 6 or 12): parting, slip and rolling
    targets: Floats  # (contacts, 7)
    frictions: Floats  # (contacts, 2)
    masses: Floats  # that a push along the normal meets
    compliances: Floats
    precisions: Floats
    pushes: Floats
    partings: Floats
    directions: Floats  # (contacts, 2, 3)
    centring: Floats  # the share of the mean of p w that the next round aims for


def solve_islands(velocities: Floats, masses: Masses, links: ConstraintRows, islands: Ints) -> None:
    """Changes the (rigids, 6) velocities in place. `islands` are equal for rigids that touch."""
    sizes = np.bincount(islands)[islands]
    for size in np.unique(sizes[links.rows]).tolist():
        rows = np.flatnonzero((sizes == size) & np.isin(islands, islands[links.rows]))
        members = rows[np.argsort(islands[rows], kind="stable")].reshape(-1, size)
        for part in slices(len(members), _MOST_ENTRIES // (6 * size) ** 2 + 1):
            velocities[members[part]] = _solve(velocities, masses, links, members[part])


def _solve(velocities: Floats, masses: Masses, links: ConstraintRows, members: Ints) -> Floats:
    """Returns the velocities of (islands, size) rows."""
    count, size = members.shape
    blocks, own = np.zeros((count, size, 6, size, 6)), np.arange(size)
    blocks[:, own, :3, own, :3] = masses.masses[members.T, None, None] * _EYE
    blocks[:, own, 3:, own, 3:] = masses.inertias[members.T]
    inertias: Floats = blocks.reshape(count, 6 * size, -1)
    free: Floats = velocities[members].reshape(count, -1)
    contacts = _first_guess(masses, links, members, free)
    current, found = free.copy(), free.copy()
    left: Ints = np.arange(count)
    for _ in range(_MOST_ROUNDS):
        going = _improve(contacts, inertias, free, current) > 1
        found[left] = current
        if not going.any():
            break
        if not going.all():
            contacts = contacts.where(going[contacts.islands])
            contacts.islands = (np.cumsum(going) - 1)[contacts.islands]
            left, inertias, free, current = (
                left[going],
                inertias[going],
                free[going],
                current[going],
            )
    return found.reshape(count, size, 6)


def _first_guess(masses: Masses, links: ConstraintRows, members: Ints, free: Floats) -> _Iterates:
    places, size = np.full(len(masses.masses), -1), members.shape[1]
    places[members.ravel()] = np.arange(members.size)
    own = np.flatnonzero(places[links.rows] >= 0)
    links = links[own[np.argsort(places[links.rows[own]], kind="stable")]]
    islands, mutual = places[links.rows] // size, links.others != SET
    sides = [(links.rows, links.arms, np.ones(len(links)))]
    if size > 1:
        sides.append((np.where(mutual, links.others, links.rows), links.other_arms, -1.0 * mutual))
    across = _EYE - links.normals[:, :, None] * links.normals[:, None]
    axes = np.concatenate([links.normals[:, None], across], axis=1)
    jacobians, yielding = np.zeros((len(links), 7, len(sides), 6)), np.zeros(len(links))
    for side, (rows, arms, signs) in enumerate(sides):
        jacobian = jacobians[:, :, side]
        jacobian[:, :4, :3], jacobian[:, :4, 3:] = axes, axes @ skew(-arms)
        jacobian[:, 4:, 3:] = norm(links.arms)[:, None, None] * _EYE
        jacobian *= signs[:, None, None]
        lever = jacobian[:, 0, 3:]
        yielding += signs**2 / masses.masses[rows]
        yielding += np.einsum("ci,cij,cj->c", lever, masses.inverse_inertias[rows], lever)
    lanes = np.hstack([6 * (places[rows, None] % size) + np.arange(6) for rows, _, _ in sides])
    joined, targets = jacobians.reshape(len(links), 7, -1), np.zeros((len(links), 7))
    targets[:, :4] = _times(axes, links.targets)
    needs = targets[:, 0] - dot(joined[:, 0], free[islands[:, None], lanes])
    starts = islands.searchsorted(np.arange(len(members)))
    speeds = np.maximum.reduceat(np.maximum(needs, 100 * links.precisions), starts)[islands]
    whole = masses.masses[members].sum(axis=1)[islands]
    return _Iterates(
        islands, lanes, joined, targets,
        np.column_stack([links.frictions, links.rolling_frictions]), 1 / yielding,
        _COMPLIANCE / whole, links.precisions,
        pushes=speeds * whole / np.bincount(islands)[islands], partings=speeds,
        directions=np.zeros((len(links), 2, 3)), centring=np.full(len(links), 0.1),
    )  # fmt: skip


def _improve(contacts: _Iterates, inertias: Floats, free: Floats, current: Floats) -> Floats:
    """Takes one step of Newton's method, and returns each island's error over its precision."""
    islands, jacobians, pushes = contacts.islands, contacts.jacobians, contacts.pushes
    (count, width), partings, directions = free.shape, contacts.partings, contacts.directions
    starts, lanes = (
        islands.searchsorted(np.arange(count)),
        islands[:, None] * width + contacts.lanes,
    )
    speeds = _times(jacobians, current.take(lanes)) - contacts.targets
    means = np.bincount(islands, pushes * partings) / np.bincount(islands)
    aims = contacts.centring * means[islands]

    # Each impulse is linear in the change of velocity: `impulses` - `stiffness` J change.
    impulses, stiffness = np.empty((len(pushes), 7)), np.zeros((len(pushes), 7, 7))
    stiffness[:, 0, 0] = 1 / (partings / pushes + contacts.compliances)
    actual = speeds[:, 0] + contacts.compliances * pushes
    impulses[:, 0] = pushes + stiffness[:, 0, 0] * (aims / pushes - actual)
    slips = speeds[:, 1:].reshape(-1, 2, 3)
    sizes = np.sqrt(dot(slips, slips) + (0.03 * contacts.precisions[:, None]) ** 2)[..., None]
    headings, bounds = slips / sizes, (contacts.frictions * pushes[:, None])[..., None]
    outer = directions[..., None] * headings[..., None, :]
    turning = (_EYE - (outer + outer.swapaxes(2, 3)) / 2) / sizes[..., None]
    impulses[:, 1:] = -(bounds * headings).reshape(-1, 6)
    stiffness[:, 1:4, 1:4], stiffness[:, 4:, 4:] = (bounds[..., None] * turning).swapaxes(0, 1)

    entries = lanes[:, :, None] * width + contacts.lanes[:, None]
    blocks = jacobians.transpose(0, 2, 1) @ stiffness @ jacobians
    matrices = np.bincount(entries.ravel(), blocks.ravel(), inertias.size).reshape(inertias.shape)
    totals = np.bincount(lanes.ravel(), (impulses[:, None] @ jacobians).ravel(), free.size)
    forces = totals.reshape(free.shape) - _times(inertias, current - free)
    change = floats(np.linalg.solve(matrices + inertias, forces[..., None]))[..., 0]

    gains = _times(jacobians, change.take(lanes))
    more_push = impulses[:, 0] - stiffness[:, 0, 0] * gains[:, 0] - pushes
    more_parting = (aims - partings * more_push) / pushes - partings
    falls = np.maximum(-more_push / pushes, -more_parting / partings)
    shares = _TO_BOUNDARY / np.maximum(np.maximum.reduceat(falls, starts), _TO_BOUNDARY)
    share = shares[islands]
    current += shares[:, None] * change
    contacts.pushes, contacts.partings = pushes + share * more_push, partings + share * more_parting
    wanted = headings + _times(turning, gains[:, 1:].reshape(-1, 2, 3))
    directions = directions + share[:, None, None] * (wanted - directions)
    contacts.directions = directions / np.maximum(norm(directions), 1.0)[..., None]
    contacts.centring = np.clip((1 - share) ** 2, 0.02, 0.5)

    unsettled = np.minimum(contacts.pushes / contacts.masses, contacts.partings)
    errors = np.maximum(np.abs(gains).max(axis=1), unsettled)
    errors = np.maximum(errors, -(actual + share * gains[:, 0]))
    return np.maximum.reduceat(errors / contacts.precisions, starts)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]
