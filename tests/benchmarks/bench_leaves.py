"""Swarms beside Blender's particle system, dragging one leaf, and how deep sheets cut a set."""

import tempfile
from itertools import product
from pathlib import Path

import bpy
import numpy as np
from plausible.core.geometry import shapes
from plausible.core.work import finish
from plausible.plausible_addon.systems.falling.examples import leaf_shape
from plausible.plausible_addon.ui.overlay import sketch_of
from plausible.plausible_addon.verbs.dragging import start_dragging
from support.blender import add_mesh, key
from support.clutter import SETS, baked_depths, drop_among
from support.figures import Figure, empty_scene, peak_megabytes, timed

# Whether they are pages, whether they bend, how many fall together, the frame rate, and the seeds
CLUTTER = {
    "One flat A4 page, at 30 fps": (True, False, 1, 30, 20),
    "One that bends": (True, True, 1, 24, 20),
    "Swarms of 10 flat pages": (True, False, 10, 24, 20),
    "Swarms of 5 that bend": (True, True, 5, 24, 4),
    "Swarms of 60 leaves, 6 cm wide": (False, False, 60, 24, 4),
    "Swarms of 60 leaves that bend": (False, True, 60, 24, 2),
}


def orchard():
    scene = empty_scene(250)
    hills = shapes.ground(60, 60, lambda x, y: 0.15 * np.sin(0.5 * x) * np.cos(0.4 * y))
    ground = add_mesh("Ground", hills, role="COLLIDER")
    crown = add_mesh("Crown", shapes.sphere(1.5), (0, 0, 3.5))
    return scene, ground, crown, add_mesh("Leaf", leaf_shape(0.1, 0.06), (0, 0, 3), "FALLER")


def play(scene):
    for frame in range(1, 251):
        scene.frame_set(frame)


def swarm(count, limit):
    scene, _, crown, leaf = orchard()
    leaf.plausible.faller.emitter, leaf.plausible.faller.count = crown, count
    ours = timed(bpy.ops.plausible.bake)[0]
    yield Figure(f"{count:,} leaves over 250 frames, solved and baked", ours, "s", at_most=limit)
    yield Figure(f"{count:,} leaves, in the file", file_megabytes(), "MB")
    yield Figure(
        f"{count:,} leaves, evaluated", 250 / timed(play, scene)[0], "frames a second", at_least=24
    )

    scene, ground, crown, leaf = orchard()
    ground.modifiers.new("Collision", "COLLISION")
    particles = crown.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    particles.count, particles.frame_end, particles.lifetime, particles.drag_factor = (
        count,
        100,
        250,
        0.5,
    )
    particles.render_type, particles.instance_object, particles.use_rotations = "OBJECT", leaf, True
    theirs = timed(play, scene)[0]
    yield Figure(f"Blender's particles, {count:,}, which do not flutter", theirs, "s")
    most = 3 if count == 1000 else None
    yield Figure(f"{count:,} leaves, beside those", ours / theirs, "times as long", at_most=most)


def bent_swarm():
    scene, _, crown, leaf = orchard()
    own = leaf.plausible.faller
    own.emitter, own.count, own.bends, own.bending_length = crown, 10_000, True, 0.06
    bpy.ops.object.effector_add(type="WIND", rotation=(0, np.pi / 2, 0))
    key(bpy.context.object.field, "strength", {170: 1.0, 190: 7.0, 210: 7.0, 230: 1.0})
    name = "10,000 that bend, in a wind with a gust of 7 m/s"
    yield Figure(f"{name}, solved and baked", timed(bpy.ops.plausible.bake)[0], "s", at_most=10)
    yield Figure(f"{name}, in the file", file_megabytes(), "MB", at_most=72)
    seconds = timed(lambda: [scene.frame_set(each) for each in range(1, 251, 10)])[0]
    yield Figure(f"{name}, evaluated", 25 / seconds, "frames a second")


def file_megabytes():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "swarm.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False, copy=True)
        return path.stat().st_size / 1e6


def dragging():
    scene, _, _, leaf = orchard()
    drag = finish(start_dragging(scene, leaf))
    start = drag.handle

    def update(angle):
        drag.move(start + 0.15 * np.array([np.sin(angle), 1 - np.cos(angle), 0]))
        return sketch_of(leaf, drag.take, [0], True).line_arrays

    times = [timed(update, angle)[0] for angle in np.linspace(0, 2 * np.pi, 100)]
    return Figure("Drag update, 95th percentile", 1000 * np.percentile(times, 95), "ms", at_most=33)


def among_clutter():
    for label, (*how, seeds) in CLUTTER.items():
        deepest, missed = 0.0, 0
        for name, seed in product(SETS, range(seeds)):
            solids, baked, misses = drop_among(name, seed, *how)
            missed += bool(misses)
            deepest = max(deepest, 0.0 if misses else baked_depths(solids, baked).max())
        yield Figure(f"{label}: the deepest with no miss", 1000 * deepest, "mm", at_most=1)
        yield Figure(f"{label}: of {seeds * len(SETS)} takes, those with a miss", missed, at_most=0)


def measure():
    yield dragging()
    yield from swarm(1000, 1)
    yield from swarm(10_000, 10)
    yield from bent_swarm()
    yield Figure("Peak memory, Blender included", peak_megabytes(), "MB", at_most=1000)
    yield from among_clutter()
