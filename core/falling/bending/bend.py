"""The shapes of sheets on every frame, from their poses, the air and the set."""

from dataclasses import replace

import numpy as np

from ...geometry.ground import ground_below
from ...maths import rotations
from ...maths.chunks import AT_ONCE, slices
from ...maths.vectors import Array, Bools, Floats, Ints, ease
from ...model.changes import Changes
from ...model.take import Take
from ...work import Work
from ..setup import FallSetup
from .curling import clear_shares, free_curls
from .draping import Draper
from .flexure import CURL_STEPS, SHARE_STEPS, BendRecord
from .poses import PlacedSheets
from .yielding import Bends, yield_to_set

FEW = 50  # leaves; so many drape on every frame as they slide, and more only where they rest
_MOST_SLIDING = 2000  # drapes, past which those few too drape only where they rest
_GROUND_STRIDE = 3  # frames between looks at the ground under each of many
_SLIDING = 0.05  # radii under its lower face within which the ground carries it
_SAGGING, _LEAD = 0.25, 0.1  # seconds that a drape takes, and of those, before it is down
_STILL = 1e-6  # metres, or parts of a quaternion, from one frame to the next


def with_bending(setup: FallSetup, take: Take) -> Work[Take]:
    """Returns the take of one leaf with its `BendRecord`, unless it is rigid."""
    if setup.flexure is None:
        return take
    motion = take.motions[0]
    poses = motion.sample(setup.flexure.frames[:, None])
    record = yield from bend(setup, poses.positions, poses.orientations, np.array([motion.start]))
    return replace(take, details={**take.details, **record.details()})


def bend(
    setup: FallSetup, positions: Array, orientations: Array, releases: Floats
) -> Work[BendRecord]:
    """The poses are (frames, leaves, ...), and `releases` are (leaves,) seconds."""
    assert setup.flexure is not None
    times, outline, sizes = setup.flexure.frames, setup.outline, setup.releases.sizes
    bounds = np.array([outline.points.min(axis=0), outline.points.max(axis=0)])[:, :2]
    to_sheet = rotations.multiplier(setup.sheet_to_object).astype(np.float32)
    stride = 1 if len(releases) <= FEW else _GROUND_STRIDE
    curls = np.empty((3, len(releases), len(times)), dtype=np.int8)
    released, resting = times[:, None] > releases, np.zeros(positions.shape[:2], dtype=bool)
    for own in slices(len(releases), max(2 * AT_ONCE // len(times), 1)):
        places = positions[:, own].astype(np.float32)
        turns = orientations[:, own].astype(np.float32) @ to_sheet
        changes = sum(
            np.abs(np.diff(e, axis=0)) @ np.ones(e.shape[2], e.dtype) for e in (places, turns)
        )
        resting[:-1, own] = released[:-1, own] & (changes < _STILL)
        resting[-1, own] = resting[-2, own]
        state = setup, bounds, places, turns, sizes[own], released[:, own] & ~resting[:, own]
        free = free_curls(*state)
        curls[:, own] = np.rint(free * CURL_STEPS * clear_shares(*state, free, stride)[..., None]).T
        yield 0.0
    drapes = _Drapes(setup, bounds, positions, orientations)
    if setup.colliders:
        yield from drapes.find(resting, released if len(releases) <= FEW else None)
    record = BendRecord(outline.axes, bounds, outline.radius, drapes.lattices, {}, {})
    if setup.colliders:
        bends = Bends(curls, drapes.which, drapes.shares)
        yield from yield_to_set(setup, record, bends, positions, orientations, len(releases) <= FEW)
    packed_curls = yield from Changes.of(list(curls))
    packed_drapes = yield from Changes.of([drapes.which, drapes.shares])
    return replace(record, packed_curls=packed_curls.arrays, packed_drapes=packed_drapes.arrays)


class _Drapes:
    """Which lattice each of (leaves, frames) has, and what share of it."""

    def __init__(
        self, setup: FallSetup, bounds: Floats, positions: Array, orientations: Array
    ) -> None:
        assert setup.flexure is not None
        self._setup, self._times = setup, setup.flexure.frames
        self._draper = Draper(setup, bounds, positions.shape[1] <= FEW)
        self._positions, self._orientations = positions, orientations
        self.which = np.zeros(positions.shape[1::-1], dtype=np.int32)
        self.shares = np.zeros(self.which.shape, dtype=np.int16)
        self.lattices: Array = np.zeros((0, *[self._draper.plate.side] * 2, 3), dtype=np.float32)

    def find(self, resting: Bools, may_slide: Bools | None) -> Work[None]:
        """`resting` marks the (frames, leaves) that are as they will be on the next frame."""
        repeats = np.zeros_like(resting)
        repeats[1:] = resting[:-1]
        starts = resting & ~repeats
        if may_slide is not None:
            starts |= self._carried(may_slide & ~resting & ~repeats)
        leaves, frames = starts.T.nonzero()
        uneven = np.zeros(len(leaves), dtype=bool)
        for rows in slices(len(leaves), AT_ONCE // 32) if len(leaves) else ():
            uneven[rows] = self._draper.are_uneven(self._sheets(frames[rows], leaves[rows]))
            yield 0.0
        if uneven.sum() > _MOST_SLIDING:
            uneven &= resting[frames, leaves]
        leaves, frames = leaves[uneven], frames[uneven]
        if not len(leaves):
            return
        follows = np.append(False, (np.diff(leaves) == 0) & (np.diff(frames) == 1))
        lattices, fits = yield from self._draper.drape(self._sheets(frames, leaves), follows)
        self.lattices = lattices[fits].astype(np.float32)
        draped, columns = np.unique(leaves[fits], return_inverse=True)
        fitted = np.full((len(self._times), len(draped)), -1)
        fitted[frames[fits], columns] = np.arange(len(columns))
        for frame in range(1, len(fitted)):
            np.copyto(fitted[frame], fitted[frame - 1], where=repeats[frame, draped])
        which, shares = self._eased(fitted)
        # On its way in or out, a drape is on a sheet that is not where it was fitted.
        frames, columns = ((shares > 0) & (fitted < 0)).nonzero()
        for rows in slices(len(frames), AT_ONCE // 128) if len(frames) else ():
            own = frames[rows], columns[rows]
            sheets = self._sheets(own[0], draped[own[1]])
            clear = self._draper.clear_shares(sheets, self.lattices[which[own]])
            shares[own] = np.minimum(shares[own], np.where(clear < 1, 0.9 * clear, 1.0))
            yield 0.0
        self.which[draped], self.shares[draped] = which.T, np.rint(shares.T * SHARE_STEPS)

    def _eased(self, fitted: Ints) -> tuple[Ints, Floats]:
        """Returns (frames, leaves) lattices and shares, from those that fit, or -1 for none."""
        times, wanted = self._times, fitted.copy()
        for ahead in range(1, int(_LEAD / np.diff(times).mean()) + 1):
            np.copyto(wanted[:-ahead], fitted[ahead:], where=wanted[:-ahead] < 0)
        which, levels = np.maximum(wanted, 0), (wanted >= 0).astype(np.float64)
        for frame, step in enumerate(np.diff(times) / _SAGGING, 1):
            is_wanted = wanted[frame] >= 0
            levels[frame] = np.clip(levels[frame - 1] + np.where(is_wanted, step, -step), 0, 1)
            np.copyto(which[frame], which[frame - 1], where=~is_wanted)
        return which, ease(levels)

    def _carried(self, moving: Bools) -> Bools:
        """Returns which of some (frames, leaves) have the ground just under their centres."""
        setup, (frames, leaves), found = self._setup, moving.nonzero(), np.zeros_like(moving)
        reach = _SLIDING * setup.outline.radius + np.abs(setup.outline.points[:, 2]).max()
        if len(frames):
            places = self._positions[frames, leaves].astype(np.float64)
            depths = reach * setup.releases.sizes[leaves]
            ground = ground_below(
                setup.scenery, places, setup.vertical, depths, self._times[frames]
            )
            found[frames, leaves] = ground.found
        return found

    def _sheets(self, frames: Ints, leaves: Ints) -> PlacedSheets:
        setup, centres = self._setup, self._positions[frames, leaves]
        turns = rotations.multiply(self._orientations[frames, leaves], setup.sheet_to_object)
        sizes = setup.releases.sizes[leaves]
        return PlacedSheets.of(centres, turns, sizes, self._times[frames], setup.vertical)
