"""The director's notes: a bounce is dragged higher, a stroke is drawn, and many takes are narrowed."""

import bpy
import numpy as np


def drive(window):
    report = window.report
    with window.in_view():
        bpy.ops.plausible.add_example(name="staircase")
    ball = bpy.data.objects["Ball"]
    ball.plausible.goals.clear()
    bpy.context.scene.plausible.show_cones, bpy.context.scene.frame_end = False, 64
    yield from window.look((0.1, -3.4, 1.9), (0.1, 0, 0.5))
    yield from window.idle()

    def apexes():
        found = window.module("core.bodies.directing.apexes")
        return found.apexes_of(window.take(ball).motions[0], np.array([0.0, 0.0, 1.0]))

    before = apexes()
    x, y = window.pixel_of(before[1].place)
    above = round(14 * bpy.context.preferences.system.ui_scale)
    yield from window.move((x + 2, y + above + 2))
    yield from window.move((x, y + above))
    yield from window.event("LEFTMOUSE", "PRESS")
    top = window.pixel_of(before[1].place + np.array([0, 0, 0.01]))[1]
    yield from window.move((x, top + above), 4)
    yield from window.screenshot("apex_drag")
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    yield from window.screenshot("apexes")
    report["heights"] = [(goal.kind, goal.count) for goal in ball.plausible.goals]
    report["raised"] = [
        new.place[2] - old.place[2] for old, new in zip(before[:2], apexes(), strict=False)
    ]

    def press(operator):
        with window.in_sidebar():
            operator("INVOKE_DEFAULT")
        yield from window.until(lambda: session.guides)

    def draw(points, **modifiers):
        yield from window.move(window.pixel_of(points[0]), 1)
        yield from window.event("LEFTMOUSE", "PRESS", **modifiers)
        for point in points[1:]:
            window.pixel = window.pixel_of(point)
            yield from window.event("MOUSEMOVE", "NOTHING")
        yield from window.event("LEFTMOUSE", "RELEASE")

    def path():
        motion = window.take(ball).motions[0]
        return motion.positions_at(motion.outline(2000))

    session = window.module("plausible_addon.host.session").session
    bpy.data.objects.remove(ball.plausible.goals[0].target)
    ball.plausible.goals.clear()
    yield from window.idle()
    yield from press(bpy.ops.plausible.browse_takes)
    browsing = window.window.modal_operators[0]

    def count():
        yield
        yield from window.until(lambda: browsing._growth is None)
        report.setdefault("left", []).append(len(browsing._left))

    yield from count()
    yield from window.screenshot("options")
    yield from draw([(0.5, 0, 0.25), (0.5, 0, 0.4), (0.5, 0, 0.6)])
    yield from count()
    yield from draw([(-1.4, 0, 1.3), (-1.3, 0, 1.0), (-1.5, 0, 0.9)], ctrl=True)
    yield
    report["ruled out"] = len(browsing._left)
    yield from window.tap("BACK_SPACE")
    yield from count()
    yield from draw([(0.8, 0, 0.2), (0.8, 0, 0.4), (0.8, 0, 0.6)], ctrl=True)
    yield from count()
    yield from window.move(window.pixel_of(browsing._left[0].path[45]))
    yield from window.screenshot("options_narrowed")
    drawn = browsing._hovered.path
    yield from window.tap("LEFTMOUSE")
    yield from window.idle()
    report["end moved"] = float(np.abs(path()[-1] - drawn[-1]).max())

    wanted = window.take(ball).motions[0].positions_at(np.linspace(0, 1.2, 24))
    with window.in_view():
        bpy.ops.plausible.new_take()
    yield from window.idle()
    yield from press(bpy.ops.plausible.draw_stroke)
    yield from draw(wanted)
    yield from window.idle()
    yield from window.screenshot("like_this")
    report["stroke"] = [(goal.kind, goal.tolerance) for goal in ball.plausible.goals]
    report["misses"] = len(window.take(ball).misses)
