"""How long a step can be without anything being missed. Times are (rigids,) seconds."""

import numpy as np

from ...geometry.features import Faces
from ...geometry.scenery import Scenery
from ...geometry.surface_motion import surface_paths
from ...geometry.sweep import MOVING_STEP, closing_time, travel_time
from ...maths.vectors import Floats, cross, dot, norm
from .broad_phase import CLOSE, Neighbours
from .constraints import ContactConstraints
from .narrow_phase import SET, Contacts
from .state import DEEPEST, HOVER, PaddedShapes, RigidStates, applied, least_for, undone

FREE_TURN = 0.3  # radians that a body which tumbles in the open turns in one step
_MOST_TURN = 0.8
_CURVE_ERROR = 0.45  # skins by which a corner's arc may leave its parabola
_CRUSHED = 1.2 * DEEPEST
_GLANCE = 0.15  # radii that a hull goes near an edge or a body, before it looks again
_GRAZE = 6.0  # skins that a pair could close by, at the very most, beyond their separation


def turning_time(shapes: PaddedShapes, rigids: RigidStates, spins: Floats) -> Floats:
    """A corner at r from the axis leaves its parabola by r a^3 / 6, in a turn of a."""
    bodies, squares = rigids.bodies, dot(spins, spins) + 1e-18
    reaches = shapes.radii[bodies]
    if len(rows := shapes.tumbles[bodies].nonzero()[0]):
        own = undone(rigids.frames[rows], spins[rows])
        moments = dot(own, applied(shapes.inertias[bodies[rows]], own)) / squares[rows]
        gyration = np.sqrt(moments / shapes.masses[bodies[rows]]) + 1e-12
        reaches[rows] = np.minimum(reaches[rows], 2.2 * gyration)
    turns = np.minimum(np.cbrt(6 * _CURVE_ERROR * shapes.skins[bodies] / reaches), _MOST_TURN)
    return np.where(shapes.is_sphere[bodies], np.inf, turns / np.sqrt(squares))


def further_sinking(gaps: Floats) -> Floats:
    """Returns the skins that any step may sink, at gaps in skins.

    It grows for a body that is crushed, so that the run ends and the audit can name it.
    """
    return np.maximum(0.5 * (_CRUSHED - gaps), 0.01)


def until_next_touch(
    shapes: PaddedShapes, rigids: RigidStates, velocities: Floats, pulls: Floats,
    touches: ContactConstraints,
) -> Floats:  # fmt: skip
    """By a parabola for each contact, which is good for one `turning_time`."""
    spins = velocities[:, 3:] * ~shapes.is_sphere[rigids.bodies, None]
    own = spins.take(touches.rows, 0)
    pull = pulls.take(touches.rows, 0) + cross(own, cross(own, touches.arms)) - touches.carry_pulls
    if len(mutual := (touches.others != SET).nonzero()[0]):
        others = touches.others[mutual]
        swing = cross(spins[others], cross(spins[others], touches.other_arms[mutual]))
        pull[mutual] -= pulls[others] + swing
    gaps = touches.gaps / touches.skins
    # One that is at work already may use up a part of what is left.
    room = np.maximum(gaps - HOVER, 0.4 * (np.minimum(gaps, 1.0) - 0.8 * DEEPEST))
    room = np.maximum(room, further_sinking(gaps))
    parting = dot(touches.relative(velocities), touches.normals)
    times = closing_time(room * touches.skins, parting, dot(pull, touches.normals))
    return least_for(touches.rows, times, len(rigids))


def time_clear_of_faces(
    shapes: PaddedShapes, rigids: RigidStates, velocities: Floats, pulls: Floats, drift: Floats,
    faces: Faces,
) -> Floats:  # fmt: skip
    """For how long the sphere round each body surely touches none."""
    rows = faces.owners
    heights = dot(rigids.positions.take(rows, 0) - faces.vectors[:, 0], faces.vectors[:, 1])
    normals = faces.vectors[:, 1] * np.copysign(1.0, heights)[:, None]
    gaps = np.abs(heights) - shapes.radii[rigids.bodies[rows]]
    closing = dot(velocities[rows, :3], normals) - drift[rows]
    times = closing_time(gaps, closing, dot(normals, pulls.take(rows, 0)))
    return least_for(rows, np.where(gaps > 0, times, 0.0), len(rigids))


def time_clear_of_neighbours(
    shapes: PaddedShapes, rigids: RigidStates, velocities: Floats, pulls: Floats, drift: Floats,
    near: Neighbours,
) -> tuple[Floats, Floats]:  # fmt: skip
    """The same for edges and bodies; and for how long it may go on before it looks again."""
    rows, mutual, count = near.rows, near.others != SET, len(rigids)
    others = np.where(mutual, near.others, rows)
    speeds = norm(velocities[rows, :3] - mutual[:, None] * velocities[others, :3])
    speeds += drift[rows] * ~mutual
    pull = norm(pulls[rows] - mutual[:, None] * pulls[others])
    bodies = rigids.bodies[[rows, others]]
    radii = (shapes.radii[bodies] * ~shapes.is_sphere[bodies]).max(axis=0)
    ahead = np.maximum(near.gaps - (CLOSE - _GLANCE) * radii, _GLANCE * radii)
    glances = np.where(radii > 0, travel_time(ahead, speeds, pull), np.inf)
    clear = travel_time(np.maximum(near.gaps, 0.0), speeds, pull)
    return least_for(rows, clear, count), least_for(rows, glances, count)


def time_to_close(
    shapes: PaddedShapes, rigids: RigidStates, velocities: Floats, pulls: Floats, drift: Floats,
    separations: Contacts,
) -> tuple[Floats, Floats]:  # fmt: skip
    """For how long each pair surely sinks too little to matter; and too little to pass through.

    Features that do not line up yet have no contact, so this goes by the fastest corner.
    """
    rows, axes, mutual = separations.rows, separations.normals, separations.others != SET
    others, count = np.where(mutual, separations.others, rows), len(rigids)
    bodies = rigids.bodies[[rows, others]]
    swings = norm(cross(velocities[[rows, others], 3:], axes)) * shapes.radii[bodies]
    swings *= ~shapes.is_sphere[bodies]
    closing = dot(mutual[:, None] * velocities[others, :3] - velocities[rows, :3], axes)
    closing += swings[0] + np.where(mutual, swings[1], drift[rows])
    pull = np.maximum(dot(mutual[:, None] * pulls[others] - pulls[rows], axes), 0.0)
    skins, inner = shapes.skins[bodies].min(axis=0), shapes.inner_radii[bodies]
    passing = np.maximum(np.minimum(inner[0] + mutual * inner[1], _GRAZE * skins), skins)
    rooms = np.maximum(separations.gaps - DEEPEST * skins, 0.0), separations.gaps.clip(0) + passing
    sure, most = (travel_time(each, np.maximum(closing, 0.0), pull) for each in rooms)
    return least_for(rows, sure, count), least_for(rows, most, count)


def time_before_jolt(
    scenery: Scenery, shapes: PaddedShapes, rigids: RigidStates, touches: ContactConstraints
) -> Floats:
    """A keyed collider can start at once, and must not then get past a body's centre in one step.

    It is infinite for a body that is near none.
    """
    which = (touches.others == SET).nonzero()[0]
    ends = scenery.moves_until[scenery.collider_of[touches.triangles[which]]]
    some = touches[which[rigids.times[touches.rows[which]] < ends]]
    later = surface_paths(
        scenery, some.triangles, some.points, rigids.times[some.rows] + MOVING_STEP
    )
    jolts = np.maximum(dot(later[:, 1] - some.carries, some.normals), 1e-9)
    rooms = some.gaps.clip(0) + 0.5 * shapes.inner_radii[rigids.bodies[some.rows]]
    return least_for(some.rows, np.minimum(rooms / jolts, MOVING_STEP), len(rigids))
