"""Rapier as one of the core's engines."""

from dataclasses import dataclass, replace

from ...core.bodies.rollouts import Rollouts
from ...core.bodies.setup import BodySetup
from ...core.maths.vectors import Floats, floats, vector
from ...core.model.variations import Worlds
from ...core.work import Work
from .stepper import RapierStepper
from .tuning import Tuning


@dataclass(frozen=True)
class RapierEngine:
    """Bodies with equal engines share a world."""

    tuning: Tuning

    name = "Rapier"

    @staticmethod
    def tuned_for(setup: BodySetup) -> "RapierEngine":
        return RapierEngine(Tuning.of(setup))

    @staticmethod
    def from_settings(settings: Floats) -> "RapierEngine":
        rate, substeps, length, margin, owner, *origin = settings.tolist()
        return RapierEngine(
            Tuning(int(rate), int(substeps), length, margin, vector(origin), int(owner))
        )

    @property
    def settings(self) -> Floats:
        own = self.tuning
        return floats([own.rate, own.substeps, own.length, own.margin, own.owner, *own.origin])

    def simulate(self, setup: BodySetup, worlds: Worlds) -> Work[Rollouts]:
        return RapierStepper(setup, worlds, self.tuning).run()

    def refined(self) -> "RapierEngine":
        own = self.tuning
        return RapierEngine(replace(own, rate=2 * own.rate, substeps=2 * own.substeps))
