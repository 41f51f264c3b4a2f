"""Old scripts keep working, and old files open whole. See `tests/fixtures/record.py`."""

import json
import re

import bpy
import numpy as np
import pytest
from plausible.core.files.text import read_toml
from plausible.plausible_addon import verbs
from support.blender import motion_of
from support.paths import FIXTURES
from support.roles import add_model, fingerprint
from support.surface import public_names

RELEASES = sorted(each.parent for each in FIXTURES.glob("*/takes.blend"))
SCENES = sorted(FIXTURES.glob("*-scenes/*.blend"))


def test_no_public_name_disappears_and_each_new_one_is_recorded():
    recorded, found = set((FIXTURES / "surface.txt").read_text().splitlines()), set(public_names())
    assert not recorded - found
    assert not found - recorded


@pytest.fixture(params=RELEASES, ids=lambda each: each.name)
def release(request):
    bpy.ops.wm.open_mainfile(filepath=str(request.param / "takes.blend"))
    return request.param


def assert_fresh_and_bakes_again_unchanged(expected):
    for _ in range(2):
        assert verbs.check(bpy.context.scene) == []
        for name, (checksum, vertices) in expected.items():
            found = fingerprint(bpy.data.objects[name])
            assert found[0] == checksum
            assert np.array(found[1]) == pytest.approx(np.array(vertices), abs=1e-3)
        bpy.ops.plausible.bake(allow_miss=True)


def test_stored_takes_open_fresh_and_bake_again_unchanged(release):
    assert_fresh_and_bakes_again_unchanged(json.loads((release / "takes.json").read_text()))


@pytest.mark.parametrize("path", SCENES, ids=lambda each: f"{each.parent.name}/{each.stem}")
def test_scenes_that_are_now_read_otherwise_keep_their_takes(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    expected = json.loads(path.with_name("takes.json").read_text())
    assert_fresh_and_bakes_again_unchanged(expected[path.stem])


def test_a_stored_miss_is_still_reported():
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "0.1.0-scenes/missed_goal.blend"))
    with pytest.raises(RuntimeError, match="misses Rest At 'Mark': it never comes to rest"):
        bpy.ops.plausible.bake()


def holds(found, wanted):
    if isinstance(wanted, dict):
        return all(holds(found[key], value) for key, value in wanted.items())
    return found == wanted


def test_saved_presets_and_chains_lose_nothing(release, tmp_path):
    for path in release.glob("*.toml"):
        bpy.context.view_layer.objects.active = add_model("BODY")
        bpy.ops.plausible.load_preset(filepath=str(path))
        bpy.ops.plausible.save_preset(filepath=str(tmp_path / path.name))
        assert holds(read_toml(tmp_path / path.name), read_toml(path))


def test_a_saved_stunt_and_figure_give_the_stored_run(release):
    puppet = bpy.context.view_layer.objects.active = bpy.data.objects["PUPPET"]
    stored, own = motion_of(puppet), puppet.plausible.puppet
    own.figure, own.figure_file, own.run = "FILE", str(release / "stunts/figure.toml"), None
    bpy.ops.plausible.load_stunt(filepath=str(release / "stunts/stunt.toml"))
    bpy.ops.plausible.solve()
    assert motion_of(puppet).positions == pytest.approx(stored.positions, abs=0.005)


def test_saved_tilts_load(release):
    floor = bpy.context.view_layer.objects.active = bpy.data.objects["Floor"]
    bpy.ops.plausible.load_tilts(filepath=str(release / "tilts.csv"))
    assert floor.plausible.surface.max_tilt == pytest.approx(np.radians(4))


def test_the_manuals_script_for_the_core_runs():
    manual = (FIXTURES.parents[1] / "docs/scripting.md").read_text()
    names = {}
    exec(re.findall(r"```python\n(from plausible.*?)```", manual, re.DOTALL)[0], names)
    assert names["ends"].shape == (1000, 1, 3)
    assert not names["take"].misses
