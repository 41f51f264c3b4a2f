"""However frames are counted, the motion in seconds is the same."""

import bpy
import numpy as np
import pytest
from plausible.plausible_addon import verbs
from plausible.plausible_addon.scene.timing import read_clock
from support.blender import add_ball, add_floor, key, positions
from support.roles import FRAMES, cast, looks

ops = bpy.ops.plausible


def stored_in_both(role):
    """Water is stored on whole frames, and mixed between them."""
    return (FRAMES % 1 == 0) | (role != "WATER")


@pytest.mark.parametrize(
    ("first", "fps", "time_scale"), [(1001, 24, 1), (86_400, 24, 1), (1, 48, 1), (1, 24, 0.5)]
)
def test_the_clock_changes_no_second(role, thing, same, first, fps, time_scale):
    scene, rate = bpy.context.scene, round(fps / 24 / time_scale)
    scene.frame_end, scene.frame_start = first + 29 * rate, first
    scene.render.fps, scene.plausible.time_scale = fps, time_scale
    cast(thing, role)
    ops.bake()
    same(thing, first + (FRAMES - 1) * rate, rows=stored_in_both(role))


@pytest.mark.parametrize("clock", ["29.97", "ramp"])
def test_a_clock_that_fits_no_frame_changes_no_second(role, thing, same, clock):
    scene = bpy.context.scene
    if clock == "ramp":
        key(scene.plausible, "time_scale", {5: 1.0, 15: 0.2, 25: 1.0})
    else:
        scene.render.fps, scene.render.fps_base = 30, 1.001
    frames = read_clock(scene).frames((FRAMES - 1) / 24)
    scene.frame_end = int(np.ceil(frames.max()))
    cast(thing, role)
    ops.bake()
    # Mixing two frames of water is out by up to a tenth of its waves.
    same(thing, frames, rows=stored_in_both(role), within=0.03 if role == "WATER" else 0.002)


def test_a_release_before_the_shot(role, thing, same):
    if role in ("CHARACTER", "WATER"):
        pytest.skip("it has no release")
    own = getattr(cast(thing, role).plausible, role.lower())
    own.use_release_frame, own.release_frame = True, -20
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 0, 9
    ops.bake()
    same(thing, FRAMES - 21, rows=FRAMES > 21)


@pytest.mark.parametrize("keyed", [False, True])
def test_baking_again_from_a_middle_frame(role, thing, keyed):
    if keyed:
        key(thing, "location", {1: thing.location[:], 30: (1, 1, 1)})
    cast(thing, role)
    ops.bake()
    first = looks(thing, FRAMES)
    assert verbs.check(bpy.context.scene) == []
    ops.bake()
    assert looks(thing, FRAMES) == pytest.approx(first, abs=1e-6)


def test_a_keyed_throw_an_hour_into_the_timeline(scene):
    add_floor()
    paths = []
    for first in (1, 86_400):
        scene.frame_end, scene.frame_start = first + 29, first
        ball = add_ball(velocity=(0, 0, 0))
        key(ball, "location", {first: (0, 0, 1), first + 8: (1, 0, 1)})
        own = ball.plausible.body
        own.use_release_frame, own.release_frame, scene.plausible.variability = True, first + 4, 0
        ops.bake()
        paths.append(positions(ball, first + np.arange(0, 29, 0.25)))
        ops.clear()
        bpy.data.objects.remove(ball)
    assert np.abs(paths[0] - paths[1]).max() < 0.001
