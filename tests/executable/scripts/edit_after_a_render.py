"""Has a redraw end just after a render begins, which leaves Blender read-only, and then edits."""

import threading
import time

import bpy

rendering, drawing, started = threading.Event(), threading.Event(), threading.Event()


class Engine(bpy.types.RenderEngine):
    bl_idname, bl_label = "WAITING", "Waiting"

    def render(self, _depsgraph):
        rendering.set()
        time.sleep(1)


def draw(_header, _context):
    if started.is_set():
        drawing.set()
        rendering.wait(10)


def edit(_manager, _context):
    bpy.context.object.plausible.surface.restitution *= 0.9


def drive(window):
    with window.in_view():
        bpy.ops.plausible.add_example(name="staircase", new_scene=False)
        bpy.context.object.plausible.goals.clear()
        bpy.ops.plausible.solve()
    yield from window.idle()
    take = window.take(bpy.context.object)

    # This script is a timer too, so it needs a property's callback for its edit.
    bpy.types.WindowManager.edit = bpy.props.BoolProperty(update=edit)
    bpy.utils.register_class(Engine)
    bpy.types.VIEW3D_HT_header.append(draw)
    bpy.app.handlers.render_pre.append(lambda *_: drawing.wait(60))
    bpy.context.scene.render.engine = Engine.bl_idname
    bpy.context.scene.render.resolution_percentage = 3
    bpy.context.preferences.view.render_display_type = "NONE"
    with window.in_view():
        bpy.ops.render.render("INVOKE_DEFAULT")
    started.set()
    window.area.tag_redraw()
    yield from window.until(lambda: not bpy.app.is_job_running("RENDER"))
    yield from window.move((510, 310))  # the render's operator ends on the next event

    bpy.context.window_manager.edit = True
    yield from window.idle()
    window.report["solved_afterwards"] = window.take(bpy.context.object) is not take
