"""A speciality among bodies, such as dice or pool."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bpy.types import Object

from ...core.bodies import BodySetup
from ...core.take import Take
from ...core.work import Work
from ..examples.stage import Stage
from ..system import Drag
from ..ui.sketch import Sketch


class Kit:
    """It adds to the Body role, and may take over solving for the setups that it knows."""

    settings: Mapping[str, type] = {}  # settings, as `Object.plausible.<key>`
    classes: Sequence[type] = ()
    examples: Mapping[str, Callable[[Stage], None]] = {}

    def solve(self, setup: BodySetup, previous: Take | None) -> Work[Take] | None:
        return None

    def start_drag(self, setup: BodySetup, take: Take) -> Drag[BodySetup] | None:
        return None

    def sketch(self, sketch: Sketch, take: Take, member: int) -> None:
        """Whatever it draws beside the path and the bounces."""

    def draw_goal(self, layout: Any, obj: Object, index: int) -> bool:
        return False
