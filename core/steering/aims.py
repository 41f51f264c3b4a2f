"""How far each world of a run is from each goal of its bodies."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..bodies import Body, BodySetup, Run
from ..errors import require
from ..goals import Goal, GoalKind, length_text, rest_offsets
from ..vectors import norm, vector
from .funnel import find_funnel
from .measure import Aim, Measure
from .resting import RESTING_AIMS
from .score import Score

_SETTLING = 0.1  # seconds; speed at the deadline counts as this much travel
_REACHING = (GoalKind.REST, GoalKind.PASS)
_ON_TIME = 1 / 60  # seconds either way within which something happens "on" a frame


class Aims:
    """Every goal of a setup, in order of body and then of goal."""

    def __init__(self, setup: BodySetup, goals: list[tuple[Goal, ...]] | None = None) -> None:
        self._setup = setup
        self.goals = goals or [body.goals for body in setup.bodies]
        self.owners = [
            (body, index) for body, own in enumerate(self.goals) for index in range(len(own))
        ]
        self._aims = []
        for body, index in self.owners:
            goal = self.goals[body][index]
            require(
                goal.kind in AIMS,
                f"'{setup.bodies[body].name}' cannot have a {goal.kind} goal. Remove {goal.label}.",
            )
            self._aims.append(AIMS[goal.kind](setup, body, goal))

    def tightened(self, tolerance: float) -> "Aims":
        """The same, but keener on every mark that is to be reached."""
        goals = [
            tuple(
                replace(g, tolerance=min(g.tolerance, tolerance)) if g.kind in _REACHING else g
                for g in own
            )
            for own in self.goals
        ]
        return Aims(self._setup, goals)

    def measure(self, run: Run) -> list[Measure]:
        return [aim(run) for aim in self._aims]

    def score(self, run: Run) -> Score:
        measures = self.measure(run)
        nothing = np.zeros((len(run), 0))
        return Score(
            np.concatenate([nothing, *(each.residuals for each in measures)], axis=1),
            np.column_stack([nothing, *(each.misses for each in measures)]),
        )


def _rest(setup: BodySetup, index: int, goal: Goal) -> Aim:
    body: Body = setup.bodies[index]
    end = setup.end_of(body)
    deadline = end if goal.time is None else min(goal.time, end)
    mark, size = goal.place(deadline), 2 * body.radius
    funnel = find_funnel(setup.scenery, vector(mark), body.radius, vector(setup.up), deadline)

    def measure(run: Run) -> Measure:
        stops = run.rest_times[:, index]
        places, velocities = run.positions[:, index], run.velocities[:, index]
        if deadline < end:
            places, velocities = run.states_at(index, deadline)
        across, along = rest_offsets(places, mark, setup.up, size + goal.tolerance)
        # Riding on the mark's own carrier counts as rest.
        drift = (
            norm(velocities - goal.target.velocities_at(deadline - 1e-5)) if goal.target else 0.0
        )
        riding = (drift < 1e-3) & (setup.scenery.moves_until.max(initial=-np.inf) >= deadline)
        late = (stops > deadline + _ON_TIME * goal.stop_on_time) & ~riding
        lateness = late * (
            0.2 * body.radius + _SETTLING * np.where(np.isinf(stops), drift + 0.2, stops - deadline)
        )
        if goal.stop_on_time:
            lateness = np.where(np.isinf(stops), lateness + end - deadline, stops - deadline) * 0.3
            late = late | (stops < deadline - _ON_TIME)
        distances = norm(across)
        misses = np.maximum(distances - goal.tolerance, 0.0) + along + late * np.abs(lateness)
        residuals = np.column_stack([across, along, lateness])
        if funnel is not None and (outside := ~funnel.holds(places)).any():
            offsets, _ = run.closest_approach(index, lambda times: funnel.mouth)
            detour = np.column_stack([offsets, np.full(len(run), funnel.width), np.zeros(len(run))])
            residuals[outside] = detour[outside]

        def explain(world: int) -> str:
            if np.isinf(stops[world]) and late[world]:
                return "never comes to rest"
            if distances[world] > goal.tolerance or along[world] > 0:
                return f"stops {length_text(float(norm(places[world] - mark)))} from the mark"
            early = stops[world] < deadline
            return f"stops {abs(stops[world] - deadline):.2f} s too {'early' if early else 'late'}"

        return Measure(residuals, misses, explain)

    return measure


AIMS: dict[GoalKind, Callable[[BodySetup, int, Goal], Aim]] = {GoalKind.REST: _rest, **RESTING_AIMS}
