"""Puts a scene's takes back as they were, when a verb fails after it has stored new ones."""

from collections.abc import Callable
from typing import Any

from bpy.types import Scene

from ..host.props import settings_of


def snapshot_takes(scene: Scene) -> Callable[[], None]:
    """Returns what restores the takes that the scene has now."""
    records = _read(settings_of(scene).takes)
    return lambda: _write(settings_of(scene).takes, records)


def _read(items: Any) -> list[dict[str, Any]]:
    fields = [e for e in items[0].bl_rna.properties if e.identifier != "rna_type"] if items else []
    nested = {each.identifier: each.type == "COLLECTION" for each in fields}
    return [
        {
            name: _read(getattr(e, name)) if deep else getattr(e, name)
            for name, deep in nested.items()
        }
        for e in items
    ]


def _write(items: Any, records: list[dict[str, Any]]) -> None:
    items.clear()
    for record in records:
        item = items.add()
        for name, value in record.items():
            if isinstance(value, list):
                _write(getattr(item, name), value)
            else:
                setattr(item, name, value)
