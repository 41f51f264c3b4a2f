"""Goals that happen at a moment, Touch and Pass Through, and so may have to come in order."""

from collections.abc import Callable

import numpy as np

from ...geometry.sweep import along
from ...goals.goal import Goal
from ...goals.kinds import GoalKind
from ...goals.measures import Measure, measure_pass
from ...maths.vectors import Floats, Ints, least_of_each, norm
from ...model.miss import Shortfall
from ..rollouts import Rollouts
from ..setup import BodySetup
from .contacts import WRONG, contacts_with, entries_into, is_splash, partners_of
from .paths import BodyPaths, RolloutMeasure

PACE = 0.7  # m/s; being early or late weighs as this much travel
_AT_ONCE = 1e-4  # seconds within which neither of two things comes first
_AT_RELEASE = 0.02  # seconds; what it touches this soon, it started on

# Returns the (worlds,) seconds from which a goal may happen, or None for any time.
_Opening = Callable[[Rollouts], Floats | None]


def passing(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    opening = _opening(setup, index, goal)

    def measure(run: Rollouts) -> Measure:
        since = opening(run)
        found = measure_pass(goal, BodyPaths(run, index, since))
        if since is None or goal.after is None:
            return found
        early = np.maximum(since - (np.inf if goal.time is None else goal.time), 0.0)
        first = goal.after.label

        def shortfall(world: int) -> Shortfall:
            if early[world] or not measure_pass(goal, BodyPaths(run, index)).misses[world]:
                return Shortfall("passes it before {name}", name=first)
            return found.shortfall(world)

        residuals = np.column_stack([found.residuals, PACE * early])
        return Measure(residuals, found.misses + early, shortfall)

    return measure


def touch(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    """One that comes after another must not happen before that too, unless an earlier goal in the
    row asks for it or the body starts on the object."""
    partners, opening = partners_of(setup, index, goal), _opening(setup, index, goal)
    body, may_repeat = setup.bodies[index], _is_asked_earlier(goal)
    first = goal.after.label if goal.after else ""
    contacts = entries_into if is_splash(setup, goal) else contacts_with

    def measure(run: Rollouts) -> Measure:
        since, (worlds, starts, ends) = opening(run), contacts(run, index, partners)
        if goal.time is None:
            seen = starts <= setup.shot_end
            worlds, starts, ends = worlds[seen], starts[seen], ends[seen]
        too_soon = np.zeros(len(run), dtype=bool)
        if since is not None:
            too_soon[worlds[starts < since[worlds]]] = not may_repeat
            too_soon[worlds[starts < body.release + body.release_window + _AT_RELEASE]] = False
            worlds, starts, ends = _from(since, worlds, starts, ends)
        lateness = np.zeros(len(starts))
        if goal.time is not None:
            lateness = np.clip(goal.time, starts, ends) - goal.time
        rows = least_of_each(worlds, np.abs(lateness), len(run))
        touched, lateness = rows >= 0, np.append(lateness, 0.0)[rows]
        gaps = np.zeros(len(run))
        if not touched.all():
            gaps = ~touched * _nearest(run, index, partners, goal.time, since)[0]
        apart = gaps + WRONG * ~touched + WRONG * too_soon

        def shortfall(world: int) -> Shortfall:
            if too_soon[world]:
                return Shortfall("touches it before {name}", name=first)
            if not touched[world]:
                return Shortfall("never touches it" + " after {name}" * bool(first), name=first)
            return Shortfall("touches it {seconds:.2f} s too {when}", seconds=lateness[world])

        misses = apart + np.maximum(np.abs(lateness) - goal.slack, 0.0)
        return Measure(np.column_stack([apart, PACE * lateness]), misses, shortfall)

    return measure


def _is_asked_earlier(goal: Goal) -> bool:
    earlier = goal.after
    while earlier and (earlier.kind, earlier.collider) != (GoalKind.TOUCH, goal.collider):
        earlier = earlier.after
    return earlier is not None


def _opening(setup: BodySetup, index: int, later: Goal) -> _Opening:
    """A goal opens when the one before it happens or, in a world that misses that, comes nearest."""
    if (goal := later.after) is None:
        return lambda _run: None
    if (time := goal.time) is not None:
        return lambda run: np.full(len(run), time + _AT_ONCE)
    opening = _opening(setup, index, goal)
    if goal.kind == GoalKind.PASS:
        return lambda run: run.closest_approach(index, goal.place, opening(run))[1] + _AT_ONCE
    partners = partners_of(setup, index, goal)

    def first_touch(run: Rollouts) -> Floats:
        since, times = opening(run), np.full(len(run), np.inf)
        found = contacts_with(run, index, partners)
        np.minimum.at(times, *(found if since is None else _from(since, *found))[:2])
        if np.isinf(times).any():
            nearest = _nearest(run, index, partners, None, since)[1]
            times = np.where(np.isinf(times), nearest, times)
        return times + _AT_ONCE

    return first_touch


def _from(since: Floats, worlds: Ints, starts: Floats, ends: Floats) -> tuple[Ints, Floats, Floats]:
    """Returns what is left of some contacts from a second in each world."""
    kept = ends >= since[worlds]
    return worlds[kept], np.maximum(starts, since[worlds])[kept], ends[kept]


def _nearest(
    run: Rollouts, index: int, partners: Ints, time: float | None, since: Floats | None
) -> tuple[Floats, Floats]:
    """Returns (worlds,) rough distances to the boxes around a partner, at a time or else the least,
    and the second of each."""
    setup = run.setup
    if time is None:
        pieces, worlds = run.pieces_of(index, since)
        shares = np.linspace(0, 1, 5)[:, None] * pieces.durations
        points = np.concatenate([along(pieces.paths, each) for each in shares])
        times, worlds = (pieces.times + shares).ravel(), np.tile(worlds, len(shares))
    else:
        points, worlds = run.states_at(index, time)[0], np.arange(len(run))
        times = np.full(len(run), time)
    if partners[0] >= len(setup.colliders):
        other = partners[0] - len(setup.colliders)
        offsets = points - run.states_at(other, time or setup.bodies[other].release)[0][worlds]
        distances = norm(offsets)
    else:
        distances = np.full(len(points), np.inf)
        for collider in (setup.colliders[e] for e in partners if e < len(setup.colliders)):
            local = collider.motion.sample(times).to_local(points) if collider.motion else points
            distances = np.minimum(distances, norm(local - np.clip(local, *collider.bounds)))
    distances = np.maximum(distances - setup.bodies[index].radius, 0.0)
    rows = least_of_each(worlds, distances, len(run))
    return distances[rows], times[rows]
