"""Where Blender evaluates a scene, and when its frame must be left alone."""

from typing import Any

import bpy
from bpy.types import Scene

from ...core.errors import require

_JOBS = ("RENDER", "OBJECT_BAKE", "COMPOSITE")


def layer_of(scene: Scene) -> Any:
    """The view layer that the animator works in, or the first if the scene is not in view."""
    return bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]


def depsgraph_of(scene: Scene) -> Any:
    if scene == bpy.context.scene:
        return bpy.context.evaluated_depsgraph_get()
    layer_of(scene).update()
    return layer_of(scene).depsgraph


def is_blender_busy() -> bool:
    """Whether a render, a bake or an export is stepping through the frames in the background."""
    manager: Any = bpy.context.window_manager
    running = [each.bl_idname for window in manager.windows for each in window.modal_operators]
    return (
        any(map(bpy.app.is_job_running, _JOBS))  # type: ignore[arg-type]
        or manager.is_interface_locked  # by exporters, and by the bakes of simulations
        or "RENDER_OT_opengl" in running
    )


def require_idle_blender() -> None:
    require(
        not is_blender_busy(),
        "Blender is rendering, baking or exporting. Wait until that ends, or stop it.",
    )
