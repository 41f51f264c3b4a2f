"""Files with random damage: each reads, or gets the project's own error and changes nothing."""

import bpy
import numpy as np
import pytest
from plausible.core.errors import PlausibleError
from plausible.core.files.angles import read_angles
from plausible.core.model.take import Take
from plausible.plausible_addon.settings import presets
from support.blender import link, take_of
from support.paths import FIXTURES

RELEASE = FIXTURES / "0.1.0"
SCRAPS = [
    b"nan", b"inf", b"-1", b"1e999", b"9" * 30, b'"x"', b"[]", b"[[1]]", b"{}", b"{a=1}", b"true",
    b"1979-05-27", b"0", b"\xff", b"\0", b"\n", b'"\\u0000"', b"__import__('os')",
]  # fmt: skip


def damaged(data, seed, count=150):
    random = np.random.default_rng(seed)
    for _ in range(count):
        lines, scrap = data.split(b"\n"), SCRAPS[random.integers(len(SCRAPS))]
        row, cut = random.integers(len(lines)), random.integers(len(data))
        key = lines[row].partition(b"=")[0].strip(b"[]")
        lines[row] = key + b"=" + scrap
        yield (b"\n".join(lines), data[:cut] + scrap + data[cut + 2 :], data[:cut])[
            random.choice([0, 0, 0, 1, 2])
        ]


@pytest.mark.parametrize("source", sorted(RELEASE.glob("*.toml")), ids=lambda each: each.stem)
def test_presets(source, tmp_path):
    bpy.data.actions.new("Pose")
    path, outcomes = tmp_path / "mine.toml", set()
    for data in damaged(source.read_bytes(), 1):
        path.write_bytes(data)
        obj, message = link("Thing"), ""
        try:
            presets.apply_preset(obj, presets.read_preset(path))
        except PlausibleError as error:
            message = str(error)
        assert not message or ("mine.toml" in message and obj.plausible.role == "NONE")
        outcomes.add(bool(message))
    assert outcomes == {True, False}


def test_tilts(tmp_path):
    path = tmp_path / "tilts.csv"
    for data in damaged((RELEASE / "tilts.csv").read_bytes(), 2):
        path.write_bytes(data)
        try:
            assert np.isfinite(read_angles(path)).all()
        except PlausibleError as error:
            assert "tilts.csv" in str(error)


def test_takes():
    bpy.ops.wm.open_mainfile(filepath=str(RELEASE / "takes.blend"))
    take = take_of(bpy.data.objects["BODY"])
    for data in damaged(take.to_bytes(), 3):
        try:
            assert np.array_equal(Take.from_bytes(data).motions[0].times, take.motions[0].times)
        except PlausibleError as error:
            assert "damaged" in str(error)


def test_a_saved_preset_is_found_by_name_outside_the_addon(tmp_path, monkeypatch):
    assert not presets.user_folder().is_relative_to(presets.FOLDER.parent)
    monkeypatch.setattr(presets, "user_folder", lambda: tmp_path)
    obj = bpy.context.view_layer.objects.active = link("Thing", role="COLLIDER")
    obj.plausible.surface.friction = 0.125
    bpy.ops.plausible.save_preset(filepath=str(tmp_path / "Wet Ice"))
    other = bpy.context.view_layer.objects.active = link("Other")
    bpy.ops.plausible.apply_preset(name="wet ice")
    assert (other.plausible.role, other.plausible.surface.friction) == ("COLLIDER", 0.125)
