"""Goals on what a body hits: things to touch or not, and how many bounces."""

from dataclasses import replace

import numpy as np

from ...errors import require
from ...geometry.sweep import along
from ...goals.goal import Goal
from ...goals.measures import Measure
from ...maths.vectors import Floats, Ints, floats, least_of_each, norm
from ...model.miss import Shortfall
from ...model.motion import SEEN_BOUNCE
from ..rollouts import Rollouts
from ..setup import BodySetup
from .paths import RolloutMeasure

_WRONG = 0.08  # metres that one wrong touch or one bounce too many weighs
_PACE = 0.7  # m/s; being early or late weighs as this much travel


def touch(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    partners = _partners(setup, index, goal)

    def measure(run: Rollouts) -> Measure:
        worlds, starts, ends = _contacts(run, index, partners)
        lateness = np.zeros(len(starts))
        if goal.time is not None:
            lateness = np.clip(goal.time, starts, ends) - goal.time
        rows = least_of_each(worlds, np.abs(lateness), len(run))
        touched, lateness = rows >= 0, np.append(lateness, 0.0)[rows]
        gaps = np.zeros(len(run))
        if not touched.all():
            gaps = ~touched * _gaps(run, index, partners[0], goal.time)
        apart = ~touched * (gaps + _WRONG)

        def shortfall(world: int) -> Shortfall:
            if not touched[world]:
                return Shortfall("never touches it")
            return Shortfall("touches it {seconds:.2f} s too {when}", seconds=lateness[world])

        misses = apart + np.maximum(np.abs(lateness) - goal.slack, 0.0)
        return Measure(np.column_stack([apart, _PACE * lateness]), misses, shortfall)

    return measure


def never_touch(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    partners = _partners(setup, index, goal)

    def measure(run: Rollouts) -> Measure:
        touches = np.bincount(_contacts(run, index, partners)[0], minlength=len(run))
        wrong = _WRONG * np.minimum(touches, 3)
        return Measure(wrong[:, None], wrong, lambda world: Shortfall("touches it"))

    return measure


def bounces(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    last = _partners(setup, index, goal) if goal.collider else None

    def measure(run: Rollouts) -> Measure:
        limits = np.full(len(run), np.inf if goal.time is None else goal.time + goal.slack)
        if last is not None:
            np.minimum.at(limits, *_contacts(run, index, last)[:2])
        impacts, worlds = run.impacts_of(index)
        seen = (impacts.speeds >= SEEN_BOUNCE) & (impacts.times < limits[worlds])
        counts = np.bincount(worlds[seen], minlength=len(run))
        wrong = _WRONG * floats(counts - goal.count)
        phrase = Shortfall("bounces {amount} times, not {wanted}", wanted=goal.count)
        return Measure(wrong[:, None], np.abs(wrong), lambda at: replace(phrase, amount=counts[at]))

    return measure


def _partners(setup: BodySetup, index: int, goal: Goal) -> Ints:
    """Returns the numbers of a goal's partner: several, for an object that is thrown again."""
    found = np.flatnonzero(np.array(setup.addresses.identities[:-1]) == goal.collider)
    require(
        len(found),
        f"'{setup.bodies[index].name}' cannot hit the object of its goal {goal.label}. "
        "Turn that object's Collides on.",
    )
    return found


def _contacts(run: Rollouts, index: int, partners: Ints) -> tuple[Ints, Floats, Floats]:
    """Returns the world, start and end of every impact on some partners, and stretch on them."""
    impacts, worlds = run.impacts_of(index)
    hit = np.isin(impacts.partners, partners)
    pieces, their_worlds = run.pieces_of(index)
    supports = np.append(run.setup.scenery.collider_of, -1)[pieces.support_triangles]
    borne = np.isin(supports, partners)
    starts = np.append(impacts.times[hit], pieces.times[borne])
    ends = np.append(impacts.times[hit], (pieces.times + pieces.durations)[borne])
    return np.concatenate([worlds[hit], their_worlds[borne]]), starts, ends


def _gaps(run: Rollouts, index: int, partner: int, time: float | None) -> Floats:
    """Returns (worlds,) rough distances to the box around a partner: at a time, or the least."""
    setup = run.setup
    if time is None:
        pieces, worlds = run.pieces_of(index)
        shares = np.linspace(0, 1, 5)[:, None] * pieces.durations
        points = np.concatenate([along(pieces.paths, each) for each in shares])
        times, worlds = (pieces.times + shares).ravel(), np.tile(worlds, len(shares))
    else:
        points, worlds = run.states_at(index, time)[0], np.arange(len(run))
        times = np.full(len(run), time)
    if partner >= len(setup.colliders):
        other = partner - len(setup.colliders)
        offsets = points - run.states_at(other, time or setup.bodies[other].release)[0][worlds]
    else:
        collider = setup.colliders[partner]
        points = collider.motion.sample(times).to_local(points) if collider.motion else points
        offsets = points - np.clip(points, *collider.bounds)
    distances = np.maximum(norm(offsets) - setup.bodies[index].radius, 0.0)
    return distances[least_of_each(worlds, distances, len(run))]
