"""The subjects against each other."""

from collections.abc import Iterator

import numpy as np

from ..geometry.bvh import BoundingVolumeTree
from ..maths.chunks import slices
from ..maths.vectors import Bools, Floats, Ints, norm, unit
from ..work import Work
from .passages import Passages, confirmed
from .penetration import Boxes, ConvexSets, box_depths, convex_depths
from .samples import Overlaps, Samples, bounds_of
from .subjects import Fault, FaultKind

_WINDOW = 4  # frames that share one box in the broad phase
_BOXES_AT_ONCE, _PAIRS_AT_ONCE = 2048, 8192


class PairAudit:
    def __init__(self, samples: Samples, exempt: Ints) -> None:
        """`exempt` are (pairs, 2) subjects that may go through each other."""
        self._samples, count = samples, len(samples.subjects)
        self._exempt = np.concatenate([exempt @ (count, 1), exempt @ (1, count)])
        self._near: list[Ints] = []  # (2, pairs) placements
        self._bounds: list[Floats] = []  # on the depth of each, as they were sampled
        self.passages: list[Fault] = []

    def find_neighbours(self) -> Work[None]:
        """Finds the placements that are near each other, and whatever passes through any."""
        samples = self._samples
        if len(samples.subjects) < 2 or not len(samples.states):
            return
        windows = np.arange(0, len(samples.times), _WINDOW)
        for some in slices(len(windows), max(_BOXES_AT_ONCE // len(samples.table.owners), 1)):
            starts, pieces = yield from self._broad_phase(windows[some])
            frames = (starts[:, None] + np.arange(_WINDOW)).ravel()
            inside = frames < len(samples.times)
            frames, pieces = frames[inside], np.repeat(pieces, _WINDOW, axis=1)[:, inside]
            for rows in slices(len(frames), 4 * _PAIRS_AT_ONCE):
                self._search(frames[rows], pieces[:, rows])
                yield some.start / len(windows)

    def near_states(self) -> Iterator[Ints]:
        return (self._samples.state_of[each.ravel()] for each in self._near)

    def overlaps(self, chosen: Bools, share: float) -> Work[Overlaps]:
        """Returns where any of a (states,) mask is deeper than a share of its tolerance."""
        samples, found = self._samples, [Overlaps.none()]
        lifted, suspects = norm(samples.lifts), [np.zeros((2, 0), dtype=np.int64)]
        for pairs, bounds in zip(self._near, self._bounds, strict=True):
            states = samples.state_of[pairs]
            may_be_deep = bounds + lifted[states].sum(axis=0) > share * self._tolerances(pairs)
            suspects.append(pairs[:, may_be_deep & chosen[states].any(axis=0)])
        pairs = np.hstack(suspects)
        for rows in slices(pairs.shape[1], _PAIRS_AT_ONCE) if pairs.size else ():
            found.append(self._measure(pairs[:, rows], share))
            yield 0.0
        return Overlaps.join(found)

    def _broad_phase(self, windows: Ints) -> Work[tuple[Ints, Ints]]:
        """Returns the first frame of a window, and (2, pairs) pieces whose paths in it are near."""
        samples, owners = self._samples, self._samples.table.owners
        frames = np.clip(windows[:, None] + np.arange(-1, _WINDOW), 0, len(samples.times) - 1)
        placed = samples.placements(frames[..., None], np.arange(len(owners)))
        which, pieces = np.nonzero((placed >= 0).any(axis=1))
        if not len(which):
            return which, np.zeros((2, 0), dtype=np.int64)
        placed = placed[which, :, pieces]
        stirring = (placed != placed[:, :1]).any(axis=1) | (windows[which] == 0)
        placed = np.where(placed < 0, placed.max(axis=1, keepdims=True), placed)
        margins = np.repeat(samples.margins[owners[pieces]], _WINDOW + 1)
        lows, highs = bounds_of(samples.boxes(placed.ravel()), margins)
        lows, highs = (each.reshape(len(which), -1, 3) for each in (lows, highs))
        lows, highs = lows.min(axis=1), highs.max(axis=1)
        # The windows are laid side by side, so that one tree serves them all.
        shifts = which * 1.1 * (highs[:, 0].max() - lows[:, 0].min())
        lows[:, 0] += shifts
        highs[:, 0] += shifts
        tree = yield from BoundingVolumeTree.of(lows, highs)
        first, second = tree.overlaps(lows[stirring], highs[stirring])
        first = stirring.nonzero()[0][first]
        a, b = owners[pieces[first]], owners[pieces[second]]
        wanted = (which[first] == which[second]) & (a != b) & ((a < b) | ~stirring[second])
        wanted &= ~np.isin(a * len(samples.subjects) + b, self._exempt)
        pairs = np.sort(pieces[np.stack([first[wanted], second[wanted]])], axis=0)
        return windows[which[first[wanted]]], pairs

    def _search(self, frames: Ints, pieces: Ints) -> None:
        samples = self._samples
        pairs = samples.placements(frames, pieces)
        wanted = (pairs >= 0).all(axis=0) & samples.are_new(frames, pairs).any(axis=0)
        frames, pieces, pairs = frames[wanted], pieces[:, wanted], pairs[:, wanted]
        apart = np.subtract(*samples.centres(pairs))
        gaps = norm(apart) - samples.table.radii[pieces].sum(axis=0)
        self._find_passages(frames, pieces, apart, gaps)
        margins = samples.margins[samples.subject_of[pairs]].sum(axis=0)
        pairs, margins = pairs[:, gaps < margins], margins[gaps < margins]
        first, second = map(samples.boxes, pairs)
        bounds = box_depths(first, second, self._tolerances(pairs) / 2)[0]
        self._near.append(pairs[:, bounds > -margins])
        self._bounds.append(bounds[bounds > -margins])

    def _find_passages(self, frames: Ints, pieces: Ints, apart: Floats, gaps: Floats) -> None:
        samples, table = self._samples, self._samples.table
        earlier = samples.placements(np.maximum(frames - 1, 0), pieces)
        travel = norm(apart - np.subtract(*samples.centres(earlier)))
        # Any slower, and it is seen inside on one frame or the other.
        far = travel > np.maximum(gaps, table.halves.min(axis=1)[pieces].sum(axis=0) / 2)
        rows = (far & (earlier >= 0).all(axis=0)).nonzero()[0]
        if not len(rows):
            return
        frames, pieces, earlier = frames[rows], pieces[:, rows], earlier[:, rows]
        # The smaller one's centre is followed through the larger one.
        order = np.argsort(table.radii[pieces], axis=0, kind="stable")
        pieces, earlier = (np.take_along_axis(each, order, 0) for each in (pieces, earlier))
        ends = [list(map(samples.boxes, e)) for e in (earlier, samples.placements(frames, pieces))]
        spans = samples.times[frames[:, None] + (-1, 0)]
        suspects = Passages(pieces[0], pieces[1], spans).where(self._enter(pieces[1], ends))
        real = confirmed(suspects, self._crosses)
        owners = table.owners[real.pieces].tolist(), table.owners[real.others].tolist()
        self.passages += [
            Fault(FaultKind.PASSES_THROUGH, subject, span[1], partner=other)
            for subject, other, span in zip(*owners, real.spans, strict=True)
        ]

    def _crosses(self, passages: Passages) -> Bools:
        both = (passages.pieces, passages.others)
        ends = [[self._samples.boxes_at(e, times) for e in both] for times in passages.spans.T]
        return self._enter(passages.others, ends)

    def _enter(self, pieces: Ints, ends: list[list[Boxes]]) -> Bools:
        """Returns whether a centre's chord enters each piece. Each end is its boxes and the pieces'."""
        table = self._samples.table
        chords = np.stack(
            [np.einsum("ni,nij->nj", a.centres - b.centres, b.axes) for a, b in ends], axis=1
        )
        halves, entering = table.halves[pieces], np.zeros(len(pieces), dtype=bool)
        rows = ((chords.min(axis=1) < halves) & (chords.max(axis=1) > -halves)).all(axis=1)
        chords, pieces, halves = chords[rows], pieces[rows], halves[rows]
        own = Boxes(0 * halves, np.tile(np.eye(3), (len(pieces), 1, 1)), halves)
        middles = chords.mean(axis=1)
        enough = self._samples.tolerances[table.owners[pieces]] / 2
        guesses = unit(middles + 1e-30)
        found = convex_depths(
            ConvexSets.of(chords), table.solids(pieces, own), guesses, middles, enough
        )
        entering[rows] = found[0] > enough
        return entering

    def _measure(self, pairs: Ints, share: float) -> Overlaps:
        samples, enough = self._samples, share * self._tolerances(pairs)
        first, second = map(samples.boxes, pairs)
        depths, normals = box_depths(first, second, enough)
        are_boxes = samples.table.is_box[samples.piece_of[pairs]].all(axis=0)
        if len(rows := ((depths > enough) & ~are_boxes).nonzero()[0]):
            solids = map(samples.solids, pairs[:, rows], (first[rows], second[rows]))
            apart = first.centres[rows] - second.centres[rows]
            thinnest = first.thinnest_axes[rows], second.thinnest_axes[rows]
            depths[rows], normals[rows] = convex_depths(
                next(solids), next(solids), normals[rows], apart, enough[rows], thinnest
            )
        states = samples.state_of[pairs]
        frames = samples.states.firsts[states].max(axis=0)
        return Overlaps(states[0], states[1], frames, depths, normals).where(depths > enough)

    def _tolerances(self, pairs: Ints) -> Floats:
        return self._samples.tolerances[self._samples.subject_of[pairs]].min(axis=0)
