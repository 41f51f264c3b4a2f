"""A bounce is dragged in time: once with Esc, and once to keep it."""

import bpy


def drive(window):
    report = window.report
    with window.in_view():
        bpy.ops.plausible.add_example(name="staircase")
    ball = bpy.data.objects["Ball"]
    ball.plausible.goals.clear()
    ball.plausible.body.release_window = 8
    bpy.context.scene.plausible.show_cones = False
    yield from window.look((-0.2, -3.2, 1.3), (-0.2, 0, 0.55))
    yield from window.idle()

    def second_bounce():
        timing = window.module("plausible_addon.systems.bodies.directing.bounce_timing")
        return timing.timed_bounces(bpy.context.scene, ball, window.take(ball), 0)[1]

    before = second_bounce()
    x, y = window.pixel_of(before.point)
    scale = bpy.context.preferences.system.ui_scale
    below = y - round(14 * scale)
    for ending in ("ESC", "LEFTMOUSE"):
        yield from window.move((x + 2, below - 2))
        yield from window.move((x, below))
        yield from window.event("LEFTMOUSE", "PRESS")
        yield from window.move((x + round(36 * scale), below), 3)
        if ending == "ESC":
            yield from window.screenshot("bounce_drag")
            yield from window.event("ESC", "PRESS")
        yield from window.event("LEFTMOUSE", "RELEASE")
        yield from window.idle()
        report[ending] = [
            (e.kind, e.count, e.frame - round(before.frame)) for e in ball.plausible.goals
        ]
    report["off"] = second_bounce().frame - ball.plausible.goals[0].frame
    with window.in_view():  # as a button of the list does
        bpy.ops.plausible.time_bounce("INVOKE_DEFAULT", bounce=2, frame=round(before.frame))
    yield from window.idle()
    report["back"] = second_bounce().frame - round(before.frame)
