"""The drag of an apex, which leaves a Bounce Height goal."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from .....core.bodies.directing.apexes import (
    UNCHANGED,
    Apex,
    apexes_of,
    change_before,
    earlier_change_note,
)
from .....core.bodies.directing.height_drag import AT_LIMIT, HeightDrag
from .....core.bodies.engine_choice import as_in_take
from .....core.bodies.followers import has_slopes
from .....core.bodies.goals.height import off_height
from .....core.errors import require, required
from .....core.goals.goal import Goal
from .....core.goals.kinds import GoalKind
from .....core.maths.vectors import Floats, dot, reject
from .....core.model.miss import Miss
from .....core.model.take import Take
from .....core.search.drag import Drag
from .....core.work import Work
from ....rapier import engine_factory
from ....scene.shot import Shot
from ....verbs.dragging import Dragging, RestartingDrag
from ....verbs.jobs import Job, current_take, job_of
from .offering import takes_notes

_TOLERANCE = 0.01  # of the bounce's rise
_LEAST_TOLERANCE = 0.001  # metres
_END_ON = 0.2  # the sine of the angle under which the vertical is seen too much from above
_OTHER_GOALS = "Its other goals hold it back"


def start_dragging(scene: Scene, obj: Object, number: int) -> "Work[ApexDragging]":
    shot = Shot(scene)
    require(
        takes_notes(scene, obj), f"'{obj.name}' is not a thrown body, so it has no apex to drag."
    )
    job = yield from job_of(shot, obj, upgrade=True)
    take = yield from current_take(job)
    return (yield from shot.in_steps(lambda: ApexDragging(shot, obj, job, take, number)))


class ApexDragging(Dragging):
    """Moves the top of one bounce of an object's last throw up and down."""

    def __init__(self, shot: Shot, obj: Object, job: Job, take: Take, number: int) -> None:
        self._number = number
        self._apex = required(
            self._apex_in(take, job.indices_of(obj)[-1], shot.up),
            f"'{obj.name}' does not rise after bounce {number}. Pick another.",
        )
        super().__init__(shot, obj, job, take, None)

    def begin(self) -> "Drag[Any]":
        if self._drag is None:
            setup: Any = self._setup_for(self.target)
            setup = as_in_take(setup, self.take, engine_factory())
            self._drag = (
                HeightDrag(setup, self.take, self.member, self.index)
                if has_slopes(setup)
                else RestartingDrag(self.job, self.take, from_first=True)
            )
        return self._drag

    @property
    def handle(self) -> Floats:
        self._apex = self._apex_in(self.take, self.member, self.shot.up) or self._apex
        return self._apex.place

    def place_under(self, origin: Floats, direction: Floats) -> Floats | None:
        """The point of the vertical through the apex that is nearest to the ray."""
        up, start = self.shot.up, self._end
        assert start is not None
        across = reject(up, direction)
        if dot(across, across) < _END_ON**2:
            return None
        return start + up * dot(origin - start, across) / dot(across, across)

    def at_height(self, height: float) -> Floats:
        return reject(self.handle, self.shot.up) + height * self.shot.up

    def _apex_in(self, take: Take, member: int, up: Floats) -> Apex | None:
        return next(
            (e for e in apexes_of(take.motions[member], up) if e.number == self._number), None
        )

    @property
    def _is_end(self) -> bool:
        return False

    def _goal_to_move(self) -> tuple[int, Goal]:
        goals = self.shot.goals(self.obj)
        for index, goal in reversed(list(enumerate(goals))):
            if (goal.kind, goal.count) == (GoalKind.HEIGHT, self._number):
                return index, goal
        tolerance = max(_TOLERANCE * self._apex.rise, _LEAST_TOLERANCE)
        return len(goals), Goal(
            GoalKind.HEIGHT,
            None,
            tolerance,
            count=self._number,
            number=len(goals),
            label="the handle",
        )

    def _caught(self, place: Floats) -> Floats:
        """Only its height counts, so the mark stays over the apex, wherever that goes."""
        return self.at_height(float(dot(place, self.shot.up)))

    def _support_under(self, place: Floats, depth: float = 0.0) -> int | None:
        return None

    def _show(self, take: Take) -> None:
        self.take = take
        self.target = self._caught(self.target)
        super()._show(take)

    def _let_go(self, place: Floats) -> Work[Miss | None]:
        """Where slopes have had to move the earlier path, a search may do without that."""
        seen = (yield from self.begin().settle()) or self.take
        self._show(seen)
        self.begin().close()
        if self.reaches and self._moved(seen) <= UNCHANGED and not self._breaks_others(seen):
            return None
        is_possible, is_sound = self.reaches, self.reaches and not self._breaks_others(seen)
        patience = np.inf if is_possible and not is_sound else self._own.drag_patience
        found = yield from self._finish(self._first, self._setup_for(place), patience)
        if found and not (any(map(self._is_own, found.misses)) or self._breaks_others(found)):
            self._show(seen if is_sound and self._moved(found) > UNCHANGED else found)
            return None
        self._show(self._sound if self._breaks_others(seen) else seen)
        gap = float(dot(self.handle - place, self.shot.up))
        if abs(gap) <= self.goal.tolerance:
            return None
        own = next(filter(self._is_own, found.misses), None) if found else None
        advice = _OTHER_GOALS if is_possible else own.advice if own else AT_LIMIT
        return Miss(self.member, self.index, off_height(gap), advice)

    def _moved(self, take: Take) -> float:
        return change_before(
            self._first.motions[self.member], take.motions[self.member], self._number
        )

    def _remarks(self, take: Take) -> list[str]:
        before, after = self._first.motions[self.member], take.motions[self.member]
        is_met = not any(map(self._is_own, take.misses))
        return earlier_change_note(self.obj.name, before, after, self._number) * is_met
