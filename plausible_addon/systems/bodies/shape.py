"""What a body collides as."""

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ....core.bodies.shapes.hull import Hull
from ....core.bodies.shapes.sphere import HOLLOW, SOLID
from ....core.geometry.convex import thickness
from ....core.geometry.shapes import Mesh
from ....core.maths.vectors import Floats, Ints, Vector, cross, dot, floats, norm, unit, vector
from ....core.model.digest import digest
from ...host.props import settings_of
from ...scene.cache import store_result
from ...scene.shot import Shot

_ROUND = 0.88  # the least that a round mesh's inner radius is of its outer
_ROUND_AREA = 0.7  # the share of its area that must lie that far out
_ROUND_THICKNESS = 0.8  # the least `thickness` of a round mesh
_MOST_HULLS = 500
_hulls: dict[Any, tuple[Hull, Floats]] = {}  # finding one is too slow for every edit


class CollisionShape(NamedTuple):
    """The fields of `Body` that its mesh decides."""

    radius: float  # metres
    pivot: Vector  # the centre of mass, in metres from the object's origin
    inertia_factor: float = SOLID
    hull: Hull | None = None
    free_pose: bool = False
    mesh: Mesh | None = None


def read_shape(shot: Shot, obj: Object, frame: int) -> CollisionShape:
    own = settings_of(obj).body
    vertices, triangles = shot.shape(obj, frame), shot.mesh(obj).triangles
    pivot, radius = _sphere_around(vertices, triangles)
    if own.shape == "SPHERE" or (own.shape == "AUTO" and _is_round(vertices - pivot, triangles)):
        factor = HOLLOW if own.hollow else SOLID
        return CollisionShape(radius, vector(pivot), factor, mesh=(vertices - pivot, triangles))
    centre = shot.source(obj, [frame]).stretches[0] @ floats(own.centre) * shot.unit
    options = (
        own.hull_faces,
        vector(centre) if own.use_centre else None,
        vector(floats(own.inertia) / settings_of(obj).mass) if own.use_inertia else None,
    )
    key = (digest((vertices * 1e3, triangles)), *options)
    if key not in _hulls:
        if len(_hulls) >= _MOST_HULLS:
            del _hulls[next(iter(_hulls))]
        finding = Hull.of(obj.name, vertices, triangles, *options)
        shot.work_through(store_result(_hulls, key, finding))
    hull, pivot = _hulls[key]
    pivot = _snapped(pivot, hull.radius)
    mesh = (vertices - pivot, triangles)
    return CollisionShape(hull.radius, vector(pivot), SOLID, hull, own.free_pose, mesh)


def _snapped(centre: Floats, radius: float) -> Floats:
    """Puts a centre on the object's axes where only rounding keeps it off them."""
    return np.where(np.abs(centre) < 1e-5 * radius, 0.0, centre)


def _sphere_around(vertices: Floats, triangles: Ints) -> tuple[Floats, float]:
    """The sphere that fits the vertices if they lie on one, or else that about their box's middle."""
    points = vertices[np.unique(triangles)]
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    offsets = points - centre
    rows = np.column_stack([2 * offsets, np.ones(len(points))])
    shift = np.linalg.lstsq(rows, norm(offsets) ** 2, rcond=None)[0][:3]
    if np.ptp(norm(offsets - shift)) < 0.5 * np.ptp(norm(offsets)):
        centre += shift
    radius = float(norm(points - centre).max())
    return _snapped(centre, radius), radius


def _is_round(offsets: Floats, triangles: Ints) -> bool:
    """Judges by the faces' planes, since a cube's corners and a coin's rim also lie on a sphere."""
    corners = offsets[triangles]
    sides = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals, areas = unit(sides), norm(sides)
    near = np.abs(dot(normals, corners[:, 0])) > _ROUND * norm(corners).max()
    return bool(areas @ near > _ROUND_AREA * areas.sum() and thickness(offsets) > _ROUND_THICKNESS)
