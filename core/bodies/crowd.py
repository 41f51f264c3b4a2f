"""Spheres that meet each other."""

from ..variations import Worlds
from .run import Run
from .setup import BodySetup
from .spheres import SphereStepper


def run_spheres(setup: BodySetup, worlds: Worlds) -> Run:
    return SphereStepper(setup, worlds).run()
