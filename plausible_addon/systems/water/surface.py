"""Bakes the moving surface."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ....core.maths.vectors import Array, Floats
from ....core.water.simulate import Recording
from ....core.water.skin import Skin, skin_of
from ....core.work import Work
from ...baking.meshes import FrameRange, held, new_mesh, new_player, table, write_shape_keys
from ...baking.nodes import Nodes
from ...host.props import settings_of
from ...scene import reading
from ...storage.ledger import Ledger
from .site import Site


def plan_surface(
    obj: Object, site: Site, recording: Recording, reel: FrameRange
) -> Work[Callable[[Ledger], None]]:
    own, skin, places = settings_of(obj).water, None, site.vertices
    if not site.keeps_mesh:
        skin = skin_of(recording.basin, site.vertices, site.triangles, own.sides)
        places = skin.vertices[: skin.moving]
    columns, weights = recording.basin.gauges(places)
    heights = np.empty((reel.count, len(places)), dtype=np.float32)
    for frame, surface in enumerate(recording.surfaces()):
        heights[frame] = np.einsum("vc,vc->v", surface.take(columns), weights)
        yield frame / reel.count
    write = _write_nodes if own.form == "NODES" else _write_shape_keys
    return lambda book: write(book, site, skin, heights, reel)


def _write_nodes(
    book: Ledger, site: Site, skin: Skin | None, heights: Array, reel: FrameRange
) -> None:
    """Each frame is an attribute, named by its number, of a mesh that is in no scene."""
    obj: Any = book.obj
    nodes = new_player(book, obj, f"{obj.name} Waves")
    if obj.override_library is None:  # the animator's modifiers then work on the waves
        obj.modifiers.move(len(obj.modifiers) - 1, 0)
    surface = nodes.geometry_in()
    if skin is not None:
        surface = _in_place_of(nodes, surface, held(book, nodes, _skin_mesh(book, site, skin)))
    frames = {str(frame): each for frame, each in enumerate(heights)}
    stored, elapsed = table(book, nodes, f"{obj.name} Waves", frames), reel.elapsed(nodes)
    index, frame = nodes.add("GeometryNodeInputIndex")[0], nodes.math("FLOOR", elapsed)
    ends = [
        nodes.stored(stored, nodes.add("FunctionNodeValueToString", each)[0], index)
        for each in (frame, nodes.math("ADD", frame, 1))
    ]
    lift = nodes.vector("SCALE", tuple(site.to_object[:3, 2]), nodes.mix(elapsed, ends))
    surface = nodes.add("GeometryNodeSetPosition", surface, None, None, lift)[0]
    if skin is None:
        surface = nodes.add("GeometryNodeSetShadeSmooth", surface)[0]
    nodes.add("NodeGroupOutput", surface)


def _in_place_of(nodes: Nodes, own: Any, grid: Any) -> Any:
    """The grid, with whatever material the animator gives their own mesh, now or later."""
    marked = nodes.add("GeometryNodeStoreNamedAttribute", own, None, "plausible_own", 1.0)[0]
    joined = nodes.add("GeometryNodeJoinGeometry", grid)[0]
    nodes.tree.links.new(marked, joined.node.inputs[0])
    is_own = nodes.add("GeometryNodeInputNamedAttribute", "plausible_own")[0]
    kept = nodes.add("GeometryNodeDeleteGeometry", joined, is_own)[0]
    return nodes.add("GeometryNodeSetMaterialIndex", kept, None, 0)[0]


def _write_shape_keys(
    book: Ledger, site: Site, skin: Skin | None, heights: Array, reel: FrameRange
) -> None:
    obj: Any = book.obj
    if skin is None:
        mesh = book.made(site.mesh.copy())
        mesh.shade_smooth()
    else:
        mesh = _skin_mesh(book, site, skin, site.mesh.materials)
    book.keep("data")
    obj.data = mesh
    obj.shape_key_clear()
    calm = reading.read_vertices(mesh)

    def shapes() -> Iterator[Floats]:
        for each in heights:
            yield calm + np.pad(each, (0, len(calm) - len(each)))[:, None] * site.to_object[:3, 2]

    write_shape_keys(book, obj, reel, shapes())


def _skin_mesh(book: Ledger, site: Site, skin: Skin, materials: Any = ()) -> Any:
    quads = skin.quads if np.linalg.det(site.to_object) > 0 else skin.quads[:, ::-1]
    vertices = reading.transformed(skin.vertices, site.to_object)
    mesh = new_mesh(book, f"{book.obj.name} Surface", vertices, quads, materials)
    if skin.top < len(quads):
        is_flat = np.arange(len(quads)) >= skin.top
        mesh.attributes.new("sharp_face", "BOOLEAN", "FACE").data.foreach_set("value", is_flat)
    # The animator's UVs carry over as the nearest that are linear, which is exact for a plane.
    corners = site.vertices[reading.read_corners(site.mesh)]
    for layer in site.mesh.uv_layers:
        known = reading.read_array(layer.uv, "vector", np.float32, 2)
        fit = np.linalg.lstsq(np.column_stack([corners, np.ones(len(corners))]), known, None)[0]
        values = (skin.vertices[quads, :2] @ fit[:2] + fit[2]).astype(np.float32)
        mesh.uv_layers.new(name=layer.name).uv.foreach_set("vector", values.ravel())
    return mesh
