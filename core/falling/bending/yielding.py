"""Takes out as much of a sheet's bending as would cut the set. Its flat pose has been audited."""

from dataclasses import dataclass

import numpy as np

from ...audit.audit import SKIN_DEPTH
from ...audit.cuts import Surfaces, find_cuts, find_submerged, may_be_cut
from ...audit.sheet_mesh import fine_mesh
from ...geometry.parts import RigidPart
from ...maths import rotations
from ...maths.chunks import AT_ONCE, slices
from ...maths.vectors import Array, Bools, Ints
from ...work import Work
from ..setup import FallSetup
from .curling import limit_flattening
from .flexure import CURL_STEPS, SHARE_STEPS, BendRecord, mean_rises

_DEPTH = 0.0006  # metres; the rest of the audit's limit is for the faces of the baked mesh
_KEPT = (0.9, 0.85, 0.75, 0.7, 0.5, 0.5)  # of what is left, in turn; and then nothing
_COARSE, _FINE = 8, 16  # cells along a side, as in the bake


@dataclass(frozen=True, eq=False)
class Bends:
    """The shapes of (leaves, frames), as they are stored."""

    curls: Array  # (3, leaves, frames)
    which: Array  # lattice
    shares: Array


def yield_to_set(
    setup: FallSetup, record: BendRecord, bends: Bends, positions: Array, orientations: Array,
    are_few: bool,
) -> Work[None]:  # fmt: skip
    """Changes `bends`. The record gives the lattices, and the poses are (frames, leaves, ...)."""
    assert setup.flexure is not None
    sheets = _BentSheets(setup, record, bends, positions, orientations, are_few)
    is_still = np.zeros(bends.shares.shape, dtype=bool)
    for own in slices(len(is_still), max(2 * AT_ONCE // len(positions), 1)):
        is_still[own, 1:] = _repeats(positions[:, own]) & _repeats(orientations[:, own])
        yield 0.0
    leaves, is_changed, attempt = np.arange(len(is_still)), np.ones_like(is_still), 0
    while len(leaves):
        curls, shares = bends.curls[:, leaves], bends.shares[leaves]
        is_new = ~is_still[leaves]
        for lane in (*curls, shares, bends.which[leaves]):
            is_new[:, 1:] |= lane[:, 1:] != lane[:, :-1]
        rows, frames = (is_new & is_changed & (curls.any(axis=0) | (shares > 0))).nonzero()
        is_cut = np.zeros_like(is_new)
        is_cut[rows, frames] = yield from sheets.are_cut(leaves[rows], frames)
        rows = is_cut.any(axis=1).nonzero()[0]
        firsts = np.maximum.accumulate(is_new[rows] * np.arange(is_new.shape[1]), axis=1)
        is_cut, leaves = np.take_along_axis(is_cut[rows], firsts, axis=1), leaves[rows]
        kept = np.where(is_cut, (*_KEPT, 0.0)[min(attempt, len(_KEPT))], 1.0)
        limit_flattening(setup.flexure.frames, kept.T)
        bends.curls[:, leaves], bends.shares[leaves] = curls[:, rows] * kept, shares[rows] * kept
        is_changed, attempt = kept < 1, attempt + 1


def _repeats(values: Array) -> Bools:
    """Returns which of (leaves, frames - 1) are just as on the frame before."""
    return np.logical_and.reduce([e[1:] == e[:-1] for e in np.moveaxis(values, 2, 0)]).T


class _BentSheets:
    def __init__(
        self, setup: FallSetup, record: BendRecord, bends: Bends, positions: Array,
        orientations: Array, are_few: bool,
    ) -> None:  # fmt: skip
        assert setup.flexure is not None
        self._setup, self._record, self._bends = setup, record, bends
        self._positions, self._orientations = positions, orientations
        self._times, self._sizes, points = (
            setup.flexure.frames,
            setup.releases.sizes,
            setup.outline.points,
        )
        self._meshes = [fine_mesh(points, e) for e in (_FINE if are_few else _COARSE, _FINE)]
        x, y = np.abs(record.bounds).max(axis=0) / record.radius
        means = mean_rises(record.bounds, record.radius)
        self._rises = record.radius * (np.array([x * x / 2, y * y / 2, x * y]) - means)
        self._sags = np.abs(record.lattices).max(axis=(1, 2), initial=0.0)

    def are_cut(self, leaves: Ints, frames: Ints) -> Work[Bools]:
        setup, is_cut = self._setup, np.zeros(len(leaves), dtype=bool)
        centres, reach = (
            self._positions[frames, leaves],
            2 * self._record.radius * self._sizes.max(),
        )
        near = np.arange(len(leaves))
        if not setup.scenery.moves:
            near = near[centres @ setup.vertical < setup.scenery.extent(setup.vertical)[1] + reach]
        for rows in (near[some] for some in slices(len(near), AT_ONCE // 4)):
            boxes = centres[rows] - reach, centres[rows] + reach
            for part, some in setup.scenery.parts_meeting(*boxes, self._times[frames[rows]]):
                own = rows if some is None else rows[some]
                is_cut[own[(yield from self._cut_by(part, leaves[own], frames[own]))]] = True
        return is_cut

    def _cut_by(self, part: RigidPart, leaves: Ints, frames: Ints) -> Work[Ints]:
        record, bends, times = self._record, self._bends, self._times[frames]
        centres, sizes = self._positions[frames, leaves].astype(np.float64), self._sizes[leaves]
        turns = rotations.multiply(self._orientations[frames, leaves], self._setup.sheet_to_object)
        if part.motion is not None:
            poses = part.motion.sample(times)
            centres = poses.to_local(centres)
            turns = rotations.multiply(rotations.inverse(poses.orientations), turns)
        axes, curls = (
            rotations.to_matrix(turns).swapaxes(1, 2),
            bends.curls[:, leaves, frames].T / CURL_STEPS,
        )
        which, shares = bends.which[leaves, frames], bends.shares[leaves, frames] / SHARE_STEPS
        most = np.zeros_like(centres)  # by which bending moves any point
        most[:, 2] = np.abs(curls) @ self._rises
        is_draped = shares > 0
        most[is_draped] += shares[is_draped, None] * self._sags[which[is_draped]]
        allowed = SKIN_DEPTH if part.colliders[0].is_patch else _DEPTH
        scaled, outline, found = (
            axes * sizes[:, None, None],
            self._setup.outline.points,
            [leaves[:0]],
        )
        is_near = may_be_cut(part.features, centres, scaled, outline, most, times, allowed)
        for drapes, (points, triangles) in enumerate(self._meshes):
            near = (is_near & (is_draped == drapes)).nonzero()[0]
            for some in slices(len(near), AT_ONCE // len(points)) if len(near) else ():
                rows = near[some]
                shapes = points + record.curl_offsets(points, curls[rows])
                if drapes:
                    offsets = record.drape_offsets(points, record.lattices[which[rows]])
                    shapes += offsets * shares[rows, None, None]
                placed = centres[rows, None] + shapes @ scaled[rows]
                surfaces = Surfaces(placed, centres[rows], axes[rows], times[rows])
                found.append(rows[find_cuts(part.features, surfaces, triangles, allowed).sheets])
                if drapes:  # a curl keeps its middle where it was
                    found.append(rows[find_submerged(part.features, surfaces, allowed)])
                yield 0.0
        yield 0.0
        return np.concatenate(found)
