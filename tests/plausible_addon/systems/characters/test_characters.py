from dataclasses import replace
from itertools import pairwise

import bpy
import numpy as np
import pytest
from plausible.core.characters.records import CharacterRecord, state_at, states_shown
from plausible.core.characters.trellis import StateConstraint, Trellis
from plausible.core.model.variations import combine
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.scene.shot import Shot
from plausible.plausible_addon.storage.store import stored_takes
from plausible.plausible_addon.systems.characters.reading import read_setup
from support.blender import add_goal, bake_errors, key, link, positions, reopen, take_of
from support.characters import BONE, add_action, add_rig, add_state, connect, played
from support.paths import SHARED_DATA

FOX = SHARED_DATA / "fox.glb"
FRAMES = np.arange(1, 73)


def lift(rig, low, high=None, frames=16):
    values = {1: (0, low, 0), 1 + frames: (0, low if high is None else high, 0)}
    return add_action(rig, "Lift", (rig.pose.bones[BONE], "location", values))


def height(rig, frames=FRAMES):
    return played(lambda: rig.pose.bones[BONE].location.y, frames)


@pytest.fixture
def rig():
    rig = add_rig()
    add_state(rig, "low", lift(rig, 0))
    add_state(rig, "high", lift(rig, 1))
    connect(rig, "low high", "high low", "low low", "high high")
    return rig


@pytest.mark.parametrize("bake_to", ["NLA", "ACTION"])
def test_cues_are_hit_fully_blended_and_nothing_pops(scene, rig, bake_to):
    rig.plausible.character.bake_to = bake_to
    add_goal(rig, "STATE", state="high", frame=25)
    add_goal(rig, "STATE", state="low", frame=40)
    for scene.plausible.seed in range(3):
        bpy.ops.plausible.bake()
        assert height(rig, [1, 25, 40]) == pytest.approx([0, 1, 0], abs=1e-3)
        assert np.abs(np.diff(height(rig, np.arange(1, 72, 0.5)))).max() < 0.126
    assert len(rig.animation_data.nla_tracks) == (2 if bake_to == "NLA" else 0)


@pytest.mark.parametrize(("first", "fps", "scale"), [(1, 24, 1), (1001, 60, 1), (0, 30, 0.4)])
def test_strips_and_one_action_play_the_same(scene, rig, first, fps, scale):
    scene.frame_end, scene.frame_start = first + round(200 / scale), first
    scene.render.fps, scene.plausible.time_scale = fps, scale
    hip, left = rig.pose.bones[BONE], rig.pose.bones["left"]
    add_state(rig, "rise", lift(rig, 0, 1, 9.4))
    add_state(rig, "slow", lift(rig, 1, 0.5), duration=23)
    add_state(rig, "pose", add_action(rig, "Pose", (left, "location", {5: (1, 0, 0)})))
    turned = {1: (-1, 0, 0, 0), 13: (-0.8, 0.6, 0, 0)}
    add_state(rig, "turn", add_action(rig, "Turn", (hip, "rotation_quaternion", turned)))
    connect(rig, "low rise", "high rise", "rise slow", "slow pose", "pose turn", "turn low")
    add_goal(rig, "STATE", state="turn", frame=first + round(180 / scale))
    results = []
    for rig.plausible.character.bake_to in ("NLA", "ACTION"):
        bpy.ops.plausible.bake()
        frames = range(scene.frame_start, scene.frame_end + 1)
        results.append(played(lambda: [hip.matrix, left.matrix], frames))
    assert np.abs(results[0] - results[1]).max() < 0.005
    assert np.abs(np.diff(results[0], axis=0)).max() < 0.55


def test_a_speed_ramp_slows_the_clips(scene, rig):
    own = rig.plausible.character
    own.states[0].action = lift(rig, 0, 1, 100)
    key(scene.plausible, "time_scale", {1: 1.0, 21: 0.5})
    bpy.ops.plausible.bake()
    assert height(rig, [21, 41]) == pytest.approx([0.15, 0.25], abs=1e-3)


def test_the_animators_data_survive_bake_rebake_and_clear(scene, rig):
    left = rig.pose.bones["left"]
    own = add_action(rig, "Own", (left, "scale", {1: (1, 1, 1), 11: (2, 2, 2)}))
    rig.animation_data.action = own
    rig.animation_data.nla_tracks.new().name = "Plausible"
    rig.plausible.character.states[1].speed = 1.0
    rig.pose.bones[BONE].location.y, actions = 0.3, set(bpy.data.actions)
    add_goal(rig, "STATE", state="high", frame=25)
    bpy.ops.plausible.bake()
    path = positions(rig, FRAMES)
    assert played(lambda: left.scale.x, [6]) == pytest.approx(1.5)
    scene.frame_set(40)
    assert verbs.check(scene) == []
    bpy.ops.plausible.bake()
    assert positions(rig, FRAMES) == pytest.approx(path, abs=1e-6)
    bpy.ops.plausible.clear()
    assert rig.animation_data.action == own
    assert [each.name for each in rig.animation_data.nla_tracks] == ["Plausible"]
    assert set(bpy.data.actions) == actions
    assert rig.pose.bones[BONE].location.y == pytest.approx(0.3)
    assert not positions(rig, [50]).any()


def test_actions_on_the_object_itself_ride_on_its_route(scene):
    thing = link("Thing", role="CHARACTER")
    bob = {1: (3, 0, 0), 7: (3, 0, 1), 13: (3, 0, 0)}
    thing["glow"] = 0.25
    add_state(thing, "bob", add_action(thing, "Bob", (thing, "location", bob)), speed=1.0)
    connect(thing, "bob bob")
    scene.plausible.variability = 0
    for _ in range(2):
        bpy.ops.plausible.bake()
        assert positions(thing, [25, 31]) == pytest.approx(
            np.array([(3, -1, 0), (3, -1.25, 1)]), abs=2e-3
        )
        assert verbs.check(scene) == []


@pytest.mark.parametrize("on_the_spot", [True, False])
def test_planted_feet_do_not_skate(scene, on_the_spot):
    rig = add_rig()
    rig.scale, rig.rotation_euler.z = (2, 2, 2), 1.0
    hip, left, right = rig.pose.bones
    # A foot's own Y is forwards, and the hip's own Z.
    strides = {1: (0, 0.2, 0), 13: (0, -0.2, 0), 19: (0, 0, 0.1), 25: (0, 0.2, 0)}
    later = {1: (0, -0.2, 0), 7: (0, 0, 0.1), 13: (0, 0.2, 0), 25: (0, -0.2, 0)}
    tracks = [(left, "location", strides), (right, "location", later)]
    tracks += [(hip, "location", {1: (0, 0, 0), 25: (0, 0, 0.8)})] * (not on_the_spot)
    add_state(rig, "walk", add_action(rig, "Walk", *tracks))
    connect(rig, "walk walk")
    rig.plausible.character.wander = 0
    bpy.ops.plausible.bake()
    foot = played(lambda: rig.matrix_world @ left.head, [*range(25, 38), 49])
    assert np.ptp(foot[:-1], axis=0).max() < 0.003
    assert np.linalg.norm(foot[-1] - foot[0]) == pytest.approx(1.6, abs=0.01)


def test_a_drag_leaves_it_at_rest_on_the_mark(scene, rig):
    scene.frame_end, scene.unit_settings.scale_length = 200, 0.5
    rig.plausible.character.states[1].speed = 2.0
    bpy.ops.plausible.drag(location=(2, 1, 0))
    bpy.ops.plausible.bake()
    assert np.linalg.norm(positions(rig, [199, 200]) - (2, 1, 0), axis=1).max() < 0.011


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda own: setattr(own.transitions[0], "weight", -1), "'low' to 'high' has the weight -1"),
        (lambda own: setattr(own.transitions[0], "target", "x"), "names no state 'x'"),
        (lambda own: setattr(own.states[1], "action", None), "'high' of 'Rig' has no action"),
        (lambda own: setattr(own.states[1], "name", "low"), "2 states named 'low'"),
        (lambda own: setattr(own.states[1], "signal", "x"), "no signal 'x'"),
        (lambda own: setattr(own.states[1], "kind", "SHAPE_KEY"), "no shape key"),
        (lambda own: own.states.clear(), "'Rig' has no states"),
        (lambda own: add_goal(own.id_data, "STATE", state="x", frame=9), "no state 'x' for its goal"),
        (lambda own: add_goal(own.id_data, "STATE", state="high", frame=3), "works is 6"),
    ],
)  # fmt: skip
def test_what_is_wrong_is_named_and_nothing_is_baked(rig, spoil, message):
    spoil(rig.plausible.character)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.plausible.bake()
    assert not rig.animation_data.nla_tracks


def test_an_action_for_another_rig_is_named(rig):
    other = add_rig("Other", "spine")
    other.plausible.role = "NONE"
    track = (other.pose.bones["spine"], "location", {1: (0, 0, 1)})
    rig.plausible.character.states[0].action = add_action(other, "Foreign", track)
    with pytest.raises(RuntimeError, match="'Foreign', which is for another rig"):
        bpy.ops.plausible.bake()


def test_renaming_a_state_renames_it_in_transitions_and_goals(rig):
    goal = add_goal(rig, "STATE", state="high", frame=25)
    rig.plausible.character.states[1].name = "tall"
    assert (goal.state, rig.plausible.character.transitions[0].target) == ("tall", "tall")


def test_a_chain_is_built_from_actions_or_learnt_from_strips():
    rig = add_rig()
    up, down = lift(rig, 0, 1), lift(rig, 1, 0)
    own = rig.plausible.character

    def weights():
        return {(each.source, each.target): each.weight for each in own.transitions}

    bpy.ops.plausible.build_chain()
    assert weights()[up.name, down.name] > 2 * weights().get((up.name, up.name), 0)
    strips = rig.animation_data.nla_tracks.new().strips
    for index, action in enumerate([up, up, up, down, up]):
        strips.new("", 20 * index, action)
    bpy.ops.plausible.learn_chain()
    assert weights() == {(up.name, up.name): 2, (up.name, down.name): 1, (down.name, up.name): 1}


def test_a_chain_goes_through_a_preset_file(rig, tmp_path):
    own = rig.plausible.character
    own.states[0].name, own.states[1].speed, own.transitions[1].blend = 'lo"w\\ é', 0.5, 2
    bpy.ops.plausible.solve()
    take = take_of(rig)
    bpy.ops.plausible.save_preset(filepath=str(tmp_path / "chain.toml"))
    rig.plausible.property_unset("character")
    bpy.ops.plausible.load_preset(filepath=str(tmp_path / "chain.toml"))
    bpy.ops.plausible.solve()
    assert take_of(rig).motions[0].positions == pytest.approx(take.motions[0].positions, abs=1e-4)
    bpy.data.actions.remove(bpy.data.actions["Lift"])
    with pytest.raises(RuntimeError, match=r"chain\.toml.*no action 'Lift'"):
        bpy.ops.plausible.load_preset(filepath=str(tmp_path / "chain.toml"))


def test_viterbi_gives_the_papers_feeding_cycle(scene):
    bpy.ops.plausible.add_example(name="duck")
    chain = read_setup(Shot(scene), [bpy.context.object]).characters[0].chain
    assert len(chain.states) == 23
    chain = replace(chain, states=tuple(replace(each, ticks=1) for each in chain.states))
    trellis = Trellis(chain, 5, [StateConstraint(4, 4, np.arange(24) == 15)], best=True)
    assert finish(trellis.walks(15, combine(0)))[0].states.tolist() == [15, 16, 17, 18, 15]


@pytest.mark.slow
def test_the_duck_meets_its_goals_on_any_seed(scene):
    bpy.ops.plausible.add_example(name="duck")
    for scene.plausible.seed in range(4):
        bpy.ops.plausible.bake()
        distance, angle = bake_errors(bpy.context.object, np.arange(1, 300, 3.7))
        assert distance < 0.001
        assert angle < 1


@pytest.mark.slow
def test_twenty_ducks_are_out_of_step_and_make_only_legal_moves(scene, tmp_path):
    bpy.ops.plausible.add_example(name="flock")
    leader = bpy.context.object
    bpy.ops.plausible.bake()
    take, own = take_of(leader), leader.plausible.character
    legal = {(each.source, each.target) for each in own.transitions}
    shown = np.array([states_shown(take, each, np.arange(300) / 24) for each in range(20)])
    agreements = [(a == b).mean() for i, a in enumerate(shown) for b in shown[:i]]
    assert max(agreements) < 0.97
    assert np.mean(agreements) < 0.25
    for member in range(20):
        names = [own.states[each].name for each in CharacterRecord.of(take, member).states.tolist()]
        assert set(pairwise(names)) <= legal
    assert not take.notes
    leader.plausible.locked = True
    path = positions(leader, [100, 200])
    bpy.ops.plausible.new_take()
    bpy.ops.plausible.bake()
    assert positions(leader, [100, 200]) == pytest.approx(path)
    scene = reopen(tmp_path / "flock.blend")
    assert verbs.check(scene) == []
    assert len(stored_takes(scene)) == 20


@pytest.mark.skipif(not FOX.exists(), reason="the Khronos fox is not beside the checkout")
def test_a_rig_made_elsewhere_wanders_to_its_mark(scene):
    scene.frame_end = 250
    bpy.ops.import_scene.gltf(filepath=str(FOX))
    fox = bpy.context.view_layer.objects.active = next(o for o in scene.objects if o.pose)
    bpy.ops.plausible.build_chain()
    survey = next(each.name for each in fox.plausible.character.states if "Survey" in each.name)
    own = fox.plausible.character
    ways = {(each.source[:3], each.target[:3]) for each in own.transitions}
    assert own.first == survey
    assert {("Wal", "Run"), ("Run", "Wal")} <= ways
    add_goal(fox, "STATE", state=survey, frame=200)
    add_goal(fox, "REST", (150, -200, 0), frame=200, tolerance=1.0)
    for scene.plausible.seed in range(3):
        bpy.ops.plausible.bake()
        assert state_at(take_of(fox), 0, 199 / 24) == survey
        assert np.linalg.norm(positions(fox, [200]) - (150, -200, 0)) < 1
