"""Lifts a take's props against a skin that is out of the ground already, and audits them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..audit.subjects import Fault
from ..maths.vectors import Bools
from ..work import Work
from .overlaps import PosedSkin
from .plane import Points
from .prop_audit import audit_props
from .prop_pairs import PropPairs
from .separation import Separation


@dataclass(frozen=True, eq=False)
class PropLifts:
    lifts: Points  # (times, props + 2) metres for the props, the figure and its skis
    close_calls: Bools  # (times, props)
    fault: Fault | None


def lift_props(
    props: PropPairs, skins: Sequence[PosedSkin], separation: Separation | None, most: float
) -> Work[PropLifts]:
    """`skins` are all of the figure's and any skis'. Without a `separation` nothing is lifted."""

    def attempt() -> Work[PropLifts]:
        lifts = np.zeros((len(props.times), props.count + 2), dtype=complex)
        if separation is not None:
            lifts = yield from separation.lifts(most)
        fault, close_calls = yield from audit_props(props, skins, lifts)
        return PropLifts(lifts, close_calls, fault)

    first = yield from attempt()
    # One that is pinched between two limbs may be better off where the run had it.
    if separation is None or first.fault is None or first.fault.partner != props.count:
        return first
    if not separation.leave_in_skin(first.fault.subject):
        return first
    second = yield from attempt()
    return first if second.fault and second.fault.distance > first.fault.distance else second
