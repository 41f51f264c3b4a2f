"""Rigid bodies with perturbed collisions, after Barzel, Hughes and Wood."""

from .run import Run
from .setup import Body, BodySetup
from .simulate import simulate, simulation

__all__ = ["Body", "BodySetup", "Run", "simulate", "simulation"]
