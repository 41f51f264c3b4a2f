"""Renders an animation in the window, and meanwhile edits a keyed collider and presses Bake."""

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
    render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    render.resolution_percentage, render.filepath = 3, f"{folder}/"
    bpy.context.preferences.view.render_display_type = "NONE"
    playback = window.module("plausible_addon.host.session").session.playback
    take, refusals = window.take(ball), set()
    with window.in_view():
        bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    while bpy.app.is_job_running("RENDER"):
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
        solved_afterwards=window.take(ball) is not take,
    )
