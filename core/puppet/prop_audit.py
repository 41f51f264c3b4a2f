"""Finds where a lifted prop is still too deep in the ground, in another prop or in the figure."""

from collections.abc import Sequence

import numpy as np

from ..audit.subjects import Fault, FaultKind
from ..maths.vectors import Bools
from ..work import Work
from .overlaps import PosedSkin
from .plane import Points
from .prop_pairs import PropPairs

_NEAR = 0.012  # of a prop's reach from its centre: more than loosely fitted keys can be out by


def audit_props(
    props: PropPairs, skins: Sequence[PosedSkin], lifts: Points
) -> Work[tuple[Fault | None, Bools]]:
    """Returns the deepest fault, and the (times, props) close calls. A partner beyond the props is
    the figure."""
    faults, close_calls = [], np.zeros(props.has_moved.shape, dtype=bool)
    margin = _NEAR * max(each.radius for each in props.props)
    for posed in props.posed(np.arange(len(props.times)), skins, lifts):
        pairs, is_under = props.near(posed, np.full(len(posed.moments), margin), to_lift=False)
        moments = posed.moments[pairs.moments]
        depths, allowed = pairs.depths.min(axis=1), props.allowed_in(pairs)
        for each in (pairs.pieces, pairs.others):
            is_close = (depths > allowed - 2 * margin) & (each >= 0) & (each < props.count)
            close_calls[moments[is_close], each[is_close]] = True
        rows = np.flatnonzero((depths > allowed) & ~is_under)
        depths[rows] = posed.pieces.true_depths(pairs[rows], allowed[rows])
        if (depths > allowed).any():
            row = np.where(depths > allowed, depths, 0.0).argmax()
            prop, other = int(pairs.pieces[row]), int(pairs.others[row])
            into = (-1 - other, None) if other < 0 else (None, min(other, props.count))
            time = props.times[moments[row]]
            faults.append(Fault(FaultKind.SINKS_IN, prop, time, depths[row], *into))
        yield posed.moments[-1] / len(props.times)
    return max(faults, key=lambda each: each.distance, default=None), close_calls
