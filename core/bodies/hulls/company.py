"""Hulls in company. They are simulated apart, and together only in worlds where that makes them meet.

So a die that touches no other moves exactly as it does alone, which lets dice be solved apart.
"""

from itertools import combinations

import numpy as np

from ...variations import Worlds
from ...vectors import Floats, norm
from ...work import Work
from ..luck import Luck
from ..run import Run
from ..setup import BodySetup
from .state import Shapes, undone
from .stepper import HullStepper

_GLANCE = 0.004  # seconds between looks for a meeting
_MOST_LOOKS = 400_000  # at once


def run_hulls(
    setup: BodySetup, worlds: Worlds, apart: Work[Run], patience: int | None
) -> Work[Run]:
    """`apart` runs the worlds with no hull meeting any other body."""
    run = yield from apart
    joins = yield from _first_meetings(run)
    met = np.flatnonzero(np.isfinite(joins))
    if not len(met):
        return run
    if any(body.hull is None for body in setup.bodies):
        joins[:] = -np.inf  # spheres take other steps here, and may meet each other sooner
    together = yield from HullStepper(Luck(setup, worlds[met]), joins[met]).run(patience)
    return run.replaced(met, together)


def _first_meetings(run: Run) -> Work[Floats]:
    """(worlds,) times just before a hull first comes against another body; infinite if none does."""
    setup, shapes, joins = run.setup, Shapes(run.setup), np.full(len(run), np.inf)
    pairs = [
        (a, b)
        for a, b in combinations(range(len(setup.bodies)), 2)
        if setup.meets[a, b] and not shapes.is_sphere[[a, b]].all()
    ]
    first = float(run.pieces.times.min())
    times = np.arange(first, min(run.rest_times.max(), setup.end) + 2 * _GLANCE, _GLANCE)
    ends = [setup.end_of(body) for body in setup.bodies]
    for worlds in (
        np.array_split(np.arange(len(run)), 1 + len(run) * len(times) // _MOST_LOOKS)
        if pairs
        else ()
    ):
        moments = np.tile(times[:, None], len(worlds))
        places = {body: run.trace(body, worlds, moments) for body in np.unique(pairs).tolist()}
        for a, b in pairs:
            apart = places[a] - places[b]
            slack = 0.6 * norm(np.gradient(apart, axis=0)) + shapes.skins[[a, b]].max()
            there = (times >= setup.column("release")[[a, b]].max()) & (
                times <= min(ends[a], ends[b])
            )
            looks, which = (
                there[:, None] & (norm(apart) < shapes.radii[[a, b]].sum() + slack)
            ).nonzero()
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


def _beyond_faces(
    shapes: Shapes,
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
