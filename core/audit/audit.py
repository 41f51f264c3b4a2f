"""The audit: nothing passes through anything, sinks into it, or jumps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.scenery import Scenery
from ..maths.vectors import UP, Bools, Floats, Ints, norm
from ..model.clock import Clock
from ..model.miss import Shortfall
from ..model.motion import Motion
from ..work import Work, at, portion
from .against_set import SetAudit
from .between_subjects import PairAudit
from .lifting import LIFTED_FROM, lift, lifted_motion, subjects_of, tolerances_of
from .samples import Overlaps, Samples
from .subjects import Fault, FaultKind, Subject

_NO_PAIRS = np.zeros((0, 2), dtype=np.int64)
SKIN_DEPTH = 0.02  # metres by which skin gives, but never by over half a radius
HARDEST_PULL = 1000.0  # m/s^2 between impacts
_MOST_LAID_IN = 0.06  # of the smaller radius; an overlap that the animator laid out is theirs


def skin_depth(size: float, giant: float = 2.5) -> float:
    """Returns the metres by which a figure's skin gives. From the size of a giant, they grow with it."""
    return SKIN_DEPTH * max(size / giant, 1.0)


@dataclass(frozen=True, eq=False)
class AuditReport:
    faults: list[Fault]  # the first of each subject that has any, earliest first
    motions: list[Motion]  # lifted out of soft contacts
    close_calls: list[Floats]  # for each, the seconds of the frames on which it is near anything


def audit(
    subjects: Sequence[Subject],
    scenery: Scenery,
    times: Floats,
    exempt: Ints = _NO_PAIRS,
    up: Floats = UP,
) -> Work[AuditReport]:
    """`times` are the seconds of the frames. `exempt` are (pairs, 2) subjects that do not meet."""
    samples = yield from portion(Samples.of(subjects, times), 0.0, 0.2)
    checks = SetAudit(samples, scenery), PairAudit(samples, exempt)
    yield from at(checks[0].find_neighbours(), 0.2)
    yield from portion(checks[1].find_neighbours(), 0.3, 0.9)
    laid_in = _LaidIn(samples)

    def measure(chosen: Bools) -> Work[Overlaps]:
        in_set = yield from checks[0].overlaps(chosen, LIFTED_FROM)
        mutual = yield from checks[1].overlaps(chosen, LIFTED_FROM)
        return Overlaps.join([in_set, laid_in.beyond(mutual)])

    overlaps = yield from at(lift(samples, measure, up), 0.9)
    faults = [*checks[0].passages, *checks[1].passages, *_sinkings(samples, scenery, overlaps)]
    faults += checks[0].lifted_through()
    is_near = np.zeros(len(samples.states) + 1, dtype=bool)  # the last is for no state
    for near in (each for check in checks for each in check.near_states()):
        is_near[near] = True
    motions, close_calls = [], []
    for index, subject in enumerate(subjects):
        faults += _jumps(index, subject)
        motions.append(lifted_motion(samples, index))
        states = samples.state_on[:, index]
        close_calls.append(times[is_near[states]])
        yield 1.0
    return AuditReport(first_of_each(faults), motions, close_calls)


def shortfall_of(
    fault: Fault, subjects: Sequence[Subject], scenery: Scenery, clock: Clock
) -> Shortfall:
    name = "" if fault.collider is None else scenery.colliders[fault.collider].name
    name = name if fault.partner is None else subjects[fault.partner].name
    frame = float(np.ceil(clock.frame(fault.time) - 1e-3))
    return Shortfall(fault.kind.value, fault.distance, amount=frame, name=name)


class _LaidIn:
    """How deep pairs of subjects are in each other as they start, which is no fault while it lasts."""

    def __init__(self, samples: Samples) -> None:
        self._samples, self._depths = samples, dict[tuple[int, int], float]()
        self._starts = (samples.state_on >= 0).argmax(axis=0)

    def beyond(self, overlaps: Overlaps) -> Overlaps:
        """Returns the overlaps less what they started with. It must see them all first."""
        pairs = np.sort(subjects_of(self._samples, overlaps), axis=0)
        keys = list(map(tuple, pairs.T.tolist()))
        is_slight = overlaps.depths < _MOST_LAID_IN * self._samples.radii[pairs].min(axis=0)
        for row in (is_slight & (overlaps.frames == self._starts[pairs].max(axis=0))).nonzero()[0]:
            self._depths[keys[row]] = max(self._depths.get(keys[row], 0.0), overlaps.depths[row])
        overlaps.depths[:] -= [self._depths.get(each, 0.0) for each in keys]
        return overlaps.where(
            overlaps.depths > LIFTED_FROM * tolerances_of(self._samples, overlaps)
        )


def _sinkings(samples: Samples, scenery: Scenery, overlaps: Overlaps) -> Iterator[Fault]:
    skins = [-1 - index for index, each in enumerate(scenery.colliders) if each.is_patch]
    gives = np.minimum(SKIN_DEPTH, samples.radii[subjects_of(samples, overlaps)[0]] / 2)
    allowed = np.maximum(tolerances_of(samples, overlaps), gives * np.isin(overlaps.others, skins))
    deep = overlaps.where(overlaps.depths > allowed)
    columns = (*subjects_of(samples, deep), deep.others, samples.times[deep.frames], deep.depths)
    for subject, partner, other, time, depth in zip(*(e.tolist() for e in columns), strict=True):
        into = (-1 - other, None) if other < 0 else (None, partner)
        yield Fault(FaultKind.SINKS_IN, subject, time, depth, *into)


def _jumps(index: int, subject: Subject) -> list[Fault]:
    """A jump is a piece that covers more ground than the speeds on either side of it allow."""
    motion = subject.motion
    if len(motion.times) < 3:
        return []
    spans, chords = np.diff(motion.times), np.diff(motion.positions, axis=0)
    starting = norm(motion.velocities)
    ending = norm(2 * chords / np.maximum(spans, 1e-12)[:, None] - motion.velocities)
    # An impact may start a piece at any speed, or the piece before it, in an engine with steps.
    impacts = motion.events.times.searchsorted(motion.times + 1e-6)
    is_struck = np.diff(impacts) + np.diff(impacts, prepend=0)[:-1] > 0
    arriving = np.where(is_struck, starting, np.append(starting[0], ending[:-1]))
    speeds = np.maximum(arriving, np.append(starting[1:], starting[-1]))
    excess = norm(chords) - spans * (speeds + HARDEST_PULL * spans / 2)
    rows = ((excess > subject.tolerance) & (motion.times[1:] <= subject.end)).nonzero()[0]
    return [Fault(FaultKind.JUMPS, index, motion.times[e + 1], excess[e]) for e in rows[:1]]


def first_of_each(faults: list[Fault]) -> list[Fault]:
    firsts: dict[int, Fault] = {}
    for fault in sorted(faults, key=lambda each: (each.time, -each.distance)):
        firsts.setdefault(fault.subject, fault)
    return list(firsts.values())
