"""Plans the next stretch of spheres that touch the set."""

import numpy as np

from ...geometry.features import Proximity
from ...geometry.surface_motion import steady_paths, surface_paths
from ...geometry.sweep import MOVING_STEP, pivot_length, skin, travel_time
from ...maths.vectors import Bools, Floats, Ints, cross, dot, floats, norm, reject, unit
from ..setup import BodySetup
from .rolling import SupportedSpheres, roll
from .state import SphereStates, StepPlans
from .support import Supports, find_supports, split_between

_UNLOADED = 1e-6  # m/s^2
_FIT = 0.02  # skins by which a moving support may leave the parabola that stands for it
_CREEP = 0.01  # settling speeds
_SLIDING = 1e-3  # m/s of slip, from which a change of friction matters


def plan_on_ground(
    setup: BodySetup, spheres: SphereStates, plans: StepPlans, ignored: Bools | None, blown: Floats
) -> None:
    """Seats each sphere on its support and fills in its plan, or finds that it is in the air.

    `blown` is what force fields add to the gravity of each.
    """
    scenery, gravity = setup.scenery, floats(setup.gravity) + blown
    close, set_paths = _slow_touches(setup, spheres, ignored)
    spheres.grounded[:] = False
    if not len(close):
        return
    holds = find_supports(close, _trends(setup, spheres, close, set_paths, gravity))
    rows = (holds.first >= 0).nonzero()[0]
    if not len(rows):
        return
    holds, radii = holds[rows], spheres.radii[rows]
    frame, spans = np.zeros((len(rows), 3, 3)), np.full(len(rows), MOVING_STEP)
    if set_paths is not None:
        frame, spans = steady_paths(
            scenery, close.triangles[holds.first], set_paths[holds.first, 0], spheres.times[rows],
            _FIT * skin(radii),
        )  # fmt: skip
    arrival, weight = spheres.paths[rows, 1] - frame[:, 1], gravity[rows] - frame[:, 2]
    # What is left of the last fit's error is no motion of its own.
    arrival[(spans > MOVING_STEP) & (norm(arrival) < _CREEP * spheres.settling_speeds[rows])] = 0.0
    seats = _Seats(close, holds, radii, arrival, spheres.spins.take(rows, 0), weight)
    spheres.paths[rows, 0] += seats.shifts
    spheres.paths[rows, 1] = seats.velocities + frame[:, 1]

    inertias = spheres.inertia_factors[rows] * (radii / seats.levers) ** 2
    supported = SupportedSpheres(
        seats.normals, seats.velocities, seats.spins, seats.pulls,
        np.maximum(seats.loads, 0.0), seats.levers, inertias, spheres.instants[rows],
    )  # fmt: skip
    places, times = spheres.paths[rows, 0], spheres.times[rows]
    materials, _ = setup.materials.on_set(spheres.bodies[rows], seats.triangles, places, times)
    phase = roll(supported, materials)
    durations = phase.durations
    if setup.materials.friction_varies or seats.curved.any():
        lengths = np.where(seats.curved, pivot_length(radii), 2 * radii)
        slip = seats.velocities - seats.levers[:, None] * cross(seats.spins, seats.normals)
        short = seats.curved | (setup.materials.friction_varies & (norm(slip) > _SLIDING))
        strides = travel_time(lengths, norm(seats.velocities), norm(phase.accelerations))
        durations = np.where(short, np.minimum(durations, strides), durations)
    if holds.cornered.any():
        # It may have been its own speed that cornered it: look again from a standstill.
        durations[holds.cornered & (norm(arrival) > 1e-9)] = 0.0
    if set_paths is not None:
        riding = times < scenery.moves_until[scenery.collider_of[seats.triangles]]
        durations = np.where(riding, np.minimum(durations, spans), durations)

    borne = slice(None) if seats.loads.min() > _UNLOADED else seats.loads > _UNLOADED
    rows = rows[borne]
    spheres.grounded[rows], spheres.spins[rows] = True, phase.spins[borne]
    spheres.paths[rows, 1] = (phase.velocities + frame[:, 1])[borne]
    spheres.paths[rows, 2] = (phase.accelerations + frame[:, 2])[borne]
    plans.durations[rows] = np.minimum(plans.durations[rows], durations[borne])
    plans.twists[rows], plans.supports[rows] = phase.twists[borne], seats.supports[borne]
    plans.support_triangles[rows] = seats.triangles[borne]


class _Seats:
    """Spheres put on a plane, in a groove or in a corner. The fields are as in `SupportedSpheres`."""

    def __init__(
        self, close: Proximity, holds: Supports, radii: Floats,
        arrival: Floats, spins: Floats, weight: Floats,
    ) -> None:  # fmt: skip
        first = close[holds.first]
        self.normals, self.spins, self.levers = first.normals.copy(), spins, radii.copy()
        self.triangles, self.curved = first.triangles, first.on_edge
        self.supports = np.stack([self.normals, np.zeros_like(self.normals)], axis=1)
        self.shifts = (radii - first.distances)[:, None] * self.normals
        self.velocities, self.loads = reject(arrival, self.normals), -dot(weight, self.normals)
        if len(rows := (holds.second >= 0).nonzero()[0]):
            pair = np.stack([holds.first[rows], holds.second[rows]])
            self._into_grooves(rows, close[pair], arrival[rows], weight[rows])
        self.pulls = reject(weight, self.normals)
        if (cornered := holds.cornered).any():
            self.velocities[cornered] = self.spins[cornered] = self.pulls[cornered] = 0.0
            self.loads[cornered] = 1.0
        # Seating it on one thing must not press it into another.
        self.shifts *= ~(holds.crowded & (dot(self.shifts, first.normals) < 0))[:, None]

    def _into_grooves(self, rows: Ints, pair: Proximity, arrival: Floats, weight: Floats) -> None:
        """Two walls share the weight. It rolls about the line through both contacts, which is
        nearer than its radius by the ratio of their joint reaction to the sum of their loads."""
        walls, radii = pair.normals, self.levers[rows]
        groove, limit = unit(cross(*walls)), 2 * skin(radii)
        depths = split_between(*walls, *(radii - pair.distances))
        depths = depths * limit / np.maximum(norm(_blend(depths, walls)), limit)
        self.shifts[rows] = _blend(depths, walls)
        shares = np.maximum(split_between(*walls, *-dot(weight, walls)), 0.0)
        reaction = _blend(shares, walls)
        self.normals[rows], self.loads[rows] = unit(reaction), shares.sum(axis=0)
        self.levers[rows] *= (norm(reaction) + 1e-12) / (self.loads[rows] + 1e-12)
        self.velocities[rows] = dot(arrival, groove)[:, None] * groove
        axle = cross(self.normals[rows], groove)
        self.spins[rows] = dot(self.spins[rows], axle)[:, None] * axle
        self.supports[rows] = (walls * (shares > _UNLOADED)[..., None]).transpose(1, 0, 2)
        swapped = shares[1] > shares[0]
        self.supports[rows[swapped]] = self.supports[rows[swapped], ::-1]
        self.triangles[rows[swapped]] = pair.triangles[1, swapped]
        self.curved[rows] |= pair.on_edge[1]


def _trends(
    setup: BodySetup, spheres: SphereStates, close: Proximity, paths: Floats | None, gravity: Floats
) -> Floats:
    """Returns velocities an instant from now, relative to the nearest of some surfaces' paths."""
    # Its last acceleration counts too, since spin can drive it against a wall.
    pulls = gravity + reject(spheres.paths[:, 2], setup.up)
    trends = spheres.paths[:, 1] + spheres.instants[:, None] * pulls
    if paths is not None:
        frames, farthest_first = np.zeros_like(spheres.paths), np.argsort(-close.distances)
        frames[close.owners[farthest_first]] = paths[farthest_first]
        trends -= frames[:, 1] + spheres.instants[:, None] * frames[:, 2]
    return trends


def _blend(weights: Floats, normals: Floats) -> Floats:
    return (weights[..., None] * normals).sum(axis=0)


def _slow_touches(
    setup: BodySetup, spheres: SphereStates, ignored: Bools | None
) -> tuple[Proximity, Floats | None]:
    """Returns what is within the skin and not about to be struck, and its paths if anything moves."""
    scenery, places, paths = setup.scenery, spheres.paths[:, 0], None
    close = scenery.near(places, spheres.radii + skin(spheres.radii), spheres.times, ignored)
    velocities = spheres.paths[close.owners, 1]
    if scenery.moves:
        points = places[close.owners] - close.distances[:, None] * close.normals
        paths = surface_paths(scenery, close.triangles, points, spheres.times[close.owners])
        velocities -= paths[:, 1]
    slow = dot(velocities, close.normals) > -1.01 * spheres.settling_speeds[close.owners]
    if slow.all():
        return close, paths
    return close.where(slow), None if paths is None else paths[slow]
