"""Examples with balls that bounce."""

import math
from typing import Any

import bpy
import numpy as np

from ....core.geometry import shapes
from ...baking.nodes import Nodes
from ...building.stage import Stage
from ...host.props import settings_of
from ...host.versions import use_nodes


def staircase(stage: Stage) -> None:
    """A superball bounces down a staircase and into a cup."""
    stage.frames(110, strobe=3)
    stage.floor("carpet", colour=(0.09, 0.12, 0.16))
    stage.mesh("Stairs", shapes.staircase(5, 0.17, 0.3, 1.2), (0.42, 0.22, 0.1), preset="wood")
    wall = [(0, 0), (0.05, 0), (0.068, 0.13), (0.065, 0.13), (0.048, 0.005), (0, 0.005)]
    cup = stage.mesh(
        "Cup", shapes.lathe(wall, 20), (0.9, 0.88, 0.82), (0.85, -0.1, 0), "paper_cup", smooth=True
    )
    ball = stage.ball("Ball", 0.025, (-1.45, 0, 1.08), "superball", (0.9, 0.08, 0.05))
    settings_of(ball).body.velocity = (0.62, 0, 0)
    stage.goal(ball, "REST", (0, 0, 0.03), tolerance=0.03, parent=cup)
    stage.camera((1.1, -3.6, 1.7), (-0.25, 0, 0.45))
    stage.select(ball)


def box(stage: Stage) -> None:
    """The same ball in two boxes: one smooth, and one with 8 degrees of tilt."""
    stage.frames(120, strobe=3)
    stage.mesh("Floor", shapes.ground(40), (0.3, 0.32, 0.36), (0, 0, -0.05))
    slabs = [
        ((-0.8, -0.3, -0.05), (0.8, 0.3, 0)), ((-0.8, 0.3, -0.05), (0.8, 0.33, 0.9)),
        ((-0.83, -0.3, -0.05), (-0.8, 0.33, 0.9)), ((0.8, -0.3, -0.05), (0.83, 0.33, 0.9)),
    ]  # fmt: skip
    walls = shapes.join([shapes.box(*each) for each in slabs])
    front = shapes.box((-0.8, -0.31, 0), (0.8, -0.3, 0.9))
    for name, x, tilt in (("Smooth", -0.92, 0), ("Rough", 0.92, 8)):
        room = stage.mesh(f"{name} Box", walls, (0.55, 0.4, 0.25), (x, 0, 0), "wood")
        pane = stage.mesh(f"{name} Pane", front, (1, 1, 1), (x, 0, 0), "wood")
        pane.hide_render, pane.display_type = True, "WIRE"
        ball = stage.ball(f"{name} Ball", 0.035, (x - 0.7, 0, 0.8), "golf", (0.9, 0.08, 0.05))
        own = settings_of(ball)
        own.body.velocity, own.body.velocity_spread, own.body.spin_spread = (0.9, 0, 0), 0, 0
        own.surface.rolling_friction = 0.08
        for each in (room, pane, ball):
            surface = settings_of(each).surface
            surface.max_tilt, surface.restitution_spread = math.radians(tilt), 0
    stage.camera((0, -5.0, 1.0), (0, 0, 0.4))
    stage.select(ball)


def tiles(stage: Stage) -> None:
    """The grout of a tiled floor knocks a ball aside, by the material's own bump image."""
    stage.frames(110, strobe=3)
    floor = stage.floor("concrete", size=12)
    uvs = floor.data.uv_layers.new().data
    for loop in floor.data.loops:
        uvs[loop.index].uv = floor.data.vertices[loop.vertex_index].co.xy / 0.15
    _tile(floor.active_material)
    surface = settings_of(floor).surface
    surface.use_bump, surface.max_tilt, surface.rolling_friction = True, math.radians(1), 0.08
    for index, colour in enumerate([(0.9, 0.08, 0.05), (0.95, 0.55, 0.05), (0.1, 0.3, 0.9)]):
        place = (-0.9, 0.15 * index - 0.1, 0.45)
        ball = stage.ball(f"Ball {index + 1}", 0.021, place, "golf", colour)
        settings_of(ball).body.velocity = (0.75, 0, 0)
    stage.camera((0.3, -2.5, 1.2), (0.05, 0, 0.1))
    stage.select(ball)


def _tile(material: Any) -> None:
    """One image gives a tile with rounded edges both its colour and its bump."""
    inset = np.minimum(np.arange(64) + 0.5, 63.5 - np.arange(64))
    heights = np.sin(np.clip((np.minimum(inset, inset[:, None]) - 1.5) / 4, 0, 1) * np.pi / 2)
    image: Any = bpy.data.images.new("Tile", 64, 64, is_data=True)
    image.pixels = np.dstack([heights, heights, heights, np.ones_like(heights)]).ravel()
    image.pack()
    tree = use_nodes(material)
    shader = Nodes(tree).find("BSDF_PRINCIPLED")
    texture, bump, ramp = (
        tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexImage", "Bump", "ValToRGB")
    )
    texture.image, bump.inputs["Distance"].default_value = image, 0.002
    texture.location, bump.location, ramp.location = (-700, 200), (-300, 0), (-350, 300)
    ramp.color_ramp.elements[0].color = (0.08, 0.075, 0.07, 1)
    ramp.color_ramp.elements[1].color = (0.42, 0.2, 0.12, 1)
    tree.links.new(texture.outputs["Color"], bump.inputs["Height"])
    tree.links.new(bump.outputs["Normal"], shader.inputs["Normal"])
    tree.links.new(texture.outputs["Color"], ramp.inputs[0])
    tree.links.new(ramp.outputs["Color"], shader.inputs["Base Color"])


def trick_shot(stage: Stage) -> None:
    """Off the table, the floor and the wall, and into a bucket on frame 48."""
    stage.frames(96, strobe=3)
    floor = stage.floor("concrete", (0.2, 0.21, 0.24))
    legs = [
        shapes.box((x, y, 0), (x + 0.05, y + 0.05, 0.7)) for x in (-0.45, 0.4) for y in (-0.4, 0.35)
    ]
    top = shapes.box((-0.5, -0.45, 0.7), (0.5, 0.45, 0.74))
    table = stage.mesh("Table", shapes.join([top, *legs]), (0.42, 0.22, 0.1), preset="wood")
    slab = shapes.box((0, -2.5, 0), (0.1, 2.5, 2.2))
    wall = stage.mesh("Wall", slab, (0.6, 0.56, 0.5), (1.5, 0, 0), "concrete")
    profile = [(0, 0), (0.12, 0), (0.16, 0.26), (0.155, 0.26), (0.116, 0.01), (0, 0.01)]
    bucket = stage.mesh(
        "Bucket", shapes.lathe(profile, 20), (0.75, 0.1, 0.06), (0.55, -1.3, 0), "paper_cup", True
    )
    ball = stage.ball("Ball", 0.033, (-1.1, 0.4, 1.5), "tennis", (0.7, 0.85, 0.1))
    own = settings_of(ball)
    own.body.velocity, own.body.velocity_spread, own.surface.restitution = (2.9, -1.0, 0), 0.5, 0.85
    for each in (table, floor, wall):
        stage.goal(ball, "TOUCH", target=each)
    stage.goal(ball, "PASS", (0, 0, 0.2), bucket, tolerance=0.08, frame=48)
    stage.goal(ball, "REST", (0, 0, 0.04), bucket, tolerance=0.1)
    stage.camera((-2.4, -4.8, 2.2), (0.3, -0.3, 0.7))
    stage.select(ball)


def baseball(stage: Stage) -> None:
    """A long hit that the wind and a little hang time just carry over the fence."""
    stage.frames(170, picture=118)
    stage.floor("carpet", (0.08, 0.22, 0.05), size=900)
    boards = shapes.box((0, -60, 0), (0.3, 60, 3))
    fence = stage.mesh("Fence", boards, (0.03, 0.08, 0.25), (100, 0, 0), "wood")
    ball = stage.ball("Ball", 0.037, (0, 0, 1), "baseball", (0.9, 0.9, 0.85))
    body = settings_of(ball).body
    body.velocity, body.velocity_spread = (35.4, 0, 23), 0.6
    body.air.use_drag, body.air.coefficient, body.air.gust, body.air.hang = True, 0.33, 4.0, 0.15
    stage.goal(ball, "PASS", (0.15, 0, 3.25), fence, tolerance=0.15)
    stage.goal(ball, "NEVER_TOUCH", target=fence)
    stage.camera((112, -13, 4.5), (85, 0, 6.5), lens=24).data.clip_end = 2000
    stage.select(ball)


EXAMPLES = {each.__name__: each for each in (staircase, box, tiles, trick_shot, baseball)}
