import bpy
import plausible
import pytest
from plausible.plausible_addon.verbs import live


@bpy.app.handlers.persistent
def free_rigid_body_worlds(*_):
    """Blender 4.2 writes to freed memory as it closes a file whose joints it has simulated, which
    can crash a test much later."""
    for each in bpy.data.scenes:
        if each.rigidbody_world is not None and each.library is None:
            with bpy.context.temp_override(scene=each):
                bpy.ops.rigidbody.world_remove()


@pytest.fixture(scope="session", autouse=True)
def addon():
    if bpy.app.version < (4, 3):  # in later ones it is this that crashes
        bpy.app.handlers.load_pre.append(free_rigid_body_worlds)
    plausible.register()
    live._LONGEST_AUTO_SOLVE = live._LONGEST_PLAYBACK = 240  # so that a slow machine passes too
    yield
    plausible.unregister()


@pytest.fixture(autouse=True)
def scene(addon):
    """An empty file. A test that opens another must go back to `bpy.context.scene`."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.frame_end = 72
    return bpy.context.scene
