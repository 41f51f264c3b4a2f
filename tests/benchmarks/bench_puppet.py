"""A skier alone and among crates, beside Blender's rigid bodies, and a backflip from nothing."""

from itertools import pairwise

import bpy
import numpy as np
from plausible.core.geometry import shapes
from plausible.core.puppet.broad_phase import awake
from plausible.core.puppet.linkage import TICK
from plausible.core.puppet.performance import Performance
from support.blender import add_mesh
from support.figures import Figure, empty_scene, timed
from support.knocked_props import add_box, add_skier, box_depths
from support.paths import SHARED_DATA
from support.puppets import LANDED_BACKFLIP, on_kicker, puppet, pyramid, stunt, take_of
from support.rigs import add_rigify_human, import_rig, skin_points


def alone():
    setup = on_kicker(run=stunt("backflip").run)
    return Figure(
        "A skier alone", setup.duration / timed(take_of, setup)[0], "x real time", at_least=3
    )


def among_crates():
    """Only the ticks on which all ten are awake count."""
    setup = puppet(duration=5, speed=10, props=pyramid(4))
    performance, costs = Performance(setup, setup.run), []
    while not performance.is_over:
        cost, simulation = timed(performance.advance, TICK)[0], performance.recording.simulation
        costs += [cost] * bool(awake(simulation.parts, simulation.state)[0, 1:11].all())
    return Figure("With ten crates awake", TICK / np.mean(costs), "x real time", at_least=1)


def bullet():
    """The same pile and step, struck by a chain of four jointed boxes. It has no muscles."""
    scene = empty_scene(48)
    scene.gravity.x = 2.0  # a rigid body cannot be given a speed
    bpy.ops.rigidbody.world_add()
    scene.rigidbody_world.substeps_per_frame = 17
    cube = shapes.box([-0.24] * 3, [0.24] * 3)
    links = [add_mesh("Link", cube, (2.8, 0, 0.25 + 0.5 * each)) for each in range(4)]
    crates = [add_mesh("Crate", cube, (e.centre.real, 0, e.centre.imag)) for e in pyramid(4)]
    floor = add_mesh("Floor", shapes.box((-50, -5, -1), (50, 5, 0)))
    for obj in (*links, *crates, floor):
        bpy.context.view_layer.objects.active = obj
        bpy.ops.rigidbody.object_add(type="PASSIVE" if obj == floor else "ACTIVE")
        obj.rigid_body.friction = 0.0 if obj in links else 0.7
    for lower, upper in pairwise(links):
        bpy.context.view_layer.objects.active = upper
        bpy.ops.rigidbody.constraint_add(type="POINT")
        upper.rigid_body_constraint.object1, upper.rigid_body_constraint.object2 = lower, upper
    seconds = timed(lambda: [scene.frame_set(each) for each in range(1, 49)])[0]
    return Figure("Blender's rigid bodies, a limp chain and ten crates", 2 / seconds, "x real time")


def from_nothing():
    results = [timed(take_of, on_kicker(goals=LANDED_BACKFLIP, stream=seed)) for seed in range(10)]
    landed = sum(seconds <= 60 and not take.misses for seconds, take in results)
    yield Figure("Backflips landed from nothing within 60 s", landed, "of 10 seeds", at_least=8)
    yield Figure("Its search, median", np.median([each[0] for each in results]), "s")
    yield Figure("Its search, slowest", max(each[0] for each in results), "s")


def skin_in_the_ground():
    """The lowest of the evaluated skin on any frame, as it lands from a fall of 1.3 m."""
    for name in ("rigify", "soldier"):
        if name == "rigify" or (SHARED_DATA / f"{name}.glb").exists():
            empty_scene(20)
            rig = add_rigify_human()[0] if name == "rigify" else import_rig(name)
            add_mesh("Floor", shapes.ground(20), (0, 0, -1.3), role="COLLIDER")
            bpy.context.view_layer.objects.active, rig.plausible.role = rig, "PUPPET"
            rig.plausible.puppet.figure, rig.plausible.puppet.speed = "DIVER", 0
            bpy.ops.plausible.map_bones()
            bpy.ops.plausible.bake()
            depth = -1.3 - min(skin_points(rig, each)[:, 2].min() for each in range(1, 21))
            yield Figure(f"Depth of the {name} in the ground", 1000 * depth, "mm", at_most=20)


def props_knocked_about():
    """The deepest on any evaluated frame, as a skier hits six crates at 3, 10 and 20 m/s."""
    places = [(3 + 0.52 * (i + r / 2), 0.25 + 0.5 * r) for r in range(3) for i in range(3 - r)]
    found = []
    for speed in (3, 10, 20):
        scene = empty_scene(72)
        skier = add_skier(scene, speed, frames=72)
        crates = [add_box(skier, each, (0.5, 0.5, 0.5)) for each in places]
        bpy.ops.plausible.bake()
        found.append(box_depths(scene, skier, crates).max(axis=0))
    limits = {"the ground": 1, "another": 1, "the skin": 20}
    for (name, most), depth in zip(limits.items(), np.max(found, axis=0), strict=True):
        yield Figure(f"Depth of a crate in {name}", 1000 * depth, "mm", at_most=most)


def measure():
    yield alone()
    yield among_crates()
    yield bullet()
    yield from from_nothing()
    yield from skin_in_the_ground()
    yield from props_knocked_about()
