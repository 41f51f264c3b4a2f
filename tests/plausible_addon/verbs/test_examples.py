import bpy
import numpy as np
import pytest
from plausible.plausible_addon import verbs
from plausible.plausible_addon.storage.store import stored_takes
from support.blender import bake_errors

pytestmark = pytest.mark.slow

BODIES = [
    "staircase",
    "box",
    "tiles",
    "trick_shot",
    "baseball",
    "pool_rails",
    "pool_shot",
    "bottle_flip",
    "kick",
]


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", BODIES)
def test_an_example_with_bodies_bakes_on_any_seed(scene, name, seed):
    bpy.ops.plausible.add_example(name=name)
    scene.plausible.seed = seed
    bpy.ops.plausible.bake()
    assert verbs.check(scene) == []
    for obj in stored_takes(scene):
        distance, angle = bake_errors(obj, np.arange(1, scene.frame_end, 1.37))
        assert distance < 0.001
        assert angle < 1


def ends(scene, prefix):
    """The matrices, on the first frame and the last, of the objects that are named so."""
    objects, found = [each for each in scene.objects if each.name.startswith(prefix)], []
    for frame in (scene.frame_start, scene.frame_end):
        scene.frame_set(frame)
        found.append(np.array([each.matrix_world for each in objects]))
    return found


@pytest.mark.parametrize(
    ("name", "prefix", "share"),
    [
        ("dominoes", "Domino", 1.0),
        ("wrecking_ball", "Brick", 0.25),
        ("shattering_vase", "Shard", 0.7),
    ],
)
def test_an_example_with_props_knocks_them_down(scene, name, prefix, share):
    bpy.ops.plausible.add_example(name=name)
    scene.plausible.seed = 1
    bpy.ops.plausible.bake()
    first, last = ends(scene, prefix)
    assert (last[:, 2, 3] < 0.75 * first[:, 2, 3]).mean() >= share


def test_the_ring_of_ring_toss_ends_round_its_peg(scene):
    bpy.ops.plausible.add_example(name="ring_toss")
    scene.plausible.seed = 1
    bpy.ops.plausible.bake()
    place = ends(scene, "Ring")[1][0, :3, 3]
    assert np.linalg.norm(place[:2]) < 0.06 - 0.012
    assert place[2] == pytest.approx(0.03, abs=0.001)
