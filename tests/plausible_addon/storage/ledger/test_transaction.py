"""A bake happens whole or not at all, in place, and only where something has changed."""

import bpy
import pytest
from plausible.plausible_addon import verbs
from plausible.plausible_addon.baking import fcurves
from plausible.plausible_addon.storage import ledger
from plausible.plausible_addon.storage.store import stored_take
from plausible.plausible_addon.verbs import keying
from support import bakes
from support.bakes import ask_for_another_take, bake, baking, clear, contents, motion
from support.blender import add_ball, link


def state(thing):
    stored = stored_take(bpy.context.scene, thing)
    return contents(), stored and stored.checksum, motion().round(6).tolist()


def fail_on_curve(monkeypatch, number):
    """Returns the list of the curves that have been started."""
    started, new_fcurve = [], fcurves.new_fcurve

    def failing(*arguments):
        started.append(arguments)
        if len(started) == number:
            raise MemoryError
        return new_fcurve(*arguments)

    monkeypatch.setattr(fcurves, "new_fcurve", failing)
    return started


def stop_after_writing():
    """Stops a bake on its very last step."""
    work = baking()
    while next(work) < 1.0:
        pass
    work.close()


def test_a_bake_that_is_stopped_or_fails_leaves_what_was_there(thing, monkeypatch):
    before = state(thing)
    stop_after_writing()
    assert state(thing) == before
    bake()
    ask_for_another_take()
    before = state(thing)
    stop_after_writing()
    assert state(thing) == before
    if bakes.baked_actions():
        fail_on_curve(monkeypatch, 2)
        with pytest.raises(MemoryError):
            bake()
        assert state(thing) == before


def test_esc_is_heard_on_every_step_of_the_writing(scene):
    thing = bakes.build("keyed ball")
    add_ball("Other", location=(1, 1, 0.2))
    bake()
    thing.keyframe_insert("hide_render")
    ask_for_another_take()
    verbs.solve(scene, [thing])
    before, seen = state(thing), set()
    for steps in range(100):
        work = baking()
        while next(work) < 0.9:
            pass
        if not all(next(work, None) is not None for _ in range(steps)):
            break
        seen.add(len(thing.plausible.ledger))
        work.close()
        assert state(thing) == before
    assert 0 in seen
    assert steps > 8


def test_another_take_is_baked_in_place_and_plays_as_a_first_bake_does(thing, scene):
    before = contents()
    bake()
    made = [each for each in ledger.made_objects(thing) if each.users_collection]
    group, look = bpy.data.collections.new("Group"), bpy.data.materials.new("Look")
    scene.collection.children.link(group)
    camera, hats = link("Camera"), [link("Hat") for _ in made]
    for each, hat in zip(made, hats, strict=True):
        group.objects.link(each)
        each.constraints.new("LIMIT_SCALE")
        hat.parent = camera.constraints.new("CHILD_OF").target = each
        if each.type == "MESH" and each.data != thing.data:
            each.data.materials.clear()
            each.data.materials.append(look)
    dressed = [e for e in made if look in [slot.material for slot in e.material_slots]]
    ask_for_another_take()
    assert bake() == bake()
    assert verbs.check(scene) == []
    assert [each.parent for each in hats] == [each.target for each in camera.constraints] == made
    assert list(group.objects) == made
    assert all(each.constraints[0].type == "LIMIT_SCALE" for each in made)
    assert all(each.material_slots[0].material == look for each in dressed)
    bpy.data.batch_remove([camera, group, *hats])
    again = motion()
    clear()
    bake()
    assert motion() == pytest.approx(again, abs=1e-5)
    clear()
    bpy.data.materials.remove(look)
    assert contents() == before


def test_what_has_not_changed_is_not_written_again(thing, monkeypatch):
    bake()
    monkeypatch.setattr(keying, "write_unsealed", None)
    bake()


def test_only_the_body_that_changed_is_written_again(monkeypatch):
    thing = bakes.build("ball")
    other = add_ball("Other", location=(3, 3, 0.2))
    bake()
    action, started = thing.animation_data.action, fail_on_curve(monkeypatch, 0)
    thing.plausible.body.spin = (-1, -2, -3)
    bake()
    assert {each[0] for each in started} == {thing}
    assert thing.animation_data.action == action
    assert ledger.is_baked(other)


def test_clear_keeps_the_children_contents_and_materials_of_what_it_deletes(scene):
    thing = bakes.build("skier")
    bake()
    rig, skin = ledger.made_objects(thing)[:2]
    hat, look = link("Hat", location=(0, 0, 2)), bpy.data.materials.new("Look")
    hat.parent, skin.data.materials[0] = rig, look
    rig.users_collection[0].objects.link(hat)
    scene.collection.objects.unlink(hat)
    before = motion([hat], [1])
    assert clear() == ["'Hat' stays where it is, but its parent 'Thing Figure' is gone."]
    assert "Hat" in scene.objects
    assert motion([hat], [1]) == pytest.approx(before, abs=1e-6)
    assert look.use_fake_user
    assert not bakes.marked()


def test_another_figure_takes_the_place_of_the_last(scene):
    thing = bakes.build("skier")
    bake()
    rig = ledger.made_objects(thing)[0]
    hat, bones = link("Hat"), set(rig.pose.bones.keys())
    hat.parent = rig
    thing.plausible.puppet.figure = "DIVER"
    before = contents()
    stop_after_writing()
    assert contents() == before
    bake()
    assert hat.parent == rig
    assert set(rig.pose.bones.keys()) < bones
    assert (len(bpy.data.armatures), verbs.check(scene)) == (1, [])
    clear()
    assert not bakes.marked()
