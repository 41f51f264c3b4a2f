"""Nothing of the animator's is lost, and no take is."""

import bpy
import numpy as np
import plausible
import pytest
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.storage.store import stored_take
from support.blender import key, link, reopen
from support.roles import FRAMES, add_model, cast, census, looks, start

ops = bpy.ops.plausible


def test_the_animators_data_survive_bake_rebake_and_clear(role, thing, same):
    key(thing, "color", {1: (1, 0, 0, 1), 31: (0, 0, 0, 1)})
    action, other = thing.animation_data.action, link("Other")
    other.animation_data_create().action = action
    thing.animation_data.nla_tracks.new().strips.new("Own", 1, action)
    limit = thing.constraints.new("LIMIT_SCALE")
    cast(thing, role)
    before, blocks = looks(thing, [1]), census()
    ops.bake()
    bpy.context.scene.frame_set(16)
    assert thing.color[0] == pytest.approx(0.5)
    assert verbs.check(bpy.context.scene) == []
    ops.bake()
    same(thing)
    ops.clear()
    assert thing.animation_data.action == other.animation_data.action == action
    assert (len(thing.animation_data.nla_tracks), list(thing.constraints)) == (1, [limit])
    assert looks(thing, [16]) == pytest.approx(before)
    assert census() == blocks


def test_its_rigid_body_does_not_fight(role, thing, same):
    bpy.context.view_layer.objects.active = thing
    bpy.ops.rigidbody.object_add()
    cast(thing, role)
    ops.bake()
    looks(thing, range(1, 31))
    same(thing)
    ops.clear()
    assert not thing.rigid_body.kinematic


def test_renamed_duplicated_and_deleted(role, thing, same):
    scene = bpy.context.scene
    cast(thing, role)
    ops.bake()
    thing.name = 'a "b"] \\ 葉'
    assert verbs.check(scene) == []
    copy = thing.copy()
    scene.collection.objects.link(copy)
    ops.clear()
    copy.location.x += 2
    ops.bake()
    same(thing)
    bpy.data.objects.remove(copy)
    ops.bake()
    same(thing)
    assert verbs.check(scene) == []


def test_a_cancelled_bake_changes_nothing(role, thing):
    scene = bpy.context.scene
    cast(thing, role)
    blocks, steps = census(), 0
    while True:
        work = verbs.bake(scene, [thing])
        if not all(next(work, None) is not None for _ in range(steps)):
            break
        work.close()
        assert (census(), len(scene.plausible.takes)) == (blocks, 0)
        steps = 2 * steps + 1
    assert steps > 1
    finish(verbs.bake(scene, [thing]))


def test_it_plays_and_keeps_its_take_without_the_addon(role, thing, same, tmp_path):
    cast(thing, role)
    ops.bake()
    checksum = stored_take(bpy.context.scene, thing).checksum
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "with.blend"))
    plausible.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "with.blend"), use_scripts=False)
        same(bpy.data.objects["Thing"])
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "without.blend"))
    finally:
        plausible.register()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "without.blend"))
    assert stored_take(bpy.context.scene, bpy.data.objects["Thing"]).checksum == checksum
    assert verbs.check(bpy.context.scene) == []


def test_an_override_keeps_its_settings_and_take(role, thing, same, tmp_path):
    library = str(tmp_path / "props.blend")
    bpy.data.libraries.write(library, {thing})
    start()
    with bpy.data.libraries.load(library, link=True) as (_, loaded):
        loaded.objects = ["Thing"]
    bpy.context.scene.collection.objects.link(loaded.objects[0])
    cast(loaded.objects[0].override_create(remap_local_usages=True), role)
    ops.bake()
    scene = reopen(tmp_path / "shot.blend")
    assert verbs.check(scene) == []
    same(scene.objects["Thing"])
    ops.clear()
    assert np.ptp(looks(scene.objects["Thing"], FRAMES), axis=0).max() < 1e-6


def test_its_own_preset_gives_another_object_the_same_take(role, thing, same, tmp_path):
    bpy.context.view_layer.objects.active = cast(thing, role)
    ops.save_preset(filepath=str(tmp_path / "mine.toml"))
    bpy.data.objects.remove(thing)
    thing = bpy.context.view_layer.objects.active = add_model(role)
    ops.apply_preset(name=str(tmp_path / "mine.toml"))
    assert not any(thing.plausible.body.velocity), "a throw belongs to its shot"
    thing.plausible.body.velocity = (0.5, 0, 0)
    ops.bake()
    same(thing)


def test_undo_and_redo(role, thing, same):
    cast(thing, role)
    blocks = census()
    bpy.ops.ed.undo_push(message="Cast")
    ops.bake()
    bpy.ops.ed.undo_push(message="Baked")
    bpy.ops.ed.undo()
    assert (census(), len(bpy.context.scene.plausible.takes)) == (blocks, 0)
    bpy.ops.ed.redo()
    assert verbs.check(bpy.context.scene) == []
    same(bpy.data.objects["Thing"])
    ops.clear()
    assert census() == blocks
