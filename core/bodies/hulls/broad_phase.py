"""What is near enough to each body to matter in one step."""

import numpy as np

from ...geometry.features import Edges, Faces
from ...geometry.sweep import Arcs
from ...maths.vectors import Bools, Floats, Ints, dot, norm, ragged_range, unit
from ..setup import BodySetup
from . import narrow_phase
from .contact_solver import ContactConstraints
from .narrow_phase import SET, Contacts
from .state import CALM_STEPS, SUNK, PaddedShapes, RigidStates

_SAME_FACE = 0.7  # cosine between the normals of two triangles of one surface


class BroadPhase:
    """`margins` are (rigids,) metres beyond the sphere round each body."""

    def __init__(self, setup: BodySetup, shapes: PaddedShapes) -> None:
        self.setup, self.scenery, self.shapes = setup, setup.scenery, shapes
        self.ignores = setup.collider_mask("ignores")
        self.carriers = setup.collider_mask("carriers")
        self.selective = bool(self.ignores.any() or self.carriers.any())

    def drift(self, rigids: RigidStates) -> Floats:
        """How fast the set may still come at each body."""
        scenery = self.scenery
        if not scenery.moves:
            return np.zeros(len(rigids))
        return (scenery.top_speeds * (rigids.times[:, None] < scenery.moves_until)).max(axis=1)

    def on_set(self, rigids: RigidStates, margins: Floats) -> tuple[Faces, Edges, list[Contacts]]:
        shapes, reach = self.shapes, self.shapes.radii[rigids.bodies] + margins
        ignored = self.ignored_by(rigids) if self.selective else None
        faces, edges = self.scenery.around(rigids.positions, reach, rigids.times, ignored)
        corners = narrow_phase.corners_on_faces(shapes, rigids, faces, margins)
        found = [self._through_their_faces(rigids, corners, ignored)]
        if len(edges):
            distances = narrow_phase.distances_to_edges(
                rigids.positions[edges.owners], edges.vectors
            )
            radii = shapes.radii[rigids.bodies[edges.owners]]
            near = edges[(distances < 1.3 * radii).nonzero()[0]]
            if len(near):
                found.append(
                    narrow_phase.against_edges(
                        shapes, rigids, near, np.full(len(near), SET), margins
                    )
                )
        if shapes.is_sphere.any():
            rows = shapes.is_sphere[rigids.bodies].nonzero()[0]
            found = [
                each[(~shapes.is_sphere[rigids.bodies[each.rows]]).nonzero()[0]] for each in found
            ]
            found.append(
                narrow_phase.spheres_on_set(self.scenery, shapes, rigids, rows, margins, ignored)
            )
        return faces, edges, found

    def _through_their_faces(
        self, rigids: RigidStates, corners: Contacts, ignored: Bools | None
    ) -> Contacts:
        """A corner that has only just pierced a riser is far under the tread, but does not touch it."""
        sunk = (corners.gaps < -SUNK * self.shapes.skins[rigids.bodies[corners.rows]]).nonzero()[0]
        if not len(sunk):
            return corners
        rows = corners.rows[sunk]
        arms = corners.points[sunk] - rigids.positions[rows]
        hits = self.scenery.cast(rigids.positions[rows], unit(arms), norm(arms), rigids.times[rows])
        real = np.ones(len(corners), dtype=bool)
        real[sunk] = dot(hits.normals, corners.normals[sunk]) > _SAME_FACE
        if ignored is not None:
            real[sunk] |= hits.found & ignored[rows, self.scenery.collider_of[hits.triangles]]
        return corners[real.nonzero()[0]]

    def ignored_by(self, rigids: RigidStates) -> Bools:
        """Also frees bodies that are clear of their carriers."""
        rows = rigids.carried.nonzero()[0]
        if len(rows):
            bodies = rigids.bodies[rows]
            close = self.scenery.near(
                rigids.positions[rows],
                self.shapes.radii[bodies],
                rigids.times[rows],
                ~self.carriers[bodies],
            )
            rigids.carried[rows] = np.isin(np.arange(len(rows)), close.owners)
        carrying = self.carriers[rigids.bodies] & rigids.carried[:, None]
        return self.ignores[rigids.bodies] | carrying

    def neighbours(self, rigids: RigidStates, groups: Ints, margins: Floats) -> Ints:
        """(pairs, 2) rows that step together, and whose spheres could meet in this step."""
        followers = groups.searchsorted(groups, "right") - np.arange(len(groups)) - 1
        first, ordinals = ragged_range(followers)
        second, reach = first + ordinals + 1, self.shapes.radii[rigids.bodies] + margins
        distances = norm(rigids.positions[first] - rigids.positions[second])
        near = distances < reach[first] + reach[second]
        near &= self.setup.meets[rigids.bodies[first], rigids.bodies[second]]
        return np.column_stack([first[near], second[near]])

    def touches(self, rigids: RigidStates, found: Contacts) -> ContactConstraints:
        carries = np.zeros((len(found), 3))
        if self.scenery.moves:
            rows = (found.others == SET).nonzero()[0]
            carries[rows] = self.scenery.surface_paths(
                found.triangles[rows], found.points[rows], rigids.times[found.rows[rows]]
            )[:, 1]
        arms, other_arms = (
            found.points - rigids.positions.take(each, 0) for each in (found.rows, found.others)
        )
        return ContactConstraints(**vars(found), arms=arms, other_arms=other_arms, carries=carries)

    def sleep_durations(self, rigids: RigidStates, limits: Floats, drift: Floats) -> Floats:
        """For how long no moving collider can reach each body."""
        rows = ((drift > 0) & (rigids.calm == CALM_STEPS)).nonzero()[0]
        sleep_durations = limits.copy()
        if len(rows):
            paths = np.zeros((len(rows), 3, 3))
            paths[:, 0] = rigids.positions[rows]
            radii = 1.05 * self.shapes.radii[rigids.bodies[rows]]
            still = np.tile(~self.scenery.moving, (len(rows), 1))
            sleep_durations[rows] = self.scenery.sweep(
                Arcs(paths, limits[rows], radii), rigids.times[rows], still
            ).times
            close = self.scenery.near(paths[:, 0], 1.01 * radii, rigids.times[rows], still)
            sleep_durations[rows[close.owners]] = 0.0
        return sleep_durations
