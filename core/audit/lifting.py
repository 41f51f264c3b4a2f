"""Moves subjects out of soft contacts, along the normals and by no more than each allows."""

from collections.abc import Callable

import numpy as np

from ..maths.vectors import Bools, Floats, Ints, dot, least_of_each, norm
from ..model.motion import Motion
from ..work import Work
from .samples import Overlaps, Samples

LIFTED_FROM = 0.5  # of the tolerance; the rest is left for the error of fitted keys
# From what share of it, and to what, each round lifts. What is wedged has room for less.
_ROUNDS = [(LIFTED_FROM, 0.2)] * 4 + [(0.8, 0.6)] * 26
_TINY = 1e-30
_BRIEF = 3  # frames; a longer state lies still
_SIGNS = np.array([[1.0], [-1.0]])


def lift(
    samples: Samples, measure: Callable[[Bools], Work[Overlaps]], up: Floats
) -> Work[Overlaps]:
    """Sets `samples.lifts`, and returns the overlaps that are left. One lift may call for another."""
    states = samples.states
    overlaps = _deepest((yield from measure(np.ones(len(states), dtype=bool))))
    limits = _limits(samples) if len(overlaps) else np.zeros(0)
    for start, end in _ROUNDS if limits.any() else ():
        tolerances = tolerances_of(samples, overlaps)
        ends = np.stack([overlaps.states, np.maximum(overlaps.others, 0)])
        is_free = (limits[ends] > overlaps.depths) & (overlaps.depths > start * tolerances)
        is_free[1] &= overlaps.others >= 0
        # What lies still stays so, unless it is in something else that lies still.
        lengths = np.where(is_free, (states.lasts - states.firsts)[ends], len(samples.times))
        yields = is_free & (lengths <= np.maximum(lengths.min(axis=0), _BRIEF))
        if not yields.any():
            break
        # The upper one gives way, or a stack would pass each lift up and down for many rounds.
        weights = yields * np.clip(0.5 + _SIGNS * (overlaps.normals @ up), 1e-3, 1.0)
        shares = _SIGNS * (overlaps.depths - end * tolerances) * weights / (weights.sum(0) + _TINY)
        rows, pushes = _combined(ends[yields], (shares[..., None] * overlaps.normals)[yields])
        own = samples.lifts[rows] + pushes
        samples.lifts[rows] = own * np.minimum(limits[rows] / (norm(own) + _TINY), 1)[:, None]
        moved = np.zeros(len(states), dtype=bool)
        moved[rows] = True
        untouched = ~(moved[ends[0]] | (moved[ends[1]] & (overlaps.others >= 0)))
        overlaps = Overlaps.join([overlaps.where(untouched), _deepest((yield from measure(moved)))])
    return overlaps


def _combined(states: Ints, pushes: Floats) -> tuple[Ints, Floats]:
    """Returns each state once, with no more of the sum of its pushes than serves them all."""
    rows, owners = np.unique(states, return_inverse=True)
    sums, shares = np.zeros((len(rows), 3)), np.zeros(len(rows))
    np.add.at(sums, owners, pushes)
    np.maximum.at(
        shares, owners, dot(pushes, pushes) / np.maximum(dot(sums[owners], pushes), _TINY)
    )
    return rows, sums * np.minimum(shares, 1.0)[:, None]


def lifted_motion(samples: Samples, subject: int) -> Motion:
    motion, states = samples.subjects[subject].motion, samples.state_on[:, subject]
    offsets = samples.lifts[states[states >= 0]]
    return motion.displaced(samples.times[states >= 0], offsets) if offsets.any() else motion


def subjects_of(samples: Samples, overlaps: Overlaps) -> Ints:
    """Returns the (2, overlaps) subjects. One that is in the set stands for both."""
    others = np.where(overlaps.others < 0, overlaps.states, overlaps.others)
    return samples.states.subjects[np.stack([overlaps.states, others])]


def tolerances_of(samples: Samples, overlaps: Overlaps) -> Floats:
    return samples.tolerances[subjects_of(samples, overlaps)].min(axis=0)


def _limits(samples: Samples) -> Floats:
    """Returns the metres by which each state may be lifted: none at the start, or where pinned."""
    limits = samples.most_lifts[samples.states.subjects]
    limits[np.diff(samples.states.subjects, prepend=-1) > 0] = 0.0
    for index, subject in enumerate(samples.subjects):
        for time in subject.pinned:
            around = samples.state_on[np.abs(samples.times - time).argmin(), index]
            limits[around] *= around < 0
    return limits


def _deepest(overlaps: Overlaps) -> Overlaps:
    """Keeps one for each state and whatever it is in, or each triangle would lift it again."""
    keys = np.column_stack([overlaps.states, overlaps.others])
    distinct, labels = np.unique(keys, axis=0, return_inverse=True)
    return overlaps[least_of_each(labels.ravel(), -overlaps.depths, len(distinct))]
