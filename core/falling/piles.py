"""Leaves that lie on each other. Each that comes to lie is raised above all that it may overlap."""

from functools import partial

import numpy as np

from ..audit.sheets import SheetSubjects, sheet_faults
from ..maths.chunks import AT_ONCE, by_slices, slices
from ..maths.vectors import Array, Bools, Floats, Ints, dot, ease
from ..work import Work
from .audit import DEPTH
from .contacts import FLOOR
from .laying import LaidSwarm
from .setup import FallSetup
from .state import Phase

_LAYER = 0.00025  # metres from one leaf to the next, if they are no thicker
_PACKING = 0.5  # radii of depth, at which a pile's layers are half as far apart
_STOREY = 20  # radii of height, within which leaves may be in one pile
_AT_ONCE = 20_000
_KEPT = (0.55, 0.55, 0.3, 0.3, 0.3, 0.0)  # of its height, in turn, while one has no room for it
_RISING = 0.25  # seconds in which one gets on to its layer, or off it


def pile_up(start: LaidSwarm, positions: Array, turns: Array, phases: Array) -> Work[None]:
    """Changes the (frames, leaves, 3) positions. `turns` are of the sheets' own axes."""
    setup, times = start.setup, start.setup.frames
    assert times is not None
    phases = start.lying(positions, phases)
    lies = np.zeros((len(times) + 2, phases.shape[1]), dtype=np.int8)
    lies[1:-1] = phases >= Phase.RESTING
    leaves, changes = np.diff(lies, axis=0).T.nonzero()
    order = np.argsort(changes[::2], kind="stable")
    leaves, firsts, ends = leaves[::2][order], changes[::2][order], changes[1::2][order]
    radii = setup.outline.radius * setup.releases.sizes[leaves]
    if not len(leaves):
        return
    layers = yield from _layers(positions[firsts, leaves] @ setup.basis.T, radii, firsts, ends)
    layer, packing = max(_LAYER, setup.sheet.weight / setup.sheet.density), _PACKING * radii.max()
    lifts = packing * np.log1p(layer * layers / packing)

    heights = np.zeros((len(times) + 1, phases.shape[1]), dtype=positions.dtype)
    for leaf, first, end, lift in zip(
        *(e[layers > 0].tolist() for e in (leaves, firsts, ends, lifts)), strict=True
    ):
        heights[first:end, leaf] = lift
    count = int(np.ceil(_RISING * (len(times) - 1) / np.ptp(times)))
    for apart in range(1, count):
        for samples in (firsts - apart, ends - 1 + apart):
            samples = np.clip(samples, 0, len(times) - 1)
            is_between = (phases[samples, leaves] > Phase.HANGING) & (
                phases[samples, leaves] < Phase.RESTING
            )
            own = samples[is_between], leaves[is_between]
            heights[own] = np.maximum(
                heights[own], lifts[is_between] * ease(np.array(1 - apart / count))
            )
    for group, is_own in start.groups():
        yield from _lower_under_set(group, is_own.nonzero()[0], positions, turns, heights[:-1])
    for axis in np.flatnonzero(setup.vertical):
        positions[..., axis] += float(setup.vertical[axis]) * heights[:-1]


def _lower_under_set(
    setup: FallSetup, leaves: Ints, positions: Array, turns: Array, heights: Array
) -> Work[None]:
    """Lessens the (frames, leaves) heights of any that they would raise into what is over it."""
    assert setup.frames is not None
    scenery, up = setup.scenery, setup.vertical.astype(positions.dtype)
    if not scenery.colliders:
        return
    is_raised = heights > 0
    if not scenery.moves:
        moves = [each[2:] != each[1:-1] for each in (heights, *np.moveaxis(positions, 2, 0))]
        is_raised[2:] &= np.logical_or.reduce(moves)
        own = is_raised.nonzero()
        reach = setup.outline.radius * setup.releases.sizes[own[1]] + heights[own]
        is_raised[own] = yield from by_slices(partial(_are_hemmed_in, setup), positions[own], reach)
    leaves = leaves[is_raised[:, leaves].any(axis=0)]
    for rows in (leaves[some] for some in slices(len(leaves), 4 * AT_ONCE // len(heights) + 1)):
        for kept in _KEPT if len(rows) else ():
            raised = positions[:, rows] + heights[:, rows, None] * up
            raised[0] = positions[0, rows]  # so that one that lies from the start is judged too
            sheets = SheetSubjects(
                setup.frames, raised, turns[:, rows], setup.outline.points, setup.releases.sizes[rows],
                np.full(len(rows), -np.inf), DEPTH / 2, leap=np.inf, chosen=is_raised[:, rows],
            )  # fmt: skip
            faults = yield from sheet_faults(sheets, scenery, setup.vertical)
            if not faults:
                break
            rows = rows[[each.subject for each in faults]]
            heights[:, rows] *= kept


def _are_hemmed_in(setup: FallSetup, centres: Array, reach: Floats) -> Bools:
    """Returns which may have a wall or a ceiling within reach, in a set that stands still."""
    features = setup.scenery.part_of(0).features
    own, faces = features.candidates(centres - reach[:, None], centres + reach[:, None])[:2]
    normals = features.normals.take(faces, 0)
    heights = dot(centres.take(own, 0) - features.anchors.take(faces, 0), normals)
    is_floor = np.sign(heights) * (normals @ setup.vertical) > FLOOR
    return np.bincount(own, ~is_floor & (np.abs(heights) < reach[own]), len(centres)) > 0


def _layers(places: Floats, radii: Floats, firsts: Ints, ends: Ints) -> Work[Ints]:
    """Returns the layer of each spell of lying, from 0. Leaves that overlap share a cell of a grid."""
    cell, reach = 2 * radii.max() * np.array([1, 1, _STOREY / 2]), radii[:, None] * (1, 1, 0.5)
    lows, highs = (np.floor((places + e * reach) / cell + 0.5).astype(np.int64) for e in (-1, 1))
    corners = np.where(np.array(list(np.ndindex(2, 2, 2)))[:, None], highs, lows)
    keys = np.sort((corners @ (1, 1 << 21, 1 << 42)).T, axis=1)
    is_new = np.diff(keys, axis=1, prepend=keys[:, :1] - 1) != 0
    bounds = np.append(0, np.cumsum(is_new.sum(axis=1))).tolist()
    cells = np.unique(keys[is_new], return_inverse=True)[1].tolist()
    # Each cell has a stack of entries, as a linked list. Entry 0 is the ground, which never leaves.
    tops, unders, levels, untils = [0] * len(cells), [0], [-1], [int(ends.max()) + 1]
    for spell, (first, end) in enumerate(zip(firsts.tolist(), ends.tolist(), strict=True)):
        layer, own = -1, cells[bounds[spell] : bounds[spell + 1]]
        for each in own:
            top = tops[each]
            while untils[top] <= first:  # it has blown away
                top = unders[top]
            layer, tops[each] = max(layer, levels[top]), len(unders)
            unders.append(top)
        levels += [layer + 1] * len(own)
        untils += [end] * len(own)
        if not spell % _AT_ONCE:
            yield 0.0
    return np.array(levels[1:])[bounds[:-1]]
