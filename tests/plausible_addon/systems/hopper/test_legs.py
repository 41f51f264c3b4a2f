import bpy
import numpy as np
import pytest
from bpy import ops
from plausible.core.geometry import shapes
from plausible.plausible_addon import verbs
from plausible.plausible_addon.building.rigging import Bone, Part, build_rig
from plausible.plausible_addon.building.stage import Stage
from plausible.plausible_addon.host.versions import assigned_fcurves
from plausible.plausible_addon.scene import reading
from support.blender import add_floor, add_goal, add_mesh, key, link, positions, reopen
from support.frogs import add_frog, foot_drift, frog_on_pads, stays

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def longer(scene):
    scene.frame_end = 100


def worst_drift(rig, pads=None, **options):
    frames = stays(rig)
    assert len(frames) > 2
    pads = pads or [None] * len(frames)
    return max(foot_drift(rig, *each, **options) for each in zip(frames, pads, strict=True))


def skins(rig, frames):
    """Its corners, (frames, triangles, 3, 3), in the world."""
    skin, found = rig.children[0], []
    for depsgraph in reading.visit(bpy.context.scene, frames):
        mesh = reading.read_mesh(skin, depsgraph)
        points = reading.transformed(mesh.vertices, reading.world_matrix(skin, depsgraph))
        found.append(points[mesh.triangles])
    return np.array(found)


def add_biped(scene):
    """A metre tall, with straight legs."""
    bones = [Bone("Hips", (0, 0, 0.5), (0, 0, 1))]
    for side, x in (("L", 0.1), ("R", -0.1)):
        bones += [
            Bone(f"Thigh.{side}", (x, 0, 0.5), (x, 0, 0.28), "Hips"),
            Bone(f'Shin "{side}"]', (x, 0, 0.28), (x, 0, 0.06), f"Thigh.{side}"),
            Bone(f"Foot.{side}", (x, 0, 0.06), (x, -0.12, 0.02), f'Shin "{side}"]'),
        ]
    parts = [Part(each.name, shapes.limb(each.head, each.tail, 0.02), (1, 1, 1)) for each in bones]
    rig = build_rig(Stage(scene, "Biped", is_example=False), "Biped", bones, parts, preset="lamp")
    ops.object.mode_set(mode="POSE")
    ops.pose.select_all(action="DESELECT")
    ops.object.select_pattern(pattern="Thigh*")
    ops.plausible.add_legs()
    ops.object.mode_set(mode="OBJECT")
    return rig


def test_on_three_pads_one_of_them_moving_its_feet_stay_and_its_volume_holds(scene):
    frog, pads = frog_on_pads(((0, 0, 0), (0.1, -0.7, 0.1), (0.6, -1.2, -0.1)))
    key(pads[1], "location", {1: (0.1, -0.7, 0.1), 100: (0.3, -0.6, 0.2)}, "BEZIER")
    key(pads[1], "rotation_euler", {1: (0, 0, 0), 100: (0.2, 0, 0.3)}, "BEZIER")
    ops.plausible.bake()
    assert worst_drift(frog, pads) < 0.001
    # Its arms are shorter, so they are down only between the landing and the push.
    assert foot_drift(frog, stays(frog)[1, 4:-4], pads[1], ("Hand.L", "Hand.R")) < 0.001
    corners = skins(frog, np.arange(1, 100, 4.3))
    volumes = np.linalg.det(corners - corners.mean(axis=(1, 2), keepdims=True)).sum(axis=1)
    assert volumes / volumes[0] == pytest.approx(1, abs=0.005)
    assert verbs.check(scene) == []

    pads[2].location.x += 0.1
    assert "stale" in verbs.check(scene)[0]
    ops.plausible.bake()
    assert worst_drift(frog, pads) < 0.001


def test_its_feet_stay_on_pads_that_bob(scene):
    frog, pads = frog_on_pads(((0, 0, 0.004), (0, -0.6, 0.004), (0.3, -1.1, 0.004)))
    water = add_mesh("Water", shapes.ground(3.0), role="WATER")
    water.plausible.water.resolution = 48
    for pad in pads:
        pad.plausible.floats = True
    ops.plausible.bake()
    assert np.ptp(positions(pads[1], stays(frog)[1])[:, 2]) > 0.002
    assert verbs.check(scene) == []
    pads[2].location.x += 0.1
    ops.plausible.bake()
    assert worst_drift(frog, pads) < 0.001
    assert verbs.check(scene) == []


def test_no_part_of_a_frog_goes_far_into_the_floor():
    add_floor()
    frog = add_frog()
    frog.plausible.hopper.count = 1
    ops.plausible.bake()
    first, last = stays(frog)[:, [-1, 0]].diagonal()
    frames = np.concatenate([np.arange(-2, 2, 0.25) + each for each in (first, last)])
    assert skins(frog, frames)[..., 2].min() < 0.001
    assert skins(frog, frames)[..., 2].min() > -0.004


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
def test_straight_legs_named_from_the_selection_bend_forwards(scene, mode):
    add_floor()
    rig = add_biped(scene)
    assert [leg.foot for leg in rig.plausible.hopper.legs] == ["Foot.L", "Foot.R"]
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    add_goal(rig, "REST", (0.5, -3.5, 0))
    ops.plausible.bake()
    assert worst_drift(rig) < 0.001
    scene.frame_set(int(stays(rig)[0, -1] - 2))
    thigh, foot = rig.pose.bones["Thigh.L"], rig.pose.bones["Foot.L"]
    assert thigh.tail.y < (thigh.head.y + foot.head.y) / 2 - 0.03


@pytest.mark.parametrize("scale", [2.0, -1.0])
def test_a_scaled_rig_under_a_parent_keeps_its_feet(scale):
    add_floor()
    frog, parent = add_frog(), link("Parent")
    parent.scale, parent.rotation_euler.z = (0.01,) * 3, 1.0
    frog.parent, frog.scale = parent, (100 * scale, 100 * abs(scale), 100 * abs(scale))
    frog.plausible.hopper.count = 2
    ops.plausible.bake()
    assert worst_drift(frog) < 0.001


def test_the_animators_keys_and_constraints_survive_and_its_feet_still_stay(scene, tmp_path):
    add_floor()
    frog = add_frog()
    bones, own = frog.pose.bones, frog.plausible.hopper
    own.count, own.use_release_frame, own.release_frame = 2, True, 10
    key(bones["Body"], "location", {1: (0, 0, 0), 50: (0, 0, -0.004), 100: (0.003, 0, 0)})
    key(bones["Thigh.L"], "rotation_quaternion", {1: (0.9, 0.3, 0, 0), 10: (1, 0, 0, 0)})
    bones["Shin.R"].constraints.new("IK").target = link("Target", location=(0, 0.1, 0))
    bones["Shin.R"].constraints[0].chain_count = 2
    action, objects = frog.animation_data.action, len(bpy.data.objects)
    scene.frame_set(3)
    posed = np.array(bones["Thigh.L"].matrix)
    for _ in range(2):
        ops.plausible.bake()
    assert np.array(bones["Thigh.L"].matrix) == pytest.approx(posed, abs=1e-6)
    assert frog.animation_data.action == action

    scene = reopen(tmp_path / "frog.blend")
    frog = scene.objects["Frog"]
    assert verbs.check(scene) == []
    assert max(foot_drift(frog, each[each >= 10]) for each in stays(frog)) < 0.001
    ops.plausible.clear()
    assert (len(bpy.data.objects), len(assigned_fcurves(frog))) == (objects, 7)
    assert [each.enabled for bone in frog.pose.bones for each in bone.constraints] == [True]
    assert not frog.animation_data.drivers


def test_baking_again_from_mid_air_changes_nothing_and_clear_puts_the_pose_back(scene):
    frog, _ = frog_on_pads()
    frog.pose.bones["Foot.L"].location.x = 0.01
    ops.plausible.bake()
    before = positions(frog, range(1, 100, 7))
    scene.frame_set(int(stays(frog)[0, -1] + 3))
    assert verbs.check(scene) == []
    ops.plausible.bake()
    assert positions(frog, range(1, 100, 7)) == pytest.approx(before, abs=1e-6)
    ops.plausible.clear()
    assert frog.animation_data is None
    assert frog.pose.bones["Foot.L"].location.x == pytest.approx(0.01)
    assert {each.rotation_quaternion[:] + each.scale[:] for each in frog.pose.bones} == {
        (1, 0, 0, 0, 1, 1, 1)
    }


def test_an_overridden_rig_from_a_library_hops_and_reopens(scene, tmp_path):
    frog = add_frog()
    legs = [(leg.upper, leg.lower, leg.foot) for leg in frog.plausible.hopper.legs]
    frog.property_unset("plausible")
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {frog})
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.collections])
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.objects = ["Frog"]
    scene.collection.objects.link(linked.objects[0])
    frog = linked.objects[0].override_create(remap_local_usages=True)
    bpy.context.view_layer.objects.active, name = frog, frog.name
    frog.plausible.role, frog.plausible.hopper.count = "HOPPER", 2
    for names in legs[::2]:
        ops.plausible.add_legs()
        leg = frog.plausible.hopper.legs[-1]
        leg.upper, leg.lower, leg.foot = names
    ops.plausible.bake()
    frog = reopen(tmp_path / "shot.blend").objects[name]
    assert len(frog.plausible.hopper.legs) == 2
    assert worst_drift(frog) < 0.001
    ops.plausible.clear()
    assert not any(bone.constraints for bone in frog.pose.bones)


@pytest.mark.parametrize(
    ("part", "bone", "message"),
    [
        ("lower", "Knee", "Leg 1 of 'Frog' has no bone 'Knee' for its shin"),
        ("upper", "", "has no bone for its thigh"),
        ("lower", "Shin.R", "'Shin.R' does not follow 'Thigh.L'"),
        ("upper", "Body", "share the bone 'Body'"),
    ],
)
def test_a_wrong_bone_is_named(part, bone, message):
    frog = add_frog()
    setattr(frog.plausible.hopper.legs[0], part, bone)
    with pytest.raises(RuntimeError, match=message):
        ops.plausible.bake()
    assert frog.animation_data is None
