"""Spray leaves where the surface rises fast, with its volume, and brings that back."""

import numpy as np

from ..variations import combine, uniform
from ..vectors import Bools, Floats, norm
from .columns import Columns
from .drops import Drops
from .setup import WaterSetup

MOST_A_SECOND = 10_000
_SHARE = 0.05  # of the water that rises faster than the threshold
# A column's speed is the mean of a slow swell and of the thin, quick sheet that breaks into drops.
_SHEET, _OUTWARD, _FASTEST = 5.0, 0.4, 3.5
_JOLT = 0.35  # of gravity; a swell that gathers speed more gently than this holds together
_BITE = 0.15  # the most that one drop lowers a column, in columns' widths


def throw_spray(
    setup: WaterSetup, columns: Columns, time: float, before: Floats, covered: Bools
) -> Drops | None:
    """Take this step's drops out of the columns that are not `covered`, and rose at `before`."""
    basin, cell = columns.basin, columns.basin.grid.cell
    if not setup.spray or columns.rises.max() <= setup.spray_speed:
        return None
    rising = np.flatnonzero((columns.rises > setup.spray_speed) & ~covered)
    rising = rising[columns.rises[rising] - before[rising] > _JOLT * setup.gravity * columns.step]
    keys = combine(setup.stream, 2, round((time - setup.times[0]) / columns.step), rising)
    usual = min(np.pi / 6 * setup.spray_size**3, _BITE * cell**3)
    flux = setup.spray * _SHARE * (columns.rises[rising] - setup.spray_speed) * cell**2
    odds = np.minimum(flux * columns.step / usual, 1.0)
    odds /= max(odds.sum() / (MOST_A_SECOND * columns.step), 1.0)
    chosen = (uniform(keys) < odds) & (columns.heights[rising] > -0.9 * basin.depths[rising])
    if not chosen.any():
        return None
    sources = rising[chosen]
    chances = uniform(combine(keys[chosen, None], np.arange(7))) - 0.5
    spread = min(setup.variability, 2.0)

    water = (basin.depths[sources] + columns.heights[sources]) * cell**2
    volumes = np.minimum(usual * np.exp(3 * spread * (chances[:, 0] - 0.2)), water / 2)
    columns.heights[sources] -= volumes / cell**2

    upward = 1 / (1 / (_SHEET * columns.rises[sources]) + 1 / _FASTEST)
    drift = columns.drift(sources)
    heading = drift / np.maximum(norm(drift), columns.rises[sources])[:, None]
    lean = _OUTWARD * heading + 0.35 * spread * chances[:, 1:3]
    upward *= 1 + 0.7 * spread * chances[:, 3]
    velocities = upward[:, None] * np.column_stack([lean, np.ones(len(lean))])
    places = basin.grid.centres(sources) + cell * chances[:, 4:6]
    starts = np.column_stack([places, columns.heights[sources]])
    return Drops(
        np.full(len(sources), time),
        _flight_times(starts[:, 2], upward, setup.gravity),
        starts,
        velocities,
        np.full(len(sources), setup.gravity),
        np.cbrt(volumes * 3 / (4 * np.pi)),
    )


def _flight_times(heights: Floats, speeds: Floats, gravity: float) -> Floats:
    """Down to the calm level or, for a drop that never gets above it, to the top of its arc."""
    return (speeds + np.sqrt(np.maximum(speeds**2 + 2 * gravity * heights, 0.0))) / gravity
