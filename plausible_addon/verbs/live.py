"""Keeps the paths up to date as the animator works, a slice at a time between redraws."""

import math
import time
from contextlib import closing, suppress
from functools import partial
from operator import attrgetter
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Action, Collection, Image, Object, Scene

from ...core.errors import PlausibleError, SetupError
from ...core.model.take import Take
from ...core.work import Work
from ..host.evaluation import is_blender_busy
from ..host.props import settings_of
from ..host.session import Problem, redraw, session
from ..host.slicing import advance
from ..host.write_access import with_write_access
from ..scene import reading
from ..scene.shot import Shot
from ..scene.unkeyed import has_unkeyed_edit
from ..settings.roles import is_driven, takes_part
from ..storage import ledger
from ..storage.store import stored_take
from . import background, solving
from .collider_outlines import can_show_shapes, outline_of_collider
from .freshness import Freshness
from .jobs import Job, commit, current_take, groups, member_at, read_job
from .sketch import Outline

_SLICES = (0.03, 0.2)  # seconds of work between redraws: as long as a redraw takes, within these
_LONGEST_AUTO_SOLVE = 10.0  # seconds of solving, after which it waits for the Solve button
_MOST_COPIES = 150  # of a pour; a larger one always waits for the Solve button
_LONGEST_PLAYBACK = 2.0  # seconds for which playing the shot may hold the window up
_RESTART_DELAY = 0.2  # seconds for which a refresh goes on although the scene has changed again
# The scene's settings that a take depends on, beside gravity.
_WATCHED = attrgetter(
    "frame_start", "frame_end", "use_gravity", "unit_settings.scale_length", "unit_settings.system",
    "render.fps", "render.fps_base", "render.frame_map_new", "render.frame_map_old",
)  # fmt: skip


class _Refresher:
    def __init__(self) -> None:
        self.work: Work[None] | None = None
        self.started = self.paused = 0.0
        self.selected = 0  # the last driven object to have been
        self.scene_state: tuple[Any, ...] = ()

    def tick(self) -> float | None:
        if session.busy or is_blender_busy():
            self.work, session.dirty = None, True
            return 0.1
        may_restart = self.work is None or time.perf_counter() > self.started + _RESTART_DELAY
        if session.dirty and may_restart:
            session.dirty = False
            scene: Any = bpy.context.scene
            self.work, self.started = refresh(scene), time.perf_counter()
        now = time.perf_counter()
        redrawing = now - self.paused if self.paused > self.started else 0.0
        try:
            if self.work is not None:
                advance(self.work, min(max(redrawing, _SLICES[0]), _SLICES[1]))
        except (StopIteration, ReferenceError):  # the second if an object has just been deleted
            self.work, session.progress = None, ""
        if session.has_news() or self.work is None:
            redraw()
        self.paused = time.perf_counter()
        return 0.005 if self.work is not None or session.dirty else None


class _SlowPlayback(Exception):
    """Playing the shot would hold the window up for too long."""


class _AutoSolveShot(Shot):
    def play(self, playing: Work[None]) -> None:
        """Plays at once or not at all, since between slices the scene must be on its own frame."""
        slow = (self.scene.session_uid, "plays slowly")
        with closing(playing), suppress(StopIteration):
            if slow not in session.playback:
                advance(playing, _LONGEST_PLAYBACK)
            session.playback[slow] = True
            raise _SlowPlayback


def refresh(scene: Scene) -> Work[None]:
    """Solves what is stale and may be solved automatically, and notes what is wrong with the rest."""
    shot = _AutoSolveShot(scene, replay=False)
    stale: set[int] = set()
    unwatched: set[int] = set()
    problems: dict[int, Problem] = {}
    outlines: dict[int, Outline] = {}
    jobs: list[Job] = []
    background.run_in_background(None)
    for system, members in groups(shot):
        uids = [each.session_uid for each in members]
        try:
            job = yield from read_job(shot, system, members)
            outlines |= yield from system.outlines(members, job.setup)
            session.outlines |= outlines
            if job.is_fresh:
                yield from _review(shot, job)
            elif not (yield from _auto_solve(shot, job)):
                stale.update(uids)
            session.progress = ""
            jobs += [] if stale.intersection(uids) else [job]
        except _SlowPlayback:
            unwatched.update(uids)
        except PlausibleError as error:
            stale.update(uids)
            problems |= dict.fromkeys(uids, Problem.of(error))
        yield 0.0
    for obj in [e for e in shot.objects if settings_of(e).show_shapes and can_show_shapes(e)]:
        try:
            reading_it = partial(outline_of_collider, shot, obj)
            outlines[obj.session_uid] = yield from shot.in_steps(reading_it)
        except _SlowPlayback:
            problems[obj.session_uid] = Problem("Its shapes show after the next Solve or Bake.")
        except PlausibleError as error:
            problems[obj.session_uid] = Problem.of(error)
    session.outlines = outlines
    locked = [each.session_uid for each in shot.objects if shot.is_frozen(each)]
    try:
        conflicts = yield from solving.locked_conflicts(shot)
        problems |= {obj.session_uid: Problem(line) for obj, line in conflicts.items()}
    except _SlowPlayback:
        unwatched.update(locked)
    except PlausibleError as error:
        problems |= dict.fromkeys(locked, Problem.of(error))
    session.stale, session.unwatched, session.problems = stale, unwatched, problems
    yield from _prepare_for_drags(scene, jobs)


def _prepare_for_drags(scene: Scene, jobs: list[Job]) -> Work[None]:
    """Brings the guides of fresh jobs up to date, and looks ahead for the selected object."""
    selected, ahead = _selected(), None
    for job in jobs:
        stored = stored_take(scene, job.members[0])
        if stored is not None and stored.is_readable:
            with suppress(PlausibleError):  # Solve meets it too, and says so
                yield from job.system.update_guides(job.members, job.setup, stored.take)
            if selected in job.members:
                last = member_at(stored.take, job.indices_of(selected), math.inf)
                ahead = job.system.look_ahead(job.setup, stored.take, last)
    background.run_in_background(ahead)


def _selected() -> Any:
    layer: Any = bpy.context.view_layer
    obj = layer.objects.active
    return obj if obj and is_driven(obj) and obj.select_get() else None


def _auto_solve(shot: Shot, job: Job) -> Work[bool]:
    """Returns whether the job now has a fresh take.

    A baked take is approved work. Nudging the set flags it; only moving a mark replaces it.
    """
    system, stored = job.system, job.stored
    if not (system.live and shot.settings.auto_solve):
        return False
    approved = {}
    if stored and (stored.members != job.members or stored.digests.goals == job.digests.goals):
        baked = Freshness(shot.scene).current_among(job.members)
        if stored.members == job.members and len(baked) == len(set(job.members)):
            return False
        approved = {each: system.signature(stored.take, stored.indices_of(each)) for each in baked}
    if len(job.members) - len(set(job.members)) > _MOST_COPIES:
        return False
    take = yield from _solve_within_limit(job)
    for obj, before in approved.items():
        if not before or before != system.signature(take, job.indices_of(obj)):
            return False
    _commit_quietly(shot, job, take)
    session.progress = "Looking for a cure..." if take.misses else ""
    if (advised := (yield from job.advised(take))) is not take:
        _commit_quietly(shot, job, advised)
    return True


def _review(shot: Shot, job: Job) -> Work[None]:
    """Has the panel say so if a take from before the audit is impossible."""
    if job.digests.rules < job.system.rules:
        take = yield from current_take(job)
        if take is not job.reused:
            _commit_quietly(shot, job, take)


def _commit_quietly(shot: Shot, job: Job, take: Take) -> None:
    was_dirty = session.dirty
    commit(shot, [(job, take)])
    session.dirty = was_dirty


def _solve_within_limit(job: Job) -> Work[Take]:
    """Esc cannot stop what nobody started, so a long search stops by itself."""
    name, deadline = job.members[0].name, time.perf_counter() + _LONGEST_AUTO_SOLVE
    session.progress, session.done = f"Solving {name}...", 0.0
    with closing(job.solve(job.previous)) as work:
        while job.digests.setup not in session.given_up:
            try:
                session.done = next(work)
            except StopIteration as stop:
                return stop.value
            if time.perf_counter() > deadline:
                session.given_up.add(job.digests.setup)
            yield session.done
    session.progress = ""
    raise SetupError(f"'{name}' needs a longer search. Press Solve; Esc stops that.")


_refresher = _Refresher()


@with_write_access
def _tick() -> float | None:
    return _refresher.tick()


def _schedule() -> None:
    if not bpy.app.background and not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)


@persistent
def _after_update(scene: Any, depsgraph: Any) -> None:
    if session.conditions and any(map(_may_change_a_bake, depsgraph.updates)):
        session.conditions.clear()
    if session.busy or not (len(settings_of(scene).takes) or session.problems or session.outlines):
        return
    cuts = [(each.frame, each.camera.name) for each in scene.timeline_markers if each.camera]
    state = (scene.session_uid, scene.gravity[:], cuts, *_WATCHED(scene))
    changed, _refresher.scene_state = state != _refresher.scene_state, state
    if (selected := _selected()) is not None:
        changed |= selected.session_uid != _refresher.selected
        _refresher.selected = selected.session_uid
    for update in depsgraph.updates:
        block = update.id.original
        edited = update.is_updated_transform or update.is_updated_geometry
        moved = edited and isinstance(block, Object)
        if isinstance(block, Action) and ledger.has_keys_by_hand(block):
            session.playback.clear()
            changed = True
        elif isinstance(block, Image):
            session.pixels.pop(block.session_uid, None)
            changed = True
        elif moved and reading.may_move(block):
            # Playing the scene now would throw away the pose that is being worked on, so wait
            # for its key, which arrives as a change to an action.
            changed |= takes_part(block) or has_unkeyed_edit(scene, block)
        else:
            if moved and not takes_part(block) and block.children:
                session.playback.clear()
            is_joint = getattr(block, "rigid_body_constraint", None) is not None
            changed |= moved or is_joint or isinstance(block, Collection)
    if changed:
        session.touch()


def _may_change_a_bake(update: Any) -> bool:
    block = update.id.original
    is_involved = ledger.is_ours(block) or block.session_uid in session.conditions
    return is_involved or isinstance(block, Action | Collection)


@persistent
def _before_reload(*_arguments: Any) -> None:
    """Undo and loading replace every object that a refresh could be holding."""
    _refresher.work = None
    background.run_in_background(None)
    session.forget()


@persistent
def _after_reload(*_arguments: Any) -> None:
    if any(len(settings_of(scene).takes) for scene in bpy.data.scenes):
        session.touch()


_HANDLERS = {
    "depsgraph_update_post": _after_update,
    **dict.fromkeys(("load_pre", "undo_pre", "redo_pre"), _before_reload),
    **dict.fromkeys(("load_post", "undo_post", "redo_post"), _after_reload),
}


def register() -> None:
    session.on_touch = _schedule
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).append(handler)


def unregister() -> None:
    session.on_touch = None
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).remove(handler)
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    background.unregister()
    _before_reload()
