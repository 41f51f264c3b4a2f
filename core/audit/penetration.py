"""How deep convex things are inside each other, for many pairs at once.

Moving A along a direction n frees it from B after h(n) = max (b - a) . n, and the depth is the least
h. So any direction bounds the depth from above: a poor one can raise a false alarm, but hides nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..maths.rows import Rows
from ..maths.vectors import Floats, Ints, cross, dot, norm, reject, tangents, unit

_STEEPEST = 300.0  # the slope from its ray beyond which a face is out of one descent's reach
_FIRST_PORTAL = np.array([(1, 0, -_STEEPEST), (-0.6, 0.8, -_STEEPEST), (-0.5, -0.9, -_STEEPEST)])
_MOST_PIVOTS = 28
_CONVERGED = 0.03  # of the depth that is enough
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


@dataclass(frozen=True, eq=False)
class Boxes(Rows):
    centres: Floats  # (boxes, 3)
    axes: Floats  # (boxes, 3, 3) as columns
    halves: Floats  # (boxes, 3)

    @property
    def thinnest_axes(self) -> Floats:
        return self.axes[np.arange(len(self)), :, self.halves.argmin(axis=1)]

    def reach(self, directions: Floats) -> Floats:
        """Returns how far each extends along its (boxes, directions, 3) unit vectors."""
        return np.einsum("ndi,ni->nd", np.abs(directions @ self.axes), self.halves)


@dataclass(frozen=True, eq=False)
class ConvexSets(Rows):
    """Hulls of corners, widened by a disc and a ball."""

    corners: Floats  # (sets, corners, 3)
    discs: Floats  # (sets, 3) the axis times the radius
    balls: Floats  # (sets,) radii

    @staticmethod
    def of(corners: Floats) -> "ConvexSets":
        return ConvexSets(corners, np.zeros((len(corners), 3)), np.zeros(len(corners)))

    def furthest(self, directions: Floats) -> Floats:
        """Returns the point of each that lies furthest along its unit direction."""
        picks = np.einsum("nci,ni->nc", self.corners, directions).argmax(axis=1)
        points = self.corners[np.arange(len(picks)), picks] + self.balls[:, None] * directions
        if self.discs.any():
            across = reject(directions, unit(self.discs))
            points += across * (norm(self.discs) / (norm(across) + 1e-9))[:, None]
        return points


def box_depths(first: Boxes, second: Boxes, enough: Floats) -> tuple[Floats, Floats]:
    """Returns depths, and the normals that free `first`. One under `enough` is only a bound."""

    def least(a: Boxes, b: Boxes, directions: Floats) -> tuple[Floats, Floats]:
        apart = np.einsum("ndi,ni->nd", directions, a.centres - b.centres)
        depths = a.reach(directions) + b.reach(directions) - np.abs(apart)
        picks = np.arange(len(a)), depths.argmin(axis=1)
        return depths[picks], directions[picks] * np.copysign(1.0, apart[picks])[:, None]

    faces = np.concatenate([first.axes, second.axes], axis=2).swapaxes(1, 2)
    depths, normals = least(first, second, faces)
    rows = (depths > enough).nonzero()[0]
    edges = cross(faces[rows, :3, None], faces[rows, None, 3:]).reshape(-1, 9, 3)
    edges = np.where(norm(edges)[..., None] > 1e-4, unit(edges), normals[rows, None])
    with_best = np.concatenate([edges, normals[rows, None]], axis=1)
    depths[rows], normals[rows] = least(first[rows], second[rows], with_best)
    return depths, normals


def convex_depths(
    first: ConvexSets, second: ConvexSets, guesses: Floats, apart: Floats, enough: Floats,
    axes: Sequence[Floats] = (),
) -> tuple[Floats, Floats]:  # fmt: skip
    """As `box_depths`. `guesses` are likely normals, and `apart` leads from inside `second` to
    inside `first`. Both ways along `axes` are tried too, since the search is local, and can miss
    that a card is freed along its own normal."""
    normals = guesses.copy()
    depths = dot(second.furthest(normals) - first.furthest(-normals), normals)
    for way in (sign * each for each in axes for sign in (1, -1)):
        along = dot(second.furthest(way) - first.furthest(-way), way)
        normals[along < depths], depths = way[along < depths], np.minimum(along, depths)
    rays = np.where(norm(apart)[:, None] > 0, unit(apart), normals)
    for _ in range(3):
        if not len(rows := (depths > enough).nonzero()[0]):
            break
        found, along = _descend(first[rows], second[rows], rays[rows], enough[rows])
        better = found < depths[rows]
        depths[rows[better]], normals[rows[better]], rays = found[better], along[better], normals
    return depths, normals


def _descend(
    first: ConvexSets, second: ConvexSets, rays: Floats, enough: Floats
) -> tuple[Floats, Floats]:
    """Returns the least h that is met on the way to the face through which each ray leaves B - A.

    This is the portal refinement of Gary Snethen's "XenoCollide", as the simplex method. The portal
    is a triangle around the ray. The first is made up, far behind, which saves searching for one.
    """
    frames = np.stack([*tangents(rays), rays], axis=1)
    portals = 100 * enough[:, None, None] * _FIRST_PORTAL
    depths, best = np.full(len(rays), np.inf), rays.copy()
    rows: Ints = np.arange(len(rays))
    facing = np.tile([0.0, 0.0, 1.0], (len(rays), 1))
    for _ in range(_MOST_PIVOTS):
        normals = np.einsum("ni,nij->nj", facing, frames)
        points = dot(frames, (second.furthest(normals) - first.furthest(-normals))[:, None])
        found = dot(points, facing)
        better = found < depths[rows]
        depths[rows[better]], best[rows[better]] = found[better], normals[better]
        gains = dot(points - portals[:, 0], facing)
        going = ((found > enough) & (gains > _CONVERGED * enough)).nonzero()[0]
        if not len(going):
            break
        first, second, rows, enough = first[going], second[going], rows[going], enough[going]
        frames, portals, points = frames[going], portals[going], points[going]
        # The ratio test picks the corner to drop, so that the portal still surrounds the ray.
        of_ray, of_point = _weights(portals), _weights(portals - points[:, None])
        ratios = np.where(of_point > 0, of_ray / np.maximum(of_point, 1e-200), np.inf)
        portals[np.arange(len(rows)), ratios.argmin(axis=1)] = points
        sides = cross(portals[:, 1] - portals[:, 0], portals[:, 2] - portals[:, 0])
        facing = unit(sides + (0.0, 0.0, 1e-100))  # noqa: RUF005
    return depths, best


def _weights(triangles: Floats) -> Floats:
    """Returns the barycentric weights of the Z axis in anticlockwise triangles, times their areas."""
    x, y = triangles[..., 0], triangles[..., 1]
    return x[:, _NEXT] * y[:, _LAST] - y[:, _NEXT] * x[:, _LAST]
