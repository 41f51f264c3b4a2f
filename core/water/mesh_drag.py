"""Whatever moves through the surface pushes on it.

Each patch of a mesh resists the water that it runs into, the less the deeper it is. That needs
neither a closed mesh nor consistent normals, and a mesh that stands still does nothing. A patch of
area A, whose speed through the water along its normal is v, pushes with
drag x density x A v (|v| + wave speed).
"""

import numpy as np

from ..geometry.shapes import scatter_on
from ..maths.vectors import Floats, area_vectors, dot, floats, norm, unit
from .basin import Basin
from .pressure import PressureField
from .setup import DENSITY, MovingMesh, WaterSetup

_FEWEST, _MOST, _MOST_IF_DEFORMING = 200, 12_000, 2_000  # patches
_FASTEST = 6.0  # m/s; anything faster tears the water instead of moving more of it
_DECAY_DEPTH = 0.25  # the depth over which a patch's push fades, as a share of the mesh's width
_FADED = 4.0  # times that depth, below which a patch is ignored
_BLUR = 0.45  # times that depth, over which a push has spread by the time that it is at the surface
_DRAG = 0.7  # coefficient


class SurfaceSamples:
    """Patches of equal area on a mesh, about three for each column."""

    def __init__(self, mesh: MovingMesh, cell: float) -> None:
        corners = mesh.vertices[0, mesh.triangles]
        area = float(norm(area_vectors(corners)).sum())
        most = _MOST if len(mesh.vertices) == 1 else _MOST_IF_DEFORMING
        count = int(np.clip(3 * area / cell**2, _FEWEST, most))
        triangles, weights = scatter_on(corners, count, 0)
        chosen = mesh.vertices[:, mesh.triangles[triangles]]
        self.points = np.einsum("tpci,pc->tpi", chosen, weights)
        self.normals = unit(area_vectors(chosen))
        self.area = area / mesh.coverage / count


class MeshDrag:
    def __init__(self, mesh: MovingMesh, setup: WaterSetup) -> None:
        grid, depth, gravity = setup.grid, setup.depth, setup.gravity
        self._current = floats(setup.current)
        self._mesh, self._patches = mesh, SurfaceSamples(mesh, grid.cell)
        self._decay_depth = max(min(_DECAY_DEPTH * float(mesh.extents[1]), depth), 1e-4)
        # Even a slow mesh makes waves, which resist it in proportion to its speed.
        self._wave_speed = 0.5 * np.sqrt(gravity * self._decay_depth)
        boxes = mesh.boxes
        low, high = np.minimum(boxes[:-1, 0], boxes[1:, 0]), np.maximum(boxes[:-1, 1], boxes[1:, 1])
        corners = grid.centres(np.array([0, grid.count - 1]))
        near = (low < (*corners[1], 0.0)) & (high > (*corners[0], -_FADED * self._decay_depth))
        moves = (mesh.matrices[1:] != mesh.matrices[:-1]).any(axis=(1, 2))
        self._active = near.all(axis=1) & (moves | (len(mesh.vertices) > 1))
        self._basin: Basin | None = None

    @property
    def is_ever_active(self) -> bool:
        return bool(self._active.any())

    def confine_to(self, basin: Basin) -> None:
        """Leaves out what is beyond a container's walls, such as the hand that holds it."""
        self._basin, mesh, points = basin, self._mesh, self._patches.points
        near = np.append(self._active, False) | np.append(False, self._active)
        reaches = np.zeros(len(near), dtype=bool)
        reaches[near] = [basin.holds(mesh.place(points, e)).any() for e in mesh.times[near]]
        self._active &= reaches[:-1] | reaches[1:]

    def apply(self, pressures: PressureField, time: float) -> None:
        mesh, patches, step = self._mesh, self._patches, pressures.step
        first, last = mesh.times.searchsorted((time, time + step))
        if not self._active[max(first - 1, 0) : last].any():
            return
        start, end = (mesh.place(patches.points, each) for each in (time, time + step))
        shares = self._attenuation(-start[:, 2], -end[:, 2])
        if self._basin is not None:
            shares *= self._basin.holds(start) | self._basin.holds(end)
        rows = np.flatnonzero(shares > np.exp(-_FADED) / 4)
        if not len(rows):
            return
        start, end = start[rows], end[rows]
        normals = unit(mesh.turn(patches.normals, time + step / 2)[rows])
        speeds = dot(end - start - step * self._current, normals) / step
        resistance = _DRAG * DENSITY * (np.minimum(np.abs(speeds), _FASTEST) + self._wave_speed)
        clamp = np.minimum(1.0, _FASTEST / (np.abs(speeds) + 1e-12))
        strengths = resistance * speeds * clamp * shares[rows] * patches.area * step
        impulses = normals * strengths[:, None]
        # A sideways push lifts the water ahead of the patch, and lowers it behind.
        places, sideways = (start + end)[:, :2] / 2, norm(impulses[:, :2])
        ahead = unit(impulses[:, :2]) * self._decay_depth / 2
        pressures.add_blurred(
            np.concatenate([places, places + ahead, places - ahead]),
            np.concatenate([-impulses[:, 2], -sideways, sideways]),
            max(_BLUR * self._decay_depth, np.sqrt(patches.area)),
        )

    def _attenuation(self, start: Floats, end: Floats) -> Floats:
        """Returns the mean of exp(-depth / decay) under water over a step, so none is skipped."""
        upper = np.minimum(start, end) / self._decay_depth
        lower = np.maximum(start, end) / self._decay_depth + 1e-6
        return (np.exp(-np.maximum(upper, 0)) - np.exp(-np.maximum(lower, 0))) / (lower - upper)
