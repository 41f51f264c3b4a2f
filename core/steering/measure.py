"""One goal, measured in every world of a run."""

from collections.abc import Callable
from dataclasses import dataclass

from ..bodies.run import Run
from ..bodies.setup import BodySetup
from ..goals import Goal
from ..vectors import Floats


@dataclass(frozen=True, eq=False)
class Measure:
    """One goal in every world."""

    residuals: Floats  # (worlds, terms), metres
    misses: Floats  # (worlds,), zero where it holds
    explain: Callable[[int], str]  # what is wrong in a world that misses


Aim = Callable[[Run], Measure]
AimMaker = Callable[[BodySetup, int, Goal], Aim]  # for one goal of the body at an index
