"""Examples with props: rows, walls, chains, shards and rings."""

import colorsys
import math
from itertools import pairwise
from typing import Any

import numpy as np

from ....core.geometry import shapes
from ....core.geometry.shapes import Mesh
from ....core.maths.vectors import Floats, floats, norm, resampled, vector
from ...building.stage import Stage
from ...host.props import settings_of
from .joining import hold_together, join_as_chain

_OAK, _STEEL = (0.42, 0.22, 0.1), (0.1, 0.11, 0.13)


def dominoes(stage: Stage) -> None:
    """A marble sets off a spiral of dominoes, which stand perfectly still until their turn."""
    stage.frames(96, picture=40)
    stage.floor("wood", (0.16, 0.17, 0.2), size=8)
    angles = np.linspace(0, 2.6 * math.pi, 200)
    spiral = (0.26 - 0.02 * angles)[:, None] * np.column_stack([np.sin(angles), -np.cos(angles)])
    lengths = np.append(0, norm(np.diff(spiral, axis=0)).cumsum())
    marks = resampled(np.column_stack([spiral, angles]), lengths, np.arange(0, lengths[-1], 0.03))
    for index, (x, y, angle) in enumerate(marks):
        colour = colorsys.hsv_to_rgb(0.75 * index / len(marks), 0.9, 0.85)
        domino = stage.mesh("Domino", _block(0.008, 0.024, 0.048), colour, (x, y, 0.024), "domino")
        domino.rotation_euler.z = angle + math.atan2(0.02, 0.26 - 0.02 * angle)
    marble = stage.ball("Marble", 0.024, (-0.25, -0.26, 0.024), "marble", (0.9, 0.88, 0.82))
    own = settings_of(marble)
    own.mass, own.body.velocity, own.body.velocity_spread = 0.012, (0.65, 0, 0), 0.01
    stage.camera((0.3, -0.82, 0.56), (0.0, -0.04, 0))
    stage.scene["paths"] = False
    stage.select(marble)


def wrecking_ball(stage: Stage) -> None:
    """A ball on a chain swings through a brick wall."""
    stage.frames(60, picture=21)
    stage.floor("concrete", (0.3, 0.29, 0.27))
    shades = np.random.default_rng(0)
    for row in range(9):
        joins = np.unique(np.clip(0.22 * (np.arange(-3, 4) + row % 2 / 2), -0.55, 0.55))
        for left, right in pairwise(joins):
            colour = floats([0.5, 0.13, 0.06]) * shades.uniform(0.6, 1.2) + shades.uniform(0, 0.03)
            place = (0.1, (left + right) / 2, 0.075 * (row + 0.5))
            stage.mesh(
                "Brick", _block(0.1, right - left - 0.005, 0.075), colour.tolist(), place, "brick"
            )
    frame = [shapes.box((-0.05, y - 0.05, 0), (0.05, y + 0.05, 1.8)) for y in (-1.2, 1.2)]
    stage.mesh("Posts", shapes.join(frame), (0.8, 0.5, 0.03), preset="concrete")
    beam = stage.mesh("Beam", _block(0.1, 2.5, 0.1), (0.8, 0.5, 0.03), (0, 0, 1.85), "concrete")
    lift = math.radians(68)
    hook, along = floats([0, 0, 1.8]), floats([-math.sin(lift), 0, -math.cos(lift)])
    chain = [beam]
    for index in range(10):
        place = vector(hook + along * 0.12 * (index + 0.5))
        link = stage.mesh("Link", _link(), _STEEL, place, "metal", True, 0.3)
        link.rotation_mode, link.rotation_euler = "ZYX", (0, lift, index % 2 * math.pi / 2)
        settings_of(link).mass = 3.0
        chain.append(link)
    place = vector(hook + along * 1.38)
    ball = stage.mesh("Ball", shapes.sphere(0.19), _STEEL, place, "metal", True, 0.3)
    settings_of(ball).mass = 80.0
    join_as_chain(stage.scene, [*chain, ball])
    stage.camera((3.6, -3.3, 1.4), (0.1, 0, 0.85), lens=42)
    stage.scene["paths"] = False
    stage.select(ball)


def shattering_vase(stage: Stage) -> None:
    """A vase of glued shards stands on its plinth until a baseball goes through it."""
    stage.frames(60, fps=48, picture=20)
    stage.floor("wood", (0.1, 0.11, 0.14), size=8)
    stage.mesh("Plinth", _block(0.14, 0.14, 0.2), _OAK, (0, 0, 0.1), "wood")
    shards = []
    for shard in _vase_shards():
        middle = shard[0].mean(axis=0)
        colour = (
            (0.04, 0.14, 0.6)
            if 0.05 < middle[2] < 0.09 or 0.12 < middle[2] < 0.145
            else (0.9, 0.9, 0.86)
        )
        shape, place = (shard[0] - middle, shard[1]), middle + (0, 0, 0.2)  # noqa: RUF005
        shards.append(stage.mesh("Shard", shape, colour, place, "ceramic", roughness=0.15))
        settings_of(shards[-1]).mass = 0.015
    hold_together(stage.scene, shards, 0.2)
    ball = stage.ball("Ball", 0.037, (-1.6, 0.01, 0.3), "baseball", (0.8, 0.1, 0.06))
    settings_of(ball).body.velocity = (6, 0, 1.35)
    stage.camera((0.55, -1.45, 0.6), (0.12, 0, 0.22))
    stage.scene["paths"] = False
    stage.select(ball)


def ring_toss(stage: Stage) -> None:
    """A ring is tossed over a peg, and rattles down it."""
    stage.frames(60, strobe=2)
    stage.floor("carpet", (0.07, 0.2, 0.07), size=12)
    stage.mesh("Board", _block(0.7, 0.7, 0.02), _OAK, (0, 0, 0.01), "wood")
    peg = shapes.lathe([(0, 0), (0.012, 0), (0.012, 0.15), (0.007, 0.16), (0, 0.16)], 12)
    for x, y in ((-0.22, -0.22), (-0.22, 0.22), (0.22, -0.22), (0.22, 0.22)):
        stage.mesh("Peg", peg, (0.9, 0.88, 0.8), (x, y, 0.02), "wood", True)
    target = stage.mesh("Red Peg", peg, (0.8, 0.06, 0.04), (0, 0, 0.02), "wood", True)
    ring = stage.mesh("Ring", _torus(0.07, 0.01), (0.95, 0.6, 0.05), (-1.1, 0, 0.5), "rubber", True)
    own = settings_of(ring)
    own.surface.restitution, ring.rotation_euler.y = 0.25, -0.15
    own.body.velocity, own.body.velocity_spread = (2.0, 0, 2.1), 0.25
    own.body.spin = (-1.2, 0, 8)
    stage.goal(ring, "REST", (0, 0, 0.01), target, tolerance=0.055)
    stage.camera((0.9, -1.75, 0.85), (-0.3, 0, 0.3))
    stage.select(ring)


def spare(stage: Stage) -> None:
    """A bowling ball takes nine pins, and leaves the red one standing."""
    stage.frames(60, picture=15)
    stage.floor("carpet", (0.03, 0.035, 0.05), size=30)
    lane = shapes.box((-4, -0.75, 0), (1.15, 0.75, 0.15))
    stage.mesh("Lane", lane, (0.55, 0.33, 0.14), preset="wood", roughness=0.25)
    walls = [shapes.box((-0.4, y - 0.03, 0), (2.0, y + 0.03, 0.6)) for y in (-1.05, 1.05)]
    walls.append(shapes.box((2.0, -1.08, 0), (2.06, 1.08, 0.9)))
    stage.mesh("Pit", shapes.join(walls), (0.04, 0.07, 0.14), preset="carpet")
    profile = [(0, 0), (0.026, 0), (0.052, 0.06), (0.06, 0.115), (0.052, 0.17), (0.024, 0.25)]
    shape = shapes.lathe([*profile, (0.032, 0.34), (0.02, 0.374), (0, 0.38)], 16)
    places = [
        (0.264 * row, 0.305 * (row / 2 - at), 0.15) for row in range(4) for at in range(row + 1)
    ]
    for number, place in enumerate(places, start=1):
        stays = number == 10
        colour = (0.8, 0.05, 0.04) if stays else (0.9, 0.88, 0.82)
        pin = stage.mesh(f"Pin {number}", shape, colour, place, "pin", True, 0.25)
        stage.goal(pin, "STAY" if stays else "TOPPLE")
    ball = stage.ball("Ball", 0.108, (-2, 0.06, 0.258), "bowling_ball", (0.03, 0.1, 0.5))
    settings_of(ball).body.velocity = (6, 0, 0)
    stage.camera((-2.3, -0.75, 1.15), (0.45, 0, 0.28))
    stage.scene["paths"] = False
    stage.select(ball)


def _block(*sides: float) -> Mesh:
    return shapes.box(-floats(sides) / 2, floats(sides) / 2)


def _torus(radius: float, thickness: float, sides: int = 24) -> Mesh:
    angles = np.linspace(0, 2 * math.pi, 9)
    profile = np.column_stack([radius + thickness * np.cos(angles), thickness * np.sin(angles)])
    return shapes.lathe(profile, sides)


def _link() -> Mesh:
    """An oval along Z, whose ends hook into those of links 12 cm away."""
    vertices, triangles = _torus(0.028, 0.011, 14)
    vertices[:, 1] += 0.043 * np.sign(vertices[:, 1].round(9))
    return vertices[:, [2, 0, 1]], triangles


def _vase_shards() -> list[tuple[Floats, list[Any]]]:
    """A foot, and a wall of uneven facets. Each tapers towards one point, so they fit exactly."""
    sides, heart, jitter = 5, floats([0, 0, 0.12]), np.random.default_rng(2)
    rings = []
    for level, (radius, height) in enumerate(
        [(0.055, 0), (0.11, 0.1), (0.055, 0.2), (0.062, 0.27)]
    ):
        uneven = jitter.uniform(-1, 1, (2, sides)) * (0 < level < 3)
        angles = (np.arange(sides) + level / 2 + 0.1 * uneven[0]) * 2 * math.pi / sides
        rings.append(
            np.column_stack(
                [radius * np.cos(angles), radius * np.sin(angles), height + 0.006 * uneven[1]]
            )
        )
    facets = [rings[0][::-1]]
    for low, high in pairwise(rings):
        for side in range(-1, sides - 1):
            facets.append(floats([low[side], low[side + 1], high[side]]))
            facets.append(floats([high[side], low[side + 1], high[side + 1]]))
    return [_frustum(each, heart) for each in facets]


def _frustum(face: Floats, apex: Floats) -> tuple[Floats, list[Any]]:
    count = len(face)
    outer = list(range(count))
    walls = [(b, a, a + count, b + count) for a, b in pairwise([*outer, 0])]
    inner = [each + count for each in reversed(outer)]
    return np.vstack([face, face + 0.2 * (apex - face)]), [outer, inner, *walls]


EXAMPLES = {
    each.__name__: each for each in (dominoes, wrecking_ball, shattering_vase, ring_toss, spare)
}
