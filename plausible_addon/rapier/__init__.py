"""The second engine for bodies, on Rapier. It imports the core, and never bpy.

Only the modules beneath import `rapier3d`, so this one loads without the wheel.
"""

from importlib.util import find_spec

from ...core.bodies.engine import EngineFactory


def engine_factory() -> EngineFactory | None:
    """Returns None where Rapier's wheel is not installed."""
    if find_spec("rapier3d") is None:
        return None
    from .engine import RapierEngine

    return RapierEngine
