"""motion = simulate(setup, variations), for many worlds at once."""

from ..variations import Variations, Worlds
from ..work import Work, finish
from .crowd import CrowdStepper
from .luck import Launches, Luck
from .run import Run
from .setup import BodySetup
from .spheres import SphereStepper


def simulate(setup: BodySetup, variations: Variations | Worlds | None = None) -> Run:
    """With no variations, the one natural take of the bodies' streams."""
    worlds = Variations() if variations is None else variations
    return finish(simulation(setup, worlds if isinstance(worlds, Worlds) else worlds.world()))


def simulation(
    setup: BodySetup, worlds: Worlds, patience: int | None = None, launches: Launches | None = None
) -> Work[Run]:
    """The same, as work. With `patience`, worlds that need more steps than that are cut short."""
    luck = Luck(setup, worlds.holding(setup.kept), launches)
    return (CrowdStepper if setup.meets.any() else SphereStepper)(luck).run(patience)
