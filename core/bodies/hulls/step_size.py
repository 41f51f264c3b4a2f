"""How long a step can be without anything being missed."""

import numpy as np

from ...geometry.features import Edges, Faces
from ...geometry.sweep import closing_time, travel_time
from ...maths.vectors import Floats, Ints, cross, dot, norm
from . import narrow_phase
from .contact_solver import HOVER, ContactConstraints
from .narrow_phase import SET
from .state import PaddedShapes, RigidStates


def until_next_touch(
    shapes: PaddedShapes,
    rigids: RigidStates,
    velocities: Floats,
    pulls: Floats,
    touches: ContactConstraints,
    mutual: bool,
) -> Floats:
    """By a parabola for each contact, which is good for one turn's worth of a step."""
    bodies, spins = rigids.bodies[touches.rows], velocities[touches.rows, 3:]
    parting = dot(touches.relative(velocities, mutual), touches.normals)
    swing = cross(spins, cross(spins, touches.arms)) * ~shapes.is_sphere[bodies, None]
    pull = pulls.take(touches.rows, 0) + swing
    if mutual:
        pull -= pulls.take(touches.others, 0) * (touches.others != SET)[:, None]
    skins = shapes.skins[bodies]
    room = np.maximum(touches.gaps - HOVER * skins, 0.5 * skins)
    times = closing_time(room, parting, dot(pull, touches.normals))
    return _least_for(touches.rows, times, len(rigids))


def time_clear(
    shapes: PaddedShapes,
    gravity: Floats,
    rigids: RigidStates,
    velocities: Floats,
    faces: Faces,
    edges: Edges,
    speeds: Floats,
    drift: Floats,
    pairs: Ints | None,
) -> tuple[Floats, Floats]:
    """For how long the sphere round each body surely touches nothing; and for how long it may go
    on before it looks again for edges, whose contacts come and go."""
    radii, count, rows = shapes.radii[rigids.bodies], len(rigids), faces.owners
    heights = dot(rigids.positions.take(rows, 0) - faces.vectors[:, 0], faces.vectors[:, 1])
    normals = faces.vectors[:, 1] * np.copysign(1.0, heights)[:, None]
    gaps = np.abs(heights) - radii[rows]
    closing = dot(velocities[rows, :3], normals) - drift[rows]
    clear = _least_for(
        rows, np.where(gaps > 0, closing_time(gaps, closing, normals @ gravity), 0.0), count
    )
    rows, gaps, closing = edges.owners, np.zeros(0), speeds[edges.owners]
    if len(rows):
        gaps = narrow_phase.distances_to_edges(rigids.positions[rows], edges.vectors) - radii[rows]
    if pairs is not None and len(pairs):
        apart = norm(np.subtract(*rigids.positions[pairs.T])) - radii[pairs].sum(axis=1)
        rows, gaps = np.append(rows, pairs[:, 0]), np.append(gaps, apart)
        closing = np.append(closing, norm(np.subtract(*velocities[pairs.T, :3])))
    if not len(rows):
        return clear, np.full(count, np.inf)
    free, glance = (
        travel_time(np.maximum(gaps, least), closing, float(norm(gravity)))
        for least in (0.0, 0.15 * radii[rows])
    )
    return np.minimum(clear, _least_for(rows, free, count)), _least_for(rows, glance, count)


def _least_for(rows: Ints, values: Floats, count: int) -> Floats:
    least = np.full(count, np.inf)
    order = np.argsort(-values)
    least[rows[order]] = values[order]
    return least
