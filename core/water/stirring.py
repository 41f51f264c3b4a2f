"""Whatever moves through the surface pushes on it.

Each patch of a mesh resists the water that it runs into, the less the deeper it is. That needs
neither a closed mesh nor consistent normals, and a thing that stands still does nothing.
"""

import numpy as np

from ..geometry.shapes import scatter_on
from ..maths.vectors import Floats, area_vectors, dot, norm, unit
from .grid import Grid
from .pressing import Pressures
from .setup import DENSITY, Thing

_FEWEST, _MOST, _MOST_IF_DEFORMING = 200, 12_000, 2_000  # patches
_FASTEST = 6.0  # m/s; anything faster tears the water instead of moving more of it
_FELT = 0.25  # the depth over which a patch's push fades, as a share of the thing's width
_FADED = 4.0  # times that depth, below which a patch is ignored
_BLUR = 0.45  # times that depth, over which a push has spread by the time that it is at the surface
_DRAG = 0.7


class Patches:
    """Equal shares of a thing's surface, about three for each column."""

    def __init__(self, thing: Thing, cell: float) -> None:
        corners = thing.vertices[0, thing.triangles]
        area = float(norm(area_vectors(corners)).sum())
        most = _MOST if len(thing.vertices) == 1 else _MOST_IF_DEFORMING
        count = int(np.clip(3 * area / cell**2, _FEWEST, most))
        triangles, weights = scatter_on(corners, count, 0)
        chosen = thing.vertices[:, thing.triangles[triangles]]
        self.points = np.einsum("tpci,pc->tpi", chosen, weights)
        self.normals = unit(area_vectors(chosen))
        self.area = area / thing.coverage / count


class Stirrer:
    def __init__(self, thing: Thing, grid: Grid, depth: float, gravity: float) -> None:
        self._thing, self._patches = thing, Patches(thing, grid.cell)
        self._felt = max(min(_FELT * float(thing.extents[1]), depth), 1e-4)
        # Even a slow thing makes waves, which resist it in proportion to its speed.
        self._wave_speed = 0.5 * np.sqrt(gravity * self._felt)
        boxes = thing.boxes
        low, high = np.minimum(boxes[:-1, 0], boxes[1:, 0]), np.maximum(boxes[:-1, 1], boxes[1:, 1])
        corners = grid.centres(np.array([0, grid.count - 1]))
        near = (low < (*corners[1], 0.0)) & (high > (*corners[0], -_FADED * self._felt))
        moves = (thing.matrices[1:] != thing.matrices[:-1]).any(axis=(1, 2))
        self._active = near.all(axis=1) & (moves | (len(thing.vertices) > 1))

    def stir(self, pressures: Pressures, time: float) -> None:
        thing, patches, step = self._thing, self._patches, pressures.step
        first, last = thing.times.searchsorted((time, time + step))
        if not self._active[max(first - 1, 0) : last].any():
            return
        start, end = (thing.place(patches.points, each) for each in (time, time + step))
        shares = self._felt_shares(-start[:, 2], -end[:, 2])
        rows = np.flatnonzero(shares > np.exp(-_FADED) / 4)
        if not len(rows):
            return
        start, end = start[rows], end[rows]
        normals = unit(thing.turn(patches.normals, time + step / 2)[rows])
        speeds = dot(end - start, normals) / step
        resistance = _DRAG * DENSITY * (np.minimum(np.abs(speeds), _FASTEST) + self._wave_speed)
        calmed = np.minimum(1.0, _FASTEST / (np.abs(speeds) + 1e-12))
        impulses = (
            normals * (resistance * speeds * calmed * shares[rows] * patches.area * step)[:, None]
        )
        # A sideways push lifts the water ahead of the patch, and lowers it behind.
        places, sideways = (start + end)[:, :2] / 2, norm(impulses[:, :2])
        ahead = unit(impulses[:, :2]) * self._felt / 2
        pressures.press(
            np.concatenate([places, places + ahead, places - ahead]),
            np.concatenate([-impulses[:, 2], -sideways, sideways]),
            max(_BLUR * self._felt, np.sqrt(patches.area)),
        )

    def _felt_shares(self, start: Floats, end: Floats) -> Floats:
        """The mean of exp(-depth / felt) under water through a step, so that speed skips nothing."""
        upper, lower = np.minimum(start, end) / self._felt, np.maximum(start, end) / self._felt
        lower += 1e-6
        return (np.exp(-np.maximum(upper, 0)) - np.exp(-np.maximum(lower, 0))) / (lower - upper)
