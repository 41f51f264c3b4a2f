"""Examples in which Solve finds the throw."""

import numpy as np

from ....core.geometry import shapes
from ....core.geometry.shapes import Mesh
from ....core.maths.vectors import Floats, area_vectors, norm, unit, vector
from ...building.stage import Stage
from ...host.props import settings_of

_CUP_RADIUS, _CUP_DEPTH, _BALL_RADIUS = 0.054, 0.1, 0.0213
_SIDES = 24


def putt(stage: Stage) -> None:
    """A ball lies still on a curved green, and Solve finds the putt that breaks into the cup."""
    stage.frames(110, strobe=3)
    stage.mesh(
        "Rough", shapes.ground(60), (0.03, 0.11, 0.025), (0, 0, -0.22), "carpet", roughness=1
    )
    green = stage.mesh(
        "Green", _green(), (0.08, 0.3, 0.05), preset="carpet", smooth=True, roughness=0.9
    )
    own = settings_of(green).surface
    own.rolling_friction, own.restitution, own.max_tilt = 0.08, 0.3, 0.02
    wall = [(0, -_CUP_DEPTH), (_CUP_RADIUS, -_CUP_DEPTH), (_CUP_RADIUS, 0)]
    cup = stage.mesh(
        "Cup", shapes.lathe(wall, _SIDES), (0.85, 0.85, 0.8), preset="pocket", smooth=True
    )
    vertices, triangles = _green()
    facets = vertices[triangles]
    facet = facets[norm(facets.mean(axis=1) - (-2.3, -0.2, 0)).argmin()]
    normal = unit(area_vectors(facet))
    place = vector(facet.mean(axis=0) + _BALL_RADIUS * np.sign(normal[2]) * normal)
    ball = stage.ball("Ball", _BALL_RADIUS, place, "golf", (0.95, 0.95, 0.92))
    settings_of(ball).body.aim = "THROW"
    stage.goal(ball, "REST", (0, 0, _BALL_RADIUS - _CUP_DEPTH), cup, tolerance=0.04)
    stage.camera((0.85, -0.3, 0.6), (-0.75, 0.05, -0.05), lens=40)
    stage.select(ball)


def _height(x: Floats, y: Floats) -> Floats:
    """A side slope with a swell in it, which is level at the cup and falls away at its fringe."""
    away = np.hypot(x, y)
    slope = 0.07 * y + 0.015 * np.sin(1.3 * x) - 0.008 * x * np.sin(1.1 * y)
    return (
        slope * (1 - np.exp(-(((away - _CUP_RADIUS) / 0.25) ** 2)))
        - 0.4 * np.maximum(away - 3.3, 0) ** 2
    )


def _green() -> Mesh:
    radii = [_CUP_RADIUS, 0.15, *np.arange(0.3, 4.3, 0.25)]
    vertices, triangles = shapes.lathe([(each, 0) for each in reversed(radii)], _SIDES)
    vertices[:, 2] = _height(vertices[:, 0], vertices[:, 1])
    return vertices, triangles


EXAMPLES = {putt.__name__: putt}
