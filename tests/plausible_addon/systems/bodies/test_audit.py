"""Nothing impossible is baked in silence."""

from dataclasses import replace

import bpy
import pytest
from plausible.core.geometry import shapes
from plausible.core.work import finish
from plausible.plausible_addon.storage import store
from plausible.plausible_addon.verbs import live
from support.blender import add_floor, add_mesh, key, take_of
from support.mesh_check import worst_overlap
from support.paths import FIXTURES
from support.random_props import LAST_FRAME, random_scene

pytestmark = pytest.mark.slow


# The last are a lift against a thin floor, keys of a card at rest, and a card over a ramp's edge.
@pytest.mark.parametrize("seed", [*range(8), 88, 481, 546])
def test_a_random_scene_bakes_with_nothing_inside_anything(seed):
    bodies, colliders = random_scene(seed)
    bpy.ops.plausible.bake()
    share, sentence = worst_overlap(bodies, colliders, range(1, LAST_FRAME + 1))
    assert share < 1, sentence


def test_a_crushed_body_is_a_miss_with_its_frame():
    add_floor()
    bpy.context.scene.frame_end = 24
    box = add_mesh("Box", shapes.box((-0.05,) * 3, (0.05,) * 3), (0, 0, 0.05), "BODY")
    press = add_mesh("Press", shapes.box((-1, -1, 0), (1, 1, 0.2)), role="COLLIDER")
    key(press, "location", {1: (0, 0, 0.3), 11: (0, 0, 0.1), 14: (0, 0, 0.04)})
    with pytest.raises(RuntimeError, match=r"'Box' sinks .* into '(Press|Floor)' on frame 12"):
        bpy.ops.plausible.bake()
    assert box.animation_data is None
    share, _ = worst_overlap([box], [press], [14])
    assert share > 10


def test_an_impossible_take_from_before_the_audit_stays_but_says_so():
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "0.1.0-scenes/concave_body.blend"))
    scene, cup = bpy.context.scene, bpy.data.objects["Cup"]
    stored = store.stored_take(scene, cup)
    sunk = replace(stored.take.motions[0], positions=stored.take.motions[0].positions - 0.02)
    store.store(scene, [cup], replace(stored.take, motions=(sunk,)), stored.digests)
    with pytest.raises(RuntimeError, match=r"'Cup' sinks .* into 'Floor' on frame"):
        bpy.ops.plausible.bake()
    finish(live.refresh(scene))
    assert take_of(cup).motions[0] is sunk and take_of(cup).misses
    bpy.ops.plausible.solve()
    assert not take_of(cup).misses
