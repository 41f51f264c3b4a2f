"""The verbs and the meter, which never move, and below them what the animator should know."""

from typing import Any

from ...core.errors import FormatError
from ...core.model.take import Take
from ..host.props import settings_of
from ..host.session import Problem, session
from ..settings.roles import is_driven
from ..storage import ledger
from ..storage.store import stored_take
from ..verbs.freshness import bake_is_current, known_condition
from ..verbs.jobs import describe_misses
from ..verbs.registry import system_of
from ..verbs.system import System
from .editing import could_be_set
from .layout import sentence

_UNWATCHED = "The shot plays too slowly to check by itself. After an edit, press Solve."
_EDITED = "Its keys are edited. Bake and Clear keep them as an action of their own."
_INCOMPLETE = "Part of the bake is deleted or switched off. Bake again."
_MOST_OTHERS = 3  # objects whose misses are shown in the panel of what is thrown at them
_RIGID_BODY = "Its rigid body drives it until you bake."
_RIGID_BODY_BAKED = "Plausible drives it, not its rigid body."


def draw_verbs(layout: Any, scene: Any, obj: Any, system: System[Any]) -> None:
    settings, (take, problem, misses) = settings_of(obj), _state_of(scene, obj)
    stale, baked = obj.session_uid in session.stale, ledger.is_baked(obj)

    layout.prop(settings_of(scene), "variability", slider=True)
    _draw_solving(layout, settings)
    _draw_meter(layout, take)
    _draw_baking(layout, settings, baked, missed=bool(misses) and not stale)

    _draw_messages(layout, take, problem, misses)
    if problem:
        system.draw_cure(layout, obj)
    elif take is not None and misses and not (stale or settings.locked):
        system.draw_remedy(layout, take)
    if (problem and problem.lacks_collider) or (system.live and _set_is_unused(scene, obj)):
        layout.operator("plausible.add_colliders", icon="MOD_PHYSICS")
    if baked:
        _draw_bake_state(layout, scene, obj, stale)
    elif not (problem or session.progress):
        if take is None and (stale or not (system.live and settings_of(scene).auto_solve)):
            sentence(layout, "Nothing shows until you press Solve or Bake.")
        elif stale:
            sentence(layout, "The scene has changed. Press Solve.")
    if obj.session_uid in session.unwatched:
        sentence(layout, _UNWATCHED)
    if obj.rigid_body is not None:
        sentence(layout, _RIGID_BODY_BAKED if baked else _RIGID_BODY)


def draw_mark(layout: Any, scene: Any, owner: Any) -> None:
    """Draws, for a selected mark, the state of the object whose goal it is."""
    take, problem, misses = _state_of(scene, owner)
    sentence(layout, f"A mark of '{owner.name}'", "ANCHOR_BOTTOM")
    _draw_meter(layout, take)
    _draw_messages(layout, take, problem, misses)
    layout.operator("plausible.select_owner", icon="RESTRICT_SELECT_OFF")


def _state_of(scene: Any, obj: Any) -> tuple[Take | None, Problem | None, list[str]]:
    """The take that is shown, why the object cannot be read, and what it misses."""
    stored = stored_take(scene, obj)
    problem, preview = session.problems.get(obj.session_uid), session.previews.get(obj.session_uid)
    try:
        take = preview[0] if preview else stored.take if stored else None
    except FormatError as error:
        return None, Problem.of(error), []
    if take is None or stored is None or problem:
        return take, problem, []
    misses, system = describe_misses(stored.members, take, obj), system_of(obj)
    others = dict.fromkeys(stored.members[each.member] for each in take.misses if each.goal >= 0)
    served = [e for e in others if e not in (None, obj) and system and system.answers_for(obj, e)]
    for other in served[:_MOST_OTHERS]:
        misses += describe_misses(stored.members, take, other)
    return take, None, misses


def _draw_messages(
    layout: Any, take: Take | None, problem: Problem | None, misses: list[str]
) -> None:
    if problem:
        sentence(layout, problem.sentence, "ERROR", alert=True)
    elif take is not None:
        if take.plausibility.looks_rigged:
            sentence(layout, f"{take.plausibility.verdict}. Try New Take.")
        for note in take.notes:
            sentence(layout, note)
    for line in misses:
        sentence(layout, line, "ERROR", alert=True)


def _draw_solving(layout: Any, settings: Any) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.2
    if session.can_keep_best:
        row.operator("plausible.keep_best", icon="CHECKMARK")
        return
    unlocked = row.row(align=True)
    unlocked.enabled = not settings.locked
    unlocked.operator("plausible.new_take", icon="FILE_REFRESH").selected_only = True
    unlocked.operator("plausible.solve", icon="CON_TRACKTO").selected_only = True
    row.prop(settings, "locked", text="", icon="LOCKED" if settings.locked else "UNLOCKED")


def _draw_meter(layout: Any, take: Take | None) -> None:
    row = layout.row()
    if session.progress:
        row.progress(factor=session.done, text=session.progress)
    elif take is None:
        row.active = False
        row.progress(factor=0.0, text="No take yet")
    else:
        row.alert = take.plausibility.looks_rigged
        row.progress(factor=take.plausibility.score, text=take.plausibility.label)


def _draw_baking(layout: Any, settings: Any, baked: bool, missed: bool) -> None:
    row = layout.row(align=True)
    row.scale_y, row.enabled = 1.5, not ((settings.locked and baked) or session.can_keep_best)
    text = "Bake Nearest" if missed else "Bake"
    button = row.operator("plausible.bake", text=text, icon="KEYINGSET")
    button.selected_only, button.allow_miss = True, missed
    clear = row.row(align=True)
    clear.enabled = baked
    clear.operator("plausible.clear", icon="X").selected_only = True


def _draw_bake_state(layout: Any, scene: Any, obj: Any, stale: bool) -> None:
    condition = known_condition(scene, obj)
    if condition.is_edited:
        sentence(layout, _EDITED, "GREASEPENCIL")
    if condition.is_incomplete:
        sentence(layout, _INCOMPLETE, "ERROR", alert=True)
        return
    if stale or not bake_is_current(scene, obj):
        sentence(layout, "The bake is stale. Bake again.", "ERROR", alert=True)
        return
    driven = filter(is_driven, scene.objects)
    behind = (e for e in driven if not ledger.is_baked(e) or e.session_uid in session.stale)
    if (waiting := next(behind, None)) is None:
        sentence(layout, "Baked", "CHECKMARK")
    else:  # this bake may answer to a motion that has no keys
        state = "stale" if ledger.is_baked(waiting) else "not"
        sentence(layout, f"Baked, but '{waiting.name}' is {state}.", "CHECKMARK")
        layout.operator("plausible.bake", text="Bake All", icon="KEYINGSET")


def _set_is_unused(scene: Any, obj: Any) -> bool:
    """Whether there is something that could be a floor, and yet nothing is a collider."""
    found = False
    for each in scene.objects:
        if each.type == "MESH" and each != obj and not is_driven(each):
            if settings_of(each).collides:
                return False
            found = found or (each.visible_get() and could_be_set(each))
    return found
