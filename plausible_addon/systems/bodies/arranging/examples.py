"""Examples that start from their last frame."""

import colorsys
import math

import bpy
import numpy as np

from .....core.geometry import shapes
from ....building.stage import Stage
from ....host.evaluation import layer_of
from ....host.props import settings_of
from ....scene.reading import read_triangles, read_vertices
from .laying import Landing, lay_out

_SIDE, _PITCH = 0.1, 0.125  # of a block, and from one to the next


def title(stage: Stage) -> None:
    """Toy blocks tumble in from off camera, one after another, and spell a word."""
    stage.frames(84, picture=46)
    stage.floor("wood", (0.13, 0.14, 0.18), size=12)
    stage.camera((0.25, -1.0, 0.5), (0.0, 0, 0.1), lens=40)
    word, blocks = "PLAY", []
    for index, letter in enumerate(word):
        place = (_PITCH * (index - (len(word) - 1) / 2), 0, _SIDE / 2)
        colour = colorsys.hsv_to_rgb(0.17 * index, 0.9, 0.8)
        blocks.append(stage.mesh(f"Block {letter}", _block(letter), colour, place, "block"))
        mesh = blocks[-1].data
        mesh.materials.append(stage.material("Letter", (0.95, 0.93, 0.85)))
        for face in mesh.polygons:
            face.material_index = face.index >= 12
        settings_of(blocks[-1]).body.shape = "HULL"
    layer_of(stage.scene).update()
    lay_out(stage.scene, blocks, Landing("OFF_CAMERA", None, "IN_ORDER", 36, 72, 0.7, 0.5))
    stage.select(blocks[0])


def product_spot(stage: Stage) -> None:
    """A can is tossed in, and stops on its mark on frame 32, with its label to the camera."""
    stage.frames(48, strobe=2)
    stage.floor("wood", (0.75, 0.45, 0.08), size=12)
    wall = [(0.033, height) for height in (0.0, 0.03, 0.085, 0.115)]
    shape = shapes.lathe([(0, 0), *wall, (0, 0.115)], 32)
    can = stage.mesh("Can", shape, (0.7, 0.02, 0.03), (-1.1, 0.0, 0.3), "can", True, 0.25)
    can.data.materials.append(stage.material("Label", (0.95, 0.93, 0.85), 0.3))
    can.data.materials.append(stage.material("Lid", (0.6, 0.62, 0.65), 0.2))
    for face in can.data.polygons:
        is_label = face.center.y < -0.022 and 0.03 < face.center.z < 0.085
        face.material_index = 2 if abs(face.normal.z) > 0.5 else int(is_label)
    own = settings_of(can)
    own.body.aim, own.surface.restitution = "START", 0.4
    camera = stage.camera((0.05, -0.85, 0.25), (-0.1, 0, 0.15), lens=42)
    pose = stage.goal(can, "POSE", (0, 0, 0), frame=32, stop_on_frame=True, tolerance=0.002)
    pose.angle = math.radians(2)
    pose.target.rotation_euler.z = math.atan2(camera.location.x, -camera.location.y)
    stage.select(can)


def _block(letter: str) -> shapes.Mesh:
    """A cube with a letter printed on its front."""
    curve = bpy.data.curves.new("Letter", "FONT")
    curve.body, curve.size, curve.resolution_u = letter, _SIDE, 3  # type: ignore[attr-defined]
    text = bpy.data.objects.new("Letter", curve)
    mesh = text.to_mesh()
    flat, triangles = read_vertices(mesh)[:, :2], read_triangles(mesh)
    bpy.data.batch_remove([text, curve])
    x, z = (flat - (flat.min(axis=0) + flat.max(axis=0)) / 2).T
    printed = np.column_stack([x, np.full(len(x), -_SIDE / 2 - 3e-5), z])
    return shapes.join([shapes.box([-_SIDE / 2] * 3, [_SIDE / 2] * 3), (printed, triangles)])


EXAMPLES = {each.__name__: each for each in (title, product_spot)}
