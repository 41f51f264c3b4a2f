"""Where and when rain falls."""

import numpy as np

from ..geometry.shapes import scatter
from ..maths.vectors import Floats, dot, resampled
from ..model.drops import Drops
from ..model.variations import combine, uniform
from .basin import Basin
from .setup import WaterSetup

_OPEN_SKY = 0.6  # the height at which rain without a cloud appears, in lengths of the pond


def rain_count(setup: WaterSetup) -> Floats:
    """Returns how many drops have left by each frame. None leaves before the shot starts."""
    rates = np.zeros(len(setup.times)) if setup.rain is None else setup.rain.rates
    return np.append(0.0, np.cumsum(rates[:-1] * np.diff(np.maximum(setup.times, 0.0))))


def rainfall(setup: WaterSetup, basin: Basin) -> Drops:
    """Returns every drop of the shot, as far as the water's level."""
    rain, fallen = setup.rain, rain_count(setup)
    if rain is None or not fallen[-1]:
        return Drops.none()
    ordinals = np.arange(int(np.ceil(fallen[-1])))
    randoms = uniform(combine(setup.stream, 1, ordinals[:, None], np.arange(5))).T
    births = np.interp(ordinals + randoms[0], fallen, setup.times)
    if rain.cloud is None:
        grid, wet = basin.grid, np.flatnonzero(basin.wet)
        places = grid.centres(wet[(randoms[1] * len(wet)).astype(np.int64)])
        height = np.full(len(places), _OPEN_SKY * setup.across * grid.cell)
        starts = np.column_stack([places + grid.cell * (randoms[2:4].T - 0.5), height])
    else:
        cloud = rain.cloud
        spots = scatter(cloud.vertices[0], cloud.triangles, 4096, setup.stream)
        spots = np.pad(spots, ((0, 0), (0, 1)), constant_values=1.0)
        matrices = resampled(cloud.matrices[:, :3].reshape(-1, 12), cloud.times, births)
        chosen = spots[(randoms[1] * len(spots)).astype(np.int64)]
        starts = dot(matrices.reshape(-1, 3, 4), chosen[:, None])
    radii = rain.size / 2 * np.exp(0.7 * min(setup.variability, 2.0) * (randoms[4] - 0.6))
    # Drag balances weight at a speed that goes as the root of the size: 6 m/s for 2 mm.
    speeds = np.minimum(60 * np.sqrt(setup.gravity * radii), 9.0)
    velocities = speeds[:, None] * np.array([0.0, 0.0, -1.0])
    drops = Drops(births, starts[:, 2] / speeds, starts, velocities, 0 * speeds, radii)
    return drops[np.flatnonzero((drops.lives > 0) & (ordinals + randoms[0] < fallen[-1]))]
