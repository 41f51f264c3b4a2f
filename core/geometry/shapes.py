"""Simple meshes for examples, tests and benchmarks, as (vertices, triangles)."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..maths import rotations
from ..maths.vectors import Floats, Ints, area_vectors, floats, norm, tangents, unit
from ..model.variations import combine, uniform

Mesh = tuple[Floats, Ints]

_BOX_QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def triangulate(quads: ArrayLike) -> Ints:
    return np.asarray(quads, dtype=np.int64)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def join(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(vertices) for vertices, _ in meshes[:-1]])
    triangles = [mesh[1] + start for mesh, start in zip(meshes, starts, strict=True)]
    return np.concatenate([vertices for vertices, _ in meshes]), np.concatenate(triangles)


def box(low: ArrayLike, high: ArrayLike) -> Mesh:
    corners = np.indices((2, 2, 2)).reshape(3, 8).T
    return np.where(corners, floats(high), floats(low)), triangulate(_BOX_QUADS)


def lattice(rows: int, columns: int, closed: bool = False) -> Ints:
    """Triangles over points numbered row by row; `closed` joins the last column to the first."""
    index = np.arange(rows * columns).reshape(rows, columns)
    if closed:
        index = np.column_stack([index, index[:, 0]])
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1)
    return triangulate(quads.reshape(-1, 4))


def ground(
    size: float, cells: int = 1, height: Callable[[Floats, Floats], Floats] | None = None
) -> Mesh:
    """A square sheet about the origin."""
    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, cells + 1)] * 2)
    z = height(x, y) if height else np.zeros_like(x)
    return np.stack([x, y, z], axis=-1).reshape(-1, 3), lattice(cells + 1, cells + 1)


def lathe(profile: ArrayLike, sides: int = 24) -> Mesh:
    """A (radius, height) profile turned about Z."""
    radius, height = floats(profile).T[:, :, None]
    angle = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    rings = np.stack([radius * np.cos(angle), radius * np.sin(angle), height + 0 * angle], axis=-1)
    return rings.reshape(-1, 3), lattice(len(rings), sides, closed=True)


def sphere(radius: float, sides: int = 32) -> Mesh:
    angle = np.linspace(0, np.pi, sides // 2 + 1)
    return lathe(radius * np.column_stack([np.sin(angle).round(12), -np.cos(angle)]), sides)


def staircase(steps: int, rise: float, tread: float, width: float) -> Mesh:
    """It descends along +X, and its foot is at the origin."""
    profile = [(-steps * tread, 0.0)]
    for step in range(steps, 0, -1):
        profile += [(-step * tread, step * rise), (-(step - 1) * tread, step * rise)]
    profile += [(0.0, 0.0)]
    top = np.array([[(x, y, z) for y in (width / 2, -width / 2)] for x, z in profile])
    meshes = [(top.reshape(-1, 3), lattice(len(top), 2))]
    for step in range(steps):
        for side in (0, 1):
            edge = top[2 * step + 1 : 2 * step + 3, side]
            wall = np.concatenate([edge, edge * [1, 1, 0]])
            meshes.append((wall, lattice(2, 2)[:, :: 1 if side == 0 else -1]))
    return join(meshes)


def blob(centre: ArrayLike, radii: ArrayLike, turn: ArrayLike = (0, 0, 0), sides: int = 16) -> Mesh:
    """An ellipsoid, turned by a rotation vector."""
    vertices, triangles = sphere(1.0, sides)
    turned = rotations.rotate(rotations.from_turn(floats(turn)), vertices * floats(radii))
    return turned + floats(centre), triangles


def limb(start: ArrayLike, end: ArrayLike, radius: float, end_radius: float | None = None) -> Mesh:
    """A capsule, which may taper."""
    axis, far = floats(end) - floats(start), radius if end_radius is None else end_radius
    angles = np.linspace(0, np.pi / 2, 4)
    sines, cosines = np.sin(angles), np.cos(angles).round(12)
    profile = [*zip(radius * sines, -radius * cosines, strict=True)]
    profile += zip(far * cosines, norm(axis) + far * sines, strict=True)
    vertices, triangles = lathe(profile, 12)
    along = unit(axis + 1e-4 * norm(axis) * np.array([1.0, 0.0, 0.0]))
    return vertices @ np.array([*tangents(along), along]) + floats(start), triangles


def scatter(vertices: Floats, triangles: Ints, count: int, seed: int) -> Floats:
    """Returns (count, 3) points, spread evenly over a surface."""
    chosen, weights = scatter_on(vertices[triangles], count, seed)
    return np.einsum("pc,pci->pi", weights, vertices[triangles[chosen]])


def scatter_on(corners: Floats, count: int, seed: int) -> tuple[Ints, Floats]:
    """Returns the same points, as which of (triangles, 3, 3) each is on, and its weights."""
    areas = np.cumsum(norm(area_vectors(corners)))
    shares = (np.arange(count) + uniform(combine(seed, np.arange(count)))) / count
    first, second = (uniform(combine(seed, each, np.arange(count))) for each in (1, 2))
    out = np.sqrt(first)
    weights = np.column_stack([1 - out, out * (1 - second), out * second])
    return np.minimum(areas.searchsorted(shares * areas[-1]), len(areas) - 1), weights


def welded(mesh: Mesh) -> Mesh:
    """Returns the mesh with coinciding vertices merged, and no triangle that this flattens."""
    vertices, twins = np.unique(np.round(mesh[0], 9) + 0.0, axis=0, return_inverse=True)
    triangles = twins.ravel()[mesh[1]]
    return vertices, triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
