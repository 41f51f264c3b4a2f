"""A speciality among bodies, such as dice or pool."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bpy.types import Object

from ...core.take import Take
from ..examples.stage import Stage
from ..ui.sketch import Sketch


class Kit:
    """What it adds to the Body role."""

    settings: Mapping[str, type] = {}  # each is `Object.plausible.<key>`
    classes: Sequence[type] = ()
    generators: Sequence[str] = ()
    examples: Mapping[str, Callable[[Stage], None]] = {}

    def sketch(self, sketch: Sketch, take: Take, member: int) -> None:
        """Whatever it draws beside the path and the bounces."""

    def draw_goal(self, layout: Any, obj: Object, index: int) -> bool:
        return False
