"""The examples of every system, by name."""

from collections.abc import Callable

from bpy.types import Scene

from ...core.errors import require
from ..building.stage import Stage
from ..settings.roles import DRIVEN_ROLES
from .registry import system_for


def examples() -> dict[str, Callable[[Stage], None]]:
    return dict(each for role in DRIVEN_ROLES for each in system_for(role).examples.items())


def build_example(scene: Scene, name: str) -> None:
    key, known = "_".join(name.lower().replace("-", " ").split()), examples()
    require(key in known, f"There is no example '{name}'. Choose one of: {', '.join(known)}.")
    known[key](Stage(scene, key.replace("_", " ").title()))
