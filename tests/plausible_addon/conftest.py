import bpy
import plausible
import pytest


@pytest.fixture(scope="session", autouse=True)
def addon():
    plausible.register()
    yield
    plausible.unregister()


@pytest.fixture(autouse=True)
def scene(addon):
    """An empty file. A test that opens another must go back to `bpy.context.scene`."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.frame_end = 72
    return bpy.context.scene
