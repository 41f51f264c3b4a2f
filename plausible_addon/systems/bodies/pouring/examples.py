"""Sweets that pour into a logo."""

from typing import Any

import bpy
import numpy as np

from .....core.geometry import shapes
from .....core.maths.vectors import floats
from ....building.stage import Stage
from ....host.evaluation import layer_of
from ....host.props import settings_of
from ....host.versions import assigned_fcurves

_RADIUS = 0.012  # metres
_COUNT = 400  # of sweets, which about fill a tray of these half sides:
_TRAY = floats([0.27, 0.152])
_RED, _CREAM, _BLUE = (0.9, 0.06, 0.12), (1.0, 0.93, 0.78), (0.05, 0.42, 0.85)  # in sRGB


def sweets(stage: Stage) -> None:
    """Sweets pour into a tray in what seems any order, and settle into a heart."""
    build_sweets(stage, _COUNT, 72)


def build_sweets(stage: Stage, count: int, frames: int) -> list[Any]:
    """The tray grows with the count. Returns the poured objects, which the bake will paint."""
    stage.frames(frames)
    stage.floor("wood", (0.3, 0.17, 0.09), size=12)
    x, y = _TRAY * (count / _COUNT) ** 0.5
    rim, wall, base = 0.06, 0.012, 0.01
    boards = [((-x, -y, 0), (x, y, base))]
    for side in (-1, 1):
        boards.append(((side * x, -y - wall, 0), (side * (x + wall), y + wall, rim)))
        boards.append(((-x, side * y, 0), (x, side * (y + wall), rim)))
    for index, ends in enumerate(boards):
        board = shapes.box(np.min(ends, axis=0), np.max(ends, axis=0))
        stage.mesh("Rim" if index else "Tray", board, (0.03, 0.03, 0.04), preset="felt")
    pouring = round(0.7 * frames)
    reach = x - 0.04
    spout = _sweeping_spout(stage, reach, y - 0.025, pouring)
    image, poured = _heart(), list[Any]()
    lentil = shapes.blob((0, 0, 0), _RADIUS * floats([1.15, 1.15, 0.7]), sides=20)
    kinds = {
        "Drop": (lentil, count // 4),
        "Sweet": (shapes.sphere(_RADIUS, 20), count - count // 4),
    }
    for name, (shape, share) in kinds.items():
        place = (-x - 0.1, 0.05 * len(poured), _RADIUS)
        obj = stage.mesh(name, shape, (0.8, 0.8, 0.8), place, "ceramic", True, roughness=0.25)
        own = settings_of(obj)
        own.mass, own.surface.restitution, own.surface.rolling_friction = 0.008, 0.3, 0.08
        own.body.pour.emitter, own.body.pour.count = spout, share
        own.body.pour.spread_frames, own.body.pour.size_spread = pouring, 0.1
        own.body.velocity = (-2 * reach * stage.scene.render.fps / pouring, 0, 0)  # straight down
        own.paint.image, own.paint.ending = image, "to come"  # so that the first bake paints it
        poured.append(obj)
    stage.camera((0, -1.0 * x, 3.0 * x), (0, 0, 0.02), lens=50)
    stage.scene["paths"] = False
    stage.select(poured[-1])
    poured[0].select_set(True, view_layer=layer_of(stage.scene))
    return poured


def _sweeping_spout(stage: Stage, reach: float, half_width: float, frames: int) -> Any:
    spout = stage.add("Spout", location=(-reach, 0, 0.12))
    spout.empty_display_type, spout.scale = "CUBE", (0.02, half_width, 0.03)
    for frame, place in ((1, -reach), (1 + frames, reach)):
        spout.location.x = place
        spout.keyframe_insert("location", index=0, frame=frame)
    for point in assigned_fcurves(spout)[0].keyframe_points:
        point.interpolation = "LINEAR"
    return spout


def _heart(width: int = 320, height: int = 180) -> Any:
    across, up = np.meshgrid(np.linspace(-16 / 9, 16 / 9, width), np.linspace(-1, 1, height))

    def is_inside(size: float) -> Any:
        x, y = across / size / 1.15, up / size + 0.14
        return ((x**2 + y**2 - 1) ** 3 < x**2 * y**3)[..., None]

    colours = np.where(is_inside(0.52), _RED, np.where(is_inside(0.72), _CREAM, _BLUE))
    image: Any = bpy.data.images.new("Heart", width, height)
    image.pixels.foreach_set(np.dstack([colours, np.ones_like(up)]).astype(np.float32).ravel())
    image.pack()
    return image


EXAMPLES = {"sweets": sweets}
