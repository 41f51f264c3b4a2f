"""Examples with one ball."""

from ...core.geometry import shapes
from ..examples.stage import Stage
from ..props import settings_of


def staircase(stage: Stage) -> None:
    """A superball bounces down a staircase and into a cup."""
    stage.frames(110)
    stage.floor("carpet", colour=(0.09, 0.12, 0.16))
    stage.mesh("Stairs", shapes.staircase(5, 0.17, 0.3, 1.2), (0.42, 0.22, 0.1), preset="wood")
    wall = [(0, 0), (0.05, 0), (0.068, 0.13), (0.065, 0.13), (0.048, 0.005), (0, 0.005)]
    cup = stage.mesh(
        "Cup", shapes.lathe(wall, 20), (0.9, 0.88, 0.82), (0.85, -0.1, 0), "paper_cup", smooth=True
    )
    ball = stage.ball("Ball", 0.025, (-1.45, 0, 1.08), "superball", (0.9, 0.08, 0.05))
    settings_of(ball).body.velocity = (0.62, 0, 0)
    stage.goal(ball, "REST", (0, 0, 0.03), tolerance=0.03, parent=cup)
    stage.camera((1.1, -3.6, 1.7), (-0.25, 0, 0.45))
    stage.select(ball)


EXAMPLES = {"staircase": staircase}
