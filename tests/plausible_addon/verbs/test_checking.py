"""`check` fails whenever a render would not show the bake."""

import bpy
import pytest
from plausible.plausible_addon import verbs
from plausible.plausible_addon.cli.commands import main
from plausible.plausible_addon.host.versions import fcurves_of, remove_fcurves
from plausible.plausible_addon.storage import ledger
from support.bakes import bake, baked_actions, build, motion


def delete_curve(_thing):
    action = baked_actions()[0]
    remove_fcurves(action, fcurves_of(action)[:1])


def delete_keys(_thing):
    for curve in fcurves_of(baked_actions()[0]):
        curve.keyframe_points.clear()


def switch_off_modifier(thing):
    thing.modifiers[0].show_render = thing.modifiers[0].show_viewport = False


def pushed_down(thing):
    data = thing.animation_data
    data.nla_tracks.new().strips.new("Mine", 1, data.action)
    data.action = None
    return data


DAMAGE = [
    ("ball", delete_curve),
    ("ball", delete_keys),
    ("ball", lambda thing: thing.animation_data_clear()),
    ("leaf", lambda thing: bpy.data.actions.remove(thing.animation_data.action)),
    ("keyed ball", lambda thing: thing.constraints.clear()),
    ("keyed ball", lambda thing: setattr(thing.constraints[0], "enabled", False)),
    ("keyed ball", lambda thing: thing.driver_remove('constraints["Plausible"].influence')),
    ("keyed ball", lambda thing: bpy.data.batch_remove(ledger.made_objects(thing))),
    ("keyed frog", lambda thing: bpy.data.batch_remove(ledger.made_objects(thing))),
    ("character", lambda thing: setattr(thing.animation_data.nla_tracks[1], "mute", True)),
    ("character", lambda thing: setattr(thing.animation_data, "use_nla", False)),
    ("swarm", lambda thing: bpy.context.collection.objects.unlink(ledger.made_objects(thing)[0])),
    ("skier", lambda _: bpy.data.objects["Crate"].animation_data_clear()),
    ("skier", lambda thing: bpy.data.objects.remove(ledger.made_objects(thing)[1])),
    ("pond", lambda thing: thing.modifiers.clear()),
    ("pond", lambda thing: setattr(thing.modifiers[0], "show_render", False)),
    ("pond", lambda thing: setattr(thing.modifiers[0], "node_group", None)),
    ("pond", switch_off_modifier),
    ("ball", lambda thing: setattr(thing.animation_data, "action_influence", 0)),
    ("ball", lambda thing: setattr(pushed_down(thing), "use_nla", False)),
    ("ball", lambda thing: setattr(pushed_down(thing).nla_tracks.new(), "is_solo", True)),
    ("pond of shapes", lambda thing: thing.shape_key_clear()),
    ("pond of shapes", lambda thing: thing.data.shape_keys.animation_data_clear()),
]


@pytest.mark.parametrize(("name", "damage"), DAMAGE)
def test_a_damaged_bake_fails_until_it_is_baked_again(scene, name, damage):
    thing = build(name)
    bake()
    shown = [thing] if name == "ball" else None  # beside strips, a ball gets a helper
    before = motion(shown)
    damage(thing)
    thing.plausible.locked = True
    assert verbs.check(scene) == [
        "Part of the bake of 'Thing' is deleted or switched off. Unlock it, and bake again."
    ]
    thing.plausible.locked = False
    bake()
    assert verbs.check(scene) == []
    assert motion(shown) == pytest.approx(before, abs=1e-3 if shown else 1e-6)


def test_a_locked_bake_fails_in_a_rotation_mode_that_it_has_no_keys_for(scene):
    thing = build("ball")
    bake()
    thing.plausible.locked, thing.rotation_mode = True, "QUATERNION"
    assert "no longer turn it" in verbs.check(scene)[0]


@pytest.mark.parametrize("lost", ["file", "object"])
def test_a_missing_library_fails(scene, tmp_path, capsys, lost):
    library, shot = tmp_path / "props.blend", str(tmp_path / "shot.blend")
    build("ball")
    bake()
    bpy.data.libraries.write(str(library), set(scene.objects))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(library), link=True) as (_, loaded):
        loaded.objects = ["Thing"]
    bpy.context.scene.collection.objects.link(loaded.objects[0])
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    library.unlink()
    if lost == "object":
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(library))
    assert main(["check", shot]) == 1
    assert "is missing" in capsys.readouterr().out
