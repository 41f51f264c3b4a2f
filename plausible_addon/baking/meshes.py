"""Meshes that hold a bake, frame by frame: as attributes for nodes, or as shape keys."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.maths.key_fitting import Curves
from ...core.maths.vectors import Array, Floats, Ints
from ..scene.shot import Shot
from ..scene.timing import key_frames_per_frame
from ..storage.ledger import Ledger
from .fcurves import write_curves
from .nodes import Nodes

MOST_MEGABYTES = 1000  # of one such bake


@dataclass(frozen=True)
class FrameRange:
    """The frames that are stored."""

    first: float
    stretch: float  # see `timing.key_frames_per_frame`
    count: int

    @staticmethod
    def of(shot: Shot, times: Floats) -> "FrameRange":
        """From the second of each."""
        return FrameRange(
            round(shot.clock.frame(times[0])), key_frames_per_frame(shot.scene), len(times)
        )

    def elapsed(self, nodes: Nodes) -> Any:
        return nodes.elapsed(self.first, self.stretch, self.count)


def new_mesh(book: Ledger, name: str, vertices: Floats, faces: Ints, materials: Any = ()) -> Any:
    """Smooth, from (faces, corners) that all have as many corners."""
    mesh: Any = book.made(bpy.data.meshes.new(name))
    mesh.vertices.add(len(vertices))
    mesh.vertices.foreach_set("co", vertices.astype(np.float32).ravel())
    mesh.loops.add(faces.size)
    mesh.loops.foreach_set("vertex_index", faces.astype(np.int32).ravel())
    mesh.polygons.add(len(faces))
    mesh.polygons.foreach_set("loop_start", np.arange(len(faces), dtype=np.int32) * faces.shape[1])
    mesh.update(calc_edges=True)
    for material in materials:
        mesh.materials.append(material)
    return mesh


def held(book: Ledger, nodes: Nodes, mesh: Any) -> Any:
    """A mesh's geometry, through an object that is in no scene."""
    return nodes.geometry_of(book.made(bpy.data.objects.new(mesh.name, mesh)))


def table(book: Ledger, nodes: Nodes, name: str, columns: Mapping[str, Array]) -> Any:
    """The geometry of a `table_mesh`."""
    return held(book, nodes, table_mesh(book, name, columns))


def table_mesh(book: Ledger, name: str, columns: Mapping[str, Array]) -> Any:
    """Its points carry (rows,) or (rows, 3) attributes. Short ones end in zeros."""
    rows = max(len(each) for each in columns.values())
    mesh: Any = book.made(bpy.data.meshes.new(name))
    mesh.vertices.add(rows)
    for key, values in columns.items():
        kind, field = ("FLOAT", "value") if values.ndim == 1 else ("FLOAT_VECTOR", "vector")
        padded = np.zeros((rows, *values.shape[1:]), dtype=np.float32)
        padded[: len(values)] = values
        attribute = mesh.attributes[key] if key == "position" else None
        (attribute or mesh.attributes.new(key, kind, "POINT")).data.foreach_set(
            field, padded.ravel()
        )
    return mesh


def new_player(book: Ledger, obj: Any, name: str) -> Nodes:
    """The empty tree of a new modifier, which goes last."""
    modifier = obj.modifiers.new("Plausible", "NODES")
    book.added(modifier, "modifiers", obj)
    modifier.node_group = book.made(bpy.data.node_groups.new(name, "GeometryNodeTree"))
    return Nodes(modifier.node_group)


def write_shape_keys(book: Ledger, obj: Any, reel: FrameRange, shapes: Iterable[Floats]) -> None:
    """A relative key for each frame, on a mesh of the bake's own. Each fades into the next."""
    obj.shape_key_add(name="Basis", from_mix=False)
    keys = obj.data.shape_keys
    keys.animation_data_create().action = book.made(bpy.data.actions.new(f"{obj.name} Bake"))
    for index, vertices in enumerate(shapes):
        frame = reel.first + index
        block = obj.shape_key_add(name=f"Frame {frame:g}", from_mix=False)
        block.points.foreach_set("co", vertices.astype(np.float32).ravel())
        steps = np.arange(-(index > 0), 1 + (index < reel.count - 1))
        curve = Curves(frame + steps, 1.0 - np.abs(steps)[:, None])
        write_curves(keys, block.path_from_id("value"), curve, stretch=reel.stretch)
