"""Lands a text through the Ends Here dialog, and then poses a box by its ghost."""

import bpy
import numpy as np


def new_set():
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.context.scene.frame_end = 72
    bpy.ops.mesh.primitive_plane_add(size=12)
    bpy.context.object.plausible.role = "COLLIDER"
    bpy.ops.object.camera_add(location=(0.6, -1.6, 0.6), rotation=(1.3, 0, 0.35))
    bpy.context.scene.camera = bpy.context.object


def end_of(window, obj):
    scene = bpy.context.scene
    with window.in_view():
        bpy.ops.plausible.bake()
    scene.frame_set(scene.frame_end)
    return np.array(obj.matrix_world)


def land_a_text(window):
    with window.in_view():
        new_set()
        bpy.ops.object.text_add(location=(-0.1, 0, 0.03), radius=0.3)
        text = bpy.context.object.data
        text.body, text.extrude = "OK", 0.03
    yield from window.look((0.5, -1.5, 0.9), (0.2, 0, 0.3))
    yield from window.move(window.pixel_of((-0.4, 0, 0.6)))
    with window.in_view():
        bpy.ops.plausible.ends_here("INVOKE_DEFAULT")
    yield
    yield from window.screenshot("ends_here_dialog")
    yield from window.tap("RET")
    yield from window.idle()
    letters = [each for each in bpy.data.objects if each.plausible.body.arranged]
    window.report["solved"] = [window.take(each) is not None for each in letters]
    yield from window.screenshot("ends_here")
    laid_out = np.array(letters[0].matrix_world)
    window.report["off its place"] = np.abs(end_of(window, letters[0]) - laid_out)[:3, 3].max()


def pose_a_box(window):
    with window.in_view():
        new_set()
        bpy.ops.mesh.primitive_cube_add(size=0.1, location=(0, 0, 0.4))
        box = bpy.context.object
        bpy.ops.plausible.apply_preset(name="box")
        bpy.ops.plausible.face_camera()
    yield from window.idle()
    yield from window.screenshot("face_the_camera")
    ghost = box.plausible.goals[0].target
    ghost.location.x += 0.3
    ghost.rotation_euler.z += 1
    yield from window.idle()
    window.report["posed"] = window.take(box).motions[0].positions[-1].tolist()
    window.report["ghost"] = list(ghost.location)
    window.report["misses"] = len(window.take(box).misses)
    yield from window.screenshot("ghost")


def drive(window):
    yield from land_a_text(window)
    yield from pose_a_box(window)
