"""Props: piles beside Blender's rigid body and bare Rapier, and both engines on real tosses."""

from pathlib import Path

import bpy
import numpy as np
import rapier3d as rapier
from plausible.core.bodies.engine_choice import with_engines
from plausible.core.bodies.simulate import simulate
from plausible.plausible_addon.rapier.engine import RapierEngine
from support.blender import add_ball, add_floor, take_of
from support.bullet import make_rigid
from support.dice import face_up, real_tosses
from support.engines import on_rapier
from support.figures import Figure, empty_scene, peak_megabytes, timed
from support.prop_scenes import bowling, cubes_in_a_bin, far_keyed_colliders

TOSSES = Path(__file__).parents[3] / "shared/data/cube_tosses.npz"
SEEDS = range(3)
BARE_RATE = 240


def play(scene):
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)


def seconds_to(operator, obj):
    """The take must have passed the audit."""
    seconds, _ = timed(operator)
    assert not take_of(obj).misses, take_of(obj).misses
    return seconds


def bare_rapier(cubes, walls, seconds):
    """At its own defaults, with no state read back."""
    world = rapier.PhysicsWorld(gravity=[0, 0, -9.81])
    world.integration_parameters.dt = 1 / BARE_RATE
    for objects, builder in ((cubes, rapier.RigidBody.dynamic), (walls, rapier.RigidBody.fixed)):
        for obj in objects:
            corners, turn = np.array(obj.bound_box), obj.rotation_euler.to_quaternion()
            place = corners.mean(axis=0) + obj.location[:]
            pose = rapier.Isometry3(place.tolist(), rapier.Rotation3(*turn))
            shape = rapier.SharedShape.cuboid(*(np.ptp(corners, axis=0) / 2).tolist())
            world.add_body(builder().position(pose), [rapier.Collider.new(shape)])
    return timed(lambda: [world.step() for _ in range(round(seconds * BARE_RATE))])[0]


def small_pile(seed):
    scene = empty_scene(120)
    cubes, walls = cubes_in_a_bin(200, 5, seed)
    ours, bare = seconds_to(bpy.ops.plausible.solve, cubes[0]), bare_rapier(cubes, walls, 5.0)
    for each in cubes:
        make_rigid(each, "ACTIVE", "BOX")
    for each in walls:
        make_rigid(each, "PASSIVE", "CONVEX_HULL")
    for each in (*cubes, *walls):
        each.plausible.role = "NONE"
    return ours, timed(play, scene)[0], bare


def piles():
    ours, blender, bare = np.median([small_pile(each) for each in SEEDS], axis=0)
    yield Figure("200 cubes over 120 frames, solved and audited", ours, "s")
    yield Figure("Blender's rigid body plays them", blender, "s")
    yield Figure("Bare Rapier steps them", bare, "s")
    yield Figure("Our speed over Blender's", blender / ours, "times", at_least=2)
    empty_scene(250)
    cubes, _ = cubes_in_a_bin(2000, 20)
    seconds = seconds_to(bpy.ops.plausible.bake, cubes[0])
    yield Figure("2,000 cubes over 250 frames, solved and baked", seconds, "s", at_most=60)
    yield Figure("Peak memory, Blender included", peak_megabytes(), "MB", at_most=1500)


def pins():
    empty_scene(72)
    ball, _, _ = bowling()
    bpy.ops.plausible.solve()
    seconds = np.median([seconds_to(bpy.ops.plausible.new_take, ball) for _ in range(5)])
    return Figure("New Take on ten bowling pins, median", seconds, "s", at_most=1)


def among_far_colliders():
    scene = empty_scene(120)
    add_floor()
    ball = add_ball()
    far_keyed_colliders(500, 120)
    return timed(play, scene)[0], seconds_to(bpy.ops.plausible.solve, ball)


def far_colliders():
    theirs, ours = np.median([among_far_colliders() for _ in range(5)], axis=0)
    yield Figure("A ball among 500 far keyed colliders, solved", ours, "s")
    yield Figure("That over Blender's time to play them", ours / theirs, "times", at_most=2)


def reality():
    setup, places, frames = real_tosses(TOSSES)
    alone = [RapierEngine.tuned_for(setup.with_bodies([each])) for each in setup.bodies]
    setups = {
        "exact": setup,
        "Rapier, alone": with_engines(setup, alone),
        "Rapier, with a pile's friction": on_rapier(setup),
    }
    for name, each in setups.items():
        run = simulate(each)
        error = 1000 * np.median(np.linalg.norm(run.positions[0] - places, axis=1))
        right = 100 * (face_up(run.frames[0]) == face_up(frames)).mean()
        yield Figure(f"The real cube, {name}: median resting error", error, "mm")
        yield Figure(f"The real cube, {name}: the right face", right, "%")


def measure():
    yield pins()
    yield from far_colliders()
    if TOSSES.exists():
        yield from reality()
    yield from piles()
