"""How deep evaluated meshes are in each other, by Blender's own trees and nothing of the add-on."""

from itertools import combinations

import bpy
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

RAYS = [Vector(e).normalized() for e in ((0.31, 0.17, 0.9), (-0.8, 0.5, 0.23), (0.3, -0.9, -0.4))]
WEIGHTS = np.array([(a, b, 6 - a - b) for a in range(7) for b in range(7 - a)]) / 6


class Placed:
    def __init__(self, obj, depsgraph):
        evaluated = obj.evaluated_get(depsgraph)
        mesh, matrix = evaluated.to_mesh(), np.array(evaluated.matrix_world)
        local = np.array([each.co[:] for each in mesh.vertices])
        self.triangles = np.array([each.vertices[:] for each in mesh.loop_triangles])
        evaluated.to_mesh_clear()
        self.obj, self.local, self.is_sheet = obj, local, np.ptp(local, axis=0).min() == 0
        self.thickness = (np.ptp(local, axis=0) * np.linalg.norm(matrix[:3, :3], axis=0)).min()
        self.matrix = None
        self.follow(depsgraph)

    def follow(self, depsgraph):
        matrix = np.array(self.obj.evaluated_get(depsgraph).matrix_world)
        self.has_moved, self.matrix = not np.array_equal(matrix, self.matrix), matrix
        if self.has_moved:
            self.points = self.local @ matrix[:3, :3].T + matrix[:3, 3]
            self.tree = BVHTree.FromPolygons(self.points.tolist(), self.triangles.tolist())

    def depth_of(self, point):
        """A sheet is a floor, so its inside is what lies under it."""
        place, _, _, distance = self.tree.find_nearest(point)
        if self.is_sheet:
            return distance * (self.tree.ray_cast(point, (0, 0, 1))[0] is not None)
        outwards = (self.tree.ray_cast(point, ray)[1] for ray in RAYS)
        votes = [n is not None and n.dot(ray) > 0 for n, ray in zip(outwards, RAYS, strict=True)]
        return distance * (place is not None and all(votes))

    def probes(self, triangles):
        return (WEIGHTS @ self.points[self.triangles[triangles]]).reshape(-1, 3)


def depth_between(a, b):
    crossing = np.array(a.tree.overlap(b.tree)).reshape(-1, 2)
    depth = 0.0
    for own, other, triangles in ((a, b, crossing[:, 0]), (b, a, crossing[:, 1])):
        if len(triangles):
            points = np.vstack([own.points, own.probes(np.unique(triangles))])
            low, high = other.points.min(axis=0) - 1e9 * other.is_sheet, other.points.max(axis=0)
            inside = points[((points > low) & (points < high)).all(axis=1)]
            depth = max([depth, *map(other.depth_of, inside.tolist())])
    return depth


def worst_overlap(bodies, colliders, frames):
    """The worst depth as a share of what is allowed, and a sentence about it.

    The first collider is the floor: to be under it is to have gone through.
    """
    scene, worst = bpy.context.scene, (0.0, "")
    placed = [Placed(each, bpy.context.evaluated_depsgraph_get()) for each in (*bodies, *colliders)]
    pairs = [(a, b) for a, b in combinations(placed, 2) if a.obj in bodies]
    for frame in frames:
        scene.frame_set(frame)
        for each in placed:
            each.follow(bpy.context.evaluated_depsgraph_get())
        for a, b in pairs:
            if not (a.has_moved or b.has_moved):
                continue
            depth = depth_between(a, b)
            if colliders and b.obj == colliders[0]:
                top = b.tree.ray_cast(a.points.mean(axis=0).tolist(), (0, 0, 1))[3]
                depth = max(depth, top or 0.0)
            thinnest = min(e.thickness or np.inf for e in (a, b) if e.obj in bodies)
            sentence = f"{a.obj.name} is {1000 * depth:.2f} mm in {b.obj.name} on frame {frame}"
            worst = max(worst, (depth / min(0.001, thinnest / 4), sentence))
    return worst
