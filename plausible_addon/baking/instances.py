"""Bakes thousands of motions to one object, whose small node group plays them without the add-on.

The mesh has a vertex for each copy on each frame. The nodes mix two frames, so motion blur works.
"""

from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object

from ...core.maths import rotations
from ...core.maths.key_fitting import Curves
from ...core.maths.vectors import Array, Floats
from ..scene.shot import Shot
from ..scene.timing import key_frames_per_frame
from ..storage.ledger import Ledger, Purpose
from .fcurves import write_curves
from .meshes import FrameRange, new_node_modifier, table_mesh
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
    table = table_mesh(ledger, name, columns)
    ledger.dress(Purpose.SWARM, table, None)
    swarm = ledger.new_object(Purpose.SWARM, name, table)
    frames = FrameRange(shot.stored_frames[0], key_frames_per_frame(shot.scene), len(turns))
    _build_nodes(new_node_modifier(ledger, swarm, name), copies, frames)


def write_copies(ledger: Ledger, shot: Shot, copies: Copies) -> None:
    """Writes keyed objects instead, which every exporter understands."""
    template, origins, orientations, scale = copies
    collection = ledger.reuse(Purpose.SWARM, Collection)
    if collection is None:
        collection = ledger.made(bpy.data.collections.new(f"{template.name} Swarm"), Purpose.SWARM)
        shot.scene.collection.children.link(collection)
    frames = shot.stored_frames[0] + np.arange(len(origins))
    stretch = key_frames_per_frame(shot.scene)
    channels = {"location": origins, "rotation_quaternion": rotations.continuous(orientations)}
    for index in range(origins.shape[1]):
        copy = ledger.new_object(
            Purpose.COPY, f"{template.name} {index + 1}", template.data, collection
        )
        copy.rotation_mode, copy.scale = "QUATERNION", scale
        ledger.new_action(copy.name, copy)
        for path, values in channels.items():
            write_curves(copy, path, Curves(frames, values[:, index]), stretch=stretch)


def _build_nodes(nodes: Nodes, copies: Copies, frames: FrameRange) -> None:
    count = copies.origins.shape[1]
    read = nodes.frame_reader(nodes.geometry_in(), frames.elapsed(nodes), count)
    points = nodes.add("GeometryNodePoints", count)[0]
    points = nodes.add("GeometryNodeSetPosition", points, None, read("position", "FLOAT_VECTOR"))[0]
    axis = nodes.add("ShaderNodeSeparateXYZ", read("turn_axis", "FLOAT_VECTOR"))
    turn = nodes.add("FunctionNodeQuaternionToRotation", read("turn_w", "FLOAT"), *axis)[0]
    nodes.output_instances(points, nodes.geometry_of(copies.template), turn, tuple(copies.scale))
