"""Lifts sampled poses out of the set, along the normals of what they overlap, and audits them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..audit.sheets import SheetOverlaps, SheetSubjects, sheet_findings, with_overlaps
from ..audit.subjects import Fault
from ..maths.vectors import Array, Floats, Ints, least_of_each, norm
from ..work import Work
from .audit import MOST_LIFT
from .setup import FallSetup

_ROUNDS = 10  # in a corner, each face has its turn
_GRACE = 0.2  # seconds, in which one that starts partly in the set is lifted by any distance


@dataclass(frozen=True, eq=False)
class InBetweens:
    """The frames that fall between samples, on which a sheet may cut what it clears on both."""

    times: Floats  # seconds
    # From the positions and the orientations on the samples, to those on these frames
    poses: Callable[[Array, Array], tuple[Array, Array]]


def lift_out(
    setup: FallSetup, sheets: SheetSubjects, between: InBetweens | None = None
) -> Work[list[Fault]]:
    """Changes the sheets' positions. Returns the first fault that each leaf has after that."""
    positions, leaves = sheets.positions, np.arange(len(sheets.sizes))
    found: list[Fault] = []
    before = positions
    for attempt in range(_ROUNDS + 1):
        faults, sunk = yield from sheet_findings(sheets, setup.scenery, setup.vertical)
        if between is not None and len(between.times):
            more = yield from _overlaps_between(setup, sheets, between)
            sunk = SheetOverlaps.join([sunk, more])
        own = sunk.samples, leaves[sunk.sheets]
        lifts = sunk.depths + (norm(positions[own] - before[own]) if attempt else 0.0)
        is_early = sheets.times[sunk.samples] < sheets.starts[sunk.sheets] + _GRACE
        is_deep = (lifts > MOST_LIFT * setup.outline.radius * sheets.sizes[sunk.sheets]) & ~is_early
        slight = sunk.where(~np.isin(sunk.sheets, sunk.sheets[is_deep]))
        rows, columns = np.unique(slight.sheets, return_inverse=True)
        is_last = attempt == _ROUNDS or not len(rows)
        again = set() if is_last else set(rows.tolist())
        faults = [e for e in with_overlaps(sheets, faults, sunk) if e.subject not in again]
        found += [replace(each, subject=int(leaves[each.subject])) for each in faults]
        if is_last:
            break
        before = before if attempt else before.copy()
        sheets, leaves = _only(sheets, rows), leaves[rows]
        # In a narrow groove, lifts that only just clear each side would take very many rounds.
        _lift(
            sheets.positions,
            replace(slight, depths=slight.depths * (1.6 if attempt > 1 else 1)),
            columns,
        )
        positions[:, leaves] = sheets.positions
    return sorted(found, key=lambda each: each.time)


def _overlaps_between(
    setup: FallSetup, sheets: SheetSubjects, between: InBetweens
) -> Work[SheetOverlaps]:
    """Returns each overlap twice, as if it were on the samples on both sides of its frame."""
    positions, orientations = between.poses(sheets.positions, sheets.orientations)
    rows = np.append(0, np.arange(len(between.times)))  # the first of any is not judged
    positions = positions[rows]
    positions[0] = sheets.positions[0]
    frames = replace(
        sheets, times=between.times[rows], positions=positions, orientations=orientations[rows]
    )
    _, sunk = yield from sheet_findings(frames, setup.scenery, setup.vertical)
    afters = sheets.times.searchsorted(frames.times[sunk.samples])
    both = SheetOverlaps.join([replace(sunk, samples=afters - each) for each in (0, 1)])
    return both.where(sheets.times[both.samples] > sheets.starts[both.sheets])


def _only(sheets: SheetSubjects, rows: Ints) -> SheetSubjects:
    return replace(
        sheets, positions=sheets.positions[:, rows], orientations=sheets.orientations[:, rows],
        sizes=sheets.sizes[rows], starts=sheets.starts[rows],
    )  # fmt: skip


def _lift(positions: Array, sunk: SheetOverlaps, columns: Ints) -> None:
    """Moves each pose out of its deepest overlap, and with it those that repeat it."""
    samples, count = positions.shape[:2]
    places, which = np.unique(sunk.samples * count + columns, return_inverse=True)
    deepest = least_of_each(which, -sunk.depths, len(places))
    lifts = np.zeros((samples * count, 3), dtype=positions.dtype)
    lifts[places] = sunk.depths[deepest, None] * sunk.normals[deepest]
    is_new = np.ones((samples, count), dtype=bool)
    is_new[1:] = (positions[1:] != positions[:-1]).any(axis=2)
    is_new.reshape(-1)[places] = True
    firsts = np.maximum.accumulate(is_new * np.arange(samples)[:, None])
    positions += lifts[firsts * count + np.arange(count)]
