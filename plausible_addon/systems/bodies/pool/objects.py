"""A table and its balls, as objects. The table stands on the stage's origin."""

from collections.abc import Sequence
from typing import Any

from .....core.bodies.pool import furniture
from ....building.stage import Stage

_COLOURS = (
    (0.9, 0.62, 0.02), (0.02, 0.08, 0.55), (0.7, 0.02, 0.02), (0.16, 0.03, 0.35),
    (0.9, 0.2, 0.02), (0.01, 0.22, 0.06), (0.22, 0.02, 0.02), (0.01, 0.01, 0.01),
)  # fmt: skip
_CLOTH = (0.02, 0.2, 0.26)


def add_table(stage: Stage) -> None:
    top = (0, 0, furniture.HEIGHT)
    stage.mesh("Bed", furniture.bed(), _CLOTH, top, "pool_cloth", roughness=1.0)
    stage.mesh(
        "Cushions", furniture.cushions(), (0.015, 0.15, 0.2), top, "pool_cushion", roughness=1.0
    )
    stage.mesh("Pockets", furniture.pockets(), (0.01, 0.01, 0.01), top, "pocket", roughness=1.0)
    stage.mesh("Frame", furniture.frame(), (0.14, 0.05, 0.02), top, roughness=0.35)


def add_ball(stage: Stage, number: int, place: Sequence[float]) -> Any:
    """Adds a ball by its number. 0 is the cue ball, and those above 8 are striped."""
    radius = furniture.BALL_RADIUS
    location = (place[0], place[1], furniture.HEIGHT + radius)
    if not number:
        return stage.ball("Cue Ball", radius, location, "pool_ball", (0.92, 0.9, 0.82))
    band = (0.55 if number > 8 else 0.9, 2.0)
    colour = _COLOURS[(number - 1) % 8]
    return stage.ball(f"Ball {number}", radius, location, "pool_ball", colour, band)


def add_rack(stage: Stage, balls: int) -> list[Any]:
    """Returns the cue ball, and then the racked balls."""
    places = [(-furniture.LENGTH / 4, 0.1), *(furniture.rack(balls).tolist() if balls else [])]
    return [add_ball(stage, number, place) for number, place in enumerate(places)]
