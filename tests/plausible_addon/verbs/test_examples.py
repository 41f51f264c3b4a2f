import bpy
import numpy as np
import pytest
from plausible.plausible_addon import verbs
from plausible.plausible_addon.storage.store import stored_takes
from support.blender import bake_errors

BODIES = [
    "staircase",
    "box",
    "tiles",
    "trick_shot",
    "baseball",
    "pool_rails",
    "pool_shot",
    "bottle_flip",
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
