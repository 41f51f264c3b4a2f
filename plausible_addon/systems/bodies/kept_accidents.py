"""Accidents that the animator has fixed, as they are stored in `body.kept`.

That is a JSON list of steps. A step is a list of [throw, kind, partner, ordinal, [x, y, z]].
"""

import json
from dataclasses import astuple, dataclass
from typing import Any

from bpy.types import Object

from ....core.bodies.accidents import AT_RELEASE, Accident
from ....core.errors import FormatError
from ....core.maths.vectors import floats, vector
from ....core.model.stored_names import AIM_KINDS
from ....core.model.variations import bounded
from ...scene.shot import Shot

PATH = "body.kept"
Step = tuple[tuple[int, Accident], ...]  # with the number of each one's throw


@dataclass(frozen=True)
class KeptAccidents:
    steps: tuple[Step, ...] = ()

    @staticmethod
    def read(shot: Shot, obj: Object) -> "KeptAccidents":
        try:
            steps = json.loads(shot.setting(obj, PATH) or "[]")
            return KeptAccidents(tuple(tuple(_entry(*each) for each in step) for step in steps))
        except (ValueError, TypeError) as error:
            raise FormatError(f"What is kept of '{obj.name}' is damaged. Press Free.") from error

    def draft(self, shot: Shot, obj: Object) -> None:
        steps = [[[throw, *astuple(each)] for throw, each in step] for step in self.steps]
        shot.drafts[obj, PATH] = json.dumps(steps) if steps else ""

    def without_aim(self) -> "KeptAccidents":
        """Returns them for settings that give the throw, which no spread may then change."""
        aims = {kind.stored_name for kind in AIM_KINDS}
        still = [Accident(kind.stored_name, 0, 0, (0.0, 0.0, 0.0)) for kind in AT_RELEASE]

        def settled(step: Step) -> Step:
            thrown = {throw for throw, each in step if each.kind in aims}
            others = [(throw, each) for throw, each in step if each.kind not in aims]
            return (*others, *((throw, each) for throw in sorted(thrown) for each in still))

        return KeptAccidents(tuple(map(settled, self.steps)))

    def of_throw(self, number: int) -> tuple[Accident, ...]:
        return tuple(each for step in self.steps for throw, each in step if throw == number)


def _entry(throw: Any, kind: Any, partner: Any, ordinal: Any, value: Any) -> tuple[int, Accident]:
    within = vector(bounded(floats(value)))
    return int(throw), Accident(str(kind), int(partner), abs(int(ordinal)), within)
