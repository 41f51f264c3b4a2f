"""A body's shape as water meets it: cells that displace it, and panels that push it aside."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ...geometry import convex, shapes
from ...maths.rows import Rows
from ...maths.vectors import UP, Bools, Floats, Ints, floats, unit
from ...model.digest import digest
from ...work import finish
from ..shapes.hull import Hull
from .scanning import RAYS, MeshScan

_CELLS = 100  # about how many fill its box
_COUNTS = np.array([2, 3, 4, 6, 9, 12, 18])  # of cells along a side; each divides `RAYS`
_SLICES = 48  # of a ball
_AGREEING = 0.3  # the share by which a closed mesh's own volume may differ from its voxels'
# Of its area times the least thickness: the volumes under which it is a sheet, and has no thickness
_SHEET_LIKE, _THINNEST = 0.2, 0.01
_FLAT, _BROAD = 0.4, 0.6  # a disc's thickness over its width, and its width over its length


@dataclass(frozen=True, eq=False)
class Elements(Rows):
    """Small parts of a volume or of a surface."""

    sizes: Floats  # volumes or areas
    centres: Floats  # (elements, 3)
    spreads: Floats  # (elements, 3, 3) covariances, which say how gradually each goes under

    def turned(self, axes: Floats) -> "Elements":
        return Elements(self.sizes, self.centres @ axes.T, axes @ self.spreads @ axes.T)


@dataclass(frozen=True, eq=False)
class WetShape:
    """In the body's own frame, from its centre of mass, and in units of its radius."""

    cells: Elements
    in_hold: Bools  # (cells,) those of a hollow, which count only while its rim is dry
    rim: Floats  # (points, 3); none if it has no hollow
    panels: Elements
    normals: Floats  # (panels, 3) outwards
    layers: Floats  # (panels,) the depth of water that moves with each: its added mass
    extents: Floats  # (3,) of its box, shortest first
    disc_axis: Floats  # (3,) across it if it is flat and about as long as wide, or else zeros
    is_ball: bool = False  # whether it is the same however it is turned; its Z is then up

    @staticmethod
    def of(vertices: Floats, triangles: Ints) -> "WetShape":
        """From any mesh about its centre of mass, in units of its radius."""
        scan = MeshScan(vertices, triangles)
        counts = np.sqrt(scan.extents) * np.cbrt(_CELLS / np.sqrt(scan.extents).prod())
        counts = _COUNTS[np.abs(np.log(counts[:, None] / _COUNTS)).argmin(axis=1)]
        cells = _voxel_cells(scan, scan.solid, counts)
        exact = convex.mass_properties(vertices, triangles)[0] * convex.is_closed(
            vertices, triangles
        )
        if cells.sizes.sum() < _SHEET_LIKE * scan.area * scan.thickness:
            cells = _sheet_cells(scan, counts)
            is_exact = exact > _THINNEST * cells.sizes.sum()
        else:
            is_exact = abs(cells.sizes.sum() - exact) < _AGREEING * exact
        if is_exact:
            cells.sizes[:] *= exact / cells.sizes.sum()
        solid, rim = len(cells), np.zeros((0, 3))
        if scan.hold is not None:
            cells, rim = (
                Elements.join([cells, _voxel_cells(scan, scan.hold.voxels, counts)]),
                rim_of(scan),
            )
        panels, normals, layers = _panels(scan, counts)
        thin, wide, long = extents = np.sort(scan.extents)
        is_disc = thin < _FLAT * wide and wide > _BROAD * long
        return WetShape(
            cells.turned(scan.axes), np.arange(len(cells)) >= solid, rim @ scan.axes.T,
            panels.turned(scan.axes), normals @ scan.axes.T, layers, extents,
            scan.axes[:, scan.extents.argmin()] * is_disc,
        )  # fmt: skip

    @staticmethod
    def of_hull(hull: Hull) -> "WetShape":
        points = hull.corners / hull.radius
        return WetShape.of(points, finish(convex.hull_triangles(points)))

    @staticmethod
    @cache
    def of_ball() -> "WetShape":
        mesh = WetShape.of(*shapes.sphere(1.0))
        heights = -np.cos(np.linspace(0, np.pi, _SLICES + 1))
        volumes = np.diff(np.pi * (heights - heights**3 / 3))
        slices = Elements(
            volumes, np.outer(heights[:-1] + np.diff(heights) / 2, UP),
            np.diff(heights)[:, None, None] ** 2 / 12 * np.outer(UP, UP),
        )  # fmt: skip
        areas = mesh.panels.sizes * 4 * np.pi / mesh.panels.sizes.sum()
        normals = unit(mesh.panels.centres)
        return WetShape(
            slices, np.zeros(_SLICES, dtype=bool), mesh.rim,
            Elements(areas, normals, mesh.panels.spreads), normals, np.full(len(areas), 0.5),
            np.full(3, 2.0), np.zeros(3), is_ball=True,
        )  # fmt: skip

    @cached_property
    def signature(self) -> str:
        return digest((self.cells.sizes.round(5), self.cells.centres.round(4), self.rim.round(4)))

    @property
    def volume(self) -> float:
        """The most that it can displace, with any hollow dry."""
        return float(self.cells.sizes.sum())


def _gathered(bins: Ints, sizes: Floats, points: Floats, spread: Floats) -> Elements:
    """Returns an element for each bin of some samples, each of which has a (3,) variance itself."""
    _, owners = np.unique(bins, return_inverse=True)
    totals = floats(np.bincount(owners, sizes))
    centres = _means(owners, sizes, points)
    offsets = points - centres[owners]
    squares = _means(owners, sizes, (offsets[:, :, None] * offsets[:, None]).reshape(-1, 9))
    return Elements(totals, centres, squares.reshape(-1, 3, 3) + np.diag(spread))


def _means(owners: Ints, weights: Floats, values: Floats) -> Floats:
    sums = np.column_stack([np.bincount(owners, weights * each) for each in values.T])
    return floats(sums / np.bincount(owners, weights)[:, None])


def _bins(scan: MeshScan, points: Floats, counts: Ints) -> Ints:
    places = np.clip((points - scan.low) / scan.extents * counts, 0, counts - 1).astype(np.int64)
    return places @ (RAYS**2, RAYS, 1)


def _voxel_cells(scan: MeshScan, voxels: Bools, counts: Ints) -> Elements:
    points = scan.centres[voxels]
    sizes = np.full(len(points), scan.voxel.prod())
    return _gathered(_bins(scan, points, counts), sizes, points, scan.voxel**2 / 12)


def _samples(
    scan: MeshScan, axis: int, side: int, as_wetted: bool
) -> tuple[Floats, Floats, Floats]:
    """Returns the areas, points and normals at which one axis's rays enter or leave.

    A ray stands for an area of 1 / n along its axis. The axes share that out as n^2, which sums to 1.
    """
    crossings, hold = scan.crossings[axis], scan.hold
    points, normals = floats(scan.centres.take(0, axis)), crossings.normals[side].copy()
    points[..., axis] = crossings.heights[side]
    if as_wetted:  # each side of a sheet is half its thickness from the middle
        first, last = np.nan_to_num(crossings.heights, posinf=0.0, neginf=0.0)
        points[..., axis] += (side - 0.5) * np.maximum(scan.thickness - (last - first), 0.0)
    if as_wetted and hold is not None and (hold.axis, hold.side) == (axis, side):
        over = hold.voxels.any(axis=axis)  # water does not touch the inside of a boat
        points[over, axis] = scan.ticks[axis, hold.brim]
        normals[over] = np.eye(3)[axis] * (2 * side - 1)
    met = np.isfinite(points[..., axis]) & (np.abs(normals[..., axis]) > 1e-6)
    areas = np.abs(normals[met, axis]) * scan.voxel.prod() / scan.voxel[axis]
    return areas, points[met], normals[met]


def _sheet_cells(scan: MeshScan, counts: Ints) -> Elements:
    samples = [_samples(scan, axis, side, False)[:2] for axis, side in np.ndindex(3, 2)]
    areas, points = (np.concatenate(each) for each in zip(*samples, strict=True))
    volumes = areas * scan.area * scan.thickness / areas.sum()
    spread = np.full(3, scan.thickness**2 / 12)
    return _gathered(_bins(scan, points, counts), volumes, points, spread)


def _panels(scan: MeshScan, counts: Ints) -> tuple[Elements, Floats, Floats]:
    parts, normals, layers = [], [], []
    for axis, side in np.ndindex(3, 2):
        areas, points, own = _samples(scan, axis, side, True)
        if not len(areas):
            continue
        is_across = np.arange(3) != axis
        narrow, wide = np.sort(scan.extents[is_across])
        # The edge of something thin needs only one row of panels.
        own_counts = np.where(is_across & (scan.extents > 0.15 * wide), counts, 1)
        bins = _bins(scan, points, own_counts)
        parts.append(_gathered(bins, areas, points, is_across * scan.voxel**2 / 12))
        normals.append(unit(_means(np.unique(bins, return_inverse=True)[1], areas, own)))
        # Each side of a long strip carries pi / 8 of its width, and of a ball a quarter.
        layers.append(np.full(len(parts[-1]), np.pi / 8 * narrow / (1 + 0.57 * narrow / wide)))
    return Elements.join(parts), np.concatenate(normals), np.concatenate(layers)


def rim_of(scan: MeshScan) -> Floats:
    """Returns the outermost points of a hollow's brim."""
    hold = scan.hold
    assert hold is not None
    points = floats(scan.centres.take(hold.brim, hold.axis))[hold.voxels.take(hold.brim, hold.axis)]
    points[:, hold.axis] += (hold.side - 0.5) * scan.voxel[hold.axis]
    ways = convex.spread_directions(32)
    return points[np.unique((points @ ways.T).argmax(axis=0))]
