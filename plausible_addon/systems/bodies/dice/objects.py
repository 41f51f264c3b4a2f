"""Dice with numbers on, a coin, a box and a bottle, as objects."""

from typing import Any

import bpy
import numpy as np

from .....core.geometry import shapes
from .....core.geometry.dice import die, number_directions
from .....core.geometry.shapes import Mesh
from .....core.maths.vectors import Floats, cross, norm, unit
from ....building.stage import Point, Stage
from ....host.props import settings_of
from ....scene.reading import read_triangles, read_vertices

KINDS = ("D4", "D6", "D8", "D10", "D12", "D20", "COIN", "BOX", "BOTTLE")
_INK = 8e-6  # metres by which a number stands proud: too little for the hull to notice
_PIPS = ("4", "08", "048", "0268", "02468", "023568")  # cells of a 3 x 3 grid
_RED, _WHITE = (0.65, 0.02, 0.02), (0.95, 0.93, 0.88)
_GOLD, _BROWN = (0.8, 0.55, 0.15), (0.2, 0.1, 0.02)


def add_prop(stage: Stage, kind: str, location: Point, colour: Point = _RED) -> Any:
    if kind == "BOX":
        box = shapes.box((-0.15, -0.1, -0.06), (0.15, 0.1, 0.06))
        return stage.mesh("Box", box, (0.45, 0.28, 0.13), location, "box")
    if kind == "BOTTLE":
        profile = [(0, 0), (0.033, 0), (0.033, 0.14), (0.014, 0.19), (0.014, 0.21), (0, 0.21)]
        bottle = shapes.lathe(profile, 12)
        return stage.mesh("Bottle", bottle, (0.15, 0.45, 0.8), location, "bottle", True, 0.2)
    if kind == "COIN":
        name, preset, sides, colour, ink = "Coin", "coin", 2, _GOLD, _BROWN
    else:
        name, preset, sides, ink = kind, "die", int(kind[1:]), _WHITE
    parts = _coin() if kind == "COIN" else _die(sides)
    starts = np.cumsum([0] + [len(vertices) for vertices, _ in parts])
    faces = [face + start for (_, own), start in zip(parts, starts, strict=False) for face in own]
    shape = np.concatenate([vertices for vertices, _ in parts]), faces
    obj = stage.mesh(name, shape, colour, location, preset, roughness=0.3)
    obj.data.materials.append(stage.material(f"{name} Ink", ink))
    inked = sum(len(own) for _, own in parts[1:])
    for face in obj.data.polygons[len(obj.data.polygons) - inked :]:
        face.material_index = 1
    obj.rotation_mode, settings_of(obj).die.sides = "QUATERNION", sides
    return obj


def _coin() -> list[tuple[Floats, Any]]:
    """Returns the blank, and then the marks on it."""
    # Its rim is crowned, or its facets would let it stand on edge far too often.
    profile = [(0, -0.001), (0.0115, -0.001), (0.012, 0), (0.0115, 0.001), (0, 0.001)]
    up, across = np.array([0.0, 0.0, 1.0]), np.array([0.0, 0.011, 0.0])
    heads = _printed(_glyph("H"), up * 0.001, up, across)
    return [shapes.lathe(profile, 18), heads, _printed(_glyph("T"), -up * 0.001, -up, across)]


def _die(sides: int) -> list[tuple[Floats, Any]]:
    """Returns the blank, and then the marks on it."""
    solid = die(sides, 0.016 if sides in (6, 8, 10) else 0.019)
    rings = [solid.polygon(face) for face in range(sides)]
    parts: list[tuple[Floats, Any]] = [(solid.vertices, rings)]
    for number, (ring, normal) in enumerate(zip(rings, solid.normals, strict=True), start=1):
        parts += _numbers(sides, number, solid.vertices[ring], normal)
    return parts


def _numbers(sides: int, number: int, corners: Floats, normal: Floats) -> list[Mesh]:
    middle = corners.mean(axis=0)
    spokes = corners - middle
    if sides == 4:  # each corner has its number on all three of its faces
        numbers = (corners @ number_directions(4).T).argmax(axis=1) + 1
        return [
            _printed(_glyph(str(n)), middle + 0.42 * s, normal, 0.33 * s)
            for n, s in zip(numbers, spokes, strict=True)
        ]
    if sides == 6:
        angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
        disc, up = 0.17 * np.column_stack([np.cos(angles), np.sin(angles)]), spokes[:2].mean(axis=0)
        centres = 0.52 * (np.array([divmod(int(cell), 3) for cell in _PIPS[number - 1]]) - 1)
        return [
            _printed((disc + each, np.arange(16)[None]), middle, normal, up) for each in centres
        ]
    room = np.abs(norm(cross(spokes, unit(np.roll(spokes, 1, axis=0) - spokes)))).min()
    text = f"{number}." if number in (6, 9) else str(number)
    up = unit(spokes[norm(spokes).argmax()]) * room * (1.15 - 0.1 * len(text))
    return [_printed(_glyph(text), middle, normal, up)]


def _glyph(text: str) -> Mesh:
    """Returns flat text in Blender's own font, 1 high and centred on the origin."""
    curve: Any = bpy.data.curves.new("Number", "FONT")
    curve.body, curve.resolution_u, curve.offset = text, 3, 0.012
    obj = bpy.data.objects.new("Number", curve)
    mesh: Any = obj.to_mesh()
    points, triangles = read_vertices(mesh)[:, :2], read_triangles(mesh)
    bpy.data.batch_remove([obj, curve])
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return (points - middle) / np.ptp(points[:, 1]), triangles


def _printed(flat: Mesh, middle: Floats, normal: Floats, up: Floats) -> Mesh:
    return middle + _INK * normal + flat[0] @ np.array([cross(up, normal), up]), flat[1]
