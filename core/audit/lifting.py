"""Moves subjects out of soft contacts, along the normals and by no more than each allows."""

from collections.abc import Callable

import numpy as np

from ..maths.vectors import Bools, Floats, Ints, least_of_each, norm
from ..model.motion import Motion
from ..work import Work
from .samples import Overlaps, Samples

LIFTED_FROM = 0.5  # of the tolerance; the rest is left for the error of fitted keys
_LIFTED_TO = 0.2
_ROUNDS = 24


def lift(samples: Samples, measure: Callable[[Bools], Work[Overlaps]]) -> Work[Overlaps]:
    """Sets `samples.lifts`, and returns the overlaps that are left. One lift may call for another."""
    states = samples.states
    overlaps = _deepest((yield from measure(np.ones(len(states), dtype=bool))))
    limits = _limits(samples) if len(overlaps) else np.zeros(0)
    for _ in range(_ROUNDS if limits.any() else 0):
        ends = np.stack([overlaps.states, np.maximum(overlaps.others, 0)])
        is_free = limits[ends] > overlaps.depths
        is_free[1] &= overlaps.others >= 0
        # What lies still stays so, unless it is in something else that lies still.
        lengths = np.where(is_free, (states.lasts - states.firsts)[ends], len(samples.times))
        both_new = overlaps.frames == states.firsts[ends]
        yields = is_free & (lengths == lengths.min(axis=0)) & ((lengths == 0) | both_new)
        if not yields.any():
            break
        excess = overlaps.depths - _LIFTED_TO * tolerances_of(samples, overlaps)
        shares = yields * excess / np.maximum(yields.sum(axis=0), 1) * [[1], [-1]]
        np.add.at(samples.lifts, ends[yields], (shares[..., None] * overlaps.normals)[yields])
        moved = np.zeros(len(states), dtype=bool)
        moved[ends[yields]] = True
        own = samples.lifts[moved]
        samples.lifts[moved] = own * np.minimum(limits[moved] / (norm(own) + 1e-30), 1)[:, None]
        untouched = ~(moved[ends[0]] | (moved[ends[1]] & (overlaps.others >= 0)))
        overlaps = Overlaps.join([overlaps.where(untouched), _deepest((yield from measure(moved)))])
    return overlaps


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
