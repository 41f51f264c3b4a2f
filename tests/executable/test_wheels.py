"""The installed zip brings Rapier, and the add-on works without it."""

import tomllib
import zipfile

import pytest
from plausible.core.errors import PlausibleError
from plausible.plausible_addon.cli import packaging
from support.paths import ROOT

STACK_AND_CHAIN = """
import bpy, sys
scene, ops = bpy.context.scene, bpy.ops.plausible
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.mesh.primitive_plane_add()
ops.apply_preset(name="wood")
cubes, scene.frame_end = [], 24
for height in (0.05, 0.2):
    bpy.ops.mesh.primitive_cube_add(size=0.1, location=(0, 0, height))
    ops.apply_preset(name="box")
    cubes.append(bpy.context.object)
ops.bake()
scene.frame_set(24)
print("HEIGHT", round(cubes[1].matrix_world.translation.z, 2))
print("RAPIER", getattr(sys.modules.get("rapier3d"), "__file__", None))
cubes[0].select_set(True)
ops.join_as_chain()
try:
    print("JOINED", ops.bake())
except RuntimeError as error:
    print("JOINED", error)
"""


def report(blender):
    lines = blender.run("--background", "--python-expr", STACK_AND_CHAIN).splitlines()
    return dict(each.partition(" ")[::2] for each in lines)


def test_the_zip_lists_a_wheel_for_each_platform(blender):
    files = zipfile.ZipFile(next(blender.home.glob("plausible-*.zip")))
    manifest = tomllib.loads(files.read("blender_manifest.toml").decode())
    wheels = sorted(f"./{each}" for each in files.namelist() if each.endswith(".whl"))
    assert manifest["wheels"] == wheels
    assert all(sum(tag in each for each in wheels) == 1 for tag in packaging.WHEEL_HASHES)
    assert f"{packaging.RAPIER};" in (ROOT / "pyproject.toml").read_text()


@pytest.mark.usefixtures("blender")
def test_a_wheel_with_another_hash_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(packaging.WHEEL_HASHES, "win_amd64", "0" * 64)
    with pytest.raises(PlausibleError, match=r"(?s)win_amd64 cannot be fetched.*HASHES"):
        packaging.build_zip(tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_installed_zip_uses_its_own_rapier(blender):
    found = report(blender)
    assert found["RAPIER"].startswith(str(blender.home))
    assert (found["HEIGHT"], found["JOINED"]) == ("0.15", "{'FINISHED'}")


def test_without_the_wheel_a_stack_stands_and_a_joint_is_refused(bare_blender):
    found = report(bare_blender)
    assert (found["RAPIER"], found["HEIGHT"]) == ("None", "0.15")
    assert "The joint 'Link' needs Rapier, which is not installed" in found["JOINED"]
