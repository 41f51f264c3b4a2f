"""Tells of bodies that are stopped by a shore which is not in the set, and so cannot be seen."""

from collections.abc import Iterator

import numpy as np

from ...geometry.collider import Collider
from ...geometry.waters import WaterVolume
from ...maths.chunks import AT_ONCE, slices
from ...maths.vectors import Bools, Floats, from_segments, norm, unit
from ..rollouts import Rollouts

_TOUCHING = 0.03  # radii between a body and a wall
_COVERED = 0.25  # radii from a wall, within which a collider of the set passes for it
_LOOKS = 2000  # moments of one body near a wall, at most


def shore_notes(run: Rollouts, world: int) -> list[str]:
    """Returns one for each object and water. Shapes are compared, since not every engine records a
    gentle touch."""
    setup, firsts = run.setup, dict[tuple[str, str], float]()
    for water in setup.waters:
        for place, collider in enumerate(setup.colliders):
            if collider.identity == water.identity:
                for index, time in _first_touches(run, world, water, place):
                    names = setup.bodies[index].name, water.name
                    firsts[names] = min(time, firsts.get(names, np.inf))
    return [
        f"'{body}' is stopped by the edge of '{water}' on frame {setup.clock.frame(time):.0f}, "
        "where nothing is to be seen. Move that edge, or model a bank there as a Collider."
        for (body, water), time in firsts.items()
        if time <= setup.shot_end
    ]


def _first_touches(
    run: Rollouts, world: int, water: WaterVolume, place: int
) -> Iterator[tuple[int, float]]:
    """Yields bodies that meet the walls of one collider, and when. One copy stands for a pour."""
    setup, count, found = run.setup, len(run.setup.bodies), set[int]()
    edges, low, high = _walls_of(setup.colliders[place], water)
    if not len(edges):
        return
    pieces = run.pieces.where(run.pieces.ids // count == world)
    pieces = pieces[np.argsort(pieces.times, kind="stable")]
    bodies, own = pieces.ids % count, water.to_own(pieces.paths[:, 0])
    reaches = (1 + _TOUCHING) * setup.column("radius")[bodies]
    middle = edges.mean(axis=(0, 1))[None]
    rows = np.flatnonzero(
        (norm(own[:, :2] - middle) + reaches > norm(_offsets_to(edges, middle)))
        & (own[:, 2] > low - reaches)
        & (own[:, 2] < high + reaches)
        & ~setup.collider_mask("ignores")[bodies, place]
    )
    offsets = _offsets_to(edges, own[rows, :2])
    is_near = norm(offsets) < reaches[rows]
    rows, offsets = rows[is_near], offsets[is_near]
    for index in np.unique(bodies[rows]).tolist():
        if (owner := int(setup.partner_objects[len(setup.colliders) + index])) in found:
            continue
        mine = np.flatnonzero(bodies[rows] == index)
        mine = mine[:: 1 + len(mine) // _LOOKS]
        times, centres = pieces.times[rows[mine]], own[rows[mine]]
        walls = np.column_stack([centres[:, :2] + offsets[mine], np.clip(centres[:, 2], low, high)])
        ways, walls = (walls - centres) @ water.axes, water.to_world(walls)
        touches = _spans(run, world, index, times, ways) & _is_bare(run, index, times, walls)
        if touches.any():
            found.add(owner)
            yield index, float(times[touches][0])


def _walls_of(collider: Collider, water: WaterVolume) -> tuple[Floats, float, float]:
    """Returns the (edges, 2, 2) ends of its upright faces, and the heights that it spans."""
    corners = water.to_own(collider.vertices)[collider.triangles]
    upright = corners[np.ptp(corners[..., 2], axis=1) > 1e-6, :, :2]
    farthest = norm(upright - upright[:, :1]).argmax(axis=1)
    edges = np.stack([upright[:, 0], upright[np.arange(len(upright)), farthest]], axis=1)
    return edges, float(corners[..., 2].min()), float(corners[..., 2].max())


def _offsets_to(edges: Floats, places: Floats) -> Floats:
    """Returns the (places, 2) offsets to the nearest point of any edge."""
    sides, found = edges[:, 1] - edges[:, 0], []
    for rows in slices(len(places), AT_ONCE // len(edges) + 1):
        offsets = -from_segments(places[rows, None] - edges[:, 0], sides)
        found.append(offsets[np.arange(len(offsets)), norm(offsets).argmin(axis=1)])
    return np.concatenate(found)


def _spans(run: Rollouts, world: int, index: int, times: Floats, ways: Floats) -> Bools:
    """Whether a body reaches from its centre as far as some (times, 3) offsets."""
    body = run.setup.bodies[index]
    reaches = np.full(len(times), body.radius)
    if run.setup.tumbles[index]:
        frames = run.frames_at(index, np.full(len(times), world), times)[0]
        reaches = ((unit(ways)[:, None] @ frames)[:, 0] @ body.shape.corners.T).max(axis=1)
    return norm(ways) < reaches + _TOUCHING * body.radius


def _is_bare(run: Rollouts, index: int, times: Floats, points: Floats) -> Bools:
    """Whether the set has nothing beside a body, at some points, that could seem to stop it."""
    setup = run.setup
    unseen = np.isin([e.identity for e in setup.colliders], [e.identity for e in setup.waters])
    reach, ignored = _COVERED * setup.bodies[index].radius, np.tile(unseen, (len(points), 1))
    return ~setup.scenery.nearest(points, reach, times, ignored).found
