"""What the animator should know about an object, most pressing first, each with its button."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from ...core.errors import FormatError
from ...core.goals.kinds import GoalKind
from ...core.model.notes import ADD_A_FLOOR, NO_COLLIDER, names_in
from ...core.model.records import MemberRecord
from ...core.model.take import Take
from ..host.props import settings_of
from ..host.session import Problem, session
from ..settings.roles import is_driven, may_have_goals
from ..storage import ledger
from ..storage.store import stored_take
from ..verbs.finding_the_set import could_be_set
from ..verbs.freshness import bake_is_current, known_condition
from ..verbs.jobs import describe_misses
from ..verbs.real_size import odd_scale
from ..verbs.registry import system_of
from ..verbs.system import System

_UNWATCHED = "This scene is too heavy for Auto Solve. After an edit, press Solve."
_EDITED = "Its keys are edited. Bake and Clear keep them as an action of their own."
_INCOMPLETE = "Part of the bake is deleted or switched off. Bake again."
_MOST_OTHERS = 3  # objects whose misses are shown in the panel of what is thrown at them
_RIGID_BODY = "Its rigid body drives it until you bake."
_RIGID_BODY_BAKED = "Plausible drives it, not its rigid body."
_NO_SET = "It has nothing to land on yet."

Button = Callable[[Any], object]  # draws into a layout


@dataclass(frozen=True)
class PanelMessage:
    text: str
    icon: str = "INFO"
    button: Button | None = None

    @property
    def is_error(self) -> bool:
        return self.icon == "ERROR"


class TakeState(NamedTuple):
    take: Take | None  # the one that is shown
    problem: Problem | None  # why the object cannot be read
    misses: list[str]


def state_of(scene: Any, obj: Any) -> TakeState:
    stored = stored_take(scene, obj)
    problem, preview = session.problems.get(obj.session_uid), session.previews.get(obj.session_uid)
    try:
        take = preview[0] if preview else stored.take if stored else None
    except FormatError as error:
        return TakeState(None, Problem.of(error), [])
    if take is None or stored is None or problem:
        return TakeState(take, problem, [])
    misses, system = describe_misses(stored.members, take, obj), system_of(obj)
    others = dict.fromkeys(stored.members[each.member] for each in take.misses if each.goal >= 0)
    served = [e for e in others if e not in (None, obj) and system and system.answers_for(obj, e)]
    for other in served[:_MOST_OTHERS]:
        misses += describe_misses(stored.members, take, other)
    return TakeState(take, None, misses)


def messages_for(scene: Any, obj: Any, system: System[Any], state: TakeState) -> list[PanelMessage]:
    is_baked = ledger.is_baked(obj)
    found = [
        *_of_the_set(scene, obj, system, state),
        *_of_misses(obj, system, state),
        *(_of_the_bake(scene, obj) if is_baked else _of_solving(scene, obj, system, state)),
        *_of_the_take(scene, obj, state),
    ]
    is_ready = not found and state.take is not None
    if not is_baked and (odd := odd_scale(scene, obj)):
        found.append(PanelMessage(odd.sentence, button=_button("real_size", "FULLSCREEN_EXIT")))
    if obj.session_uid in session.unwatched:
        found.append(PanelMessage(_UNWATCHED))
    if obj.rigid_body is not None:
        found.append(PanelMessage(_RIGID_BODY_BAKED if is_baked else _RIGID_BODY))
    if is_ready:
        found.append(PanelMessage(_next_step(obj, system)))
    return list({each.text: each for each in found}.values())


def _button(operator: str, icon: str, **options: str) -> Button:
    return lambda layout: layout.operator(f"plausible.{operator}", icon=icon, **options)


def _of_the_set(
    scene: Any, obj: Any, system: System[Any], state: TakeState
) -> Iterator[PanelMessage]:
    """A new object has no set. That is the next step, and no error."""
    lacks_one = state.problem is not None and state.problem.lacks_collider
    others = [each for each in scene.objects if each != obj]
    if not lacks_one and (
        not system.live or any(settings_of(e).collides for e in others if not is_driven(e))
    ):
        return
    if any(e.type == "MESH" and e.visible_get() and could_be_set(e) for e in others):
        yield PanelMessage(_NO_SET, button=_button("add_colliders", "MOD_PHYSICS"))
    elif lacks_one and state.problem and any(settings_of(each).collides for each in others):
        yield PanelMessage(state.problem.sentence, "ERROR", _button("add_floor", "MESH_PLANE"))
    elif lacks_one or (state.take and _has_left(scene, obj, state.take)):
        yield PanelMessage(_NO_SET, button=_button("add_floor", "MESH_PLANE"))


def _of_misses(obj: Any, system: System[Any], state: TakeState) -> Iterator[PanelMessage]:
    if state.problem and not state.problem.lacks_collider:
        yield PanelMessage(state.problem.sentence, "ERROR", partial(system.draw_cure, obj=obj))
    is_settled = obj.session_uid in session.stale or settings_of(obj).locked
    for number, line in enumerate(state.misses):
        take = None if number or is_settled else state.take
        remedy = None if take is None else partial(system.draw_remedy, take=take)
        yield PanelMessage(line, "ERROR", remedy)


def _of_solving(
    scene: Any, obj: Any, system: System[Any], state: TakeState
) -> Iterator[PanelMessage]:
    is_stale = obj.session_uid in session.stale
    if state.problem or session.progress:
        return
    if state.take is None and (is_stale or not (system.live and settings_of(scene).auto_solve)):
        yield PanelMessage("Nothing shows until you press Solve or Bake.")
    elif is_stale:
        yield PanelMessage("The scene has changed. Press Solve.")


def _of_the_bake(scene: Any, obj: Any) -> Iterator[PanelMessage]:
    condition = known_condition(scene, obj)
    driven = filter(is_driven, scene.objects)
    behind = (e for e in driven if not ledger.is_baked(e) or e.session_uid in session.stale)
    if condition.is_incomplete:
        yield PanelMessage(_INCOMPLETE, "ERROR")
    elif obj.session_uid in session.stale or not bake_is_current(scene, obj):
        yield PanelMessage("The bake is stale. Bake again.", "ERROR")
    elif fault := ledger.fault_of(obj):
        yield PanelMessage(fault, "ERROR")
    elif (waiting := next(behind, None)) is None:
        yield PanelMessage("Baked", "CHECKMARK")
    else:  # this bake may answer to a motion that has no keys
        text = f"Baked, but '{waiting.name}' is {'stale' if ledger.is_baked(waiting) else 'not'}."
        yield PanelMessage(text, "CHECKMARK", _button("bake", "KEYINGSET", text="Bake All"))
    if condition.is_edited:
        yield PanelMessage(_EDITED, "GREASEPENCIL")


def _of_the_take(scene: Any, obj: Any, state: TakeState) -> Iterator[PanelMessage]:
    stored, take = stored_take(scene, obj), state.take
    if take is None or state.problem:
        return
    if take.plausibility.looks_rigged and not state.misses:
        yield PanelMessage(f"{take.plausibility.verdict}. Try New Take.")
    others = {each.name for each in stored.members if each not in (None, obj)} if stored else set()
    for note in take.notes:
        named = names_in(note)
        is_anothers = named and named[0] in others and obj.name not in named
        if is_anothers or NO_COLLIDER in note:  # `_of_the_set` says that, with a button
            continue
        needs_floor = ADD_A_FLOOR in note
        yield PanelMessage(note, button=_button("add_floor", "MESH_PLANE") if needs_floor else None)


def _has_left(scene: Any, obj: Any, take: Take) -> bool:
    stored = stored_take(scene, obj)
    return stored is not None and MemberRecord.of(take, stored.member).departure is not None


def _next_step(obj: Any, system: System[Any]) -> str:
    if not (system.has_handle and may_have_goals(obj)) or settings_of(obj).goals:
        return "Press Bake when you like it."
    also = ", or the path itself" * (GoalKind.PASS in system.goal_kinds)
    return f"Drag the ring at the end of the path{also}. Press Bake when you like it."
