"""The thin Blender side: scene -> setup, take -> keyframes, and the interface."""

from types import ModuleType


def _modules() -> list[ModuleType]:
    # Imported late, so that the launcher can explain a missing bpy.
    import bpy  # noqa: F401  (mathutils and gpu exist only after this)

    from . import command, live, overrides, settings, systems
    from .ui import (
        editing,
        handle,
        impacts,
        operators,
        overlay,
        panels,
        pictures,
        surface_panel,
        takes,
    )

    interface = [pictures, operators, editing, handle, panels, takes, surface_panel, impacts]
    return [settings, *interface, systems, overlay, live, overrides, command]


def register() -> None:
    for module in _modules():
        module.register()


def unregister() -> None:
    for module in reversed(_modules()):
        module.unregister()
