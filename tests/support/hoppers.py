"""Hoppers and their sets, shared by tests and benchmarks."""

import numpy as np
from plausible.core.geometry import shapes
from plausible.core.geometry.collider import Collider
from plausible.core.goals.goal import Goal
from plausible.core.hopper.figure import HopFigure
from plausible.core.hopper.setup import HopSetup
from plausible.core.hopper.solving import solve_hops
from plausible.core.work import finish

FLOOR = Collider("Floor", *shapes.ground(400))
RADIUS = 0.05
BALL = HopFigure(shapes.sphere(RADIUS, 24)[0])
FACING_X = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])


def block(low, high, **options):
    return Collider("Block", *shapes.box(low, high), **options)


def pad(x, y=0.0, z=0.0, **options):
    return block((x - 0.1, y - 0.1, z - 0.02), (x + 0.1, y + 0.1, z), **options)


def hopper(marks=(), colliders=(FLOOR,), figure=BALL, **options):
    """It stands at the origin, and faces along X. A mark is a place, or a goal."""
    goals = tuple(each if isinstance(each, Goal) else Goal.rest(each, 0.002) for each in marks)
    options = {"centre": (0, 0, figure.standing), "frame": FACING_X, "end": 12.0, **options}
    return HopSetup("Hopper", figure, colliders=tuple(colliders), goals=goals, **options)


def take_for(*arguments, **options):
    return finish(solve_hops(hopper(*arguments, **options)))
