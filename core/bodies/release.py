"""Bodies at the moment of release."""

import numpy as np

from ..geometry.sweep import skin
from ..vectors import reject
from .accidents import DELAY, THROW, TWIRL
from .luck import Luck
from .state import Spheres


def release(luck: Luck) -> Spheres:
    """A hull is given as the sphere around it."""
    setup = luck.setup
    ids = np.arange(len(luck.worlds) * len(setup.bodies))
    bodies = ids % len(setup.bodies)
    times, radii, spins = (setup.column(name)[bodies] for name in ("release", "radius", "spin"))
    paths = np.zeros((len(ids), 3, 3))
    paths[:, 0], paths[:, 1] = setup.seated_positions[bodies], setup.column("velocity")[bodies]
    if luck.launches is not None:
        own = bodies == luck.launches.body
        paths[own, 1], spins[own] = luck.launches.velocities, luck.launches.spins
    for index, body in enumerate(setup.bodies):
        if window := body.release_window * min(setup.variability, 1.0):
            rows = ids[index :: len(setup.bodies)]
            times[rows] += window * luck.deal(DELAY, rows, times[rows] - window)[:, 0]
            if body.held is not None:
                for order, sample in enumerate((body.held.positions_at, body.held.velocities_at)):
                    paths[rows, order] += sample(times[rows]) - sample(body.release)
    # A die that lies on the table is not thrown, so its throw has no spread.
    at_rest = [
        body.hull is not None and not any((*body.velocity, *body.spin)) for body in setup.bodies
    ]
    lying = setup.floors.any(axis=1) & np.array(at_rest)
    for kind, values, name in (
        (THROW, paths[:, 1], "velocity_spread"),
        (TWIRL, spins, "spin_spread"),
    ):
        spreads = (setup.column(name) * ~lying)[bodies] * setup.variability
        if len(rows := spreads.nonzero()[0]):
            changes = spreads[rows, None] * luck.deal(kind, rows, times[rows])
            if kind is THROW:
                changes = reject(changes, setup.floors[bodies[rows]])
            values[rows] += changes

    settling_speeds = setup.settling_speeds[bodies]
    return Spheres(
        ids, bodies, times, setup.ends[bodies], paths, spins,
        grounded=np.ones(len(ids), dtype=bool),
        carried=np.array([bool(body.carriers) for body in setup.bodies])[bodies],
        radii=radii,
        inertia_factors=setup.column("inertia_factor")[bodies],
        instants=2 * skin(radii) / settling_speeds,
        settling_speeds=settling_speeds,
    )  # fmt: skip
