"""The set in which one piece's tosses are simulated, and the moves that leave them true there.

On a uniform plane a motion may be shifted, and on a level one also turned about the vertical.
Anywhere else it has to end in the right place by itself.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry.collider import Collider
from ...geometry.convex import Solid
from ...geometry.scenery import Scenery
from ...geometry.shapes import ground
from ...maths import rotations
from ...maths.vectors import Floats, dot, floats, norm, tangents, vector
from ...model.motion import Motion
from ...model.surface import Surface
from ..air import Air
from ..setup import Body, BodySetup
from .arrival import SEATED
from .footing import Footing
from .layout import Layout
from .pieces import LaidPiece

_LONGEST = 30.0  # seconds that are simulated
_FLAT = 1e-3  # radians within which two normals are one
_ALIGNED = np.radians(0.3)  # within which a face of a hull is the one that it was laid on
_FOOT = 2e-4  # metres that are cut off a hull that has no such face
_SAME_CORNER = 1e-4  # metres
_LIGHT = 0.25  # of a bearer's mass; anything heavier that tumbled on it would shift it
_PLANE = 400.0  # radii and fall heights across


@dataclass(frozen=True, eq=False)
class Arena:
    piece: LaidPiece
    setup: BodySetup  # of that body alone, from second 0
    bearers: Scenery  # what really bears it, as that ends
    normal: Floats | None = None  # of the plane that stands in for those, if one can
    is_firm: bool = False  # whether those would stay where they are if it tumbled on them

    @staticmethod
    def of(layout: Layout, index: int, footing: Footing) -> "Arena":
        whole, piece = layout.setup, layout.pieces[index]
        stacked = [layout.pieces[each] for each in footing.pieces]
        colliders = [each.collider for each in stacked]
        if len(footing.triangles):
            colliders += [_as_it_ends(each, whole.end) for each in whole.colliders]
        is_whole_set = not stacked and not whole.scenery.moves
        bearers = whole.scenery if is_whole_set else Scenery(colliders)
        normal, point = footing.normals[0], footing.points[footing.gaps.argmin()]
        is_flat = (
            norm(footing.normals - normal).max() < _FLAT
            and np.abs(dot(footing.points - point, normal)).max() < SEATED
        )
        body = _alone(piece, whole.up, normal if is_flat else None)
        surface = _one_surface(whole.scenery, footing, stacked)
        own = BodySetup((body,), bearers.colliders, _LONGEST, whole.gravity, whole.variability)
        if not (is_flat and surface):
            return Arena(piece, own, bearers).in_place()
        owner = whole.scenery.collider_of[footing.triangles]
        identity = whole.colliders[owner[0]].identity if len(owner) else stacked[0].body.identity
        vertices, triangles = ground(_PLANE * (body.radius + piece.arrival.fall_height))
        vertices = point + vertices[:, :2] @ floats(tangents(normal))
        plane = Collider("", vertices, triangles, (surface,), identity=identity)
        is_firm = all(body.mass <= _LIGHT * each.body.mass for each in stacked)
        return Arena(piece, replace(own, colliders=(plane,)), bearers, normal, is_firm)

    def in_place(self) -> "Arena":
        """Returns the arena of what really bears it."""
        setup = replace(self.setup, colliders=self.bearers.colliders)
        vars(setup)["scenery"] = self.bearers
        return Arena(self.piece, setup, self.bearers)

    @property
    def body(self) -> Body:
        return self.setup.bodies[0]

    @property
    def is_level(self) -> bool:
        return self.normal is not None and float(norm(self.normal - self.setup.up)) < 1e-5

    @cached_property
    def symmetries(self) -> Floats:
        """(turns, 4) quaternions that its start may be turned by, with no change to its run."""
        corners, turns = self.body.shape.corners, self.body.shape.symmetries
        if len(corners):
            moved = corners @ turns.swapaxes(1, 2)
            gaps = norm(moved[:, :, None] - corners).min(axis=2).max(axis=1)
            turns = turns[gaps < _SAME_CORNER]
        return rotations.from_matrix(turns)

    @cached_property
    def has_room_to_tumble(self) -> bool:
        """Not if it overhangs what bears it, for the plane would bear it there too."""
        pose = self.piece.pose
        return self.is_firm and self.is_borne_throughout(
            Motion.still(pose.positions, pose.orientations)
        )

    def is_borne_throughout(self, motion: Motion) -> bool:
        """Whether the real set is there, and alike, wherever a moved motion touches the plane."""
        assert self.normal is not None
        plane, shape = self.setup.colliders[0], self.body.shape
        arms = shape.corners if len(shape.corners) else np.zeros((1, 3))
        points = rotations.rotate(motion.orientations[:, None], arms) + motion.positions[:, None]
        heights = dot(points - plane.vertices[0], self.normal)
        reach = self.piece.slack + shape.radius * shape.is_sphere
        feet = (points - heights[..., None] * self.normal)[heights < reach]
        hits = self.bearers.cast(feet + SEATED * self.normal, -self.normal, 2 * SEATED)
        surfaces = np.unique(self.bearers.surface_of[hits.triangles])
        return bool(
            hits.found.all()
            and (norm(hits.normals - self.normal) < 10 * _FLAT).all()
            and all(self.bearers.surfaces[each] == plane.surfaces[0] for each in surfaces)
        )


def _as_it_ends(collider: Collider, end: float) -> Collider:
    if collider.motion is None:
        return collider
    return replace(collider, vertices=collider.vertices_at(end), motion=None)


def _one_surface(scenery: Scenery, footing: Footing, stacked: list[LaidPiece]) -> Surface | None:
    owners = [scenery.colliders[each] for each in np.unique(scenery.collider_of[footing.triangles])]
    surfaces = {scenery.surfaces[each] for each in scenery.surface_of[footing.triangles]}
    surfaces |= {each.body.surface for each in stacked}
    return (
        surfaces.pop() if len(surfaces) == 1 and not any(any(e.textures) for e in owners) else None
    )


def _alone(piece: LaidPiece, up: Floats, normal: Floats | None) -> Body:
    """Returns its body with nothing that would tell one heading or moment from another."""
    body, hull = piece.body, piece.body.hull
    if hull is not None and normal is not None:
        down = rotations.rotate(rotations.inverse(piece.pose.orientations), -normal)
        hull = replace(hull, solid=_with_foot(hull.solid, down, piece.arrival.vertices))
    return Body(
        body.name, body.radius, vector(body.position + piece.arrival.fall_height * up),
        orientation=body.orientation, mass=body.mass, inertia_factor=body.inertia_factor, hull=hull,
        surface=body.surface, air=Air(body.air.drag), identity=body.identity, stream=body.stream,
    )  # fmt: skip


def _with_foot(solid: Solid, down: Floats, vertices: Floats) -> Solid:
    """A simplified hull may have no face where its mesh was laid down, and is then cut to have one."""
    depth = float(dot(vertices, down).max())
    is_aligned = norm(solid.normals - down) < _ALIGNED
    if (is_aligned & (np.abs(solid.offsets - depth) < SEATED)).any():
        return solid
    normals = np.vstack([solid.normals[~is_aligned], down])
    return Solid.within(
        normals, np.append(solid.offsets[~is_aligned], depth - min(_FOOT, depth / 50))
    )
