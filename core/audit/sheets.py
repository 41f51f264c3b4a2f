"""The audit of thin things that are very many.

Each is a centre with spokes to its outline, which is all that a face can meet. Only one that is
by an edge of the set is tried as a whole.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geometry.parts import RigidPart
from ..geometry.scenery import Scenery
from ..maths import rotations
from ..maths.chunks import slices
from ..maths.rows import Rows
from ..maths.vectors import Array, Bools, Floats, Ints, dot, least_of_each, norm, unit
from ..model.motion import Poses
from ..work import Work
from .against_set import cross_faces
from .audit import HARDEST_PULL, SKIN_DEPTH, first_of_each
from .cuts import Cuts, Surfaces, find_cuts
from .sheet_mesh import whole_mesh
from .subjects import Fault, FaultKind

_AT_ONCE = 8192
_SHARES = np.arange(1, 7) / 6  # of the part of a spoke that is in the set, at which it is measured
_DOWNWARDS = 0.7  # a cosine
_NUDGE = 5e-5  # metres; one that is laid exactly on a surface is above it


@dataclass(frozen=True, eq=False)
class SheetSubjects:
    times: Floats  # (samples,) evenly spaced seconds
    positions: Array  # (samples, sheets, 3)
    orientations: Array  # (samples, sheets, 4)
    points: Floats  # (points, 3) of the outline, from the centre
    sizes: Floats  # (sheets,) multiples of that
    starts: Floats  # (sheets,) the second before which each is not judged
    tolerance: float  # metres by which the outline may be inside anything
    # A step may be longer than both of those beside it by so many metres, and by what a change of
    # speed by so many m/s adds.
    leap: float = 0.0
    surge: float = np.inf
    chosen: Bools | None = None  # (samples, sheets) if only some poses are to be tried in the set

    @cached_property
    def bounds(self) -> Array:
        """The (2, 3) corners of a box round their centres, which is dear to find for a swarm."""
        return np.array([self.positions.min(0).min(0), self.positions.max(0).max(0)])


@dataclass(frozen=True, eq=False)
class SheetOverlaps(Rows):
    """Where outlines are too deep in the set. A sheet that keeps its place is listed once."""

    samples: Ints
    sheets: Ints
    depths: Floats
    normals: Floats  # (overlaps, 3) the way out
    colliders: Ints


def sheet_faults(sheets: SheetSubjects, scenery: Scenery, up: Floats) -> Work[list[Fault]]:
    """Returns the first fault of each sheet that has any, earliest first."""
    return with_overlaps(sheets, *(yield from sheet_findings(sheets, scenery, up)))


def with_overlaps(sheets: SheetSubjects, faults: list[Fault], sunk: SheetOverlaps) -> list[Fault]:
    columns = sunk.sheets, sheets.times[sunk.samples], sunk.depths, sunk.colliders
    rows = zip(*(each.tolist() for each in columns), strict=True)
    return first_of_each([*faults, *(Fault(FaultKind.SINKS_IN, *each) for each in rows)])


def sheet_findings(
    sheets: SheetSubjects, scenery: Scenery, up: Floats
) -> Work[tuple[list[Fault], SheetOverlaps]]:
    """Returns every jump and passing through, and every overlap."""
    none = np.zeros(0, dtype=np.int64)
    overlaps = [SheetOverlaps(none, none, np.zeros(0), np.zeros((0, 3)), none)]
    strides = norm(np.diff(sheets.positions, axis=0))
    faults = list(_jumps(sheets, strides))
    for part, samples, rows in steps_near(sheets, scenery, strides, up):
        owners = scenery.collider_of[part.triangles[part.features.triangles]]
        for some in slices(len(rows), _AT_ONCE):
            through, sunk = _against(sheets, scenery, part, owners, samples[some], rows[some], up)
            faults += through
            overlaps.append(sunk)
            yield 0.0
    return faults, SheetOverlaps.join(overlaps)


def steps_near(
    sheets: SheetSubjects, scenery: Scenery, strides: Array, up: Floats
) -> Iterator[tuple[RigidPart, Ints, Ints]]:
    """Yields parts, each with the samples and the sheets of the steps that end near it."""
    is_judged = sheets.times[1:, None] > sheets.starts + 1e-6
    if sheets.chosen is not None:
        is_judged &= sheets.chosen[1:]
    reach = (float(norm(sheets.points).max()) * sheets.sizes).astype(strides.dtype)
    low, high = sheets.bounds
    for part in scenery.parts_within(low - reach.max(), high + reach.max()):
        if part.motion is None:  # one that keeps its place has been judged there
            heights, bounds = sheets.positions[1:] @ up.astype(strides.dtype), part.swept_bounds
            near = (strides > 0) & (heights - reach - strides < np.maximum(*(bounds * up)).sum())
        else:
            middle, radius = (
                np.mean(part.colliders[0].bounds, axis=0),
                norm(np.ptp(part.colliders[0].bounds, axis=0)) / 2,
            )
            centres = part.motion.sample(sheets.times).to_world(middle).astype(strides.dtype)
            slack = radius + norm(np.diff(centres, axis=0))[:, None] + reach
            near = norm(sheets.positions[1:] - centres[1:, None]) < slack + strides
        samples, rows = (near & is_judged).nonzero()
        if len(rows):
            yield part, samples + 1, rows


def _jumps(sheets: SheetSubjects, strides: Array) -> Iterator[Fault]:
    """A jump is a step that covers more ground than those on either side of it allow."""
    step = float(sheets.times[1] - sheets.times[0])
    allowed = min(HARDEST_PULL * step / 2, sheets.surge) * step
    excess = strides[1:-1] - np.maximum(strides[:-2], strides[2:]) - allowed
    is_thrown = sheets.times[:-3, None] <= sheets.starts
    for sample, sheet in zip(
        *((excess > sheets.tolerance + sheets.leap) & ~is_thrown).nonzero(), strict=True
    ):
        yield Fault(
            FaultKind.JUMPS, int(sheet), sheets.times[sample + 2], float(excess[sample, sheet])
        )


def _against(
    sheets: SheetSubjects,
    scenery: Scenery,
    part: RigidPart,
    owners: Ints,
    samples: Ints,
    rows: Ints,
    up: Floats,
) -> tuple[list[Fault], SheetOverlaps]:
    since, until, sizes = sheets.times[samples - 1], sheets.times[samples], sheets.sizes[rows]
    starts, ends = (sheets.positions[e, rows] for e in (samples - 1, samples))
    nudge = _NUDGE + 2 * float(
        np.spacing(np.abs(ends).max())
    )  # far out, single precision is coarse
    starts, ends = starts + nudge * up, ends + nudge * up
    turns = sheets.orientations[samples, rows].astype(np.float64)
    if part.motion is not None:
        before, after = part.motion.sample(since), part.motion.sample(until)
        starts, ends = before.to_local(starts), after.to_local(ends)
        turns = rotations.multiply(rotations.inverse(after.orientations), turns)
    reach = float(norm(sheets.points).max()) * sizes
    lows, highs = (
        np.minimum(starts, ends - reach[:, None]),
        np.maximum(starts, ends + reach[:, None]),
    )
    own, faces, by_edges, edges = part.features.candidates(lows, highs)
    features, posed = part.features.posed_faces(faces, until[own])
    offsets, normals = ends[own] - features.anchors[posed], features.normals[posed]
    heights = dot(offsets, normals)
    give = SKIN_DEPTH * part.colliders[0].is_patch

    # A face that bends may have come any distance.
    strides = np.inf if part.colliders[0].deformation else norm(ends - starts)[own]
    pairs = (np.abs(heights) <= strides).nonzero()[0]
    some = own[pairs]
    crosses = cross_faces(part, faces[pairs], starts[some], ends[some], since[some], until[some])
    through = [
        Fault(
            FaultKind.PASSES_THROUGH,
            int(rows[own[e]]),
            until[own[e]],
            collider=int(owners[faces[e]]),
        )
        for e in pairs[crosses & (np.abs(heights[pairs]) >= give)]
    ]

    allowed = max(sheets.tolerance, give)
    pairs = (np.abs(heights) + allowed < reach[own]).nonzero()[0]
    some, outward = own[pairs], normals[pairs] * np.copysign(1.0, heights[pairs])[:, None]
    drops = -rotations.rotate(rotations.inverse(turns[some]), outward) @ sheets.points.T
    tips = drops.argmax(axis=1)
    extents = drops[np.arange(len(tips)), tips] * sizes[some]
    deep = (extents - np.abs(heights[pairs]) > allowed).nonzero()[0]
    is_crossed = np.bincount(some[deep], minlength=len(rows)) > 0  # by the plane of some face
    pairs, some, extents = pairs[deep], some[deep], extents[deep]
    spokes = rotations.rotate(turns[some], sheets.points[tips[deep]] * sizes[some, None])
    clear = np.abs(heights[pairs])
    pierces = features.covers(posed[pairs], offsets[pairs] + spokes * (clear / extents)[:, None])
    # A spoke that only clips a face's rim is no deeper in it than it is far from that rim.
    # That rim may be a mere seam, so the sheet is then tried as a whole.
    inner = offsets[pairs] + spokes * ((clear + allowed) / extents)[:, None]
    doubtful = some[pierces]
    pierces &= features.covers(posed[pairs], inner)
    some, outward, spokes = some[pierces], outward[deep[pierces]], spokes[pierces]
    if part.motion is not None:
        outward, spokes = (rotations.rotate(after.orientations[some], e) for e in (outward, spokes))
    depths, colliders = (extents - clear)[pierces], owners[faces[pairs[pierces]]]
    sunk = SheetOverlaps(samples[some], rows[some], depths, outward, colliders)
    if len(sunk) and not give:
        tips = sheets.positions[sunk.samples, sunk.sheets] + nudge * up + spokes
        inside = spokes * (depths / extents[pierces])[:, None]
        sunk = _by_nearest_way(sunk, scenery, tips - inside, inside, until[some], up)
    is_crossed[some[sunk.depths > allowed]] = False
    sunk = sunk.where(sunk.depths > allowed)
    some, edges = by_edges[is_crossed[by_edges]], edges[is_crossed[by_edges]]
    poses, doubtful = Poses(ends, turns), doubtful[is_crossed[doubtful]]
    if len(some):
        some = some[_edges_enter(sheets, part, poses, sizes, until, some, edges)]
    if not len(some := np.union1d(some, doubtful)):
        return through, sunk
    cuts = _cuts(sheets, part, poses, sizes, until, some, allowed)
    some, outward = cuts.sheets, cuts.normals
    if part.motion is not None:
        outward = rotations.rotate(after.orientations[some], outward)
    cut = SheetOverlaps(samples[some], rows[some], cuts.depths, outward, owners[cuts.faces])
    return through, SheetOverlaps.join([sunk, cut])


def _edges_enter(
    sheets: SheetSubjects, part: RigidPart, poses: Poses, sizes: Floats, times: Floats,
    rows: Ints, edges: Ints,
) -> Bools:  # fmt: skip
    """Returns which edges get into the bounds of their `rows` of poses, in the part's frame."""
    features, _, edges = part.features.posed(edges[:0], times[:0], edges, times[rows])
    spans = features.edge_directions[edges] * features.edge_lengths[edges, None]
    lines = np.array([features.edge_starts[edges] - poses.positions[rows], spans])
    lines = rotations.rotate(rotations.inverse(poses.orientations[rows]), lines / sizes[rows, None])
    bounds = np.array([sheets.points.min(axis=0) - _NUDGE, sheets.points.max(axis=0) + _NUDGE])
    shares = (bounds[:, None] - lines[0]) / np.where(lines[1] == 0, 1e-30, lines[1])
    enters, leaves = shares.min(axis=0).max(axis=1), shares.max(axis=0).min(axis=1)
    return np.maximum(enters, 0.0) <= np.minimum(leaves, 1.0)


def _cuts(
    sheets: SheetSubjects, part: RigidPart, poses: Poses, sizes: Floats, times: Floats,
    rows: Ints, allowed: float,
) -> Cuts:  # fmt: skip
    centres, (points, triangles) = poses.positions[rows], whole_mesh(sheets.points)
    axes = rotations.to_matrix(poses.orientations[rows]).swapaxes(1, 2)
    placed = centres[:, None] + points @ (axes * sizes[rows, None, None])
    surfaces = Surfaces(placed, centres, axes, times[rows])
    furthest = norm(points).max() * sizes.max()
    cuts = find_cuts(part.features, surfaces, triangles, allowed, furthest)
    return replace(cuts, sheets=rows[cuts.sheets], depths=np.minimum(cuts.depths, furthest))


def _by_nearest_way(
    sunk: SheetOverlaps,
    scenery: Scenery,
    entries: Floats,
    spokes: Floats,
    times: Floats,
    up: Floats,
) -> SheetOverlaps:
    """A spoke that cuts a corner is only as deep as it is far from the nearest way out.

    That is never downwards, where a face may be buried in the floor.
    """
    ways, lengths, count = unit(spokes), norm(spokes), len(_SHARES)
    exits = scenery.cast(entries + _NUDGE * ways, ways, lengths, times)
    leaves = exits.found & (scenery.collider_of[exits.triangles] == sunk.colliders)
    shares = np.where(leaves, np.minimum(exits.times / lengths, 1.0), 1.0)[:, None] * _SHARES
    points = (entries[:, None] + shares[..., None] * spokes[:, None]).reshape(-1, 3)
    depths, normals = (shares * sunk.depths[:, None]).ravel(), sunk.normals.repeat(count, 0)
    near = scenery.near(points, depths, times.repeat(count))
    is_own = scenery.collider_of[near.triangles] == sunk.colliders[near.owners // count]
    near = near.where(is_own & (near.normals @ up < _DOWNWARDS))
    nearest = least_of_each(near.owners, near.distances, len(points))
    near = near[nearest[nearest >= 0]]
    depths[near.owners], normals[near.owners] = near.distances, -near.normals
    worst = count * np.arange(len(sunk)) + depths.reshape(-1, count).argmax(axis=1)
    return replace(sunk, depths=depths[worst], normals=normals[worst])
