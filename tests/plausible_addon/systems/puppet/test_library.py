import shutil
import warnings

import bpy
from plausible.plausible_addon.settings.presets import FOLDER
from plausible.plausible_addon.systems.puppet.library import figure_of, shipped_figure
from support.blender import link, reopen


def test_a_path_beside_the_blend_file_gives_no_warning(tmp_path):
    link("Skier", role="PUPPET")
    skier = reopen(tmp_path / "shot.blend").objects["Skier"]
    bpy.context.view_layer.objects.active = skier
    shutil.copy(FOLDER / "figures/diver.toml", tmp_path)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        skier.plausible.puppet.figure, skier.plausible.puppet.figure_file = "FILE", "//diver.toml"
        assert figure_of(skier).height == shipped_figure("DIVER").height
        bpy.ops.plausible.save_preset(filepath="//skier.toml")
    assert (tmp_path / "skier.toml").exists()
