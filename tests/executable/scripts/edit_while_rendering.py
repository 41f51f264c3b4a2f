"""Renders an animation in the window, and meanwhile edits a keyed collider and presses Bake."""

import time

import bpy


def drive(window):
    scene = bpy.context.scene
    with window.in_view():
        bpy.ops.plausible.add_example(name="staircase", new_scene=False)
    scene.frame_end = 12
    ball = bpy.context.object
    ball.plausible.goals.clear()
    floor = next(each for each in scene.objects if each.plausible.role == "COLLIDER")
    floor.keyframe_insert("location", frame=1)
    with window.in_view():
        bpy.ops.plausible.solve()
    yield from window.idle()

    render, folder = scene.render, window.folder / "frames"
    # Cycles calls Python from its thread, which can leave this script unable to write.
    render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "OFF"
    render.resolution_percentage, render.filepath = 3, f"{folder}/"
    bpy.context.preferences.view.render_display_type = "NONE"
    playback = window.module("plausible_addon.host.session").session.playback
    take, refusals, solved_meanwhile = window.take(ball), set(), False
    bpy.app.handlers.render_post.append(lambda *_: time.sleep(0.3))  # as a real frame takes time
    with window.in_view():
        bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    while bpy.app.is_job_running("RENDER"):
        solved_meanwhile |= window.take(ball) is not take
        playback.clear()  # as an edit to a key does
        ball.plausible.surface.restitution *= 0.999
        try:
            with window.in_view():
                bpy.ops.plausible.bake("INVOKE_DEFAULT")
        except RuntimeError as error:
            refusals.add(str(error).strip())
        yield
    yield from window.move((810, 510))  # the render's operator ends on the next event
    yield from window.idle()
    window.report.update(
        frames=sorted(int(each.stem) for each in folder.iterdir()),
        refusals=sorted(refusals),
        solved_meanwhile=solved_meanwhile,
        solved_afterwards=window.take(ball) is not take,
    )
