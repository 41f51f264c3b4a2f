"""Examples with dice and props."""

from typing import Any

import numpy as np
from mathutils import Quaternion, Vector

from .....core.geometry import shapes
from ....building.stage import Point, Stage
from ....host.props import settings_of
from .numbers import direction_of
from .objects import add_prop

_UP = Vector((0, 0, 1))
_SET_COLOURS = {
    4: (0.6, 0.02, 0.02), 6: (0.7, 0.25, 0.01), 8: (0.02, 0.35, 0.05),
    10: (0.02, 0.25, 0.5), 12: (0.2, 0.03, 0.45), 20: (0.5, 0.03, 0.25),
}  # fmt: skip


def snake_eyes(stage: Stage) -> None:
    """Two dice show seven until a book knocks them to the floor, where they show two, on their marks."""
    stage.frames(72, strobe=1)
    stage.floor("wood", (0.16, 0.17, 0.2))
    legs = [
        shapes.box((x, y, 0), (x + 0.025, y + 0.025, 0.28))
        for x in (-0.38, -0.045)
        for y in (-0.18, 0.155)
    ]
    top = shapes.box((-0.4, -0.2, 0.28), (0, 0.2, 0.3))
    stage.mesh("Table", shapes.join([top, *legs]), (0.42, 0.22, 0.1), preset="wood")
    cover = shapes.box((-0.16, -0.11, 0.001), (0, 0.11, 0.03))
    book = stage.mesh("Book", cover, (0.05, 0.1, 0.35), preset="wood")
    for frame, x in ((3, -0.2), (13, -0.02)):
        book.location = (x, 0, 0.3)
        book.keyframe_insert("location", frame=frame)
    for number, y, mark in ((3, -0.04, (0.06, -0.06)), (4, 0.04, (0.07, 0.03))):
        die = add_prop(stage, "D6", (-0.07, y, 0.308))
        shown = Vector(direction_of(die, number).tolist())
        die.rotation_quaternion = Quaternion(_UP, 0.3) @ shown.rotation_difference(_UP)
        _must_show(stage, die, 1, (*mark, 0.008))
    stage.camera((0.5, -0.62, 0.5), (0.03, 0, 0.14), lens=42)
    stage.select(die)


def coin_toss(stage: Stage) -> None:
    """A tossed coin lands heads, on a mark."""
    stage.frames(72, strobe=1)
    stage.floor("felt", (0.25, 0.03, 0.03))
    coin = _thrown(add_prop(stage, "COIN", (-0.18, 0, 0.08)), (0.3, 0, 1.5), (0, 55, 0))
    _must_show(stage, coin, 1, (0.0, 0.01, 0.001))
    stage.camera((0.05, -0.5, 0.27), (-0.07, 0, 0.085))
    stage.select(coin)


def bottle_flip(stage: Stage) -> None:
    """A bottle with some water in it turns over once, and lands upright."""
    stage.frames(72, strobe=3)
    stage.floor("wood", (0.42, 0.25, 0.12))
    bottle = _thrown(add_prop(stage, "BOTTLE", (-0.3, 0, 0.15)), (0.55, 0, 2.6), (0, -10.5, 0))
    body = settings_of(bottle).body
    body.use_centre, body.centre = True, (0, 0, 0.04)
    stage.goal(bottle, "FACE_UP", axis=(0, 0, 1))
    stage.camera((0.1, -1.9, 0.6), (-0.12, 0, 0.33))
    stage.select(bottle)


def dice_row(stage: Stage) -> None:
    """Six dice are thrown, and end in a row, from one to six."""
    stage.frames(72)
    stage.floor("felt", (0.03, 0.16, 0.08))
    for number in range(1, 7):
        x = 0.04 * (number - 3.5)
        die = add_prop(stage, "D6", (1.5 * x, 0.2 + 0.02 * (number % 2), 0.12))
        tipped = Vector((np.sin(number), np.cos(2 * number), 0.5))
        die.rotation_quaternion = _UP.rotation_difference(tipped)
        _must_show(stage, _thrown(die, (-x, -0.7, 0), (20, 0, 5)), number, (x, 0, 0.008))
    stage.camera((0.06, -0.36, 0.3), (0, 0.06, 0.02))
    stage.select(die)


def dice_set(stage: Stage) -> None:
    """One of each die, and each ends on its highest number."""
    stage.frames(72)
    stage.floor("felt", (0.05, 0.05, 0.07))
    for index, (sides, colour) in enumerate(_SET_COLOURS.items()):
        x, y = 0.05 * (index % 3 - 1), 0.05 * (index // 3)
        die = add_prop(stage, f"D{sides}", (1.6 * x, 1.6 * y + 0.06, 0.06), colour)
        _thrown(die, (-x, -0.3, 0), (10, 3, 0))
        settings_of(die).body.free_pose = True
        _must_show(stage, die, sides, (x, y, 0.008), tolerance=0.008)
    stage.camera((0.02, -0.13, 0.2), (0, 0.03, 0.01))
    stage.select(die)


def _thrown(obj: Any, velocity: Point, spin: Point) -> Any:
    settings_of(obj).body.velocity, settings_of(obj).body.spin = velocity, spin
    return obj


def _must_show(stage: Stage, obj: Any, number: int, place: Point, tolerance: float = 0.005) -> None:
    stage.goal(obj, "FACE_UP", axis=direction_of(obj, number))
    stage.goal(obj, "REST", place, tolerance=tolerance)


EXAMPLES = {
    each.__name__: each for each in (snake_eyes, coin_toss, bottle_flip, dice_row, dice_set)
}
