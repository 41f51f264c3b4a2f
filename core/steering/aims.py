"""How far each world of a run is from each goal of its bodies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..bodies.run import Run
from ..bodies.setup import Body, BodySetup
from ..errors import require
from ..goals import Goal, GoalKind
from . import facing, passing, resting
from .measure import Aim, AimMaker, Measure
from .score import Score

AIMS: dict[GoalKind, AimMaker] = {
    GoalKind.REST: resting.rest,
    GoalKind.FACE_UP: facing.face_up,
    GoalKind.HEADING: facing.facing,
    GoalKind.PASS: passing.pass_through,
    GoalKind.AVOID: passing.avoid,
    GoalKind.TOUCH: passing.touch,
    GoalKind.NEVER_TOUCH: passing.never_touch,
    GoalKind.BOUNCES: passing.bounces,
}
HANDOVER = -1  # the number of the goal that a body has because it is handed back
_HANDOVER_TOLERANCE = 0.002  # metres
_REACHING = (GoalKind.REST, GoalKind.PASS)

Wish = tuple[int, Goal]  # a body's index, and one of its goals, numbered


def wishes_of(bodies: Sequence[Body]) -> list[Wish]:
    wishes = []
    for index, body in enumerate(bodies):
        for number, goal in enumerate(body.goals):
            wishes.append((index, replace(goal, number=number) if goal.number is None else goal))
        if body.handover is not None:
            catch = Goal(
                GoalKind.PASS, body.handover, _HANDOVER_TOLERANCE, body.handover.start,
                number=HANDOVER, label="being handed back",
            )  # fmt: skip
            wishes.append((index, catch))
    return wishes


class Aims:
    def __init__(
        self, setup: BodySetup, wishes: list[Wish] | None = None, rules: Sequence[Aim] = ()
    ) -> None:
        """Every goal of a setup, unless others are given. `rules` bind the search but are no goals."""
        self._setup, self.rules = setup, rules
        self.wishes = wishes_of(setup.bodies) if wishes is None else wishes
        for body, goal in self.wishes:
            require(
                goal.kind in AIMS,
                f"'{setup.bodies[body].name}' cannot have a {goal.kind} goal. Remove {goal.label}.",
            )
        self._aims = [AIMS[goal.kind](setup, body, goal) for body, goal in self.wishes]

    def tightened(self, tolerance: float) -> "Aims":
        """The same, but keener on every mark that is to be reached."""
        wishes = [
            (body, replace(goal, tolerance=min(goal.tolerance, tolerance)))
            if goal.kind in _REACHING
            else (body, goal)
            for body, goal in self.wishes
        ]
        return Aims(self._setup, wishes, self.rules)

    def measure(self, run: Run) -> list[Measure]:
        return [aim(run) for aim in self._aims]

    def score(self, run: Run) -> Score:
        measures = self.measure(run) + [rule(run) for rule in self.rules]
        given_up = 1e3 * run.cut_short[:, None]
        return Score(
            np.concatenate([*(each.residuals for each in measures), given_up], axis=1),
            np.column_stack([*(each.misses for each in measures), given_up]),
        )
