"""Bakes thousands of motions to one object, whose small node group plays them without the add-on.

The mesh has a vertex for each copy on each frame. The nodes mix two frames, so motion blur works.
"""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.maths import rotations
from ...core.maths.key_fitting import Curves
from ...core.maths.vectors import Array, Floats
from ..scene.shot import Shot
from ..scene.timing import key_frames_per_frame
from ..storage.ledger import Ledger
from .fcurves import write_curves
from .meshes import FrameRange, table_mesh
from .nodes import Nodes


class Copies(NamedTuple):
    """Copies of one object, on each of the shot's stored frames."""

    template: Object
    origins: Array  # (frames, copies, 3) in Blender units
    orientations: Array  # (frames, copies, 4)
    scale: Floats  # (3,)


def write_instances(ledger: Ledger, shot: Shot, copies: Copies) -> None:
    name, turns = f"{copies.template.name} Swarm", rotations.continuous(copies.orientations)
    columns = {
        "position": copies.origins.reshape(-1, 3),
        "turn_axis": turns[..., 1:].reshape(-1, 3),
        "turn_w": turns[..., 0].ravel(),
    }
    swarm: Any = ledger.made(bpy.data.objects.new(name, table_mesh(ledger, name, columns)))
    shot.scene.collection.objects.link(swarm)
    tree = ledger.made(bpy.data.node_groups.new(name, "GeometryNodeTree"))
    frames = FrameRange(shot.stored_frames[0], key_frames_per_frame(shot.scene), len(turns))
    _build_nodes(Nodes(tree), copies, frames)
    swarm.modifiers.new("Plausible", "NODES").node_group = tree


def write_copies(ledger: Ledger, shot: Shot, copies: Copies) -> None:
    """Writes keyed objects instead, which every exporter understands."""
    template, origins, orientations, scale = copies
    collection = ledger.made(bpy.data.collections.new(f"{template.name} Swarm"))
    frames = shot.stored_frames[0] + np.arange(len(origins))
    stretch = key_frames_per_frame(shot.scene)
    channels = {"location": origins, "rotation_quaternion": rotations.continuous(orientations)}
    for index in range(origins.shape[1]):
        copy = ledger.made(bpy.data.objects.new(f"{template.name} {index + 1}", template.data))
        copy.rotation_mode, copy.scale = "QUATERNION", scale
        collection.objects.link(copy)
        copy.animation_data_create().action = ledger.made(bpy.data.actions.new(copy.name))
        for path, values in channels.items():
            write_curves(copy, path, Curves(frames, values[:, index]), stretch=stretch)
    shot.scene.collection.children.link(collection)


def _build_nodes(nodes: Nodes, copies: Copies, frames: FrameRange) -> None:
    count = copies.origins.shape[1]
    read = nodes.frame_reader(nodes.geometry_in(), frames.elapsed(nodes), count)
    points = nodes.add("GeometryNodePoints", count)[0]
    points = nodes.add("GeometryNodeSetPosition", points, None, read("position", "FLOAT_VECTOR"))[0]
    axis = nodes.add("ShaderNodeSeparateXYZ", read("turn_axis", "FLOAT_VECTOR"))
    turn = nodes.add("FunctionNodeQuaternionToRotation", read("turn_w", "FLOAT"), *axis)[0]
    nodes.output_instances(points, nodes.geometry_of(copies.template), turn, tuple(copies.scale))
