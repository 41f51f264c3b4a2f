"""A puppet's evaluated skin stays out of the ground, or the bake says where it does not."""

import bpy
import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.core.puppet.playback import Playback
from plausible.core.puppet.runs import Run
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.building.rigging import Bone, Part, build_rig
from plausible.plausible_addon.building.stage import Stage
from plausible.plausible_addon.systems.puppet.curves import write_run
from plausible.plausible_addon.ui.messages import messages_for, state_of
from plausible.plausible_addon.verbs.registry import driving_system
from support.blender import add_mesh, key, link, reopen, take_of
from support.rigs import add_rigify_human, skin_points

SKIN_DEPTH = 0.02
FRAMES = range(1, 21)


def add_clown(scene, ankle=0.14, toes=0.3, feet_hang_from="shin", tail=0.0):
    """It has thick soles, and toes on bones of their own."""
    bones = [Bone("hips", (0, 0, 0.95), (0, 0, 1.5))]
    parts = [Part("hips", shapes.limb((0, 0, 1), (0, 0, 1.6), 0.1), (1, 1, 1))]
    if tail:
        parts.append(Part("hips", shapes.limb((0, 0.1, 1), (0, 0.6, 1 - tail), 0.03), (1, 1, 1)))
    for side, x in (("L", 0.1), ("R", -0.1)):
        hip, knee, foot, ball = (x, 0, 0.95), (x, 0, 0.52), (x, 0, ankle), (x, -toes / 2, 0.03)
        bones += [
            Bone(f"thigh.{side}", hip, knee, "hips"),
            Bone(f"shin.{side}", knee, foot, f"thigh.{side}"),
            Bone(
                f"foot.{side}", foot, ball, f"{feet_hang_from}.{side}"[: 6 * bool(feet_hang_from)]
            ),
            Bone(f"toe.{side}", ball, (x, -toes, 0.03), f"foot.{side}"),
        ]
        for name, front, back in (("foot", -toes / 2, 0.08), ("toe", -toes, -toes / 2)):
            shoe = shapes.box((x - 0.04, front, 0), (x + 0.04, back, 0.06))
            parts.append(Part(f"{name}.{side}", shoe, (1, 0, 0)))
    return build_rig(Stage(scene, "Clown", is_example=False), "Clown", bones, parts)


def drop(scene, rig, height=1.3):
    """It lands hard, and leaning forwards."""
    add_mesh("Floor", shapes.ground(20), role="COLLIDER")
    scene.frame_end, rig.plausible.role, rig.location.z = FRAMES[-1], "PUPPET", height
    rig.plausible.puppet.figure, rig.plausible.puppet.speed = "DIVER", 0
    write_run(scene, rig, Run.of([0, 0.4], [(0.1, 0.0), (0.4, 0.2)]))
    if rig.type == "ARMATURE":
        bpy.context.view_layer.objects.active = rig
        bpy.ops.plausible.map_bones()
    return rig


def bake(scene):
    return finish(verbs.bake(scene, scene.objects))


def lowest(rig):
    return np.array([skin_points(rig, each)[:, 2].min() for each in FRAMES])


def test_a_hard_landing_is_lifted_out_of_the_ground_and_its_flight_is_not(scene):
    obj = drop(scene, link("Sam"))
    assert bake(scene) == []
    playback, found = Playback(take_of(obj)), lowest(bpy.data.objects["Sam Figure"])
    simulated = np.array([playback.skin((e - 1) / 24)[0][..., 2].min() for e in FRAMES])
    assert simulated.min() < -2 * SKIN_DEPTH
    assert found == pytest.approx(np.maximum(simulated, -0.01), abs=0.004)


@pytest.mark.parametrize(
    "shape", [{}, {"ankle": 0.03, "toes": 0.1}, {"feet_hang_from": ""}], ids=str
)
def test_any_feet_stand_on_the_ground_under_the_animators_keys(scene, shape):
    rig = drop(scene, add_clown(scene, **shape))
    key(rig.pose.bones["toe.L"], "rotation_quaternion", {1: (1, 0, 0, 0), 20: (0.97, -0.25, 0, 0)})
    assert bake(scene) == []
    playback, found = Playback(take_of(rig)), lowest(rig)
    is_borne = playback.poses.supports[[playback.row_at((e - 1) / 24) for e in FRAMES]] != 0
    assert found.min() > -SKIN_DEPTH
    assert found[is_borne].max() < SKIN_DEPTH
    for bone in (rig.pose.bones[f"foot.{side}"] for side in "LR"):
        assert (bone.head - rig.pose.bones[bone.name.replace("foot", "shin")].tail).length < 0.003


def test_a_rigify_human_lands_with_its_toes_above_the_ground(scene):
    rig = drop(scene, add_rigify_human()[0])
    before = skin_points(rig, 1)
    assert bake(scene) == []
    assert -SKIN_DEPTH < lowest(rig).min() < 0
    bpy.ops.plausible.clear()
    assert np.abs(skin_points(rig, 1) - before).max() < 1e-5


def test_a_tail_lifts_nothing_and_is_named_for_as_long_as_the_bake_lasts(scene, tmp_path):
    rig = drop(scene, add_clown(scene, tail=0.95))
    (warning,) = bake(scene)
    found = lowest(rig)
    assert warning.startswith("'Clown' sinks ")
    assert f" into 'Floor' on frame {FRAMES[found.argmin()]}. " in warning
    assert "Slim what sticks far out" in warning
    shown = messages_for(scene, rig, driving_system(rig), state_of(scene, rig))
    assert [(each.text, each.icon) for each in shown] == [(warning, "ERROR")]
    assert float(warning.split()[2]) == pytest.approx(-100 * found.min(), abs=1)
    scene = reopen(tmp_path / "clown.blend")
    assert bake(scene) == [warning]
    assert verbs.clear(scene, scene.objects) == []


def test_a_post_beside_its_plane_is_named_once_it_is_there(scene):
    drop(scene, link("Sam"), height=0)
    assert bake(scene) == []
    add_mesh("Post", shapes.box((-0.3, 0.12, 0), (0.3, 0.16, 2)), role="COLLIDER")
    (warning,) = bake(scene)
    assert warning.startswith("'Sam' sinks ")
    assert "into 'Post' on frame" in warning


def test_a_rig_that_faces_away_from_its_heading_is_named(scene):
    drop(scene, add_clown(scene), height=0).plausible.puppet.forward = "POS_Y"
    assert "'Clown' does not face along its Heading" in bake(scene)[0]
