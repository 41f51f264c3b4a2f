import bpy
import numpy as np
import pytest
from plausible.plausible_addon.host.versions import assigned_fcurves
from plausible.plausible_addon.scene.keyed import is_plainly_keyed, keyed_matrices
from support.blender import key, link, matrices


def keyed(mode="XYZ"):
    obj = link("Paddle", location=(1, 2, 3))
    obj.rotation_mode, obj.scale = mode, (1.3, -0.7, 2)
    key(obj, "location", {1: (0, 0, 0), 9: (1.1, 2, -3), 20: (4, 0, 1)}, "BEZIER")
    key(obj, "rotation_euler", {4: (0, 0.3, 0), 15: (5, -2, 1)}, "ELASTIC")
    assigned_fcurves(obj)[0].modifiers.new("NOISE")
    return obj


@pytest.mark.parametrize("mode", ["XYZ", "ZXY"])
def test_keys_give_what_playing_gives_to_the_last_bit(mode):
    obj, frames = keyed(mode), np.arange(-4, 50) / 2
    assert is_plainly_keyed(bpy.context.scene, obj)
    assert np.array_equal(keyed_matrices(obj, frames), matrices(obj, frames))


@pytest.mark.parametrize(
    "change",
    [
        lambda obj: setattr(obj, "parent", link("Parent")),
        lambda obj: setattr(obj, "delta_location", (1, 0, 0)),
        lambda obj: setattr(obj, "rotation_mode", "QUATERNION"),
        lambda obj: setattr(assigned_fcurves(obj)[1], "mute", True),
        lambda obj: setattr(bpy.context.scene.render, "frame_map_new", 50),
        lambda obj: obj.constraints.new("LIMIT_LOCATION"),
        lambda obj: obj.driver_add("scale", 0),
        lambda obj: obj.animation_data.nla_tracks.new(),
    ],
)
def test_whatever_else_moves_it_is_played(change):
    obj = keyed()
    change(obj)
    assert not is_plainly_keyed(bpy.context.scene, obj)
