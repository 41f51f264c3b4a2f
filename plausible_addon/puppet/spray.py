"""Bakes spray to one object, whose small node group flies the grains without the add-on."""

from typing import Any

import bpy

from ...core.keyfit import Curves
from ...core.puppet.playback import Playback
from ..baking.fcurves import write_curves
from ..baking.ledger import Ledger
from ..baking.nodes import Nodes
from ..building.stage import Stage
from ..scene.shot import Shot
from ..scene.timing import key_frames_per_frame


def write_spray(book: Ledger, shot: Shot, playback: Playback) -> None:
    """The mesh has a vertex for each grain, where it is thrown from."""
    grains, name = playback.details["grains"].copy(), f"{book.obj.name} Spray"
    if not len(grains):
        return
    grains[:, 2:] /= shot.unit
    mesh: Any = book.made(bpy.data.meshes.new(name))
    mesh.vertices.add(len(grains))
    for attribute, columns in (("birth_life_radius", 0), ("position", 3), ("throw", 6)):
        layer = mesh.attributes.get(attribute) or mesh.attributes.new(
            attribute, "FLOAT_VECTOR", "POINT"
        )
        layer.data.foreach_set("vector", grains[:, columns : columns + 3].ravel())
    spray: Any = book.made(bpy.data.objects.new(name, mesh))
    shot.scene.collection.objects.link(spray)
    tree = book.made(bpy.data.node_groups.new(name, "GeometryNodeTree"))
    nodes = Nodes(tree)
    now = nodes.add("ShaderNodeValue", label="Seconds")[0]
    fall = -0.5 * playback.details["gravity"] * playback.plane.frame[2] / shot.unit
    _fly(nodes, now, fall.tolist(), book.made(Stage.material(name, (0.95, 0.97, 1.0))))
    spray.modifiers.new("Plausible", "NODES").node_group = tree

    frames = shot.stored_frames
    book.new_action(name, tree)
    clock = Curves(frames, shot.clock.seconds(frames)[:, None])
    stretch = key_frames_per_frame(shot.scene)
    write_curves(tree, now.path_from_id("default_value"), clock, stretch=stretch)


def _fly(nodes: Nodes, now: Any, fall: list[float], material: Any) -> None:
    """A grain has no size outside its life, so the count never changes and motion blur works."""
    timing, throw = (
        nodes.add("GeometryNodeInputNamedAttribute", each, data_type="FLOAT_VECTOR")[0]
        for each in ("birth_life_radius", "throw")
    )
    birth, life, radius = nodes.add("ShaderNodeSeparateXYZ", timing)
    age = nodes.add("ShaderNodeClamp", nodes.math("SUBTRACT", now, birth), 0.0, life)[0]
    flown = nodes.vector("MULTIPLY", nodes.vector("MULTIPLY_ADD", fall, age, throw), age)
    points = nodes.add("GeometryNodeSetPosition", nodes.geometry_in(), None, None, flown)[0]
    left = nodes.math("SUBTRACT", 1.0, nodes.math("POWER", nodes.math("DIVIDE", age, life), 4.0))
    size = nodes.math("MULTIPLY", nodes.math("MULTIPLY", radius, left), nodes.math("SIGN", age))
    grain = nodes.add("GeometryNodeMeshIcoSphere", 1.0, 1)[0]
    grain = nodes.add("GeometryNodeSetMaterial", grain, None, material)[0]
    copies = nodes.add("GeometryNodeInstanceOnPoints", points, None, grain, None, None, None, size)
    # Alembic and USD would leave instances empty.
    nodes.add("NodeGroupOutput", nodes.add("GeometryNodeRealizeInstances", copies[0])[0])
