"""Examples of things that hop."""

from ...core.geometry import shapes
from ..examples.stage import Stage


def jelly(stage: Stage) -> None:
    """A jelly with no rig hops over a wall, up two blocks and down onto a plate."""
    stage.frames(170, strobe=2)
    stage.floor("wood", (0.55, 0.5, 0.42))
    for name, low, high, colour in (
        ("Wall", (-0.47, -0.4, 0), (-0.44, 0.4, 0.17), (0.75, 0.35, 0.15)),
        ("Low Block", (-0.1, -0.05, 0), (0.12, 0.17, 0.12), (0.2, 0.4, 0.65)),
        ("High Block", (0.26, 0.0, 0), (0.48, 0.22, 0.26), (0.85, 0.65, 0.15)),
    ):
        stage.mesh(name, shapes.box(low, high), colour, preset="wood")
    dish = shapes.lathe([(0, 0.006), (0.09, 0.006), (0.125, 0.02), (0.09, 0.0)], 32)
    stage.mesh("Plate", dish, (0.9, 0.9, 0.88), (0.85, -0.12, 0), "wood", smooth=True)
    mould = [(0, 0), (0.05, 0), (0.052, 0.01), (0.046, 0.04), (0.039, 0.045), (0.034, 0.075)]
    shape = shapes.lathe([*mould, (0.026, 0.084), (0, 0.086)])
    hopper = stage.mesh(
        "Jelly", shape, (0.75, 0.03, 0.08), (-0.95, 0, 0), "jelly", smooth=True, roughness=0.15
    )
    for place in ((0.01, 0.06, 0.12), (0.37, 0.11, 0.26), (0.85, -0.12, 0.006)):
        stage.goal(hopper, "REST", place)
    stage.camera((0.1, -2.7, 0.85), (0, 0, 0.2))
    stage.select(hopper)


EXAMPLES = {"jelly": jelly}
