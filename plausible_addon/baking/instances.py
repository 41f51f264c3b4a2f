"""Bakes thousands of motions to one object, whose small node group plays them without the add-on.

The mesh has a vertex for each copy on each frame. The nodes mix two frames, so motion blur works.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.vectors import Array, Floats, dot
from ..scene.shot import Shot
from ..scene.timing import key_frames_per_frame
from .ledger import Ledger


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
    flips = np.where(dot(orientations[1:], orientations[:-1]) < 0, -1, 1).astype(np.int8)
    turns = orientations.copy()
    turns[1:] *= np.cumprod(flips, axis=0, dtype=np.int8)[..., None]
    mesh: Any = book.made(bpy.data.meshes.new(name))
    mesh.vertices.add(frames * count)
    mesh.attributes["position"].data.foreach_set("vector", origins.astype(np.float32).ravel())
    mesh.attributes.new("turn_axis", "FLOAT_VECTOR", "POINT").data.foreach_set(
        "vector", turns[..., 1:].ravel()
    )
    mesh.attributes.new("turn_w", "FLOAT", "POINT").data.foreach_set("value", turns[..., 0].ravel())
    player: Any = book.made(bpy.data.objects.new(name, mesh))
    shot.scene.collection.objects.link(player)
    tree = book.made(bpy.data.node_groups.new(name, "GeometryNodeTree"))
    _build(
        _Nodes(tree),
        template,
        (first_frame, key_frames_per_frame(shot.scene), frames),
        count,
        scale,
    )
    player.modifiers.new("Plausible", "NODES").node_group = tree
    return player


class _Nodes:
    def __init__(self, tree: Any) -> None:
        self.tree = tree

    def add(self, kind: str, *inputs: Any, **settings: Any) -> Any:
        """Inputs are sockets or values, in the order of the node's own; None skips one."""
        node = self.tree.nodes.new(kind)
        node.location = (200 * (len(self.tree.nodes) // 4), -220 * (len(self.tree.nodes) % 4))
        for name, value in settings.items():
            setattr(node, name, value)
        for socket, value in zip(
            (each for each in node.inputs if each.enabled), inputs, strict=False
        ):
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        return [each for each in node.outputs if each.enabled]

    def math(self, operation: str, *inputs: Any) -> Any:
        return self.add("ShaderNodeMath", *inputs, operation=operation)[0]


def _build(
    nodes: _Nodes, template: Object, timing: tuple[float, float, int], count: int, scale: Floats
) -> None:
    first, stretch, frames = timing
    for side in ("INPUT", "OUTPUT"):
        nodes.tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    stored = nodes.add("NodeGroupInput")[0]
    elapsed = nodes.math(
        "MULTIPLY_ADD", nodes.add("GeometryNodeInputSceneTime")[1], 1 / stretch, -first
    )
    elapsed = nodes.add("ShaderNodeClamp", elapsed, 0.0, frames - 1.0001)[0]
    row = nodes.math(
        "MULTIPLY_ADD", nodes.math("FLOOR", elapsed), count, nodes.add("GeometryNodeInputIndex")[0]
    )
    rows, share = (row, nodes.math("ADD", row, count)), nodes.math("FRACT", elapsed)

    def played(name: str, kind: str) -> Any:
        field = nodes.add("GeometryNodeInputNamedAttribute", name, data_type=kind)[0]
        ends = [
            nodes.add("GeometryNodeSampleIndex", stored, field, each, data_type=kind)[0]
            for each in rows
        ]
        return nodes.add("ShaderNodeMix", share, *ends, data_type=kind.removeprefix("FLOAT_"))[0]

    points = nodes.add("GeometryNodePoints", count)[0]
    points = nodes.add("GeometryNodeSetPosition", points, None, played("position", "FLOAT_VECTOR"))[
        0
    ]
    axis = nodes.add("ShaderNodeSeparateXYZ", played("turn_axis", "FLOAT_VECTOR"))
    turn = nodes.add("FunctionNodeQuaternionToRotation", played("turn_w", "FLOAT"), *axis)[0]
    shape = next(
        each for each in nodes.add("GeometryNodeObjectInfo", template) if each.type == "GEOMETRY"
    )
    copies = nodes.add(
        "GeometryNodeInstanceOnPoints", points, None, shape, None, None, turn, tuple(scale)
    )[0]
    nodes.add("NodeGroupOutput", copies)
