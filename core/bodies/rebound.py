"""The rebound of impacts that another solver has resolved without any bounce.

Let w be the relative velocity at the contact, which an impulse P changes by K P. Against the tilted
normal n, with restitutions e and t, a bounce that grips leaves w' = -e (w.n) n - t (w - (w.n) n), so
P = K^-1 (w' - w). If that lies outside the cone of friction it slides instead: P is then on the cone,
and as large as makes w'.n the same. The solver knows every contact, so its own work stands, and it
is given the difference between this impulse and that of a dead bounce off the true normal.

A share s of that change adds the energy s a + s^2 b / 2. The share is cut until that is no more
than the solver took out, so no passive contact adds energy.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry.surface_motion import surface_paths
from ..maths import rotations
from ..maths.rows import Rows
from ..maths.vectors import Floats, Ints, cross, dot, norm, reject, unit
from .sampler import AccidentSampler, ImpactQueries
from .spheres.impact import tilted_normals

_SIGNS = np.array([1.0, -1.0])[:, None, None]
_TINY = 1e-30
_IDENTITY = np.eye(3)
# A vector times this is the matrix that takes its cross product with another, row by row.
_CROSS_MATRICES = cross(_IDENTITY[:, None], _IDENTITY).swapaxes(1, 2).reshape(3, 9)


@dataclass(frozen=True, eq=False)
class ResolvedImpacts(Rows):
    """A state is 13 numbers: position, orientation, velocity and spin. The set's is all zeros."""

    ids: Ints  # world x bodies + body
    partners: Ints  # a collider's index, or the number of colliders plus a body's
    triangles: Ints  # -1 on another body
    points: Floats  # (impacts, 3) in the world, at the start of the step
    normals: Floats  # (impacts, 3) towards the body
    gaps: Floats  # metres between the two at the start of the step
    before: Floats  # (impacts, 2, 13) the states of the body and its partner, before the step
    after: Floats


def rebound(sampler: AccidentSampler, impacts: ResolvedImpacts, time: float) -> Floats:
    """Returns (impacts, 2, 6) changes to the velocity and spin of each body and its partner."""
    setup, times = sampler.setup, np.full(len(impacts), time)
    bodies, on_set = impacts.ids % len(setup.bodies), impacts.triangles >= 0
    others = np.where(on_set, bodies, impacts.partners - len(setup.colliders))
    materials, (bumps, carry) = (
        setup.materials.between(bodies, others),
        np.zeros((2, len(times), 3)),
    )
    if len(rows := on_set.nonzero()[0]):
        triangles, points = impacts.triangles[rows], impacts.points[rows]
        materials[rows], leans = setup.materials.on_set(
            bodies[rows], triangles, points, times[rows]
        )
        bumps[rows] = 0.0 if leans is None else leans
        if setup.scenery.moves:
            carry[rows] = surface_paths(setup.scenery, triangles, points, times[rows])[:, 1]
    # (2, impacts, 6) velocities and spins, as seen from the surface that is hit
    before, after = (e[..., 7:].transpose(1, 0, 2).copy() for e in (impacts.before, impacts.after))
    before[0, :, :3] -= carry
    after[0, :, :3] -= carry
    pair = _Pair(sampler, impacts, np.stack([bodies, others]))
    # Across the gap it went on falling, which the solver undid with the rest of its approach.
    fallen = dot(impacts.after[:, 0, :3] - impacts.before[:, 0, :3], impacts.normals) * on_set
    rises = dot(before[0, :, :3], impacts.normals)
    squares = np.maximum(rises**2 + 2 * fallen * (impacts.normals @ setup.gravity), 0.0)
    before[0, :, :3] -= ((np.sqrt(squares) + rises) * (rises < 0))[:, None] * impacts.normals
    arms = pair.arms(impacts.normals[None], 0 * times)[:, 0]
    arriving, settling = _relative_velocity(before, arms), setup.settling_speeds[bodies]
    queries = ImpactQueries(
        impacts.ids, impacts.partners, impacts.triangles, times, impacts.points, impacts.normals,
        arriving, settling,
    )  # fmt: skip
    leans, restitution = sampler.bounces(queries, materials, bumps)
    approach = -dot(arriving, impacts.normals)
    # One segment would bounce as if it were free of the rest, so flesh lands dead.
    is_lively = (restitution * approach > settling) & ~(on_set & (setup.figures[bodies] > 0))
    restitution, reversal = restitution * is_lively, materials.tangential_restitution * is_lively

    normals = tilted_normals(impacts.normals, arriving, leans, restitution, materials.backscatter)
    # Three bounces at once: two dead ones, where the solver had them meet, and the true one. The
    # first is of a body that lands late in a step, and so is still on its way in at the end of it.
    is_true = np.array([[0.0], [0.0], [1.0]])
    normals = np.stack([impacts.normals, impacts.normals, normals])
    contacts = pair.contacts(normals, (1 - is_true) * impacts.gaps / 2)
    impulses = _impulses(
        contacts, contacts.velocity(np.stack([after, before, before], axis=1)), normals,
        materials.friction, is_true * restitution, is_true * reversal,
    )  # fmt: skip
    late, dead, true = contacts.response(impulses).swapaxes(0, 1)
    changes = late - dead + true
    lost = np.maximum(pair.work(before, before) - pair.work(after, after), 0.0) / 2
    linear, square = pair.work(after, changes), pair.work(changes, changes) + _TINY
    changes *= np.minimum((np.sqrt(linear**2 + 2 * square * lost) - linear) / square, 1.0)[:, None]
    if materials.kick.any():
        kicks = contacts.impulse_for(materials.kick[:, None] * impacts.normals)
        changes += contacts.response(kicks)[:, -1]
    return (changes * (approach > settling)[:, None]).transpose(1, 0, 2)


def _impulses(
    contacts: "_Contacts", arriving: Floats, normals: Floats, friction: Floats,
    restitution: Floats, reversal: Floats,
) -> Floats:  # fmt: skip
    """Returns the whole impulse of each bounce, which grips or slides."""
    rises = (1 + restitution) * np.maximum(-dot(arriving, normals), 0.0)
    slips = (1 + reversal)[..., None] * reject(arriving, normals)
    gripping = contacts.impulse_for(rises[..., None] * normals - slips)
    across = reject(gripping, normals)
    edges = normals + friction[..., None] * unit(across)
    gains = dot(dot(contacts.yielding, edges[..., None, :]), normals)
    # With much friction at a far corner, sliding cannot part them at all: it jams, and so grips.
    slides = (norm(across) > friction * dot(gripping, normals)) & (gains > 0)
    sliding = edges * (rises / np.where(slides, gains, 1.0))[..., None]
    return np.where(slides[..., None], sliding, gripping)


def _relative_velocity(velocities: Floats, arms: Floats) -> Floats:
    """Returns w, from the (2, ..., 6) velocities and spins of both sides."""
    return np.subtract(*(velocities[..., :3] + cross(velocities[..., 3:], arms)))


class _Contacts:
    """Some ways in which each pair could touch, as (2, ways, impacts, ...) arrays."""

    def __init__(self, arms: Floats, inverse_masses: Floats, inverse_inertias: Floats) -> None:
        self._arms, self._inverse_masses = arms, inverse_masses[:, None, :, None]
        levers = (arms @ _CROSS_MATRICES).reshape(*arms.shape, 3)
        self._turning = inverse_inertias[:, None] @ levers  # from an impulse to a spin
        own = self._inverse_masses[..., None] * _IDENTITY - levers @ self._turning
        self.yielding = own[0] + own[1]  # K

    def velocity(self, velocities: Floats) -> Floats:
        return _relative_velocity(velocities, self._arms)

    def response(self, impulses: Floats) -> Floats:
        """Returns the changes of velocity and spin that impulses on the first of each pair make."""
        pushes = _SIGNS[..., None] * impulses
        spins = dot(self._turning, pushes[..., None, :])
        return np.concatenate([self._inverse_masses * pushes, spins], axis=-1)

    def impulse_for(self, changes: Floats) -> Floats:
        """Returns K^-1 times changes of w."""
        changes = np.broadcast_to(changes, self.yielding.shape[:-1])
        return np.linalg.solve(self.yielding, changes[..., None])[..., 0]


class _Pair:
    """The two sides of each impact, as (2, impacts, ...) arrays. The set yields to nothing."""

    def __init__(self, sampler: AccidentSampler, impacts: ResolvedImpacts, bodies: Ints) -> None:
        setup, states = sampler.setup, impacts.before.transpose(1, 0, 2)
        is_body = np.stack([np.ones(len(impacts)), impacts.triangles < 0])
        frames, masses = rotations.to_matrix(states[..., 3:7]), setup.column("mass")[bodies]
        inertias, inverses = setup.inertias[bodies], setup.inverse_inertias[bodies]
        if (
            setup.waters
            and (wet := sampler.cushions[ids := impacts.ids - bodies[0] + bodies] > 0).any()
        ):
            masses, inertias = (
                masses / (1 - sampler.cushions[ids]),
                inertias + sampler.added_inertias[ids],
            )
            inverses[wet] = np.linalg.inv(inertias[wet])
        self._ball_radii = is_body * ~setup.tumbles[bodies] * setup.column("radius")[bodies]
        self._offsets = (self._ball_radii == 0)[..., None] * (impacts.points - states[..., :3])
        self._masses, self._inverse_masses = is_body * masses, is_body / masses
        self._inertias, self._inverse_inertias = (
            is_body[..., None, None] * (frames @ each @ frames.swapaxes(-1, -2))
            for each in (inertias, inverses)
        )

    def arms(self, normals: Floats, beyond: Floats) -> Floats:
        """Returns the arms to contacts so many metres beyond each surface, for (ways, impacts, 3)
        normals. A ball meets a tilted surface at another point, so that it is pushed at its centre."""
        reaches = _SIGNS * (self._ball_radii[:, None] + beyond)
        return self._offsets[:, None] - reaches[..., None] * normals

    def contacts(self, normals: Floats, beyond: Floats) -> _Contacts:
        return _Contacts(self.arms(normals, beyond), self._inverse_masses, self._inverse_inertias)

    def work(self, first: Floats, second: Floats) -> Floats:
        """Returns the product of two sets of velocities through the masses: twice an energy."""
        turning = dot(first[..., 3:], dot(self._inertias, second[..., None, 3:]))
        return (self._masses * dot(first[..., :3], second[..., :3]) + turning).sum(axis=0)
