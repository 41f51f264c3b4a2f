"""What contacts do to bodies in one step: bounces, support and friction."""

from dataclasses import dataclass

import numpy as np

from ...geometry.surface_motion import surface_paths
from ...maths.vectors import (
    Bools,
    Floats,
    Ints,
    dot,
    floats,
    least_of_each,
    norm,
    reject,
)
from ..materials import ContactMaterials
from ..sampler import AccidentSampler, ImpactQueries
from ..spheres.impact import tilted_normals
from .constraints import ConstraintRows, ContactConstraints, Masses
from .impulses import sweep_lone
from .interior_point import solve_islands
from .narrow_phase import SET
from .state import HOVER, STILL, SUNK, PaddedShapes, RigidStates, any_of, applied
from .wet_rows import WetRows

_HARD = 1.5  # settling speeds of approach, from which a contact is an impact
_HULL_DAMPING = 0.05  # the most of its spin that rolling friction takes from a hull in one step
_RISE = 0.02  # the slope at which a body that slides rises to its hover


@dataclass(frozen=True, eq=False)
class ContactResponse:
    """For each body."""

    velocities: Floats  # (rigids, 6)
    leaning: Bools  # whether something bears it, so that a step's gravity is in its velocity


class ContactSolver:
    def __init__(self, sampler: AccidentSampler, shapes: PaddedShapes) -> None:
        self.sampler, self.setup, self.shapes = sampler, sampler.setup, shapes
        self.gravity = floats(self.setup.gravity)

    def respond(
        self, rigids: RigidStates, touches: ContactConstraints, steps: Floats, pulls: Floats,
        wet: WetRows | None = None,
    ) -> ContactResponse:  # fmt: skip
        """An island with an impact in it bounces at once. Any other is borne for (rigids,) steps."""
        count, velocities = len(rigids), rigids.velocities.copy()
        relative = touches.relative(velocities)
        parting = dot(relative, touches.normals)
        rows = ((touches.gaps < touches.skins) & (parting < touches.settling_speeds)).nonzero()[0]
        if not len(rows):
            return ContactResponse(velocities, np.zeros(count, dtype=bool))
        touches, relative, parting = touches[rows], relative[rows], parting[rows]
        on_set, islands = touches.others == SET, touches.islands(count)
        hard = parting < -_HARD * touches.settling_speeds
        struck = any_of(islands[touches.rows[hard]], count)[islands]
        leaning = any_of(islands[touches.rows], count)[islands] & ~struck
        rigids.support_triangles[touches.rows[on_set]] = touches.triangles[on_set]
        materials, bumps = self._materials(rigids, touches)
        rolling = self._roll(rigids, velocities, touches, materials, steps * leaning)

        normals, borne = touches.normals, leaning[touches.rows]
        wanted = _gentle_speeds(touches, relative, steps[touches.rows]) * borne
        if hard.any():
            normals, restitution = self._bounce(rigids, touches, relative, hard, materials, bumps)
            closing = np.maximum(-dot(relative, normals), 0.0)
            wanted = np.where(hard, restitution * closing + materials.kick, wanted)
        masses = Masses.of(self.shapes, rigids)
        if wet is None:
            velocities[:, :3] += (steps * leaning)[:, None] * pulls
        else:
            velocities += (steps * leaning)[:, None] * wet.borne_pulls(pulls)
            wet.weigh_down(masses)
        targets = touches.carries + wanted[:, None] * normals
        if self.setup.scenery.moves:
            targets += self._veers(rigids, touches, steps * leaning)
        links = ConstraintRows(
            touches.rows, touches.others, touches.arms, touches.other_arms, normals, targets,
            materials.friction, rolling * borne,
            np.where(borne, 0.2 * STILL, 10 * STILL) * touches.settling_speeds,
        )  # fmt: skip
        rough = (np.bincount(islands)[islands] == 1) & ~self.shapes.is_sphere[rigids.bodies]
        rough[touches.rows[touches.carries.any(axis=1) & borne]] = False
        solved = sweep_lone(self.shapes, rigids, velocities, masses, touches, links, rough, struck)
        if not solved[touches.rows].all():
            solve_islands(velocities, masses, links.where(~solved[touches.rows]), islands)
        if hard.any():
            driven = touches.rows[touches.carries.any(axis=1) | (materials.kick > 0)]
            judged = struck & ~any_of(islands[driven], count)[islands]
            _keep_energy(masses, rigids.velocities, velocities, islands, judged.nonzero()[0])
        if not on_set.all():
            pairs = np.unique((touches.rows * count + touches.others)[~on_set])
            self.sampler.recorder.meetings.append(rigids.ids[np.stack(np.divmod(pairs, count), 1)])
        return ContactResponse(velocities, leaning)

    def _materials(
        self, rigids: RigidStates, touches: ContactConstraints
    ) -> tuple[ContactMaterials, Floats | None]:
        table, times = self.setup.materials, rigids.times[touches.rows]
        bodies, rows = rigids.bodies[touches.rows], (touches.others == SET).nonzero()[0]
        if len(rows) == len(bodies):
            return table.on_set(bodies, touches.triangles, touches.points, times)
        materials = table.between(bodies, rigids.bodies[touches.others])
        bumps = np.zeros((len(bodies), 3))
        materials[rows], found = table.on_set(
            bodies[rows], touches.triangles[rows], touches.points[rows], times[rows]
        )
        bumps[rows] = 0.0 if found is None else found
        return materials, bumps

    def _roll(
        self, rigids: RigidStates, velocities: Floats, touches: ContactConstraints,
        materials: ContactMaterials, steps: Floats,
    ) -> Floats:  # fmt: skip
        """Returns spheres' `rolling_frictions`. A hull's only damps it, or could hold it on edge."""
        shapes, friction = self.shapes, np.zeros(len(rigids))
        round_ = shapes.is_sphere[rigids.bodies[touches.rows]]
        friction[touches.rows] = materials.rolling_friction * ~round_
        losses = friction * norm(self.gravity) * steps
        shares = losses / (shapes.radii[rigids.bodies] * norm(velocities[:, 3:]) + 1e-30)
        velocities[:, 3:] *= 1 - np.minimum(shares, _HULL_DAMPING)[:, None]
        factors = self.setup.column("inertia_factor")[rigids.bodies[touches.rows]]
        return materials.rolling_friction * round_ * (1 + factors)

    def _veers(self, rigids: RigidStates, touches: ContactConstraints, steps: Floats) -> Floats:
        """Returns what to add to the set's velocity, so that a rider's straight step ends on it."""
        veers, which = np.zeros((len(touches), 3)), (touches.others == SET).nonzero()[0]
        rows = touches.rows[which]
        under = (touches.triangles[which], rigids.positions[rows], rigids.times[rows])
        now = surface_paths(self.setup.scenery, *under)
        ahead = surface_paths(self.setup.scenery, *under, np.maximum(steps[rows], 1e-4))
        veers[which] = ahead[:, 1] + 0.5 * steps[rows, None] * ahead[:, 2] - now[:, 1]
        return veers

    def _bounce(
        self,
        rigids: RigidStates,
        touches: ContactConstraints,
        relative: Floats,
        hard: Bools,
        materials: ContactMaterials,
        bumps: Floats | None,
    ) -> tuple[Floats, Floats]:
        """Normals and restitutions. Only a body's hardest contact is dealt an accident."""
        setup, rows = self.setup, hard.nonzero()[0]
        fastest = least_of_each(
            touches.rows[rows], dot(relative, touches.normals)[rows], len(rigids)
        )
        rows = rows[fastest[fastest >= 0]]
        some, owners = touches[rows], touches.rows[rows]
        partners, on_set = len(setup.colliders) + rigids.bodies[some.others], some.others == SET
        partners[on_set] = setup.scenery.collider_of[some.triangles[on_set]]
        queries = ImpactQueries(
            rigids.ids[owners], partners, some.triangles, rigids.times[owners], some.points,
            some.normals, relative[rows], some.settling_speeds,
        )  # fmt: skip
        normals, ids = touches.normals.copy(), rigids.ids[touches.rows]
        restitution = self.sampler.cushioned(materials.restitution, ids, touches.others == SET)
        leans, restitution[rows] = self.sampler.bounces(
            queries, materials[rows], None if bumps is None else bumps[rows]
        )
        normals[rows] = tilted_normals(
            some.normals, queries.velocities, leans, restitution[rows], materials.backscatter[rows]
        )
        return normals, restitution


def _gentle_speeds(touches: ContactConstraints, relative: Floats, steps: Floats) -> Floats:
    """Returns the least parting speeds. A gap closes to the hover, and what has sunk eases out.

    Between the two nothing moves a body that lies still, and one that slides rises to the hover.
    """
    below_hover, sunk = (each * touches.skins - touches.gaps for each in (HOVER, SUNK))
    rising = np.minimum(_RISE * norm(reject(relative, touches.normals)), 0.25 * below_hover / steps)
    easing = np.minimum(0.5 * sunk / steps, 0.2 * touches.settling_speeds)
    return np.where(below_hover < 0, below_hover / steps, np.maximum(rising, easing))


def _keep_energy(masses: Masses, before: Floats, after: Floats, islands: Ints, rows: Ints) -> None:
    """Restitution with friction can add energy off the centre, so such a bounce is cut back."""
    old, change = before[rows], after[rows] - before[rows]
    torques = applied(masses.inertias[rows], change[:, 3:])
    impulses = np.hstack([masses.masses[rows, None] * change[:, :3], torques])
    # Taking a share s of the change adds `linear` s + `square` s^2 / 2 to the energy.
    linear, square = (np.bincount(islands[rows], dot(impulses, each)) for each in (old, change))
    shares = np.clip(-2 * linear / (square + 1e-300), 0.5, 1.0)
    after[rows] = old + shares[islands[rows], None] * change
