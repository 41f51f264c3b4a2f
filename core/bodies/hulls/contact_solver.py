"""What contacts do to bodies in one step: bounces, support and friction."""

from dataclasses import dataclass

import numpy as np

from ...maths.rows import Rows
from ...maths.vectors import (
    Bools,
    Floats,
    Ints,
    components,
    cross,
    dot,
    floats,
    least_of_each,
    norm,
    tangents,
    unit,
)
from ..materials import ContactMaterials
from ..sampler import AccidentSampler, ImpactQueries
from ..spheres.impact import tilted_normals
from .impulses import ConstraintRows, Masses, colours_of, solve
from .narrow_phase import SET, Contacts
from .state import PaddedShapes, RigidStates, applied, undone

HOVER = 0.3  # skins; the gap that a body rests at, so that seams pass under it
_MOST_CONTACTS = 4  # of one body, before they are thinned
_SECTORS = 6  # round its centre, each of which then keeps one
_HULL_DAMPING = 0.05  # the most of its spin that rolling friction takes from a hull in one step


@dataclass(frozen=True, eq=False)
class ContactConstraints(Contacts):
    """Contacts, with how they are moving."""

    arms: Floats  # from the first body's centre
    other_arms: Floats
    carries: Floats  # the set's own velocity there

    def relative(self, velocities: Floats, mutual: bool) -> Floats:
        """From (rows + 1, 6) velocities."""
        own = velocities.take(self.rows, 0)
        relative = own[:, :3] + cross(own[:, 3:], self.arms) - self.carries
        if mutual:
            other = velocities.take(self.others, 0)
            relative -= other[:, :3] + cross(other[:, 3:], self.other_arms)
        return relative


@dataclass(frozen=True, eq=False)
class ContactResponse(Rows):
    """For each body."""

    leaning: Bools  # whether something bears it, so that gravity is already in its velocity
    feet: Ints  # how many contacts bear it
    support_triangles: Ints  # one triangle that does, or -1


class ContactSolver:
    def __init__(self, sampler: AccidentSampler, shapes: PaddedShapes) -> None:
        self.sampler, self.setup, self.shapes = sampler, sampler.setup, shapes
        self.gravity = floats(self.setup.gravity)

    def respond(
        self,
        rigids: RigidStates,
        velocities: Floats,
        touches: ContactConstraints,
        steps: Floats,
        frozen: Bools,
        mutual: bool,
    ) -> ContactResponse:
        """Changes the (rows + 1, 6) velocities. `mutual` says whether bodies touch each other."""
        shapes, count = self.shapes, len(rigids)
        outcome = ContactResponse(frozen.copy(), 3 * frozen.astype(np.int64), np.full(count, -1))
        bodies, relative = rigids.bodies[touches.rows], touches.relative(velocities, mutual)
        parting, settling = dot(relative, touches.normals), self.setup.settling_speeds[bodies]
        rows = ((touches.gaps < shapes.skins[bodies]) & (parting < settling)).nonzero()[0]
        if not len(rows):
            return outcome
        rows = rows[self._thinned(touches[rows], parting[rows])]
        fixed = np.append(frozen, True)[touches.others[rows]]
        colours = colours_of(touches.rows[rows], np.where(fixed, SET, touches.others[rows]), count)
        order = np.argsort(colours, kind="stable")
        rows, colours = rows[order], colours[order]
        touches = touches[rows]
        bodies = bodies[rows]
        relative = relative[rows]
        parting = parting[rows]

        hard = parting < -1.5 * settling[rows]
        ends = np.concatenate([touches.rows, touches.others])
        outcome.feet[:] += np.bincount(ends + 1, minlength=count + 1)[1:]
        struck = np.bincount(ends + 1, np.tile(hard, 2), count + 1)[1:] > 0
        leaning = (outcome.feet > 0) & ~struck & ~frozen
        outcome.leaning[:] |= leaning
        on_set = (touches.others == SET).nonzero()[0]
        outcome.support_triangles[touches.rows[on_set]] = touches.triangles[on_set]
        materials, bumps = self._materials(rigids, touches, bodies, mutual)
        self._roll(rigids, velocities, touches.rows, materials, steps * leaning)

        # A gentle contact closes its gap within the step, and eases out if it has sunk.
        step, skins = steps[touches.rows], shapes.skins[bodies]
        slack = HOVER * skins - touches.gaps
        wanted = np.minimum(
            slack / step, np.minimum(0.25 * slack.clip(0) / step, 0.2 * settling[rows])
        )
        wanted *= leaning[touches.rows]
        normals = touches.normals
        if hard.any():
            normals, restitution = self._bounce(rigids, touches, relative, hard, materials, bumps)
            closing = np.maximum(-dot(relative, normals), 0.0)
            wanted = np.where(hard, restitution * closing + materials.kick, wanted)
        before = velocities[:-1].copy()
        velocities[:-1, :3] += (steps * leaning)[:, None] * self.gravity
        targets = touches.carries + wanted[:, None] * normals
        links = ConstraintRows(
            touches.rows, touches.others, touches.arms, touches.other_arms if mutual else None,
            normals, targets, materials.friction,
        )  # fmt: skip
        solve(velocities, self._masses(rigids, frozen), links, colours)
        if hard.any():
            self._keep_energy(rigids, before, velocities, touches, struck, materials)
        if mutual:
            pairs = np.column_stack([touches.rows, touches.others])[touches.others != SET]
            self.sampler.recorder.meetings.append(rigids.ids[pairs])
        return outcome

    @staticmethod
    def _thinned(touches: ContactConstraints, parting: Floats) -> Ints | slice:
        """A coin that lies flat needs only one contact on each side of its centre."""
        crowded = np.bincount(touches.rows)[touches.rows] > _MOST_CONTACTS
        if not crowded.any():
            return slice(None)
        facing = np.round(1.4 * touches.normals)
        first, second = tangents(unit(facing))
        angles = np.arctan2(dot(touches.arms, first), dot(touches.arms, second)) + 0.3
        sectors = np.floor(angles * _SECTORS / (2 * np.pi)) % _SECTORS
        kinds = ((facing + 1) @ (1, 3, 9) * _SECTORS + sectors).astype(np.int64)
        pairs = touches.rows * (touches.others.max() + 2) + touches.others + 1
        keys = np.where(crowded, pairs * 27 * _SECTORS + kinds, -1 - np.arange(len(kinds)))
        order = np.argsort(touches.gaps + 0.002 * parting, kind="stable")
        return np.sort(order[np.unique(keys[order], return_index=True)[1]])

    def _materials(
        self, rigids: RigidStates, touches: ContactConstraints, bodies: Ints, mutual: bool
    ) -> tuple[ContactMaterials, Floats | None]:
        table, times = self.setup.materials, rigids.times[touches.rows]
        if not mutual:
            return table.on_set(bodies, touches.triangles, touches.points, times)
        materials = table.between(bodies, rigids.bodies[touches.others])
        rows, bumps = (touches.others == SET).nonzero()[0], np.zeros((len(bodies), 3))
        materials[rows], found = table.on_set(
            bodies[rows], touches.triangles[rows], touches.points[rows], times[rows]
        )
        bumps[rows] = 0.0 if found is None else found
        return materials, bumps

    def _roll(
        self,
        rigids: RigidStates,
        velocities: Floats,
        rows: Ints,
        materials: ContactMaterials,
        steps: Floats,
    ) -> None:
        """On a hull it only damps, or it could hold a die on its edge."""
        shapes, friction = self.shapes, np.zeros(len(rigids))
        friction[rows] = materials.rolling_friction
        round_ = shapes.is_sphere[rigids.bodies]
        factors = self.setup.column("inertia_factor")[rigids.bodies]
        losses = friction * norm(self.gravity) * steps * np.where(round_, 1 + 1 / factors, 1.0)
        shares = losses / (shapes.radii[rigids.bodies] * norm(velocities[:-1, 3:]) + 1e-30)
        velocities[:-1, 3:] *= 1 - np.minimum(shares, np.where(round_, 1.0, _HULL_DAMPING))[:, None]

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
            some.normals, relative[rows], setup.settling_speeds[rigids.bodies[owners]],
        )  # fmt: skip
        normals, restitution = touches.normals.copy(), materials.restitution.copy()
        leans, restitution[rows] = self.sampler.bounces(
            queries, materials[rows], None if bumps is None else bumps[rows]
        )
        normals[rows] = tilted_normals(
            some.normals, queries.velocities, leans, restitution[rows], materials.backscatter[rows]
        )
        return normals, restitution

    def _masses(self, rigids: RigidStates, frozen: Bools) -> Masses:
        inertias = np.zeros((len(rigids) + 1, 3, 3))
        inertias[:-1] = self.shapes.inverse_inertias[rigids.bodies]
        if self.shapes.tumbles.any():
            inertias[:-1] = rigids.frames @ inertias[:-1] @ rigids.frames.transpose(0, 2, 1)
        inertias[:-1][frozen] = 0.0
        return Masses(np.append(self.shapes.inverse_masses[rigids.bodies] * ~frozen, 0.0), inertias)

    def _keep_energy(
        self,
        rigids: RigidStates,
        before: Floats,
        after: Floats,
        touches: ContactConstraints,
        struck: Bools,
        materials: ContactMaterials,
    ) -> None:
        """Restitution with friction can add energy off the centre, so such a bounce is cut back."""
        rows = struck.nonzero()[0]
        # Bodies that hit each other are judged together; what drives or kicks them is not judged.
        groups = np.arange(len(rigids) + 1)
        mutual = touches.others != SET
        if mutual.any():
            groups = components(
                len(groups), np.column_stack([touches.rows, touches.others])[mutual]
            )
        bodies, frames, old = rigids.bodies[rows], rigids.frames[rows], before[rows]
        change = after[rows] - old
        spin = undone(frames, change[:, 3:])
        torque = applied(self.shapes.inertias[bodies], spin)
        push = change[:, :3] / self.shapes.inverse_masses[bodies, None]
        # Taking a share s of the change adds `linear` s + `square` s^2 / 2 to the energy.
        linear = np.bincount(
            groups[rows],
            dot(push, old[:, :3]) + dot(torque, undone(frames, old[:, 3:])),
            len(groups),
        )
        square = np.bincount(
            groups[rows], dot(push, change[:, :3]) + dot(torque, spin), len(groups)
        )
        shares = np.clip(-2 * linear / (square + 1e-300), 0.5, 1.0)
        shares[groups[touches.rows[touches.carries.any(axis=1) | (materials.kick > 0)]]] = 1.0
        after[rows] = old + shares[groups[rows], None] * change
