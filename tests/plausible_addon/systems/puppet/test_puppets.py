import math

import bpy
import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.core.puppet.playback import Playback
from plausible.core.puppet.records import OutcomeRecord, PoseRecord
from plausible.core.puppet.runs import Run
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.building.rigging import Bone, Part, build_rig
from plausible.plausible_addon.building.stage import Stage
from plausible.plausible_addon.host.versions import assigned_fcurves
from plausible.plausible_addon.scene.shot import Shot
from plausible.plausible_addon.scene.timing import read_clock
from plausible.plausible_addon.systems.puppet.curves import read_run, write_run
from plausible.plausible_addon.ui.overlay import sketch_of
from plausible.plausible_addon.verbs.registry import system_of
from plausible.plausible_addon.verbs.sketch import SHELF_COLOURS
from plausible.plausible_addon.verbs.solving import locked_conflicts
from support.blender import add_mesh, key, link, positions, reopen, take_of
from support.ponds import instances, surface
from support.roles import gap

GESTURE = Run.of([0, 0.2, 0.5], [(0.2, 0), (0.9, 0.4), (0.1, -0.5)])
KINDS = ("objects", "meshes", "armatures", "actions", "materials", "node_groups", "collections")


def hill(scale=1.0):
    vertices, triangles = shapes.ground(40, 4, lambda x, y: -0.2 * x)
    return add_mesh("Hill", (vertices * scale, triangles), role="COLLIDER")


def skier(scene, last=16):
    scene.frame_end = last
    bpy.ops.plausible.add_puppet()
    write_run(scene, bpy.context.object, GESTURE)
    return bpy.context.object


def heads(rig, names, frames):
    scene, found = bpy.context.scene, []
    for frame in frames:
        scene.frame_set(int(frame), subframe=frame % 1)
        posed = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
        found.append([posed.matrix_world @ posed.pose.bones[each].head for each in names])
    return np.array(found) * scene.unit_settings.scale_length


def bake_error(obj, rig=None, most_lift=0.1):
    """The furthest that any joint of the evaluated rig is from the take's, in metres, apart from
    the lift of the whole body, or of the skis, out of the ground."""
    scene, playback = bpy.context.scene, Playback(take_of(obj))
    bones, frames = playback.figure.bones, np.linspace(scene.frame_start, scene.frame_end, 23)
    seconds = read_clock(scene).seconds(frames)
    flat = playback.carried([e.link for e in bones], [e.head for e in bones], seconds)
    wanted = playback.plane.points(flat) + np.outer([e.aside for e in bones], playback.plane.left)
    found = heads(rig or obj, [each.name for each in bones], frames)
    errors, is_gear = found - wanted, np.array([each.is_gear for each in bones])
    lifts = errors[:, np.where(is_gear, is_gear.argmax(), is_gear.argmin())]
    assert np.linalg.norm(lifts, axis=-1).max() < most_lift
    assert np.linalg.norm(lifts, axis=-1).min(axis=0).max() < 0.003
    return np.linalg.norm(errors - lifts, axis=-1).max()


def census():
    return {kind: len(getattr(bpy.data, kind)) for kind in KINDS}


@pytest.mark.parametrize(
    "name", ["backflip", "ravine_front_flip", "somersault_dive", "pumping_a_swing"]
)
@pytest.mark.slow
def test_an_example_meets_its_goals_on_another_seed(scene, name):
    bpy.ops.plausible.add_example(name=name)
    scene.plausible.seed = 1
    bpy.ops.plausible.bake()
    assert verbs.check(scene) == []
    assert bake_error(bpy.context.object) < 0.003
    assert len(take_of(bpy.context.object).variations)


def test_crates_bake_with_the_skier_and_clear_with_it(scene, tmp_path):
    bpy.ops.plausible.add_example(name="crates")
    scene.frame_end = 60
    before, crate = census(), bpy.data.objects["Crate.009"]
    start = crate.location[:]
    bpy.ops.plausible.bake(selected_only=True)
    path = positions(crate, [1, 30, 55])
    assert np.allclose(path[:2], start, atol=1e-3)
    assert np.linalg.norm(path[2] - start) > 1
    assert bake_error(bpy.context.object, most_lift=0.2) < 0.005  # it lies on a pile that gives
    boot, ski = heads(bpy.context.object, ["foot.L", "ski.L"], [60])[0]
    assert np.linalg.norm(boot - ski) > 0.4

    scene = reopen(tmp_path / "crates.blend")
    assert verbs.check(scene) == []
    bpy.ops.plausible.bake()
    assert np.array_equal(positions(bpy.data.objects["Crate.009"], [1, 30, 55]), path)
    bpy.ops.plausible.clear(selected_only=True)
    assert bpy.data.objects["Crate.009"].location[:] == start
    assert census() == before


@pytest.mark.parametrize("keys", ["FEW", "FLAT"])
def test_an_empty_on_a_curve_gets_a_dressed_armature_and_spray(scene, keys):
    curve = bpy.data.curves.new("Piste", "CURVE")
    curve.dimensions, points = "3D", curve.splines.new("POLY").points
    points.add(1)
    points[0].co, points[1].co = (-5, 4, 1, 1), (25, 4, -5, 1)
    obj, scene.frame_end = link("Sam", role="PUPPET"), 16
    obj.plausible.puppet.terrain, obj.plausible.puppet.speed = link("Piste", curve), 8
    before, scene.plausible.key_style = census(), keys
    bpy.ops.plausible.bake()
    assert keys == "FLAT" or bake_error(obj, bpy.data.objects["Sam Figure"]) < 0.003

    grains, spray = OutcomeRecord.of(take_of(obj)).grains, bpy.data.objects["Sam Spray"]
    ages = 10 / 24 - grains[:, :1]
    flying = (ages[:, 0] > 0) & (ages[:, 0] < 0.95 * grains[:, 1])
    wanted = grains[:, 3:6] + grains[:, 6:] * ages + (0, 0, -9.81 / 2) * ages**2
    if keys == "FLAT":
        corners = surface(spray, 11).reshape(-1, 6, 3)
        shown = corners.mean(axis=1)[np.ptp(corners, axis=1).any(axis=1)]
    else:
        shown = np.array([each[:3, 3] for each in instances(spray, 11) if each[:3, :3].any()])
    assert 10 < flying.sum() <= len(shown) < 1.2 * flying.sum()
    assert gap(wanted[None, flying], shown[None]) < 1e-3
    bpy.ops.plausible.clear()
    assert census() == before


@pytest.mark.parametrize(
    "change", ["fps", "first frame", "units", "far", "parent", "mirror", "slow"]
)
def test_the_motion_is_the_same_however_the_scene_is_set_up(scene, change):
    def knees(rig, seconds):
        return heads(rig, ["shin.L", "shin.R"], read_clock(scene).frames(seconds)).mean(axis=1)

    ground, rig, seconds, shift = hill(), skier(scene), [0, 0.21, 0.55], 0
    bpy.ops.plausible.bake()
    wanted = knees(rig, seconds)
    bpy.ops.plausible.clear()
    if change == "fps":
        scene.render.fps, scene.render.fps_base, scene.frame_end = 30, 1.001, 20
    elif change == "first frame":
        scene.frame_end, scene.frame_start = 1016, 1001
    elif change == "units":
        scene.unit_settings.scale_length, rig.scale, ground.scale = 0.01, [100] * 3, [100] * 3
        rig.plausible.puppet.speed *= 100
    elif change == "far":
        shift = rig.location = ground.location = (5000, 0, 0)
    elif change == "parent":
        rig.parent = link("Root")
        rig.parent.scale, rig.parent.rotation_euler.z = [0.01] * 3, math.pi / 2
        rig.scale, rig.rotation_euler.z = [100] * 3, 0
        rig.pose.bones["torso"].rotation_mode = "ZXY"
    elif change == "mirror":
        rig.scale.x = -1
    else:
        scene.plausible.time_scale, scene.frame_end = 0.25, 60
    bpy.ops.plausible.bake()
    assert np.abs(knees(rig, seconds) - shift - wanted).max() < 0.003


def test_a_scaled_rig_is_a_bigger_figure_with_its_feet_on_its_skis(scene):
    hill()
    rig = skier(scene, 8)
    rig.scale = [1.5] * 3
    bpy.ops.plausible.bake()
    assert Playback(take_of(rig)).figure.height == pytest.approx(1.5 * 1.78)
    assert bake_error(rig) < 0.003
    rig.scale = [0.1] * 3
    with pytest.raises(RuntimeError, match=r"'Skier' would be 17\.8 cm tall"):
        bpy.ops.plausible.bake()


def imported_rig(scene):
    """In a T pose, with Mixamo's names, Y up, and in centimetres."""
    bones = [
        Bone("m:Hips", (0, 100, 0), (0, 110, 0)),
        Bone("m:Spine", (0, 110, 0), (0, 150, 0), "m:Hips"),
    ]
    for side, x in (("Left", 1), ("Right", -1)):
        bones += [
            Bone(f"m:{side}Arm", (20 * x, 148, 0), (50 * x, 148, 0), "m:Spine"),
            Bone(f"m:{side}ForeArm", (50 * x, 148, 0), (75 * x, 148, 0), f"m:{side}Arm"),
            Bone(f"m:{side}UpLeg", (9 * x, 94, 0), (9 * x, 51, 0), "m:Hips"),
            Bone(f"m:{side}Leg", (9 * x, 51, 0), (9 * x, 8, 0), f"m:{side}UpLeg"),
            Bone(f"m:{side}Foot", (9 * x, 8, 0), (9 * x, 0, 15), f"m:{side}Leg"),
        ]
    parts = [Part("m:Hips", shapes.blob((0, 100, 0), (9, 9, 9)), (1, 1, 1))]
    rig = build_rig(Stage.at_cursor(scene, "Hero"), 'Hero "1"', bones, parts)
    rig.scale, rig.rotation_euler = [0.01] * 3, (math.pi / 2, 0, math.pi / 2)
    rig.plausible.role = "PUPPET"
    return rig


def test_the_animators_rig_is_posed_through_a_bone_map_and_keeps_its_keys(scene):
    hill()
    rig, scene.frame_end = imported_rig(scene), 20
    own = rig.plausible.puppet
    own.use_release_frame, own.release_frame = True, 6
    key(rig.pose.bones["m:Hips"], "location", {1: (0, 0, 0), 5: (0, 40, 0)})
    key(rig.pose.bones["m:LeftForeArm"], "scale", {1: (1, 1, 1), 21: (3, 3, 3)})
    action, early = rig.animation_data.action, heads(rig, ["m:Hips"], [3])
    write_run(scene, rig, GESTURE)
    with pytest.raises(RuntimeError, match="no bone for its torso"):
        bpy.ops.plausible.bake()
    bpy.ops.plausible.map_bones()
    bpy.ops.plausible.bake()

    assert np.allclose(heads(rig, ["m:Hips"], [3]), early, atol=1e-5)
    ankle, shoulder, elbow = heads(rig, ["m:LeftFoot", "m:LeftArm", "m:LeftForeArm"], [11])[0]
    ski = heads(bpy.data.objects['Hero "1" Gear'], ["ski.L"], [11])[0, 0]
    assert np.linalg.norm(ankle - ski) == pytest.approx(0.097, abs=0.015)
    assert elbow[1] == pytest.approx(shoulder[1], abs=1e-3)
    assert rig.pose.bones["m:LeftForeArm"].scale.x == pytest.approx(2)
    assert verbs.check(scene) == []
    bpy.ops.plausible.clear()
    assert rig.animation_data.action == action
    assert not rig.animation_data.nla_tracks


def test_a_run_is_edited_in_its_curves_and_saved_as_a_stunt(scene, tmp_path):
    hill()
    rig = skier(scene)
    assert np.array_equal(read_run(scene, rig).rows, GESTURE.rows)
    bpy.ops.plausible.bake()
    low = take_of(rig).motions[0].positions_at(0.3)[2]
    point = assigned_fcurves(rig.plausible.puppet.run)[0].keyframe_points[1]
    point.co.y, point.interpolation = 0.2, "BEZIER"
    assert "stale" in verbs.check(scene)[0]
    bpy.ops.plausible.new_take()
    places = PoseRecord.of(take_of(rig)).places
    assert take_of(rig).motions[0].positions_at(0.3)[2] > low + 0.1

    bpy.ops.plausible.save_stunt(filepath=str(tmp_path / "mine"))
    other = skier(scene)
    bpy.ops.plausible.load_stunt(filepath=str(tmp_path / "mine.toml"))
    bpy.ops.plausible.solve(selected_only=True)
    assert np.array_equal(PoseRecord.of(take_of(other)).places, places)


def test_new_take_wobbles_unless_variability_is_zero(scene):
    def new_take():
        bpy.ops.plausible.new_take()
        return PoseRecord.of(take_of(rig)).places

    hill()
    rig = skier(scene)
    assert not np.array_equal(new_take(), new_take())
    scene.plausible.variability = 0
    assert np.array_equal(new_take(), new_take())


def test_the_overlay_shows_the_forces_and_a_ghost(scene):
    hill()
    rig = skier(scene)
    bpy.ops.plausible.solve()
    plain, detailed = (sketch_of(rig, take_of(rig), [0], each) for each in (False, True))
    assert len(detailed.line_arrays[0]) > len(plain.line_arrays[0])
    ghost = system_of(rig).ghost(rig, take_of(rig), 0.0, SHELF_COLOURS[0], [0]).triangle_arrays[0]
    assert 1.5 < np.ptp(ghost[:, 2]) < 2.0


def test_no_ground_is_a_sentence_and_a_locked_take_warns_of_a_wall(scene):
    rig = skier(scene)
    with pytest.raises(RuntimeError, match="no ground under 'Skier'"):
        bpy.ops.plausible.bake()
    hill()
    bpy.ops.plausible.bake()
    rig.plausible.locked = True
    add_mesh("Wall", shapes.box((2, -1, -2), (2.1, 1, 3)), role="COLLIDER")
    assert "goes through 'Wall'" in finish(locked_conflicts(Shot(scene)))[rig]


def test_a_flip_from_the_panel_must_be_landed(scene):
    obj = bpy.context.view_layer.objects.active = link("Sam", role="PUPPET")
    for kind in ("BACKFLIP", "FRONT_FLIP"):
        bpy.ops.plausible.add_goal(kind=kind)
    assert [each.kind for each in obj.plausible.goals] == ["BACKFLIP", "LAND", "FRONT_FLIP"]
