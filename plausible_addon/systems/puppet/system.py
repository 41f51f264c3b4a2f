"""The puppet's line in the table of systems."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import bpy
from bpy.types import Object, Scene

from ....core.geometry.placing import first_cut
from ....core.goals.goal import Goal
from ....core.goals.kinds import GoalKind
from ....core.maths.vectors import Floats
from ....core.model.take import Take
from ....core.puppet.following import in_reach
from ....core.puppet.objective import GOAL_KINDS
from ....core.puppet.playback import Playback
from ....core.puppet.records import ControlChangeRecord
from ....core.puppet.setup import PuppetSetup
from ....core.puppet.solving import solve
from ....core.search.drag import Drag
from ....core.search.workers import Chunk
from ....core.work import Work
from ...host.props import scene_unit, settings_of
from ...host.session import session
from ...scene.shot import Shot
from ...storage import ledger
from ...verbs.freshness import bake_is_current
from ...verbs.sketch import PATH, Colour, Sketch
from ...verbs.system import System, Write
from . import examples, panels
from .baking import plan_bake, rig_inputs
from .dragging import PuppetDrag
from .reading import read_setup
from .sketching import sketch_moment, sketch_run

_NEAR_ENOUGH = 0.5  # metres, for a new goal
_FLIPS, _LANDINGS = ("BACKFLIP", "FRONT_FLIP"), ("LAND", "DIVE")
_CORE = 0.03  # metres about its centre, which not even a crash brings to the ground


class Puppets(System[PuppetSetup]):
    goal_kinds = GOAL_KINDS
    examples = examples.EXAMPLES
    generators = ("plausible.add_puppet",)
    drag_tolerance = 0.15
    rules = 1  # under 0, all ground sprayed

    def read(self, shot: Shot, members: list[Object]) -> PuppetSetup:
        return read_setup(shot, members[0])

    def solver(self, setup: PuppetSetup, previous: Take | None) -> Chunk[Take]:
        return partial(solve, setup, previous)

    def could_search(self, take: Take) -> bool:
        return bool(take.misses) and ControlChangeRecord.find(take) is None

    def bake(self, shot: Shot, members: list[Object], take: Take) -> Work[Write]:
        return plan_bake(shot, members[0], take)

    def after_keys(self, scene: Scene, objects: list[Object]) -> list[str]:
        return [fault for each in objects if (fault := ledger.fault_of(each))]

    def bake_inputs(self, shot: Shot, obj: Object, take: Take, members: list[int]) -> object:
        return rig_inputs(shot, obj, take)

    def start_drag(
        self, setup: PuppetSetup, take: Take, member: int, goal: int
    ) -> Drag[PuppetSetup]:
        if setup.goals[goal].kind == GoalKind.REST:
            return super().start_drag(setup, take, member, goal)
        return PuppetDrag(setup, take, goal)

    def retargeted(self, setup: PuppetSetup, member: int, goal: Goal) -> PuppetSetup:
        goals = [goal if each.number == goal.number else each for each in setup.goals]
        return replace(setup, goals=tuple(goals))

    def end_frame(self, scene: Scene, obj: Object) -> int | None:
        """Skis glide on, and a swing swings, so its end is only where it has got to."""
        must_rest = any(each.kind == GoalKind.REST for each in settings_of(obj).goals)
        return None if must_rest else scene.frame_end

    def handle_plane(self, take: Take) -> Floats:
        return Playback(take).plane.left

    def in_reach(self, setup: PuppetSetup, place: Floats, end: Floats | None) -> Floats:
        return in_reach(setup, place, end)

    def handle_radius(self, take: Take, member: int) -> float:
        return 0.5 * Playback(take).figure.height

    def first_cut(
        self, shot: Shot, obj: Object, take: Take, member: int
    ) -> tuple[float, str] | None:
        loose = settings_of(obj).puppet.loose
        apart = [*(loose.all_objects if loose else ()), settings_of(obj).puppet.water]
        solid = [each for each in shot.collider_objects(obj) if each not in apart]
        return first_cut(shot.scenery(solid), take.motions[member], _CORE)

    def sketch(self, sketch: Sketch, take: Take, member: int) -> None:
        sketch_run(sketch, take)

    def ghost(
        self, obj: Object, take: Take, second: float, colour: Colour, members: list[int]
    ) -> Sketch:
        if obj.session_uid in session.previews:  # it is being performed
            return sketch_moment(take, take.motions[0].end, colour, True)
        scene: Any = bpy.context.scene
        is_there = colour == PATH and bake_is_current(scene, obj)
        return sketch_moment(take, second, colour, with_figure=not is_there)

    def goals_implied(self, obj: Object, kind: str) -> Sequence[str]:
        """A flip alone is met by one that ends in a crash."""
        settings = settings_of(obj)
        if kind not in _FLIPS or any(e.kind in _LANDINGS for e in settings.goals):
            return ()
        return ("DIVE",) if settings.puppet.figure == "DIVER" else ("LAND",)

    def start_goal(self, scene: Scene, obj: Object, item: Any) -> None:
        item.tolerance = _NEAR_ENOUGH / scene_unit(scene)
        item.angle, item.frame = 0.4, scene.frame_end if item.kind == "LAND" else item.frame

    def draw(self, layout: Any, obj: Object) -> None:
        panels.draw_puppet(layout, obj)

    def draw_goal(self, layout: Any, obj: Object, index: int) -> bool:
        return panels.draw_goal(layout, settings_of(obj).goals[index])


SYSTEM = Puppets()
