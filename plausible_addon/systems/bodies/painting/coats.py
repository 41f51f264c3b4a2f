"""Puts paint on objects and on instances, and takes it off again."""

from collections.abc import Callable, Iterable
from typing import Any

import bpy
import numpy as np

from .....core.maths.vectors import Floats, Ints
from ....baking.nodes import Nodes
from ....host.props import settings_of
from .materials import ATTRIBUTE, is_paint, marked

_SHADE = "plausible_shade"
# From a material that a piece has, or None, and the number of its shade, to the one that it gets
Repaint = Callable[[Any, int], Any]


def own_materials(obj: Any) -> list[Any]:
    """Returns what each of its slots holds under any paint."""
    covered, found = settings_of(obj).paint.slots, []
    for index, slot in enumerate(obj.material_slots):
        if index < len(covered) and _is_as_painted(slot, covered[index]):
            is_own = covered[index].link == "OBJECT"
            found.append(covered[index].own if is_own else obj.data.materials[index])
        else:
            found.append(slot.material)
    return found


def is_recoloured(obj: Any) -> bool:
    """Whether the animator has changed its colour or a material since it was painted."""
    paint = settings_of(obj).paint
    same_slots = all(map(_is_as_painted, obj.material_slots, paint.slots))
    return paint.is_coated and not (same_slots and obj.color[:3] == paint.given_colour[:])


def coat(obj: Any, colour: Floats, shade: int, repaint: Repaint) -> None:
    """The materials go on the object and not on its mesh, which others may share."""
    _uncover(obj)
    paint = settings_of(obj).paint
    paint.is_coated, paint.own_colour = True, obj.color[:3]
    obj.color[:3] = paint.given_colour = colour.tolist()
    if hasattr(obj.data, "materials") and not obj.material_slots:
        obj.data.materials.append(None)
        paint.added_slot = True
    for slot in obj.material_slots:
        covered, source = paint.slots.add(), slot.material
        covered.link, slot.link = slot.link, "OBJECT"
        covered.own, covered.given = slot.material, repaint(source, shade)
        slot.material = covered.given


def coat_instances(
    swarm: Any, colours: Floats, shades: Ints, sources: list[Any], repaint: Repaint
) -> None:
    """Gives it a last modifier, which colours the instances and swaps each of their `sources`."""
    strip([swarm])
    table: Any = bpy.data.meshes.new(f"{swarm.name} Paint")
    table.vertices.add(len(colours))
    table.vertices.foreach_set("co", colours.astype(np.float32).ravel())
    table.attributes.new(_SHADE, "INT", "POINT").data.foreach_set("value", shades.astype(np.int32))
    holder = marked(bpy.data.objects.new(table.name, marked(table)))
    holder.hide_render = holder.hide_viewport = True  # appending links it into the scene
    nodes = Nodes(bpy.data.node_groups.new(table.name, "GeometryNodeTree"))
    rows, index = nodes.geometry_of(holder), nodes.add("GeometryNodeInputIndex")[0]
    colour = nodes.stored(rows, "position", index, "FLOAT_VECTOR")
    shade = nodes.stored(rows, _SHADE, index)
    coloured = nodes.add(
        "GeometryNodeStoreNamedAttribute", nodes.geometry_in(), None, ATTRIBUTE, colour,
        data_type="FLOAT_VECTOR", domain="INSTANCE",
    )[0]  # fmt: skip
    # Whatever is none of the others counts as the first, so a new material is painted over too.
    first, *others = sorted(sources, key=bool)
    faces, rest = {e: nodes.add("GeometryNodeMaterialSelection", e)[0] for e in others}, 1.0
    for each in faces.values():
        rest = nodes.math("SUBTRACT", rest, each)
    faces = {first: rest if others else None} | faces
    joined = nodes.add("GeometryNodeJoinGeometry")[0]
    for number in np.unique(shades).tolist():
        is_own = nodes.math("COMPARE", shade, number, 0.25)
        own = nodes.add("GeometryNodeSeparateGeometry", coloured, is_own, domain="INSTANCE")[0]
        for source, chosen in faces.items():
            own = nodes.add("GeometryNodeSetMaterial", own, chosen, repaint(source, number))[0]
        nodes.tree.links.new(own, joined.node.inputs[0])
    nodes.add("NodeGroupOutput", joined)
    swarm.modifiers.new("Paint", "NODES").node_group = marked(nodes.tree)


def has_coat(obj: Any) -> bool:
    return settings_of(obj).paint.is_coated or bool(_paint_modifiers(obj))


def strip(objects: Iterable[Any]) -> None:
    """Takes the paint off. What the animator has changed since stays."""
    slotted = set()
    for obj in objects:
        for modifier in _paint_modifiers(obj):
            obj.modifiers.remove(modifier)
        _uncover(obj)
        if settings_of(obj).paint.added_slot:
            settings_of(obj).paint.added_slot = False
            slotted.add(obj.data)
    for obj in bpy.data.objects if slotted else ():
        if obj.data in slotted and any(each.material for each in obj.material_slots):
            slotted.remove(obj.data)
            settings_of(obj).paint.added_slot = settings_of(obj).paint.is_coated
    for mesh in (each for each in slotted if len(each.materials) == 1):
        mesh.materials.clear()


def _uncover(obj: Any) -> None:
    paint = settings_of(obj).paint
    if paint.is_coated and obj.color[:3] == paint.given_colour[:]:
        obj.color[:3] = paint.own_colour
    for slot, covered in zip(obj.material_slots, paint.slots, strict=False):
        if _is_as_painted(slot, covered):
            slot.material = covered.own
            slot.link = covered.link
    paint.slots.clear()
    paint.is_coated = False


def _is_as_painted(slot: Any, covered: Any) -> bool:
    return slot.link == "OBJECT" and slot.material == covered.given


def _paint_modifiers(obj: Any) -> list[Any]:
    return [each for each in obj.modifiers if each.type == "NODES" and is_paint(each.node_group)]
