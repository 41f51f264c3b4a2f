"""Registers `blender --command plausible`."""

from collections.abc import Sequence
from typing import Any

import bpy

_handles: list[Any] = []


def _run(arguments: Sequence[str]) -> int:
    from . import commands

    return commands.main(arguments)


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("plausible", _run))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
