"""Renders the manual's pictures: `uv run --group docs docs/pictures.py [NAME...]`.

A name is an example's, for a still of its paths, or that with `.gif` for a small film.
Without any, it renders every picture that is there again.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import plausible

FOLDER = Path(__file__).parent / "images"
FILM_WIDTH, FILM_RATE, LONGEST_FILM = 288, 12, 5.0  # pixels, frames a second, seconds


def film(scene: Any, path: Path) -> None:
    from PIL import Image
    from plausible.plausible_addon.cli.picture import render

    step = max(round(scene.render.fps / FILM_RATE), 1)
    length = round(LONGEST_FILM * scene.render.fps)
    shown = scene["picture_frame"]  # which is in the film, unless it is merely the last
    first = max(scene.frame_start, shown - length) if shown < scene.frame_end else scene.frame_start
    scene.render.use_persistent_data, pictures = True, []
    with tempfile.TemporaryDirectory() as folder:
        for frame in range(first, min(first + length, scene.frame_end) + 1, step):
            scene.frame_set(frame)
            render(scene, Path(folder) / "frame.png", FILM_WIDTH, samples=8)
            pictures.append(Image.open(Path(folder) / "frame.png").convert("RGB"))
    # One palette and no dither, so that what stands still takes no room.
    samples = Image.fromarray(np.vstack([pictures[len(pictures) // 2], pictures[-1]]))
    palette = samples.quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=3)
    frames = [each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures]
    duration = 1000 * step / scene.render.fps
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=duration, loop=0)


def main(names: list[str]) -> None:
    plausible.register()
    from plausible.plausible_addon.cli.picture import render_paths

    for path in [FOLDER / each for each in names] or sorted(FOLDER.iterdir()):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.ops.plausible.add_example(name=path.stem)
        bpy.ops.plausible.bake()
        if path.suffix == ".gif":
            film(bpy.context.scene, path)
        else:
            render_paths(bpy.context.scene, path.with_suffix(".jpg"), 800)
    os._exit(0)  # bpy 4.x can crash while the interpreter shuts down


main(sys.argv[1:])
