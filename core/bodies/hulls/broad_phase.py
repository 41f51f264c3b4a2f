"""What is near enough to each body to matter in one step."""

from dataclasses import dataclass

import numpy as np

from ...geometry.features import Faces
from ...geometry.surface_motion import surface_paths
from ...maths.rows import Rows
from ...maths.vectors import Bools, Floats, Ints, norm, ragged_range
from ..setup import BodySetup
from . import narrow_phase
from .constraints import ContactConstraints
from .narrow_phase import SET, Contacts
from .state import PaddedShapes, RigidStates

CLOSE = 0.45  # radii beyond the sphere round a hull, within which its true shape is looked at


@dataclass(frozen=True, eq=False)
class Neighbours(Rows):
    """Edges of the set and other bodies, as seen from the sphere round each body."""

    rows: Ints
    others: Ints  # or SET
    gaps: Floats


@dataclass(frozen=True, eq=False)
class Proximities:
    contacts: list[Contacts]
    separations: list[Contacts]  # one for each hull and close edge or body, along their best axis
    neighbours: list[Neighbours]
    faces: list[Faces]

    def __add__(self, other: "Proximities") -> "Proximities":
        return Proximities(*map(list.__add__, vars(self).values(), vars(other).values()))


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

    def on_set(self, rigids: RigidStates, awake: Bools, margins: Floats) -> Proximities:
        shapes, found, rows = self.shapes, Proximities([], [], [], []), awake.nonzero()[0]
        radii, round_ = shapes.radii[rigids.bodies], shapes.is_sphere[rigids.bodies]
        ignored = self.ignored_by(rigids) if self.selective else None
        if len(balls := rows[round_[rows]]):
            on_set = narrow_phase.spheres_on_set(
                self.scenery, shapes, rigids, balls, margins, ignored
            )
            found.contacts.append(on_set)
        if not len(rows := rows[~round_[rows]]):
            return found
        faces, edges = self.scenery.around(
            rigids.positions.take(rows, 0), (radii + margins)[rows], rigids.times[rows],
            None if ignored is None else ignored[rows],
        )  # fmt: skip
        faces.owners[:], edges.owners[:] = rows[faces.owners], rows[edges.owners]
        found.faces.append(faces)
        found.contacts.append(narrow_phase.corners_on_faces(shapes, rigids, faces, margins))
        if len(rows := edges.owners):
            gaps = (
                narrow_phase.distances_to_edges(rigids.positions[rows], edges.vectors) - radii[rows]
            )
            found.neighbours.append(Neighbours(rows, np.full(len(rows), SET), gaps))
            if len(close := edges.where(gaps < np.minimum(CLOSE * radii, margins)[rows])):
                contacts, separations = narrow_phase.against_edges(shapes, rigids, close)
                found.contacts.append(contacts)
                found.separations.append(separations)
        return found

    def among_bodies(self, rigids: RigidStates, awake: Bools, margins: Floats) -> Proximities:
        shapes, found = self.shapes, Proximities([], [], [], [])
        if not len(near := self._pairs(rigids, awake, margins)):
            return found
        found.neighbours.append(near)
        radii, round_ = shapes.radii[rigids.bodies], shapes.is_sphere[rigids.bodies]
        swapped = round_[near.others] & ~round_[near.rows]  # a sphere comes before a hull
        first, second = np.where(swapped, [near.others, near.rows], [near.rows, near.others])
        close = near.gaps < CLOSE * np.maximum(radii[first], radii[second])
        if (some := round_[second]).any():
            contacts = narrow_phase.between_spheres(shapes, rigids, first[some], second[some])
            found.contacts.append(contacts)
        if (some := close & round_[first] & ~round_[second]).any():
            contacts = narrow_phase.between_sphere_and_hull(
                shapes, rigids, first[some], second[some]
            )
            found.contacts.append(contacts)
            found.separations.append(contacts)
        if (some := close & ~round_[first]).any():
            contacts, separations = narrow_phase.between_hulls(
                shapes, rigids, first[some], second[some]
            )
            found.contacts.append(contacts)
            found.separations.append(separations)
        return found

    def _pairs(self, rigids: RigidStates, awake: Bools, margins: Floats) -> Neighbours:
        """Returns those of one group, not both asleep, whose spheres could meet in this step."""
        rows, radii = awake.nonzero()[0], self.shapes.radii[rigids.bodies]
        starts, ends = (
            rigids.groups.searchsorted(rigids.groups[rows], e) for e in ("left", "right")
        )
        owners, ordinals = ragged_range(ends - starts)
        first, second = rows[owners], starts[owners] + ordinals
        once = (first < second) | ~awake[second]
        first, second = np.sort([first[once], second[once]], axis=0)
        gaps = (
            norm(rigids.positions[first] - rigids.positions[second]) - radii[first] - radii[second]
        )
        near = gaps < margins[first] + margins[second]
        near &= self.setup.meets[rigids.bodies[first], rigids.bodies[second]]
        return Neighbours(first[near], second[near], gaps[near])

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

    def constraints(self, rigids: RigidStates, tables: list[Contacts]) -> ContactConstraints:
        found = tables[0] if len(tables) == 1 else Contacts.join([Contacts.none(), *tables])
        carries = np.zeros((len(found), 2, 3))
        if self.scenery.moves:
            rows = (found.others == SET).nonzero()[0]
            carries[rows] = surface_paths(
                self.scenery,
                found.triangles[rows],
                found.points[rows],
                rigids.times[found.rows[rows]],
            )[:, 1:]
        ends = (found.rows, np.where(found.others == SET, found.rows, found.others))
        arms = [found.points - rigids.positions.take(each, 0) for each in ends]
        skins, settling_speeds = (
            np.minimum(each[rigids.bodies[ends[0]]], each[rigids.bodies[ends[1]]])
            for each in (self.shapes.skins, self.shapes.settling_speeds)
        )
        return ContactConstraints(
            **vars(found), arms=arms[0], other_arms=arms[1], carries=carries[:, 0],
            carry_pulls=carries[:, 1], skins=skins, settling_speeds=settling_speeds,
        )  # fmt: skip
