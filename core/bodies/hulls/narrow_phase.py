"""Where convex bodies touch, or are about to: the set, spheres and each other.

The set is faces, which a hull's corners meet, and bent edges, each a convex shape of its own.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.features import INSIDE, Edges, Faces
from ...geometry.scenery import Scenery
from ...maths.chunks import slices
from ...maths.rows import Rows
from ...maths.vectors import Bools, Floats, Ints, dot, from_segments, norm, unit
from .manifold import manifolds
from .state import PaddedShapes, Polytopes, RigidStates, applied, undone

SET = -1  # in place of a second body
_MOST_SWING = 0.35  # radii that a corner goes round the centre in one step
_MOST_EDGE_PAIRS = 500_000  # at once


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
    axes, vertices = faces.vectors[:, 1:], shapes.hulls.vertices
    bases = applied(axes, centres - faces.vectors[:, 0])
    arms = axes @ frames @ vertices[bodies].transpose(0, 2, 1)
    sides, heights = np.copysign(1.0, bases[:, 0]), np.abs(bases[:, :1])
    gaps = heights + arms[:, 0] * sides[:, None]
    # A corner beyond the plane has pierced the face only if the line from the centre to it has.
    shares = heights / (heights - np.minimum(gaps, 0.0) + 1e-300)
    first, second = (bases[:, each, None] + shares * arms[:, each] for each in (1, 2))
    within = np.minimum(np.minimum(first, second), 1 - first - second) > INSIDE
    # To touch, a corner must first swing below the inner sphere.
    reachable = heights[:, 0] + (_MOST_SWING * shapes.radii - shapes.inner_radii)[bodies]
    which, corners = (within & (gaps < np.minimum(margins[rows], reachable)[:, None])).nonzero()
    points = centres.take(which, 0) + applied(
        frames.take(which, 0), vertices[bodies[which], corners]
    )
    normals, others = axes[which, 0] * sides[which, None], np.full(len(which), SET)
    return Contacts(
        rows[which], others, faces.triangles[which], points, normals, gaps[which, corners]
    )


def against_edges(
    shapes: PaddedShapes, rigids: RigidStates, edges: Edges
) -> tuple[Contacts, Contacts]:
    """Returns hulls' contacts with edges of the set, and one separation for each pair."""
    rows, bodies = edges.owners, rigids.bodies[edges.owners]
    frames = rigids.frames.take(rows, 0)
    starts = undone(frames, edges.vectors[:, 0] - rigids.positions.take(rows, 0))
    spans = undone(frames, edges.vectors[:, 1])
    nearest, reach = -dot(starts, spans) / dot(spans, spans), 2 * shapes.radii[bodies] / norm(spans)
    low, high = np.clip([nearest - reach, nearest + reach], 0.0, 1.0)[..., None]
    segments = Polytopes.segments(starts + low * spans, (high - low) * spans)
    others = np.full(len(rows), SET)
    return _meet(shapes, rigids, rows, others, edges.triangles, segments, shapes.skins[bodies])


def between_hulls(
    shapes: PaddedShapes, rigids: RigidStates, first: Ints, second: Ints
) -> tuple[Contacts, Contacts]:
    """Returns the contacts of some pairs of rows, and one separation for each pair."""
    found = []
    for part in slices(len(first), _MOST_EDGE_PAIRS // shapes.hulls.edges.shape[2] ** 2 + 1):
        rows, others = first[part], second[part]
        frames, bodies = rigids.frames[rows], rigids.bodies[[rows, others]]
        seen = shapes.hulls[bodies[1]].moved(
            frames.transpose(0, 2, 1) @ rigids.frames[others],
            undone(frames, rigids.positions[others] - rigids.positions[rows]),
        )
        skins = shapes.skins[bodies].min(axis=0)
        found.append(_meet(shapes, rigids, rows, others, np.full(len(rows), -1), seen, skins))
    contacts, separations = map(Contacts.join, zip(*found, strict=True))
    return contacts, separations


def _meet(
    shapes: PaddedShapes, rigids: RigidStates, rows: Ints, others: Ints, triangles: Ints,
    seen: Polytopes, skins: Floats,
) -> tuple[Contacts, Contacts]:  # fmt: skip
    """`seen` are the others' shapes, in the frames of the rows' hulls."""
    found = manifolds(shapes.hulls[rigids.bodies[rows]], seen, skins)
    frames, centres, pairs = rigids.frames[rows], rigids.positions[rows], found.pairs
    axes, points = (
        applied(frames, found.axes),
        centres[pairs] + applied(frames[pairs], found.points),
    )
    return (
        Contacts(rows[pairs], others[pairs], triangles[pairs], points, axes[pairs], found.gaps),
        Contacts(rows, others, triangles, centres, axes, found.separations),
    )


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


def between_sphere_and_hull(
    shapes: PaddedShapes, rigids: RigidStates, spheres: Ints, hulls: Ints
) -> Contacts:
    bodies = rigids.bodies[hulls]
    frames = rigids.frames[hulls]
    pairs = np.arange(len(hulls))
    centres = undone(frames, rigids.positions[spheres] - rigids.positions[hulls])
    normals = shapes.hulls.normals[bodies]
    offsets = shapes.hulls.offsets[bodies]
    edges = shapes.hulls.edges[bodies].swapaxes(1, 2)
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


def between_spheres(
    shapes: PaddedShapes, rigids: RigidStates, first: Ints, second: Ints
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
