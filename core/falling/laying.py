"""Which leaves of a swarm start lying on the set, and what their emitter is to the rest."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.scenery import Scenery
from ..geometry.surface_motion import riding
from ..maths import rotations
from ..maths.vectors import Array, Bools, Floats, Ints, cross, dot, norm, reject, unit
from ..model.variations import combine, uniform
from .contacts import CLEARANCE, FLOOR
from .setup import FallSetup, Releases
from .state import Phase
from .timeline import Timeline
from .turning import normals_of

_SUNK = 0.001  # metres under a face, within which a leaf is on it
_SKY = 1e4  # metres
_SPOTS = 8  # that are tried for a leaf that is moved aside
_THROWN = 0.1  # m/s
_STAYS = 0.002  # metres from its start, within which one has not left it


@dataclass(frozen=True, eq=False)
class LaidSwarm:
    setup: FallSetup  # with the releases as they lie
    is_laid: Bools
    # For those that hang from an emitter that collides, as in a tree's crown: the set without it.
    hanging: FallSetup
    notes: tuple[str, ...] = ()

    def groups(self) -> list[tuple[FallSetup, Bools]]:
        """Returns each setup, with the leaves that fall in it."""
        if self.hanging is self.setup:
            return [(self.setup, np.ones_like(self.is_laid))]
        return [(self.setup, self.is_laid), (self.hanging, ~self.is_laid)]

    def lying(self, positions: Array, phases: Array) -> Array:
        """Returns (frames, leaves) phases in which the laid ones rest until they first move."""
        own, rows = phases.copy(), self.is_laid.nonzero()[0]
        stays = norm(positions[:, rows] - self.setup.releases.places[rows]) < _STAYS
        own[:, rows] = np.where(np.logical_and.accumulate(stays), Phase.RESTING, own[:, rows])
        return own

    def move_aside(self, leaves: Ints, attempt: int) -> None:
        """Lays some that were wedged a little aside on the still set: further with each attempt."""
        setup, own, leaves = self.setup, self.setup.releases, leaves[self.is_laid[leaves]]
        if setup.mounts is not None or not len(leaves) or not setup.still_scenery.colliders:
            return
        each, up, still = leaves.repeat(_SPOTS), setup.vertical, setup.still_scenery
        apart = setup.outline.radius * own.sizes[each] * (1 + attempt)
        keys = combine(setup.stream, attempt, np.arange(3 * len(each)).reshape(-1, 3))
        origins = own.places[each] + (unit(reject(uniform(keys) - 0.5, up)) + up) * apart[:, None]
        below = still.cast(origins, 0 * origins - up, 2 * apart)
        # The most level spot is best, and one under the open sky cannot be inside anything.
        levels = below.normals @ up
        scores = (levels > FLOOR) * (levels + ~still.cast(origins, 0 * origins + up, _SKY).found)
        best = _SPOTS * np.arange(len(leaves)) + scores.reshape(-1, _SPOTS).argmax(axis=1)
        best = best[scores[best] > 0]
        points = origins[best] - below.times[best, None] * up
        _lay(setup, own, each[best], points, below.normals[best])


def laid(setup: FallSetup) -> LaidSwarm:
    """Lays flat each leaf that starts on an upward face, or within its radius above one."""
    own, up, count = setup.releases, setup.vertical, len(setup.releases)
    if setup.fall_height or not setup.colliders:
        return LaidSwarm(setup, np.zeros(count, dtype=bool), setup)
    origins, ups = own.places + _SUNK * up, np.tile(up, (count, 1))
    reach = _SUNK + setup.outline.radius * own.sizes
    below = setup.scenery.cast(origins, -ups, reach, own.times)
    is_laid = below.found & (below.normals @ up > FLOOR)
    is_emitter = np.array([each.identity == setup.emitter for each in setup.scenery.colliders])
    emitter = [each for each in setup.colliders if each.identity == setup.emitter]
    if emitter:
        rows = (is_laid & is_emitter[setup.scenery.collider_of[below.triangles]]).nonzero()[0]
        throws = np.zeros((count, 3)) if own.velocities is None else own.velocities
        throws = (throws - (setup.mounts.velocities(own.times) if setup.mounts else 0.0))[rows]
        is_inward = -dot(throws, below.normals[rows]) > np.maximum(0.7 * norm(throws), _THROWN)
        # One with more of its emitter above it is on an underside, or inside a crown.
        above = Scenery(emitter).cast(origins[rows], ups[rows], _SKY, own.times[rows])
        is_laid[rows] = ~is_inward & ~above.found & (not emitter[0].is_patch)
    if len(rows := is_laid.nonzero()[0]):
        own = own[np.arange(count)]  # a copy
        _lay(setup, own, rows, origins[rows] - below.times[rows, None] * up, below.normals[rows])
        rows = rows[setup.scenery.moving[setup.scenery.collider_of[below.triangles[rows]]]]
        if len(rows):
            _take_back(setup, own, rows, below.triangles[rows])
        setup = replace(setup, releases=own)
    if not emitter or is_laid.all():
        return LaidSwarm(setup, is_laid, setup)
    others = tuple(each for each in setup.colliders if each.identity != setup.emitter)
    hanging, name = replace(setup, colliders=others), emitter[0].name
    note = f"The leaves of '{setup.name}' go through '{name}', since they hang from it."
    if is_laid.any():
        note = (
            f"{is_laid.sum()} leaves of '{setup.name}' start lying on '{name}'. The others hang from "
            "it, and go through it. For all to fall, take away its role. For all to meet it, swarm "
            "from another object."
        )
    return LaidSwarm(setup if is_laid.any() else hanging, is_laid, hanging, (note,))


def _lay(setup: FallSetup, releases: Releases, rows: Ints, points: Floats, normals: Floats) -> None:
    """Puts some flat on points of the set, by the least turn."""
    turns = releases.orientations[rows]
    facing = normals_of(rotations.multiply(turns, setup.sheet_to_object))
    sides = np.copysign(1.0, dot(facing, normals))[:, None]
    tips = unit(np.column_stack([1 + dot(facing, normals * sides), cross(facing, normals * sides)]))
    releases.orientations[rows] = rotations.multiply(tips, turns)
    heights = (-sides * setup.outline.points[:, 2]).max(axis=1) * releases.sizes[rows] + CLEARANCE
    releases.places[rows] = points + heights[:, None] * normals


def _take_back(setup: FallSetup, releases: Releases, rows: Ints, supports: Ints) -> None:
    """Has some that lie on what moves start on the step before, where their supports then were."""
    assert setup.frames is not None
    times = releases.times[rows]
    line = Timeline.through(setup.frames, float(times.min()), setup.end, is_fine=True)
    earlier = line.seconds(np.floor((times - line.start) / line.step + 1e-4).astype(np.int64))
    ride = riding(setup.scenery, supports, releases.places[rows], times, earlier)
    releases.places[rows], releases.times[rows] = ride.positions, earlier
    releases.orientations[rows] = rotations.multiply(ride.orientations, releases.orientations[rows])
