"""Recognises the true cylinders and capsules that a mesh's facets stand for, so that it rolls."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...geometry.convex import principal_axes
from ...geometry.covering import distinct
from ...geometry.decomposition import split
from ...geometry.shapes import scatter_on
from ...maths.vectors import (
    Floats,
    area_vectors,
    dot,
    floats,
    norm,
    reject,
    seen_from_above,
    tangents,
    unit,
    vector,
)
from .parts import Capsule, Cylinder

_FEWEST_SIDES = 16  # a prism with fewer, such as a pencil, is meant to have them
_ROUND = 0.01  # of the radius, within which a vertex is on the surface
_FACETED = 0.05  # of the radius, by which a facet's middle may be under it
_LEVEL = 1e-4  # of the size, within which the vertices of one ring are
_PROBES = 200
_INSET, _MOST_INSET = 0.03, 0.0007  # of the radius, and metres

# Whether a mesh is solid enough, throughout a cylinder, to collide as that
IsSolid = Callable[[Cylinder], bool]


@dataclass(frozen=True, eq=False)
class RoundFit:
    parts: tuple[Cylinder | Capsule, ...]  # all on one axis, and of one radius
    rest: tuple[Floats, ...] = ()  # the (triangles, 3, 3) beyond and between them

    def inset(self, points: Floats) -> Floats:
        """Returns points of the rest, drawn in from the rim so that they do not trip its rolling."""
        part = self.parts[0]
        spokes = reject(points - part.centre, floats(part.axis))
        widest = part.radius - min(_INSET * part.radius, _MOST_INSET)
        return points - unit(spokes) * np.maximum(norm(spokes) - widest, 0.0)[:, None]


def fit_round(corners: Floats, is_solid: IsSolid) -> RoundFit | None:
    """Returns what is round in (triangles, 3, 3) where they are widest about some axis, if anything."""
    points = distinct(corners.reshape(-1, 3))
    if len(points) < 2 * _FEWEST_SIDES:
        return None
    fits = (
        _as_capsule(corners, points, centre, axis, is_solid)
        or _as_cylinders(corners, points, centre, axis, is_solid)
        for centre, axis in _likely_axes(corners, points)
    )
    return next(filter(None, fits), None)


def _likely_axes(corners: Floats, points: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Yields a point on each axis, level with the mesh's middle, and its direction."""
    areas = area_vectors(corners)
    of_faces = np.linalg.eigh(unit(areas).T @ areas)[1]
    for axis in np.concatenate([np.eye(3)[::-1], of_faces.T, principal_axes(points)[0].T]):
        upward = axis * np.copysign(1.0, axis[2])
        frame = np.array([*tangents(upward), upward])
        local = frame @ points.T
        middle = (local.min(axis=1) + local.max(axis=1)) / 2
        yield middle @ frame, upward
        # A polygon with an odd number of sides is not in the middle of its box.
        yield np.append(local[:2].mean(axis=1), middle[2]) @ frame, upward


def _as_capsule(
    corners: Floats, points: Floats, centre: Floats, axis: Floats, is_solid: IsSolid
) -> RoundFit | None:
    radius = float(norm(reject(points - centre, axis)).max())
    half_length = max(float(((points - centre) @ axis).max()) - radius, 0.0)

    def distances(places: Floats) -> Floats:
        along = np.clip((places - centre) @ axis, -half_length, half_length)
        return norm(places - centre - along[:, None] * axis)

    own = distances(points)
    if np.abs(own - radius).max() > 2 * _ROUND * radius:
        return None
    core = Cylinder(vector(centre), vector(axis), radius / 2, half_length + 0.8 * radius)
    if distances(_probes(corners)).min() < (1 - _FACETED) * radius or not is_solid(core):
        return None
    half_length *= half_length > _ROUND * radius
    return RoundFit((Capsule(vector(centre), vector(axis), float(own.max()), half_length),))


def _as_cylinders(
    corners: Floats, points: Floats, centre: Floats, axis: Floats, is_solid: IsSolid
) -> RoundFit | None:
    places, heights = seen_from_above(points - centre, axis), dot(points - centre, axis)
    radius = float(np.abs(places).max())
    slack = _LEVEL * max(radius, heights.max())
    rim = np.flatnonzero(np.abs(places) > (1 - _ROUND) * radius)
    angles = floats(np.angle(places))
    if not _is_full_circle(angles[rim]):
        return None
    rim = rim[np.argsort(heights[rim], kind="stable")]
    rings = np.split(rim, np.flatnonzero(np.diff(heights[rim]) > slack) + 1)
    levels = [heights[each] for each in rings if _is_full_circle(angles[each])]

    def between(low: float, high: float) -> Cylinder:
        middle = centre + axis * (low + high) / 2
        return Cylinder(vector(middle), vector(axis), radius, float(high - low) / 2)

    spans: list[tuple[float, float]] = []
    if len(levels) > 1 and is_solid(between(levels[0][0], levels[-1][-1])):
        spans.append((levels[0][0], levels[-1][-1]))
    elif len(levels) > 3:  # perhaps a spool or a dumbbell, which has a waist
        waist = int(np.diff([each[0] for each in levels]).argmax()) + 1
        halves = [(e[0][0], e[-1][-1]) for e in (levels[:waist], levels[waist:]) if len(e) > 1]
        spans += [each for each in halves if is_solid(between(*each))]
    if not spans:
        return None
    rest, level = [], float(centre @ axis)
    for low, high in spans:
        below, corners = split(corners, axis, level + low - slack)
        corners = split(corners, axis, level + high + slack)[1]
        rest.append(below)
    return RoundFit(tuple(between(*e) for e in spans), tuple(e for e in (*rest, corners) if len(e)))


def _probes(corners: Floats) -> Floats:
    under, weights = scatter_on(corners, _PROBES, 0)
    return np.einsum("pc,pci->pi", weights, corners[under])


def _is_full_circle(angles: Floats) -> bool:
    angles = np.sort(angles)
    widest_gap = np.diff(angles, append=angles[0] + 2 * np.pi).max()
    return bool(widest_gap < 1.01 * 2 * np.pi / _FEWEST_SIDES)
