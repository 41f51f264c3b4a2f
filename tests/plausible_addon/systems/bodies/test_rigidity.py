"""What a rigid body cannot honour is refused or named."""

import math

import bpy
import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.plausible_addon import verbs
from support.blender import add_floor, add_mesh, key, link, positions, take_of

ops = bpy.ops.plausible
CUBE = shapes.box((-0.1,) * 3, (0.1,) * 3)


@pytest.fixture
def crate(scene):
    scene.frame_end = 20
    add_floor()
    crate = add_mesh("Crate", CUBE, (0, 0, 0.12), "BODY")
    crate.plausible.surface.restitution = 0.0
    return crate


def notes(obj):
    ops.bake()
    return " ".join(take_of(obj).notes)


def test_a_cutter_must_move_with_its_body(crate):
    cutter = add_mesh("Cutter", CUBE, (0.15, 0, 0.25))
    crate.modifiers.new("Cut", "BOOLEAN").object, cutter.hide_render = cutter, True
    with pytest.raises(RuntimeError, match="'Crate' is shaped by 'Cutter'"):
        ops.bake()
    cutter.parent = crate
    assert notes(crate) == ""


@pytest.mark.parametrize("playhead", [1, 20])
def test_a_keyed_shape_is_read_at_the_release_and_named(scene, crate, playhead):
    crate.shape_key_add()
    small = crate.shape_key_add()
    for each in small.data:
        each.co *= 0.5
    small.value = 0
    small.keyframe_insert("value", frame=1)
    small.value = 1
    small.keyframe_insert("value", frame=20)
    scene.frame_set(playhead)
    assert "'Crate' changes shape, but collides as it is on frame 1" in notes(crate)
    assert positions(crate, [20])[0, 2] == pytest.approx(0.1, abs=1e-3)
    assert verbs.check(scene) == []


def test_keyed_scale_a_hidden_modifier_and_a_rigid_body_with_no_role_are_named(crate):
    key(crate, "scale", {1: (1, 1, 1), 20: (2, 2, 2)})
    crate.modifiers.new("Row", "ARRAY").show_viewport = False
    bpy.context.view_layer.objects.active = add_mesh("Table", CUBE, (3, 0, 0))
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    said = notes(crate)
    assert all(each in said for each in ("keeps the scale", "modifier 'Row'", "body 'Table'"))


def hinge(first, second, place):
    holder = bpy.context.view_layer.objects.active = link("Hinge", location=place)
    holder.rotation_euler.y = math.pi / 2
    bpy.ops.rigidbody.world_add()
    bpy.ops.rigidbody.constraint_add(type="HINGE")
    holder.rigid_body_constraint.object1, holder.rigid_body_constraint.object2 = first, second
    return holder.rigid_body_constraint


def test_a_joint_that_lets_a_body_through_the_floor_is_named(crate):
    crate.location = (0, 0.5, 0.5)
    joint = hinge(bpy.data.objects["Floor"], crate, (0, 0, 0.1))
    assert "'Crate' goes through 'Floor' on frame" in notes(crate)
    joint.disable_collisions = False
    assert notes(crate) == ""


def test_a_body_hangs_from_an_empty(crate):
    crate.location = (0, 0.5, 2)
    hinge(link("Nail", location=(0, 0, 2)), crate, (0, 0, 2))
    assert notes(crate) == ""
    assert np.linalg.norm(positions(crate, [9])[0] - (0, 0, 2)) == pytest.approx(0.5, abs=1e-3)


def test_gluing_a_part_glues_its_whole(crate):
    stool = link("Stool", location=(0, 0, 0.32), role="BODY")
    seat = add_mesh("Seat", CUBE)
    seat.parent = stool
    for each in (crate, stool, seat):
        each.select_set(True)
    ops.hold_together()
    glue = bpy.data.objects["Glue"].rigid_body_constraint
    assert (seat.plausible.role, {glue.object1, glue.object2}) == ("NONE", {crate, stool})
