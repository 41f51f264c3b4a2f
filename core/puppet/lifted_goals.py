"""Finds the marks that a run meets, but that the lifts of its bake take it off."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..goals.measures import Measure, measure_avoid, measure_pass, measure_rest
from ..goals.paths import Ending, SampledPaths
from ..maths.vectors import floats
from ..model.miss import Shortfall
from ..model.take import Take
from .grounding import Lifts
from .linkage import TICK
from .playback import Playback

_ON_THE_WAY = {GoalKind.PASS: measure_pass, GoalKind.AVOID: measure_avoid}


def spoiled_goals(
    take: Take, goals: Sequence[Goal], lifts: Lifts
) -> Iterator[tuple[Goal, Shortfall]]:
    playback, motion = Playback(take), take.motions[0]
    times = floats(np.arange(motion.start, motion.end + TICK / 2, TICK))
    places = motion.positions_at(times)
    lifted = places + floats(playback.plane.directions(lifts.at(times)[0]))
    paths = SampledPaths(motion.start, TICK, np.array([places, lifted]))

    def measure(goal: Goal) -> Measure:
        if goal.kind in _ON_THE_WAY:
            return _ON_THE_WAY[goal.kind](replace(goal, travel=None), paths)
        deadline = motion.end if goal.time is None else goal.time
        ends, stops = paths.states_at(deadline)[0], np.full(len(paths), deadline)
        up, height = playback.plane.frame[2], playback.figure.height
        return measure_rest(goal, Ending(deadline, ends, stops, up, height))

    for goal in (each for each in goals if each.kind in (*_ON_THE_WAY, GoalKind.REST)):
        before, after = (found := measure(goal)).misses
        if after and not before:
            yield goal, found.shortfall(1)
