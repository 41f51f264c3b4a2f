import bpy
import numpy as np
import pytest
from plausible.core.characters.records import CharacterRecord
from plausible.core.geometry import shapes
from plausible.core.model.miss import FAULT
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.scene.shot import Shot
from plausible.plausible_addon.systems.characters.assets import read_assets
from support.blender import (
    add_ball,
    add_floor,
    add_goal,
    add_mesh,
    key,
    link,
    positions,
    reopen,
    take_of,
)
from support.characters import add_action, add_state, connect, played
from support.feet import foot_tracks, measure_feet
from support.gaits import CLIPS, GAITS, add_gait, add_hills, add_terraces, add_walker
from support.rigs import add_rigify_human, import_rig

FRAMES = range(1, 121)
SCALES = {"robot": 2.0, "fox": 45.0}  # beside a human, as they are imported
ops = bpy.ops.plausible


@pytest.fixture(autouse=True)
def shot(scene):
    scene.frame_end = FRAMES[-1]


@pytest.fixture
def walker():
    """It walks and runs by turns."""
    rig = add_walker("mannequin")
    own = rig.plausible.character
    own.first = "walk"
    own.transitions.clear()
    connect(rig, "walk run", "run walk")
    return rig


def speeds_of(rig):
    return read_assets(Shot(bpy.context.scene), rig, rules=1).speeds


def assert_planted(rig, ground, scale=1.0, frames=FRAMES[:72], four_legs=False):
    found = measure_feet(rig, [ground], frames, four_legs)
    assert found.footfalls >= 3
    assert found.grounded > 0.4
    assert max(found.slide, found.depth) < 0.01 * scale


def pose_of(rig, frames=FRAMES):
    return played(lambda: [rig.matrix_world @ each.matrix for each in rig.pose.bones], frames)


@pytest.mark.parametrize("add_ground", [add_floor, add_terraces, add_hills])
def test_feet_are_planted_through_turns_and_changes_of_gait(walker, add_ground):
    ground = add_floor() if add_ground is add_floor else add_ground(size=10.0)
    ops.bake()
    assert_planted(walker, ground)


def test_without_plant_feet_the_clips_play_as_they_are(walker):
    floor, walker.plausible.character.plant_feet = add_floor(), False
    ops.bake()
    assert measure_feet(walker, [floor], FRAMES).slide > 0.03
    strips = [each for track in walker.animation_data.nla_tracks for each in track.strips]
    assert {each.action.name for each in strips} == {"walk", "run"}


@pytest.mark.parametrize("name", CLIPS)
def test_rigs_made_elsewhere_take_the_stairs(scene, name):
    rig, scale = add_walker(name), SCALES.get(name, 1.0)
    rig.plausible.character.first = "walk"
    stairs = add_terraces(size=10.0, scale=scale)
    add_goal(rig, "STATE", state="run", frame=60)
    ops.bake()
    assert_planted(rig, stairs, scale, four_legs=name == "fox")
    scene.frame_set(33)
    assert verbs.check(scene) == []


def test_knees_and_hips_do_not_jerk_on_stairs(walker):
    add_terraces(size=10.0)
    connect(walker, "walk walk")
    walker.plausible.character.transitions[0].weight = 0
    ops.bake()
    bones = [walker.pose.bones[each] for each in ("thigh.L", "shin.L", "foot.L")]
    hip, knee, ankle = played(
        lambda: [walker.matrix_world @ e.head for e in bones], FRAMES
    ).swapaxes(0, 1)
    lengths = np.linalg.norm([knee - hip, ankle - knee], axis=-1)
    bends = np.degrees(
        np.arccos(((knee - hip) * (ankle - knee)).sum(axis=1) / lengths.prod(axis=0))
    )
    assert np.ptp(hip[:, 2]) > 0.8
    assert np.ptp(lengths, axis=1).max() < 1e-4
    assert bends.min() > 5
    assert np.abs(np.diff(bends)).max() < 35
    assert np.abs(np.diff(hip[:, 2], 2)).max() < 0.04


def test_a_walk_goes_into_a_run_on_the_same_foot(walker):
    """The run's action starts on the other foot."""
    ops.bake()
    left, right = (each.mean(axis=1) for each in foot_tracks(walker, FRAMES))
    forwards = played(lambda: -walker.matrix_world.col[1].xyz, FRAMES)
    leads = ((left - right) * forwards).sum(axis=1)
    starts = CharacterRecord.of(take_of(walker)).starts
    assert len(set(np.sign(leads[starts[starts < 110] + 1]))) == 1
    passings = np.flatnonzero(np.diff(np.sign(leads)))
    assert np.diff(passings).min() >= 7


@pytest.mark.slow
def test_a_rigify_human_by_ik_by_fk_and_by_its_root(scene):
    rig, frames = add_rigify_human()[0], range(1, 71)
    rig.plausible.role, own, scene.frame_end = "CHARACTER", rig.plausible.character, frames[-1]
    stairs = add_terraces(size=8.0, landing=0.6)
    own.look_at = link("Bird", location=(20, -40, 12))
    own.wander = own.turn_limit = 0.3  # or it would turn off the stairs to run
    for by_ik, root in ((("walk", "run"), "root"), (("walk",), None)):
        own.states.clear()
        own.transitions.clear()
        for gait in ("walk", "run"):
            add_state(rig, gait, add_gait(rig, gait, "torso", "{}_fk.{}", gait in by_ik, root))
        connect(rig, "walk run", "run walk")
        assert speeds_of(rig) == pytest.approx([GAITS["walk"][1], GAITS["run"][1]], rel=0.03)
        ops.bake()
        assert_planted(rig, stairs, frames=frames)
        assert bearings(rig, "head", own.look_at, [10, 40]).max() < 3
        assert verbs.check(scene) == []
        ops.clear()


@pytest.mark.parametrize("is_foot_loose", [False, True])
def test_a_plain_ik_rig(walker, is_foot_loose):
    bpy.ops.object.mode_set(mode="EDIT")
    bones = walker.data.edit_bones
    for side in "LR":
        foot, control = bones[f"foot.{side}"], bones.new(f"foot_ik.{side}")
        control.head, control.tail, control.roll = foot.head, foot.tail, foot.roll
        control.use_deform, bones[f"shin.{side}"].tail = False, foot.head
        bones[f"thigh.{side}"].tail.y = bones[f"shin.{side}"].head.y = -0.02
        foot.parent = control if is_foot_loose else foot.parent
    bpy.ops.object.mode_set(mode="OBJECT")
    for side in "LR":
        for bone, kind in (("foot", "COPY_ROTATION"), ("shin", "IK")):
            constraint = walker.pose.bones[f"{bone}.{side}"].constraints.new(kind)
            constraint.target, constraint.subtarget = walker, f"foot_ik.{side}"
        constraint.chain_count = 2
    for state in walker.plausible.character.states:
        state.action = add_gait(walker, state.name, by_ik=True)
    stairs = add_terraces(size=10.0)
    ops.bake()
    assert_planted(walker, stairs)


def test_the_robots_gaits_have_a_speed_and_its_other_clips_none():
    rig = bpy.context.view_layer.objects.active = import_rig("robot")
    ops.build_chain()
    names = [each.name.split("_")[0] for each in rig.plausible.character.states]
    speeds = dict(zip(names, speeds_of(rig), strict=True))
    assert speeds["Running"] > 1.3 * speeds["Walking"] > 3
    assert not any(speeds.get(each) for each in ("Idle", "Dance", "Death", "Wave", "Jump"))


def test_a_gait_that_shows_no_speed_is_named(walker):
    nod = add_action(
        walker, "Nod", (walker.pose.bones["head"], "location", {1: (0, 0, 0), 9: (0, 0.1, 0)})
    )
    state = add_state(walker, "SlowWalk", nod)
    ops.solve()
    (note,) = take_of(walker).notes
    assert "'SlowWalk' of 'Mannequin'" in note
    assert "Give it a Speed" in note
    state.speed = 0.0
    ops.solve()
    assert not take_of(walker).notes


def test_the_layer_is_the_same_in_one_action_and_clear_removes_it(scene, walker, tmp_path):
    add_terraces(size=10.0)
    before, actions, poses = pose_of(walker, [1]), set(bpy.data.actions), []
    for walker.plausible.character.bake_to in ("ACTION", "NLA"):
        ops.bake()
        poses.append(pose_of(walker))
        assert len(walker.animation_data.nla_tracks) == (3 if len(poses) == 2 else 0)
    assert np.abs(poses[0] - poses[1]).max() < 0.002
    scene = reopen(tmp_path / "feet.blend")
    assert verbs.check(scene) == []
    ops.clear()
    assert len(bpy.data.actions) == len(actions)
    assert pose_of(scene.objects["Mannequin"], [50]) == pytest.approx(before)


@pytest.mark.parametrize(
    "change",
    [
        lambda rig: setattr(rig, "scale", (-1, 1, 1)),
        lambda rig: setattr(rig, "location", (0.3, 0, 0.04)),
        lambda rig: setattr(bpy.context.scene.unit_settings, "scale_length", 0.1),
        lambda rig: setattr(bpy.context.scene.plausible, "time_scale", 0.5),
        lambda rig: setattr(rig.plausible.character.states[1], "speed", 0.8),
    ],
    ids=["mirrored", "hovering", "small", "slow motion", "own speed"],
)
def test_feet_are_planted_however_it_is_set_up(walker, change):
    stairs = add_terraces(size=10.0, landing=0.6)
    change(walker)
    ops.bake()
    assert_planted(walker, stairs)


def test_legs_with_odd_names_are_named_by_hand(walker):
    floor, own = add_floor(), walker.plausible.character
    for side in "LR":
        for each in bpy.data.actions:  # so that renaming a bone renames its curves
            walker.animation_data.nla_tracks.new().strips.new("", 1, each)
        walker.data.bones[f"foot.{side}"].name = f"toes.{side}"
    for each in walker.animation_data.nla_tracks:
        each.mute = True
    ops.solve()
    assert "legs were not found. Name them under Feet" in take_of(walker).notes[0]
    for side in "LR":
        ops.name_leg()
        with pytest.raises(RuntimeError, match="A leg of 'Mannequin' lacks a bone"):
            ops.solve()
        leg = own.legs[-1]
        leg.thigh, leg.shin, leg.foot = f"thigh.{side}", "head", f"toes.{side}"
        with pytest.raises(RuntimeError, match="'head' of 'Mannequin' does not hang from"):
            ops.solve()
        leg.shin = f"shin.{side}"
    ops.bake()
    assert not take_of(walker).notes
    assert_planted(walker, floor)


def test_a_rig_in_its_rest_position_is_named(walker):
    walker.data.pose_position = "REST"
    with pytest.raises(RuntimeError, match="'Mannequin' is in its Rest Position"):
        ops.bake()


def test_an_uneven_scale_is_named(walker):
    walker.scale.x = 1.3
    ops.bake()
    assert "'Mannequin' are not planted, since its scale is uneven" in take_of(walker).notes[0]


def test_a_foot_that_must_be_dragged_is_a_miss(walker):
    own = walker.plausible.character
    own.first, own.states[0].speed = "stand", 2.0
    with pytest.raises(
        RuntimeError, match=r"Mannequin.*planted foot (dragged|held) .* on frame \d+"
    ):
        ops.bake()


def test_a_foot_that_is_left_inside_the_set_is_a_miss(scene, walker):
    walker.plausible.character.first = "stand"
    add_floor()
    add_mesh("Crate", shapes.box((-1, -1, 0), (1, -0.15, 0.7)), role="COLLIDER")
    finish(verbs.bake(scene, [walker], allow_miss=True))
    faults = [each.problem for each in take_of(walker).misses if each.goal == FAULT]
    assert any("has a foot" in each and "inside 'Crate' on frame" in each for each in faults)


def test_a_shin_that_is_inside_the_set_is_named(scene, walker):
    walker.plausible.character.first = "stand"
    add_floor()
    add_mesh("Rail", shapes.box((0.02, -1, 0.3), (0.4, 1, 0.6)), role="COLLIDER")
    finish(verbs.bake(scene, [walker], allow_miss=True))
    assert any("has a shin" in e and "inside 'Rail' on frame" in e for e in take_of(walker).notes)


def bearings(rig, bone, target, frames):
    """The degrees between where a head that faces -Y at rest looks, and a target."""
    head = rig.pose.bones[bone]

    def read():
        sight = (rig.matrix_world @ head.matrix @ head.bone.matrix_local.inverted()).col[1].xyz
        return np.degrees((-sight).angle(target.location - rig.matrix_world @ head.head))

    return played(read, frames)


def test_it_looks_at_a_target_and_lets_go_once_that_is_behind(scene, walker):
    rig, target = walker, link("Bird", location=(1.5, -2, 2.4))
    own = rig.plausible.character
    own.look_at, own.wander = target, 0.0
    own.transitions.clear()
    connect(rig, "walk walk")
    ops.bake()
    assert bearings(rig, "head", target, range(1, 22)).max() < 3
    turns = played(lambda: rig.pose.bones["head"].matrix.to_euler()[2], FRAMES)
    assert 60 < np.degrees(turns).max() < 71
    assert np.abs(np.degrees(turns[-5:])).max() < 1
    assert np.abs(np.degrees(np.diff(turns))).max() < 6
    scene.frame_set(15)
    assert verbs.check(scene) == []


def test_attention_can_be_keyed_before_and_after_a_bake(scene, walker):
    own, target = walker.plausible.character, link("Bird", location=(30, -30, 1.5))
    own.look_at, own.wander, own.plant_feet = target, 0.0, False
    key(own, "look_weight", {10: 0.0, 30: 1.0})
    for _ in range(2):
        ops.bake()
        assert bearings(walker, "head", target, [5, 20, 40]) == pytest.approx([45, 23, 0], abs=2)
        assert verbs.check(scene) == []
    key(own, "look_weight", {1: 1.0, 2: 1.0})
    ops.bake()
    assert bearings(walker, "head", target, [5]) < 2


def test_a_flock_looks_at_one_of_its_own_but_not_at_a_later_take(scene, walker):
    own, scene.frame_end = walker.plausible.character, 30
    own.wander, own.look_at = 0.0, walker
    ops.add_flock(count=1)
    other = next(each for each in scene.objects if each.pose and each != walker)
    other.location, other.rotation_euler = (3, 3, 0), (0, 0, 0)
    ops.bake()
    assert verbs.check(scene) == []
    face = link("Face", location=positions(walker, [20])[0] + (0, 0, 1.6))
    assert bearings(other, "head", face, [20]) < 3
    own.look_at = add_ball()
    with pytest.raises(RuntimeError, match=r"looks at moves with 'Ball'.*Lock that first"):
        ops.bake()


def test_feet_are_planted_after_a_drag(walker):
    floor = add_floor()
    connect(walker, "walk stand", "stand stand")
    ops.drag(location=(2, -3, 0))
    ops.bake()
    assert_planted(walker, floor)
