"""Painted copies of the animator's materials. The originals are never changed.

Cycles and EEVEE read each piece's exact colour through a node. Workbench reads no nodes, and to have
it show object colours would change every other object. So there is a copy for each of a few shades.
"""

from typing import Any

import bpy

from .....core.maths.vectors import Floats, floats
from ....baking.nodes import Nodes
from ....host.versions import use_nodes, uses_nodes
from ....storage import ledger

ATTRIBUTE = "plausible_colour"  # of an instance
_MARK = "plausible_paint"
_GREY = (0.8, 0.8, 0.8)  # of whatever has no material


class PaintedMaterials:
    def __init__(self, shades: Floats) -> None:
        self._shades, self._made = shades, dict[tuple[Any, int, bool], Any]()

    def get(self, source: Any, shade: int, for_instances: bool = False) -> Any:
        """Returns a material like `source`, which may be None, but for its colour."""
        key = (source, shade, for_instances)
        if key not in self._made:
            self._made[key] = marked(_painted(source, self._shades[shade], for_instances))
        return self._made[key]


def colour_of(material: Any, obj: Any = None) -> Floats:
    """Returns the colour that a material has, on an object if that is given."""
    if material is None:
        return floats(_GREY)
    for socket in _colour_inputs(material)[:1] if _has_nodes(material) else ():
        if not socket.is_linked:
            return floats(socket.default_value[:3])
        source = socket.links[0].from_socket
        if source.node.type == "RGB":
            return floats(source.default_value[:3])
        if source.node.type == "OBJECT_INFO" and obj is not None:
            return floats(obj.color[:3])
    return floats(material.diffuse_color[:3])


def marked(block: Any) -> Any:
    """Returns a finished data-block, marked as one that exists only for the paint."""
    block[_MARK] = True
    ledger.seal_contents(block)
    return block


def is_paint(block: Any) -> bool:
    return block is not None and bool(block.get(_MARK))


def delete_unused_paint() -> list[str]:
    """Returns a sentence for each block that is kept, since the animator has edited it."""
    notes, data = [], bpy.data
    for blocks in (data.node_groups, data.objects, data.meshes, data.materials):
        unused = [e for e in blocks if not e.users and e.library is None and is_paint(e)]
        for each in filter(ledger.has_edited_contents, unused):
            del each[_MARK]
            each.use_fake_user = True
            notes.append(f"The edited paint is kept as '{each.name}'.")
        if unused := [each for each in unused if is_paint(each)]:
            data.batch_remove(unused)
    return notes


def _painted(source: Any, shade: Floats, for_instances: bool) -> Any:
    has_inputs = source is not None and _has_nodes(source) and _colour_inputs(source)
    material: Any = source.copy() if has_inputs else bpy.data.materials.new("Paint")
    material.name, material.use_fake_user = f"{source.name} Paint" if source else "Paint", False
    ledger.disown(material)
    nodes = Nodes(use_nodes(material))
    if source is not None and not has_inputs:
        shader = nodes.find("BSDF_PRINCIPLED")
        material.roughness = shader.inputs["Roughness"].default_value = source.roughness
        material.metallic = shader.inputs["Metallic"].default_value = source.metallic
    if for_instances:
        outputs = nodes.add(
            "ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=ATTRIBUTE
        )
    else:
        outputs = nodes.add("ShaderNodeObjectInfo")
    colour = next(each for each in outputs if each.type == "RGBA")
    for socket in _colour_inputs(material):
        socket.default_value = (*shade, 1.0)
        nodes.tree.links.new(colour, socket)
    material.diffuse_color[:3] = shade.tolist()
    return material


def _has_nodes(material: Any) -> bool:
    return material.node_tree is not None and uses_nodes(material)


def _colour_inputs(material: Any) -> list[Any]:
    """Returns the main colour of each shader that is in use, but for those that only add gloss."""
    shaders = [
        node
        for node in material.node_tree.nodes
        if node.type not in ("BSDF_TRANSPARENT", "HOLDOUT")
        and any(each.type == "SHADER" and each.is_linked for each in node.outputs)
    ]
    matt = [each for each in shaders if each.type not in ("BSDF_GLOSSY", "BSDF_ANISOTROPIC")]
    colours = [[e for e in node.inputs if e.type == "RGBA"] for node in shaders]
    main = [own[0] for node, own in zip(shaders, colours, strict=True) if own and node in matt]
    return main or [own[0] for own in colours if own]
