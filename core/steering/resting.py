"""Goals on how a body lies at rest."""

from collections.abc import Callable

from ..bodies import BodySetup
from ..goals import Goal, GoalKind
from .measure import Aim

RESTING_AIMS: dict[GoalKind, Callable[[BodySetup, int, Goal], Aim]] = {}
