"""One ball: worlds a second beside Blender's rigid body, dragging, solving, and scaling."""

from itertools import islice

import bpy
import numpy as np
from plausible.core.bodies.simulate import simulate
from plausible.core.bodies.solve import solve_bodies
from plausible.core.geometry import shapes
from plausible.core.goals.goal import Goal
from plausible.core.model.variations import Worlds
from plausible.core.work import finish
from plausible.plausible_addon.settings.presets import apply_preset, find_preset
from plausible.plausible_addon.ui.overlay import sketch_of
from plausible.plausible_addon.verbs.dragging import start_dragging
from support.blender import add_mesh
from support.bullet import make_rigid, reruns
from support.figures import (
    Figure,
    empty_scene,
    example_without_goals,
    peak_megabytes,
    setup_of,
    timed,
)
from support.sets import uneven_ground, with_body


def tossed(mesh, ball="superball", surface="concrete"):
    """A 96-frame shot of a ball tossed from 1 m."""
    empty_scene(96)
    floor = add_mesh("Floor", mesh)
    obj = add_mesh("Ball", shapes.sphere(0.03, 16), (-1.0, 0.1, 1.0))
    apply_preset(floor, find_preset(surface))
    apply_preset(obj, find_preset(ball))
    obj.plausible.body.velocity = (0.5, 0, 0)
    return obj, floor


def staircase():
    return example_without_goals("staircase")["Ball"]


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
    yield Figure(f"Worlds a second, {name}", ours)
    yield Figure(f"Blender's rigid body, {name}", theirs)
    yield Figure(f"Ratio, {name}", ours / theirs, "times", at_least=target)


def drag_updates(ball):
    """Milliseconds for each update, and misses, as the cursor goes round a loop 1 m across."""
    dragging = finish(start_dragging(bpy.context.scene, ball))
    start, times, misses = dragging.handle, [], []
    eye = start + np.array([0.5, -2.0, 2.0])

    def update(point):
        place = dragging.place_under(eye, (point - eye) / np.linalg.norm(point - eye))
        dragging.move(place)
        sketch = sketch_of(ball, dragging.take, [0], True)
        return sketch.line_arrays, sketch.triangle_arrays

    for angle in np.linspace(0, 2 * np.pi, 200):
        times.append(
            1000
            * timed(
                update, start + 0.5 * np.array([np.sin(angle), 1 - np.cos(angle), 0]) * (1, 0.5, 0)
            )[0]
        )
        misses.append(1000 * np.linalg.norm(dragging.handle - dragging.target))
    dragging.cancel()
    return times, misses


def cold_solves(ball):
    setup = setup_of(ball)
    others = simulate(setup, Worlds.random(200, 1))
    marks = others.positions[others.rest_times[:, 0] < setup.end, 0][:100]
    for seed, mark in enumerate(marks):
        seconds, take = timed(
            finish, solve_bodies(with_body(setup, stream=seed, goals=(Goal.rest(mark, 0.001),)))
        )
        yield np.inf if take.misses else seconds


def measure():
    yield from beside_blender("box floor", shapes.box((-20, -20, -1), (20, 20, 0)), "BOX", 100, 30)
    yield from beside_blender("50,000 triangles", uneven_ground(), "MESH", 10, 50)
    for name, make, target in (
        ("staircase", staircase, 33),
        ("50,000 triangles", lambda: tossed(uneven_ground(), "tennis", "carpet")[0], 100),
    ):
        times, misses = drag_updates(make())
        yield Figure(
            f"Drag update, 95th percentile, {name}", np.percentile(times, 95), "ms", at_most=target
        )
        yield Figure(f"Drag, median lag behind the cursor, {name}", np.median(misses), "mm")
    seconds = np.array(list(cold_solves(staircase())))
    yield Figure(
        "Cold solves to 1 mm in under 1 s", (seconds < 1).sum(), f"of {len(seconds)}", at_least=95
    )
    yield Figure("Cold solve, median", np.median(seconds), "s")
    small, large = (worlds_a_second(tossed(uneven_ground(count))[0]) for count in (50_000, 500_000))
    yield Figure("Time for a world on ten times the triangles", small / large, "times", at_most=2)
    yield Figure("Peak memory, Blender included", peak_megabytes(), "MB", at_most=1000)
