"""What an engine for bodies is: from a setup and worlds of accidents to rollouts.

The exact engine is the core's own, and simulates every body whose `engine` is None. Goals, searches,
the audit and the bake know only the rollouts.
"""

from typing import TYPE_CHECKING, Protocol

from ..maths.vectors import Floats
from ..model.variations import Worlds
from ..work import Work

if TYPE_CHECKING:  # a setup's bodies name their engines
    from .rollouts import Rollouts
    from .setup import BodySetup

EXACT = "Exact"  # the name of the core's own


class Engine(Protocol):
    """An engine with its settings fixed. Bodies can touch only if their engines are equal."""

    @property
    def name(self) -> str: ...

    @property
    def settings(self) -> Floats:
        """What a take stores, so that a drag goes on with the engine that found it."""

    def simulate(self, setup: "BodySetup", worlds: Worlds) -> "Work[Rollouts]":
        """Deals accidents through an `AccidentSampler`, so they have the same addresses everywhere."""

    def refined(self) -> "Engine":
        """Returns a slower and more careful one, for when the audit finds a fault."""


class EngineFactory(Protocol):
    """Makes engines that handle piles, joints and bodies of several parts."""

    def tuned_for(self, setup: "BodySetup") -> Engine: ...

    def from_settings(self, settings: Floats) -> Engine: ...
