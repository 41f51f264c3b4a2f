"""motion = simulate(setup, variations), for many worlds at once."""

import numpy as np

from ..errors import require
from ..model.variations import Variations, Worlds
from ..work import Work, finish
from .hulls.first_contact import run_hulls
from .hulls.stepper import HullStepper
from .rollouts import Rollouts
from .sampler import AccidentSampler, Launches
from .setup import BodySetup
from .spheres.event_queue import EventQueueStepper
from .spheres.stepper import SphereStepper

_MOST_IN_A_CROWD = 24  # spheres; more make a pile, which has too many events to take one by one


def simulate(setup: BodySetup, variations: Variations | Worlds | None = None) -> Rollouts:
    """With no variations, the one natural take of the bodies' streams."""
    worlds = Variations() if variations is None else variations
    return finish(simulation(setup, worlds if isinstance(worlds, Worlds) else worlds.world()))


def simulation(
    setup: BodySetup,
    worlds: Worlds,
    patience: int | None = None,
    launches: Launches | None = None,
    stragglers: float = 0.0,
) -> Work[Rollouts]:
    """The same, as work. With `patience`, worlds that need more steps than that are cut short.

    So may the slowest be, up to a share of `stragglers`: one pile in a pocket can outlast the rest.
    """
    worlds, company = worlds.holding(setup.kept), setup.meets.any()
    yield from setup.prepare()
    if not setup.tumbles.any():
        return (
            yield from _stepper(AccidentSampler(setup, worlds, launches), stragglers).run(patience)
        )
    require(launches is None, "Only balls can be struck. Turn Collides off on the other bodies.")
    apart = yield from _each_kind(setup, worlds, patience)
    return (yield from run_hulls(apart, worlds, patience)) if company else apart


def _stepper(sampler: AccidentSampler, stragglers: float) -> SphereStepper | HullStepper:
    """For spheres alone."""
    if not sampler.setup.meets.any():
        return SphereStepper(sampler)
    if len(sampler.setup.bodies) > _MOST_IN_A_CROWD:
        return HullStepper(sampler, np.full(len(sampler.worlds), -np.inf))
    return EventQueueStepper(sampler, stragglers)


def _each_kind(setup: BodySetup, worlds: Worlds, patience: int | None) -> Work[Rollouts]:
    """Spheres keep their exact events for as long as no hull is in their way."""
    hulls = setup.tumbles
    if hulls.all():
        return (yield from HullStepper(AccidentSampler(setup, worlds)).run(patience))
    parts = []
    for bodies in (np.flatnonzero(hulls), np.flatnonzero(~hulls)):
        own = setup.with_bodies([setup.bodies[each] for each in bodies])
        run = _each_kind if hulls[bodies[0]] else simulation
        yield from own.prepare()
        parts.append((bodies, (yield from run(own, worlds, patience))))
    return Rollouts.of_parts(setup, parts)
