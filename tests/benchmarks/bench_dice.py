"""Dice: worlds a second beside Blender's rigid body, and the measured cube."""

import time
from itertools import islice
from pathlib import Path

import bpy
import numpy as np
from plausible.core.bodies.simulate import simulate
from plausible.core.model.variations import Worlds
from support.bullet import make_rigid, reruns
from support.dice import face_up, real_tosses
from support.figures import Figure, row_of, setup_of, timed

TOSSES = Path(__file__).parents[3] / "shared/data/cube_tosses.npz"


def beside_blender():
    (die,) = row_of(1)
    setup = setup_of(die)
    ours = 2000 / np.median(
        [timed(simulate, setup, Worlds.random(2000, seed))[0] for seed in range(3)]
    )
    make_rigid(bpy.context.scene.objects["Floor"], "PASSIVE", "MESH")
    make_rigid(die, "ACTIVE", "BOX")
    paths = reruns(die, 0.01, turn=3.0)
    theirs = 100 / timed(list, islice(paths, 100))[0]
    yield Figure("Worlds a second in batches of 2,000, one die", ours)
    alone = [timed(simulate, setup, Worlds.random(1, seed))[0] for seed in range(11)]
    yield Figure("A single world", 1000 * np.median(alone), "ms")
    yield Figure("Blender's rigid body, one die", theirs)
    yield Figure("Ratio", ours / theirs, "times", at_least=10)
    wins = 0
    for _ in range(10):
        mark, face, deadline = (
            next(paths)[-1],
            face_up(np.array(die.matrix_world)[:3, :3]),
            time.perf_counter() + 3,
        )
        while time.perf_counter() < deadline:
            if (
                np.linalg.norm(next(paths)[-1] - mark) < 0.005
                and face_up(np.array(die.matrix_world)[:3, :3]) == face
            ):
                wins += 1
                break
    yield Figure("Blender's rigid body from other starts, face and place in 3 s", wins, "of 10")


def reality():
    setup, places, frames = real_tosses(TOSSES)
    run = simulate(setup)
    yield Figure(
        "The real cube, median resting error",
        1000 * np.median(np.linalg.norm(run.positions[0] - places, axis=1)),
        "mm",
        at_most=24,
    )
    yield Figure(
        "The real cube, the right face",
        100 * (face_up(run.frames[0]) == face_up(frames)).mean(),
        "%",
        at_least=80,
    )
    yield Figure("The real place is in the predicted 90% region", 100 * coverage(**BOX), "%")


BOX = {
    "max_tilt": np.radians(3),
    "restitution_spread": 0.15,
    "velocity_spread": 0.1,
    "spin_spread": np.radians(40),
}


def coverage(**spreads):
    """The region is the ellipse that holds nine in ten of 60 takes."""
    setup, places, _ = real_tosses(TOSSES, **spreads)
    ends = simulate(setup, Worlds.random(60)).positions[..., :2]
    offsets = np.concatenate([ends, places[None, :, :2]]) - ends.mean(axis=0)
    shapes = np.linalg.inv(np.einsum("wbi,wbj->bij", offsets[:-1], offsets[:-1]))
    distances = np.einsum("wbi,bij,wbj->wb", offsets, shapes, offsets)
    return (distances[-1] <= np.percentile(distances[:-1], 90, axis=0)).mean()


def measure():
    yield from beside_blender()
    if TOSSES.exists():
        yield from reality()
