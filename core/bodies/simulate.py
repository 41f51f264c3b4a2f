"""motion = simulate(setup, variations), for many worlds at once."""

from ..variations import Variations, Worlds
from .crowd import run_spheres
from .run import Run
from .setup import BodySetup


def simulate(setup: BodySetup, variations: Variations | Worlds | None = None) -> Run:
    """With no variations, the one natural take of the bodies' streams."""
    worlds = Variations() if variations is None else variations
    batch = worlds if isinstance(worlds, Worlds) else worlds.world()
    return run_spheres(setup, batch.holding(setup.kept))
