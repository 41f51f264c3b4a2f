"""Keeps the settings of library overrides when a file is saved."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..host.props import settings_of
from ..host.write_access import with_write_access
from .roles import takes_part


@persistent
@with_write_access
def _before_save(*_arguments: Any) -> None:
    # From 5.2, settings on an override are dropped unless its reference has the same groups.
    for obj in bpy.data.objects:
        if obj.override_library is not None and takes_part(obj):
            _create_groups(settings_of(obj.override_library.reference))


def _create_groups(settings: Any) -> None:
    for each in settings.bl_rna.properties:
        if each.type == "POINTER" and each.identifier != "rna_type":
            value = getattr(settings, each.identifier)
            if isinstance(value, bpy.types.PropertyGroup):
                _create_groups(value)


def register() -> None:
    bpy.app.handlers.save_pre.append(_before_save)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_before_save)
