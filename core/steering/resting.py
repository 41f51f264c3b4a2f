"""Goals on where and how a body comes to rest."""

import numpy as np

from ..bodies.run import Run
from ..bodies.setup import BodySetup
from ..goals import Goal, length_text, rest_offsets
from ..vectors import norm, vector
from .funnel import find_funnel
from .measure import Aim, Measure

_SETTLING = 0.1  # seconds; speed at the deadline counts as this much travel


def rest(setup: BodySetup, index: int, goal: Goal) -> Aim:
    body = setup.bodies[index]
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
        late = (stops > deadline + goal.slack * goal.stop_on_time) & ~riding
        overrun = np.where(np.isinf(stops), drift + 0.2, stops - deadline)
        lateness = late * (0.2 * body.radius + _SETTLING * overrun)
        if goal.stop_on_time:
            lateness = np.where(np.isinf(stops), lateness + end - deadline, stops - deadline) * 0.3
            late = late | (stops < deadline - goal.slack)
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
