"""Bodies at the moment of release."""

import numpy as np

from ...geometry.sweep import skin
from ...maths.vectors import reject
from ...model.stored_names import AccidentKind
from ..sampler import AccidentSampler
from .state import SphereStates


def release(sampler: AccidentSampler) -> SphereStates:
    """Returns every body's first state in every world. A hull is given as the sphere around it."""
    setup = sampler.setup
    ids = np.arange(len(sampler.worlds) * len(setup.bodies))
    bodies = ids % len(setup.bodies)
    times, radii, spins = (setup.column(name)[bodies] for name in ("release", "radius", "spin"))
    paths = np.zeros((len(ids), 3, 3))
    paths[:, 0], paths[:, 1] = setup.seated_positions[bodies], setup.column("velocity")[bodies]
    if sampler.launches is not None:
        own = bodies == sampler.launches.body
        paths[own, 1], spins[own] = sampler.launches.velocities, sampler.launches.spins
    for index, body in enumerate(setup.bodies):
        if window := body.release_window * min(setup.variability, 1.0):
            rows = ids[index :: len(setup.bodies)]
            delays = sampler.draw(AccidentKind.RELEASE_TIME, rows, times[rows] - window)[:, 0]
            times[rows] += window * delays
            if body.held is not None:
                for order, sample in enumerate((body.held.positions_at, body.held.velocities_at)):
                    paths[rows, order] += sample(times[rows]) - sample(body.release)
    # A die that lies on the table is not thrown, so its throw has no spread.
    is_thrown = setup.column("velocity").any(axis=1) | setup.column("spin").any(axis=1)
    lying = setup.floors.any(axis=1) & setup.tumbles & ~is_thrown
    for kind, values, name in (
        (AccidentKind.RELEASE_VELOCITY, paths[:, 1], "velocity_spread"),
        (AccidentKind.RELEASE_SPIN, spins, "spin_spread"),
    ):
        spreads = (setup.column(name) * ~lying)[bodies] * setup.variability
        if len(rows := spreads.nonzero()[0]):
            changes = spreads[rows, None] * sampler.draw(kind, rows, times[rows])
            if kind is AccidentKind.RELEASE_VELOCITY:
                changes = reject(changes, setup.floors[bodies[rows]])
            values[rows] += changes

    settling_speeds = setup.settling_speeds[bodies]
    return SphereStates(
        ids, bodies, times, setup.ends[bodies], paths, spins,
        grounded=np.ones(len(ids), dtype=bool),
        carried=np.array([bool(body.carriers) for body in setup.bodies])[bodies],
        radii=radii,
        inertia_factors=setup.column("inertia_factor")[bodies],
        instants=2 * skin(radii) / settling_speeds,
        settling_speeds=settling_speeds,
    )  # fmt: skip
