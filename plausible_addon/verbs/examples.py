"""The examples of every system, by name."""

from collections.abc import Callable

from bpy.types import Scene

from ...core.errors import require
from ..building.stage import Stage
from ..settings.roles import DRIVEN_ROLES
from .registry import system_for


def examples() -> dict[str, Callable[[Stage], None]]:
    return {
        name: build for role in DRIVEN_ROLES for name, build in system_for(role).examples.items()
    }


def build_example(scene: Scene, name: str) -> None:
    key = "_".join(name.lower().replace("-", " ").split())
    require(
        key in examples(), f"There is no example '{name}'. Choose one of: {', '.join(examples())}."
    )
    examples()[key](Stage(scene, key.replace("_", " ").title()))
