"""Renders the manual's pictures: `uv run docs/pictures.py [EXAMPLE...]`."""

import os
import sys
from pathlib import Path

import bpy
import plausible

FOLDER = Path(__file__).parent / "images"


def main(names: list[str]) -> None:
    plausible.register()
    from plausible.plausible_addon.picture import render_paths

    for name in names or sorted(path.stem for path in FOLDER.glob("*.jpg")):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.ops.plausible.add_example(name=name)
        bpy.ops.plausible.bake()
        render_paths(bpy.context.scene, FOLDER / f"{name}.jpg", 800)
    os._exit(0)  # bpy 4.x can crash while the interpreter shuts down


main(sys.argv[1:])
