"""When a sphere on a parabola first touches a mesh: exactly, at any speed."""

from dataclasses import dataclass

import numpy as np

from ..rows import Rows
from ..vectors import TINY, Floats, Ints, cross, dot, norm, unit
from .features import Features, offsets_from_edges

_STILL = 1e-9  # m/s and m/s^2 below which nothing approaches
_CONVERGED = 1e-7  # of the radius
_MOST_ITERATIONS = 40
_IN_PLANE = 1e-4  # of the radius
_NEARLY_LEVEL = 0.02  # of the radius
_SIDES = np.array([[1.0], [-1.0]])


@dataclass(frozen=True, eq=False)
class Arcs:
    """Spheres on parabolas. A ray is an arc with no radius and no acceleration."""

    paths: Floats  # (arcs, 3, 3): position, velocity and acceleration
    durations: Floats  # (arcs,)
    radii: Floats  # (arcs,)
    # (arcs, 1 or 2, 3) normals of the planes that each rolls on, or zeros
    supports: Floats | None = None

    def bounds(self) -> tuple[Floats, Floats]:
        start, velocity, acceleration = self.paths.transpose(1, 0, 2)
        span = self.durations[:, None]
        end = start + span * (velocity + 0.5 * span * acceleration)
        turning = np.minimum(np.maximum(-velocity / (acceleration + 1e-30), 0.0), span)
        extreme = start + turning * (velocity + 0.5 * turning * acceleration)
        margin = self.radii[:, None] * (1 + _NEARLY_LEVEL)
        low = np.minimum(np.minimum(start, end), extreme) - margin
        return low, np.maximum(np.maximum(start, end), extreme) + margin


@dataclass(frozen=True, eq=False)
class Touches:
    """A flat list of touches, not only each arc's first."""

    arcs: Ints
    times: Floats
    normals: Floats  # (touches, 3), towards the sphere; zero where it rolls off its plane instead
    faces: Ints


def along(paths: Floats, times: Floats) -> Floats:
    """Positions on (count, 3, 3) paths at (count,) times."""
    span = times[:, None]
    return paths[:, 0] + span * (paths[:, 1] + 0.5 * span * paths[:, 2])


def skin(radii: Floats) -> Floats:
    """The gap within which a sphere still counts as touching. Every other tolerance follows it."""
    return np.minimum(0.01 * radii, 0.0005)


def pivot_length(radii: Floats) -> Floats:
    """How far a sphere can go straight on past an edge, and still have it within its skin."""
    return np.sqrt(1.5 * radii * skin(radii))


def travel_time(lengths: Floats, speeds: Floats, pulls: Floats) -> Floats:
    """The least time in which a length can be covered."""
    return 2 * lengths / (speeds + np.sqrt(speeds * speeds + 2 * pulls * lengths) + 1e-12)


def closing_time(gap: Floats, speed: Floats, acceleration: Floats) -> Floats:
    """When gap + speed t + acceleration t^2 / 2 next falls through zero; infinite if never."""
    discriminant = speed * speed - 2 * acceleration * gap
    root = np.sqrt(np.maximum(discriminant, 0.0))
    approaching = speed < -_STILL
    # Two forms of one root, each free of cancellation on its own side.
    above = np.where(approaching, 2 * gap, speed + root)
    below = np.where(approaching, root - speed, -acceleration)
    closes = np.where(approaching, discriminant >= 0, acceleration < -_STILL)
    return np.maximum(np.divide(above, below, out=np.full(gap.shape, np.inf), where=closes), 0.0)


def touch_faces(features: Features, arcs: Arcs, owners: Ints, faces: Ints) -> Touches:
    paths = arcs.paths.take(owners, 0)
    paths[:, 0] -= features.anchors.take(faces, 0)
    normals = features.normals.take(faces, 0)
    radii = arcs.radii[owners]
    height, speed, acceleration = np.einsum("pij,pj->ip", paths, normals)[:, None] * _SIDES
    gap = height - radii
    times = closing_time(gap, speed, acceleration)
    # From deep inside a face's slab, only a sphere that climbs out of it can come down on it.
    outside = (gap >= -0.5 * radii) | ((speed > 0) & (speed * speed > 2 * acceleration * gap))
    possible = (times <= arcs.durations[owners]) & outside
    if arcs.supports is not None:
        parallel = np.abs(np.einsum("pij,pj->ip", arcs.supports.take(owners, 0), normals))
        possible &= (parallel.max(axis=0) < 1 - 1e-7) | (gap > _NEARLY_LEVEL * radii)
    sides, pairs = possible.nonzero()
    times = times[sides, pairs]
    within = features.covers(faces[pairs], along(paths.take(pairs, 0), times))
    pairs = pairs[within]
    normals = normals.take(pairs, 0) * _SIDES[sides[within]]
    return Touches(owners[pairs], times[within], normals, faces[pairs])


def touch_edges(
    features: Features, arcs: Arcs, owners: Ints, edges: Ints, limits: Floats
) -> list[Touches]:
    """Touches before (arcs,) limits, and the moments at which arcs roll off their planes."""
    paths = arcs.paths.take(owners, 0)
    paths[:, 0] -= features.edge_starts.take(edges, 0)
    pairs = _EdgePairs(
        owners, features.edge_faces[edges], paths, features.edge_directions.take(edges, 0),
        features.edge_lengths[edges], arcs.radii[owners], limits[owners],
    )  # fmt: skip
    found = []
    if arcs.supports is not None:
        for supports in arcs.supports.transpose(1, 0, 2):
            pairs, brinks = _split_off_brinks(pairs, supports.take(pairs.owners, 0))
            found += brinks
    return found + _advance_to_edges(pairs)


@dataclass(frozen=True, eq=False)
class _EdgePairs(Rows):
    owners: Ints
    faces: Ints
    paths: Floats  # from the edge's start
    directions: Floats
    lengths: Floats
    radii: Floats
    limits: Floats


def _split_off_brinks(pairs: _EdgePairs, supports: Floats) -> tuple[_EdgePairs, list[Touches]]:
    """An edge on or under the plane that a sphere rolls on cannot be hit, only rolled over."""
    start = pairs.radii - dot(pairs.paths[:, 0], supports)
    end = start + pairs.lengths * dot(pairs.directions, supports)
    above = np.maximum(start, end) > _IN_PLANE * pairs.radii
    level = (~above & (np.minimum(start, end) > -_NEARLY_LEVEL * pairs.radii)).nonzero()[0]
    obstacles = pairs[above.nonzero()[0]]
    if not len(level):
        return obstacles, []
    brinks = pairs[level]
    across = cross(brinks.directions, supports.take(level, 0))
    side, speed, acceleration = np.einsum("pij,pj->ip", brinks.paths, across)[:, None] * _SIDES
    times = closing_time(side, speed, acceleration)
    ahead = side > -_IN_PLANE * brinks.radii
    ahead |= (speed > 0) & (speed * speed > 2 * acceleration * side)
    sides, rows = ((times <= brinks.limits) & ahead).nonzero()
    times = times[sides, rows]
    reach = dot(along(brinks.paths.take(rows, 0), times), brinks.directions.take(rows, 0))
    within = (reach > -1e-6) & (reach < brinks.lengths[rows] + 1e-6)
    rows, times = rows[within], times[within]
    velocities, accelerations = brinks.paths[rows, 1], brinks.paths[rows, 2]
    speeds = norm(velocities + times[:, None] * accelerations)
    times = times + travel_time(pivot_length(brinks.radii[rows]), speeds, norm(accelerations))
    return obstacles, [
        Touches(brinks.owners[rows], times, np.zeros((len(rows), 3)), brinks.faces[rows])
    ]


def _advance_to_edges(pairs: _EdgePairs) -> list[Touches]:
    """Conservative advancement, which converges as Newton's method does.

    An edge lies wholly behind the plane through its nearest point, so the sphere can always go on
    until it reaches that plane.
    """
    found: list[Touches] = []
    times = np.zeros(len(pairs.owners))
    positions, velocities = pairs.paths[:, 0], pairs.paths[:, 1]
    for iteration in range(_MOST_ITERATIONS):
        if not len(times):
            break
        offsets = offsets_from_edges(positions, pairs.directions, pairs.lengths)
        distances = norm(offsets)
        normals = offsets / (distances + TINY)[:, None]
        gaps, speeds = distances - pairs.radii, dot(velocities, normals)
        steps = closing_time(np.maximum(gaps, 0.0), speeds, dot(pairs.paths[:, 2], normals))
        times = times + steps
        alive = times <= pairs.limits
        if not alive.any():
            break
        arrived = alive & (gaps < _CONVERGED * pairs.radii) & (steps < 1e-6)
        if iteration == _MOST_ITERATIONS - 1:
            arrived = alive & (gaps < _IN_PLANE * pairs.radii)
        if arrived.any():
            done = pairs[arrived.nonzero()[0]]
            offsets = offsets_from_edges(
                along(done.paths, times[arrived]), done.directions, done.lengths
            )
            found.append(Touches(done.owners, times[arrived], unit(offsets), done.faces))
            alive &= ~arrived
        rows = alive.nonzero()[0]
        pairs, times = pairs[rows], times[rows]
        positions = along(pairs.paths, times)
        velocities = pairs.paths[:, 1] + times[:, None] * pairs.paths[:, 2]
    return found
