"""motion = simulate(setup, variations), for many worlds at once."""

import numpy as np

from ..errors import require
from ..model.variations import Variations, Worlds
from ..work import Work, finish
from .engine import Engine
from .hulls.first_contact import run_hulls
from .hulls.stepper import HullStepper
from .rollouts import Rollouts
from .sampler import AccidentSampler, Launches
from .setup import BodySetup
from .spheres.event_queue import EventQueueStepper
from .spheres.stepper import SphereStepper

_MOST_QUEUED = 24  # spheres; more make a pile, which has too many events to take one by one


def simulate(setup: BodySetup, variations: Variations | Worlds | None = None) -> Rollouts:
    """Returns what happens in each world or, with no variations, in the one natural take."""
    worlds = Variations() if variations is None else variations
    return finish(simulation(setup, worlds if isinstance(worlds, Worlds) else worlds.world()))


def simulation(
    setup: BodySetup, worlds: Worlds, most_steps: int | None = None,
    launches: Launches | None = None, stragglers: float = 0.0, known: Rollouts | None = None,
) -> Work[Rollouts]:  # fmt: skip
    """Simulates as `Work`. Worlds that need more than `most_steps` are cut short.

    So may the slowest be, up to a share of `stragglers`: one pile in a pocket can outlast the rest.
    `known` is a run of the same bodies and worlds, which serves for those whose engine is the same.
    """
    worlds = worlds.holding(setup.kept)
    yield from setup.prepare()
    groups: dict[Engine | None, list[int]] = {}
    for index, body in enumerate(setup.bodies):
        groups.setdefault(body.engine, []).append(index)
    parts = []
    for engine, members in groups.items():
        own = setup if len(groups) == 1 else setup.with_bodies([setup.bodies[e] for e in members])
        if engine is None:
            run = yield from _exactly(own, worlds, most_steps, launches, stragglers)
        elif known and all(known.setup.bodies[each].engine == engine for each in members):
            run = known.only(own, np.array(members))
        else:
            require(launches is None, "Only balls can be struck. Set the scene's Engine to Exact.")
            yield from own.prepare()
            run = yield from engine.simulate(own, worlds)
        parts.append((np.array(members), run))
    return parts[0][1] if len(parts) == 1 else Rollouts.of_parts(setup, parts)


def _exactly(
    setup: BodySetup, worlds: Worlds, most_steps: int | None, launches: Launches | None,
    stragglers: float,
) -> Work[Rollouts]:  # fmt: skip
    for joint in setup.joints:
        require(False, f"The joint '{joint.name}' needs Rapier, which the add-on has. Remove it.")
    interacting = setup.meets.any()
    yield from setup.prepare()
    if not setup.tumbles.any():
        stepper = _sphere_stepper(AccidentSampler(setup, worlds, launches), stragglers)
        return (yield from stepper.run(most_steps))
    require(launches is None, "Only balls can be struck. Turn Collides off on the other bodies.")
    apart = yield from _shapes_apart(setup, worlds, most_steps)
    return (yield from run_hulls(apart, worlds, most_steps)) if interacting else apart


def _sphere_stepper(sampler: AccidentSampler, stragglers: float) -> SphereStepper | HullStepper:
    if not sampler.setup.meets.any():
        return SphereStepper(sampler)
    if len(sampler.setup.bodies) > _MOST_QUEUED:
        return HullStepper(sampler, np.full(len(sampler.worlds), -np.inf))
    return EventQueueStepper(sampler, stragglers)


def _shapes_apart(setup: BodySetup, worlds: Worlds, most_steps: int | None) -> Work[Rollouts]:
    """Simulates hulls and spheres apart, so that spheres keep their exact events."""
    hulls = setup.tumbles
    if hulls.all():
        return (yield from HullStepper(AccidentSampler(setup, worlds)).run(most_steps))
    parts = []
    for bodies in (np.flatnonzero(hulls), np.flatnonzero(~hulls)):
        own = setup.with_bodies([setup.bodies[each] for each in bodies])
        run = _shapes_apart if hulls[bodies[0]] else simulation
        yield from own.prepare()
        parts.append((bodies, (yield from run(own, worlds, most_steps))))
    return Rollouts.of_parts(setup, parts)
