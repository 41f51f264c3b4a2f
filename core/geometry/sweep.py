"""When a sphere on a parabola first touches a mesh: exactly, at any speed.

Inside this module, arrays of pairs have the pair as their last axis, which numpy is several times
faster at. Everything that enters or leaves has the usual order.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths.vectors import TINY, Floats, Ints, cross, norm, unit
from .features import Features

_STILL = 1e-9  # m/s and m/s^2 below which nothing approaches
_CONVERGED = 1e-6  # of the radius
_MOST_ITERATIONS = 40
_IN_PLANE = 1e-4  # of the radius
_NEARLY_LEVEL = 0.02  # of the radius
_SIDES = np.array([[1.0], [-1.0]])
MOVING_STEP = 1 / 120  # seconds for which a path, seen from a moving collider, is a parabola
STAGES = np.array([[0.0], [0.5], [1.0]])  # of a span, through which a parabola is fitted


@dataclass(frozen=True, eq=False)
class Arcs:
    """Spheres on parabolas. A ray is an arc with no radius and no acceleration."""

    paths: Floats  # (arcs, 3, 3): position, velocity and acceleration
    durations: Floats  # (arcs,)
    radii: Floats  # (arcs,)
    # (arcs, 1 or 2, 3) normals of the planes that each rolls on, or zeros
    supports: Floats | None = None

    @cached_property
    def columns(self) -> Floats:
        """(11, arcs): the path, the duration and the radius."""
        columns = np.empty((11, len(self.radii)))
        columns[:9] = self.paths.reshape(-1, 9).T
        columns[9] = self.durations
        columns[10] = self.radii
        return columns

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
class SweepContacts:
    """A flat list of touches, not only each arc's first."""

    arcs: Ints
    times: Floats
    normals: Floats  # (touches, 3), towards the sphere; zero where it rolls off its plane instead
    faces: Ints


def parabola_through(points: Floats, spans: Floats) -> Floats:
    """Returns (count, 3, 3) paths through points at the start, middle and end of each span."""
    start, middle, end = points
    spans = np.maximum(spans, 1e-6)[:, None]
    velocity = (4 * middle - 3 * start - end) / spans
    return np.stack([start, velocity, 4 * (start + end - 2 * middle) / spans**2], axis=1)


def along(paths: Floats, times: Floats) -> Floats:
    """Returns the positions on (count, 3, 3) paths at (count,) times."""
    powers = np.empty((3, len(times)))
    powers[0], powers[1], powers[2] = 1.0, times, 0.5 * times * times
    return np.einsum("ip,pij->pj", powers, paths)


def advanced(paths: Floats, times: Floats) -> Floats:
    """Moves (count, 3, 3) paths on by some times, in place, and returns them."""
    paths[:, 0] = along(paths, times)
    paths[:, 1] += times[:, None] * paths[:, 2]
    return paths


def skin(radii: Floats) -> Floats:
    """The gap within which a sphere still counts as touching. Every other tolerance follows it."""
    return np.minimum(0.01 * radii, 0.0005)


def pivot_length(radii: Floats) -> Floats:
    """Returns how far a sphere can go straight past an edge, and keep it within its skin."""
    return np.sqrt(1.5 * radii * skin(radii))


def travel_time(lengths: Floats, speeds: Floats, pulls: Floats | float) -> Floats:
    """Returns the least time in which a length can be covered."""
    return 2 * lengths / (speeds + np.sqrt(speeds * speeds + 2 * pulls * lengths) + 1e-12)


def closing_time(gap: Floats, speed: Floats, acceleration: Floats) -> Floats:
    """Returns when gap + speed t + acceleration t^2 / 2 next falls through zero, or infinity."""
    discriminant = speed * speed - 2 * acceleration * gap
    root = np.sqrt(np.maximum(discriminant, 0.0))
    approaching = speed < -_STILL
    # Two forms of one root, each free of cancellation on its own side.
    above = np.where(approaching, 2 * gap, speed + root)
    below = np.where(approaching, root - speed, -acceleration)
    closes = np.where(approaching, discriminant >= 0, acceleration < -_STILL)
    return np.maximum(np.divide(above, below, out=np.full(gap.shape, np.inf), where=closes), 0.0)


def touch_faces(features: Features, arcs: Arcs, owners: Ints, faces: Ints) -> SweepContacts:
    columns, face = arcs.columns.take(owners, 1), features.face_columns.take(faces, 1)
    paths, durations, radii = columns[:9].reshape(3, 3, -1), columns[9], columns[10]
    paths[0] -= face[:3]
    normals = face[3:]
    height, speed, acceleration = np.einsum("ijp,jp->ip", paths, normals)[:, None] * _SIDES
    gap = height - radii
    times = closing_time(gap, speed, acceleration)
    # From deep inside a face's slab, only a sphere that climbs out of it can come down on it.
    outside = (gap >= -0.5 * radii) | ((speed > 0) & (speed * speed > 2 * acceleration * gap))
    possible = (times <= durations) & outside
    if arcs.supports is not None:
        parallel = np.abs(np.einsum("pij,jp->ip", arcs.supports.take(owners, 0), normals))
        possible &= (parallel.max(axis=0) < 1 - 1e-7) | (gap > _NEARLY_LEVEL * radii)
    sides, pairs = possible.nonzero()
    times = times[sides, pairs]
    within = features.covers(faces[pairs], _positions(paths.take(pairs, 2), times).T)
    pairs = pairs[within]
    outward = normals.T[pairs] * _SIDES[sides[within]]
    return SweepContacts(owners[pairs], times[within], outward, faces[pairs])


def touch_edges(
    features: Features, arcs: Arcs, owners: Ints, edges: Ints, limits: Floats
) -> list[SweepContacts]:
    """Returns touches before (arcs,) limits, and the moments at which arcs roll off planes."""
    edge = features.edge_columns.take(edges, 1)
    columns = np.concatenate([arcs.columns.take(owners, 1), edge[3:], owners[None]])
    columns[:3] -= edge[:3]
    columns[9] = limits[owners]
    pairs, found = _EdgePairs(columns), []
    if arcs.supports is not None:
        for supports in arcs.supports.transpose(1, 2, 0):
            pairs, ledges = _split_off_ledges(pairs, supports.take(pairs.owners, 1))
            found += ledges
    return found + _advance_to_edges(pairs)


class _EdgePairs:
    """One column for each (arc, edge) pair, so that dropping pairs takes one call.

    Its 17 rows are the 11 of `Arcs.columns`, the edge's direction, length and face, and the arc.
    """

    def __init__(self, columns: Floats) -> None:
        self.columns = columns
        self.paths = columns[:9].reshape(3, 3, -1)  # from the edge's start
        self.limits, self.radii = columns[9], columns[10]
        self.directions, self.lengths = columns[11:14], columns[14]

    def __getitem__(self, pairs: Ints) -> "_EdgePairs":
        return _EdgePairs(self.columns.take(pairs, 1))

    @property
    def owners(self) -> Ints:
        return self.columns[16].astype(np.int64)

    def touches(self, times: Floats, normals: Floats) -> SweepContacts:
        return SweepContacts(self.owners, times, normals, self.columns[15].astype(np.int64))

    def offsets(self, positions: Floats) -> Floats:
        """Returns the offsets of positions from the nearest point of each edge."""
        reach = np.minimum(np.maximum(_dot(positions, self.directions), 0.0), self.lengths)
        return positions - reach * self.directions


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("ip,ip->p", a, b)


def _positions(paths: Floats, times: Floats) -> Floats:
    return paths[0] + times * (paths[1] + 0.5 * times * paths[2])


def _split_off_ledges(
    pairs: _EdgePairs, supports: Floats
) -> tuple[_EdgePairs, list[SweepContacts]]:
    """An edge on or under the plane that a sphere rolls on cannot be hit, only rolled over."""
    start = pairs.radii - _dot(pairs.paths[0], supports)
    end = start + pairs.lengths * _dot(pairs.directions, supports)
    above = np.maximum(start, end) > _IN_PLANE * pairs.radii
    level = (~above & (np.minimum(start, end) > -_NEARLY_LEVEL * pairs.radii)).nonzero()[0]
    obstacles = pairs[above.nonzero()[0]]
    if not len(level):
        return obstacles, []
    ledges = pairs[level]
    across = cross(ledges.directions.T, supports.T[level])
    side, speed, acceleration = np.einsum("ijp,pj->ip", ledges.paths, across)[:, None] * _SIDES
    times = closing_time(side, speed, acceleration)
    ahead = side > -_IN_PLANE * ledges.radii
    ahead |= (speed > 0) & (speed * speed > 2 * acceleration * side)
    sides, rows = ((times <= ledges.limits) & ahead).nonzero()
    ledges, times = ledges[rows], times[sides, rows]
    reach = _dot(_positions(ledges.paths, times), ledges.directions)
    speeds = norm((ledges.paths[1] + times * ledges.paths[2]).T)
    times = times + travel_time(pivot_length(ledges.radii), speeds, norm(ledges.paths[2].T))
    rows = ((reach > -1e-6) & (reach < ledges.lengths + 1e-6)).nonzero()[0]
    return obstacles, [ledges[rows].touches(times[rows], np.zeros((len(rows), 3)))]


def _advance_to_edges(pairs: _EdgePairs) -> list[SweepContacts]:
    """Conservative advancement, which converges as Newton's method does.

    An edge lies wholly behind the plane through its nearest point, so the sphere can always go on
    until it reaches that plane.
    """
    found: list[SweepContacts] = []
    times = np.zeros(len(pairs.radii))
    positions, velocities = pairs.paths[:2]
    for iteration in range(_MOST_ITERATIONS):
        offsets = pairs.offsets(positions)
        distances = np.sqrt(_dot(offsets, offsets))
        normals = offsets / (distances + TINY)
        gaps = np.maximum(distances - pairs.radii, 0.0)
        steps = closing_time(gaps, _dot(velocities, normals), _dot(pairs.paths[2], normals))
        times = times + steps
        rows = (times <= pairs.limits).nonzero()[0]
        if not len(rows):
            break
        if iteration < _MOST_ITERATIONS - 1:
            arrived = (gaps < _CONVERGED * pairs.radii) & (steps < 1e-6)
        else:
            arrived = gaps < _IN_PLANE * pairs.radii
        done = rows[arrived[rows]]
        if len(done):
            touching = pairs[done]
            offsets = touching.offsets(_positions(touching.paths, times[done]))
            found.append(touching.touches(times[done], unit(offsets.T)))
            rows = rows[~arrived[rows]]
            if not len(rows):
                break
        pairs, times = pairs[rows], times[rows]
        positions = _positions(pairs.paths, times)
        velocities = pairs.paths[1] + times * pairs.paths[2]
    return found


def touch_origin(paths: Floats, limits: Floats, radii: Floats) -> Floats:
    """Returns when each of (count, 3, 3) paths comes within its radius of the origin, or infinity."""
    columns = np.zeros((17, len(paths)))
    columns[:9], columns[9], columns[10] = paths.reshape(-1, 9).T, limits, radii
    columns[16] = np.arange(len(paths))
    times = np.full(len(paths), np.inf)
    for touches in _advance_to_edges(_EdgePairs(columns)):  # a point is an edge of no length
        times[touches.arcs] = touches.times
    return times
