"""Ordinary scenes that break tools of this kind."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from plausible.core.geometry import shapes
from support.blender import (
    add_ball,
    add_floor,
    add_mesh,
    bake_errors,
    key,
    link,
    matrices,
    motion_of,
    positions,
)

SUBFRAMES = np.arange(1, 72, 0.25) + 0.07
SECONDS = np.linspace(0, 1.1, 40)
MODES = ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


def baked_path(ball):
    bpy.ops.plausible.bake()
    distance, angle = bake_errors(ball, SUBFRAMES)
    assert distance < 0.0005
    assert angle < 1
    return motion_of(ball).positions_at(SECONDS)


@pytest.fixture
def shot():
    """A ball, and the path that it takes when nothing about it is unusual."""
    add_floor()
    ball = add_ball()
    path = baked_path(ball)
    bpy.ops.plausible.clear()
    return ball, pytest.approx(path, abs=2e-4)


def keep_looks(obj, change):
    """Change its transform, and move its vertices so that it looks the same."""
    before = obj.matrix_world.copy()
    change()
    bpy.context.view_layer.update()
    obj.data.transform(obj.matrix_world.inverted() @ before)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("scale", (3, 3, 3)),
        ("scale", (1, 2, 0.5)),
        ("scale", (-1, 1, 1)),
        ("location", (0.1, -0.05, 0.7)),
        ("delta_location", (0.02, 0, 0)),
        ("delta_rotation_euler", (0.5, 0.2, 1)),
        ("delta_scale", (2, -1, 1)),
    ],
)
def test_its_own_transform_does_not_matter(shot, name, value):
    ball, path = shot
    keep_looks(ball, lambda: setattr(ball, name, value))
    first = matrices(ball, [1])
    assert baked_path(ball) == path
    assert matrices(ball, [1]) == pytest.approx(first, abs=1e-5)


def adopt(child, parent):
    bpy.context.view_layer.update()
    world = child.matrix_world.copy()
    child.parent = parent
    child.matrix_world = world


def test_a_tiny_rotated_parent(shot):
    ball, path = shot
    parent = link("Parent", location=(1, 2, 3))
    parent.scale, parent.rotation_euler = (0.01,) * 3, (0.4, 1.0, 2.0)
    adopt(ball, parent)
    assert baked_path(ball) == path


@pytest.mark.parametrize("bone", [False, True])
def test_a_parent_that_moves_off_after_the_release(shot, bone):
    ball, path = shot
    parent = mover = link("Parent", bpy.data.armatures.new("Rig") if bone else None)
    if bone:
        bpy.context.view_layer.objects.active = parent
        bpy.ops.object.mode_set(mode="EDIT")
        parent.data.edit_bones.new("hand").tail = (0, 0.3, 0.1)
        bpy.ops.object.mode_set(mode="OBJECT")
        mover = parent.pose.bones["hand"]
        ball.parent, ball.parent_type, ball.parent_bone = parent, "BONE", "hand"
        bpy.context.view_layer.update()
        ball.matrix_world = Matrix.Translation((0, 0, 0.6))
    else:
        adopt(ball, parent)
    key(mover, "location", {1: (0, 0, 0), 40: (2, 1, 0)})
    assert baked_path(ball) == path


def test_shear_is_refused_by_name(shot):
    ball, _ = shot
    ball.parent = link("Parent")
    ball.parent.scale, ball.rotation_euler, ball.plausible.body.shape = (
        (2, 1, 1),
        (0, 0, 0.7),
        "SPHERE",
    )
    with pytest.raises(RuntimeError, match="'Ball' is sheared"):
        bpy.ops.plausible.bake()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("spin", [(0, 21, 0), (30, 80, 20)])
def test_every_rotation_mode_follows_fast_spin(scene, mode, spin):
    add_floor()
    ball = add_ball(location=(0, 0, 60))
    ball.rotation_mode, ball.plausible.body.spin = mode, spin
    baked_path(ball)
    assert ball.rotation_mode == mode


@pytest.mark.parametrize(("fps", "base", "start"), [(30, 1.001, 1), (60, 1, 1), (24, 1, 1001)])
def test_the_frame_rate_and_range_change_no_second(scene, shot, fps, base, start):
    ball, _ = shot
    wanted = motion_of(ball).positions_at(SECONDS)
    scene.render.fps, scene.render.fps_base = fps, base
    scene.frame_start, scene.frame_end = start, start + 71
    bpy.ops.plausible.bake()
    assert positions(ball, start + SECONDS * fps / base) == pytest.approx(wanted, abs=5e-4)


def test_a_release_before_the_shot(shot):
    ball, _ = shot
    wanted = motion_of(ball).positions_at(SECONDS + 21 / 24)
    ball.plausible.body.use_release_frame, ball.plausible.body.release_frame = True, -20
    bpy.ops.plausible.bake()
    assert positions(ball, 1 + 24 * SECONDS) == pytest.approx(wanted, abs=5e-4)


def test_slow_motion_and_a_ramp_change_only_the_sampling(scene, shot):
    ball, path = shot
    scene.frame_end, scene.plausible.time_scale = 600, 0.05
    bpy.ops.plausible.bake()
    assert positions(ball, 1 + 480 * SECONDS) == pytest.approx(path.expected, abs=5e-4)
    key(scene.plausible, "time_scale", {1: 1.0, 25: 0.2})
    assert baked_path(ball) == path
    assert positions(ball, [25])[0] == pytest.approx(motion_of(ball).positions_at(0.6), abs=5e-4)


def test_time_stretching_slows_it_with_everything_else(scene, shot):
    ball, path = shot
    scene.render.frame_map_new, scene.frame_end = 200, 144
    assert baked_path(ball) == path


def test_centimetre_units(scene, shot):
    ball, path = shot
    scene.unit_settings.scale_length = 0.01
    for obj in scene.objects:
        obj.scale, obj.location = (100,) * 3, obj.location * 100
    ball.plausible.body.velocity = (80, 10, 0)
    assert baked_path(ball) == path


def test_a_set_far_from_the_origin(scene, shot):
    ball, path = shot
    for obj in scene.objects:
        obj.location.x += 5000
    bpy.ops.plausible.bake()
    assert positions(ball, 1 + 24 * SECONDS) - (5000, 0, 0) == pytest.approx(
        path.expected, abs=2e-3
    )


def test_gravity_can_be_off(scene, shot):
    scene.use_gravity = False
    assert baked_path(shot[0])[-1] == pytest.approx([0.88, 0.11, 0.6], abs=1e-5)


def slab(kind):
    """Something whose top is at z = 0.2 above the origin."""
    if kind == "modifier":
        obj = add_mesh("Slab", shapes.box((-1, -1, 0), (1, 1, 0.1)))
        obj.modifiers.new("Array", "ARRAY").relative_offset_displace = (0, 0, 1)
    elif kind == "curve":
        bpy.ops.curve.primitive_bezier_circle_add()
        obj = bpy.context.object
        obj.data.dimensions, obj.data.fill_mode, obj.data.extrude = "2D", "BOTH", 0.2
    elif kind == "text":
        obj = link("Slab", bpy.data.curves.new("Slab", "FONT"))
        obj.data.body, obj.data.size, obj.data.extrude, obj.data.align_x = "I", 10, 0.2, "CENTER"
        obj.location.y = -3
    else:
        source = add_mesh("Source", shapes.box((-1, -1, 0), (1, 1, 0.1)))
        bpy.context.scene.collection.objects.unlink(source)
        parts = bpy.data.collections.new("Parts")
        parts.objects.link(source)
        obj = link("Slab", bpy.data.meshes.new("Slab") if kind == "nodes" else None, (0, 0, 0.1))
        if kind == "collection":
            obj.instance_type, obj.instance_collection = "COLLECTION", parts
        else:
            tree = bpy.data.node_groups.new("Instances", "GeometryNodeTree")
            tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
            info = tree.nodes.new("GeometryNodeCollectionInfo")
            info.inputs[0].default_value = parts
            tree.links.new(info.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
            obj.modifiers.new("Nodes", "NODES").node_group = tree
    return obj


@pytest.mark.parametrize("kind", ["modifier", "curve", "text", "collection", "nodes"])
def test_colliders_collide_as_they_look(scene, kind):
    slab(kind).plausible.role = "COLLIDER"
    scene.plausible.variability = 0
    ball = add_ball(velocity=(0, 0, 0))
    bpy.ops.plausible.bake()
    assert positions(ball, [72])[0, 2] == pytest.approx(0.25, abs=1e-4)


def test_a_material_overrides_its_objects_surface(scene):
    floor, ball = add_floor(), add_ball()
    floor.data.materials.append(bpy.data.materials.new("Mud"))
    floor.active_material.plausible.use_surface = True
    floor.active_material.plausible.surface.restitution = 0
    bpy.ops.plausible.solve()
    assert len(motion_of(ball).events) == 1


def test_a_body_meets_only_its_own_collection(scene):
    floor, ball = add_floor(), add_ball(velocity=(0, 0, 0))
    add_mesh("Shelf", shapes.ground(4), (0, 0, 0.3), "COLLIDER")
    ball.plausible.colliders = bpy.data.collections.new("Only")
    ball.plausible.colliders.objects.link(floor)
    bpy.ops.plausible.bake()
    assert positions(ball, [72])[0, 2] == pytest.approx(0.05, abs=1e-4)


def test_a_thrown_ball_keeps_its_velocity_and_clears_the_fingers(scene):
    add_floor()
    scene.plausible.variability = 0
    hand = add_mesh("Hand", shapes.box((-0.04, -0.04, -0.04), (0.07, 0.04, 0.04)), role="COLLIDER")
    key(hand, "location", {1: (0, 0, 0.5), 13: (1, 0, 1.0), 14: (1.01, 0, 1.0)})
    key(hand, "rotation_euler", {1: (0, 0, 0), 13: (0, math.pi / 4, 0)})
    ball = add_ball(location=(0, 0, 0), velocity=(0, 0, 0))
    held = ball.constraints.new("CHILD_OF")
    held.target, held.inverse_matrix = hand, Matrix()
    held.set_inverse_pending = False
    ball.plausible.body.use_release_frame, ball.plausible.body.release_frame = True, 13
    carried = positions(ball, [1, 7, 12.9])
    bpy.ops.plausible.bake()
    assert positions(ball, [1, 7, 12.9]) == pytest.approx(carried, abs=1e-6)
    assert positions(ball, [19])[0] == pytest.approx([1.5, 0, 1.25 - 9.81 / 32], abs=1e-3)
    assert motion_of(ball).spins[0] == pytest.approx([0, math.pi / 2, 0], abs=1e-2)


def test_a_collider_in_edit_mode_is_read_as_it_is_being_edited(scene):
    import bmesh  # which exists only once bpy is loaded

    floor, ball = add_floor(), add_ball(velocity=(0, 0, 0))
    bpy.context.view_layer.objects.active = floor
    bpy.ops.object.mode_set(mode="EDIT")
    mesh = bmesh.from_edit_mesh(floor.data)
    bmesh.ops.translate(mesh, verts=mesh.verts, vec=(0, 0, 0.2))
    bmesh.update_edit_mesh(floor.data)
    bpy.ops.plausible.solve()
    assert motion_of(ball).positions[-1, 2] == pytest.approx(0.25, abs=1e-3)
