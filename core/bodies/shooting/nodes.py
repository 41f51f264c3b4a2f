"""The state of a ball at the start of each of its steps."""

from dataclasses import dataclass

import numpy as np

from ...geometry.sweep import skin
from ...maths.rows import Rows
from ...maths.vectors import Bools, Floats, Ints
from ..rollouts import Rollouts
from ..setup import BodySetup
from ..spheres.state import SphereStates

# The columns of a state
TIME, PLACE, VELOCITY, SPIN = 0, slice(1, 4), slice(4, 7), slice(7, 10)
STATE_SIZE = 10


@dataclass(frozen=True, eq=False)
class Nodes(Rows):
    """Only `states` has slopes. The stepper needs the rest to go on as it would have."""

    states: Floats  # (nodes, STATE_SIZE)
    pulls: Floats  # (nodes, 3) the acceleration that it had before
    grounded: Bools
    carried: Bools
    bounces: Ints  # (nodes, partners) so far, which picks the accidents of the next

    @staticmethod
    def of(spheres: SphereStates, bounces: Ints) -> "Nodes":
        paths = spheres.paths
        states = np.column_stack([spheres.times, paths[:, 0], paths[:, 1], spheres.spins])
        return Nodes(states, paths[:, 2], spheres.grounded, spheres.carried, bounces)

    @staticmethod
    def along(run: Rollouts, world: int) -> "Nodes":
        """Returns those of one world of a run of one ball."""
        setup, (pieces, impacts) = run.setup, run.history(world, 0)
        places, count = pieces.paths[:, 0], len(pieces)
        partners = np.eye(len(setup.addresses.identities), dtype=np.int64)[impacts.partners]
        carried = np.zeros(count, dtype=bool)
        if setup.bodies[0].carriers:
            radii = np.full(count, setup.bodies[0].radius)
            others = np.repeat(~setup.collider_mask("carriers"), count, axis=0)
            close = setup.scenery.near(places, radii + skin(radii), pieces.times, others)
            carried = np.logical_and.accumulate(np.isin(np.arange(count), close.owners))
        return Nodes(
            np.column_stack([pieces.times, places, pieces.paths[:, 1], pieces.spins]),
            np.roll(pieces.paths[:, 2], 1, axis=0),
            pieces.support_triangles >= 0,
            carried,
            (impacts.times <= pieces.times[:, None] + 1e-12) @ partners,
        )

    def spheres(self, setup: BodySetup) -> SphereStates:
        """Returns a sphere for each, in a world of its own."""
        ids, states = np.arange(len(self)), self.states
        bodies = np.zeros_like(ids)
        radii, speeds = setup.column("radius")[bodies], setup.settling_speeds[bodies]
        paths = np.stack([states[:, PLACE], states[:, VELOCITY], self.pulls], axis=1)
        return SphereStates(
            ids, bodies, np.minimum(states[:, TIME], setup.ends[0]), setup.ends[bodies], paths,
            states[:, SPIN].copy(), self.grounded.copy(), self.carried.copy(), radii,
            setup.column("inertia_factor")[bodies], 2 * skin(radii) / speeds, speeds,
        )  # fmt: skip
