"""Splits a text object into one mesh object for each letter."""

from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from .....core.errors import require
from .....core.geometry.topology import mesh_islands
from .....core.maths.vectors import Floats, Ints, components, floats
from .....core.work import finish
from ....host.props import settings_of
from ....scene import reading
from ....scene.marks import home_of
from ....settings import preset_values

_ACCENT = 0.25  # of the font's size; what is so small and so near belongs to the letter beside it


def require_solid(text: Any) -> None:
    require(text.data.body.strip(), f"'{text.name}' has no letters. Type some.")
    require(
        min(text.dimensions) > 0,
        f"'{text.name}' is flat. Give it some Extrude, under Geometry in its Data tab.",
    )


def split_letters(scene: Scene, text: Any) -> list[Object]:
    """The text itself stays, hidden and with no role."""
    with reading.evaluated_mesh(scene, text) as mesh:
        whole, vertices = bmesh.new(), reading.read_vertices(mesh)
        whole.from_mesh(mesh)
        triangles = reading.read_triangles(mesh)
    glyphs, typed = _glyphs(vertices, triangles, text.data), "".join(text.data.body.split())
    names = typed if len(typed) == len(glyphs) else map(str, range(1, 1 + len(glyphs)))
    letters = []
    for name, own in zip(names, glyphs, strict=True):
        middle = Matrix.Translation((vertices[own].min(axis=0) + vertices[own].max(axis=0)) / 2)
        letter = bpy.data.objects.new(f"{text.name} {name}", _part(whole, own, name, middle))
        letter.matrix_world, letter.color = text.matrix_world @ middle, text.color
        for slot in text.material_slots:
            letter.data.materials.append(slot.material)  # type: ignore[union-attr]
        home_of(scene, text).objects.link(letter)
        _inherit(letter, text)
        letters.append(letter)
    whole.free()
    settings_of(text).role = "NONE"
    text.hide_render = text.hide_viewport = True
    return letters


def _inherit(letter: Object, text: Object) -> None:
    own, theirs = settings_of(letter), settings_of(text)
    if theirs.role == "BODY":
        values = preset_values.for_file(theirs, ["role", "mass", "surface"], 1.0)
        preset_values.assign(own, preset_values.from_file(own.bl_rna, values, text.name, 1.0))
        own.preset, own.colliders = theirs.preset, theirs.colliders


def _part(whole: Any, vertices: Ints, name: str, middle: Matrix) -> Any:
    part, kept, mesh = whole.copy(), set(vertices.tolist()), bpy.data.meshes.new(name)
    bmesh.ops.delete(part, geom=[e for n, e in enumerate(part.verts) if n not in kept])
    part.transform(middle.inverted())
    part.to_mesh(mesh)
    part.free()
    return mesh


def _glyphs(vertices: Floats, triangles: Ints, font: Any) -> list[Ints]:
    """Returns the vertices of each letter, in the order in which one reads them."""
    islands = [np.unique(triangles[e]) for e in finish(mesh_islands(vertices, triangles))]
    lows, highs = (floats([f(vertices[e, :2], axis=0) for e in islands]) for f in (np.min, np.max))
    sizes, shared = (
        highs - lows,
        np.minimum(highs[:, None], highs) - np.maximum(lows[:, None], lows),
    )
    is_in_line = shared[..., 0] > 0.5 * np.minimum(sizes[:, None, 0], sizes[:, 0])
    gaps = np.where(is_in_line & (shared[..., 1] < 0), -shared[..., 1], np.inf)
    accents = np.flatnonzero(np.maximum(sizes[:, 1], gaps.min(axis=1)) < _ACCENT * font.size)
    labels = components(len(islands), np.column_stack([accents, gaps.argmin(axis=1)[accents]]))
    members = [np.flatnonzero(labels == each) for each in np.unique(labels)]
    middles = floats([lows[each].min(axis=0) + highs[each].max(axis=0) for each in members]) / 2
    lines = np.round((middles[:, 1].max() - middles[:, 1]) / (font.size * font.space_line) - 0.1)
    return [
        np.concatenate([islands[e] for e in members[n]]) for n in np.lexsort([middles[:, 0], lines])
    ]
