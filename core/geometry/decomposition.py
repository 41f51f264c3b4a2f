"""Approximate convex decomposition: a surface cut by planes into pieces whose hulls lie close to it.

Every triangle ends in some piece, so the hulls cover the mesh. A piece is concave by as much as a
chord between two of its points strays outside the mesh. The worst piece is cut by the plane that
severs the most of such chords, and at the end neighbours are merged where their union is convex.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..maths.vectors import Floats, Ints, area_vectors, cross, dot, norm, unit
from ..model.variations import combine, uniform
from ..work import Work
from .convex import principal_axes, spread_directions
from .distance_field import DistanceField
from .shapes import scatter_on

TOLERANCE = 1.0  # cells of the field by which a piece's hull may stand out
_ENOUGH_PIECES = 64  # more are cut only while one is `_COARSE`
_COARSE = 4.5  # cells
_MOST_PIECES = 256
_SCATTERED = 72  # probes on a piece, beside its extreme points
_EXTREMES = spread_directions(48)
_GUIDES = 40  # chords whose ends suggest planes
_BESIDE = 0.01  # cells between a face and a cut along it, which leaves the face on one side
_NOISE = 0.4  # cells that the field may read on the surface itself
_QUICK = 10  # probes that rule out most mergers


@dataclass(frozen=True, eq=False)
class Piece:
    corners: Floats  # (triangles, 3, 3)
    probes: Floats  # (probes, 3) on it; the scattered ones come first
    under: Ints  # the triangle of each scattered probe
    strays: Floats  # (chords,) how far that between each of `_pairs` gets outside the mesh
    concavity: float  # the most of those

    @staticmethod
    def of(corners: Floats, field: DistanceField) -> "Piece":
        under, weights = scatter_on(corners, _SCATTERED, 0)
        scattered = np.einsum("pc,pci->pi", weights, corners[under])
        points = corners.reshape(-1, 3)
        axes, extents = principal_axes(scattered)
        directions = _EXTREMES / (extents + field.cell) @ axes.T
        extremes = points[np.unique((directions @ points.T).argmax(axis=1))]
        probes = np.concatenate([scattered, extremes])
        first, second = _pairs(len(probes))
        strays = _strays(probes[first], probes[second], field)
        return Piece(corners, probes, under, strays, float(strays.max()))


def decompose(groups: Sequence[Floats], field: DistanceField) -> Work[list[Piece]]:
    """Returns the pieces of some groups of (triangles, 3, 3), all within the field of their mesh."""
    pieces, final = list[Piece](), list[Piece]()
    for each in groups:
        pieces.append(Piece.of(each, field))
        yield 0.0
    while pieces and (count := len(pieces) + len(final)) < _MOST_PIECES:
        yield 0.8 * min(count / _ENOUGH_PIECES, 1.0)
        worst = max(pieces, key=lambda each: each.concavity)
        if worst.concavity < field.cell * (TOLERANCE if count < _ENOUGH_PIECES else _COARSE):
            break
        pieces.remove(worst)
        halves = split(worst.corners, *_best_plane(worst, field.cell))
        if all(len(each) for each in halves):
            pieces += [Piece.of(each, field) for each in halves]
        else:
            final.append(worst)
    return (yield from _merged(pieces + final, field))


def split(corners: Floats, normal: Floats, offset: float) -> tuple[Floats, Floats]:
    """Returns the (triangles, 3, 3) behind a plane and those before it. Those across it are cut."""
    heights = corners @ normal - offset
    before = heights > 0
    counts = before.sum(axis=1)
    across = np.flatnonzero(counts % 3)
    tip_before = counts[across] == 1  # the tip is the corner that is alone on its side
    tips = (before[across] == tip_before[:, None]).argmax(axis=1)
    order = across[:, None], (tips[:, None] + np.arange(3)) % 3
    (tip, b, c), (at_tip, at_b, at_c) = corners[order].transpose(1, 0, 2), heights[order].T
    on_b = tip + (at_tip / (at_tip - at_b))[:, None] * (b - tip)
    on_c = tip + (at_tip / (at_tip - at_c))[:, None] * (c - tip)
    cut = np.array([(tip, on_b, on_c), (on_b, b, c), (on_b, c, on_c)]).transpose(0, 2, 1, 3)
    cut_before = np.array([tip_before, ~tip_before, ~tip_before])
    return (
        np.concatenate([corners[counts == 0], cut[~cut_before]]),
        np.concatenate([corners[counts == 3], cut[cut_before]]),
    )


@cache
def _pairs(count: int) -> tuple[Ints, Ints]:
    first, second = np.triu_indices(count, 1)
    return first, second


def _strays(starts: Floats, ends: Floats, field: DistanceField) -> Floats:
    """Returns how far (chords, 3) get outside, at their middles or at one other place on each."""
    elsewhere = 0.1 + 0.8 * (np.arange(len(starts)) * 0.618034 % 1)[:, None]
    return field.at(np.array([(starts + ends) / 2, starts + elsewhere * (ends - starts)])).max(0)


def _best_plane(piece: Piece, cell: float) -> tuple[Floats, float]:
    probes, (first, second) = piece.probes, _pairs(len(piece.probes))
    excess = np.maximum(piece.strays - _NOISE * cell, 0.0)
    weights = np.zeros((len(probes), len(probes)))
    weights[first, second] = weights[second, first] = excess
    totals = np.cumsum(excess)
    guides = totals.searchsorted(uniform(combine(0, np.arange(_GUIDES))) * totals[-1])
    normals, offsets, bonuses = _candidates(piece, first[guides], second[guides], cell)
    heights = probes @ normals.T - offsets
    before = (heights > 0).astype(np.float64)
    severed = np.einsum("pc,pc->c", weights @ before, 1 - before)
    # To peel off a flat face severs many chords, and leaves the rest as concave as it was.
    peels = np.minimum(heights.max(axis=0), -heights.min(axis=0)) < 10 * _BESIDE * cell
    best = int((severed * np.where(peels, 0.1, bonuses)).argmax())
    return normals[best], float(offsets[best])


def _candidates(
    piece: Piece, first: Ints, second: Ints, cell: float
) -> tuple[Floats, Floats, Floats]:
    """Returns the normals, offsets and bonuses of planes that may sever the chords between probes."""
    probes, ends = piece.probes, np.concatenate([first, second])
    triangles = piece.corners[np.unique(piece.under[ends[ends < _SCATTERED]])]
    faces = unit(area_vectors(triangles))
    levels = dot(faces, triangles[:, 0])
    # A cut along a large face, such as a mug's bottom, leaves it exactly flat.
    on_face = (np.abs(probes @ faces.T - levels) < _BESIDE * cell).mean(axis=0)
    upright = unit(cross(np.roll(triangles, -1, axis=1) - triangles, faces[:, None]))
    axes = np.concatenate([np.eye(3), principal_axes(probes)[0].T])
    heights = probes @ axes.T
    slices = heights.min(axis=0) + np.ptp(heights, axis=0) * np.arange(1, 8)[:, None] / 8
    chords = unit(probes[second] - probes[first])
    kinds = [
        (faces, levels + _BESIDE * cell, 1 + 2 * on_face),
        (faces, levels - _BESIDE * cell, 1 + 2 * on_face),
        (np.tile(axes, (len(slices), 1)), slices.ravel(), 1.01),
        (upright.reshape(-1, 3), dot(upright, triangles).ravel() + _BESIDE * cell, 1.0),
        (chords, dot(chords, probes[first] + probes[second]) / 2, 0.9),
    ]
    normals, offsets, _ = zip(*kinds, strict=True)
    bonuses = [np.full(len(each), bonus) for each, _, bonus in kinds]
    return np.concatenate(normals), np.concatenate(offsets), np.concatenate(bonuses)


def _merged(pieces: list[Piece], field: DistanceField) -> Work[list[Piece]]:
    """Joins each piece, from the smallest, to the neighbour with which it is most nearly convex."""
    done = [each for each in pieces if each.concavity >= TOLERANCE * field.cell]
    waiting = [each for each in pieces if each not in done]
    waiting.sort(key=lambda each: -norm(np.ptp(each.probes, axis=0)))
    while waiting:
        yield 1 - 0.2 * len(waiting) / len(pieces)
        piece = waiting.pop()
        for other in _likely_partners(piece, waiting, field):
            union = Piece.of(np.concatenate([other.corners, piece.corners]), field)
            if union.concavity < TOLERANCE * field.cell:
                waiting[waiting.index(other)] = union
                break
        else:
            done.append(piece)
    return done[::-1]


def _likely_partners(piece: Piece, others: list[Piece], field: DistanceField) -> list[Piece]:
    if not others:
        return []
    few = np.array([each.probes[-3 * _QUICK :: 3] for each in (piece, *others)])
    starts, ends = np.broadcast_arrays(few[0, :, None], few[1:, None])
    strays = _strays(starts.reshape(-1, 3), ends.reshape(-1, 3), field).reshape(len(others), -1)
    order = np.argsort(strays.mean(axis=1), kind="stable")
    return [others[each] for each in order if strays[each].max() < TOLERANCE * field.cell][:3]
