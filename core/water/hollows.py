"""Keeps the surface out of boats and bowls. This changes only what is shown, and moves no water."""

import numpy as np

from ..maths.vectors import Floats, Ints
from ..work import finish
from .grid import Grid
from .setup import OpenHull

_SAG = 0.5  # columns; a straight edge between two cuts inside a round bottom


def press_under(hull: OpenHull, grid: Grid, time: float, swell: Floats, surface: Floats) -> Ints:
    """Lowers the columns within its waterline to below its bottom, unless its rim is under `swell`.

    Returns those columns.
    """
    mesh, none = hull.mesh, np.zeros(0, dtype=np.int64)
    lifts = swell * hull.is_lifted
    rim = mesh.place(hull.rim[None], time)
    if (rim[:, 2] < (swell - lifts)[grid.column_at(rim)]).any():
        return none
    corners = mesh.place(mesh.vertices, time)[mesh.triangles]
    corners = corners[corners[..., 2].min(axis=1) < (surface - lifts).max() + hull.rocking]
    if not len(corners):
        return none
    columns, heights = finish(grid.crossings(corners))
    heights = heights + lifts[columns] - hull.rocking
    wet = heights < surface[columns]
    np.minimum.at(surface, columns[wet], heights[wet] - _SAG * grid.cell)
    return columns[wet]
