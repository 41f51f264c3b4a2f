import bpy
import pytest
from plausible.core.geometry import shapes
from plausible.plausible_addon.host.slicing import advance
from plausible.plausible_addon.systems.bodies.curing import apply_cure
from support.blender import add_ball, add_floor, add_goal, add_mesh, motion_of, positions, take_of

pytestmark = pytest.mark.slow

ops = bpy.ops.plausible


@pytest.fixture
def ball():
    add_floor()
    ball = bpy.context.view_layer.objects.active = add_ball()
    ops.solve()
    return ball


def advice_then_cure(obj):
    ops.solve()
    advice = take_of(obj).misses[0].advice
    ops.apply_cure()
    ops.bake()  # it raises on a miss
    return advice.removeprefix("This was tried, and works: ")


@pytest.mark.parametrize("unit", [1.0, 0.5])
def test_a_far_mark_needs_a_velocity_spread(scene, ball, unit):
    scene.unit_settings.scale_length = unit
    ops.solve()
    goal = add_goal(ball, "REST", motion_of(ball).positions[-1] / unit + (0, 1.5, 0))
    advice = advice_then_cure(ball)
    assert (
        advice == f"Raise Velocity Spread to {ball.plausible.body.velocity_spread * unit:.3g} m/s"
    )
    assert positions(ball, [72])[0] == pytest.approx(goal.target.location[:], abs=0.011)


def test_a_short_shot_needs_the_frames_until_it_rests_and_no_more(scene, ball):
    add_goal(ball, "REST", motion_of(ball).positions[-1])
    scene.frame_end = 20
    assert advice_then_cure(ball) == f"End the Shot on Frame {scene.frame_end}"
    early, late = positions(ball, [scene.frame_end - 4, scene.frame_end])
    assert (early != late).any()


def test_textbook_motion_needs_variability(scene, ball):
    add_goal(ball, "REST", motion_of(ball).positions[-1], tolerance=0.002)
    scene.plausible.variability = 0
    assert advice_then_cure(ball) == "Raise Variability to 1"


def test_the_cure_that_a_failed_bake_names_can_be_applied(scene, ball):
    add_goal(ball, "REST", motion_of(ball).positions[-1], tolerance=0.002)
    scene.plausible.variability = 0
    with pytest.raises(RuntimeError, match="Raise Variability to 1"):
        ops.bake()
    ops.apply_cure()
    assert scene.plausible.variability == 1
    assert not take_of(ball).misses


def test_a_cube_that_is_set_down_needs_another_starting_face():
    add_floor()
    cube = add_mesh("Cube", shapes.box((-0.05,) * 3, (0.05,) * 3), (0, 0, 0.051), "BODY")
    bpy.context.view_layer.objects.active = cube
    add_goal(cube, "FACE_UP", axis=(1, 0, 0))
    assert advice_then_cure(cube) == "Allow Any Starting Face"


def test_no_cure_is_promised_for_a_mark_in_the_sky(ball):
    add_goal(ball, "REST", (1, 0, 5))
    ops.solve()
    assert "Nothing is there to rest on" in take_of(ball).misses[0].advice
    with pytest.raises(RuntimeError, match="No cure is known for 'Ball'"):
        ops.apply_cure()


def test_a_cure_that_is_stopped_puts_the_setting_back(scene, ball):
    add_goal(ball, "REST", motion_of(ball).positions[-1], tolerance=0.002)
    scene.plausible.variability = 0
    ops.solve()
    work = apply_cure(scene, ball)
    while not scene.plausible.variability:
        advance(work, 0.0)
    work.close()
    assert scene.plausible.variability == 0


def test_a_hit_that_no_spread_mends_points_to_the_throw(ball):
    ball.plausible.body.velocity = (1, 0, 0)
    still = add_ball(name="Still", location=(0, 2, 0.05), velocity=(0, 0, 0))
    add_goal(still, "REST", (0, 2.5, 0.05))
    ops.solve()
    assert "Give 'Ball' the Aim Find the Throw" in take_of(still).misses[0].advice


def test_a_prop_that_is_thrown_nowhere_near_its_mark_needs_another_throw(scene):
    add_floor()
    cube = add_mesh("Cube", shapes.box((-0.05,) * 3, (0.05,) * 3), (0, 0, 0.3), "BODY")
    cube.plausible.body.velocity, scene.plausible.engine, scene.frame_end = (1, 0, 0), "RAPIER", 48
    bpy.context.view_layer.objects.active = cube
    add_goal(cube, "REST", (0, 2, 0.05), tolerance=0.05)
    assert advice_then_cure(cube) == "Find the Throw"
    assert positions(cube, [48])[0] == pytest.approx((0, 2, 0.05), abs=0.05)
