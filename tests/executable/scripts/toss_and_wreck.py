"""Props of the animator's own: a ring is dragged onto a peg, and a ball brings down a wall."""

import math
import os
import time

import bpy
import numpy as np

PEG = (0.15, 0.1)
QUICK_SEED = 3  # others get there too, in up to four times as long


def add(kind, preset, name, **options):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    bpy.context.object.name = name
    bpy.ops.plausible.apply_preset(name=preset)
    return bpy.context.object


def places(objects, frame):
    bpy.context.scene.frame_set(frame)
    return np.array([each.matrix_world.translation for each in objects])


def bake(window):
    with window.in_view():
        bpy.ops.plausible.bake("INVOKE_DEFAULT")
    yield from window.idle()


def toss(window):
    scene = bpy.context.scene
    with window.in_view():
        add("plane", "carpet", "Floor", size=20)
        add(
            "cylinder", "wood", "Peg", vertices=16, radius=0.012, depth=0.15, location=(*PEG, 0.075)
        )
        ring = add(
            "torus", "rubber", "Ring", major_radius=0.07, minor_radius=0.01, major_segments=24,
            minor_segments=8, location=(-1, 0, 0.5),
        )  # fmt: skip
    own, scene.frame_end = ring.plausible.body, 48
    own.velocity, own.velocity_spread, own.spin = (1.8, 0, 2), 0.35, (0, 0, 8)
    yield from window.look((0.6, -1.3, 1.5), (0.1, 0, 0))
    window.report["tosses"] = []
    count = int(os.environ.get("PLAUSIBLE_TOSSES", "0"))
    for seed in range(count) or [QUICK_SEED]:
        ring.plausible.goals.clear()
        scene.plausible.seed = seed
        yield from window.idle()
        yield from window.grab(window.take(ring).motions[0].positions[-1])
        yield from window.move(window.pixel_of((*PEG, 0.1)), 6)
        start = time.perf_counter()
        yield from window.event("LEFTMOUSE", "RELEASE")
        yield from window.idle()
        end = window.take(ring).motions[0].positions[-1]
        window.report["tosses"].append(
            (math.dist(end[:2], PEG), end[2], time.perf_counter() - start)
        )
    yield from bake(window)
    window.report["ring"] = (places([ring], 48)[0] - (*PEG, 0)).tolist()
    yield from window.screenshot("ring")


def wreck(window):
    with window.in_view():
        bricks = [
            add("cube", "brick", "Brick", size=1, scale=(0.1, 0.2, 0.065), location=(0, y, z))
            for row, z in enumerate(0.065 * np.arange(0.5, 5))
            for y in 0.2 * (np.arange(6 - row) + row / 2 - 2.5)
        ]
        ball = add("uv_sphere", "bowling_ball", "Ball", radius=0.108, location=(-3, 0, 0.3))
    ball.plausible.body.velocity = (6, 0, 2.2)
    yield from window.look((2.2, -2.6, 1.3), (0, 0, 0.1))
    yield from bake(window)
    start, before, end = (places(bricks, frame) for frame in (1, 11, 48))
    window.report["before the hit"] = float(np.abs(before - start).max())
    window.report["fallen"] = int((np.linalg.norm(end - start, axis=1) > 0.05).sum())
    bpy.context.scene.frame_set(17)
    yield from window.screenshot("wall")


def drive(window):
    yield from toss(window)
    bpy.data.batch_remove([each for each in bpy.data.objects if each.name != "Floor"])
    yield from wreck(window)
