"""Makes Blender's rigid body constraints for a selection: a chain, or glue between shards."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ....core.bodies.joints import BREAKING_RATE
from ....core.errors import require
from ....core.geometry.bvh import BoundingVolumeTree
from ....core.maths.vectors import Floats, components, dot, floats, norm, unit
from ....core.work import finish
from ...host.props import settings_of
from ...scene import reading
from ...scene.shot import Shot
from ...settings.roles import unlocked
from .adopting import adopt
from .joints import impulse_of_threshold, joint_ends, whole_of

_GAP = 0.03  # of the smaller one's size, within which two objects touch
_BROAD = 0.5  # of that gap; a seam that is narrower is only an edge
_TWIST = math.radians(30)  # by which one link of a chain may turn on the next
_SAFETY = 8.0  # times its share of the weight, which glue bears before any blow; a shell needs that


@dataclass(frozen=True, eq=False)
class Piece:
    """A selected object where it starts, in Blender's units."""

    obj: Any
    points: Floats  # (points, 3): its vertices and the middles of its triangles
    surface: BVHTree
    is_fixed: bool  # whether it is part of the set

    @property
    def centre(self) -> Floats:
        return (self.points.min(axis=0) + self.points.max(axis=0)) / 2

    @property
    def size(self) -> float:
        return float(norm(np.ptp(self.points, axis=0)))

    def nearest(self, point: Floats) -> Floats:
        return floats(self.surface.find_nearest(point.tolist())[0])

    def points_on(self, other: "Piece", gap: float) -> Floats:
        """Returns those of its points that are within a gap of another's surface."""
        low, high = other.points.min(axis=0) - gap, other.points.max(axis=0) + gap
        near = self.points[((self.points > low) & (self.points < high)).all(axis=1)]
        found = [other.surface.find_nearest(each, gap)[0] is not None for each in near.tolist()]
        return near[np.array(found, dtype=bool)]


def join_as_chain(scene: Scene, objects: list[Object]) -> None:
    """Joins each body to its nearest neighbours, and each part of the set to the nearest body."""
    pieces = _pieces(Shot(scene), objects)
    links = [each for each in pieces if not each.is_fixed]
    joints = [(a, b, *_between(a, b)) for a, b in _shortest_tree(links)]
    for fixed in (each for each in pieces if each.is_fixed):
        link = min(links, key=lambda each: float(norm(fixed.nearest(each.centre) - each.centre)))
        hook = fixed.nearest(link.centre)
        joints.append((fixed, link, hook, unit(link.centre - hook)))
    joints = _not_yet_joined(scene, joints)
    _make_bodies(scene, links)
    for first, second, place, direction in joints:
        holder = _add_joint(scene, "Link", first, second, place)
        holder.rotation_euler = Vector(direction.tolist()).to_track_quat("X", "Z").to_euler()
        own = holder.rigid_body_constraint
        own.type = "GENERIC"
        for axis, limit in (("lin_x", 0), ("lin_y", 0), ("lin_z", 0), ("ang_x", _TWIST)):
            setattr(own, f"use_limit_{axis}", True)
            setattr(own, f"limit_{axis}_lower", -limit)
            setattr(own, f"limit_{axis}_upper", limit)


def hold_together(scene: Scene, objects: list[Object], speed: float) -> None:
    """Glues what touches. A joint breaks at a blow that would give its lighter end `speed` m/s."""
    shot = Shot(scene)
    pieces = _pieces(shot, objects)
    seams = _seams(pieces)
    require(
        seams, f"'{objects[0].name}' touches nothing else that is selected. Move them together."
    )
    seams = _not_yet_joined(scene, seams)
    shards = [each for each in pieces if not each.is_fixed]
    _make_bodies(scene, shards)
    heights = [dot(each.points, shot.up) for each in shards]
    top, bottom = max(map(np.max, heights)), min(map(np.min, heights))
    layer = np.mean([np.ptp(each) for each in heights]) + 1e-9
    fall = float(norm(floats(shot.gravity))) / BREAKING_RATE
    for first, second, place in seams:
        # It bears the layers above it or, if they may hang from the set, all of them.
        layers = 1 + (top - (bottom if len(shards) < len(pieces) else place @ shot.up)) / layer
        mass = min(settings_of(each.obj).mass for each in (first, second) if not each.is_fixed)
        own = _add_joint(scene, "Glue", first, second, place).rigid_body_constraint
        own.type, own.use_breaking = "FIXED", True
        own.breaking_threshold = (
            mass * (speed + _SAFETY * layers * fall) / impulse_of_threshold(shot)
        )


def _pieces(shot: Shot, objects: list[Object]) -> list[Piece]:
    chosen = [each for each in objects if not each.rigid_body_constraint or each.data]
    pieces = [_piece(shot, each) for each in dict.fromkeys(map(whole_of, chosen))]
    require(len(pieces) > 1, "There is nothing to join. Select two or more meshes.")
    require(
        not all(each.is_fixed for each in pieces),
        f"'{pieces[0].obj.name}' and the rest are all part of the set. Select a body too.",
    )
    return pieces


def _piece(shot: Shot, obj: Any) -> Piece:
    role, rigid = settings_of(obj).role, obj.rigid_body
    is_fixed = role != "BODY" and (role != "NONE" or bool(rigid and rigid.type == "PASSIVE"))
    require(
        is_fixed or unlocked(obj).library is None,
        f"'{obj.name}' is linked from a library. Make a library override of it.",
    )
    mesh = shot.assembly(obj) if obj in shot.assemblies else shot.mesh(obj)
    require(len(mesh.triangles), f"'{obj.name}' has no faces. Leave it out of the selection.")
    vertices = reading.transformed(mesh.vertices, shot.source_matrices(obj, [shot.first_frame])[0])
    points = np.vstack([vertices, vertices[mesh.triangles].mean(axis=1)])
    surface = BVHTree.FromPolygons(vertices.tolist(), mesh.triangles.tolist())
    return Piece(obj, points, surface, is_fixed)


def _shortest_tree(links: list[Piece]) -> list[tuple[Piece, Piece]]:
    """Returns the pairs that connect them all by the least distance, by Prim's method."""
    centres, pairs = floats([each.centre for each in links]), []
    distances, parents = np.full(len(links), np.inf), np.zeros(len(links), dtype=np.int64)
    waiting, newest = np.arange(len(links)) > 0, 0
    while waiting.any():
        reach = norm(centres - centres[newest])
        parents[reach < distances] = newest
        distances = np.minimum(distances, reach)
        newest = int(np.where(waiting, distances, np.inf).argmin())
        pairs.append((links[parents[newest]], links[newest]))
        waiting[newest] = False
    return pairs


def _between(first: Piece, second: Piece) -> tuple[Floats, Floats]:
    """Returns the point halfway between two links' facing ends, and the way to the second."""
    along = unit(second.centre - first.centre)
    end, start = (first.points @ along).max(), (second.points @ along).min()
    return first.centre + ((end + start) / 2 - first.centre @ along) * along, along


def _seams(pieces: list[Piece]) -> list[tuple[Piece, Piece, Floats]]:
    """Returns the pairs that touch, each with the middle of where they do."""
    gaps = _GAP * floats([each.size for each in pieces])
    lows = floats([each.points.min(axis=0) for each in pieces]) - gaps[:, None]
    highs = floats([each.points.max(axis=0) for each in pieces]) + gaps[:, None]
    seams, ends, is_broad = [], [], []
    for a, b in zip(*finish(BoundingVolumeTree.of(lows, highs)).overlaps(lows, highs), strict=True):
        first, second, gap = pieces[a], pieces[b], float(gaps[[a, b]].min())
        if a < b and not (first.is_fixed and second.is_fixed):
            points = np.vstack([first.points_on(second, gap), second.points_on(first, gap)])
            if len(points):
                seams.append((first, second, points.mean(axis=0)))
                ends.append((a, b))
                breadths = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
                is_broad.append(len(points) > 2 and breadths[1] > _BROAD * gap)
    # Where faces hold two together, their edges and corners need no glue.
    labels = components(len(pieces), np.array(ends, dtype=np.int64).reshape(-1, 2)[is_broad])
    needed = (broad or labels[a] != labels[b] for (a, b), broad in zip(ends, is_broad, strict=True))
    return list(compress(seams, needed))


def _not_yet_joined(scene: Scene, joints: list[Any]) -> list[Any]:
    """Each joint starts with its two pieces."""
    joined = set(map(frozenset, joint_ends(scene).values()))
    new = [each for each in joints if frozenset((each[0].obj, each[1].obj)) not in joined]
    require(
        new,
        f"'{joints[0][0].obj.name}' and the rest are joined already. Delete their joints first.",
    )
    return new


def _make_bodies(scene: Scene, pieces: list[Piece]) -> None:
    for obj in (each.obj for each in pieces if settings_of(each.obj).role == "NONE"):
        if obj.rigid_body:
            adopt(scene, obj)
        settings_of(obj).role = "BODY"


def _add_joint(scene: Any, name: str, first: Piece, second: Piece, place: Floats) -> Any:
    holder: Any = bpy.data.objects.new(name, None)
    holder.location, holder.empty_display_size = place, 0.2 * min(first.size, second.size)
    _joints_collection(scene).objects.link(holder)  # by which Blender gives it a constraint
    own = holder.rigid_body_constraint
    own.object1, own.object2, own.disable_collisions = first.obj, second.obj, True
    return holder


def _joints_collection(scene: Any) -> Any:
    if scene.rigidbody_world is None:
        with bpy.context.temp_override(scene=scene):
            bpy.ops.rigidbody.world_add()
    world = scene.rigidbody_world
    if world.constraints is None:
        world.constraints = bpy.data.collections.new("Joints")
    if world.constraints not in scene.collection.children_recursive:
        scene.collection.children.link(world.constraints)
    return world.constraints
