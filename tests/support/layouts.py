"""Layouts for Ends Here, and how well their bakes end."""

import bpy
import numpy as np
from mathutils import Vector
from plausible.core.geometry import shapes
from plausible.core.maths import rotations

from .blender import add_goal, add_mesh, link
from .prop_scenes import copies, with_preset


def select(objects):
    bpy.context.view_layer.update()
    for each in bpy.context.scene.objects:
        each.select_set(each in objects)
    bpy.context.view_layer.objects.active = objects[0]
    return objects


def add_table(size=20.0):
    return with_preset(add_mesh("Table", shapes.ground(size)), "wood")


def add_camera(place=(0.1, -1.6, 0.9), aim=(0.1, 0, 0.1)):
    camera = bpy.context.scene.camera = link("Camera", bpy.data.cameras.new("Camera"), place)
    camera.rotation_euler = (Vector(aim) - Vector(place)).to_track_quat("-Z", "Y").to_euler()
    return camera


def blocks(places, size=(0.1, 0.1, 0.1), turns=None):
    block = add_mesh("Block", shapes.box(-np.array(size) / 2, np.array(size) / 2))
    return select(copies(with_preset(block, "box"), places, turns))


def mosaic(across=10, gap=0.01):
    return blocks([((0.1 + gap) * x, (0.1 + gap) * y, 0.05) for x, y in np.ndindex(across, across)])


def add_text(words, size=0.3, depth=0.04):
    curve = bpy.data.curves.new("Title", "FONT")
    curve.body, curve.size, curve.extrude = words, size, depth / 2
    return select([link("Title", curve, (0, 0, depth / 2))])[0]


def posed_can(frame=60):
    """A can that must stop upright on a mark on a frame, turned as that is."""
    profile = [(0, 0), (0.033, 0), (0.033, 0.115), (0, 0.115)]
    can = with_preset(add_mesh("Can", shapes.lathe(profile, 32), (-0.6, 0.2, 0.5)), "can")
    can.plausible.body.aim = "START"
    goal = add_goal(can, "POSE", (0.1, 0, 0), frame=frame, stop_on_frame=True)
    goal.tolerance, goal.angle, goal.target.rotation_euler.z = 0.001, np.radians(1), 0.7
    return {can: laid_out([goal.target])[goal.target]}


def ends_here(**options):
    """Presses the button, and returns the pieces with their world matrices."""
    bpy.ops.plausible.ends_here(**options)
    return laid_out(bpy.context.selected_objects)


def laid_out(objects):
    bpy.context.view_layer.update()
    return {each: np.array(each.matrix_world) for each in objects}


def end_errors(layout, frame=None):
    """The worst metres and degrees between the evaluated pieces and their layout."""
    scene = bpy.context.scene
    scene.frame_set(scene.frame_end if frame is None else frame)
    now, wanted = np.array([each.matrix_world for each in layout]), np.array(list(layout.values()))
    turns = now[:, :3, :3] @ np.linalg.inv(wanted[:, :3, :3])
    angles = np.linalg.norm(rotations.to_turn(rotations.from_matrix(turns)), axis=1)
    distances = np.linalg.norm(now[:, :3, 3] - wanted[:, :3, 3], axis=1)
    return distances.max() * scene.unit_settings.scale_length, np.degrees(angles.max())
