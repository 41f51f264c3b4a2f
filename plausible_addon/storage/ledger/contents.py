"""Tells whether the animator has edited a mesh, a material or a node group that a bake made."""

import json
import zlib
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Mesh, NodeTree

CONTENTS = "plausible_contents"
KINDS = {Mesh: "mesh", Material: "material", NodeTree: "node group"}
# Blender adds and drops these by itself.
_OWN_ATTRIBUTES = (".", "position", "material_index", "sharp_")


def kind_of(block: Any) -> str:
    """Returns the word for a block whose contents are recorded, and nothing for any other."""
    return next((word for kind, word in KINDS.items() if isinstance(block, kind)), "")


def seal_contents(block: Any) -> None:
    """A block that a later bake reuses keeps its first record, so that its edits stay known."""
    if kind_of(block) and CONTENTS not in block:
        block[CONTENTS] = json.dumps([bpy.app.version_string, *_checksums(block)])


def has_edited_contents(block: Any) -> bool:
    if CONTENTS not in block:
        return False
    (version, *then), now = json.loads(block[CONTENTS]), _checksums(block)
    # Another Blender gives nodes other sockets, so there only the names of the parts can be compared.
    return then != now if version == bpy.app.version_string else then[0] != now[0]


def _checksums(block: Any) -> list[int]:
    """Returns one of the names of its parts, and one of their values."""
    names, values = _of_mesh(block) if isinstance(block, Mesh) else _of_nodes(block)
    return [zlib.crc32(repr(sorted(names)).encode()), zlib.crc32(values)]


def _of_mesh(mesh: Any) -> tuple[list[str], bytes]:
    names = [each for each in mesh.attributes.keys() if not each.startswith(_OWN_ATTRIBUTES)]  # noqa: SIM118
    names += mesh.shape_keys.key_blocks.keys() if mesh.shape_keys else []
    holder = bpy.data.objects.new("", mesh)  # only an object can list a mesh's vertex groups
    names += holder.vertex_groups.keys()
    bpy.data.objects.remove(holder)
    # One without faces is a table for nodes, which may have millions of rows.
    places = np.empty(3 * len(mesh.vertices) * bool(mesh.polygons), np.float32)
    if len(places):
        mesh.vertices.foreach_get("co", places)
    return names, places.tobytes()


def _of_nodes(block: Any) -> tuple[list[str], bytes]:
    is_material = isinstance(block, Material)
    tree = block.node_tree if is_material else block
    nodes = tree.nodes[:] if tree else []
    sockets = [each for node in nodes for each in node.inputs if hasattr(each, "default_value")]
    values = [_plain(each.default_value) for each in sockets]
    values += [len(tree.links) if tree else 0, block.diffuse_color[:] if is_material else ()]
    return [each.name for each in nodes], repr(values).encode()


def _plain(value: Any) -> Any:
    """Names are left out, since renaming what a socket points to is no edit of the tree."""
    if value is None or isinstance(value, bpy.types.ID):
        return value is None
    return value if isinstance(value, str | int | float) else value[:]
