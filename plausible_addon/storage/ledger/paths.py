"""Reads and writes by data paths, whose targets the animator may since have removed."""

import re
from typing import Any

import bpy
from mathutils import Matrix

_CUSTOM_PROPERTY = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')


def resolves(owner: Any, path: str) -> bool:
    return resolve(owner, path) is not None


def resolve(owner: Any, path: str) -> Any:
    """Returns None if nothing is there."""
    try:
        return owner.path_resolve(path) if path else owner
    except ValueError:
        return None


def put(owner: Any, path: str, value: Any) -> None:
    """Sets a property, if whatever has it is still there."""
    if custom := _CUSTOM_PROPERTY.fullmatch(path):
        if (holder := resolve(owner, custom[1])) is not None:
            holder[bpy.utils.unescape_identifier(custom[2])] = value
        return
    parent, _, name = path.rpartition(".")
    if (holder := resolve(owner, parent)) is not None:
        setattr(holder, name, value)


def detached(value: Any) -> Any:
    """Returns a property's value in a form that does not change when the property does."""
    if value is None or isinstance(value, str | bytes | int | float | bpy.types.ID):
        return value
    if isinstance(value, Matrix):
        return value.copy()
    return [detached(each) for each in value]
