"""Sheets among corners, posts and spikes, judged on the baked meshes against the exact solids."""

import bpy
import pytest
from plausible.core.geometry import shapes
from plausible.plausible_addon.systems.falling.examples import leaf_shape
from support.blender import add_floor, add_mesh, take_of
from support.clutter import baked_depths, drop_among, throw_past
from support.sheets import make_swarm


@pytest.mark.parametrize(
    ("name", "seed", "bends", "count", "fps"),
    [
        ("table", 2, False, 10, 24),
        ("spikes", 12, False, 1, 30),
        pytest.param("yard", 3, True, 10, 24, marks=pytest.mark.slow),
        ("table", 1, True, 1, 24),
        pytest.param("table", 1, True, 5, 24, marks=pytest.mark.slow),  # one drapes under the floor
    ],
)
def test_pages_cut_nothing(name, seed, bends, count, fps):
    solids, baked, misses = drop_among(name, seed, True, bends, count, fps)
    assert not misses
    assert baked_depths(solids, baked).max() < 0.001


def test_a_pile_does_not_rise_into_a_shelf(scene):
    scene.frame_end, shelf = 24, shapes.box((-1, -1, 0.012), (1, 1, 0.1))
    add_floor()
    add_mesh("Shelf", shelf, role="COLLIDER")
    leaf = add_mesh("Leaf", leaf_shape(0.1, 0.06), (0, 0, 1), "FALLER")
    make_swarm(leaf, 200, height=0.002)
    before = set(scene.objects)
    bpy.ops.plausible.bake()
    assert not take_of(leaf).misses
    assert baked_depths([shelf], *set(scene.objects) - before).max() < 0.001


@pytest.mark.parametrize("axis", [1, 2])
def test_a_thrown_banknote_is_stopped_by_a_wire_or_a_post_or_a_note_says_not(axis):
    throws = [throw_past(axis, seed, size=(0.066, 0.156)) for seed in range(4)]
    assert not any(take.misses for take, _ in throws)
    assert sum(bool(take.notes) for take, _ in throws) <= 1
    assert max(depths.max() for take, depths in throws if not take.notes) < 0.017


def test_a_page_that_still_gets_through_a_post_is_named_with_the_frames():
    take, depths = throw_past(2, 0, count=30)
    assert not take.misses
    assert 0 < (depths > 0.036).sum() <= 3
    assert any("A leaf of 'Page' goes through 'Rod' between frames" in e for e in take.notes)
