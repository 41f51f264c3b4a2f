"""Water that reads as water: its material, a sky for it to mirror, and banks and pads."""

from typing import Any

import bpy
import numpy as np

from ...core.geometry import shapes
from ...core.maths.vectors import Floats
from ..baking.nodes import Nodes
from ..host.props import settings_of
from ..host.versions import use_nodes
from .stage import Point, Stage

_GRASS, _MUD = (0.05, 0.105, 0.02), (0.015, 0.03, 0.025)


def water_material(tint: Point = (0.8, 0.93, 0.92)) -> Any:
    """Returns glass that shadows pass through, as a path tracer seldom finds a light through a wave."""
    material = Stage.material("Water", tint, roughness=0.0)
    material.diffuse_color, material.roughness = (0.1, 0.3, 0.4, 1.0), 0.1
    material.use_raytrace_refraction = True
    nodes = Nodes(use_nodes(material))
    glass, output = (nodes.find(kind) for kind in ("BSDF_PRINCIPLED", "OUTPUT_MATERIAL"))
    glass.inputs["IOR"].default_value, glass.inputs["Transmission Weight"].default_value = 1.333, 1
    # Silt blurs some of the bed. Without any, a denoiser follows the bed and wipes out the rings.
    silt = nodes.add("ShaderNodeBsdfRefraction", (*tint, 1.0), 0.32, 1.333)[0]
    seen = nodes.add("ShaderNodeMixShader", 0.3, glass.outputs[0], silt)[0]
    clear = nodes.add("ShaderNodeBsdfTransparent", (*tint, 1.0))[0]
    is_shadow = nodes.add("ShaderNodeLightPath")[1]
    mixed = nodes.add("ShaderNodeMixShader", is_shadow, seen, clear)[0]
    nodes.tree.links.new(mixed, output.inputs["Surface"])
    return material


def cloudy_sky(stage: Stage) -> None:
    """Sets a sky with light and dark in it, since waves show only by what they mirror."""
    stage.scene.world = bpy.data.worlds.new("Cloudy Sky")
    nodes = Nodes(use_nodes(stage.scene.world))
    direction = nodes.add("ShaderNodeTexCoord")[0]
    flattened = nodes.vector("MULTIPLY", direction, (1.0, 1.0, 4.0))
    clouds = nodes.add("ShaderNodeTexNoise", flattened, 3.0, 3.0)[0]
    background = nodes.find("BACKGROUND")
    colour = _blend(nodes, clouds, (0.36, 0.64), (0.05, 0.15, 0.38), (1.15, 1.3, 1.55))
    nodes.tree.links.new(colour, background.inputs["Color"])
    # A real sky is far brighter than the ground that it lights. Only mirrors are told so.
    is_mirrored = nodes.add("ShaderNodeLightPath")[3]
    strength = nodes.math("MULTIPLY_ADD", is_mirrored, 3.0, 0.7)
    nodes.tree.links.new(strength, background.inputs["Strength"])


def add_water(stage: Stage, size: float, preset: str = "pond", resolution: int = 192) -> Any:
    """Adds a square at height 0, under a cloudy sky. Banks give it its shape."""
    water = stage.mesh("Water", shapes.ground(size), (0, 0, 0), preset=preset)
    bpy.data.materials.remove(water.data.materials.pop())
    water.data.materials.append(water_material())
    settings_of(water).water.resolution = resolution
    settings_of(water).colliders = None  # so that it answers whatever is added to the scene
    cloudy_sky(stage)
    return water


def add_banks(
    stage: Stage, radius: float, depth: float, dry: Point = _GRASS, wet: Point = _MUD
) -> Any:
    """Adds ground with a hollow in it. The shore wanders about within a tenth of `radius`."""
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    rings = np.append(np.linspace(0, 1.5, 46), [2, 4, 40])[:, None]
    shore = radius * (1 + 0.06 * np.sin(2 * angles + 1) + 0.04 * np.sin(5 * angles))
    bed, land = depth * np.tanh(3.5 * (rings - 1)), 0.3 * depth * np.tanh(12 * (rings - 1))
    shape = _polar_grid(rings * shore, angles, np.where(rings < 1, bed, land), closed=True)
    banks = stage.mesh("Banks", shape, dry, preset="gravel", smooth=True, roughness=0.9)
    _mottle(banks.data.materials[0], dry, wet, (0.0, 0.15 * depth), 25 / radius)
    return banks


def add_pad(stage: Stage, name: str, place: Point, radius: float, turn: float = 0.0) -> Any:
    """Adds a lily pad that floats, and that things land on. Its top is 4 mm above `place`."""
    angles = turn + np.linspace(0.12, 2 * np.pi - 0.12, 33)
    rings = radius * np.array([0.0, 0.5, 0.92, 1.0, 1.0])[:, None]
    heights = np.array([0.004, 0.004, 0.004, 0.007, -0.002])[:, None]
    shape = _polar_grid(rings * (1 + 0.015 * np.cos(8 * angles)), angles, heights, closed=False)
    pad = stage.mesh(name, shape, (0.035, 0.15, 0.015), place, "felt", smooth=True, roughness=0.6)
    settings_of(pad).floats = True
    return pad


def _polar_grid(radii: Floats, angles: Floats, heights: Floats, closed: bool) -> shapes.Mesh:
    points = np.stack([radii * np.cos(angles), radii * np.sin(angles), heights + 0 * angles], -1)
    return points.reshape(-1, 3), shapes.lattice(len(radii), len(angles), closed)[:, ::-1]


def _mottle(
    material: Any, dry: Point, wet: Point, heights: tuple[float, float], scale: float
) -> None:
    """Darkens the material under water and speckles it, so that waves have something to bend."""
    nodes = Nodes(material.node_tree)
    place = nodes.add("ShaderNodeNewGeometry")[0]
    colour = _blend(nodes, nodes.add("ShaderNodeSeparateXYZ", place)[2], heights, wet, dry)
    noise = nodes.add("ShaderNodeTexNoise", place, scale, 5.0, 0.7)[0]
    speckles = _blend(nodes, noise, (0.35, 0.7), (0.5, 0.5, 0.5), (1.6, 1.5, 1.3))
    shader = nodes.find("BSDF_PRINCIPLED")
    shader.inputs["Specular IOR Level"].default_value = 0.0
    nodes.tree.links.new(nodes.vector("MULTIPLY", colour, speckles), shader.inputs["Base Color"])


def _blend(nodes: Nodes, value: Any, ends: tuple[float, float], low: Point, high: Point) -> Any:
    share = nodes.add("ShaderNodeMapRange", value, *ends, interpolation_type="SMOOTHSTEP")[0]
    return nodes.add("ShaderNodeMix", share, low, high, data_type="VECTOR")[0]
