"""Find the Throw: a putt and a basket off the board, both from a standstill."""

import bpy
import numpy as np
from support.blender import positions
from support.figures import Figure, empty_scene, timed
from support.throws import BOARD_X, HOOP, HOOP_RADIUS, basket, example

SEEDS = 10
RADIUS = 0.12  # of the basketball


def is_holed(path):
    """It ends at the bottom of the cup, and was never in the air on its way."""
    on_green = path[np.hypot(*path[:, :2].T) > 0.08]
    return np.hypot(*path[-1, :2]) < 0.054 and path[-1, 2] < -0.07 and on_green[:, 2].max() < 0.08


def is_banked_in(path):
    """It touches the board, and then falls through the hoop, before it first meets the floor."""
    path = path[: np.argmax(path[:, 2] < 1.0)]
    on_board = (path[:, 0] > BOARD_X - RADIUS - 0.02) & (path[:, 2] > 2.9) & (abs(path[:, 1]) < 0.9)
    after = path[on_board.argmax() :]
    down = np.flatnonzero((after[:-1, 2] >= HOOP[2]) & (after[1:, 2] < HOOP[2]))
    return on_board.any() and len(down) > 0 and np.hypot(*after[down[0], :2]) < HOOP_RADIUS


def solves(build, is_right):
    for seed in range(SEEDS):
        scene = empty_scene()
        ball = build()
        ball.plausible.seed = seed
        seconds, _ = timed(bpy.ops.plausible.solve)
        bpy.ops.plausible.bake(allow_miss=True)
        path = positions(ball, np.arange(1, scene.frame_end, 0.1))
        yield seconds if is_right(path) else np.inf


def measure():
    shots = {
        "A putt on a curved green": (lambda: example("putt", "Ball"), is_holed),
        "A basket off the board": (basket, is_banked_in),
    }
    for name, shot in shots.items():
        seconds = np.sort(list(solves(*shot)))
        yield Figure(f"{name}, ninth of {SEEDS} seeds", seconds[8], "s", at_most=2)
        yield Figure(f"{name}, right", np.isfinite(seconds).sum(), f"of {SEEDS}", at_least=SEEDS)
