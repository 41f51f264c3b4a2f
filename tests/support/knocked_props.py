"""A skier among boxes, and their depths as the evaluated scene has them."""

from itertools import combinations

import bpy
import numpy as np
from plausible.core.geometry import shapes

from .blender import add_mesh
from .rigs import skin_points


def add_skier(scene, speed, frames):
    add_mesh("Floor", shapes.ground(200), role="COLLIDER")
    bpy.ops.plausible.add_puppet(figure="SKIER")
    skier, scene.frame_end = bpy.context.object, frames
    skier.plausible.puppet.speed = speed
    skier.plausible.puppet.loose = bpy.data.collections.new("Props")
    return skier


def add_box(skier, place, sizes, mass=None):
    """Its scale is not applied."""
    box = add_mesh("Crate", shapes.box([-0.5] * 3, [0.5] * 3), (place[0], 0, place[1]))
    box.scale = sizes
    if mass:
        box.plausible.mass = mass
    skier.plausible.puppet.loose.objects.link(box)
    return box


def box_depths(scene, skier, boxes):
    """Returns (frames, 3) metres: the deepest in the floor, in another box, and in the skin."""
    found = []
    for frame in range(1, scene.frame_end + 1):
        skin = skin_points(skier, frame)
        matrices = np.array([each.matrix_world for each in boxes])
        centres, edges = matrices[:, :3, 3], matrices[:, :3, :3].swapaxes(1, 2)
        sizes = np.linalg.norm(edges, axis=2)
        axes, in_others = edges / sizes[..., None], [0.0]
        for a, b in combinations(range(len(boxes)), 2):
            ways = np.vstack([axes[a], axes[b]])  # all turn about Y, so no others can part them
            reach = np.abs(ways @ np.vstack([edges[a], edges[b]]).T).sum(axis=1) / 2
            in_others.append((reach - np.abs(ways @ (centres[a] - centres[b]))).min())
        inside = sizes[:, None] / 2 - np.abs((skin - centres[:, None]) @ axes.swapaxes(1, 2))
        in_floor = np.abs(edges[..., 2]).sum(axis=1) / 2 - centres[:, 2]
        found.append((in_floor.max(), max(in_others), inside.min(axis=2).max()))
    return np.array(found)
