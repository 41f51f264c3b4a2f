import bpy
import numpy as np
import pytest
from bpy import ops
from plausible.plausible_addon import verbs
from plausible.plausible_addon.scene import reading
from support.blender import add_floor, key, motion_of
from support.frogs import foot_drift, stays
from support.hopping_rigs import THIGHS, add_hare, add_legs
from support.rigs import add_rigify_human, import_rig, skin_points


def hare_on_a_floor(**options):
    add_floor()
    bpy.context.scene.frame_end = 80
    hare = add_hare(**options)
    hare.plausible.hopper.count, hare.plausible.hopper.pause = 1, 0.3
    return hare


def rises(rig, name, frames):
    """How far up a bone points, in its rig."""
    visits = reading.visit(bpy.context.scene, frames)
    return np.array([rig.evaluated_get(now).pose.bones[name].y_axis.z for now in visits])


def listed(rig):
    return {each.bone for each in rig.plausible.hopper.followers}


def test_a_tail_lags_overshoots_and_settles_by_its_amount():
    hare = hare_on_a_floor()
    rest, swings = rises(hare, "Tail Tip", [1])[0], []
    for hare.plausible.hopper.follow_through in (0.0, 0.5, 1.0):
        ops.plausible.bake()
        landing = 1 + 24 * motion_of(hare).events.times[1]
        falling, *after, still = (
            rises(hare, "Tail Tip", [*(landing + np.arange(-1, 15)), 80]) - rest
        )
        assert abs(still) < 0.005
        swings.append(falling)
    assert swings[0] == 0
    assert 0.02 < swings[1] < swings[2]
    assert np.abs(np.diff(np.sign(np.diff(after)))).sum() >= 4  # it turns back twice
    ops.plausible.clear()
    assert hare.animation_data is None
    assert {each.rotation_quaternion[:] for each in hare.pose.bones} == {(1, 0, 0, 0)}


def test_the_animators_keys_play_under_it_and_outlast_clear(scene):
    hare, frames = hare_on_a_floor(), np.arange(1, 81)
    key(hare.pose.bones["Ear.L"], "rotation_quaternion", {1: (1, 0, 0, 0), 80: (0.9, -0.4, 0, 0)})
    own = rises(hare, "Ear.L", frames)
    ops.plausible.bake()
    changes = np.abs(rises(hare, "Ear.L", frames) - own)
    assert changes.max() > 0.05
    assert changes[-10:].max() < 0.005
    assert verbs.check(scene) == []
    ops.plausible.clear()
    assert rises(hare, "Ear.L", frames) == pytest.approx(own, abs=1e-6)
    assert not any(each.constraints for each in hare.pose.bones)


def test_simplify_changes_nothing(scene):
    hare, scene.frame_end = hare_on_a_floor(), 20
    hare.children[0].modifiers.new("Smooth", "SUBSURF")
    key(hare.pose.bones["Head"], "rotation_quaternion", {1: (1, 0, 0, 0), 20: (0.9, 0.3, 0, 0)})
    ops.plausible.bake()
    scene.render.use_simplify, scene.render.simplify_subdivision = True, 0
    assert verbs.check(scene) == []


def test_what_is_found_can_be_listed_and_edited():
    hare = hare_on_a_floor()
    ops.plausible.find_followers()
    assert listed(hare) == {"Head", "Tail", "Ear.L", "Ear.R"}
    followers = hare.plausible.hopper.followers
    ops.plausible.remove_follower(index=[each.bone for each in followers].index("Tail"))
    ops.plausible.bake()
    assert np.ptp(rises(hare, "Tail Tip", range(1, 40))) == 0
    add_legs(hare, "Thigh*")
    for followers[0].bone, message in (("Nose", "no bone 'Nose'"), ("Spine", "to stand")):
        with pytest.raises(RuntimeError, match=message):
            ops.plausible.bake()


def test_with_no_names_a_tail_and_ears_are_known_by_their_shape():
    hare = hare_on_a_floor(is_named=False)
    ops.plausible.find_followers()
    assert listed(hare) == {"Bone.002", "Bone.007", "Bone.012"}


def test_no_knee_or_tail_of_a_low_creature_goes_underground():
    hare = hare_on_a_floor()
    add_legs(hare, "Thigh*")
    ops.plausible.bake()
    assert min(skin_points(hare, each)[:, 2].min() for each in np.arange(8, 40, 0.25)) > -0.003
    assert max(foot_drift(hare, each) for each in stays(hare)) < 0.002


@pytest.mark.parametrize(
    "name",
    [
        "fox",
        *(
            pytest.param(e, marks=pytest.mark.slow)
            for e in ("giant fox", "robot", "soldier", "rigify")
        ),
    ],
)
def test_rigs_as_they_come_hop_forwards_and_stay_above_the_ground(scene, name):
    add_floor(2000)
    kind = name.removeprefix("giant ")
    rig = add_rigify_human()[0] if name == "rigify" else import_rig(kind)
    rig.scale *= 0.01 if name == "fox" else 1.0  # it is imported 79 m tall
    rig.plausible.role, rig.plausible.hopper.count = "HOPPER", 1
    scene.frame_end = {"giant fox": 380, "robot": 90}.get(name, 60)
    for has_legs in (True,) if name == "giant fox" else (False, True):
        if has_legs:
            add_legs(rig, *THIGHS[kind])
            assert all(each.foot for each in rig.plausible.hopper.legs)
        ops.plausible.bake()
        lowest = [skin_points(rig, each)[:, 2].min() for each in range(1, scene.frame_end + 1)]
        assert min(lowest) > (-0.002 if name == "fox" else -0.02)
        assert lowest[-1] < 0.02
        travel = np.subtract(*motion_of(rig).positions[[-1, 0]])
        assert travel[1] * (1 if name == "soldier" else -1) > 3 * abs(travel[0])
        assert verbs.check(scene) == []


def test_the_role_on_an_animated_skin_is_sent_to_its_rig():
    import_rig("fox").children[0].plausible.role = "HOPPER"
    with pytest.raises(RuntimeError, match="Give the role to 'root'"):
        ops.plausible.bake()
