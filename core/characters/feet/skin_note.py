"""Says where a tail, a snout or any other skin goes into the set, which planting does not prevent."""

from typing import NamedTuple

import numpy as np

from ...audit.audit import SKIN_DEPTH
from ...geometry.casting import Hits
from ...geometry.scenery import Scenery
from ...maths.vectors import Floats, Ints, area_vectors, dot, least_of_each, norm, unit
from ...model.miss import length_text
from ..setup import FlockSetup
from .posing import PosedRig

_LEAST_DEPTH, _MOST_DEPTH = 0.01, 0.05  # shares of its height, between which `SKIN_DEPTH` is kept
_WINDOW = 4  # samples that are ruled out together
_ONE_SURFACE = 1e-5  # metres between two hits
_DIP_SLACK = 1.5  # times a clip's own dip, which a lean in a turn adds to
_OPPOSITE = -0.9  # the cosine between the two sides of a board
_NOTE = (
    "'{}' has the skin of its bone '{}' at least {} '{}' on frame {}. Keep it further off, give it "
    "gentler ground, pose that bone clear in its clip, or press New Take."
)


class _Intrusions(NamedTuple):
    rows: Ints  # of the points that were tried
    depths: Floats  # metres
    colliders: Ints


def skin_note(
    setup: FlockSetup, member: int, rig: PosedRig, ticks: Floats, frame: Floats
) -> list[str]:
    """Returns a sentence for the deepest place, beyond a slight dip that its clip has anyway."""
    probes, character, scenery = rig.tables.probes, setup.characters[member], setup.scenery
    if probes is None or not setup.colliders:
        return []
    ticks = ticks[ticks * setup.tick <= (np.inf if setup.end is None else setup.end + 1e-6)]
    points = rig.skin(probes, frame)[: len(ticks)]
    trunks = np.mean([rig.heads[each.thigh] for each in rig.tables.legs], axis=0) @ frame
    lows, highs = _bounds_near(scenery, points)
    if not len(samples := np.flatnonzero(np.isfinite(lows[:, 0]))):
        return []
    points, times = points[samples].swapaxes(1, 2), ticks[samples] * setup.tick
    trunks, lows, highs = (each[samples, None] for each in (trunks, lows, highs))
    usual = np.clip(SKIN_DEPTH, _LEAST_DEPTH * character.size, _MOST_DEPTH * character.size)
    allowed = usual + _DIP_SLACK * rig.samples.dips[samples] * abs(rig.scale)
    allowed = np.minimum(allowed, _MOST_DEPTH * character.size)

    def sentence(sample: int, probe: int, how: str, collider: int) -> list[str]:
        when = setup.frame_of(round(ticks[samples[sample]]))
        name = setup.colliders[collider].name
        return [_NOTE.format(character.name, probes.bones[probe], how, name, when)]

    meets = (np.minimum(points, trunks) <= highs) & (np.maximum(points, trunks) >= lows)
    own, tried = np.nonzero(meets.all(axis=2))
    sunk = _inside(scenery, trunks[own, 0], points[own, tried], times[own])
    own, tried = own[sunk.rows], tried[sunk.rows]
    if (is_deep := sunk.depths > allowed[own, tried]).any():
        worst = (sunk.depths * is_deep).argmax()
        how = f"{length_text(sunk.depths[worst])} inside"
        return sentence(own[worst], tried[worst], how, sunk.colliders[worst])
    starts, ends = (points[:, e : 3 * probes.axes : 3].reshape(-1, 3) for e in (0, 1))
    cut = _through(scenery, starts, ends, times.repeat(probes.axes))
    own, axes = np.divmod(cut.rows, max(probes.axes, 1))
    if (is_deep := cut.depths > np.maximum(*(allowed[own, 3 * axes + e] for e in (0, 1)))).any():
        worst = (cut.depths * is_deep).argmax()
        how = f"{length_text(cut.depths[worst])} through"
        return sentence(own[worst], 3 * axes[worst], how, cut.colliders[worst])
    return []


def _bounds_near(scenery: Scenery, points: Floats) -> tuple[Floats, Floats]:
    """Returns (samples, 3) corners of a box round all the faces that may be among each sample's
    (samples, 3, probes). Where there are none, it is inside out."""
    firsts = np.arange(0, len(points), _WINDOW)
    lows = np.minimum.reduceat(points.min(axis=2), firsts)
    highs = np.maximum.reduceat(points.max(axis=2), firsts)
    least, most = np.full(lows.shape, np.inf), np.full(lows.shape, -np.inf)
    for part in scenery.parts_within(lows.min(axis=0), highs.max(axis=0)):
        if part.motion is None:
            rows, faces = part.features.candidates(lows, highs)[:2]
            distinct, which = np.unique(faces, return_inverse=True)
            corners = part.features.corners(distinct)
            low, high = corners.min(axis=1)[which], corners.max(axis=1)[which]
        else:
            low, high = part.swept_bounds
            rows = np.flatnonzero(((lows <= high) & (highs >= low)).all(axis=1))
        np.minimum.at(least, rows, low)
        np.maximum.at(most, rows, high)
    windows = np.arange(len(points)) // _WINDOW
    return least[windows], most[windows]


def _crossings(
    scenery: Scenery, starts: Floats, ends: Floats, times: Floats
) -> tuple[Ints, Hits, Hits, Floats]:
    """Returns which lines meet the set, what each meets from either end, and the gap between those."""
    lengths, directions = norm(ends - starts), unit(ends - starts)
    first = scenery.cast(starts, directions, lengths, times)
    rows = np.flatnonzero(first.found)
    last = scenery.cast(ends[rows], -directions[rows], lengths[rows], times[rows])
    rows, last = rows[last.found], last.where(last.found)
    return rows, first[rows], last, lengths[rows] - first.times[rows] - last.times


def _inside(scenery: Scenery, trunks: Floats, points: Floats, times: Floats) -> _Intrusions:
    """A point is inside if one surface parts it from the trunk, or if it sees the other side of a
    face than the trunk does, as in steps that are boxes which overlap. Behind a post it is not."""
    rows, first, last, gaps = _crossings(scenery, trunks, points, times)
    is_in = (gaps <= _ONE_SURFACE) | (_sides(scenery, first) * _sides(scenery, last) < 0)
    rows, last = rows[is_in], last.where(is_in)
    depths, colliders = last.times.copy(), scenery.collider_of[last.triangles]
    near = scenery.near(points[rows], depths, times[rows])
    near = near.where(scenery.collider_of[near.triangles] == colliders[near.owners])
    nearest = least_of_each(near.owners, near.distances, len(rows))
    depths[nearest >= 0] = near.distances[nearest[nearest >= 0]]
    return _Intrusions(rows, depths, colliders)


def _through(scenery: Scenery, starts: Floats, ends: Floats, times: Floats) -> _Intrusions:
    """Returns the axes that go in at one side of something thin and out at the other."""
    rows, first, last, gaps = _crossings(scenery, starts, ends, times)
    is_through = (dot(first.normals, last.normals) < _OPPOSITE) & (gaps > _ONE_SURFACE)
    slants = np.abs(dot(first.normals, unit(ends - starts)[rows]))
    depths = (np.minimum(first.times, last.times) + gaps) * slants
    return _Intrusions(
        rows[is_through], depths[is_through], scenery.collider_of[first.triangles[is_through]]
    )


def _sides(scenery: Scenery, hits: Hits) -> Floats:
    """Returns 1 for a hit on the front of a face, -1 for its back, and 0 if the face moves."""
    sides, owners = np.zeros(len(hits)), scenery.collider_of[hits.triangles]
    for number in np.unique(owners[~scenery.moving[owners]]).tolist():
        collider, own = scenery.colliders[number], owners == number
        faces = collider.triangles[scenery.local_triangle_of[hits.triangles[own]]]
        sides[own] = np.sign(dot(area_vectors(collider.vertices[faces]), hits.normals[own]))
    return sides
