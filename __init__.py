"""Plausible: state how a shot ends, and bake motion that could have happened.

Nothing is imported here, so that `plausible.core` works without Blender.
"""


def register() -> None:
    from . import plausible_addon

    plausible_addon.register()


def unregister() -> None:
    from . import plausible_addon

    plausible_addon.unregister()
