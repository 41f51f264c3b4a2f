"""Pours and pictures, and what Blender shows of them."""

import bpy
import numpy as np
from plausible.core.geometry import shapes

from .blender import add_mesh, link


def add_poured(name="Sweet", shape=None, count=24, frames=8, emitter=None):
    """A body that is poured from a ball of 12 cm radius, 30 cm over the origin."""
    obj = add_mesh(name, shape or shapes.sphere(0.03, 12), (3, 3, 1), "BODY")
    if emitter is None:
        emitter = link("Spout", location=(0, 0, 0.3))
        emitter.empty_display_size = 0.12
    pour = obj.plausible.body.pour
    pour.emitter, pour.count, pour.spread_frames = emitter, count, frames
    return obj


def shown_copies(frame):
    """The (copies, 4, 4) matrices and the first materials of all that the bakes of pours show."""
    bpy.context.scene.frame_set(frame)
    matrices, materials = [], []
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        owner = (each.parent if each.is_instance else each.object).original
        if owner.get("plausible_bake") == ("swarm" if each.is_instance else "copy"):
            slots, face = each.object.material_slots, each.object.data.polygons[0]
            material = slots[face.material_index].material if slots else None
            if np.linalg.det(each.matrix_world):
                matrices.append(np.array(each.matrix_world))
                materials.append(material and material.original)
    return np.array(matrices).reshape(-1, 4, 4), materials


def add_image(name, rows, is_float=False):
    """`rows` are colours as the image holds them, from the top down."""
    pixels = np.array(rows, dtype=np.float32)[::-1]
    if pixels.shape[2] == 3:
        pixels = np.dstack([pixels, np.ones(pixels.shape[:2], np.float32)])
    image = bpy.data.images.new(name, *pixels.shape[1::-1], alpha=True, float_buffer=is_float)
    image.pixels.foreach_set(pixels.ravel())
    return image


def camera_above(height=2.0, **lens):
    camera = link("Camera", bpy.data.cameras.new("Camera"), (0, 0, height))
    for name, value in lens.items():
        setattr(camera.data, name, value)
    bpy.context.scene.camera = camera
    return camera


def select(*objects):
    layer = bpy.context.view_layer
    layer.update()
    for each in layer.objects:
        each.select_set(each in objects)
    layer.objects.active = objects[0]
