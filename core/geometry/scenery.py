"""All the colliders of a shot, ready for batched questions: what is near, and what is hit first."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..maths import rotations
from ..maths.vectors import (
    Bools,
    Floats,
    Ints,
    floats,
    norm,
    ragged_range,
)
from ..work import finish
from .casting import ArcPieces, ChosenParts, Hits, cast_rays, sweep_pieces
from .collider import Collider
from .features import Edges, Faces, Proximity
from .moving_bounds import MovingBounds
from .parts import RigidPart, prepare
from .sweep import (
    MOVING_STEP,
    Arcs,
    travel_time,
)

_MOST_PIECES = 16
_FEW_PARTS = 3  # with fewer, asking each is quicker than choosing
_Found = TypeVar("_Found", Proximity, Faces, Edges)


class Scenery:
    """The set, for batched queries. It is quick to make once `parts.prepare` has run.

    Where a query takes `ignored`, that is a (queries, colliders) mask of pairs that do not meet.
    """

    def __init__(self, colliders: Sequence[Collider]) -> None:
        self.colliders = tuple(colliders)
        counts = np.array([len(each.triangles) for each in colliders], dtype=np.int64)
        self.collider_of, self.local_triangle_of = ragged_range(counts)
        self.surfaces = [surface for each in colliders for surface in each.surfaces]
        self.surface_of = np.zeros(len(self.collider_of), dtype=np.int64)
        first = 0
        for each, own in zip(colliders, np.split(self.surface_of, counts.cumsum()), strict=False):
            own[:] = first if each.surface_indices is None else first + each.surface_indices
            first += len(each.surfaces)
        self.moving = np.array([each.motion is not None for each in colliders], dtype=bool)
        self._parts = finish(prepare(colliders))
        self.moves = bool(self.moving.any())
        self.moves_until = np.array([c.motion.end if c.motion else -np.inf for c in colliders])
        still = [part.features for part in self._parts if part.motion is None]
        self._bottom = still[0].low[2] if still else -1e9
        self._piece_length = 3 * still[0].typical_size if still and still[0].face_count else np.inf

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker keeps the parts that it has prepared, so only the colliders are sent."""
        return Scenery, (self.colliders,)

    def parts_within(self, low: Floats, high: Floats) -> list[RigidPart]:
        """Returns the parts that ever reach into a box."""
        lows, highs = self._swept_bounds
        return [self._parts[each] for each in ((lows <= high) & (highs >= low)).all(1).nonzero()[0]]

    @cached_property
    def _swept_bounds(self) -> Floats:
        return floats([each.swept_bounds for each in self._parts]).reshape(-1, 2, 3).swapaxes(0, 1)

    @cached_property
    def _moving_bounds(self) -> MovingBounds | None:
        """The patches of a skin all sweep the same space, so only the time tells them apart."""
        moving = [each for each in self.colliders if each.motion]
        if not any(each.is_patch for each in moving):
            return None
        return MovingBounds(moving, self.top_speeds[self.moving], MOVING_STEP)

    def parts_meeting(self, lows: Floats, highs: Floats, times: Floats) -> ChosenParts:
        """Returns the parts that some boxes may meet, each within a `MOVING_STEP` of its time."""
        if not len(lows) or self._moving_bounds is None:
            is_choosing = len(self._parts) >= _FEW_PARTS and len(lows)
            parts = self.parts_within(lows.min(0), highs.max(0)) if is_choosing else self._parts
            return [(each, None) for each in parts]
        rows, meets = self._moving_bounds.meeting(lows, highs, times)
        still = len(self._parts) - meets.shape[1]
        chosen: ChosenParts = [(each, None) for each in self._parts[:still]]
        return chosen + [
            (self._parts[still + e], rows[meets[:, e]]) for e in np.flatnonzero(meets.any(0))
        ]

    def _parts_near(self, points: Floats, reach: Floats, times: Floats) -> list[RigidPart]:
        """Returns at least one part, and all that may be within reach of any of the points."""
        if len(self._parts) < _FEW_PARTS or not len(points):
            return self._parts
        chosen = self.parts_meeting(points - reach[:, None], points + reach[:, None], times)
        return [part for part, _ in chosen] or self._parts[:1]

    def near(
        self, points: Floats, reach: ArrayLike, times: ArrayLike = 0.0, ignored: Bools | None = None
    ) -> Proximity:
        """Returns every face and edge within reach of (points, 3)."""
        if not self._parts:
            return Proximity.none()
        reach = floats(reach) + np.zeros(len(points))
        found, times = [], floats(times) + np.zeros(len(points))
        for part in self._parts_near(points, reach, times):
            if part.motion is None:
                close = part.features.near(points, reach, times)
            else:
                poses = part.motion.sample(times)
                close = part.features.near(poses.to_local(points), reach, times)
                turned = rotations.rotate(poses.orientations[close.owners], close.normals)
                close = replace(close, normals=turned)
            close.triangles[:] = part.triangles[close.triangles]
            found.append(close)
        return self._without_ignored(found, ignored)

    def around(
        self, centres: Floats, reach: Floats, times: Floats, ignored: Bools | None = None
    ) -> tuple[Faces, Edges]:
        """Returns whatever may be within (centres,) reach, as it is at `times`."""
        if not self._parts:
            return Faces.none(), Edges.none()
        all_faces, all_edges = [], []
        for part in self._parts_near(centres, reach, times):
            poses = None if part.motion is None else part.motion.sample(times)
            local = poses.to_local(centres) if poses else centres
            faces, edges = part.features.around(local, reach, times)
            faces.triangles[:] = part.triangles[faces.triangles]
            edges.triangles[:] = part.triangles[edges.triangles]
            if poses is not None:
                turns = rotations.to_matrix(poses.orientations).transpose(0, 2, 1)
                for each in (faces, edges):
                    each.vectors[:] = each.vectors @ turns[each.owners]
                    each.vectors[:, 0] += poses.positions[each.owners]
            all_faces.append(faces)
            all_edges.append(edges)
        return self._without_ignored(all_faces, ignored), self._without_ignored(all_edges, ignored)

    def _without_ignored(self, tables: list[_Found], ignored: Bools | None) -> _Found:
        """Joins what was found on each part, without the pairs that do not meet."""
        found = tables[0] if len(tables) == 1 else tables[0].join(tables)
        if ignored is None:
            return found
        return found.where(~ignored[found.owners, self.collider_of[found.triangles]])

    @cached_property
    def top_speeds(self) -> Floats:
        """The (colliders,) m/s that no point of each exceeds."""
        speeds = np.zeros(len(self.colliders))
        for index, each in enumerate(self.colliders):
            if each.motion is not None and each.motion.moves:
                sweeps = norm(each.motion.spins) * each.reach
                speeds[index] = 1.2 * (norm(each.motion.velocities) + sweeps).max()
            if each.deformation is not None:
                speeds[index] += (each.deformation.strides / np.diff(each.deformation.times)).max()
        return speeds

    @cached_property
    def wholes(self) -> Ints:
        """For each collider, the first patch of the same object, or else itself."""
        firsts: dict[int, int] = {}
        numbered = enumerate(self.colliders)
        found = [firsts.setdefault(e.identity, at) if e.is_patch else at for at, e in numbered]
        return np.array(found, dtype=np.int64)

    def corners_at(self, triangles: Ints, time: float) -> Floats:
        """Returns the (triangles, 3, 3) corners of some triangles, in the world."""
        corners, owners = np.zeros((len(triangles), 3, 3)), self.collider_of[triangles]
        for index in np.unique(owners):
            collider, own = (
                self.colliders[index],
                self.local_triangle_of[triangles[owners == index]],
            )
            corners[owners == index] = collider.vertices_at(time)[collider.triangles[own]]
        return corners

    def sound_triangles(self, collider: int) -> Ints:
        """Returns the numbers of one collider's triangles that have an area and are no doubles."""
        part, bounds = (
            self.part_of(collider),
            self.collider_of.searchsorted([collider, collider + 1]),
        )
        sound = part.features.triangles
        return part.triangles[
            sound[slice(*sound.searchsorted(part.triangles.searchsorted(bounds)))]
        ]

    def part_of(self, collider: int) -> RigidPart:
        later = self.moving[collider:].sum()  # the moving ones come last, in their order
        return self._parts[-later if self.moving[collider] else 0]

    def extent(self, direction: Floats) -> tuple[float, float]:
        """Returns bounds on how far the set ever reaches against and along a direction."""
        ends = []
        for each in self.colliders:
            if each.motion is None:
                ends.append(each.vertices @ direction)
            else:
                reach = each.reach
                ends.append(each.motion.positions @ direction + np.array([[-reach], [reach]]))
        return min(each.min() for each in ends), max(each.max() for each in ends)

    def nearest(
        self, points: Floats, reach: ArrayLike, times: ArrayLike = 0.0, ignored: Bools | None = None
    ) -> Hits:
        """Returns the nearest surface within reach of each point."""
        close = self.near(points, reach, times, ignored)
        hits = Hits.nothing(np.full(len(points), np.inf))
        hits.keep_first(close.owners, close.distances, close.normals, close.triangles)
        return hits

    def cast(
        self, origins: Floats, directions: Floats, length: ArrayLike,
        times: ArrayLike = 0.0, radius: ArrayLike = 0.0,
    ) -> Hits:  # fmt: skip
        """Casts rays or spheres along unit directions, with the set held as it is at `times`."""
        zeros = np.zeros(len(origins))
        lengths, radii, moments = (floats(each) + zeros for each in (length, radius, times))
        paths = np.stack([origins, directions + 0 * origins, 0 * origins], axis=1)
        rays = Arcs(paths, lengths, radii)
        return cast_rays(self._parts_along(rays, moments), rays, moments)

    def sweep(self, arcs: Arcs, times: Floats, ignored: Bools | None = None) -> Hits:
        """Returns how far each arc, from `times`, is sure to get, and what it then hits.

        A long arc may be followed only part of the way: go on from there. One that rolls over the
        brink of its support stops with a triangle but no normal.
        """
        durations, counts = self._subdivide(arcs, times)
        cut = ArcPieces.of(replace(arcs, durations=durations), times, counts)
        passes = None if ignored is None else lambda rows, met: ignored[rows, self.collider_of[met]]
        return sweep_pieces(self._parts_along(cut.arcs, cut.starts), cut, durations, passes)

    def _parts_along(self, arcs: Arcs, times: Floats) -> ChosenParts:
        if len(self._parts) < _FEW_PARTS:
            return [(each, None) for each in self._parts]
        return self.parts_meeting(*arcs.bounds(), times)

    def _subdivide(self, arcs: Arcs, times: Floats) -> tuple[Floats, Ints | None]:
        """Returns how long to follow each arc, and in how many pieces, so that boxes are small."""
        speeds, pulls = norm(arcs.paths[:, 1:]).T
        durations, most = arcs.durations, _MOST_PIECES * self._piece_length
        # What lies along the way that it would fall, once it is under the set, is of no concern.
        height, rise, pull = arcs.paths[:, :, 2].T
        height = height - self._bottom
        fall = (rise + np.sqrt(rise * rise + 2 * np.abs(pull * height))) / np.maximum(-pull, 1e-9)
        falling = (height > 0) & (pull < 0)
        durations = np.where(falling, np.minimum(durations, fall + 1e-3), durations)
        lengths = durations * (speeds + 0.5 * pulls * durations)
        if lengths.max() > most:
            # Far from the set, nothing is near: stride by the distance to it.
            features = self._parts[0].features
            start = arcs.paths[:, 0]
            stride = most + norm(start - np.clip(start, features.low, features.high))
            durations = np.minimum(durations, travel_time(stride, speeds, pulls))
            lengths = np.minimum(lengths, most)
        if not self.moves and lengths.max() <= self._piece_length:
            return durations, None
        counts = np.maximum(np.ceil(lengths / self._piece_length), 1)
        if self.moves:
            unsettled = times < self.moves_until.max()
            durations = np.where(unsettled, np.minimum(durations, 32 * MOVING_STEP), durations)
            counts = np.maximum(counts, np.ceil(durations / MOVING_STEP - 1e-9) * unsettled)
        return durations, counts.astype(np.int64)
