"""The Pose goal and its ghost."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Vector
from plausible.core.geometry import shapes
from plausible.core.work import finish
from plausible.plausible_addon.verbs.dragging import start_dragging
from support.blender import add_ball, add_floor, add_goal, add_mesh, link, matrices, take_of
from support.prop_scenes import with_preset

pytestmark = pytest.mark.usefixtures("no_cures")


def tossed_box(scene):
    """Its origin is at a corner."""
    scene.frame_end = 20
    add_floor()
    box = with_preset(add_mesh("Box", shapes.box((0, 0, 0), (0.1, 0.1, 0.1)), (0, 0, 0.15)), "box")
    own = box.plausible.body
    own.velocity, own.velocity_spread, own.spin_spread = (0.8, 0, 0), 0.4, 3
    return box


def with_ghost(obj):
    bpy.context.view_layer.objects.active = obj
    bpy.ops.plausible.solve()
    bpy.ops.plausible.add_goal(kind="POSE")
    return obj.plausible.goals[-1].target


def assert_ends_as(obj, ghost, tolerance=0.01, degrees=10):
    bpy.ops.plausible.bake()
    own, wanted = (Matrix(matrices(e, [bpy.context.scene.frame_end])[0]) for e in (obj, ghost))
    assert (own.translation - wanted.translation).length < tolerance
    angle = np.degrees(own.to_quaternion().rotation_difference(wanted.to_quaternion()).angle)
    assert min(angle, 360 - angle) < degrees


def lowest(ghost):
    bpy.context.view_layer.update()
    return min((ghost.matrix_world @ each.co).z for each in ghost.data.vertices)


@pytest.mark.parametrize("engine", ["EXACT", "RAPIER"])
def test_it_ends_as_its_ghost_is_put(scene, engine):
    scene.plausible.engine, box = engine, tossed_box(scene)
    ghost = with_ghost(box)
    assert_ends_as(box, ghost, 0.001, 0.5)
    ghost.location.y += 0.015
    ghost.rotation_euler.z += 0.1
    assert_ends_as(box, ghost)


def test_a_free_pose_gives_any_side(scene):
    box = tossed_box(scene)
    ghost, middle = with_ghost(box), Matrix.Translation((0.05,) * 3)
    ghost.matrix_basis @= middle @ Matrix.Rotation(np.pi, 4, "X") @ middle.inverted()
    box.plausible.body.free_pose = True
    assert_ends_as(box, ghost)


@pytest.mark.parametrize("is_free", [False, True])
def test_a_ball_ends_turned_as_its_ghost(scene, is_free):
    add_floor()
    scene.frame_end, ball = 120, add_ball()
    ball.plausible.body.free_pose, ball.plausible.body.spin_spread = is_free, 3
    ghost = with_ghost(ball)
    ghost.rotation_euler.rotate(Euler((2, 1, 0) if is_free else (0, 0, 0.3)))
    assert_ends_as(ball, ghost)


def test_it_stops_on_its_frame(scene):
    box = tossed_box(scene)
    ghost = with_ghost(box)
    goal = box.plausible.goals[0]
    goal.use_frame, goal.frame, goal.stop_on_frame, scene.plausible.variability = True, 20, True, 0
    goal.tolerance, goal.angle = 0.2, 3
    bpy.ops.plausible.solve()
    assert take_of(box).misses[0].problem.endswith("too early")
    goal.stop_on_frame = False
    assert_ends_as(box, ghost, 0.2, 180)


def test_a_ghost_in_the_air_is_missed_and_can_be_seated(scene):
    box = tossed_box(scene)
    box.plausible.body.velocity_spread = box.plausible.body.spin_spread = 0
    box.plausible.surface.max_tilt = box.plausible.surface.restitution_spread = 0
    scene.plausible.variability = 0
    ghost = with_ghost(box)
    ghost.location.z += 0.2
    bpy.ops.plausible.solve()
    (miss,) = take_of(box).misses
    assert miss.problem == "stops 20.0 cm below its ghost"
    assert "Nothing is there to rest on" in miss.advice
    bpy.ops.plausible.seat_ghost()
    assert_ends_as(box, ghost, 0.001, 0.5)


def test_a_ghost_looks_like_its_object_and_is_no_part_of_the_set(scene):
    box = tossed_box(scene)
    box.scale = (-1, 2, 0.5)
    ghost = with_ghost(box)
    assert_ends_as(box, ghost_as_scaled(ghost, box), 0.001, 0.5)
    assert ghost.hide_render
    assert ghost.dimensions[:] == pytest.approx(box.dimensions[:], abs=1e-5)
    assert lowest(ghost) == pytest.approx(0, abs=0.001)
    with pytest.raises(RuntimeError, match="no other visible mesh"):
        bpy.ops.plausible.add_colliders()
    bpy.data.objects.remove(ghost)
    with pytest.raises(RuntimeError, match="has no mark"):
        bpy.ops.plausible.solve()
    bpy.ops.plausible.seat_ghost()
    assert_ends_as(box, ghost_as_scaled(box.plausible.goals[0].target, box), 0.001, 0.5)


def ghost_as_scaled(ghost, obj):
    """A ghost's mesh has the scale in it. This is where a copy of the object would be."""
    twin = link("Twin")
    twin.parent, twin.scale = ghost, obj.scale
    return twin


def test_a_mirrored_copy_serves_as_a_ghost(scene):
    box = tossed_box(scene)
    box.scale = (-1, 1, 1)
    twin = ghost_as_scaled(with_ghost(box), box)
    box.plausible.goals[0].target = twin
    assert_ends_as(box, twin, 0.001, 0.5)


@pytest.mark.parametrize(
    ("front", "axis", "up"), [("NEG_Y", (0, -1, 0), 2), ("POS_Z", (0, 0, 1), 1)]
)
@pytest.mark.parametrize("unit", [1.0, 0.1])
def test_face_the_camera_stands_the_ghost_up_towards_it(scene, front, axis, up, unit):
    scene.unit_settings.scale_length, box = unit, tossed_box(scene)
    box.rotation_euler = (1, 2, 3)
    with pytest.raises(RuntimeError, match="no camera to face"):
        bpy.ops.plausible.face_camera()
    assert not box.plausible.goals
    scene.camera = link("Camera", bpy.data.cameras.new("Camera"), (3, 2, 1.5))
    for _ in range(2):
        bpy.ops.plausible.face_camera(front=front)
    (goal,) = box.plausible.goals
    assert lowest(goal.target) == pytest.approx(0, abs=1e-5)
    matrix = goal.target.matrix_world
    sight = (scene.camera.location - matrix @ Vector((0.05,) * 3)).xy.normalized()
    assert (matrix.to_3x3() @ Vector(axis))[:] == pytest.approx((*sight, 0), abs=1e-4)
    assert matrix[2][up] == pytest.approx(1)


def test_a_box_lands_facing_the_camera(scene):
    box = tossed_box(scene)
    scene.camera = link("Camera", bpy.data.cameras.new("Camera"), (1.2, -2, 1))
    bpy.ops.plausible.solve()
    bpy.ops.plausible.face_camera()
    assert_ends_as(box, box.plausible.goals[0].target)


def test_a_ghost_is_tipped_until_it_could_stand(scene):
    box = tossed_box(scene)
    box.rotation_euler.x = 0.3
    bpy.context.view_layer.objects.active = box
    bpy.ops.plausible.add_goal(kind="POSE")
    ghost = box.plausible.goals[0].target
    assert ghost.rotation_euler.x == pytest.approx(0, abs=0.005)
    ghost.rotation_euler.x = 1.2
    bpy.ops.plausible.seat_ghost()
    assert ghost.rotation_euler.x == pytest.approx(np.pi / 2, abs=0.005)
    assert lowest(ghost) == pytest.approx(0, abs=1e-5)


def test_a_lone_box_with_no_velocity_is_given_a_free_start(scene):
    box = tossed_box(scene)
    scene.frame_end, box.plausible.body.velocity = 48, (0, 0, 0)
    with pytest.raises(RuntimeError, match="no camera to face"):
        bpy.ops.plausible.face_camera()
    assert box.plausible.body.aim == "NONE"
    ghost = with_ghost(box)
    ghost.location.x += 0.4
    assert_ends_as(box, ghost, 0.001, 1)


@pytest.mark.parametrize("by_hand", [False, True])
def test_dragging_the_end_moves_the_ghost(scene, by_hand):
    box = tossed_box(scene)
    ghost = with_ghost(box)
    before = matrices(ghost, [1])[0]
    place = take_of(box).motions[0].positions[-1] + (0, 0.04, -0.03)
    if by_hand:
        dragging = finish(start_dragging(scene, box))
        dragging.move(place)
        dragging.improve()
        finish(dragging.drop(dragging.target, stop_short=True))
    else:
        bpy.ops.plausible.drag(location=place)
    assert [(each.kind, each.target) for each in box.plausible.goals] == [("POSE", ghost)]
    before[1, 3] += 0.04
    assert matrices(ghost, [1])[0] == pytest.approx(before, abs=0.001)
    assert_ends_as(box, ghost)


def test_a_drag_leaves_a_shared_target_where_it_is(scene):
    box = tossed_box(scene)
    ghost = with_ghost(box)
    add_goal(box, "AVOID", target=ghost, tolerance=0.001)
    before = ghost.location.copy()
    bpy.ops.plausible.drag(location=take_of(box).motions[0].positions[-1] + (0, 0.02, 0))
    assert ghost.location == before
    assert box.plausible.goals[0].target != ghost
