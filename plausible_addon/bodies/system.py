"""The body's line in the table of systems."""

from typing import Any

from bpy.types import Object

from ...core.bodies import BodySetup
from ...core.goals import GoalKind
from ...core.steering.direct import BodyDrag, solve_bodies
from ...core.take import Take
from ...core.work import Work
from ..scene.shot import Shot
from ..system import Drag, System
from ..ui.sketch import Sketch
from . import examples, panels
from .reading import read_setup
from .settings import BodySettings
from .sketching import sketch_body


class Bodies(System[BodySetup]):
    role = "BODY"
    key = "body"
    settings = BodySettings
    classes = (BodySettings, *panels.PANELS)
    goal_kinds = (GoalKind.REST,)
    examples = examples.EXAMPLES
    has_surface = True

    def read(self, shot: Shot, members: list[Object]) -> BodySetup:
        return read_setup(shot, members)

    def solve(self, setup: BodySetup, previous: Take | None) -> Work[Take]:
        return solve_bodies(setup, previous.variations if previous else None)

    def start_drag(self, setup: BodySetup, take: Take) -> Drag[BodySetup]:
        return BodyDrag(setup, take.variations)

    def handle_radius(self, take: Take, member: int) -> float:
        return float(take.details[f"{member}.radius"])

    def sketch(self, sketch: Sketch, take: Take, member: int) -> None:
        sketch_body(sketch, take, member)

    def draw(self, layout: Any, obj: Object) -> None:
        panels.draw_body(layout, obj)


SYSTEM = Bodies()
