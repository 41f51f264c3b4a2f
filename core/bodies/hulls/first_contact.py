"""Hulls in company. They are simulated apart, and together only in worlds where that makes them meet.

So a die that touches no other moves exactly as it does alone, which lets dice be solved apart.
"""

import numpy as np

from ...maths.chunks import slices
from ...maths.vectors import Floats, norm
from ...model.variations import Worlds
from ...work import Work
from ..rollouts import Rollouts
from ..sampler import AccidentSampler
from .state import PaddedShapes, undone
from .stepper import HullStepper

_GLANCE = 0.004  # seconds between looks for a meeting
_MOST_LOOKS = 400_000  # at once, at one body
_MOST_PLACES = 4_000_000  # at once, of all the bodies


def run_hulls(run: Rollouts, worlds: Worlds, patience: int | None) -> Work[Rollouts]:
    """From a run of the worlds in which no hull meets any other body."""
    setup = run.setup
    joins = yield from _first_meetings(run)
    met = np.flatnonzero(np.isfinite(joins))
    if not len(met):
        return run
    if not setup.tumbles.all():
        joins[:] = -np.inf  # spheres take other steps here, and may meet each other sooner
    together = yield from HullStepper(AccidentSampler(setup, worlds[met]), joins[met]).run(patience)
    return run.replaced(met, together)


def _first_meetings(run: Rollouts) -> Work[Floats]:
    """(worlds,) times just before a hull first comes against another body; infinite if none does."""
    setup, shapes, joins = run.setup, PaddedShapes(run.setup), np.full(len(run), np.inf)
    pairs = np.argwhere(np.triu(setup.meets & ~(shapes.is_sphere[:, None] & shapes.is_sphere)))
    if not len(pairs):
        return joins
    first = float(run.pieces.times.min())
    times = np.arange(first, min(run.rest_times.max(), setup.end) + 2 * _GLANCE, _GLANCE)
    releases, ends = setup.column("release"), setup.ends
    looks_at_once = min(_MOST_LOOKS, _MOST_PLACES // len(setup.bodies))
    for rows in slices(len(run), max(looks_at_once // len(times), 1)):
        worlds = np.arange(len(run))[rows]
        moments, places = np.tile(times[:, None], len(worlds)), {}
        boxes = np.zeros((len(setup.bodies), 2, 3))
        for body in np.unique(pairs).tolist():
            places[body] = run.trace(body, worlds, moments)
            boxes[body] = _box_round(places[body], shapes.radii[body] + shapes.skins[body])
            yield 0.0
        may_meet = (boxes[pairs, 0] <= boxes[pairs[:, ::-1], 1]).all(axis=(1, 2))
        for a, b in pairs[may_meet].tolist():
            apart = places[a] - places[b]
            slack = 0.6 * norm(np.gradient(apart, axis=0)) + shapes.skins[[a, b]].max()
            there = (times >= releases[[a, b]].max()) & (times <= ends[[a, b]].min())
            near = norm(apart) < shapes.radii[[a, b]].sum() + slack
            looks, which = (there[:, None] & near).nonzero()
            (own, spin), (other, other_spin) = (
                run.frames_at(each, worlds[which], times[looks]) for each in (a, b)
            )
            gaps = np.maximum(
                _beyond_faces(shapes, a, b, own, other, -apart[looks, which]),
                _beyond_faces(shapes, b, a, other, own, apart[looks, which]),
            )
            turning = _GLANCE * 0.6 * (spin * shapes.radii[a] + other_spin * shapes.radii[b])
            close = gaps < slack[looks, which] + turning
            np.minimum.at(joins, worlds[which[close]], times[looks[close]] - _GLANCE)
            yield 0.0
    return joins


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
    normals = shapes.normals[own]
    heights = undone(frames, offsets) @ normals.T - shapes.offsets[own]
    if shapes.is_sphere[other]:
        return heights.max(axis=1, initial=-np.inf) - shapes.radii[other]
    corners = normals @ frames.transpose(0, 2, 1) @ other_frames @ shapes.vertices[other].T
    return (heights + corners.min(axis=2)).max(axis=1, initial=-np.inf)
