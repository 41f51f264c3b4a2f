"""A drag, from the first move to the mark that it leaves. The scene changes only at the end."""

from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ..core.errors import require
from ..core.geometry.placing import on_plane, resting_place
from ..core.geometry.scenery import Scenery
from ..core.goals import Goal, GoalKind
from ..core.motion import Motion
from ..core.take import Take
from ..core.vectors import Floats
from ..core.work import Work, finish
from . import verbs
from .props import settings_of
from .scene.goals import move_mark, new_mark
from .scene.shot import Shot
from .session import session
from .systems import system_of

_TOLERANCE = 0.005  # metres, of a goal that a drag makes


class Dragging:
    """Moves the end of an object's take or, given a frame, where it is on that frame."""

    def __init__(self, scene: Scene, obj: Object, frame: int | None = None) -> None:
        system = system_of(obj)
        require(
            system and system.has_handle,
            f"'{obj.name}' has no path to drag. Choose what it is first.",
        )
        assert system is not None
        self.shot, self.obj, self.frame = Shot(scene), obj, frame
        require(
            not self.shot.is_frozen(obj), f"'{obj.name}' is locked. Unlock it to drag its path."
        )
        members = next(members for _, members in verbs.groups(self.shot) if obj in members)
        self.job = job = verbs.read_job(self.shot, system, members)
        fresh = job.stored.take if job.is_fresh and job.stored else None
        self.take = fresh or finish(system.solve(job.setup, job.previous))
        self.time = np.inf if frame is None else self.shot.clock.second(frame)
        own = [index for index, each in enumerate(members) if each == obj]
        self.member = max(i for i in own if i == own[0] or self.take.motions[i].start <= self.time)
        self.index, self.goal = self._goal_to_move()
        self.target = self.handle
        self._drag = system.start_drag(job.setup, self.take)
        self._scenery = Scenery(self.shot.colliders(obj))

    @property
    def handle(self) -> Floats:
        """Where the dragged moment is in the take so far, in metres."""
        return self.take.motions[self.member].positions_at(self.time)

    @property
    def reaches(self) -> bool:
        return not any(
            self.job.members[m.member] == self.obj and m.goal == self.index
            for m in self.take.misses
        )

    def place_under(self, origin: Floats, direction: Floats) -> Floats | None:
        """For a ray from the view, in metres: on the set for the end, across the view for a pin."""
        if self.frame is not None:
            return on_plane(origin, direction, self.target, direction)
        radius = self.job.system.handle_radius(self.take, self.member)
        place = resting_place(self._scenery, origin, direction, radius, self.shot.up, self.shot.end)
        return on_plane(origin, direction, self.target, self.shot.up) if place is None else place

    def move(self, place: Floats) -> None:
        self._show(self._drag.move(self._setup_for(place)))

    def improve(self) -> bool:
        take = self._drag.improve()
        if take is not None:
            self._show(take)
        return take is not None

    def drop(self, place: Floats, stop_short: bool) -> Work[list[str]]:
        """Solve in earnest, and leave the mark: with `stop_short`, no further than it can reach."""
        system = self.job.system
        self._show((yield from system.solve(self._setup_for(place), self.take)))
        warnings = []
        if stop_short and not self.reaches:
            problem = next(miss for miss in self.take.misses if miss.goal == self.index)
            warnings = [
                f"'{self.obj.name}' goes no further: it {problem.problem}. {problem.advice}."
            ]
            place = self.handle
            self._show((yield from system.solve(self._setup_for(place), self.take)))
        self._leave_mark(place)
        # The mark's position is rounded as Blender stores it, so read it back and confirm.
        shot = Shot(self.shot.scene)
        job = verbs.read_job(shot, system, self.job.members)
        take = finish(system.solve(job.setup, self.take)) if self.reaches else self.take
        verbs.commit(shot, [(job, take)])
        self.cancel()
        return warnings or verbs.describe_misses(job.members, take)

    def cancel(self) -> None:
        session.previews.clear()

    def _goal_to_move(self) -> tuple[int, Goal]:
        kind, time = (GoalKind.REST, None) if self.frame is None else (GoalKind.PASS, self.time)
        require(
            kind in self.job.system.goal_kinds,
            f"The path of '{self.obj.name}' cannot be pinned there.",
        )
        goals = self.shot.goals(self.obj)
        for index, goal in reversed(list(enumerate(goals))):
            if goal.kind == kind and time in (None, goal.time):
                return index, goal
        return len(goals), Goal(kind, tolerance=_TOLERANCE, time=time, label="the handle")

    def _setup_for(self, place: Floats) -> object:
        self.target = place
        self.shot.dragged[self.obj, self.index] = replace(self.goal, target=Motion.still(place))
        return self.job.system.read(self.shot, self.job.members)

    def _show(self, take: Take) -> None:
        self.take = take
        for member, obj in reversed(list(enumerate(self.job.members))):
            session.previews[obj.session_uid] = (take, member)

    def _leave_mark(self, place: Floats) -> None:
        shot, goals = self.shot, settings_of(self.obj).goals
        if self.index == len(goals):
            item = goals.add()
            item.kind, item.tolerance = self.goal.kind, _TOLERANCE / shot.unit
            if self.frame is not None:
                item.use_frame, item.frame = True, self.frame
        item = goals[self.index]
        mark = item.target
        # A goal may point at the cup itself, or share its mark. Neither is the drag's to move.
        shared = sum(g.target == mark for each in shot.objects for g in settings_of(each).goals) > 1
        if (
            mark is None
            or mark.type != "EMPTY"
            or mark.children
            or shared
            or shot.track(mark).moves
        ):
            size = max(self.job.system.handle_radius(self.take, self.member), 0.01)
            item.target = new_mark(shot.scene, self.obj, place / shot.unit, 0.5 * size / shot.unit)
        else:
            move_mark(mark, place / shot.unit)
