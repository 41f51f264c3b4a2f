"""Goals on bones, the drag, and keeping the start of a fall."""

import bpy
import numpy as np
import pytest
from plausible.plausible_addon import verbs
from support.blender import add_goal, motion_of, positions, take_of
from support.ragdolls import add_ground, add_mannequin, bone_matrices, heads

pytestmark = pytest.mark.slow

ops = bpy.ops.plausible


@pytest.fixture
def rig(scene):
    scene.frame_end = 66
    add_ground()
    return add_mannequin(velocity=(0.3, -1.2, 0), tone=0.25)


def another_take(rig, frame, bone):
    """Where a bone's head is in a take of another seed, which is therefore within reach."""
    rig.plausible.seed = 7
    ops.bake()
    place = heads(rig, [frame], bone)[0, 0]
    rig.plausible.seed = 0
    ops.solve()
    return place


def test_dragging_the_end_puts_the_hips_there(scene, rig):
    mark = another_take(rig, 66, "hips") * (1, 1, 0)
    assert np.linalg.norm((motion_of(rig).positions[-1] - mark)[:2]) > 0.06
    ops.drag(location=mark)
    ops.bake()
    assert np.linalg.norm((heads(rig, [66], "hips")[0, 0] - mark)[:2]) < 0.051
    assert verbs.check(scene) == []


def test_a_bone_passes_its_mark_on_a_frame(scene, rig):
    scene.frame_end = 15
    mark = another_take(rig, 14, "forearm.L")
    ops.bake()
    assert np.linalg.norm(heads(rig, [14], "forearm.L")[0, 0] - mark) > 0.05
    add_goal(rig, "PASS", mark, bone="forearm.L", frame=14, tolerance=0.04)
    ops.bake()
    assert np.linalg.norm(heads(rig, [14], "forearm.L")[0, 0] - mark) < 0.042


def test_it_ends_face_down(rig):
    ops.add_goal(kind="FACE_UP")
    ops.bake()
    hips = bone_matrices(rig, [1, 66], "hips")[:, 0, :3, :3]
    assert (hips[1] @ hips[0].T @ (0, -1, 0))[2] < -0.8


def test_a_goal_that_cannot_hold_is_a_miss_about_its_own_bone(scene, rig):
    scene.frame_end, scene.plausible.variability = 12, 0
    floor = scene.objects["Floor"]
    add_goal(rig, "NEVER_TOUCH", target=floor, bone="head")
    ops.bake()
    add_goal(rig, "NEVER_TOUCH", target=floor, bone="foot.R")
    with pytest.raises(RuntimeError, match=r"'Rig' misses Never Touch 'Floor' with 'foot.R'"):
        ops.bake()


def test_the_first_half_is_kept_and_the_rest_is_rolled_again(scene, rig):
    scene.frame_end = 40
    ops.solve()
    before = take_of(rig)
    ops.keep_until(frame=16)
    apart = np.array([
        np.linalg.norm(old.positions_at([15 / 24, 1.6]) - new.positions_at([15 / 24, 1.6]), axis=1)
        for old, new in zip(before.motions, take_of(rig).motions, strict=True)
    ]).max(axis=0)  # fmt: skip
    assert apart[0] < 0.001
    assert apart[1] > 0.05


@pytest.mark.parametrize("name", ["stair_fall", "header", "box_stumble"])
def test_an_example_meets_its_goals_on_another_seed(scene, name):
    ops.add_example(name=name)
    scene.plausible.seed, rig = 1, bpy.context.object
    ops.bake()
    assert verbs.check(scene) == []
    assert heads(rig, [scene.frame_end], "head")[0, 0, 2] < 0.9
    if name == "header":
        assert positions(scene.objects["Ball"], range(30, scene.frame_end))[:, 1].min() < -6.1
