import subprocess
import sys
import zipfile

import bpy
import plausible
import pytest
from plausible.core.falling import database
from plausible.plausible_addon.cli import commands
from plausible.plausible_addon.cli.packaging import build_zip
from support.blender import add_ball, add_floor, add_goal, positions


def run(*arguments):
    return commands.main([str(each) for each in arguments])


def test_demo_writes_a_baked_file_and_a_picture(tmp_path):
    assert run("demo", "-o", tmp_path, "--width", 96) == 0
    assert (tmp_path / "staircase.png").stat().st_size > 2000
    assert run("check", tmp_path / "staircase.blend") == 0
    end = positions(bpy.data.objects["Ball"], [bpy.context.scene.frame_end])[0]
    assert end - bpy.data.objects["Cup"].location == pytest.approx((0, 0, 0.03), abs=0.03)


def test_bake_and_check(tmp_path, capsys):
    add_floor()
    add_ball()
    shot, out = tmp_path / "shot.blend", tmp_path / "out.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(shot))
    assert (run("check", shot), run("bake", shot, "-o", out), run("check", out)) == (1, 0, 0)
    bpy.context.scene.plausible.variability = 0
    add_goal(bpy.data.objects["Ball"], "REST", (9, 9, 0))
    bpy.ops.wm.save_as_mainfile(filepath=str(shot))
    assert run("bake", shot, "-o", tmp_path / "missed.blend") == 1
    assert "'Ball' misses" in capsys.readouterr().err
    assert not (tmp_path / "missed.blend").exists()


def test_bad_arguments_get_sentences(tmp_path, capsys):
    (tmp_path / "junk.blend").write_text("junk")
    for arguments in [
        ("check", tmp_path / "none.blend"),
        ("check", tmp_path / "junk.blend"),
        ("check", tmp_path / f"{'a' * 300}.blend"),
        ("demo", "none"),
        ("demo", "-o", tmp_path, "--width", 10**12),
        ("build", "-o", tmp_path / "junk.blend/dist"),
    ]:
        assert run(*arguments) == 1
        assert capsys.readouterr().err.startswith("plausible: ")


@pytest.mark.slow
def test_the_trajectories_go_to_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shipped = database.PATH.stat().st_mtime_ns
    assert run("trajectories") == 0
    assert (tmp_path / "trajectories.npz").stat().st_size > 1000
    assert database.PATH.stat().st_mtime_ns == shipped


@pytest.mark.skipif(
    "site-packages" in plausible.__file__, reason="the zip is built from a checkout"
)
def test_the_zip_holds_the_product_alone(tmp_path):
    names = zipfile.ZipFile(build_zip(tmp_path, with_wheels=False)).namelist()
    assert {name.split("/")[0] for name in names} == {
        "LICENSE", "README.md", "__init__.py", "blender_manifest.toml", "core",
        "plausible_addon", "presets",
    }  # fmt: skip


def test_the_core_imports_without_blender():
    code = (
        "import sys, pkgutil, importlib, plausible.core as core\n"
        "for each in pkgutil.walk_packages(core.__path__, 'plausible.core.'):\n"
        "    importlib.import_module(each.name)\n"
        "sys.exit('bpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_enabling_loads_no_system():
    script = "import os, sys, plausible; plausible.register()"
    script += "; print(*sys.modules, flush=True); os._exit(0)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split()
    assert "plausible.plausible_addon.systems.bodies.registration" in loaded
    heavy = ("system", "simulate", "simulation", "solving", "solver", "cone_search", "flock")
    own = [
        e for e in loaded if e.startswith(("plausible.core.", "plausible.plausible_addon.systems."))
    ]
    assert [each for each in own if each.endswith(heavy)] == []


def test_disabling_leaves_nothing_behind():
    plausible.unregister()
    try:
        lists = [each for each in bpy.app.handlers if isinstance(each, list)]
        assert not [h for each in lists for h in each if h.__module__.startswith("plausible")]
        assert not [name for name in dir(bpy.types) if name.startswith("PLAUSIBLE")]
    finally:
        plausible.register()
