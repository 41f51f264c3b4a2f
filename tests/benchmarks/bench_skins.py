"""Colliders that deform: what they cost, and how true they are to the evaluated surface."""

import bpy
import numpy as np
from plausible.core.geometry import shapes
from plausible.core.geometry.surface_motion import surface_paths
from plausible.plausible_addon.host.versions import assigned_fcurves
from plausible.plausible_addon.scene.shot import Shot
from support import deforming
from support.blender import add_ball, add_floor, link, motion_of, positions
from support.figures import Figure, empty_scene, timed
from support.paths import SHARED_DATA
from support.rigs import add_rigify_human, import_rig

FRAMES, SEEDS = 250, range(20)


def rigify():
    rig = add_rigify_human()[0]
    deforming.swing_limbs(rig, FRAMES)
    return rig


def looping(name, clip, scale=1.0):
    rig = top = import_rig(name, clip)
    for curve in assigned_fcurves(rig):
        curve.modifiers.new("CYCLES")
    while top.parent:
        top = top.parent
    top.parent = link("Size")
    top.parent.scale = (scale,) * 3
    return rig


SKINS = {"A Rigify human": rigify}
if (SHARED_DATA / "soldier.glb").exists():
    SKINS |= {
        "A soldier walking": lambda: looping("soldier", "Walk"),
        "A soldier running": lambda: looping("soldier", "Run"),
        "A robot walking": lambda: looping("robot", "Walking", 0.4),
        "A fox running": lambda: looping("fox", "Run", 0.01),
    }
OTHERS = {
    "A shape key": deforming.add_swelling_sheet,
    "A cloth": deforming.add_hammock,
    "Keyed scale": lambda: deforming.add_growing(shapes.sphere(0.3), (2, 1.5, 3)),
}


def costs(add):
    """Returns seconds: to play the shot, to read the collider, and what it adds to a ball's bake."""
    scene, rig = empty_scene(FRAMES), add()
    add_floor()
    points = next(deforming.surfaces(rig, [1]))[0]
    ball = add_ball(radius=0.11, location=(*points.mean(axis=0)[:2], points[:, 2].max() + 0.4))
    ball.plausible.body.velocity, runs = (0, 0, 0), []
    for scene.plausible.seed in range(5):
        rig.plausible.role = "NONE"
        playing = timed(lambda: [scene.frame_set(1 + each) for each in range(FRAMES)])[0]
        without = timed(bpy.ops.plausible.bake)[0]
        rig.plausible.role = "COLLIDER"
        reading = timed(Shot(scene).as_colliders, [rig])[0]
        runs.append((playing, reading, timed(bpy.ops.plausible.bake)[0] - without))
        assert motion_of(ball).events.points[0, 2] > 0.3
    return np.median(runs, axis=0)


def errors(name, add):
    scene, obj = empty_scene(40), add()
    obj.plausible.role, frames = "COLLIDER", np.arange(scene.frame_start, scene.frame_end)
    yield Figure(
        f"{name}: furthest from its surface on a frame",
        1e3 * deforming.fit_error(obj, frames),
        "mm",
        at_most=20,
    )
    if name != "A cloth":  # whose cache has only whole frames
        between = deforming.fit_error(obj, np.arange(1.3, 30, 0.6))
        yield Figure("Between frames", 1e3 * between, "mm", at_most=20)


def velocity_errors(add):
    """Returns how far the surface's velocities are from Blender's, in percent of its top speed."""
    scene, rig = empty_scene(30), add()
    rig.plausible.role, errors, top = "COLLIDER", [], 0.0
    scenery = (shot := Shot(scene)).scenery([rig])
    for frame in np.arange(2.1, 28, 0.7):
        before, after = (each[0][::7] for each in deforming.surfaces(rig, [frame, frame + 0.05]))
        start, end = shot.clock.seconds([frame, frame + 0.05])
        real, times = (after - before) / (end - start), np.full(len(before), start)
        hits = scenery.nearest(before, 0.03, times)
        found = surface_paths(scenery, hits.triangles, before, times)[:, 1]
        errors += np.linalg.norm(found - real, axis=1).tolist()
        top = max(top, np.linalg.norm(real, axis=1).max())
    return 100 * np.percentile(errors, [50, 99, 100]) / top


def kicks(engine):
    """Returns how many seeds score, and the deepest that the ball is in the skin on any frame."""
    scene, scored, deepest = empty_scene(), 0, 0.0
    bpy.ops.plausible.add_example(name="kick")
    scene.plausible.engine, ball = engine, scene.objects["Ball"]
    for scene.plausible.seed in SEEDS:
        bpy.ops.plausible.bake()
        scored += positions(ball, range(1, scene.frame_end))[:, 1].max() > 5.4
        nearest = deforming.gaps(scene.objects["Footballer"], ball, range(16, 26)).min()
        deepest = max(deepest, 0.11 - nearest)
    return scored, deepest


def measure():
    for name, add in SKINS.items():
        playing, reading, whole = costs(add)
        yield Figure(f"{name}: Blender plays {FRAMES} frames", playing, "s")
        yield Figure("Reading it as a collider", reading / playing, "times that", at_most=2)
        yield Figure("All that it adds to a bake of a ball", whole / playing, "times", at_most=2)
    for name, add in (SKINS | OTHERS).items():
        yield from errors(name, add)
    for name, add in SKINS.items():
        for which, error in zip(
            ("median", "99th percentile", "worst"), velocity_errors(add), strict=True
        ):
            yield Figure(f"{name}: error of velocity, {which}", error, "% of its top speed")
    for engine in ("EXACT", "RAPIER"):
        scored, deepest = kicks(engine)
        yield Figure(f"{engine.title()}: seeds of the kick that score", scored, at_least=len(SEEDS))
        yield Figure("The ball's depth in the skin", 1e3 * deepest, "mm", at_most=20)
