"""Goals on the way: marks to pass or avoid, things to touch or not, and how many bounces."""

import numpy as np

from ..bodies.run import Run
from ..bodies.setup import BodySetup
from ..errors import require
from ..geometry.sweep import along
from ..goals import Goal, length_text
from ..motion import SEEN_BOUNCE
from ..vectors import Floats, Ints, floats, least_of_each, norm, unit
from .measure import Aim, Measure

_WRONG = 0.08  # metres that one wrong touch or one bounce too many weighs
_LEVER = 0.2  # metres that a radian off its direction weighs
_PACE = 0.7  # m/s; being early or late weighs as this much travel


def pass_through(setup: BodySetup, index: int, goal: Goal) -> Aim:
    def measure(run: Run) -> Measure:
        offsets, times = _offsets(run, index, goal)
        distances, veers = norm(offsets), np.zeros((len(run), 0))
        if goal.travel is not None:
            veers = unit(run.states_at(index, times)[1]) - goal.travel
        angles = 2 * np.arcsin(np.minimum(norm(veers) / 2, 1.0))

        def explain(world: int) -> str:
            if distances[world] > goal.tolerance:
                return f"passes {length_text(distances[world])} from the mark"
            return f"passes it {np.degrees(angles[world]):.0f} degrees off its direction"

        misses = np.maximum(distances - goal.tolerance, 0.0)
        misses += _LEVER * np.maximum(angles - goal.angle, 0.0)
        return Measure(np.column_stack([offsets, _LEVER * veers]), misses, explain)

    return measure


def avoid(setup: BodySetup, index: int, goal: Goal) -> Aim:
    def measure(run: Run) -> Measure:
        distances = norm(_offsets(run, index, goal)[0])
        return Measure(
            np.maximum(1.1 * goal.tolerance - distances, 0.0)[:, None],
            np.maximum(goal.tolerance - distances, 0.0),
            lambda world: f"comes within {length_text(distances[world])} of the mark",
        )

    return measure


def touch(setup: BodySetup, index: int, goal: Goal) -> Aim:
    partners = _partners(setup, index, goal)

    def measure(run: Run) -> Measure:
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

        def explain(world: int) -> str:
            if not touched[world]:
                return "never touches it"
            when = "late" if lateness[world] > 0 else "early"
            return f"touches it {abs(lateness[world]):.2f} s too {when}"

        misses = apart + np.maximum(np.abs(lateness) - goal.slack, 0.0)
        return Measure(np.column_stack([apart, _PACE * lateness]), misses, explain)

    return measure


def never_touch(setup: BodySetup, index: int, goal: Goal) -> Aim:
    partners = _partners(setup, index, goal)

    def measure(run: Run) -> Measure:
        touches = np.bincount(_contacts(run, index, partners)[0], minlength=len(run))
        wrong = _WRONG * np.minimum(touches, 3)
        return Measure(wrong[:, None], wrong, lambda world: "touches it")

    return measure


def bounces(setup: BodySetup, index: int, goal: Goal) -> Aim:
    last = _partners(setup, index, goal) if goal.collider else None

    def measure(run: Run) -> Measure:
        limits = np.full(len(run), np.inf if goal.time is None else goal.time + goal.slack)
        if last is not None:
            np.minimum.at(limits, *_contacts(run, index, last)[:2])
        impacts, worlds = run.impacts_of(index)
        seen = (impacts.speeds >= SEEN_BOUNCE) & (impacts.times < limits[worlds])
        counts = np.bincount(worlds[seen], minlength=len(run))
        wrong = _WRONG * floats(counts - goal.count)
        return Measure(
            wrong[:, None],
            np.abs(wrong),
            lambda world: f"bounces {counts[world]} times, not {goal.count}",
        )

    return measure


def _offsets(run: Run, index: int, goal: Goal) -> tuple[Floats, Floats]:
    """From the mark, and when: on the goal's frame, or else at the nearest."""
    if goal.time is None:
        return run.closest_approach(index, goal.place)
    return run.states_at(index, goal.time)[0] - goal.place(goal.time), np.full(len(run), goal.time)


def _partners(setup: BodySetup, index: int, goal: Goal) -> Ints:
    """More than one for an object that is thrown several times."""
    found = np.flatnonzero(np.array(setup.addresses.identities[:-1]) == goal.collider)
    require(
        len(found),
        f"'{setup.bodies[index].name}' cannot hit the object of its goal {goal.label}. "
        "Turn that object's Collides on.",
    )
    return found


def _contacts(run: Run, index: int, partners: Ints) -> tuple[Ints, Floats, Floats]:
    """The world, start and end of every impact on some partners, and of every stretch on them."""
    impacts, worlds = run.impacts_of(index)
    hit = np.isin(impacts.partners, partners)
    pieces, their_worlds = run.pieces_of(index)
    borne = np.isin(np.append(run.setup.scenery.collider_of, -1)[pieces.beds], partners)
    starts, ends = (
        np.concatenate([impacts.times[hit], times[borne]])
        for times in (pieces.times, pieces.times + pieces.durations)
    )
    return np.concatenate([worlds[hit], their_worlds[borne]]), starts, ends


def _gaps(run: Run, index: int, partner: int, time: float | None) -> Floats:
    """(worlds,) rough distances to the box around a partner: at a time, or at the nearest."""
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
