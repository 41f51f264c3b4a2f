"""Contacts as the solvers see them."""

from dataclasses import dataclass

import numpy as np

from ...maths.rows import Rows
from ...maths.vectors import Floats, Ints, components, cross
from .narrow_phase import SET, Contacts
from .state import PaddedShapes, RigidStates


@dataclass(frozen=True, eq=False)
class ContactConstraints(Contacts):
    """Contacts, with how they are moving."""

    arms: Floats  # from the first body's centre
    other_arms: Floats
    carries: Floats  # the set's own velocity there
    carry_pulls: Floats  # and its acceleration
    skins: Floats  # the thinner of the two bodies'
    settling_speeds: Floats

    def relative(self, velocities: Floats) -> Floats:
        """Returns the first body's velocity at each, from (rigids, 6) velocities."""
        own = velocities.take(self.rows, 0)
        relative = own[:, :3] + cross(own[:, 3:], self.arms) - self.carries
        if len(mutual := (self.others != SET).nonzero()[0]):
            other = velocities.take(self.others[mutual], 0)
            relative[mutual] -= other[:, :3] + cross(other[:, 3:], self.other_arms[mutual])
        return relative

    def islands(self, count: int) -> Ints:
        """Returns the lowest row that each of `count` rigids touches, directly or through others."""
        mutual = (self.others != SET) & (self.gaps < self.skins)
        return components(count, np.column_stack([self.rows[mutual], self.others[mutual]]))


@dataclass(frozen=True, eq=False)
class Masses:
    masses: Floats  # (rigids,) kg
    inertias: Floats  # (rigids, 3, 3) about the world's axes
    inverse_inertias: Floats

    @staticmethod
    def of(shapes: PaddedShapes, rigids: RigidStates) -> "Masses":
        bodies = rigids.bodies
        inertias, inverses = (
            shapes.inertias.take(bodies, 0),
            shapes.inverse_inertias.take(bodies, 0),
        )
        if len(rows := shapes.tumbles[bodies].nonzero()[0]):
            frames = rigids.frames[rows]
            for each in (inertias, inverses):
                each[rows] = frames @ each[rows] @ frames.transpose(0, 2, 1)
        return Masses(shapes.masses[bodies], inertias, inverses)


@dataclass(frozen=True, eq=False)
class ConstraintRows(Rows):
    rows: Ints
    others: Ints  # or SET
    arms: Floats  # (contacts, 3) from the first body's centre
    other_arms: Floats
    normals: Floats
    targets: Floats  # (contacts, 3): a relative velocity that just parts enough, without slip
    frictions: Floats
    rolling_frictions: Floats  # the most torque, over the normal force and the arm
    precisions: Floats  # m/s of error that do not matter
