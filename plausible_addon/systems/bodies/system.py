"""The body's line in the table of systems."""

from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakSet

import numpy as np
from bpy.types import Object, Scene

from ....core.bodies.arranging.posing import solve_posed
from ....core.bodies.arranging.solve import solve_arranged
from ....core.bodies.audit import audited
from ....core.bodies.cures import Cure, with_cure
from ....core.bodies.directing.matching import match_stroke
from ....core.bodies.drag import BodyDrag
from ....core.bodies.engine_choice import as_in_take
from ....core.bodies.goals.objective import BODY_MEASURES
from ....core.bodies.goals.peg import find_peg
from ....core.bodies.records import BodiesRecord, BodyRecord, TossRecord
from ....core.bodies.setup import BodySetup
from ....core.bodies.solve import confirm, solve_props
from ....core.errors import require
from ....core.goals.goal import Goal
from ....core.goals.kinds import GoalKind
from ....core.goals.strokes import Stroke
from ....core.maths.vectors import Floats
from ....core.model.digest import digest
from ....core.model.miss import FAULT
from ....core.model.take import Take
from ....core.model.variations import Variations
from ....core.search.drag import Drag
from ....core.search.workers import Chunk, in_one_piece
from ....core.work import Work, finish, one_by_one
from ...baking.transform import Span
from ...host.props import settings_of
from ...host.workers import farm
from ...rapier import engine_factory
from ...scene.shot import Shot
from ...storage.store import indices_by_object, stored_take
from ...verbs.keying import Pending
from ...verbs.sketch import Sketch
from ...verbs.system import System, Write, in_turn
from . import examples, guides, panels
from .aim_examples import EXAMPLES as AIM_EXAMPLES
from .aim_interface import is_over_arrow
from .aim_limits import aim_implied, is_thrown_at
from .arranging.examples import EXAMPLES as ENDING_EXAMPLES
from .dice.examples import EXAMPLES as DICE_EXAMPLES
from .dice.interface import draw_face_goal
from .directing.bounce_timing import timed_bounces
from .directing.offering import takes_notes
from .fluid_examples import EXAMPLES as FLUID_EXAMPLES
from .grouping import group_bodies
from .heading import level_axis
from .outlines import outlines_of
from .painting import painting
from .pool.examples import EXAMPLES as POOL_EXAMPLES
from .pouring.baking import is_copy, plan_pour, pour_inputs
from .pouring.examples import EXAMPLES as POUR_EXAMPLES
from .pouring.sketching import sketch_pour
from .prop_examples import EXAMPLES as PROP_EXAMPLES
from .reading import read_setup
from .shape import is_sphere
from .sketching import sketch_body
from .skin_examples import EXAMPLES as SKIN_EXAMPLES
from .variants import name_of_throw, other_throws

MOST_BODIES = 10_000
_STEPPED_SPACING = 1 / 8  # frames between a fit's samples; Rapier's own steps are little finer
_UNSEEN = 1e-4  # of its scale; at zero its rotation would be lost
_NEED_SIDES = (GoalKind.TOPPLE, GoalKind.FACE_UP, GoalKind.HEADING)
_POOL_CONE = (1.0, 0.9, 0.5, 0.12)
_sound_takes: WeakSet[Take] = WeakSet()  # old ones that have passed the audit


class BodySystem(System[BodySetup]):
    goal_kinds = tuple(BODY_MEASURES)
    examples = (
        examples.EXAMPLES
        | PROP_EXAMPLES
        | ENDING_EXAMPLES
        | AIM_EXAMPLES
        | DICE_EXAMPLES
        | POOL_EXAMPLES
        | POUR_EXAMPLES
        | SKIN_EXAMPLES
        | FLUID_EXAMPLES
    )
    generators = ("plausible.add_prop", "plausible.add_pool_table")
    take_settings = ("seed", "body.velocity", "body.spin", "body.kept", "body.aim")
    shot_settings = (
        "body.velocity", "body.spin", "body.arranged", "body.fall_height", "body.arrival", "pool",
        "body.aim", "body.limits", "body.speed", "body.pour", "paint",
    )  # fmt: skip
    # 0 knew a body only as a sphere or its own hull, with no joints and no fields. 1 knew no forces
    # from water, and no lift from spin.
    rules = 2
    has_surface = lands_in_water = True
    takes_direction = takes_order = True

    draw = staticmethod(panels.draw_body)
    draw_takes = staticmethod(panels.draw_takes)
    draw_cure = staticmethod(panels.draw_cure)
    draw_goal = staticmethod(draw_face_goal)
    outlines = staticmethod(outlines_of)
    has_handle_at = staticmethod(is_over_arrow)
    settings_implied = staticmethod(aim_implied)
    answers_for = staticmethod(is_thrown_at)
    variants = staticmethod(other_throws)
    kind_of = staticmethod(name_of_throw)
    takes_strokes = staticmethod(takes_notes)
    look_ahead = staticmethod(guides.look_ahead)
    update_guides = staticmethod(guides.update_guides)
    after_keys = staticmethod(painting.repaint)
    render_faults = staticmethod(painting.paint_faults)

    def groups(self, shot: Shot, objects: list[Object]) -> list[list[Object]]:
        return group_bodies(shot, objects)

    def read(self, shot: Shot, members: list[Object]) -> BodySetup:
        require(
            len(members) <= MOST_BODIES,
            f"'{members[0].name}' is one of over {MOST_BODIES:,} bodies that can meet. Give some of "
            "them another Colliders collection, or bake and lock them first.",
        )
        return read_setup(shot, members)

    def goal_refusal(self, shot: Shot, obj: Object, kind: str) -> str:
        if settings_of(obj).body.is_poured:
            return f"'{obj.name}' is poured, so it can have no goal."
        if kind in _NEED_SIDES and is_sphere(shot, obj):
            label = GoalKind[kind].traits.label
            return f"'{obj.name}' is a sphere, which cannot have the goal {label}."
        return ""

    def start_goal(self, scene: Scene, obj: Object, item: Any) -> None:
        if item.kind == GoalKind.IMPACT:  # the bounce that is nearest to the current frame
            stored, item.count = stored_take(scene, obj), 1
            own = stored and timed_bounces(scene, obj, stored.take, stored.indices_of(obj)[-1])
            if own:
                nearest = min(own, key=lambda each: abs(each.frame - scene.frame_current))
                item.count, item.frame = nearest.number, round(nearest.frame)
        if item.kind == GoalKind.HEADING:
            item.axis = level_axis(scene, obj).tolist()

    def solver(self, setup: BodySetup, previous: Take | None) -> Chunk[Take]:
        if setup.is_arranged:
            return partial(solve_arranged, setup)
        start = previous.variations if previous else None
        return partial(solve_posed, setup, partial(solve_props, setup, start, engine_factory()))

    def adviser(self, setup: BodySetup, take: Take, previous: Take | None) -> Chunk[Take] | None:
        if setup.is_arranged:
            return None
        start = previous.variations if previous else Variations()
        return partial(with_cure, setup, take, start, engine_factory())

    def review(self, setup: BodySetup, take: Take) -> Work[Take]:
        if take in _sound_takes or self.could_search(take):
            return take
        checked, faults = yield from audited(setup, take)
        if faults:
            return replace(take, misses=checked.misses)
        _sound_takes.add(take)
        return take

    def could_search(self, take: Take) -> bool:
        return any(each.goal == FAULT for each in take.misses)

    def bake(self, shot: Shot, members: list[Object], take: Take) -> Work[Write]:
        pours = {e: own for e, own in indices_by_object(members).items() if is_copy(take, own[0])}
        plans = [plan_pour(shot, obj, take, own) for obj, own in pours.items()]
        if others := set(members).difference(pours):
            plans.append(super().bake(shot, *Pending(members, take).only(others)))
        return in_turn((yield from one_by_one(plans)))

    def bake_inputs(self, shot: Shot, obj: Object, take: Take, members: list[int]) -> object:
        if is_copy(take, members[0]):
            return pour_inputs(shot, obj)
        inputs, toss = (
            self.transform_inputs(shot, obj, take, members),
            TossRecord.find(take, members[0]),
        )
        return (inputs, toss.release) if toss and toss.unseen else inputs

    def span(self, take: Take, member: int) -> Span:
        span, toss = super().span(take, member), TossRecord.find(take, member)
        span = replace(span, inner_radius=BodyRecord.of(take, member).radius)
        if toss and toss.unseen:
            return replace(span, squash=partial(_unseen_until, toss.release))
        is_stepped = BodyRecord.of(take, member).engine is not None
        return replace(span, spacing=_STEPPED_SPACING) if is_stepped else span

    def signature(self, take: Take, members: list[int]) -> str:
        """Hashes sampled poses, since where a path is cut into pieces depends on the other bodies."""
        if is_copy(take, members[0]):
            return ""  # any change to the take changes a pour
        motions = [take.motions[each] for each in members]
        poses = [each.sample(np.linspace(each.start, each.end, 100)) for each in motions]
        return digest([(e.positions.round(5), np.abs(e.orientations).round(2)) for e in poses])

    def start_drag(self, setup: BodySetup, take: Take, member: int, goal: int) -> Drag[BodySetup]:
        if TossRecord.find(take):  # its variations alone do not replay it
            return super().start_drag(setup, take, member, goal)
        tree, own = (
            finish(guides.kept_tree(setup, take, member)),
            as_in_take(setup, take, engine_factory()),
        )
        return BodyDrag(own, take, member, goal, tree, farm.for_background())

    def stroke_matcher(
        self, setup: BodySetup, take: Take, member: int, stroke: Stroke
    ) -> Chunk[Take]:
        require(
            not TossRecord.find(take),
            f"The take of '{setup.bodies[member].name}' was moved as a whole, so it follows no stroke.",
        )
        return partial(
            match_stroke, as_in_take(setup, take, engine_factory()), take, member, stroke
        )

    def confirmer(self, setup: BodySetup, shown: Take, before: Take) -> Chunk[Take] | None:
        if TossRecord.find(shown):
            return None
        return in_one_piece(confirm, as_in_take(setup, before, engine_factory()), shown, before)

    def retargeted(self, setup: BodySetup, member: int, goal: Goal) -> BodySetup:
        bodies = list(setup.bodies)
        goals = [
            replace(e, target=goal.target, tolerance=goal.tolerance)
            if e.number == goal.number
            else e
            for e in bodies[member].goals
        ]
        bodies[member] = replace(bodies[member], goals=tuple(goals))
        return setup.with_same_bodies(bodies)

    def catchment(
        self, setup: BodySetup, member: int, place: Floats
    ) -> tuple[Floats, float] | None:
        body = setup.bodies[member]
        peg = find_peg(setup.scenery, body, place, setup.up, setup.end)
        return (peg.foot + body.inner_radius * setup.up, peg.width / 2) if peg else None

    def draw_remedy(self, layout: Any, take: Take) -> None:
        if (cure := Cure.of(take)) is not None:
            layout.operator("plausible.apply_cure", text=cure.label, icon="CHECKMARK")

    def handle_radius(self, take: Take, member: int) -> float:
        return BodyRecord.of(take, member).radius

    def sketch_all(self, sketch: Sketch, take: Take, members: list[int]) -> None:
        (sketch_pour if is_copy(take, members[0]) else super().sketch_all)(sketch, take, members)

    def sketch(self, sketch: Sketch, take: Take, member: int) -> None:
        sketch_body(sketch, take, member)
        if sketch.detailed and (cones := BodiesRecord.of(take).shot_cones) is not None:
            sketch.quads(cones, _POOL_CONE)


def _unseen_until(release: float, seconds: Floats) -> Floats:
    """A scale hides its children too, leaves it selected, and survives an export."""
    return np.where(seconds < release - 1e-6, _UNSEEN, 1.0)[:, None] * np.ones(3)


SYSTEM = BodySystem()
