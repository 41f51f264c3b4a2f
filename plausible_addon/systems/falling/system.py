"""The faller's line in the table of systems."""

from functools import partial
from typing import Any

from bpy.types import Object, Scene

from ....core.falling.audit import reviewed
from ....core.falling.leaf import GOAL_KINDS, LeafDrag, solve_leaf
from ....core.falling.setup import FallSetup
from ....core.falling.swarm import solve_swarm
from ....core.geometry.placing import first_cut
from ....core.goals.strokes import Stroke
from ....core.model.records import InstancesRecord
from ....core.model.take import Take
from ....core.search.drag import Drag
from ....core.search.workers import Chunk, in_one_piece
from ....core.work import Work
from ...host.props import settings_of
from ...scene.shot import Shot
from ...settings.roles import may_have_goals
from ...storage.ledger import bending_modifiers, source_data
from ...verbs.sketch import PATH, Sketch
from ...verbs.system import AddCommand, System, Write, in_turn
from . import examples, panels
from .baking import plan_sheet, plan_swarm, shape_key_obstacle
from .commands import add_commands
from .matching import match_fall
from .reading import read_setup
from .sources import read_sources, source_objects

_THINNEST = 5e-5  # metres: less than a leaf that has landed keeps from the ground
_DRAWN = 30  # paths of a swarm


class FallerSystem(System[FallSetup]):
    goal_kinds = GOAL_KINDS
    examples = examples.EXAMPLES
    has_mass = False
    rules = 2

    def read(self, shot: Shot, members: list[Object]) -> FallSetup:
        return read_setup(shot, members[0])

    def solver(self, setup: FallSetup, previous: Take | None) -> Chunk[Take]:
        if setup.frames is not None:
            return in_one_piece(solve_swarm, setup)
        return partial(solve_leaf, setup, previous.variations if previous else None)

    def review(self, setup: FallSetup, take: Take) -> Work[Take]:
        return reviewed(setup, take)

    def bake(self, shot: Shot, members: list[Object], take: Take) -> Work[Write]:
        if (swarm := InstancesRecord.find(take)) is not None:
            return (yield from plan_swarm(shot, members[0], take, swarm))
        keys = yield from super().bake(shot, members, take)
        return in_turn([keys, plan_sheet(shot, members[0], take)])

    def bake_inputs(self, shot: Shot, obj: Object, take: Take, members: list[int]) -> object:
        inputs: list[object] = [self.transform_inputs(shot, obj, take, members)]
        inputs += [getattr(source_data(each), "name", "") for each in source_objects(obj)]
        own = settings_of(obj).faller
        if own.bends or own.meshes:
            sources = read_sources(shot, obj)
            inputs += [own.bends and shape_key_obstacle(obj)]
            inputs += [(e.obj.name, e.scale.round(5), shot.mesh(e.obj).vertices) for e in sources]
        return inputs

    def after_keys(self, scene: Scene, objects: list[Object]) -> list[str]:
        is_for_export = settings_of(scene).key_style == "FLAT"
        return [
            f"'{each.name}' bends through nodes, which glTF and FBX do not carry. {cure}, and bake "
            "again."
            for each in objects
            if is_for_export and bending_modifiers(each) and (cure := shape_key_obstacle(each))
        ]

    def start_drag(self, setup: FallSetup, take: Take, member: int, goal: int) -> Drag[FallSetup]:
        return LeafDrag(setup, take)

    def takes_strokes(self, scene: Scene, obj: Object) -> bool:
        return may_have_goals(obj) and settings_of(obj).faller.emitter is None

    def stroke_matcher(
        self, setup: FallSetup, take: Take, member: int, stroke: Stroke
    ) -> Chunk[Take]:
        return partial(match_fall, setup, take, stroke)

    def handle_radius(self, take: Take, member: int) -> float:
        return 0.001

    def first_cut(
        self, shot: Shot, obj: Object, take: Take, member: int
    ) -> tuple[float, str] | None:
        if InstancesRecord.find(take):
            return None
        scenery = shot.scenery(shot.collider_objects(obj))
        return first_cut(scenery, take.motions[member], _THINNEST)

    def sketch(self, sketch: Sketch, take: Take, member: int) -> None:
        if (swarm := InstancesRecord.find(take)) is None:
            sketch.polyline(take.motions[member].positions, PATH)
        else:
            sketch.polyline(swarm.some_paths(_DRAWN), (*PATH[:3], 0.5))

    def draw(self, layout: Any, obj: Object) -> None:
        panels.draw_faller(layout, obj)

    def add_commands(self, command: AddCommand) -> None:
        add_commands(command)


SYSTEM = FallerSystem()
