import socket
from importlib.util import find_spec

import bpy
import pytest
from plausible.plausible_addon.cli import commands
from plausible.plausible_addon.workers import cluster
from support.blender import add_floor, add_goal, add_mesh, take_of
from support.sets import shapes

pytestmark = pytest.mark.slow

needs_dask = pytest.mark.skipif(
    not find_spec("distributed"), reason="the cluster extra is not installed"
)


@pytest.fixture
def bake(tmp_path):
    add_floor()
    cube = add_mesh("Cube", shapes.box((-0.05,) * 3, (0.05,) * 3), (0, 0, 0.2), "BODY")
    cube.plausible.body.spin_spread, cube.plausible.surface.restitution = 20, 0.2
    add_goal(cube, "FACE_UP", axis=(0, 0, -1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    arguments = ["bake", str(tmp_path / "shot.blend"), "-o", str(tmp_path / "out.blend")]
    return lambda *flags: commands.main([*arguments, *flags])


def baked():
    return take_of(bpy.data.objects["Cube"]).to_bytes()


@needs_dask
def test_a_cluster_and_two_jobs_give_the_take_of_one(bake):
    from distributed import LocalCluster, get_task_stream

    assert bake("--jobs", "1") == 0
    expected = baked()
    assert (bake("--jobs", "2"), baked()) == (0, expected)
    local = LocalCluster(
        1, 1, host="127.0.0.1", protocol="tcp", processes=False, dashboard_address=None
    )
    with local, local.get_client() as client, get_task_stream(client) as tasks:
        assert (bake("--cluster", local.scheduler_address), baked()) == (0, expected)
    assert any(each["key"].startswith("call") for each in tasks.data)


@needs_dask
def test_a_cluster_that_cannot_be_reached_gets_a_sentence(bake, capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "_TIMEOUT", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{silent.getsockname()[1]}", "nonsense://"):
            assert bake("--cluster", address) == 1
            assert f"scheduler at '{address}' cannot be reached" in capsys.readouterr().err
    assert not (tmp_path / "out.blend").exists()


def test_a_negative_number_of_jobs_is_refused(bake, capsys):
    assert bake("--jobs", "-1") == 1
    assert "must be 0 or more" in capsys.readouterr().err
