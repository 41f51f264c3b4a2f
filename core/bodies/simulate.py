"""motion = simulate(setup, variations), for many worlds at once."""

from ..variations import Variations, Worlds
from .run import Run
from .setup import BodySetup
from .spheres import SphereStepper


def simulate(setup: BodySetup, variations: Variations | Worlds | None = None) -> Run:
    """With no variations, the one natural take of the bodies' streams."""
    worlds = Variations() if variations is None else variations
    return SphereStepper(setup, worlds if isinstance(worlds, Worlds) else worlds.world()).run()
