"""Core setups, shared by tests and benchmarks."""

from dataclasses import replace

import numpy as np
from plausible.core.bodies.setup import Body, BodySetup
from plausible.core.geometry import shapes
from plausible.core.geometry.collider import Collider
from plausible.core.model.surface import Surface

G = 9.81
NEUTRAL = Surface(restitution=1.0, friction=1.0, rolling_friction=0.0)
SUPERBALL = Surface(0.92, 1.0, 0.6, 0.03, np.radians(1), 0.02)
WOOD = Surface(0.88, 0.65, 0.0, 0.02, np.radians(4), 0.04)
CARPET = Surface(0.58, 0.95, 0.0, 0.14, np.radians(6), 0.08)
PAPER = Surface(0.25, 0.6, 0.0, 0.12, np.radians(2), 0.1)
CUP_PLACE = np.array([0.9, 0.1, 0.0])


def collider(mesh, surface=NEUTRAL, name="Set", identity=1, **options):
    return Collider(name, *mesh, (surface,), identity=identity, **options)


def ball_on(mesh, position, velocity=(0, 0, 0), end=4.0, radius=0.02, body=None, **surface):
    """One ball over a neutral mesh, so that the ball's surface is the pair's."""
    surface = Surface(**{"rolling_friction": 0.0, **surface})
    ball = Body("Ball", radius, tuple(position), tuple(velocity), surface=surface, **(body or {}))
    return BodySetup((ball,), (collider(mesh),), end)


def with_body(setup, **changes):
    return replace(setup, bodies=(replace(setup.bodies[0], **changes),))


def cup(place=CUP_PLACE):
    vertices, triangles = shapes.lathe([(0, 0.004), (0.04, 0.004), (0.055, 0.11)])
    return vertices + place, triangles


def staircase(seed=0, goals=()):
    ball = Body(
        "Ball", 0.02, (-1.3, 0, 1.2), (0.8, 0, 0),
        surface=SUPERBALL, velocity_spread=0.1, stream=seed, goals=tuple(goals),
    )  # fmt: skip
    colliders = (
        collider(shapes.staircase(5, 0.17, 0.28, 1.6), WOOD, "Stairs", 1),
        collider(shapes.box((-6, -6, -0.1), (8, 6, 0)), CARPET, "Floor", 2),
        collider(cup(), PAPER, "Cup", 3),
    )
    return BodySetup((ball,), colliders, 6.0)


def uneven_ground(triangles=50_000, cell=0.06):
    cells = round((triangles / 2) ** 0.5)

    def height(x, y):
        return 0.04 * np.sin(2.1 * x) * np.cos(1.7 * y) + 0.008 * np.sin(9 * x + 1) * np.sin(11 * y)

    return shapes.ground(cells * cell, cells, height)


def energy_gained(energy, worlds):
    """The most that all the rises of one world's energy add up to, over its whole run."""
    return max(np.maximum(np.diff(energy[worlds == each]), 0).sum() for each in np.unique(worlds))


def energies(run, body=0):
    """Over mass, at the start of each piece of one body, with its world; in order of time."""
    pieces, worlds = run.pieces_of(body)
    ball = run.setup.bodies[body]
    spin = ball.inertia_factor * ball.radius**2 * (pieces.spins**2).sum(axis=1)
    total = 0.5 * ((pieces.paths[:, 1] ** 2).sum(axis=1) + spin) + G * pieces.paths[:, 0, 2]
    order = np.lexsort((pieces.times, worlds))
    return total[order], worlds[order]
