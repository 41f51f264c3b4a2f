import bpy
import numpy as np
import pytest
from plausible.plausible_addon.ui.overlay import Overlay, sketch_of
from support.blender import add_ball, add_floor, motion_of, take_of
from support.roles import MODELS, add_model, cast


@pytest.fixture
def ball():
    add_floor()
    ball = add_ball()
    ball.select_set(True)
    bpy.ops.plausible.solve()
    return ball


def test_the_sketch_goes_through_every_bounce_and_has_cones(ball):
    sketch, motion = sketch_of(ball, take_of(ball), [0], True), motion_of(ball)
    points, _ = sketch.line_arrays
    bounces = motion.positions_at(motion.events.times)
    assert np.linalg.norm(points[:, None] - bounces, axis=2).min(axis=0).max() < 1e-9
    assert len(sketch.triangle_arrays[0]) >= 48
    assert not len(sketch_of(ball, take_of(ball), [0], False).triangle_arrays[0])


@pytest.mark.parametrize("role", MODELS)
def test_the_overlay_draws_offscreen(scene, role):
    import gpu
    from mathutils import Matrix

    if not hasattr(gpu, "init"):
        pytest.skip(
            "before 5.2 the bpy package cannot draw; the window tests cover an older Blender"
        )
    try:
        gpu.init()
    except (RuntimeError, SystemError) as error:
        pytest.skip(f"no OpenGL here: {error}")
    add_floor()
    cast(add_model(role), role).select_set(True)
    bpy.ops.plausible.solve()
    scene.frame_set(6)
    screen = gpu.types.GPUOffScreen(200, 200)
    with screen.bind(), gpu.matrix.push_pop():
        frame = gpu.state.active_framebuffer_get()
        frame.clear(color=(0, 0, 0, 0), depth=1.0)
        gpu.matrix.load_matrix(Matrix.Rotation(-1.2, 4, "X"))
        gpu.matrix.load_projection_matrix(Matrix())
        Overlay().draw(scene)
        pixels = np.array(frame.read_color(0, 0, 200, 200, 4, 0, "FLOAT").to_list())
    screen.free()
    assert (pixels[..., 3] > 0.2).sum() > 30
