"""The pool figures of Barzel, Hughes and Wood."""

import math
from typing import Any

from .....core.bodies.pool import furniture
from .....core.work import finish
from ....building.stage import Stage
from ....host.props import settings_of
from .objects import add_ball, add_rack, add_table
from .shots import find_shots


def pool_break(stage: Stage) -> None:
    """A nine-ball break, with 8 degrees of tilt, in which the nine goes in the far corner."""
    _room(stage, 240, tilt=8)
    cue, *balls = add_rack(stage, 9)
    body = settings_of(cue).body
    body.velocity, body.velocity_spread = (7.0, -0.7, 0), 0.02
    _sink(stage, balls[8], 0)
    stage.select(cue)


def pool_rails(stage: Stage) -> None:
    """One ball must pass a mark in a given direction: no exact shot does, but tilt finds several."""
    _room(stage, 200, tilt=5)
    cue = add_ball(stage, 0, (-0.5, -0.2))
    place = (0.45, 0.12, furniture.HEIGHT + furniture.BALL_RADIUS)
    stage.goal(
        cue, "PASS", place, use_direction=True, direction=(0.6, -0.8, 0), angle=math.radians(1)
    )
    settings_of(cue).pool.cushions = 5
    _shoot(stage, cue)


def pool_shot(stage: Stage) -> None:
    """Every way to sink a ball in the corner pocket, with 8 degrees of tilt. See Takes."""
    _room(stage, 160, tilt=8)
    cue, ball = add_ball(stage, 0, (-0.45, -0.15)), add_ball(stage, 3, (0.5, 0.2))
    settings_of(cue).pool.ball = ball
    _sink(stage, ball, 0)
    _shoot(stage, cue)


def _room(stage: Stage, frames: int, tilt: float) -> None:
    stage.frames(frames)
    stage.floor("", (0.12, 0.1, 0.09))
    add_table(stage)
    settings_of(stage.scene).variability = tilt / 4  # the presets have 4 degrees
    stage.camera((0, -1.75, 2.75), (0, -0.04, furniture.HEIGHT), lens=38)


def _sink(stage: Stage, ball: Any, pocket: int) -> None:
    centre = furniture.pocket_centres()[pocket]
    stage.goal(ball, "REST", (centre.real, centre.imag, furniture.HEIGHT - 0.1), tolerance=0.06)


def _shoot(stage: Stage, cue: Any) -> None:
    stage.select(cue)
    finish(find_shots(stage.scene, cue))


EXAMPLES = {each.__name__: each for each in (pool_break, pool_rails, pool_shot)}
