"""Sheets among corners, posts and spikes, judged on the baked meshes against the exact solids."""

import bpy
import pytest
from plausible.core.geometry import shapes
from plausible.plausible_addon.systems.falling.examples import leaf_shape
from support.blender import add_floor, add_mesh, take_of
from support.clutter import baked_depths, drop_among
from support.sheets import make_swarm


@pytest.mark.parametrize(
    ("name", "seed", "bends", "count", "fps"),
    [
        ("table", 2, False, 10, 24),
        ("spikes", 12, False, 1, 30),
        pytest.param("yard", 3, True, 10, 24, marks=pytest.mark.slow),
        ("table", 1, True, 1, 24),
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
