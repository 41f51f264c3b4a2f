"""Plans the next stretch of spheres that touch the set."""

import numpy as np

from ...geometry.features import Proximity
from ...geometry.scenery import MOVING_STEP
from ...geometry.sweep import pivot_length, skin, travel_time
from ...maths.vectors import Bools, Floats, Ints, cross, dot, floats, norm, reject, unit
from ..setup import BodySetup
from .rolling import SupportedSpheres, roll
from .state import SphereStates, StepPlans
from .support import find_supports, split_between

_UNLOADED = 1e-6  # m/s^2


def plan_on_ground(
    setup: BodySetup, spheres: SphereStates, plans: StepPlans, ignored: Bools | None
) -> None:
    """Seat each sphere on its support and fill in its plan, or find that it is in the air."""
    scenery, gravity = setup.scenery, floats(setup.gravity)
    close, support_triangles = _slow_touches(setup, spheres, ignored)
    spheres.grounded[:] = False
    if not len(close.owners):
        return
    # Its last acceleration counts too, since spin can drive it against a wall.
    driven = reject(spheres.paths[:, 2], setup.up)
    urges = spheres.paths[:, 1] + spheres.instants[:, None] * (gravity + driven)
    if support_triangles is not None:
        frames = np.zeros_like(spheres.paths)
        farthest_first = np.argsort(-close.distances)
        frames[close.owners[farthest_first]] = support_triangles[farthest_first]
        urges -= frames[:, 1] + spheres.instants[:, None] * frames[:, 2]
    holds = find_supports(close, urges)
    rows = (holds.first >= 0).nonzero()[0]
    if not len(rows):
        return
    first, second, cornered = holds.first[rows], holds.second[rows], holds.cornered[rows]
    frame = np.zeros((len(rows), 3, 3)) if support_triangles is None else support_triangles[first]
    radii, spins = spheres.radii[rows], spheres.spins.take(rows, 0)
    arrival = spheres.paths[rows, 1] - frame[:, 1]
    weight = gravity - frame[:, 2]

    normals = close.normals.take(first, 0)
    supports = np.zeros((len(rows), 2, 3))
    supports[:, 0] = normals
    shifts = (radii - close.distances[first])[:, None] * normals
    velocities = reject(arrival, normals)
    loads = -dot(weight, normals)
    levers = radii.copy()
    triangles, curved = close.triangles[first], close.on_edge[first]

    grooved = (second >= 0).nonzero()[0]
    if len(grooved):
        pair = np.stack([first[grooved], second[grooved]])
        walls = close.normals[pair]
        groove = unit(cross(*walls))
        depths = split_between(*walls, *(radii[grooved] - close.distances[pair]))
        limit = 2 * skin(radii[grooved])
        depths = depths * limit / np.maximum(norm(_blend(depths, walls)), limit)
        shifts[grooved] = _blend(depths, walls)
        shares = np.maximum(split_between(*walls, *-dot(weight[grooved], walls)), 0.0)
        reaction = _blend(shares, walls)
        normals[grooved], loads[grooved] = unit(reaction), shares.sum(axis=0)
        levers[grooved] *= (norm(reaction) + 1e-12) / (loads[grooved] + 1e-12)
        velocities[grooved] = dot(arrival[grooved], groove)[:, None] * groove
        axle = cross(normals[grooved], groove)
        spins[grooved] = dot(spins[grooved], axle)[:, None] * axle
        supports[grooved] = (walls * (shares > _UNLOADED)[..., None]).transpose(1, 0, 2)
        swapped = grooved[shares[1] > shares[0]]
        supports[swapped] = supports[swapped, ::-1]
        triangles[swapped] = close.triangles[second[swapped]]
        curved[grooved] |= close.on_edge[pair[1]]

    pulls = reject(weight, normals)
    if cornered.any():
        velocities[cornered] = spins[cornered] = pulls[cornered] = 0.0
        loads[cornered] = 1.0
    # Seating it on one thing must not press it into another.
    pressing = holds.crowded[rows] & (dot(shifts, close.normals.take(first, 0)) < 0)
    spheres.paths[rows, 0] += shifts * ~pressing[:, None]
    spheres.paths[rows, 1] = velocities + frame[:, 1]

    inertias = spheres.inertia_factors[rows] * (radii / levers) ** 2
    rollers = SupportedSpheres(
        normals,
        velocities,
        spins,
        pulls,
        np.maximum(loads, 0.0),
        levers,
        inertias,
        spheres.instants[rows],
    )
    materials, _ = setup.materials.on_set(
        spheres.bodies[rows], triangles, spheres.paths[rows, 0], spheres.times[rows]
    )
    stretch = roll(rollers, materials)
    durations = stretch.durations
    if setup.materials.friction_varies:
        sliding = norm(velocities - levers[:, None] * cross(spins, normals)) > 1e-3
        stride = travel_time(2 * radii, norm(velocities), norm(stretch.accelerations))
        durations = np.where(sliding, np.minimum(durations, stride), durations)
    if curved.any():
        straight = travel_time(pivot_length(radii), norm(velocities), norm(stretch.accelerations))
        durations = np.where(curved, np.minimum(durations, straight), durations)
    if cornered.any():
        # It may have been its own speed that cornered it: look again from a standstill.
        durations[cornered & (norm(arrival) > 1e-9)] = 0.0
    if support_triangles is not None:
        riding = spheres.times[rows] < scenery.moves_until[scenery.collider_of[triangles]]
        durations = np.where(riding, np.minimum(durations, MOVING_STEP), durations)

    borne: Ints | slice = (
        slice(None) if loads.min() > _UNLOADED else (loads > _UNLOADED).nonzero()[0]
    )
    rows = rows[borne]
    spheres.grounded[rows] = True
    spheres.paths[rows, 1] = (stretch.velocities + frame[:, 1])[borne]
    spheres.paths[rows, 2] = (stretch.accelerations + frame[:, 2])[borne]
    spheres.spins[rows] = stretch.spins[borne]
    plans.durations[rows] = np.minimum(plans.durations[rows], durations[borne])
    plans.twists[rows], plans.supports[rows] = stretch.twists[borne], supports[borne]
    plans.support_triangles[rows] = triangles[borne]


def _blend(weights: Floats, normals: Floats) -> Floats:
    return (weights[..., None] * normals).sum(axis=0)


def _slow_touches(
    setup: BodySetup, spheres: SphereStates, ignored: Bools | None
) -> tuple[Proximity, Floats | None]:
    """What is within the skin and not about to be struck; and its paths, if anything moves."""
    scenery = setup.scenery
    close = scenery.near(
        spheres.paths[:, 0], spheres.radii + skin(spheres.radii), spheres.times, ignored
    )
    velocities, support_triangles = spheres.paths[close.owners, 1], None
    if scenery.moves:
        points = spheres.paths[close.owners, 0] - close.distances[:, None] * close.normals
        support_triangles = scenery.surface_paths(
            close.triangles, points, spheres.times[close.owners]
        )
        velocities -= support_triangles[:, 1]
    slow = dot(velocities, close.normals) > -1.01 * spheres.settling_speeds[close.owners]
    if slow.all():
        return close, support_triangles
    return close[slow.nonzero()[0]], None if support_triangles is None else support_triangles[slow]
