"""A baked prop stays out of the ground, other props and the skin, or the bake says where it does not."""

import re

import bpy
import numpy as np
import pytest
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from support.blender import add_goal, motion_of
from support.knocked_props import add_box, add_skier, box_depths


def bake(scene):
    return finish(verbs.bake(scene, scene.objects))


def named(warning):
    """Returns the prop, the metres, what it is in and the frame."""
    found = re.match(r"'(.+?)' sinks ([\d.]+) cm into '(.+?)' on frame (\d+)\. ", warning)
    return found[1], float(found[2]) / 100, found[3], int(found[4])


def test_a_stack_that_is_hit_hard_stays_out_of_the_ground_itself_and_the_skin(scene):
    skier = add_skier(scene, speed=10, frames=24)
    places = [(2 + 0.52 * (i + r / 2), 0.25 + 0.5 * r) for r in range(3) for i in range(3 - r)]
    crates = [add_box(skier, each, (0.5, 0.5, 0.5)) for each in places]
    assert bake(scene) == []
    in_ground, in_others, in_skin = box_depths(scene, skier, crates).max(axis=0)
    assert 0 < in_ground < 0.001
    assert 0 < in_others < 0.001
    assert 0 < in_skin < 0.02


def test_a_board_that_is_pressed_right_under_the_ground_comes_back_up(scene):
    skier = add_skier(scene, speed=0, frames=12)
    board, skier.location.z = add_box(skier, (0, 0.0225), (1, 1, 0.045), mass=0.3), 0.045
    assert bake(scene) == []
    in_ground, _, in_skin = box_depths(scene, skier, [board]).max(axis=0)
    assert in_ground < 0.001
    assert in_skin < 0.02
    assert board.location.z == pytest.approx(0.0225, abs=0.01)


def test_a_crate_that_starts_buried_stays_so_and_is_named_once_it_falls_in(scene):
    skier = add_skier(scene, speed=6, frames=20)
    crate, far = (add_box(skier, (x, 0.17), (0.5, 0.5, 0.5)) for x in (2, 30))
    (warning,) = bake(scene)
    depths = box_depths(scene, skier, [crate])[:, 0]
    assert depths[0] == pytest.approx(0.08, abs=1e-5)
    assert named(warning) == (
        crate.name, pytest.approx(depths.max(), abs=0.002), "Floor", depths.argmax() + 1
    )  # fmt: skip
    assert far.animation_data is None
    assert verbs.clear(scene, scene.objects) == []


def test_a_cone_that_goes_through_the_shins_is_named_and_does_not_jump(scene):
    skier = add_skier(scene, speed=10, frames=28)
    for x in (3, 4, 5):
        bpy.ops.mesh.primitive_cone_add(radius1=0.18, depth=0.7, location=(x, 0, 0.35))
        skier.plausible.puppet.loose.objects.link(bpy.context.object)
    (warning,) = bake(scene)
    name, depth, partner, _ = named(warning)
    assert (name[:4], partner) == ("Cone", skier.name)
    assert depth > 0.02
    offsets = []
    for frame in range(12, 29):
        scene.frame_set(frame)
        hips = skier.matrix_world @ skier.pose.bones["torso"].head
        offsets.append(bpy.data.objects[name].location.x - hips.x)
    assert np.abs(np.diff(offsets)).max() < 0.2


def test_a_small_box_that_goes_through_the_tip_of_a_ski_is_named(scene):
    skier = add_skier(scene, speed=8, frames=12)
    boxes = [add_box(skier, (x, 0.075), (0.15, 0.15, 0.15), mass=1) for x in (3, 3.4, 3.8)]
    (warning,) = bake(scene)
    assert warning.startswith(f"'{boxes[0].name}' passes through '{skier.name}' on frame 9. ")


def test_a_lift_that_takes_the_figure_off_its_mark_is_named(scene):
    skier = add_skier(scene, speed=0, frames=12)
    add_box(skier, (0, 0.0225), (1, 1, 0.045), mass=0.3)
    skier.location.z = 0.045
    bpy.ops.plausible.solve()
    mark = motion_of(skier).positions_at(10 / 24)
    goal = add_goal(skier, "PASS", mark, use_frame=True, frame=11, tolerance=0.002)
    (warning,) = bake(scene)
    assert "is lifted clear of the set, and so misses Pass Through 'Mark' on frame 11" in warning
    goal.tolerance = 0.2
    assert bake(scene) == []
