"""Bakes thousands of motions to one object, whose small node group plays them without the add-on.

The mesh has a vertex for each copy on each frame. The nodes mix two frames, so motion blur works.
"""

from typing import Any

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
from .meshes import table_mesh
from .nodes import Nodes


def write_instances(
    book: Ledger,
    shot: Shot,
    template: Object,
    first_frame: float,
    origins: Array,
    orientations: Array,
    scale: Floats,
) -> Object:
    """From (frames, copies, 3) origins in Blender units, and (frames, copies, 4) orientations."""
    frames, count = origins.shape[:2]
    name = f"{template.name} Swarm"
    turns = rotations.continuous(orientations)
    columns = {
        "position": origins.reshape(-1, 3),
        "turn_axis": turns[..., 1:].reshape(-1, 3),
        "turn_w": turns[..., 0].ravel(),
    }
    mesh = table_mesh(book, name, columns)
    player: Any = book.made(bpy.data.objects.new(name, mesh))
    shot.scene.collection.objects.link(player)
    tree = book.made(bpy.data.node_groups.new(name, "GeometryNodeTree"))
    _build(
        Nodes(tree),
        template,
        (first_frame, key_frames_per_frame(shot.scene), frames),
        count,
        scale,
    )
    player.modifiers.new("Plausible", "NODES").node_group = tree
    return player


def write_copies(
    book: Ledger,
    shot: Shot,
    template: Object,
    first_frame: float,
    origins: Array,
    orientations: Array,
    scale: Floats,
) -> None:
    """The same as keyed objects, which every exporter understands."""
    collection = book.made(bpy.data.collections.new(f"{template.name} Swarm"))
    frames, stretch = (
        first_frame + np.arange(len(origins), dtype=float),
        key_frames_per_frame(shot.scene),
    )
    channels = {"location": origins, "rotation_quaternion": rotations.continuous(orientations)}
    for index in range(origins.shape[1]):
        copy = book.made(bpy.data.objects.new(f"{template.name} {index + 1}", template.data))
        copy.rotation_mode, copy.scale = "QUATERNION", scale
        collection.objects.link(copy)
        copy.animation_data_create().action = book.made(bpy.data.actions.new(copy.name))
        for path, values in channels.items():
            write_curves(copy, path, Curves(frames, values[:, index]), stretch=stretch)
    shot.scene.collection.children.link(collection)


def _build(
    nodes: Nodes, template: Object, timing: tuple[float, float, int], count: int, scale: Floats
) -> None:
    stored = nodes.geometry_in()
    played = nodes.player(stored, nodes.elapsed(*timing), count)
    points = nodes.add("GeometryNodePoints", count)[0]
    places = played("position", "FLOAT_VECTOR")
    points = nodes.add("GeometryNodeSetPosition", points, None, places)[0]
    axis = nodes.add("ShaderNodeSeparateXYZ", played("turn_axis", "FLOAT_VECTOR"))
    turn = nodes.add("FunctionNodeQuaternionToRotation", played("turn_w", "FLOAT"), *axis)[0]
    shape = nodes.geometry_of(template)
    copies = nodes.add(
        "GeometryNodeInstanceOnPoints", points, None, shape, None, None, turn, tuple(scale)
    )[0]
    nodes.add("NodeGroupOutput", copies)
