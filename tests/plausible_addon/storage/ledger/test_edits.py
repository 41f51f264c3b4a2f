"""Whatever the animator does to a bake's keys, strips and constraints, none of their work is lost."""

import bpy
import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.plausible_addon import verbs
from plausible.plausible_addon.host.versions import assign_action, assigned_fcurves, fcurves_of
from plausible.plausible_addon.storage import ledger
from plausible.plausible_addon.verbs.freshness import known_condition
from support import bakes
from support.bakes import ask_for_another_take, bake, build, clear, contents, keys_of, motion
from support.blender import add_mesh, key, link
from support.characters import BONE, played

LONG_NAME = "葉" * 21


def rebake():
    ask_for_another_take()
    return bake()


def test_edited_keys_are_flagged_and_kept(thing, scene):
    for verb in (bake, clear):
        bake()
        if not (actions := bakes.baked_actions()):
            return
        for curve in (each for action in actions for each in fcurves_of(action)):
            curve.update()  # as selecting a key does
        assert known_condition(scene, thing) == (False, False)
        for action in actions:
            fcurves_of(action)[0].keyframe_points[0].co.y += 0.25
            action.update_tag()
        bpy.context.view_layer.update()
        assert known_condition(scene, thing).is_edited
        assert verbs.check(scene) == []
        edited = [keys_of(each) for each in actions]
        notes = " ".join(verb())
        assert [keys_of(each) for each in actions] == edited
        assert all(e.use_fake_user and f"kept as the action '{e.name}'" in notes for e in actions)
        assert not bakes.condition(thing).is_edited
    assert not bakes.marked()


@pytest.mark.parametrize(
    "edit",
    [
        lambda curve: setattr(curve.keyframe_points[1].handle_left, "y", 0.123),
        lambda curve: setattr(curve.keyframe_points[0], "interpolation", "CONSTANT"),
        lambda curve: curve.keyframe_points.insert(3.3, 1),
        lambda curve: curve.keyframe_points.remove(curve.keyframe_points[0]),
        lambda curve: curve.modifiers.new("NOISE"),
        lambda curve: setattr(curve, "mute", True),
    ],
)
def test_each_kind_of_edit_is_seen(edit):
    thing = build("ball")
    bake()
    edit(assigned_fcurves(thing)[2])
    assert bakes.condition(thing).is_edited


def test_keys_on_other_channels_play_on(thing, scene):
    bake()
    keyed = [thing, *(e for e in ledger.made_objects(thing) if e.users_collection)]
    for each in keyed:
        key(each, "pass_index", {1: 0, 9: 8})
    assert verbs.check(scene) == []
    rebake()
    assert played(lambda: [each.pass_index for each in keyed], [5]).tolist() == [[4] * len(keyed)]
    colours = played(lambda: thing.color, [5])
    clear()
    assert played(lambda: [thing.pass_index, *thing.color], [5]).tolist() == [[4, *colours[0]]]
    assert np.ptp([motion([thing], [each]) for each in (1, 8)], axis=0).max() < 1e-6
    assert not bakes.marked()


@pytest.mark.parametrize("verb", [rebake, clear])
@pytest.mark.parametrize("claim", ["renamed", "pushed down", "shared"])
def test_an_action_that_the_animator_has_taken_stays_whole(claim, verb):
    thing = build("ball")
    bake()
    thing.keyframe_insert("hide_render")
    data, other = thing.animation_data, link("Other")
    action = data.action
    if claim == "renamed":
        action.name = "Good one"
    elif claim == "shared":
        assign_action(other.animation_data_create(), action)
    else:
        data.nla_tracks.new().strips.new("Good one", 1, action)
        data.action = None
    keys, before = keys_of(action), motion([other])
    verb()
    assert (keys_of(action), ledger.is_ours(action)) == (keys, False)
    assert action.users
    assert (motion([other]) == before).all()
    if claim == "pushed down":
        assert data.nla_tracks[0].strips[0].action == action
    else:
        assert ("hide_render", 0) in keys_of(data.action)


@pytest.mark.skipif(bpy.app.version < (4, 4, 0), reason="Actions have no slots")
def test_the_keys_of_its_mesh_in_the_same_action_stay():
    thing = build("ball")
    bake()
    action = thing.data.animation_data_create().action = thing.animation_data.action
    thing.data["wear"] = 0.5
    thing.data.keyframe_insert('["wear"]')
    assert rebake() == []
    assert thing.animation_data.action == action
    clear()
    assert list(keys_of(thing.data.animation_data.action)) == [('["wear"]', 0)]


def test_a_key_on_a_channel_that_the_next_bake_needs_is_kept():
    thing = build("character")
    thing.plausible.character.bake_to = "ACTION"
    bake()
    key(thing.pose.bones["left"], "location", {3: (7, 7, 7)})
    theirs = {
        name: keys
        for name, keys in keys_of(thing.animation_data.action).items()
        if "left" in name[0]
    }
    baked, thing.animation_data.action = thing.animation_data.action, bpy.data.actions["low"]
    key(thing.pose.bones["left"], "location", {1: (0, 0, 0)})
    assign_action(thing.animation_data, baked)
    assert "were keyed by hand" in bake()[-1]
    assert theirs in [keys_of(each) for each in bpy.data.actions if each.use_fake_user]


def test_renamed_parts_are_still_known_and_look_alikes_are_not(thing, scene):
    thing.name = LONG_NAME
    before = contents()
    bake()
    names = []
    for obj in scene.objects:
        holders = (obj, *(obj.pose.bones if obj.pose else ()))
        tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
        for each in (*tracks, *obj.modifiers, *(e for h in holders for e in h.constraints)):
            if each.name.startswith("Plausible") or each in tracks[:]:
                names.append(each.name)
                each.name = LONG_NAME
    stacks = [thing.constraints, thing.animation_data_create().nla_tracks]
    theirs = [stacks[0].new("COPY_TRANSFORMS"), stacks[1].new()]
    for each in theirs:
        each.name, each.mute = "Plausible", True
    assert bakes.condition(thing) == (False, False)
    rebake()
    clear()
    for stack, each in zip(stacks, theirs, strict=True):
        assert stack["Plausible"] == each
        stack.remove(each)
    if not thing.animation_data.action:
        thing.animation_data_clear()
    assert contents() == before


def test_edited_strips_are_kept_on_a_muted_track():
    thing = build("character")
    bake()
    track = thing.animation_data.nla_tracks["Plausible"]
    track.name, track.strips[0].use_reverse = "Polish", True
    assert bakes.condition(thing).is_edited
    assert "kept on its track 'Polish'" in bake()[-1]
    clear()
    assert [(each.name, each.mute) for each in thing.animation_data.nla_tracks] == [
        ("Polish", True)
    ]


def test_a_track_above_the_bake_stays_above_it():
    thing = build("character")
    bake()
    tracks = thing.animation_data.nla_tracks
    tracks.new(prev=tracks[-1]).name = "Polish"
    before = tracks.keys()
    rebake()
    assert tracks.keys() == before


@pytest.mark.parametrize("modifier", ["CYCLES", "NOISE"])
def test_the_modifiers_of_its_own_action_play_on(scene, modifier):
    thing = build("character")
    key(thing.pose.bones["left"], "location", {3: (0, 0, 0), 5: (1, 0, 0)})
    for curve in [each for each in assigned_fcurves(thing) if each.data_path == "color"]:
        curve.keyframe_points[1].co.x, curve.keyframe_points[0].co.x = 5, 3
    for curve in assigned_fcurves(thing):
        curve.modifiers.new(modifier)
    frames = [1, 1.5, 4, 6, 7.5]
    before = played(lambda: thing.pose.bones["left"].location, frames)
    bake()
    assert played(lambda: thing.pose.bones["left"].location, frames) == pytest.approx(before, 1e-4)


def test_tabbing_into_a_baked_strip_changes_nothing(scene):
    thing = build("character")
    bake()
    before, data = motion(), thing.animation_data
    for verb in (bake, rebake, clear):
        track = data.nla_tracks.active = data.nla_tracks["Plausible"]
        for each in data.nla_tracks:
            each.select = each == track
        data.use_tweak_mode = True
        assert data.action == track.strips[0].action
        assert (verbs.check(scene), verb()) == ([], [])
        data.use_tweak_mode = False
        if verb == rebake:
            before = motion()
            assert (clear(), bake()) == ([], [])
        if verb != clear:
            assert motion() == pytest.approx(before, abs=1e-6)
    assert (len(data.nla_tracks), data.action.name) == (0, "ThingAction")
    assert played(lambda: thing.pose.bones[BONE].location.y, [2, 8]).std() == 0


def test_a_modifier_that_is_pinned_last_stays_after_the_waves():
    thing = build("pond")
    thing.modifiers.new("Thick", "SOLIDIFY").use_pin_to_last = True
    for verb in (bake, rebake):
        verb()
        assert thing.modifiers.keys() == ["Plausible", "Thick"]


def test_a_material_on_a_pond_of_shapes_goes_back_to_its_own_mesh():
    thing = build("pond of shapes")
    own, look = thing.data, bpy.data.materials.new("Look")
    bake()
    thing.data.materials.append(look)
    clear()
    assert (thing.data, own.materials[:]) == (own, [look])
    bake()
    other = thing.data = add_mesh("Other", shapes.ground(1)).data
    clear()
    assert thing.data == other
