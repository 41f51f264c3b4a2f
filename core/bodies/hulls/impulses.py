"""Impulses at many contacts at once, with Coulomb friction, by block Gauss-Seidel sweeps.

Contacts are sorted into colours in which no body appears twice, so that a colour is one step.
"""

from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Floats, Ints, dot, floats, tangents
from .state import skew

_SWEEPS = 4


@dataclass(frozen=True, eq=False)
class Masses:
    """Of every body, and in a last row of zeros, of the set."""

    inverse_masses: Floats
    inverse_inertias: Floats  # (rows, 3, 3) about the world's axes


@dataclass(frozen=True, eq=False)
class ConstraintRows:
    rows: Ints
    others: Ints  # -1 for the set
    arms: Floats  # (contacts, 3) from the first body's centre
    other_arms: Floats | None  # None if every contact is with the set
    normals: Floats
    targets: Floats  # (contacts, 3): a relative velocity that just parts enough, without slip
    frictions: Floats


def colours_of(rows: Ints, others: Ints, count: int) -> Ints:
    colours, left, colour = np.zeros(len(rows), dtype=np.int64), np.arange(len(rows)), 0
    while len(left):
        claims = np.empty(count + 1, dtype=np.int64)
        # Of all that want a body, the earliest contact gets it.
        ends = np.column_stack([rows[left], others[left]])[::-1]
        claims[ends.ravel()] = np.repeat(left[::-1], 2)
        won = (claims[rows[left]] == left) & ((others[left] < 0) | (claims[others[left]] == left))
        colours[left[won]], left, colour = colour, left[~won], colour + 1
    return colours


def solve(velocities: Floats, masses: Masses, links: ConstraintRows, colours: Ints) -> None:
    """Changes the (rows + 1, 6) velocities in place. `links` are sorted by their colours."""
    axes = np.stack([links.normals, *tangents(links.normals)], axis=1)
    sides = [_side(masses, links.rows, links.arms, axes)]
    if links.other_arms is not None:
        sides.append(_side(masses, links.others, links.other_arms, -axes))
    responses = sum(jacobian @ answer.transpose(0, 2, 1) for _, jacobian, answer in sides)
    assert isinstance(responses, np.ndarray)
    inverses, targets = _inverted(responses), np.einsum("cij,cj->ic", axes, links.targets)
    softness = 1 / np.maximum(responses[:, 1, 1], responses[:, 2, 2])
    pressing, impulses = np.ascontiguousarray(responses[:, 0].T), np.zeros((3, len(colours)))
    impulses[0] = _push_evenly(velocities, *sides[0], targets[0], (links.others < 0) / pressing[0])
    bounds = colours.searchsorted(np.arange(colours[-1] + 2)).tolist()
    groups = [
        (
            [(rows[part], jacobian[part], answer[part]) for rows, jacobian, answer in sides],
            impulses[:, part], targets[:, part], inverses[part],
            pressing[:, part], softness[part], links.frictions[part],
        )
        for part in map(slice, bounds, bounds[1:])
    ]  # fmt: skip
    for _ in range(_SWEEPS):
        for own, impulse, target, inverse, normal_row, soft, friction in groups:
            current = [velocities.take(rows, 0) for rows, _, _ in own]
            errors = np.einsum("cij,cj->ic", own[0][1], current[0]) - target
            if len(own) > 1:
                errors += np.einsum("cij,cj->ic", own[1][1], current[1])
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
            for (rows, _, answer), before in zip(own, current, strict=True):
                velocities[rows] = before + np.einsum("ic,cij->cj", change, answer)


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


def _side(masses: Masses, rows: Ints, arms: Floats, axes: Floats) -> tuple[Ints, Floats, Floats]:
    """(contacts, 3, 6): a body's part in each relative velocity, and its answer to each impulse."""
    torques = axes @ skew(-arms)
    answers = [
        axes * masses.inverse_masses[rows, None, None],
        torques @ masses.inverse_inertias.take(rows, 0),
    ]
    return rows, np.concatenate([axes, torques], axis=2), np.concatenate(answers, axis=2)


def _inverted(matrices: Floats) -> Floats:
    """Symmetric (count, 3, 3) ones, several times faster than LAPACK takes."""
    a, b, c, _, d, e, _, _, f = matrices.reshape(-1, 9).T
    x, y, z, w = d * f - e * e, c * e - b * f, b * e - c * d, b * c - a * e
    cofactors = np.array([x, y, z, y, a * f - c * c, w, z, w, a * d - b * b])
    return (cofactors / (a * x + b * y + c * z)).T.reshape(-1, 3, 3)
