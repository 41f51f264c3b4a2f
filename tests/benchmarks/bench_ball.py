"""One ball: worlds a second beside Blender's rigid body, and scaling."""

from itertools import islice

import numpy as np
from plausible.core.bodies.simulate import simulate
from plausible.core.geometry import shapes
from plausible.core.model.variations import Worlds
from support.bullet import make_rigid, reruns
from support.figures import (
    Figure,
    peak_megabytes,
    setup_of,
    timed,
    tossed,
)
from support.sets import uneven_ground


def worlds_a_second(ball, batch=2000):
    setup = setup_of(ball)
    simulate(setup)
    return batch / np.median(
        [timed(simulate, setup, Worlds.random(batch, seed))[0] for seed in range(5)]
    )


def beside_blender(name, mesh, shape, runs, target):
    ball, floor = tossed(mesh)
    ours = worlds_a_second(ball)
    make_rigid(floor, "PASSIVE", shape)
    make_rigid(ball, "ACTIVE", "SPHERE")
    paths = reruns(ball, 0.01)
    next(paths)
    theirs = runs / timed(list, islice(paths, runs))[0]
    yield Figure(f"Worlds a second in batches of 2,000, {name}", ours)
    setup = setup_of(ball)
    alone = [timed(simulate, setup, Worlds.random(1, seed))[0] for seed in range(11)]
    yield Figure(f"A single world, {name}", 1000 * np.median(alone), "ms")
    yield Figure(f"Blender's rigid body, {name}", theirs)
    yield Figure(f"Ratio, {name}", ours / theirs, "times", at_least=target)


def measure():
    yield from beside_blender("box floor", shapes.box((-20, -20, -1), (20, 20, 0)), "BOX", 100, 30)
    yield from beside_blender("50,000 triangles", uneven_ground(), "MESH", 10, 50)
    small, large = (worlds_a_second(tossed(uneven_ground(count))[0]) for count in (50_000, 500_000))
    yield Figure("Time for a world on ten times the triangles", small / large, "times", at_most=2)
    yield Figure("Peak memory, Blender included", peak_megabytes(), "MB", at_most=1000)
