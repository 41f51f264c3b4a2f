"""The table of systems. Adding one takes a folder here, a folder in core/ and a line below."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import props
from .props import settings_of
from .settings import ObjectSettings

if TYPE_CHECKING:
    from .system import System

# A folder's `registration.py` is loaded with the add-on, so it must import no solver. It has
# CLASSES, to register in order, and SETTINGS, of which each is `Object.plausible.<key>`.
# Its `system.py` has SYSTEM, and is loaded once its role is first used.
FOLDERS = {
    "BODY": "bodies",
    "FALLER": "falling",
    "CHARACTER": "poses",
    "HOPPER": "hopper",
    "WATER": "water",
    "PUPPET": "puppet",
}


def system_for(role: str) -> "System[Any]":
    return import_module(f".{FOLDERS[role]}.system", __package__).SYSTEM


def system_of(obj: Any) -> "System[Any] | None":
    role = None if obj is None else settings_of(obj).role
    return system_for(role) if role in FOLDERS else None


def settings_groups(role: str) -> list[str]:
    return list(_registration(role).SETTINGS) if role in FOLDERS else []


def register() -> None:
    for each in map(_registration, FOLDERS):
        props.register_classes(each.CLASSES)
        for key, settings in each.SETTINGS.items():
            setattr(ObjectSettings, key, props.group(settings))


def unregister() -> None:
    for each in map(_registration, reversed(FOLDERS)):
        for key in each.SETTINGS:
            delattr(ObjectSettings, key)
        props.unregister_classes(each.CLASSES)


def _registration(role: str) -> Any:
    return import_module(f".{FOLDERS[role]}.registration", __package__)
