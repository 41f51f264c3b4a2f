"""One step of leaves against the set. The centre never crosses a face, and the outline is kept out.

A leaf is the extreme points of its outline. A face holds it where its deepest point comes down on
that face. An edge holds it across whichever of two directions it overlaps by less: straight from
the edge, or along the leaf's own normal, which is what lets it slide out over a brink.
"""

from dataclasses import dataclass

import numpy as np

from ..audit.rims import LEAST_CUT, may_cross, spoke_crossings
from ..geometry.features import INSIDE, Edges, Faces
from ..geometry.surface_motion import riding
from ..maths.rows import Rows
from ..maths.vectors import (
    Bools,
    Floats,
    Ints,
    cross,
    dot,
    floats,
    from_segments,
    least_of_each,
    norm,
    reject,
    unit,
)
from .surroundings import Surroundings

CLEARANCE = 0.0003  # metres that it keeps from the set
SWEEP = 0.06  # radii that it keeps beyond that, at most, while it turns
FLOOR = 0.25  # cosine of the steepest surface that a leaf can be on; a steeper one is a wall
HOVER = 0.35  # radii from a support, within which it is still on it
_PROP = 0.15  # radii above a floor, from which an edge is no part of it
_BUMP = 0.05  # radii of height that it rides over
_SLIDES = 3
_NUDGE = 5e-5  # metres; one that is laid exactly on a surface is above it


@dataclass(frozen=True, eq=False)
class LeafContacts(Rows):
    owners: Ints  # which leaf
    triangles: Ints
    normals: Floats  # towards the leaf
    gaps: Floats  # metres; below zero where they overlap
    extents: Floats  # metres from the centre to where it would touch
    is_under: Bools  # whether it is a face, and right under the centre
    leanings: Floats  # the normal that it would turn the leaf to, as long as it has a say in that


class Neighbourhood:
    """The faces and edges near the steps of some leaves, as they are when those end."""

    def __init__(
        self, around: Surroundings, starts: Floats, ends: Floats, samples: Ints, radii: Floats
    ) -> None:
        """`samples` are those on which the steps end."""
        self._around, self._radii, self._times = around, radii, around.timeline.seconds(samples)
        self._travels = ends - starts
        middles, travel = (starts + ends) / 2, norm(self._travels) / 2
        faces, edges = around.still.around(middles, radii + travel, self._times)
        self.is_by_movers = np.zeros(len(starts), dtype=bool)
        if around.movers:
            strides = around.movers.near(middles, samples - 1, radii + travel)
            self.is_by_movers = strides >= 0
            if len(rows := self.is_by_movers.nonzero()[0]):
                reach = (radii + travel + strides)[rows]
                more = around.moving.around(middles[rows], reach, self._times[rows])
                for each in more:
                    each.owners[:] = rows[each.owners]
                    each.triangles[:] += len(around.still.collider_of)
                faces, edges = Faces.join([faces, more[0]]), Edges.join([edges, more[1]])
                travel = travel + np.maximum(strides, 0.0)
        heights = dot(middles.take(faces.owners, 0) - faces.vectors[:, 0], faces.vectors[:, 1])
        faces, self._edges = faces.where(np.abs(heights) < (radii + travel)[faces.owners]), edges
        # Where each leaf would be, had it gone along with each face
        self._starts = starts.take(faces.owners, 0)
        if self.is_by_movers.any():
            faces = self._follow(faces, ends, samples - 1)
        self._faces = faces
        self._normals = np.ascontiguousarray(faces.vectors[:, 1])
        self._levels = dot(faces.vectors[:, 0], self._normals)
        self._heights = dot(self._starts + _NUDGE * around.up, self._normals) - self._levels

    def _follow(self, faces: Faces, ends: Floats, samples: Ints) -> Faces:
        """Moves the starts along with the faces that move. Returns those still within reach."""
        around, starts, owners = self._around, self._starts, faces.owners
        assert around.movers
        pairs, slack = around.moves[faces.triangles].nonzero()[0], np.zeros(len(faces))
        movers = around.scenery.collider_of[faces.triangles[pairs]] - len(around.still.colliders)
        carried = starts.copy()
        carried[pairs], slack[pairs] = around.movers.carry(
            starts[pairs], movers, samples[owners[pairs]]
        )
        chords = ends.take(owners, 0) - carried
        gaps = _least_distances(faces, carried + chords / 2) - norm(chords) / 2 - slack
        # How a face bends is dear to find, and matters only if the centre may cross it.
        exact = ((slack > 0) & (gaps < CLEARANCE)).nonzero()[0]
        carried[exact] = starts[exact] + self.shifts(
            owners[exact], faces.triangles[exact], starts[exact]
        )
        kept = (gaps < self._radii[owners]).nonzero()[0]
        self._starts = carried[kept]
        return faces[kept]

    @property
    def is_near(self) -> Bools:
        """Whether each leaf has anything near it."""
        return self.is_by_movers | (np.bincount(self._faces.owners, minlength=len(self._radii)) > 0)

    def shifts(self, owners: Ints, triangles: Ints, points: Floats) -> Floats:
        """Returns how far the step takes points that are fixed to some triangles."""
        around, shifts = self._around, np.zeros((len(owners), 3))
        if around.movers and len(rows := around.moves[triangles].nonzero()[0]):
            ends = self._times[owners[rows]]
            ridden = riding(
                around.scenery, triangles[rows], points[rows], ends - around.timeline.step, ends
            )
            shifts[rows] = ridden.positions - points[rows]
        return shifts

    def uncrossed(self, ends: Floats) -> tuple[Floats, bool]:
        """Returns the ends, with any beyond a face slid back along it, and whether there were any."""
        faces, ends = self._faces, ends.copy()
        for attempt in range(_SLIDES + 1):
            heights = dot(ends.take(faces.owners, 0), self._normals) - self._levels
            if not len(pairs := self._first_crossings(ends, heights)):
                return ends, attempt > 0
            rows, depths = faces.owners[pairs], np.abs(heights[pairs]) + CLEARANCE / 2
            ends[rows] += np.copysign(depths, self._heights[pairs])[:, None] * self._normals[pairs]
        ends[rows] = self._starts[pairs]  # they are wedged
        return ends, True

    def caught(self, starts: Floats, ends: Floats, axes: Floats, sizes: Floats) -> Floats:
        """Returns the ends, but with each that would go through a still edge stopped just short of it.

        `contacts` knows only where a step ends, which for a fast leaf is past a thin post.
        """
        around, edges = self._around, self._edges
        if not len(pairs := around.has_sharp_edge[edges.triangles].nonzero()[0]):
            return ends
        radii, travels = around.setup.outline.radius * sizes, ends - starts
        is_fast = norm(travels) > LEAST_CUT * radii  # or the contacts at the end are enough
        edges = edges[pairs[is_fast[edges.owners[pairs]]]]
        rows = edges.owners
        if not len(edges := edges[may_cross(starts[rows], ends[rows], radii[rows], edges.vectors)]):
            return ends
        rows = edges.owners
        spokes = around.setup.outline.points @ axes[rows].swapaxes(1, 2) * sizes[rows, None, None]
        found = spoke_crossings(
            np.array([starts[rows], ends[rows]]), np.array([spokes, spokes]), edges.vectors
        )
        rows, shares = rows[found.pairs], np.ones(len(ends))
        is_deep = found.depths > LEAST_CUT * radii[rows]
        rows = rows[is_deep]
        np.minimum.at(shares, rows, found.shares[is_deep] - CLEARANCE / 2 / norm(travels[rows]))
        return ends - (1 - np.maximum(shares, 0.0))[:, None] * travels

    def _first_crossings(self, ends: Floats, heights: Floats) -> Ints:
        """Returns which of the faces are the first that their leaves go through."""
        if not len(pairs := (self._heights * heights <= 0).nonzero()[0]):
            return pairs
        faces, starts = self._faces[pairs], self._starts.take(pairs, 0) + _NUDGE * self._around.up
        shares = self._heights[pairs] / (self._heights[pairs] - heights[pairs] + 1e-300)
        points = starts + shares[:, None] * (ends.take(faces.owners, 0) - starts)
        through = _are_within(_coordinates(faces, points))
        pairs = pairs[through]
        first = least_of_each(self._faces.owners[pairs], shares[through], len(self._radii))
        return pairs[first[first >= 0]]

    def contacts(self, places: Floats, axes: Floats, sizes: Floats, swings: Floats) -> LeafContacts:
        """Returns what is near leaves with (leaves, 3, 3) axes, which have just turned by `swings`."""
        faces, owners, up = self._faces, self._faces.owners, self._around.up
        centres = _coordinates(faces, places.take(owners, 0))
        normals = faces.vectors[:, 1] * np.copysign(1.0, centres[:, :1])
        heights, own = np.abs(centres[:, 0]), axes.take(owners, 0)
        is_under = _are_within(centres) & (normals @ up > FLOOR)
        small = self._smooth_over(normals, is_under, centres[:, 0])
        under = is_under.nonzero()[0]
        extents, tips = self._extents(normals, own, sizes[owners])
        if len(small):  # their planes go on where they do not, as on a ball
            clear = self._over_corners(faces[small], places, own[small], sizes)
            extents[small] = np.minimum(extents[small], heights[small] - clear)
        extents += CLEARANCE
        gaps, leanings = heights - extents, normals * is_under[:, None]
        on_faces = LeafContacts(owners, faces.triangles, normals, gaps, extents, is_under, leanings)
        floors = np.append(under, -1)[least_of_each(owners[under], gaps[under], len(places))]
        on_edges = self._edge_contacts(places, axes, sizes, swings, on_faces, floors)
        if not is_under.all():
            # A tip that hangs over a brink must not meet the wall under it, so each is first borne up.
            lifts, floors = np.zeros(len(places)), floors[floors >= 0]
            lifts[owners[floors]] = np.maximum(-gaps[floors] / (normals[floors] @ up), 0.0)
            if on_edges is not None:
                props = on_edges.where(on_edges.normals @ up > FLOOR)
                np.maximum.at(lifts, props.owners, -props.gaps / (props.normals @ up))
            borne = centres + lifts[owners, None] * (faces.vectors[:, 1:] @ up)
            spokes = (
                np.einsum("pij,pj->pi", own, tips)
                * np.minimum(np.abs(borne[:, 0]) / (extents - CLEARANCE + 1e-12), 1.0)[:, None]
            )
            meets = _are_within(borne + np.einsum("pij,pj->pi", faces.vectors[:, 1:], spokes))
            on_faces = on_faces.where(is_under | (meets & (borne[:, 0] * centres[:, 0] > 0)))
        return on_faces if on_edges is None else LeafContacts.join([on_faces, on_edges])

    def _smooth_over(self, normals: Floats, is_under: Bools, heights: Floats) -> Ints:
        """Over faces much smaller than itself, a leaf lies on the mean of their normals.

        Those whose other side it has are the far side of what it lies on, and so are not under it.
        Returns the small ones that are.
        """
        faces = self._faces
        areas = 0.5 / norm(cross(self._faces.vectors[:, 2], self._faces.vectors[:, 3]))
        is_small = areas < self._radii[faces.owners] ** 2 / 2
        if not len(under := (is_under & is_small).nonzero()[0]):
            return under
        under = is_under.nonzero()[0]
        nearest = least_of_each(faces.owners[under], np.abs(heights[under]), len(self._radii))
        is_hidden = is_small & (heights * heights[under[nearest]][faces.owners] < 0)
        is_under &= ~is_hidden
        is_small &= ~is_hidden & (normals @ self._around.up > FLOOR)
        under = (is_under & is_small).nonzero()[0]
        weighted = normals * (areas * is_small)[:, None]
        sums = np.array([np.bincount(faces.owners, each, len(self._radii)) for each in weighted.T])
        normals[under] = unit(floats(sums).T[faces.owners[under]])
        return under

    def _over_corners(self, faces: Faces, places: Floats, axes: Floats, sizes: Floats) -> Floats:
        """Returns how far each face's highest corner is under its leaf, along the leaf's normal."""
        upper = self._upper(axes)
        # The sides of a face are the duals of its gradients.
        rises = np.einsum("pi,pij->pj", upper, np.linalg.inv(faces.vectors[:, 1:]))[:, 1:]
        heights = dot(places[faces.owners] - faces.vectors[:, 0], upper) - rises.max(1, initial=0.0)
        return heights - self._extents(upper, axes, sizes[faces.owners])[0]

    def _edge_contacts(
        self, places: Floats, axes: Floats, sizes: Floats, swings: Floats, faces: LeafContacts,
        floors: Ints,
    ) -> LeafContacts | None:  # fmt: skip
        """`floors` say which of the faces is nearest under each leaf, or -1."""
        owners, vectors = self._edges.owners, self._edges.vectors
        offsets = from_segments(places.take(owners, 0) - vectors[:, 0], vectors[:, 1])
        pairs = (norm(offsets) < self._radii[owners]).nonzero()[0]
        owners, offsets = owners[pairs], offsets.take(pairs, 0)
        floors, rises = floors[owners], np.full(len(pairs), np.inf)
        if len(over := (floors >= 0).nonzero()[0]):
            below = floors[over]
            heights = faces.gaps[below] + faces.extents[below]
            normals, spans = faces.normals.take(below, 0), unit(vectors[pairs[over], 1])
            rises[over] = heights - dot(offsets.take(over, 0), normals)
            rises[over] += (
                2 * CLEARANCE * (np.abs(dot(spans, normals)) > FLOOR)
            )  # a post goes on up
        # One that is no higher than the floor cannot be reached.
        if not len(kept := (rises > CLEARANCE).nonzero()[0]):
            return None
        found = self._across_edges(
            self._edges[pairs[kept]], places, offsets[kept], axes, sizes, swings
        )
        if len(over := (floors[kept] >= 0).nonzero()[0]):
            gaps, radii = faces.gaps[floors[kept[over]]], self._radii[found.owners[over]]
            upper = self._upper(axes[found.owners[over]])
            found.leanings[over] = _leanings_beside(
                found[over], gaps / radii, rises[kept[over]] / radii, radii, upper
            )
        return found

    def _across_edges(
        self, edges: Edges, places: Floats, offsets: Floats, axes: Floats, sizes: Floats,
        swings: Floats,
    ) -> LeafContacts:  # fmt: skip
        up, own, sizes = self._around.up, axes.take(edges.owners, 0), sizes[edges.owners]
        facing = reject(own[..., 2], unit(edges.vectors[:, 1]))
        facing = unit(facing) * (norm(facing) > 1e-4)[:, None]
        rises = facing @ up
        facing *= np.copysign(1.0, rises)[:, None]
        # One that has come down on an edge in this step, or meets a very low one, stays above it.
        heights = dot(offsets, facing)
        sunk = swings[edges.owners] * norm(offsets) - dot(self._travels[edges.owners], facing)
        sunk = np.maximum(sunk, 0.0) + _BUMP * self._radii[edges.owners]
        has_sunk = (heights < 0) & (heights > -sunk) & (np.abs(rises) > FLOOR)
        outward = unit(offsets - (heights * has_sunk)[:, None] * facing)
        facing[(heights < 0) & ~has_sunk] *= -1
        apart = dot(offsets, outward) - self._extents(outward, own, sizes)[0]
        above = dot(offsets, facing) - self._extents(facing, own, sizes)[0]
        is_over = (above > apart) & facing.any(axis=1)  # a flat leaf has no way over a post
        normals = np.where(is_over[:, None], facing, outward)
        # One edge alone tips it outwards, and one on each side holds it level.
        leanings = 0.01 * (unit(reject(offsets, up)) + 0.5 * up)
        gaps = np.where(is_over, above, apart) - CLEARANCE
        # An edge that slopes away, as on a ball, is clear if both its ends are under the leaf.
        upper, (starts, spans) = self._upper(own), edges.vectors[:, :2].swapaxes(0, 1)
        under = dot(places.take(edges.owners, 0) - starts, upper) - np.maximum(dot(spans, upper), 0)
        under -= self._extents(upper, own, sizes)[0] + CLEARANCE
        is_clear = (under > gaps) & (upper @ up > FLOOR)
        normals[is_clear], gaps[is_clear] = upper[is_clear], under[is_clear]
        extents, is_under = dot(offsets, normals) - gaps, np.zeros(len(gaps), dtype=bool)
        return LeafContacts(
            edges.owners, edges.triangles, normals, gaps, extents, is_under, leanings
        )

    def _upper(self, axes: Floats) -> Floats:
        """Returns the normals of whichever faces of the leaves are up."""
        return axes[..., 2] * np.copysign(1.0, axes[..., 2] @ self._around.up)[:, None]

    def _extents(self, normals: Floats, axes: Floats, sizes: Floats) -> tuple[Floats, Floats]:
        """Returns how far leaves reach against some normals, and with which of their own points."""
        points = self._around.setup.outline.points
        local = np.einsum("pi,pij->pj", normals, axes)
        tips = points.take((local @ points.T).argmin(axis=1), 0) * sizes[:, None]
        return -dot(tips, local), tips


def _coordinates(faces: Faces, points: Floats) -> Floats:
    """Returns each point's height above its face, and two barycentric weights."""
    return np.einsum("pij,pj->pi", faces.vectors[:, 1:], points - faces.vectors[:, 0])


def _least_distances(faces: Faces, points: Floats) -> Floats:
    """Returns distances that each point is no nearer to its face than."""
    heights, first, second = _coordinates(faces, points).T
    along, across = faces.vectors[:, 2], faces.vectors[:, 3]
    sides = (
        -first / norm(along),
        -second / norm(across),
        (first + second - 1) / norm(along + across),
    )
    return np.hypot(heights, np.maximum(np.maximum.reduce(sides), 0.0))


def _are_within(coordinates: Floats) -> Bools:
    _, first, second = coordinates.T
    return np.minimum(np.minimum(first, second), 1 - first - second) > INSIDE


def _leanings_beside(
    edges: LeafContacts, gaps: Floats, rises: Floats, radii: Floats, upper: Floats
) -> Floats:
    """Returns the leanings of edges that are some radii above floors, which are `gaps` from leaves.

    A low one has no say once the floor is close. One that props a leaf tips it until it is down,
    and then holds it as it is, which is `upper`.
    """
    props = (rises > _PROP) & (edges.gaps / radii < _PROP / 4)
    is_close = np.clip(2 - 2 * gaps / HOVER, 0.0, 1.0)
    is_down = np.clip(2 - gaps / (_PROP / 4), 0.0, 1.0)
    tipping = edges.leanings * np.where(props, 1e4 * (1 - is_down), 1 - is_close)[:, None]
    return tipping + (1e3 * props * is_down)[:, None] * upper
