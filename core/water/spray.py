"""Spray leaves where the surface rises fast, with its volume, and brings that back."""

import numpy as np

from ..maths.vectors import Bools, Floats, norm, ragged_range
from ..model.drops import Drops
from ..model.variations import combine, uniform
from .pipe_model import PipeModel
from .setup import WaterSetup

_MOST_A_SECOND, _MOST_SPRAY = 5_000, 4.0  # drops, times the amount of spray up to this
_SHARE = 0.2  # of the water that rises faster than the threshold
# A column's speed is the mean of a slow swell and of the thin, quick sheet that breaks into drops.
_SHEET, _OUTWARD, _FASTEST = 5.0, 0.4, 3.5  # its gain in speed, its lean, and its limit in m/s
_LEAST_ACCELERATION = 0.35  # of gravity; a swell that gathers speed more gently holds together
_BREAKING = 16.0  # a second; how quickly a wave that sheds spray loses its flow
_LARGEST_DROP = 0.15  # the largest usual drop, in cubes as wide as a column


def throw_spray(
    setup: WaterSetup, columns: PipeModel, time: float, before: Floats, covered: Bools
) -> Drops | None:
    """Takes this step's drops out of the columns not `covered`. `before` is their last `rises`."""
    basin, cell = columns.basin, columns.basin.grid.cell
    if not setup.spray or columns.rises.max() <= setup.spray_speed:
        return None
    rising = np.flatnonzero((columns.rises > setup.spray_speed) & ~covered)
    gains = columns.rises[rising] - before[rising]
    rising = rising[gains > _LEAST_ACCELERATION * setup.gravity * columns.step]
    excess = 1 - setup.spray_speed / columns.rises[rising]
    columns.scale_flows(rising, np.exp(-_BREAKING * excess * columns.step))
    keys = combine(setup.stream, 2, round((time - setup.times[0]) / columns.step), rising)
    usual = min(np.pi / 6 * setup.spray_size**3, _LARGEST_DROP * cell**3)
    flux = setup.spray * _SHARE * (columns.rises[rising] - setup.spray_speed) * cell**2
    expected = flux * columns.step / usual
    most = _MOST_A_SECOND * min(setup.spray, _MOST_SPRAY) * columns.step
    expected /= max(expected.sum() / most, 1)
    is_deep = columns.heights[rising] > -0.9 * basin.depths[rising]
    owners, ordinals = ragged_range((expected + uniform(keys)).astype(np.int64) * is_deep)
    if not len(owners):
        return None
    sources = rising[owners]
    randoms = uniform(combine(keys[owners, None], ordinals[:, None], np.arange(6))) - 0.5
    spread = min(setup.variability, 2.0)

    places = basin.grid.centres(sources) + 0.99 * cell * randoms[:, 4:6]
    volumes = columns.draw(places, usual * np.exp(3 * spread * (randoms[:, 0] - 0.2)))

    upward = 1 / (1 / (_SHEET * columns.rises[sources]) + 1 / _FASTEST)
    drift = columns.currents(sources)
    heading = drift / np.maximum(norm(drift), columns.rises[sources])[:, None]
    lean = _OUTWARD * heading + 0.35 * spread * randoms[:, 1:3]
    upward *= 1 + 0.7 * spread * randoms[:, 3]
    velocities = upward[:, None] * np.column_stack([lean, np.ones(len(lean))])
    starts = np.column_stack([places, columns.heights[sources]])
    # It flies down to the calm level or, if it never gets above that, to the top of its arc.
    landing_speeds = np.sqrt(np.maximum(upward**2 + 2 * setup.gravity * starts[:, 2], 0.0))
    lives, radii = (upward + landing_speeds) / setup.gravity, np.cbrt(volumes * 3 / (4 * np.pi))
    ones = np.ones(len(sources))
    return Drops(time * ones, lives, starts, velocities, setup.gravity * ones, radii)
