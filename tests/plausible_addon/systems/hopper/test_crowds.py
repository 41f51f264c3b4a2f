"""Several hoppers in a scene, and takes from before the audit."""

import bpy
import numpy as np
import pytest
from bpy import ops
from plausible.core.geometry import shapes
from plausible.plausible_addon import verbs
from plausible.plausible_addon.storage.store import stored_take
from support.blender import add_floor, add_goal, add_mesh, key, motion_of, positions
from support.paths import FIXTURES

FRAMES = np.arange(1, 100, 0.5)


def add_hopper(name, start, mark):
    hopper = add_mesh(name, shapes.sphere(0.1, 16), (*start, 0.1), "HOPPER")
    add_goal(hopper, "REST", (*mark, 0))
    return hopper


@pytest.fixture
def first(scene):
    add_floor(200)
    scene.frame_end, scene.plausible.variability = 130, 0
    hopper = add_hopper("First", (-1, 1), (1, -1))
    ops.plausible.bake()
    return hopper


@pytest.mark.parametrize("locked", [False, True])
def test_two_keep_clear_and_a_locked_one_has_the_right_of_way(scene, first, locked):
    before, first.plausible.locked = positions(first, FRAMES), locked
    second = add_hopper("Second", (1, 1), (-1, -1))
    ops.plausible.bake()
    after = positions(first, FRAMES)
    assert not locked or after == pytest.approx(before, abs=1e-6)
    assert np.linalg.norm(positions(second, FRAMES) - after, axis=1).min() > 0.2
    assert positions(second, [130])[0] == pytest.approx((-1, -1, 0.1), abs=0.01)
    assert verbs.check(scene) == []


def test_one_far_away_leaves_its_bake_fresh(scene, first):
    add_hopper("Far", (40, 0), (41, 0))
    assert verbs.check(scene) == ["'Far' is not baked. Bake it."]


def test_two_on_one_mark_are_not_baked(first):
    second = add_hopper("Second", (1, 1), (1, -1))
    with pytest.raises(RuntimeError, match=r"'Second' sinks .* into 'First' on frame \d+"):
        ops.plausible.bake()
    assert second.animation_data is None


def test_a_pin_on_its_path_is_passed_on_its_frame(scene, first):
    bpy.context.view_layer.objects.active = first
    frame = round(1 + 24 * motion_of(first).events.times[2:4].mean())
    place = positions(first, [frame])[0] + (0.1, 0.1, 0.1)
    ops.plausible.pin(location=place, frame=frame)
    ops.plausible.bake()
    wanted = np.array([place, (1, -1, 0.1)])
    assert positions(first, [frame, 130]) == pytest.approx(wanted, abs=0.01)


def test_a_take_from_before_the_audit_is_checked_and_left_as_it_is():
    ops.wm.open_mainfile(filepath=str(FIXTURES / "0.1.0/takes.blend"))
    scene, old = bpy.context.scene, bpy.data.objects["HOPPER"]
    path = motion_of(old).positions
    sitter = add_mesh(
        "Sitter", shapes.sphere(0.05, 16), (*motion_of(old).events.points[1][:2], 0.05), "HOPPER"
    )
    sitter.plausible.hopper.count = 0
    ops.plausible.solve()
    with pytest.raises(
        RuntimeError, match=r"'HOPPER' sinks .* into 'Sitter' on frame \d+\. Press New"
    ):
        ops.plausible.bake()
    sitter.location.y += 3
    for _ in range(2):
        ops.plausible.solve()
    assert not stored_take(scene, old).take.misses
    assert stored_take(scene, old).digests.rules == 0
    assert (motion_of(old).positions == path).all()


def test_one_that_your_keys_move_before_it_starts_is_named(scene, first):
    late = add_hopper("Late", (3, 3), (3, 2))
    late.plausible.hopper.use_release_frame, late.plausible.hopper.release_frame = True, 60
    key(late, "location", {1: (0, 0, 0.1), 60: (3, 3, 0.1)})
    ops.plausible.solve()
    (note,) = stored_take(scene, first).take.notes
    assert note.startswith("'First' does not keep clear of 'Late' before frame 60")
    assert not stored_take(scene, late).take.notes
