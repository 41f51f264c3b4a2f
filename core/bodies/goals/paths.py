"""One body of some rollouts, as the shared measures see it."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ...goals.goal import Goal
from ...goals.measures import Measure
from ...goals.paths import Mark, Paths
from ...maths.vectors import Floats
from ..rollouts import Rollouts
from ..setup import BodySetup

RolloutMeasure = Callable[[Rollouts], Measure]
MeasureFactory = Callable[[BodySetup, int, Goal], RolloutMeasure]  # for the body at an index


@dataclass(frozen=True, eq=False)
class BodyPaths:
    rollouts: Rollouts
    body: int
    since: Floats | None = None  # (worlds,) seconds before which no approach counts

    def __len__(self) -> int:
        return len(self.rollouts)

    def states_at(self, times: ArrayLike) -> tuple[Floats, Floats]:
        return self.rollouts.states_at(self.body, times)

    def closest_approach(self, mark: Mark) -> tuple[Floats, Floats]:
        return self.rollouts.closest_approach(self.body, mark, self.since)


def on_paths(measure: Callable[[Goal, Paths], Measure]) -> MeasureFactory:
    """Makes a shared measure one of bodies."""
    return lambda _setup, body, goal: lambda rollouts: measure(goal, BodyPaths(rollouts, body))
