"""A bake follows its object as it is now: placed otherwise, duplicated, appended or locked."""

import bpy
import numpy as np
import pytest
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.storage import ledger
from support import bakes
from support.bakes import ask_for_another_take, bake, build, clear, motion
from support.blender import add_ball, link, positions


def scale(obj):
    obj.scale *= 1.5


def apply_scale(obj):
    bpy.context.view_layer.update()
    with bpy.context.temp_override(selected_editable_objects=[obj], active_object=obj):
        bpy.ops.object.transform_apply(location=False, rotation=False, scale=True)


def parent(obj):
    obj.parent = link("Carrier", location=(0.3, 0.2, 0))


def change_mode(obj):
    obj.rotation_mode = "QUATERNION"


@pytest.mark.parametrize("change", [scale, apply_scale, parent, change_mode])
@pytest.mark.parametrize("name", ["ball", "keyed ball", "leaf", "character", "hopper", "pond"])
def test_a_change_after_a_bake_is_as_good_as_one_before(name, change):
    results = []
    for is_baked in (False, True):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        thing = build(name)
        thing.rotation_euler.z, thing.scale = 0.4, (0.8, 0.8, 0.8)
        if is_baked:
            bake()
            bpy.context.scene.frame_set(1 if change == apply_scale else 6)
        change(thing)
        if is_baked:
            assert not ledger.fits_placement(thing)
        if is_baked and name != "hopper":  # whose keyed scale is lost if the shot plays
            assert "is stale" in verbs.check(bpy.context.scene)[0]
        bake()
        assert verbs.check(bpy.context.scene) == []
        baked = motion([thing])
        clear()
        results.append(np.concatenate([baked, motion([thing])]))
    assert results[1] == pytest.approx(results[0], abs=2e-3)


def duplicate(obj):
    for each in bpy.context.scene.objects:
        each.select_set(each == obj)
    bpy.ops.object.duplicate()
    return bpy.context.selected_objects[0]


def test_clearing_or_deleting_a_duplicate_leaves_the_original(thing, scene):
    bake()
    objects, actions = list(scene.objects), len(bpy.data.actions)
    before = motion(objects)
    linked = thing.copy()
    scene.collection.objects.link(linked)
    copies = [linked, duplicate(thing)]
    assert verbs.clear(scene, copies) == []
    assert (motion(objects) == before).all()
    assert np.ptp([motion(copies, [each])[-3:] for each in (1, 8)], axis=0).max() < 1e-6
    bpy.data.batch_remove(copies)
    assert verbs.check(scene) == []
    clear()
    assert not bakes.marked()
    assert len([each for each in bpy.data.actions if each.users]) <= actions


def test_a_locked_duplicate_stays_when_the_original_is_baked_again(thing, scene):
    bake()
    copy = duplicate(thing)
    copy.plausible.locked, copy.plausible.collides = True, False
    before, made = motion([copy]), ledger.made_objects(thing)
    ask_for_another_take()
    bake()
    assert motion([copy]) == pytest.approx(before, abs=1e-6)
    assert bakes.condition(thing) == (False, False)
    if thing.plausible.role in ("WATER", "PUPPET"):  # nothing follows what those make
        assert made[0] in ledger.made_objects(thing)
    copy.plausible.locked = False
    clear()
    assert not bakes.marked()


def test_a_lock_holds_in_another_scene_and_another_file(thing, scene, tmp_path):
    bake()
    thing.plausible.locked = True
    before, names = motion([thing]), [each.name for each in scene.objects]
    other = bpy.data.scenes.new("Other")
    other.frame_end, other.plausible.seed = 5, 7
    for each in scene.objects:
        other.collection.objects.link(each)
    finish(verbs.bake(other, other.objects))
    verbs.clear(other, [thing])
    assert (motion([thing]) == before).all()
    bpy.data.libraries.write(str(tmp_path / "shot.blend"), set(scene.objects))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "shot.blend")) as (_, loaded):
        loaded.objects = names
    for each in loaded.objects:
        bpy.context.scene.collection.objects.link(each)
    ask_for_another_take()
    bake()
    assert motion([bpy.data.objects["Thing"]]) == pytest.approx(before, abs=1e-6)
    assert verbs.check(bpy.context.scene) == []


def test_a_take_that_is_locked_in_one_scene_is_baked_as_it_is_in_another(scene):
    thing = build("leaf")
    bake()
    before = motion([thing])
    clear()
    thing.plausible.locked = True
    other = bpy.data.scenes.new("Other")
    other.frame_end, other.plausible.seed = scene.frame_end, 7
    other.collection.objects.link(thing)
    finish(verbs.bake(other, [thing]))
    assert motion([thing]) == pytest.approx(before, abs=1e-6)


def test_a_locked_body_without_its_take_is_still_hit(scene):
    thing = build("ball")
    thing.location.z, thing.plausible.body.velocity, thing.plausible.body.spin = (
        0.05,
        [0] * 3,
        [0] * 3,
    )
    bake()
    thing.plausible.locked = True
    scene.plausible.takes.clear()
    other = add_ball("Other", location=(0, 0, 0.25), velocity=(0, 0, 0))
    bake()
    assert positions(other, np.arange(1, 7, 0.25))[:, 2].min() > 0.14
