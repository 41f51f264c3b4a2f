"""Pool in core, with the constants of pooltool's default table."""

import numpy as np
from plausible.core.bodies.pool import furniture
from plausible.core.bodies.pool.problem import Limits, ShotProblem
from plausible.core.bodies.setup import Body, BodySetup
from plausible.core.goals.goal import Goal
from plausible.core.goals.kinds import GoalKind
from plausible.core.model.motion import Motion
from plausible.core.model.surface import Surface

from .sets import collider

R = furniture.BALL_RADIUS
_BOUNCE, _GRIP = 0.95**0.5, 0.05**0.5
_TILT = np.radians(1)  # so that the variability is the tilt in degrees
BALL = Surface(_BOUNCE, _GRIP, 0.0, 0.01, _TILT, backscatter=False)
TABLE = (
    collider(furniture.bed(), Surface(0.5, 0.2 / _GRIP, 0.0, 0.01), "Bed", 101),
    collider(
        furniture.cushions(),
        Surface(0.85 / _BOUNCE, 0.2 / _GRIP, 0.0, 0.01, cushion=True),
        "Cushions",
        102,
    ),
    collider(furniture.pockets(), Surface(0.1, 0.2 / _GRIP, 0.0, 0.4), "Pockets", 103),
)
_EMPTY = BodySetup((Body("Ball", R, (0, 0, R)),), TABLE, 20.0)


def ball(number, place, velocity=(0, 0, 0), **options):
    options = {"surface": BALL, "stream": number + 1, **options}
    return Body(
        f"Ball {number}",
        R,
        (*place[:2], R),
        tuple(velocity),
        mass=0.17,
        identity=number + 1,
        **options,
    )


def on_table(bodies, tilt=0.0, end=20.0):
    setup = BodySetup(tuple(bodies), TABLE, end, variability=tilt)
    vars(setup)["scenery"] = _EMPTY.scenery
    return setup


def rack(balls=9, speed=8.0, tilt=8.0, seed=0, end=12.0):
    cue = ball(
        0, (-0.5, 0.1), speed * np.array([0.995, -0.1, 0]), velocity_spread=0.04, stream=100 + seed
    )
    return on_table(
        [cue, *(ball(n + 1, p) for n, p in enumerate(furniture.rack(balls)))], tilt, end
    )


def in_pocket(index):
    centre = furniture.pocket_centres()[index]
    return Goal.rest((centre.real, centre.imag, R - 0.13), 0.06)


def random_problem(seed, balls, tilt, cushions=5):
    """One ball to a place, within its radius, and a direction, within a degree; or two and a pocket."""
    random = np.random.default_rng(seed)
    while True:
        first, second = random.uniform(-1, 1, (2, 2)) * (0.92, 0.42)
        if np.linalg.norm(first - second) > 4 * R:
            break
    limits, angle = Limits(cushions, 3.0), random.uniform(0, 2 * np.pi)
    if balls == 2:
        setup = on_table([ball(0, first), ball(1, second)], tilt)
        return ShotProblem(setup, 0, 1, in_pocket(random.integers(6)), limits)
    travel = (np.cos(angle), np.sin(angle), 0.0)
    goal = Goal(GoalKind.PASS, Motion.still((*second, R)), R, angle=np.radians(1), travel=travel)
    return ShotProblem(on_table([ball(0, first)], tilt), 0, 0, goal, limits)
