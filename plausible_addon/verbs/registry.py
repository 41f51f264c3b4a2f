"""Loads each role's system from the folder that the table of roles names.

A folder's `registration.py` is loaded with the add-on, so it must import no solver. It has CLASSES,
to register in order, and SETTINGS, of which each is `Object.plausible.<key>`. Its `system.py` has
SYSTEM, and is loaded once its role is first used.
"""

from importlib import import_module
from typing import Any

from ..host import props
from ..host.props import settings_of
from ..settings.common import ObjectSettings
from ..settings.roles import DRIVEN_ROLES, ROLES, is_driven
from .system import System


def system_for(role: str) -> System[Any]:
    return _load(role, "system").SYSTEM


def driving_system(obj: Any) -> System[Any]:
    """The system of an object that is known to be driven."""
    return system_for(settings_of(obj).role)


def system_of(obj: Any) -> System[Any] | None:
    return driving_system(obj) if obj is not None and is_driven(obj) else None


def settings_groups(role: str) -> list[str]:
    return list(_load(role, "registration").SETTINGS) if role in DRIVEN_ROLES else []


def register() -> None:
    for role in DRIVEN_ROLES:
        registration = _load(role, "registration")
        props.register_classes(registration.CLASSES)
        for key, settings in registration.SETTINGS.items():
            setattr(ObjectSettings, key, props.group(settings))


def unregister() -> None:
    for role in reversed(DRIVEN_ROLES):
        registration = _load(role, "registration")
        for key in registration.SETTINGS:
            delattr(ObjectSettings, key)
        props.unregister_classes(registration.CLASSES)


def _load(role: str, module: str) -> Any:
    return import_module(f"..systems.{ROLES[role].folder}.{module}", __package__)
