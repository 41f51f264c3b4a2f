"""The Blender side: scene -> setup, take -> keyframes, and the interface."""

from importlib import import_module

# In the order in which they register. They are imported late, so that the launcher can explain a
# missing bpy.
_MODULES = (
    "host.write_access", "host.workers", "settings.common", "ui.pictures", "ui.registration",
    "verbs.registry", "ui.overlay", "ui.frame_ticks", "verbs.live", "settings.overrides",
    "storage.ledger", "cli.blender_command",
)  # fmt: skip


def register() -> None:
    import bpy  # noqa: F401  (mathutils and gpu exist only after this)

    for name in _MODULES:
        import_module(f".{name}", __name__).register()


def unregister() -> None:
    for name in reversed(_MODULES):
        import_module(f".{name}", __name__).unregister()
