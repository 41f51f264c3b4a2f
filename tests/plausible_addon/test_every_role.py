"""Scenes that break tools of this kind, for every role."""

import bpy
import numpy as np
import plausible
import pytest
from mathutils import Matrix
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.building.rigging import Bone, Part, build_rig
from plausible.plausible_addon.building.stage import Stage
from plausible.plausible_addon.store import stored_take
from support.blender import add_floor, key, link, reopen
from support.roles import MODELS, add_model, cast, gap, looks

ops = bpy.ops.plausible
FRAMES = np.array([30, 4.25, 22, 9, 15.5])  # out of order, and between frames
_plain = {}


def start():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.frame_end = 30
    return add_floor(8)


@pytest.fixture(params=MODELS)
def role(request):
    return request.param


@pytest.fixture
def same(role):
    """Checks a baked object against the plain one."""
    if role not in _plain:
        start()
        thing = cast(add_model(role), role)
        ops.bake()
        _plain[role] = looks(thing, FRAMES)
        assert gap(_plain[role][:1], _plain[role][1:2]) > 0.001

    def check(obj, frames=FRAMES, shift=(0, 0, 0), within=0.002):
        size = 0.1 if role == "WATER" else 1  # its waves are only millimetres high
        assert gap(looks(obj, frames) - shift, _plain[role]) < within * size

    return check


@pytest.fixture
def thing(role, same):
    start()
    return add_model(role)


def census():
    kinds = (
        "objects",
        "meshes",
        "actions",
        "node_groups",
        "shape_keys",
        "materials",
        "collections",
    )
    return {kind: len(getattr(bpy.data, kind)) for kind in kinds}


@pytest.mark.parametrize("scale", [(2, 0.5, 3), (-1, 1, 1)])
def test_unapplied_scale(role, thing, same, scale):
    if role == "PUPPET":  # which sets off along its own X
        scale = (scale[1], scale[0], scale[2])
    thing.data.transform(Matrix.Diagonal((*scale, 1)).inverted())
    thing.scale = scale
    cast(thing, role)
    ops.bake()
    same(thing)


def test_delta_transforms(role, thing, same):
    thing.delta_location, thing.delta_rotation_euler.z = (1, 2, 3), 0.5
    thing.location -= thing.delta_location
    thing.rotation_euler.z = -0.5
    cast(thing, role)
    ops.bake()
    same(thing)


@pytest.mark.parametrize("to_bone", [False, True])
def test_a_tiny_rotated_parent(role, thing, same, to_bone):
    bone = Bone("bone", (0, 0, 0), (0, 1, 1))
    stage = Stage.at_cursor(bpy.context.scene, "Rig")
    parent = build_rig(stage, "Parent", [bone], [Part("bone", MODELS["BODY"][0], (1, 1, 1))])
    parent.scale, parent.rotation_euler, world = (0.01,) * 3, (1, 2, 3), thing.matrix_basis.copy()
    thing.parent = parent
    if to_bone:
        thing.parent_type, thing.parent_bone = "BONE", "bone"
    bpy.context.view_layer.update()
    thing.matrix_world = world
    cast(thing, role)
    ops.bake()
    same(thing)


@pytest.mark.parametrize("mode", ["ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_the_rotation_mode_is_kept(role, thing, same, mode):
    cast(thing, role).rotation_mode = mode
    ops.bake()
    same(thing)
    assert thing.rotation_mode == mode


@pytest.mark.parametrize(("first", "fps", "time_scale"), [(1001, 24, 1), (1, 48, 1), (1, 24, 0.5)])
def test_the_clock_changes_no_second(role, thing, same, first, fps, time_scale):
    scene, rate = bpy.context.scene, round(fps / 24 / time_scale)
    if role == "WATER" and rate > 1:
        pytest.skip("its steps fit the frames, so the ponds' own test allows for that")
    scene.frame_end, scene.frame_start = first + 29 * rate, first
    scene.render.fps, scene.plausible.time_scale = fps, time_scale
    cast(thing, role)
    ops.bake()
    same(thing, first + (FRAMES - 1) * rate)


def test_a_set_far_from_the_origin(role, thing, same):
    for each in bpy.context.scene.objects:
        each.location.x += 5000
    cast(thing, role)
    ops.bake()
    same(thing, shift=(5000, 0, 0), within=0.003)


def test_centimetre_units(role, thing, same):
    bpy.context.scene.unit_settings.scale_length = 0.01
    for each in bpy.context.scene.objects:
        each.location *= 100
        each.data.transform(Matrix.Scale(100, 4))
    cast(thing, role)
    ops.bake()
    same(thing)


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


def test_a_moved_collider_makes_it_stale_unless_it_is_locked(role, thing, same):
    scene = bpy.context.scene
    cast(thing, role)
    ops.bake()
    scene.objects["Floor"].location.z = -0.01
    assert "stale" in verbs.check(scene)[0]
    thing.plausible.locked = True
    ops.new_take()
    ops.bake()
    same(thing)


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


def test_one_bake_does_every_role_at_once():
    start()
    for index, role in enumerate(MODELS):
        cast(add_model(role, role), role).location.x = 1.2 * index - 3
    ops.bake()
    assert verbs.check(bpy.context.scene) == []
    for role in MODELS:
        first, last = looks(bpy.data.objects[role], [1, 30])
        assert np.abs(first - last).max() > 0.001


def test_its_own_preset_gives_another_object_the_same_take(role, thing, same, tmp_path):
    bpy.context.view_layer.objects.active = cast(thing, role)
    ops.save_preset(filepath=str(tmp_path / "mine.toml"))
    bpy.data.objects.remove(thing)
    thing = bpy.context.view_layer.objects.active = add_model(role)
    ops.apply_preset(name=str(tmp_path / "mine.toml"))
    ops.bake()
    same(thing)
