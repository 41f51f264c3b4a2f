"""A drag, from the first move to the mark that it leaves. The scene changes only at the end."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.errors import require, required
from ...core.geometry.ground import ground_below
from ...core.geometry.placing import is_in_container, on_plane, resting_place
from ...core.geometry.scenery import Scenery
from ...core.goals.goal import Goal
from ...core.goals.kinds import GoalKind
from ...core.maths import rotations
from ...core.maths.vectors import Floats, floats, norm
from ...core.model.miss import Miss, Shortfall
from ...core.model.motion import Motion
from ...core.model.take import Take
from ...core.search.drag import Drag
from ...core.search.workers import IN_PLACE
from ...core.work import Work
from ..host.props import settings_of
from ..host.session import session
from ..host.slicing import advance
from ..scene import reading
from ..scene.ghosts import Ghost, pose_goal_of
from ..scene.marks import attach_mark, attachment_of, is_own_mark, new_mark
from ..scene.shot import Shot
from ..settings.roles import is_driven, is_poured
from .background import run_in_background
from .jobs import Job, commit, current_take, job_of, member_at, read_job
from .registry import driving_system
from .searching import search

_EDGE_ON = 0.2  # the sine of the angle under which a plane is too edge-on to drag in
_SLICE = 0.04  # seconds of search between redraws, while a ghost is dragged
_CONTAINER_PATIENCE = 5  # times the usual; no slope leads into a cup, and the tree can miss one
_OTHER_GOALS = "Its other goals hold it back"
_CAST_LIFT = 0.002  # metres above a mark from which the set under it is looked for


class DraggedHandle(NamedTuple):
    """What the overlay draws of a drag. Places are in metres."""

    cursor: Floats
    on_path: Floats
    reaches: bool
    is_end: bool


def start_dragging(scene: Scene, obj: Object, frame: int | None = None) -> "Work[Dragging]":
    shot = Shot(scene)
    job = yield from job_of(shot, obj, upgrade=True)
    require(job.system.has_handle and not is_poured(obj), f"'{obj.name}' has no path to drag.")
    take = yield from current_take(job)
    kind = GhostDragging if frame is None and pose_goal_of(obj) is not None else Dragging
    return (yield from shot.in_steps(lambda: kind(shot, obj, job, take, frame)))


class Dragging:
    """Moves the end of an object's take or, given a frame, where it is on that frame."""

    def __init__(self, shot: Shot, obj: Object, job: Job, take: Take, frame: int | None) -> None:
        self.shot, self.obj, self.job, self.take, self.frame = shot, obj, job, take, frame
        self._own = driving_system(obj)  # which need not be the one that solves it
        self._pinned = self._own.end_frame(shot.scene, obj) if frame is None else frame
        self.time = np.inf if self._pinned is None else self.shot.clock.second(self._pinned)
        self.member = member_at(take, job.indices_of(obj), self.time)
        self.index, self.goal = self._goal_to_move()
        self.target, self._tolerance = self.handle, self.goal.tolerance
        self._end = self.handle if frame is None else None  # before the drag
        ponds = shot.ponds(obj) if job.system.lands_in_water else []
        met = list(dict.fromkeys(shot.collider_objects(obj) + ponds))
        self._colliders, self._scenery = shot.owners_of_colliders(met), shot.scenery(met)
        for pond in ponds:
            self._lower_if_sunk_in(pond)
        self._first = self._sound = take  # before the drag; the last to keep the other goals
        self._setup: Any = None  # with the dragged goal, once that has been read
        self._drag: Drag[Any] | None = None

    def _lower_if_sunk_in(self, pond: Object) -> None:
        """What has sunk is dragged over the bed. On the surface it would leap towards the eye."""
        shot, depth = self.shot, settings_of(pond).water.depth * self.shot.unit
        surface = shot.scenery([pond])
        above = surface.cast(self.handle[None], shot.up[None], depth, self._deadline)
        if above.found[0] and above.times[0] > self._radius and not surface.moves:
            colliders = [
                replace(each, vertices=each.vertices - depth * shot.up) if owner == pond else each
                for each, owner in zip(self._scenery.colliders, self._colliders, strict=True)
            ]
            self._scenery = Scenery(colliders)

    def begin(self) -> "Drag[Any]":
        """Prepares to follow a cursor. A script's drag only drops, and so needs none of this."""
        if self._drag is None:
            system, member = self.job.system, self.member
            setup = self._setup_for(self.target)
            self._drag = system.start_drag(setup, self.take, member, self.index)
            run_in_background(system.look_ahead(setup, self.take, member))
        return self._drag

    @property
    def handle(self) -> Floats:
        """Where the dragged moment is in the take so far, in metres."""
        return self.take.motions[self.member].positions_at(self.time)

    @property
    def reaches(self) -> bool:
        return self._own_miss is None

    def place_under(self, origin: Floats, direction: Floats) -> Floats | None:
        """Where a view ray puts the handle, in metres: on the set for the end, and for a pin in the
        plane of the view."""
        normal = self._own.handle_plane(self.take)
        if normal is not None and abs(normal @ direction) > _EDGE_ON:
            return on_plane(origin, direction, self.target, normal)
        if self.frame is not None:
            return on_plane(origin, direction, self.target, direction)
        up = self.shot.up
        place = resting_place(self._scenery, origin, direction, self._radius, up, self._deadline)
        return on_plane(origin, direction, self.target, up) if place is None else place

    def move(self, place: Floats) -> None:
        self._show(self.begin().move(self._setup_for(self._caught(place))))

    def improve(self) -> bool:
        take = self.begin().improve()
        if take is not None:
            self._show(take)
        return take is not None

    def drop(self, place: Floats, stop_short: bool) -> Work[list[str]]:
        """Leaves the mark and its take. With `stop_short`, the take that is shown stays, and the
        mark goes no further than that, unless a search then reaches the place."""
        system, place, warnings = self.job.system, self._caught(place), []
        if not stop_short:
            self._show((yield from self.job.solve(self.take, self._setup_for(place))))
        elif miss := (yield from self._let_go(place)):
            warnings = [f"'{self.obj.name}' goes no further: it {miss.problem}. {miss.advice}."]
            place, self._tolerance = self.handle, self.goal.tolerance
        with self._leaving_mark(place) as mark:
            # Its position is rounded as Blender stores it, so read it back and confirm.
            shot = Shot(self.shot.scene, replay=reading.may_move(mark))
            job = yield from read_job(shot, system, self.job.members)
            is_solvable = self.reaches or stop_short
            take = yield from self._confirmed(job) if is_solvable else job.advised(self.take)
        misses = commit(shot, [(job, take)])
        self.cancel()
        return (warnings or misses) + self._remarks(take)

    def cancel(self) -> None:
        if self._drag is not None:
            self._drag.close()
        session.previews.clear()
        session.handle = None

    def _let_go(self, place: Floats) -> Work[Miss | None]:
        """Settles on a take, and returns how that falls short of the place, if it does."""
        setup, drag = self._setup_for(place), self.begin()
        seen = (yield from drag.settle()) or self.take
        self._show(seen)
        is_contained = self.frame is None and is_in_container(
            self._scenery, place, self._radius, self.shot.up, self._deadline
        )
        is_worth_it = is_contained or not drag.is_hopeless
        if (not self.reaches and is_worth_it) or self._breaks_others(seen):
            is_caught = self._tolerance != self.goal.tolerance
            patience = self._own.drag_patience * (_CONTAINER_PATIENCE if is_contained else 1)
            found = yield from self._finish(seen, setup, np.inf if is_caught else patience)
            self._show(found or seen)
            if not self.reaches or self._breaks_others(self.take):
                self._show(self._sound if self._breaks_others(seen) else seen)
                gap = Shortfall("stops {distance} from the mark", float(norm(self.handle - place)))
                return self._own_miss or Miss(self.member, self.index, gap, _OTHER_GOALS)
        return self._own_miss

    def _finish(self, seen: Take, setup: object, seconds: float) -> Work[Take | None]:
        """Searches for a while. Unlike Solve, it takes whichever worker's success comes first."""
        deadline = time.perf_counter() + seconds
        with closing(self.job.solve(seen, setup)) as work:
            while time.perf_counter() < deadline:
                try:
                    yield next(work)
                except StopIteration as stop:
                    return stop.value
                best = session.previews[self.obj.session_uid][0]
                if not (best.misses or best.plausibility.looks_rigged):
                    return best
        return None

    def _confirmed(self, job: Job) -> Work[Take]:
        """Returns the take of the whole group. It is searched for only if something now misses."""
        if chunk := job.system.confirmer(job.setup, self.take, self._first):
            take = yield from search(chunk)
            if not (self._breaks_others(take) or any(map(self._is_own, take.misses))):
                return take
        return (yield from job.solve(self.take))

    def _remarks(self, take: Take) -> list[str]:
        """Returns whatever else the animator should know of the take that the drag leaves."""
        return []

    @property
    def _is_end(self) -> bool:
        return self.frame is None

    def _is_own(self, miss: Miss) -> bool:
        return self.job.members[miss.member] == self.obj and miss.goal == self.index

    @property
    def _own_miss(self) -> Miss | None:
        return next(filter(self._is_own, self.take.misses), None)

    def _breaks_others(self, take: Take) -> bool:
        """Whether it misses any other goal that was met before the drag."""
        before = {(each.member, each.goal) for each in self._first.misses}
        return any(not self._is_own(e) and (e.member, e.goal) not in before for e in take.misses)

    def _goal_to_move(self) -> tuple[int, Goal]:
        kind, second = (GoalKind.REST, None) if self._pinned is None else (GoalKind.PASS, self.time)
        require(
            kind in self._own.goal_kinds,
            f"The path of '{self.obj.name}' cannot be pinned there.",
        )
        goals = self.shot.goals(self.obj)
        for index, goal in reversed(list(enumerate(goals))):
            is_own = self._own.is_goal_of(self.job.setup, self.member, goal)
            if is_own and goal.kind == kind and second in (None, goal.time):
                return index, goal
        return len(goals), Goal(
            kind, None, self._own.drag_tolerance, second, number=len(goals), label="the handle"
        )

    def _caught(self, place: Floats) -> Floats:
        """Returns where the mark goes for a place under the cursor, and sets its tolerance."""
        place = self._own.in_reach(self.job.setup, place, self._end)
        found = self._own.catchment(self.job.setup, self.member, place)
        place, self._tolerance = (
            found if found and self.frame is None else (place, self.goal.tolerance)
        )
        return place

    def _mark_for(self, place: Floats) -> Motion:
        if self._scenery.moves and (support := self._support_under(place)) is not None:
            return self._scenery.colliders[support].carrying(place, self._deadline)
        return Motion.still(place)

    def _setup_for(self, place: Floats) -> object:
        self.target, mark = place, self._mark_for(place)
        goal = replace(self.goal, target=mark, tolerance=self._tolerance)
        system, self.shot.dragged[self.obj, self.index] = self.job.system, goal
        quick = self._setup and system.retargeted(self._setup, self.member, goal)
        self._setup = quick or system.read(self.shot, self.job.members)
        return self._setup

    @property
    def _radius(self) -> float:
        return self.job.system.handle_radius(self.take, self.member)

    @property
    def _deadline(self) -> float:
        return self.shot.end if self.goal.time is None else self.goal.time

    def _support_under(self, place: Floats, depth: float = 0.0) -> int | None:
        """The index of the collider that the end of the path is put on."""
        reach, up = max(1.5 * self._radius, depth) + self._own.drag_tolerance, self.shot.up
        hit = ground_below(self._scenery, place + _CAST_LIFT * up, up, reach, self._deadline)
        if self.frame is not None or not hit.found:
            return None
        # A mark cannot be parented to a patch, so on a skin it stays where it is put.
        return None if self._scenery.colliders[int(hit.colliders)].is_patch else int(hit.colliders)

    def _show(self, take: Take) -> None:
        self.take = take
        self._sound = self._sound if self._breaks_others(take) else take
        self.job.preview(take)
        session.handle = DraggedHandle(self.target, self.handle, self.reaches, self._is_end)

    @contextmanager
    def _leaving_mark(self, place: Floats) -> Iterator[Object]:
        """Places the goal's mark, and takes it back unless the block runs to its end."""
        shot, goals = self.shot, settings_of(self.obj).goals
        with ExitStack() as undo:
            if self.index == len(goals):
                item = goals.add()
                undo.callback(goals.remove, self.index)
                item.kind, item.tolerance = self.goal.kind, self.goal.tolerance / shot.unit
                if self.goal.count:
                    item.count = self.goal.count
                if self._pinned is not None:
                    item.use_frame, item.frame = True, self._pinned
            item, location = goals[self.index], place / shot.unit
            if self._tolerance != self.goal.tolerance:
                undo.callback(setattr, item, "tolerance", item.tolerance)
                item.tolerance = self._tolerance / shot.unit
            if is_own_mark(shot.scene, mark := item.target):
                undo.callback(attach_mark, mark, *attachment_of(mark))
            else:
                size = 0.5 * max(self._radius, 0.01) / shot.unit
                undo.callback(setattr, item, "target", mark)
                item.target = new_mark(shot.scene, self.obj, location, size)
                undo.callback(bpy.data.objects.remove, item.target)
            attach_mark(item.target, location, *self._parent_for(place))
            yield item.target
            undo.pop_all()

    def _parent_for(self, place: Floats, depth: float = 0.0) -> tuple[Object | None, Floats]:
        """The collider that a mark is dropped on, if any, and its world matrix at that moment."""
        support = self._support_under(place, depth)
        if support is not None and not is_driven(self._colliders[support]):
            times, matrices = self.shot.matrices(self._colliders[support])
            last = matrices[np.abs(times - self._deadline).argmin()]
            if np.linalg.det(last):
                return self._colliders[support], last
        return None, np.eye(4)


class GhostDragging(Dragging):
    """Slides the ghost of a Pose goal over the set. The handle is its centre.

    No slope leads from one such ending to the next, so each place is solved for afresh, and the
    ghost stays where it is let go even if that is missed.
    """

    def begin(self) -> "Drag[Any]":
        self._drag = self._drag or RestartingDrag(self.job, self.take)
        return self._drag

    def drop(self, place: Floats, stop_short: bool) -> Work[list[str]]:
        self.cancel()
        with self._leaving_mark(self._caught(place)) as mark:
            shot = Shot(self.shot.scene, replay=reading.may_move(mark))
            job = yield from read_job(shot, self.job.system, self.job.members)
            take = yield from job.advised((yield from job.solve(self.take)))
        misses = commit(shot, [(job, take)])
        self.cancel()
        return misses

    def _goal_to_move(self) -> tuple[int, Goal]:
        index = required(pose_goal_of(self.obj), f"'{self.obj.name}' has no Pose goal.")
        return index, self.shot.goals(self.obj)[index]

    @cached_property
    def _orientation(self) -> Floats:
        assert self.goal.target is not None
        return self.goal.target.sample(self._deadline).orientations

    @cached_property
    def _ghost(self) -> Ghost:
        return Ghost(self.shot, self.obj, self._deadline)

    def _origin_for(self, place: Floats) -> Floats:
        return place - rotations.rotate(self._orientation, floats(self.take.pivot(self.member)))

    def _caught(self, place: Floats) -> Floats:
        origin = self._origin_for(place)
        return place - origin + self._ghost.seated(origin, self._orientation)

    def _mark_for(self, place: Floats) -> Motion:
        return Motion.still(self._origin_for(place), self._orientation)

    @contextmanager
    def _leaving_mark(self, place: Floats) -> Iterator[Object]:
        item, origin = settings_of(self.obj).goals[self.index], self._origin_for(place)
        with ExitStack() as undo:
            parent = self._parent_for(place, 1.01 * self._ghost.size)
            self._ghost.put(item, origin, self._orientation, undo, parent)
            yield item.target
            undo.pop_all()


class RestartingDrag(Drag[Any]):
    """Gives up its search at each move, and goes on with it between redraws."""

    def __init__(self, job: Job, take: Take, from_first: bool = False) -> None:
        """With `from_first`, each search starts from this take, and not from the last that was found."""
        self._job, self._take, self._first = job, take, take if from_first else None
        self._work: Work[Take] | None = None

    def move(self, setup: object) -> Take:
        self.close()
        self._work = self._job.system.solver(setup, self._first or self._take)(IN_PLACE)
        return self.improve() or self._take

    def improve(self) -> Take | None:
        try:
            if self._work is not None:
                advance(self._work, _SLICE)
        except StopIteration as stop:
            self._work, self._take = None, stop.value
            return self._take
        return None

    def close(self) -> None:
        if self._work is not None:
            self._work.close()
        self._work = None
