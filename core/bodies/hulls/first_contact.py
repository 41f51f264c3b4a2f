"""When bodies that were simulated apart first come against each other."""

import numpy as np

from ...maths.chunks import slices
from ...maths.vectors import Floats, Ints, norm
from ...work import Work
from ..meetings import Meetings
from ..rollouts import Rollouts
from .state import PaddedShapes, least_for, undone

_GLANCE = 0.004  # seconds between looks for a meeting
_MOST_LOOKS = 400_000  # at once, at one body
_MOST_PLACES = 4_000_000  # at once, of all the bodies


def first_meetings(
    run: Rollouts, worlds: Ints, releases: Floats, groups: Ints, stepped: Floats
) -> Work[Meetings]:
    """Returns times just before bodies of different groups first touch, in some worlds.

    The rest have a value for each id. Two have passed through each other only since one was `stepped`.
    """
    setup, shapes, found = run.setup, PaddedShapes(run.setup), [Meetings.none()]
    releases, stepped = releases.reshape(len(run), -1), stepped.reshape(len(run), -1)
    groups = groups.reshape(len(run), -1)
    if not len(worlds := worlds[(stepped[worlds] < np.inf).any(axis=1)]):
        return found[0]
    pairs = np.argwhere(np.triu(setup.meets))
    last = min(run.rest_times[worlds].max(), setup.end)
    times = _GLANCE * np.arange(np.floor(releases.min() / _GLANCE), last / _GLANCE + 3)
    looks_at_once = min(_MOST_LOOKS, _MOST_PLACES // len(setup.bodies))
    for rows in slices(len(worlds), max(looks_at_once // len(times), 1)):
        some = worlds[rows]
        # (worlds, pairs) seconds from which a meeting would be news
        since = np.maximum(
            releases[some][:, pairs].max(axis=2), stepped[some][:, pairs].min(axis=2)
        )
        since[np.equal(*groups[some][:, pairs].transpose(2, 0, 1))] = np.inf
        open_ = np.flatnonzero(np.isfinite(since).any(axis=0))
        moments, places = np.tile(times[:, None], len(some)), {}
        boxes = np.zeros((len(setup.bodies), 2, 3))
        for body in np.unique(pairs[open_]).tolist():
            places[body] = run.trace(body, some, moments)
            boxes[body] = _box_round(places[body], shapes.radii[body] + shapes.skins[body])
            yield 0.0
        may_meet = (boxes[pairs[open_], 0] <= boxes[pairs[open_, ::-1], 1]).all(axis=(1, 2))
        for pair in open_[may_meet].tolist():
            a, b = pairs[pair].tolist()
            firsts = _first_touches(
                run, shapes, (a, b), some, times, places[a] - places[b], since[:, pair]
            )
            met = firsts < setup.ends[[a, b]].min()
            found.append(Meetings(some[met, None] * len(setup.bodies) + pairs[pair], firsts[met]))
            yield 0.0
    return Meetings.join(found)


def _first_touches(
    run: Rollouts, shapes: PaddedShapes, pair: tuple[int, int], worlds: Ints, times: Floats,
    apart: Floats, since: Floats,
) -> Floats:  # fmt: skip
    """Returns (worlds,) seconds, from the (times, worlds, 3) offsets between two bodies."""
    a, b = pair
    strides = np.pad(norm(np.diff(apart, axis=0)), ((1, 1), (0, 0)))
    slack = 0.6 * np.maximum(strides[1:], strides[:-1]) + shapes.skins[[a, b]].max()
    near = norm(apart) < shapes.radii[[a, b]].sum() + slack
    looks, which = (near & (times[:, None] > since - _GLANCE / 2)).nonzero()
    if len(looks) and not shapes.is_sphere[[a, b]].all():
        (own, spin), (other, other_spin) = (
            run.frames_at(each, worlds[which], times[looks]) for each in pair
        )
        gaps = np.maximum(
            _beyond_faces(shapes, a, b, own, other, -apart[looks, which]),
            _beyond_faces(shapes, b, a, other, own, apart[looks, which]),
        )
        reaches = shapes.radii * ~shapes.is_sphere
        close = gaps < slack[looks, which] + 0.6 * _GLANCE * (
            spin * reaches[a] + other_spin * reaches[b]
        )
        looks, which = looks[close], which[close]
    return np.maximum(least_for(which, times[looks] - _GLANCE, len(worlds)), since)


def _box_round(places: Floats, reach: float) -> Floats:
    """(2, 3) corners round (times, worlds, 3) places, with room for the way between two looks."""
    lanes = np.ascontiguousarray(places.transpose(2, 0, 1))
    margin = reach + 2 * np.abs(np.diff(lanes, axis=1)).max()
    return np.stack([lanes.min(axis=(1, 2)) - margin, lanes.max(axis=(1, 2)) + margin])


def _beyond_faces(
    shapes: PaddedShapes,
    own: int,
    other: int,
    frames: Floats,
    other_frames: Floats,
    offsets: Floats,
) -> Floats:
    """How far the other body lies wholly beyond one of this one's faces."""
    if shapes.is_sphere[own]:
        return np.full(len(offsets), -np.inf)
    normals = shapes.hulls.normals[own]
    heights = undone(frames, offsets) @ normals.T - shapes.hulls.offsets[own]
    if shapes.is_sphere[other]:
        return heights.max(axis=1, initial=-np.inf) - shapes.radii[other]
    corners = normals @ frames.transpose(0, 2, 1) @ other_frames @ shapes.hulls.vertices[other].T
    return (heights + corners.min(axis=2)).max(axis=1, initial=-np.inf)
