"""Bodies are simulated apart, and step together only from the moment at which that makes them meet.

So one that touches no other moves exactly as it does alone, however many there are. That also lets
dice be solved apart. Spheres keep their exact events until they meet a hull or press on each other.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import count as count_up

import numpy as np

from ...maths.vectors import Bools, Floats, Ints, components, norm
from ...work import Work
from ..meetings import Meetings
from ..rollouts import Rollouts
from ..sampler import AccidentSampler
from .first_contact import first_meetings
from .runs import released, resume
from .state import any_of, least_for

_CAREFUL_ROUNDS = 3  # in which a group takes only its first meeting, since that may avert the rest
_AT_ONCE = 0.005  # seconds within which meetings count as one
_IN_A_ROW = 2.0  # radii between the spheres round hulls that stand, and may topple on each other


def regroup(
    run: Rollouts, new_sampler: Callable[[], AccidentSampler], past: Meetings, pressing: Meetings,
    most_steps: int | None,
) -> Work[Rollouts]:  # fmt: skip
    """From a run in which only spheres have met, as `past` lists. Those `pressing` stopped there."""
    setup, count = run.setup, len(run.setup.bodies)
    first = released(new_sampler())
    # The second from which each has been in the contact stepper
    stepped = np.where(setup.tumbles[first.bodies], -np.inf, np.inf)
    groups, meetings, unchecked = first.groups, pressing, np.ones(len(run), dtype=bool)
    for number in count_up():
        meetings = meetings.where(~run.cut_short[meetings.pairs[:, 0] // count])
        if len(meetings):
            groups, starts = _merged(run, groups, meetings, past)
            regrouped = replace(first, groups=groups)
            run = yield from resume(run, new_sampler(), regrouped, starts, most_steps)
            stepped = np.minimum(stepped, starts)
        worlds = np.flatnonzero(unchecked & ~run.cut_short)
        meetings = yield from first_meetings(run, worlds, first.times, groups, stepped)
        if not len(meetings):
            break
        unchecked = any_of(meetings.pairs[:, 0] // count, len(run))
        if number < _CAREFUL_ROUNDS:
            meetings = meetings.where(_first_for_both(meetings, groups))
    return run


def _first_for_both(meetings: Meetings, groups: Ints) -> Bools:
    ends = groups[meetings.pairs]
    soonest = least_for(ends.ravel(), np.repeat(meetings.times, 2), len(groups))
    return meetings.times < soonest[ends].min(axis=1) + _AT_ONCE


def _merged(run: Rollouts, groups: Ints, meetings: Meetings, past: Meetings) -> tuple[Ints, Floats]:
    """Returns the new groups, and the second from which each id has to be simulated again.

    A sphere that changes course takes along those that it would have met later. A hull takes along
    those that stand in a row with it, which sleep meanwhile, so that dominoes need only one round.
    """
    ids = np.arange(len(groups))
    rows = _standing_in_rows(run, np.unique(meetings.pairs[:, 0] // len(run.setup.bodies)))
    later, standing = np.zeros(len(past), dtype=bool), np.zeros(len(rows), dtype=bool)
    while True:
        links = [
            np.column_stack([ids, groups]),
            meetings.pairs,
            past.pairs[later],
            rows.pairs[standing],
        ]
        merged = components(len(ids), np.concatenate(links))
        starts = least_for(merged[meetings.pairs[:, 0]], meetings.times, len(ids))[merged]
        soonest = starts[rows.pairs].min(axis=1)
        more_later = ~later & (starts[past.pairs].min(axis=1) <= past.times)
        more_standing = ~standing & np.isfinite(soonest) & (rows.times <= soonest + _AT_ONCE)
        if not (more_later.any() or more_standing.any()):
            return merged, starts
        later, standing = later | more_later, standing | more_standing


def _standing_in_rows(run: Rollouts, worlds: Ints) -> Meetings:
    """Returns the hulls that end near each other, and the second from which both are at rest."""
    setup, radii = run.setup, run.setup.column("radius")
    pairs = np.argwhere(np.triu(setup.meets & setup.tumbles & setup.tumbles[:, None]))
    places = run.positions[worlds]
    gaps = norm(places[:, pairs[:, 0]] - places[:, pairs[:, 1]]) - radii[pairs].sum(axis=1)
    which, near = (gaps < _IN_A_ROW * radii[pairs].min(axis=1)).nonzero()
    ids = worlds[which, None] * len(radii) + pairs[near]
    return Meetings(ids, run.rest_times.ravel()[ids].max(axis=1))
