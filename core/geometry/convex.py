"""Convex shapes: the hull of some points, and a solid with few faces around it."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..maths.vectors import Floats, Ints, area_vectors, cross, dot, norm, reject, unit
from ..work import Work, finish
from .topology import weld

_DETAIL = 0.002  # of the size; less than this, such as a printed pip, is not part of the shape
_SQUARE = 1e-3  # share by which a box's sides may be uneven or out of square
_MOST_CORNERS = 500
_SNUG = 0.015  # of the size, by which a simplified solid may stick out
_LARGE = 0.03  # of the area; a face that a body could lie on


@dataclass(frozen=True, eq=False)
class Solid:
    """A convex polyhedron."""

    normals: Floats  # (faces, 3) outwards
    offsets: Floats  # (faces,) metres from the origin to their planes
    vertices: Floats  # (vertices, 3), metres
    edges: Ints  # (edges, 2) vertices
    sides: Ints  # (edges, 2) faces

    @staticmethod
    def within(normals: Floats, offsets: Floats) -> "Solid":
        """Returns the space behind some planes, which must enclose the origin."""
        vertices, slack = _corners(normals, offsets), 1e-5 * offsets.max()
        on = np.abs(vertices @ normals.T - offsets) < 4 * slack
        real = on.sum(axis=0) > 2
        on = on[:, real]
        edges = np.argwhere(np.triu(on.astype(int) @ on.T.astype(int) > 1, 1))
        sides = np.argsort(~(on[edges[:, 0]] & on[edges[:, 1]]), axis=1, kind="stable")[:, :2]
        return Solid(normals[real], offsets[real], vertices, edges, sides)

    def polygon(self, face: int) -> Ints:
        """Returns a face's vertices, anticlockwise from outside."""
        ring = np.unique(self.edges[(self.sides == face).any(axis=1)])
        spokes = self.vertices[ring] - self.vertices[ring].mean(axis=0)
        angles = np.arctan2(dot(cross(spokes[:1], spokes), self.normals[face]), spokes @ spokes[0])
        return ring[np.argsort(angles)]


def thickness(points: Floats) -> float:
    """Returns their extent across the plane that fits them best, as a share of their size."""
    offsets = points - points.mean(axis=0)
    across = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
    return float(np.ptp(offsets @ across) / (2 * norm(offsets).max() + 1e-30))


def principal_axes(points: Floats) -> tuple[Floats, Floats]:
    """Returns (3, 3) axes as columns, the thinnest first, and the points' extent along each."""
    offsets = points - points.mean(axis=0)
    axes = np.linalg.eigh(offsets.T @ offsets)[1]
    return axes, np.ptp(offsets @ axes, axis=0)


def spread_directions(count: int) -> Floats:
    """Returns (count, 3) unit vectors, evenly spread on a Fibonacci spiral."""
    heights, angles = 1 - (2 * np.arange(count) + 1) / count, 2.399963229728653 * np.arange(count)
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])


def hull_triangles(
    points: Floats, detail: float = _DETAIL, most_corners: int = _MOST_CORNERS
) -> Work[Ints]:
    """Returns the convex hull, facing outwards, by Quickhull: it grows by the furthest point.

    It leaves out what sticks out by less than `detail` of its radius.
    """
    first = int(norm(points - points.mean(axis=0)).argmax())
    offsets = points - points[first]
    second = int(norm(offsets).argmax())
    third = int(norm(reject(offsets, unit(offsets[second]))).argmax())
    heights = offsets @ cross(offsets[second], offsets[third])
    apex = int(np.abs(heights).argmax())
    a, b, c = (first, second, third) if heights[apex] < 0 else (first, third, second)
    triangles = np.array([(a, b, c), (b, a, apex), (c, b, apex), (a, c, apex)])
    size = float(norm(offsets[second])) / 2
    # The points that are still outside, how far above the hull each is, and over which triangle
    outside, spreads = np.arange(len(points)), norm(points - points.mean(axis=0))
    above, over = _highest(points, points[triangles])
    for corner in range(most_corners):
        yield corner / most_corners
        far = above >= detail * size
        if not far.any():
            break
        outside, above, over = outside[far], above[far], over[far]
        # Among those that are about as far, a corner rather than the middle of a face.
        furthest = outside[(above + 4 * detail * spreads[outside]).argmax()]
        seen = _heights(points[[furthest]], points[triangles])[0] > 1e-7 * size
        sides = set(map(tuple, triangles[seen][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()))
        horizon = [(p, q, furthest) for p, q in sorted(sides) if (q, p) not in sides]
        triangles = np.concatenate([triangles[~seen], horizon])
        # Only the points over triangles that have gone need to be measured against all the rest.
        lost, over = seen[over], (np.cumsum(~seen) - 1)[over]
        new_above, new_over = _highest(points[outside], points[triangles[-len(horizon) :]])
        higher = new_above > above
        above[higher], over[higher] = new_above[higher], new_over[higher] + (~seen).sum()
        above[lost], over[lost] = _highest(points[outside[lost]], points[triangles])
    return triangles


def _heights(points: Floats, corners: Floats) -> Floats:
    """Returns the (points, triangles) heights above the planes of (triangles, 3, 3) corners."""
    normals = unit(area_vectors(corners))
    return points @ normals.T - dot(normals, corners[:, 0])


def _highest(points: Floats, corners: Floats) -> tuple[Floats, Ints]:
    """Returns each point's greatest height above any of some triangles, and which that is."""
    heights = _heights(points, corners)
    which = heights.argmax(axis=1)
    return heights[np.arange(len(points)), which], which


def solid_around(points: Floats, triangles: Ints, most_faces: int) -> Work[Solid]:
    """Simplifies a hull about the origin. Large faces stay exactly, and curves become facets."""
    areas = area_vectors(points[triangles])
    same = unit(areas) @ unit(areas).T > 1 - 2e-6
    merged = (same @ areas)[np.unique(same.argmax(axis=1))]
    normals, shares = unit(merged), norm(merged) / norm(merged).sum()
    used = points[np.unique(triangles)]
    offsets, size = (used @ normals.T).max(axis=0), norm(used).max()
    if len(normals) <= most_faces:
        return Solid.within(normals, offsets)
    chosen = np.argsort(-shares, kind="stable")[: most_faces // 2]
    chosen = chosen[shares[chosen] > _LARGE].tolist()
    cage = np.concatenate([np.eye(3), -np.eye(3)])
    while True:
        yield min(len(chosen) / most_faces, 1.0)
        planes = np.concatenate([normals[chosen], cage])
        corners = _corners(planes, np.append(offsets[chosen], np.full(6, 2 * size)))
        cuts = corners @ normals.T - offsets
        depths = cuts.max(axis=1)
        # Equal corners are cut together, so that a die stays fair.
        wanted = np.unique(cuts[depths > 0.98 * depths.max()].argmax(axis=1)).tolist()
        enclosed = np.abs(corners).max() < 1.99 * size
        if depths.max() < _SNUG * size or (enclosed and len(chosen) + len(wanted) > most_faces):
            return Solid.within(normals[chosen], offsets[chosen])
        chosen += wanted


def _corners(normals: Floats, offsets: Floats) -> Floats:
    triples = np.array(list(combinations(range(len(normals)), 3)))
    triples = triples[np.abs(np.linalg.det(normals[triples])) > 1e-4]
    points = np.linalg.solve(normals[triples], offsets[triples][..., None])[..., 0]
    slack = 1e-5 * offsets.max()
    points = points[(points @ normals.T - offsets).max(axis=1) < slack]
    points = points[np.unique(finish(weld(points, slack)), return_index=True)[1]]
    first_twins = (norm(points[:, None] - points) < 30 * slack).argmax(axis=1)
    return points[first_twins == np.arange(len(points))]


def is_closed(points: Floats, triangles: Ints) -> bool:
    """Whether every edge is met as often one way as the other."""
    welded = finish(weld(points, 1e-6 * np.ptp(points)))[triangles]
    following = np.roll(welded, -1, axis=1)
    forward, backward = welded * len(points) + following, following * len(points) + welded
    return bool((np.sort(forward, axis=None) == np.sort(backward, axis=None)).all())


def mass_properties(points: Floats, triangles: Ints) -> tuple[float, Floats, Floats]:
    """Returns a closed, even solid's volume, its centre, and its (3, 3) inertia over its mass."""
    origin = points.mean(axis=0)
    corners = points[triangles] - origin
    volumes, sums = np.linalg.det(corners) / 6, corners.sum(axis=1)
    volume = volumes.sum() + 1e-100
    centre = volumes @ sums / (4 * volume)
    squares = np.einsum("t,tci,tcj->ij", volumes, corners, corners)
    squares += np.einsum("t,ti,tj->ij", volumes, sums, sums)
    spread = squares / (20 * volume) - np.outer(centre, centre)
    return abs(float(volume)), origin + centre, np.trace(spread) * np.eye(3) - spread


def as_box(points: Floats) -> tuple[Floats, Floats, Floats] | None:
    """Returns the centre, (3, 3) axes as columns and half sizes, if the points are a box's corners."""
    corners = np.unique(points, axis=0)
    if len(corners) != 8:
        return None
    spans = corners[1:] - corners[0]
    spans, sides = spans[np.argsort(norm(spans))], list[Floats]()
    for span in spans:  # a side is shorter than any diagonal that it is part of
        if len(sides) < 3 and all(abs(unit(span) @ unit(each)) < _SQUARE for each in sides):
            sides.append(span)
    if len(sides) < 3:
        return None
    last = unit(sides[2])  # the longest has the surest direction
    middle = unit(reject(sides[1], last))
    axes, centre = np.column_stack([cross(middle, last), middle, last]), corners.mean(axis=0)
    reaches = np.abs((corners - centre) @ axes)
    halves = reaches.mean(axis=0)
    return (centre, axes, halves) if (np.abs(reaches - halves) < _SQUARE * halves).all() else None
