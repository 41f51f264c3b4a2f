"""The table of systems. Adding one takes a folder here, a folder in core/ and a line below."""

from importlib import import_module
from pathlib import Path
from typing import Any

from . import props
from .props import settings_of
from .settings import ObjectSettings
from .system import System

# Each folder's `system.py` defines SYSTEM.
_FOLDERS = ("bodies", "falling", "poses", "hopper", "water", "puppet")

SYSTEMS: dict[str, System[Any]] = {}


def system_of(obj: Any) -> System[Any] | None:
    return SYSTEMS.get(settings_of(obj).role) if obj is not None else None


def register() -> None:
    for folder in _FOLDERS:
        if not (Path(__file__).parent / folder / "system.py").exists():
            continue
        system = import_module(f".{folder}.system", __package__).SYSTEM
        SYSTEMS[system.role] = system
        props.register_classes(system.classes)
        for key, settings in system.settings.items():
            setattr(ObjectSettings, key, props.group(settings))


def unregister() -> None:
    while SYSTEMS:
        _, system = SYSTEMS.popitem()
        for key in system.settings:
            delattr(ObjectSettings, key)
        props.unregister_classes(system.classes)
