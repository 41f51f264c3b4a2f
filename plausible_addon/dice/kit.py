"""What dice add to the Body role."""

from typing import Any

from bpy.types import Object

from ..bodies.kit import Kit
from . import examples, interface
from .numbers import DieSettings


class Dice(Kit):
    settings = {"die": DieSettings}
    classes = (DieSettings, *interface.CLASSES)
    generators = ("plausible.add_prop",)
    examples = examples.EXAMPLES

    def draw_goal(self, layout: Any, obj: Object, index: int) -> bool:
        return interface.draw_face_goal(layout, obj, index)


KIT = Dice()
