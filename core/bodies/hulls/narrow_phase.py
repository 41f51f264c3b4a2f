"""Where convex bodies touch, or are about to: the set, spheres and each other.

A corner meets a face, or an edge meets an edge. Faces that lie on each other do both several times.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.features import INSIDE, Edges, Faces
from ...geometry.scenery import Scenery
from ...maths.rows import Rows
from ...maths.vectors import Bools, Floats, Ints, cross, dot, from_segments, norm, unit
from .state import NO_EDGE, SUNK, PaddedShapes, RigidStates, applied, undone

SET = -1  # in place of a second body


@dataclass(frozen=True, eq=False)
class Contacts(Rows):
    rows: Ints  # of the rigids
    others: Ints  # of the rigids, or SET
    triangles: Ints  # of the set, or -1
    points: Floats
    normals: Floats  # towards the first body
    gaps: Floats

    @staticmethod
    def none() -> "Contacts":
        rows, vectors = np.zeros(0, dtype=np.int64), np.zeros((0, 3))
        return Contacts(rows, rows, rows, vectors, vectors, np.zeros(0))


def corners_on_faces(
    shapes: PaddedShapes, rigids: RigidStates, faces: Faces, margins: Floats
) -> Contacts:
    rows, bodies = faces.owners, rigids.bodies[faces.owners]
    frames, centres = rigids.frames.take(rows, 0), rigids.positions.take(rows, 0)
    # (faces, 3, corners): each corner's height, and its two barycentric weights
    axes = faces.vectors[:, 1:]
    bases = applied(axes, centres - faces.vectors[:, 0])
    places = axes @ frames @ shapes.vertices[bodies].transpose(0, 2, 1) + bases[..., None]
    sides, inner = np.copysign(1.0, bases[:, 0]), shapes.inner_radii[bodies]
    gaps = places[:, 0] * sides[:, None]
    first, second = places[:, 1], places[:, 2]
    within = np.minimum(np.minimum(first, second), 1 - first - second) > INSIDE
    # A corner that is no nearer than the centre is padding, or on the far side.
    limits = np.where(
        np.abs(bases[:, 0]) > 0.2 * inner,
        np.minimum(margins[rows], np.abs(bases[:, 0]) - 1e-9),
        -np.inf,
    )
    which, corners = (within & (gaps < limits[:, None]) & (gaps > -0.9 * inner[:, None])).nonzero()
    points = centres.take(which, 0) + applied(
        frames.take(which, 0), shapes.vertices[bodies[which], corners]
    )
    normals = axes[which, 0] * sides[which, None]
    return Contacts(
        rows[which],
        np.full(len(which), SET),
        faces.triangles[which],
        points,
        normals,
        gaps[which, corners],
    )


def against_edges(
    shapes: PaddedShapes, rigids: RigidStates, edges: Edges, others: Ints, margins: Floats
) -> Contacts:
    """Edges of the set or of other bodies against each owner's edges, and their ends on its faces."""
    rows, bodies = edges.owners, rigids.bodies[edges.owners]
    frames = rigids.frames.take(rows, 0)
    starts = undone(frames, edges.vectors[:, 0] - rigids.positions.take(rows, 0))
    spans = undone(frames, edges.vectors[:, 1])
    deepest = -0.9 * shapes.inner_radii[bodies]

    own = shapes.edges[bodies]
    across = cross(own[:, :, 1], spans[:, None])
    areas, facing = dot(across, across) + 1e-300, dot(across, own[:, :, 2])
    apart, scale = starts[:, None] - own[:, :, 0], np.copysign(areas**-0.5, facing)
    gaps = dot(apart, across) * scale
    crossing = areas > 1e-4 * dot(spans, spans)[:, None] * dot(own[:, :, 1], own[:, :, 1])
    crossing &= (
        (facing * scale > shapes.edge_reaches[bodies])
        & (gaps < margins[rows, None])
        & (gaps > deepest[:, None])
    )
    which, edge = crossing.nonzero()
    across, apart, own = across[which, edge], apart[which, edge], own[which, edge]
    shares = dot(
        cross(apart[:, None], np.stack([spans[which], own[:, 1]], axis=1)), across[:, None]
    )
    shares /= areas[which, edge, None]
    real = np.abs(shares - 0.5).max(axis=1, initial=0.0) <= 0.5
    gaps, slack = gaps[which, edge], SUNK * shapes.skins[bodies[which]]
    if len(sunk := (real & (gaps < -slack)).nonzero()[0]):
        # An edge that has only just pierced one face is far under the next, but does not touch it.
        some = which[sunk]
        ways_out = _separations(shapes, bodies[some], starts[some], spans[some])
        real[sunk] = gaps[sunk] > np.minimum(ways_out, 0.0) - slack[sunk]
    on_both = real.nonzero()[0]
    found = [(
        which[on_both],
        (own[:, 0] + shares[:, :1] * own[:, 1])[on_both],
        (-across * scale[which, edge, None])[on_both],
        gaps[on_both],
    )]  # fmt: skip

    for ends in (starts, starts + spans):
        heights = applied(shapes.normals[bodies], ends) - shapes.offsets[bodies]
        face, gaps = heights.argmax(axis=1), heights.max(axis=1)
        which = ((gaps < margins[rows]) & (gaps > deepest)).nonzero()[0]
        found.append((which, ends[which], -shapes.normals[bodies[which], face[which]], gaps[which]))

    which, points, normals, gaps = (np.concatenate(column) for column in zip(*found, strict=True))
    frames = frames.take(which, 0)
    points = rigids.positions[rows[which]] + applied(frames, points)
    return Contacts(
        rows[which], others[which], edges.triangles[which], points, applied(frames, normals), gaps
    )


def _separations(shapes: PaddedShapes, bodies: Ints, starts: Floats, spans: Floats) -> Floats:
    """From hulls to segments in their frames; if negative, the shortest move that would part them."""
    across = cross(shapes.edges[bodies, :, 1], spans[:, None])
    axes = unit(np.concatenate([shapes.normals[bodies], across, -across], axis=1))
    nearest = applied(axes, starts) + np.minimum(applied(axes, spans), 0.0)
    gaps = nearest - (axes @ shapes.vertices[bodies].transpose(0, 2, 1)).max(axis=2)
    return np.where(axes.any(axis=2), gaps, -np.inf).max(axis=1)


def spheres_on_set(
    scenery: Scenery,
    shapes: PaddedShapes,
    rigids: RigidStates,
    rows: Ints,
    margins: Floats,
    ignored: Bools | None,
) -> Contacts:
    radii, centres = shapes.radii[rigids.bodies[rows]], rigids.positions[rows]
    close = scenery.near(
        centres,
        radii + margins[rows],
        rigids.times[rows],
        None if ignored is None else ignored[rows],
    )
    points = centres[close.owners] - radii[close.owners, None] * close.normals
    gaps = close.distances - radii[close.owners]
    return Contacts(
        rows[close.owners], np.full(len(gaps), SET), close.triangles, points, close.normals, gaps
    )


def between(
    shapes: PaddedShapes, rigids: RigidStates, first: Ints, second: Ints, margins: Floats
) -> list[Contacts]:
    """For pairs of rows whose spheres are near each other."""
    round_first = shapes.is_sphere[rigids.bodies[first]]
    round_second = shapes.is_sphere[rigids.bodies[second]]
    first, second = np.where(round_first, second, first), np.where(round_first, first, second)
    spheres, found = round_first.astype(int) + round_second, []
    for count, meet in enumerate((_hulls, _hull_and_sphere, _spheres)):
        if len(pairs := (spheres == count).nonzero()[0]):
            found.append(meet(shapes, rigids, first[pairs], second[pairs], margins))
    return found


def _hulls(
    shapes: PaddedShapes, rigids: RigidStates, first: Ints, second: Ints, margins: Floats
) -> Contacts:
    """Each one's edges against the other. Crossing edges are then found twice, which does no harm."""
    owners, others = np.concatenate([first, second]), np.concatenate([second, first])
    to_world = rigids.frames[others, None].transpose(0, 1, 3, 2)
    vectors = shapes.edges[rigids.bodies[others], :, :2] @ to_world
    vectors[:, :, 0] += rigids.positions[others, None]
    distances = distances_to_edges(rigids.positions[owners, None], vectors)
    near = distances < (shapes.radii[rigids.bodies[owners]] + margins[owners])[:, None]
    pairs, edges = (near & (shapes.edge_reaches[rigids.bodies[others]] < NO_EDGE)).nonzero()
    found = Edges(owners[pairs], np.full(len(pairs), -1), vectors[pairs, edges])
    return against_edges(shapes, rigids, found, others[pairs], margins)


def _hull_and_sphere(
    shapes: PaddedShapes, rigids: RigidStates, hulls: Ints, spheres: Ints, _: Floats
) -> Contacts:
    bodies = rigids.bodies[hulls]
    frames = rigids.frames[hulls]
    pairs = np.arange(len(hulls))
    centres = undone(frames, rigids.positions[spheres] - rigids.positions[hulls])
    normals = shapes.normals[bodies]
    offsets = shapes.offsets[bodies]
    edges = shapes.edges[bodies]
    heights = applied(normals, centres) - offsets
    outward = normals[pairs, heights.argmax(axis=1)]
    feet = centres - heights.max(axis=1)[:, None] * outward
    on_face = (applied(normals, feet) - offsets).max(axis=1) < 1e-9
    from_edges = _from_edges(centres[:, None], edges)
    from_edges = from_edges[pairs, norm(from_edges).argmin(axis=1)]
    outward = np.where(on_face[:, None], outward, unit(from_edges))
    distances = np.where(on_face, heights.max(axis=1), norm(from_edges))
    outward = applied(frames, outward)
    points = rigids.positions[spheres] - distances[:, None] * outward
    gaps = distances - shapes.radii[rigids.bodies[spheres]]
    return Contacts(spheres, hulls, np.full(len(gaps), -1), points, outward, gaps)


def _spheres(
    shapes: PaddedShapes, rigids: RigidStates, first: Ints, second: Ints, _: Floats
) -> Contacts:
    apart = rigids.positions[first] - rigids.positions[second]
    radii = shapes.radii[rigids.bodies[second]]
    points = rigids.positions[second] + radii[:, None] * unit(apart)
    gaps = norm(apart) - radii - shapes.radii[rigids.bodies[first]]
    return Contacts(first, second, np.full(len(gaps), -1), points, unit(apart), gaps)


def distances_to_edges(points: Floats, edges: Floats) -> Floats:
    """`edges` are (..., 2, 3) starts and spans."""
    return norm(_from_edges(points, edges))


def _from_edges(points: Floats, edges: Floats) -> Floats:
    return from_segments(points - edges[..., 0, :], edges[..., 1, :])
