"""Runs a setup on Rapier, or on whichever engines suit it."""

from plausible.core.bodies.engine_choice import natural_run, with_engines
from plausible.core.model.variations import Variations
from plausible.core.work import finish
from plausible.plausible_addon.rapier.engine import RapierEngine


def on_rapier(setup):
    return with_engines(setup, [RapierEngine.tuned_for(setup)] * len(setup.bodies))


def automatic(setup):
    return finish(natural_run(setup, Variations(), RapierEngine))


def engines_of(run):
    return [body.engine.name if body.engine else "Exact" for body in run.setup.bodies]
