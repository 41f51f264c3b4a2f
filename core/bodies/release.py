"""Bodies at the moment of release."""

import numpy as np

from ..geometry.sweep import skin
from ..variations import Worlds, address
from ..vectors import Floats, floats, norm
from .accidents import THROW, TWIRL
from .run import Recorder
from .setup import BodySetup
from .state import Spheres


def release(setup: BodySetup, worlds: Worlds, recorder: Recorder) -> Spheres:
    count = len(setup.bodies)
    ids = np.arange(len(worlds) * count)
    bodies = ids % count

    def each(attribute: str) -> Floats:
        return floats([getattr(body, attribute) for body in setup.bodies])[bodies]

    times, radii = each("release"), each("radius")
    streams = [body.stream for body in setup.bodies]
    paths, spins = np.zeros((len(ids), 3, 3)), each("spin")
    paths[:, 0], paths[:, 1] = setup.seated_positions[bodies], each("velocity")
    for kind, values, name in (
        (THROW, paths[:, 1], "velocity_spread"),
        (TWIRL, spins, "spin_spread"),
    ):
        spreads = each(name) * setup.variability
        rows = spreads.nonzero()[0]
        if len(rows):
            addresses = address(streams, kind)[bodies[rows]]
            accidents = worlds.look_up(ids[rows] // count, addresses)
            values[rows] += spreads[rows, None] * accidents
            recorder.used(ids[rows], times[rows], addresses, accidents)

    pull = max(float(norm(floats(setup.gravity))), 0.01)
    settling_speeds = np.sqrt(2 * pull * skin(radii))
    return Spheres(
        ids, bodies, times, floats([setup.end_of(body) for body in setup.bodies])[bodies], paths, spins,
        grounded=np.ones(len(ids), dtype=bool),
        carried=np.array([bool(body.carriers) for body in setup.bodies])[bodies],
        radii=radii,
        inertia_factors=each("inertia_factor"),
        instants=settling_speeds / pull,
        settling_speeds=settling_speeds,
    )  # fmt: skip
