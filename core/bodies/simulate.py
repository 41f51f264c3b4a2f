"""motion = simulate(setup, variations), for many worlds at once."""

from ..variations import Variations, Worlds
from .crowd import CrowdStepper
from .luck import Luck
from .run import Run
from .setup import BodySetup
from .spheres import SphereStepper


def simulate(setup: BodySetup, variations: Variations | Worlds | None = None) -> Run:
    """With no variations, the one natural take of the bodies' streams."""
    worlds = Variations() if variations is None else variations
    batch = worlds if isinstance(worlds, Worlds) else worlds.world()
    luck = Luck(setup, batch.holding(setup.kept))
    return (CrowdStepper if setup.meets.any() else SphereStepper)(luck).run()
