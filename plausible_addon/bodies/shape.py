"""What a body collides as."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...core.bodies.setup import HOLLOW, SOLID
from ...core.errors import require
from ...core.vectors import Floats, Ints, norm, vector
from ..props import settings_of
from ..scene.shot import Shot

_ROUND = 0.88  # the least that a round mesh's inner radius is of its outer


def read_shape(shot: Shot, obj: Object, frame: int) -> dict[str, Any]:
    """The fields of `Body` that its mesh decides; `radius` and `pivot` are always among them."""
    own = settings_of(obj).body
    vertices, triangles = shot.shape(obj, frame), shot.mesh(obj).triangles
    pivot, radius = _sphere_around(vertices, triangles)
    require(
        own.shape == "SPHERE" or (own.shape == "AUTO" and _is_round(vertices - pivot, triangles)),
        f"'{obj.name}' is not round. Set its Shape to Sphere.",
    )
    return {
        "radius": radius,
        "pivot": vector(pivot),
        "inertia_factor": HOLLOW if own.hollow else SOLID,
    }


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
    return np.where(np.abs(centre) < 1e-5 * radius, 0.0, centre), radius


def _is_round(offsets: Floats, triangles: Ints) -> bool:
    """By its faces' middles too: the corners of a cube also lie on a sphere."""
    corners = offsets[triangles]
    return bool(np.percentile(norm(corners.mean(axis=1)), 20) > _ROUND * norm(corners).max())
