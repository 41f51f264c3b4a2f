"""The rebound of impacts that another solver has resolved without any bounce.

Let w be the relative velocity at the contact, and d.K d its change along a unit direction d for each
unit of impulse along d. The solver has stopped the approach along the true normal. One more impulse
takes the contact to where a bounce off the tilted normal n, with restitution e, would have left it:
at e times the approach along n, and with the sideways push that the tilt gives the whole impulse.
Friction then has the rebound's share of the impulse to work with.

An impulse s P adds the energy s P.w + s^2 P.K P / 2. The share s is cut until that is no more than
the solver took out, so no passive contact adds energy.
"""

from dataclasses import dataclass

import numpy as np

from ..maths import rotations
from ..maths.rows import Rows
from ..maths.vectors import Floats, Ints, cross, dot, norm, reject, unit
from .sampler import AccidentSampler, ImpactQueries
from .spheres.impact import tilted_normals

_SIGNS = np.array([1.0, -1.0])[:, None, None]
_TINY = 1e-30


@dataclass(frozen=True, eq=False)
class ResolvedImpacts(Rows):
    """A state is 13 numbers: position, orientation, velocity and spin. The set's is all zeros."""

    ids: Ints  # world x bodies + body
    partners: Ints  # a collider's index, or the number of colliders plus a body's
    triangles: Ints  # -1 on another body
    points: Floats  # (impacts, 3) in the world, at the start of the step
    normals: Floats  # (impacts, 3) towards the body
    before: Floats  # (impacts, 2, 13) the states of the body and its partner, before the step
    after: Floats


def rebound(sampler: AccidentSampler, impacts: ResolvedImpacts, time: float) -> Floats:
    """Returns (impacts, 2, 6) changes to the velocity and spin of each body and its partner."""
    setup, times = sampler.setup, np.full(len(impacts), time)
    bodies, on_set = impacts.ids % len(setup.bodies), impacts.triangles >= 0
    others = np.where(on_set, 0, impacts.partners - len(setup.colliders))
    pair, materials = (
        _Pair(sampler, impacts, np.stack([bodies, others])),
        setup.materials.between(bodies, others),
    )
    bumps, carry = np.zeros((2, len(impacts), 3))
    if len(rows := on_set.nonzero()[0]):
        triangles, points = impacts.triangles[rows], impacts.points[rows]
        materials[rows], leans = setup.materials.on_set(
            bodies[rows], triangles, points, times[rows]
        )
        bumps[rows] = 0.0 if leans is None else leans
        if setup.scenery.moves:
            carry[rows] = setup.scenery.surface_paths(triangles, points, times[rows])[:, 1]
    before, after = (pair.relative(each) - carry for each in (impacts.before, impacts.after))
    normals, settling = impacts.normals, setup.settling_speeds[bodies]
    queries = ImpactQueries(
        impacts.ids, impacts.partners, impacts.triangles, times, impacts.points, normals, before,
        settling,
    )  # fmt: skip
    leans, restitution = sampler.bounces(queries, materials, bumps)
    approach, parting = -dot(before, normals), dot(after, normals)
    restitution = restitution * (restitution * approach > settling)

    yielding, tilted = (
        pair.yielding(normals),
        tilted_normals(normals, before, leans, restitution, materials.backscatter),
    )
    stopping = np.maximum(approach + parting, 0.0) / yielding  # what the solver applied
    whole = (1 + restitution) * np.maximum(-dot(before, tilted), 0.0) / yielding
    impulses = whole[:, None] * tilted - np.minimum(stopping, whole)[:, None] * normals

    slip_before, slip = reject(before, normals), reject(after, normals)
    wanted = -materials.tangential_restitution[:, None] * slip_before - slip
    sliding = pair.yielding(unit(wanted + _TINY))
    spare = np.maximum(materials.friction * whole - norm(slip - slip_before) / sliding, 0.0)
    impulses += unit(wanted) * np.minimum(norm(wanted) / sliding, spare)[:, None]

    lost = np.maximum(pair.energy(impacts.before, carry) - pair.energy(impacts.after, carry), 0.0)
    changes = pair.response(impulses)
    linear, square = dot(impulses, after), dot(impulses, pair.contact_velocity(changes)) + _TINY
    shares = np.minimum((np.sqrt(linear**2 + 2 * square * lost) - linear) / square, 1.0)
    changes *= shares[:, None, None]
    if materials.kick.any():
        changes += pair.response((materials.kick / yielding)[:, None] * normals)
    return changes * (approach > settling)[:, None, None]


class _Pair:
    """The two sides of each impact, as (2, impacts, ...) arrays. The set yields to nothing."""

    def __init__(self, sampler: AccidentSampler, impacts: ResolvedImpacts, bodies: Ints) -> None:
        setup, states = sampler.setup, impacts.before.transpose(1, 0, 2)
        is_body = np.stack([np.ones(len(impacts)), impacts.triangles < 0])
        frames = rotations.to_matrix(states[..., 3:7])
        self._arms = impacts.points - states[..., :3]
        masses, is_matrix = setup.column("mass")[bodies], is_body[..., None, None]
        self._masses, self._inverse_masses = is_body * masses, is_body / masses
        self._inertias, self._inverse_inertias = (
            is_matrix * (frames @ each[bodies] @ frames.swapaxes(-1, -2))
            for each in (setup.inertias, setup.inverse_inertias)
        )

    def relative(self, states: Floats) -> Floats:
        """Returns the velocity of each body's contact point, seen from its partner's."""
        return self.contact_velocity(states[..., 7:])

    def contact_velocity(self, velocities: Floats) -> Floats:
        """The same, from (impacts, 2, 6) velocities and spins."""
        sides = velocities.transpose(1, 0, 2)
        return np.subtract(*(sides[..., :3] + cross(sides[..., 3:], self._arms)))

    def energy(self, states: Floats, carry: Floats) -> Floats:
        """Returns the kinetic energy of each pair, as seen from the surface that carries it."""
        sides = states.transpose(1, 0, 2)
        velocities, spins = sides[..., 7:10] - carry, sides[..., 10:]
        turning = dot(spins, dot(self._inertias, spins[..., None, :]))
        return (self._masses * dot(velocities, velocities) + turning).sum(axis=0) / 2

    def yielding(self, directions: Floats) -> Floats:
        """Returns the m/s of relative velocity for each N s along unit directions: d.K d."""
        levers = cross(self._arms, directions)
        turning = dot(levers, dot(self._inverse_inertias, levers[..., None, :]))
        return (self._inverse_masses + turning).sum(axis=0)

    def response(self, impulses: Floats) -> Floats:
        pushes = _SIGNS * impulses
        spins = dot(self._inverse_inertias, cross(self._arms, pushes)[..., None, :])
        changes = np.concatenate([self._inverse_masses[..., None] * pushes, spins], axis=-1)
        return changes.transpose(1, 0, 2)
