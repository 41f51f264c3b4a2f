"""Guides the throw of a tall body, such as a bottle, that must end standing.

One that has fallen over says nothing of how nearly it stood, and may roll for the rest of the shot.
So throws are judged just after they land, by the capture point of an inverted pendulum: its lean,
plus the lean that its turning would add in its own time scale. Near zero, it stays up.
"""

from dataclasses import dataclass

import numpy as np

from ...goals.goal import Goal
from ...goals.kinds import GoalKind
from ...maths.vectors import Bools, Floats, dot, floats, least_of_each, norm, reject, unit
from ..goals.objective import Objective
from ..rollouts import Rollouts
from .marks import Course

_TALL = 1.6  # the height of its centre when it stands, in the least that it can have
_LONGEST_FLIGHT = 2.0  # of the gentlest throw's
_PENDULUM = 4 / 3  # heights of its centre; the length of a pendulum that swings as a rod does
_LANDED, _TOPPLED = 1.5, 5.0  # time scales after its hardest impact
_STANDING, _LOST = 0.35, 0.6  # radians of lean
_NEAR = 2.0  # tolerances from its mark, within which one that stands may yet rock on to it


@dataclass(frozen=True, eq=False)
class StandingGuide:
    body: int
    axis: Floats  # (3,) that must end up, in its own frame
    height: float  # metres from its base to its centre
    time_scale: float  # seconds
    rest: Goal | None
    horizon: float  # the second by which it has stood or fallen, unless it is released later

    @staticmethod
    def of(objective: Objective, index: int, course: Course) -> "StandingGuide | None":
        """Returns None unless standing, and perhaps where, is all that is asked."""
        setup, body = objective.setup, objective.setup.bodies[index]
        goals = {goal.kind: goal for owner, goal in objective.goals if owner == index}
        pull, others = float(norm(floats(setup.gravity))), set(goals) - {GoalKind.REST}
        if others != {GoalKind.FACE_UP} or len(goals) < len(objective.goals) or not pull:
            return None
        axis = goals[GoalKind.FACE_UP].direction
        height = float((body.shape.corners @ -axis).max())
        if body.free_pose or height < _TALL * body.inner_radius:
            return None
        scale, flight = np.sqrt(_PENDULUM * height / pull), np.sqrt(2 * course.length / pull)
        horizon = body.release + _LONGEST_FLIGHT * flight + _TOPPLED * scale
        return StandingGuide(index, axis, height, scale, goals.get(GoalKind.REST), horizon)

    def judge(self, run: Rollouts) -> tuple[Floats, Bools]:
        """Returns (worlds, 7) residuals in metres, and which worlds are worth following to the end."""
        setup, worlds = run.setup, np.arange(len(run))
        impacts, owners = run.impacts_of(self.body)
        landings = np.append(impacts.times, setup.end)[
            least_of_each(owners, -impacts.speeds, len(run))
        ]
        moments, step = landings + _LANDED * self.time_scale, 0.3 * self.time_scale
        before, after = (self._leans(run, moments + each) for each in (-step, step))
        ends = run.trace(self.body, worlds, moments + floats([[-step], [step]]))
        # Its angular momentum about the base gives the rate, since skidding does not change that.
        gyration = float(np.linalg.eigvalsh(setup.bodies[self.body].shape.inertia).max())
        momenta = gyration * (after - before) + self.height * reject(ends[1] - ends[0], setup.up)
        rates = momenta / (gyration + self.height**2) / (2 * step)
        captures = (before + after) / 2 + self.time_scale * rates
        stands = norm(self._leans(run, np.full(len(run), setup.end))) < _STANDING
        places = run.trace(self.body, worlds, np.where(stands, setup.end, moments))
        offsets, is_near = np.zeros_like(places), np.ones(len(run), dtype=bool)
        if self.rest is not None:
            offsets = reject(places - self.rest.place(self.rest.time or setup.end), setup.up)
            is_near = norm(offsets) < _NEAR * self.rest.tolerance + 0.1 * self.height
        captures *= 2 * self.height * np.where(stands, 0.1, 1.0)[:, None]
        lost = self.height * np.maximum(np.maximum(norm(before), norm(after)) - _LOST, 0.0)
        return np.column_stack([offsets, captures, 2 * lost]), stands & is_near & ~run.cut_short

    def _leans(self, run: Rollouts, times: Floats) -> Floats:
        """Returns (worlds, 3) level vectors, as long as the angle by which it leans that way."""
        axes = run.frames_at(self.body, np.arange(len(run)), times)[0] @ self.axis
        angles = np.arccos(np.clip(dot(axes, run.setup.up), -1, 1))
        return unit(reject(axes, run.setup.up)) * angles[:, None]
