"""Plausible motion in numpy alone. Nothing here knows of Blender.

The names in `__all__` are public, and stay. Every module beneath is free to change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bodies.setup import Body, BodySetup
    from .bodies.simulate import simulate
    from .bodies.solve import solve_bodies
    from .errors import PlausibleError
    from .geometry.collider import Collider
    from .goals.goal import Goal
    from .model.motion import Motion
    from .model.surface import Surface
    from .model.take import Take
    from .model.variations import Worlds
    from .work import finish

__all__ = [
    "Body", "BodySetup", "Collider", "Goal", "Motion", "PlausibleError", "Surface", "Take",
    "Worlds", "finish", "simulate", "solve_bodies",
]  # fmt: skip

_HOMES = (
    "errors", "work", "model.variations", "model.motion", "goals.goal", "model.take",
    "model.surface", "geometry.collider", "bodies.setup", "bodies.simulate", "bodies.solve",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    """On first use, so that enabling the add-on loads no solver."""
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f".{home}", __name__), name):
            return getattr(module, name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
