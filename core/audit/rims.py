"""Finds where a sheet goes through a thin post or a wire between two poses that are both clear of it.

Whatever goes through a convex sheet parts some point of its outline from its centre, so it crosses
the spoke to that point. The centre itself is followed by `sheets.py`.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry.features import Features
from ..geometry.parts import RigidPart
from ..geometry.scenery import Scenery
from ..maths import rotations
from ..maths.chunks import slices
from ..maths.rows import Rows
from ..maths.vectors import (
    Bools,
    Floats,
    Ints,
    cross,
    dot,
    floats,
    from_segments,
    norm,
    reject,
    unit,
)
from ..model.motion import Poses
from ..work import Work
from .sheets import SheetSubjects, steps_near

LEAST_CUT = 0.2  # of its radius; less is what a straight line between poses takes off a corner
_AT_ONCE = 8192
_GENTLE_BEND, _GENTLE_SLOPE = 0.35, 0.7  # as in `Features`, and a cosine


@dataclass(frozen=True, eq=False)
class SpokeCrossings(Rows):
    pairs: Ints  # which of the sheets and edges that were tried
    shares: Floats  # of the step
    depths: Floats  # metres from the spoke's tip to where it crosses
    clearances: Floats  # metres from the spoke to the edge, before or after, whichever is less


@dataclass(frozen=True, eq=False)
class RimCrossings(Rows):
    samples: Ints  # on which each step ends
    sheets: Ints
    depths: Floats
    colliders: Ints


def are_sharp(features: Features, edges: Ints, up: Floats) -> Bools:
    """Returns whether each may be part of something thin, as no fold of rolling ground is."""
    slopes = np.abs(features.normals[features.edge_faces[edges]] @ up)
    return (features.edge_bends[edges] > _GENTLE_BEND) | (slopes < _GENTLE_SLOPE)


def may_cross(starts: Floats, ends: Floats, radii: Floats, edges: Floats) -> Ints:
    """Returns which centres go near enough to their (pairs, 2, 3) edges, which are starts and spans."""
    offsets = from_segments((starts + ends) / 2 - edges[:, 0], edges[:, 1])
    return np.flatnonzero(norm(offsets) < (1 - LEAST_CUT) * radii + norm(ends - starts) / 2)


def spoke_crossings(centres: Floats, spokes: Floats, edges: Floats) -> SpokeCrossings:
    """Centres are (2, pairs, 3) and spokes are (2, pairs, points, 3), before a step and after it.

    A spoke s from c meets an edge along e from a when f = s . (e x (c - a)) is zero. With both
    moving evenly, f is quadratic in time.
    """
    spans, offsets = edges[:, 1], centres - edges[:, 0]
    sides = np.einsum("tpij,upj->tupi", spokes, cross(spans[None], offsets))
    pairs, tips = (sides[0, 0] * sides[1, 1] < 0).nonzero()
    (first, early), (late, last) = sides[:, :, pairs, tips] * np.sign(sides[0, 0, pairs, tips])
    slope, bend = early + late - 2 * first, first + last - early - late
    shares = 2 * first / (np.sqrt(np.maximum(slope**2 - 4 * bend * first, 0.0)) - slope)
    spans, offsets, spokes = spans[pairs], offsets[:, pairs], spokes[:, pairs, tips]
    offset, spoke = (e[0] + shares[:, None] * (e[1] - e[0]) for e in (offsets, spokes))
    normals = cross(spoke, spans)
    normals /= dot(normals, normals)[:, None] + 1e-300
    on_spoke, on_edge = (dot(cross(each, offset), normals) for each in (spans, spoke))
    meets = (on_spoke > 0) & (on_spoke < 1) & (on_edge >= 0) & (on_edge <= 1)
    depths = ((1 - on_spoke) * norm(spoke))[meets]
    # As seen along the edge, which is then a point
    offsets, spokes = (reject(e[:, meets], unit(spans[meets])[None]) for e in (offsets, spokes))
    clearances = norm(from_segments(-offsets, spokes)).min(axis=0)
    return SpokeCrossings(pairs[meets], shares[meets], depths, clearances)


def rim_crossings(sheets: SheetSubjects, scenery: Scenery, up: Floats) -> Work[RimCrossings]:
    """Returns every spoke that crosses an edge of anything rigid."""
    none = np.zeros(0, dtype=np.int64)
    found = [RimCrossings(none, none, np.zeros(0), none)]
    if not scenery.moves and not _has_sharp_edges(sheets, scenery, up):
        return found[0]
    strides = norm(np.diff(sheets.positions, axis=0))
    for part, samples, rows in steps_near(sheets, scenery, strides, up):
        for some in slices(0 if part.colliders[0].is_patch else len(rows), _AT_ONCE):
            found.append(_across(sheets, scenery, part, samples[some], rows[some]))
            yield 0.0
    return RimCrossings.join(found)


def _has_sharp_edges(sheets: SheetSubjects, scenery: Scenery, up: Floats) -> bool:
    """Whether the still set has any where the sheets go."""
    reach = 2 * norm(sheets.points).max() * sheets.sizes.max()  # they may have been lifted since
    low, high = floats(sheets.bounds) + np.array([[-reach], [reach]])
    return any(
        are_sharp(each.features, each.features.candidates(low[None], high[None])[3], up).any()
        for each in scenery.parts_within(low, high)
    )


def _across(
    sheets: SheetSubjects, scenery: Scenery, part: RigidPart, samples: Ints, rows: Ints
) -> RimCrossings:
    both, features = np.array([samples - 1, samples]), part.features
    centres = sheets.positions[both, rows].astype(np.float64)
    frames: list[Poses] = []
    if part.motion is not None:
        frames = [part.motion.sample(each) for each in sheets.times[both]]
        centres = np.array([e.to_local(own) for e, own in zip(frames, centres, strict=True)])
    radii = float(norm(sheets.points).max()) * sheets.sizes[rows]
    own = np.flatnonzero(norm(centres[1] - centres[0]) > LEAST_CUT * radii)
    reach = (1 - LEAST_CUT) * radii[own, None]
    lows, highs = np.minimum(*centres[:, own]) - reach, np.maximum(*centres[:, own]) + reach
    boxes, numbers = features.candidates(lows, highs)[2:]
    spans = features.edge_directions[numbers] * features.edge_lengths[numbers, None]
    own, edges = own[boxes], np.stack([features.edge_starts[numbers], spans], axis=1)
    kept = may_cross(centres[0, own], centres[1, own], radii[own], edges)
    own, edges, numbers = own[kept], edges[kept], numbers[kept]
    turns = sheets.orientations[both[:, own], rows[own]].astype(np.float64)
    if frames:
        turns = rotations.multiply(
            rotations.inverse(np.array([each.orientations[own] for each in frames])), turns
        )
    axes = rotations.to_matrix(turns).swapaxes(2, 3) * sheets.sizes[rows[own], None, None]
    found = spoke_crossings(centres[:, own], sheets.points @ axes, edges)
    is_deep = found.depths > LEAST_CUT * radii[own[found.pairs]]
    found = found.where(is_deep & (found.clearances > sheets.tolerance))
    own, faces = own[found.pairs], features.edge_faces[numbers[found.pairs]]
    colliders = scenery.collider_of[part.triangles[features.triangles[faces]]]
    return RimCrossings(samples[own], rows[own], found.depths, colliders)
