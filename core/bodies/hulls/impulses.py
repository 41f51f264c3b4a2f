"""Impulses on bodies that touch only the set, by a few block Gauss-Seidel sweeps.

That is quick, and nearly always enough for a body that tumbles. The contacts are sorted into colours
in which no body appears twice, so that a colour is one step.
"""

import numpy as np

from ...maths.vectors import Bools, Floats, Ints, dot, floats, ragged_range, tangents, unit
from .constraints import ConstraintRows, ContactConstraints, Masses
from .rotation import skew
from .state import STILL, PaddedShapes, RigidStates, any_of

_SWEEPS = 4
_MOST_CONTACTS = 4  # of one body, before they are thinned
_SECTORS = 6  # round its centre, each of which then keeps one
_ROUGH = 0.3  # the share of its speed by which a borne body's velocity may be wrong
_MOST_ROUGH_STEPS = 4  # since its last impact, in which it may be more wrong
_SEEPING = 0.3  # settling speeds at which a borne body may be left approaching


def sweep_lone(
    shapes: PaddedShapes, rigids: RigidStates, velocities: Floats, masses: Masses,
    touches: ContactConstraints, links: ConstraintRows, lone: Bools, struck: Bools,
) -> Bools:  # fmt: skip
    """Solves the `lone` bodies for which sweeps leave no error that could show, and returns which."""
    if not len(own := lone[links.rows].nonzero()[0]):
        return lone
    wanted, swept = dot(links.targets - touches.carries, links.normals), velocities.copy()
    changes = _sweep(swept, masses, links[_thinned(touches, own, velocities)])
    earlier, last, before, after = shapes.rim_speeds(
        rigids.bodies, np.stack([*changes, rigids.velocities, swept])
    )
    # What further sweeps would add, if each went on shrinking as the last did
    remaining = last * last / np.maximum(earlier - last, 0.02 * last + 1e-300)
    speeds = np.maximum(before, after)
    settling = shapes.settling_speeds[rigids.bodies]
    approaches = wanted - dot(touches.relative(swept), links.normals)

    def approaching(limits: Floats) -> Bools:
        return any_of(links.rows[approaches > limits[links.rows]], len(rigids))

    errors = _ROUGH * speeds + 0.2 * STILL * settling
    rough = lone & ~struck & ((remaining > errors) | approaching(errors))
    rigids.rough_steps = (rigids.rough_steps + rough) * ~struck
    # The next step makes up for an error in motion, but nothing may stir a body that is at rest.
    forgiven = (rigids.rough_steps <= _MOST_ROUGH_STEPS) & rigids.velocities.any(axis=1)
    solved = lone & (forgiven | ~rough)
    solved &= ~approaching(np.where(struck, speeds + settling, _SEEPING * settling))
    velocities[solved] = swept[solved]
    return solved


def _thinned(touches: ContactConstraints, own: Ints, velocities: Floats) -> Ints:
    """Of some contacts, those to sweep: a coin that lies flat needs one on each side of its centre."""
    crowded = np.bincount(touches.rows[own])[touches.rows[own]] > _MOST_CONTACTS
    if not crowded.any():
        return own
    some = touches[own[crowded]]
    facing = np.round(1.4 * some.normals)
    first, second = tangents(unit(facing))
    angles = np.arctan2(dot(some.arms, first), dot(some.arms, second)) + 0.3
    sectors = np.floor(angles * _SECTORS / (2 * np.pi)) % _SECTORS
    directions = (facing + 1) @ (1, 3, 9)  # one of 27
    keys = (some.rows * 27 + directions) * _SECTORS + sectors
    soon = some.gaps + 0.002 * dot(some.relative(velocities), some.normals)
    order = np.argsort(soon, kind="stable")
    lowest = order[np.unique(keys[order], return_index=True)[1]]
    return np.sort(np.concatenate([own[~crowded], own[crowded][lowest]]))


def _sweep(velocities: Floats, masses: Masses, links: ConstraintRows) -> Floats:
    """Changes the (rigids, 6) velocities in place, and returns what the last two sweeps changed."""
    colours = ragged_range(np.bincount(links.rows))[1]
    order = np.argsort(colours, kind="stable")
    links, colours = links[np.argsort(links.rows, kind="stable")[order]], colours[order]
    axes = np.stack([links.normals, *tangents(links.normals)], axis=1)
    # (contacts, 3, 6): the body's part in each relative velocity, and its answer to each impulse
    torques = axes @ skew(-links.arms)
    jacobians = np.concatenate([axes, torques], axis=2)
    turns = torques @ masses.inverse_inertias.take(links.rows, 0)
    answers = np.concatenate([axes / masses.masses[links.rows, None, None], turns], axis=2)
    responses = jacobians @ answers.transpose(0, 2, 1)
    inverses, targets = _inverted(responses), np.einsum("cij,cj->ic", axes, links.targets)
    softness = 1 / np.maximum(responses[:, 1, 1], responses[:, 2, 2])
    pressing, impulses = np.ascontiguousarray(responses[:, 0].T), np.zeros((3, len(colours)))
    impulses[0] = _push_evenly(
        velocities, links.rows, jacobians, answers, targets[0], 1 / pressing[0]
    )
    bounds = colours.searchsorted(np.arange(colours[-1] + 2)).tolist()
    groups = [
        (
            links.rows[part], jacobians[part], answers[part], impulses[:, part], targets[:, part],
            inverses[part], pressing[:, part], softness[part], links.frictions[part],
        )
        for part in map(slice, bounds, bounds[1:])
    ]  # fmt: skip
    history = []
    for _ in range(_SWEEPS):
        for rows, jacobian, answer, impulse, target, inverse, normal_row, soft, friction in groups:
            current = velocities.take(rows, 0)
            errors = np.einsum("cij,cj->ic", jacobian, current) - target
            stuck = impulse - np.einsum("cij,jc->ic", inverse, errors)
            # If friction cannot hold it, it slides against the slip, and just stays out.
            slid = impulse - soft * errors
            slid *= friction / (np.hypot(slid[1], slid[2]) + 1e-30)
            slid[0] = 1.0
            needed = np.maximum(np.einsum("ic,ic->c", normal_row, impulse) - errors[0], 0.0)
            slid *= needed / np.maximum(
                np.einsum("ic,ic->c", normal_row, slid), 0.2 * normal_row[0]
            )
            holds = (np.hypot(stuck[1], stuck[2]) < friction * stuck[0]) & (needed > 0)
            change = np.where(holds, stuck, slid) - impulse
            impulse += change
            velocities[rows] = current + np.einsum("ic,cij->cj", change, answer)
        history.append(velocities.copy())
    return np.diff(history[-3:], axis=0)


def _push_evenly(
    velocities: Floats,
    rows: Ints,
    jacobians: Floats,
    answers: Floats,
    targets: Floats,
    weights: Floats,
) -> Floats:
    """A first guess, made for all of a body's contacts at once, so that a flat landing stays flat."""
    needs = targets - dot(jacobians[:, 0], velocities.take(rows, 0))
    pushes, count = np.maximum(needs, 0.0) * weights, len(velocities)
    lanes = (6 * rows[:, None] + np.arange(6)).ravel()
    changes = floats(
        np.bincount(lanes, (pushes[:, None] * answers[:, 0]).ravel(), 6 * count)
    ).reshape(count, 6)
    gains = np.bincount(rows, pushes * dot(jacobians[:, 0], changes.take(rows, 0)), count)
    scales = np.bincount(rows, pushes * needs, count) / (gains + 1e-300)
    velocities += scales[:, None] * changes
    return pushes * scales[rows]


def _inverted(matrices: Floats) -> Floats:
    """Symmetric (count, 3, 3) ones, several times faster than LAPACK takes."""
    a, b, c, _, d, e, _, _, f = matrices.reshape(-1, 9).T
    x, y, z, w = d * f - e * e, c * e - b * f, b * e - c * d, b * c - a * e
    cofactors = np.array([x, y, z, y, a * f - c * c, w, z, w, a * d - b * b])
    return (cofactors / (a * x + b * y + c * z)).T.reshape(-1, 3, 3)
