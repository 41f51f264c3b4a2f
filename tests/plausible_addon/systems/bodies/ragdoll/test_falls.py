"""Tone, reflexes, blows, props and loose bones."""

import bpy
import numpy as np
import pytest
from plausible.core.bodies.records import SegmentRecord
from plausible.core.geometry import shapes
from plausible.plausible_addon import verbs
from plausible.plausible_addon.building.poses import animate
from support.blender import add_ball, add_mesh, key, motion_of, positions, take_of
from support.figures import setup_of
from support.ragdolls import (
    add_bone,
    add_ground,
    add_mannequin,
    add_rope,
    as_ragdoll,
    bone_matrices,
    heads,
)
from support.rigs import import_rig, skin_points

pytestmark = pytest.mark.slow

ops = bpy.ops.plausible


def elbows(rig, frame):
    """The degrees by which the left one and the right one are bent."""
    bpy.context.scene.frame_set(frame)
    bones = rig.evaluated_get(bpy.context.evaluated_depsgraph_get()).pose.bones
    return np.degrees([bones[f"forearm.{each}"].rotation_quaternion.angle for each in "LR"])


def test_tone_follows_the_animation_by_limb_and_by_its_keys_with_no_outside_force(scene):
    scene.frame_end, scene.use_gravity, scene.plausible.variability = 48, False, 0
    rig = add_mannequin(tone=1, release_frame=4)
    bent = lambda share: (-200 * max(share - 0.2, 0) * (share < 0.7) - 100 * (share >= 0.7), 0, 0)  # noqa: E731
    animate(rig, "Curl", 40, lambda share: dict.fromkeys(("forearm.L", "forearm.R"), bent(share)))
    own = elbows(rig, 18)
    item = add_bone(rig, "arm.R", use_tone=True)
    key(item, "tone", {1: 0.0, 24: 0.0, 26: 1.0})
    ops.bake()
    assert elbows(rig, 18)[0] == pytest.approx(own[0], abs=3)
    assert elbows(rig, 18)[1] < 0.25 * own[1]
    assert elbows(rig, 48) == pytest.approx(100, abs=3)
    assert verbs.check(scene) == []

    scene.plausible.variability = 1
    ops.solve()
    bodies, times = setup_of(rig).bodies, np.linspace(0.2, 1.9, 9)
    places = [
        e.sample(times).to_world(np.array(b.pivot))
        for e, b in zip(take_of(rig).motions, bodies, strict=True)
    ]
    assert np.ptp(np.average(places, 0, [each.mass for each in bodies]), axis=0).max() < 0.001


def test_its_reflexes_put_its_hands_down_first_and_spare_its_head(scene):
    scene.frame_end, landings = 36, []
    rig = add_mannequin(velocity=(0, -1.3, 0), tone=0.5)
    add_ground()
    for rig.plausible.ragdoll.reflexes in (0, 1):
        ops.solve()
        take, times = take_of(rig), np.linspace(0, 1.4, 200)
        parts = {SegmentRecord.of(take, e).bone: e for e in range(len(take.motions))}
        lowest = {
            name: take.motions[e]
            .sample(times[:, None])
            .to_world(SegmentRecord.of(take, e).corners)[..., 2]
            .min(axis=1)
            for name, e in parts.items()
        }
        down = (lowest["forearm.L"] < 0.02).argmax()
        landings.append(
            (
                lowest["head"][down],
                -np.diff(lowest["head"])[lowest["head"][1:] < 0.1].min(initial=0),
            )
        )
    (late, hard), (early, soft) = landings
    assert early > late + 0.15
    assert soft < 0.6 * hard


def test_at_full_tone_it_lies_in_its_keyed_pose_after_breaking_its_fall(scene):
    scene.frame_end = 72
    rig = add_mannequin(velocity=(0, 1.3, 0), tone=1)
    add_ground()
    ops.bake()
    assert max(elbows(rig, each).max() for each in (16, 20, 24)) > 20
    assert elbows(rig, 72).max() < 5
    assert heads(rig, [72], "head")[0, 0, 2] < 0.3  # it does not balance


def test_it_keeps_to_its_animation_until_a_ball_knocks_it_down(scene):
    scene.frame_end = 50
    rig = add_mannequin(waits=True, tone=0.2)
    animate(rig, "Turn", 50, lambda share: {"head": (0, 0, 60 * share), "hips+": (0, 0, 0)})
    add_ground()
    own = bone_matrices(rig, [9, 50])
    ball = add_ball(radius=0.15, location=(3, -3, 0.6), velocity=(0, 6, 4))
    ball.plausible.mass = 12
    ops.bake()
    assert any("Nothing hits 'Rig'" in each for each in take_of(rig).notes)
    assert np.abs(bone_matrices(rig, [9, 50]) - own).max() < 1e-5

    ops.clear()
    ball.location.x = 0
    ops.bake()
    assert motion_of(rig).start == pytest.approx(0.45, abs=0.03)
    assert np.abs(bone_matrices(rig, [9]) - own[0]).max() < 1e-5
    head = heads(rig, [50], "head")[0, 0]
    assert head[1] > 0.7
    assert head[2] < 0.5
    assert positions(ball, [16])[0, 1] > -0.35  # it met the body's own mass, and not a wall's


def test_alone_it_waits_in_vain_and_a_prop_that_it_drops_leaves_the_bake_fresh(scene):
    scene.frame_end = 14
    rig = add_mannequin(waits=True, release_frame=6)
    animate(rig, "Swing", 12, lambda share: {"arm.L": (-70 * share, 0, 0)})
    add_ground()
    ops.bake()
    assert "Nothing hits 'Rig'" in take_of(rig).notes[0]
    rig.plausible.ragdoll.waits = False
    ball = add_ball(location=(0, 0, 0), velocity=(0, 0, 0))
    ball.parent, ball.parent_type, ball.parent_bone = rig, "BONE", "forearm.L"
    ball.plausible.body.use_release_frame, ball.plausible.body.release_frame = True, 6
    ops.bake()
    assert verbs.check(scene) == []
    ball.plausible.body.release_frame = 8
    with pytest.raises(RuntimeError, match="'Ball' is released after 'Rig', which carries it"):
        ops.bake()


def test_it_knocks_a_prop_over_and_a_far_one_changes_nothing(scene):
    scene.frame_end = 44
    rig = add_mannequin(velocity=(0, -1.5, 0))
    add_ground()
    post = add_mesh(
        "Post", shapes.box((-0.3, -0.08, -0.5), (0.3, 0.08, 0.5)), (9, -0.9, 0.5), "BODY"
    )
    ops.solve()
    beside = motion_of(rig).positions
    post.plausible.role = "NONE"
    ops.solve()
    assert np.array_equal(motion_of(rig).positions, beside)
    post.plausible.role, post.location.x = "BODY", 0
    ops.bake()
    assert positions(post, [44])[0, 2] < 0.3
    assert verbs.check(scene) == []


def test_a_loose_tail_swings_while_the_rest_stays_keyed(scene):
    scene.frame_end = 30
    rig = as_ragdoll(import_rig("fox", "Survey"), tone=0.1)
    rig.scale = (0.01,) * 3
    add_ground()
    add_bone(rig, "b_Tail01_012", loose=True)
    own = bone_matrices(rig, [10, 30])
    ops.bake()
    moved = np.abs(bone_matrices(rig, [10, 30]) - own).max(axis=(0, 2, 3)) > 1e-5
    assert [e.name for e, is_moved in zip(rig.pose.bones, moved, strict=True) if is_moved] == [
        "b_Tail01_012", "b_Tail02_013", "b_Tail03_014",
    ]  # fmt: skip
    assert (
        np.abs(
            heads(rig, [10, 30], "b_Tail01_012")[:, 0]
            - own[:, rig.pose.bones.find("b_Tail01_012"), :3, 3]
        ).max()
        < 0.002
    )
    assert min(skin_points(rig, each)[:, 2].min() for each in (10, 20, 30)) > -0.02


def test_a_loose_rope_hangs_from_where_it_is_carried_and_a_free_one_drops(scene):
    scene.frame_end = 48
    rope = add_rope(tone=0, muscle_spread=0)
    add_ground()
    key(rope, "location", {1: (0, 0, 0), 48: (0, 1, 0)})
    ops.bake()
    assert heads(rope, [48])[0, :, 2].max() < 0.2
    add_bone(rope, "Bone.0", loose=True)
    ops.bake()
    found = heads(rope, range(1, 49))
    assert np.abs(found[-1, 0] - (0, 1, 2)).max() < 0.002
    assert found[:, -1, 2].min() < 1.1
    assert found[:, -1, 0].min() < -0.4  # it swings through
