"""How points on the set move with it, for whatever bounces off a collider or rides on one."""

import numpy as np

from ..maths import rotations
from ..maths.vectors import Floats, Ints, cross, dot, norm, unit
from ..model.motion import Poses
from .deforming.features import DeformingFeatures
from .scenery import Scenery
from .sweep import MOVING_STEP, STAGES, along, parabola_through

_CHECKS = np.linspace(0, 1, 9)[:, None]  # of a span, at which its parabola is checked
_LONG_SPANS = (32 * MOVING_STEP, 12 * MOVING_STEP, 4 * MOVING_STEP)


def surface_paths(
    scenery: Scenery, triangles: Ints, points: Floats, times: Floats, over: Floats | None = None
) -> Floats:
    """Returns (count, 3, 3) position, velocity and acceleration of points on triangles.

    Each is fitted `over` some seconds, or else over an instant.
    """
    paths = np.stack([points, 0 * points, 0 * points], axis=1)
    colliders = scenery.collider_of[triangles]
    for index in np.unique(colliders[scenery.moving[colliders]]):
        rows, motion = colliders == index, scenery.colliders[index].motion
        assert motion is not None
        spans = np.full(rows.sum(), MOVING_STEP / 4) if over is None else over[rows]
        poses = motion.sample(times[rows] + STAGES * spans)
        local = poses.to_local(points[rows])[0]
        if scenery.colliders[index].deformation:
            starts = times[rows]
            shifts = _bending(scenery, index, triangles[rows], local, starts, starts + spans)
            local = local + STAGES[..., None] * shifts
        paths[rows] = parabola_through(poses.to_world(local), spans)
    return paths


def riding(
    scenery: Scenery, triangles: Ints, points: Floats, starts: Floats, ends: Floats
) -> Poses:
    """Returns where points that are fixed to triangles get to between times, and how they turn."""
    found = Poses(points.copy(), np.tile(rotations.IDENTITY, (len(points), 1)))
    colliders = scenery.collider_of[triangles]
    for index in np.unique(colliders[scenery.moving[colliders]]):
        rows, motion = colliders == index, scenery.colliders[index].motion
        assert motion is not None
        own, times = triangles[rows], (starts[rows], ends[rows])
        then, now = map(motion.sample, times)
        local, turns = then.to_local(points[rows]), rotations.inverse(then.orientations)
        if scenery.colliders[index].deformation:
            features, faces = scenery.part_of(index).features, scenery.local_triangle_of[own]
            first, last = (features.posed_faces(faces, each)[0].normals for each in times)
            tilts = unit(np.column_stack([1 + 1e-9 + dot(first, last), cross(first, last)]))
            local = local + _bending(scenery, index, own, local, *times)
            turns = rotations.multiply(tilts, turns)
        found.positions[rows] = now.to_world(local)
        found.orientations[rows] = rotations.multiply(now.orientations, turns)
    return found


def _bending(
    scenery: Scenery, collider: int, triangles: Ints, points: Floats, starts: Floats, ends: Floats
) -> Floats:
    """Returns how far points on one collider's triangles move within its frame, between times."""
    features = scenery.part_of(collider).features
    assert isinstance(features, DeformingFeatures)
    return features.face_shifts(scenery.local_triangle_of[triangles], points, starts, ends)


def steady_paths(
    scenery: Scenery, triangles: Ints, points: Floats, times: Floats, slack: Floats
) -> tuple[Floats, Floats]:
    """As `surface_paths`, with the seconds for which each is good to within some metres.

    That is long for a collider that glides without turning, so what rides on it takes few steps.
    """
    paths, spans = (
        surface_paths(scenery, triangles, points, times),
        np.full(len(times), MOVING_STEP),
    )
    colliders = scenery.collider_of[triangles]
    for index in np.unique(colliders[scenery.moving[colliders]]):
        rows, motion = np.flatnonzero(colliders == index), scenery.colliders[index].motion
        assert motion is not None
        for span in () if scenery.colliders[index].deformation else _LONG_SPANS:
            poses = motion.sample(times[rows] + _CHECKS * span)
            moves, own = poses.positions - poses.positions[0], np.full(len(rows), span)
            fitted = parabola_through(moves[:: len(_CHECKS) // 2], own)
            errors = norm(moves - [along(fitted, share * own) for share in _CHECKS])
            turns = norm(poses.orientations - poses.orientations[0])
            holds = ((errors < slack[rows]) & (turns < 1e-6)).all(axis=0)
            paths[rows[holds], 1:], spans[rows[holds]] = fitted[holds, 1:], span
            if not len(rows := rows[~holds]):
                break
    return paths, spans
