"""The room that each state takes, from the points of a character's skin."""

from typing import NamedTuple

import numpy as np

from ..maths.vectors import Bools, Floats

_NARROWEST = 0.08  # of its largest extent
_AT_ORIGIN = 0.02  # likewise


class Extents(NamedTuple):
    """In metres."""

    heights: Floats  # (states,)
    footprints: Floats  # this and the rest are as in `Character`
    sole: float
    dips: Floats


def measure(clouds: list[Floats], stands: Bools, soles: float | None) -> Extents:
    """Each state's cloud is (points, 3): how far above the origin, ahead of it and to its side.

    `stands` says which states show where its feet are. `soles` is the height of its steps, if any.
    """
    size = max(float(np.ptp(each, axis=0).max()) for each in clouds)
    lows = np.array([each[:, 0].min() for each in clouds])
    floor = float(np.median(lows[stands]))
    if soles is not None and soles - floor > _AT_ORIGIN * size:  # a tail or a hem hangs lower
        floor = soles
    heights, footprints = [], []
    for above, ahead, aside in (each.T for each in clouds):
        width = max(float(np.abs(aside).max()), _NARROWEST * size)
        covered = np.sqrt(width**2 - aside**2)
        heights.append(above.max() - floor)
        footprints.append((width, (ahead - covered).max(), (-ahead - covered).max()))
    sole = float(_rounded(np.array(-floor), size)) * (abs(floor) > _AT_ORIGIN * size)
    rooms, dips = np.maximum(footprints, 0.0), floor - lows
    return Extents(_rounded(np.array(heights), size), _rounded(rooms, size), sole, dips)


def _rounded(lengths: Floats, size: float) -> Floats:
    """Drops the digits in which one Blender's poses differ from another's."""
    step = 2.0 ** np.floor(np.log2(size) - 6.5)
    return np.round(lengths / step) * step
