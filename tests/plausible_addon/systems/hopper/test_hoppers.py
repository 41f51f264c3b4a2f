import bpy
import numpy as np
import pytest
from bpy import ops
from plausible.core.geometry import shapes
from plausible.core.work import finish
from plausible.plausible_addon.scene.shot import Shot
from plausible.plausible_addon.scene.timing import read_clock
from plausible.plausible_addon.settings.presets import shipped_presets
from plausible.plausible_addon.systems.hopper.examples import EXAMPLES
from plausible.plausible_addon.ui.overlay import sketch_of
from plausible.plausible_addon.verbs.freshness import bake_is_current
from plausible.plausible_addon.verbs.solving import locked_conflicts
from support.blender import (
    add_floor,
    add_goal,
    add_mesh,
    key,
    link,
    matrices,
    motion_of,
    positions,
    take_of,
)
from support.frogs import add_pad

MARK = (1.2, -0.6, 0.0)
SECONDS = np.linspace(0, 2.9, 30)


def add_hopper(radius=0.1, offset=(0, 0, 0), location=(0, 0, 0.1)):
    vertices, triangles = shapes.sphere(radius, 16)
    return add_mesh("Hopper", (vertices + offset, triangles), location, "HOPPER")


def baked_centres(obj, mark=MARK, centre=(0, 0, 0)):
    """In metres, at the same seconds whatever the scene's clock."""
    scene = bpy.context.scene
    unit = scene.unit_settings.scale_length
    add_floor(40 / unit)
    add_goal(obj, "REST", np.divide(mark, unit), tolerance=0.01 / unit)
    ops.plausible.bake()
    return (matrices(obj, read_clock(scene).frames(SECONDS)) @ (*centre, 1))[:, :3] * unit


@pytest.fixture
def plain():
    centres = baked_centres(add_hopper())
    bpy.data.batch_remove(list(bpy.data.objects))
    return pytest.approx(centres, abs=0.002)


def test_the_role_is_all_the_set_up_that_it_needs():
    hopper = add_hopper()
    ops.plausible.bake()
    assert "level with its feet" in take_of(hopper).notes[0]
    takeoff, landing = 1 + 24 * motion_of(hopper).events.times[:2]
    frames = np.linspace(takeoff, landing, 9)
    bends = np.diff(positions(hopper, frames), 2, axis=0) * (24 / (frames[1] - frames[0])) ** 2
    assert bends == pytest.approx(np.tile((0, 0, -9.81), (7, 1)), abs=0.02)
    found = matrices(hopper, np.arange(1, 72, 0.25))
    assert np.linalg.det(found) == pytest.approx(1, abs=0.005)
    assert np.linalg.norm(found[:, :3, 2], axis=1).min() < 0.75
    corners = found @ np.array([(*each.co, 1) for each in hopper.data.vertices]).T
    assert corners[:, 2].min() == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize(("fps", "first", "unit"), [(60, 1, 1.0), (30, 1001, 1.0), (24, 1, 0.01)])
def test_the_clock_and_the_units_change_nothing(scene, plain, fps, first, unit):
    scene.render.fps, scene.unit_settings.scale_length = fps, unit
    scene.frame_end = first + 3 * fps - 1
    scene.frame_start = first
    assert baked_centres(add_hopper(0.1 / unit, location=(0, 0, 0.1 / unit))) == plain


def test_its_scale_and_its_origin_change_nothing(plain):
    hopper = add_hopper(1.0, offset=(0.5, 0, 1), location=(0.05, 0, 0))
    hopper.scale = (-0.1, 0.1, 0.1)
    assert baked_centres(hopper, centre=(0.5, 0, 1)) == plain


def test_a_model_with_y_up_hops_the_same_and_squashes_along_y(plain):
    hopper = add_hopper()
    hopper.rotation_euler.x = np.pi / 2
    assert baked_centres(hopper)[-1] == pytest.approx((1.2, -0.6, 0.1), abs=0.001)
    lengths = np.linalg.norm(matrices(hopper, range(1, 30))[:, :3, :3], axis=1)
    assert lengths.min(axis=0).argmin() == 1


def test_an_empty_hops_with_the_meshes_parented_to_it(plain):
    skin, hopper = (
        add_mesh("Skin", shapes.sphere(0.1, 16), (0, 0, 0.1)),
        link("Hopper", role="HOPPER"),
    )
    skin.parent = hopper
    assert baked_centres(hopper, centre=(0, 0, 0.1)) == plain


def test_it_is_the_animators_until_its_start_and_after_clear(scene):
    hopper = add_hopper()
    key(hopper, "location", {1: (-1, 0, 0.1), 11: (0, 0, 0.1)})
    hopper.plausible.hopper.use_release_frame, hopper.plausible.hopper.release_frame = True, 11
    baked_centres(hopper)
    wanted = np.array([(-0.5, 0, 0.1), (0, 0, 0.1), (1.2, -0.6, 0.1)])
    assert positions(hopper, [6, 11, 72]) == pytest.approx(wanted, abs=0.001)
    ops.plausible.clear()
    assert positions(hopper, [72])[0] == pytest.approx((0, 0, 0.1))


def test_a_drag_leaves_a_mark_that_follows_its_pad(scene):
    add_pad(0)
    pad = add_pad(0.9, -0.3, 0.2)
    hopper = bpy.context.view_layer.objects.active = add_hopper()
    ops.plausible.drag(location=(0.9, -0.3, 0.3))
    assert hopper.plausible.goals[0].target.parent == pad
    pad.location.y = 0.4
    ops.plausible.bake()
    assert positions(hopper, [72])[0] == pytest.approx((0.9, 0.4, 0.3), abs=0.001)
    assert len(sketch_of(hopper, take_of(hopper), [0], True).line_arrays[0]) > 100


def test_a_locked_take_warns_only_of_what_is_now_in_its_way(scene):
    hopper = add_hopper()
    before = baked_centres(hopper)
    hopper.plausible.locked = True
    assert finish(locked_conflicts(Shot(scene))) == {}
    add_mesh("Wall", shapes.box((0.6, -2, 0), (0.7, 2, 2)), role="COLLIDER")
    assert "goes through 'Wall'" in finish(locked_conflicts(Shot(scene)))[hopper]
    assert positions(hopper, 1 + 24 * SECONDS) == pytest.approx(before, abs=1e-5)


def test_a_mark_out_of_reach_is_named_and_nothing_is_baked():
    add_pad(0)
    add_pad(9)
    hopper = add_hopper()
    add_goal(hopper, "REST", (9, 0, 0)).target.name = "Far Pad"
    with pytest.raises(RuntimeError, match=r"'Hopper' misses Rest At 'Far Pad'.*Raise Strength"):
        ops.plausible.bake()
    assert hopper.animation_data is None


def test_what_cannot_hop_is_named():
    add_pad(5)
    hopper = add_hopper()
    with pytest.raises(RuntimeError, match="'Hopper' has no collider to stand on"):
        ops.plausible.bake()
    hopper.plausible.role = "NONE"
    link("Nothing", role="HOPPER")
    with pytest.raises(RuntimeError, match="'Nothing' has no shape"):
        ops.plausible.bake()


@pytest.mark.parametrize("name", [n for n, p in shipped_presets().items() if p.role == "HOPPER"])
def test_every_preset_gets_to_a_mark(scene, name):
    scene.frame_end = 150
    hopper = bpy.context.view_layer.objects.active = add_hopper()
    ops.plausible.apply_preset(name=name)
    baked_centres(hopper)
    assert positions(hopper, [150])[0] == pytest.approx((1.2, -0.6, 0.1), abs=0.001)


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.slow
def test_the_examples_meet_their_marks_on_any_seed(scene, name):
    ops.plausible.add_example(name=name)
    hopper = bpy.context.view_layer.objects.active
    for scene.plausible.seed in range(5):
        ops.plausible.solve(selected_only=True)
        assert not take_of(hopper).misses
    ops.plausible.bake(selected_only=True)
    assert bake_is_current(scene, hopper)
