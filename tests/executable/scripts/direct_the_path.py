"""Grabbing the path in mid-flight, building it bounce by bounce, and browsing takes."""

import bpy


def drive(window):
    report = window.report
    with window.in_view():
        bpy.ops.plausible.add_example(name="staircase")
    ball = bpy.data.objects["Ball"]
    ball.plausible.goals.clear()
    ball.plausible.body.show_region = ball.plausible.body.show_tree = True
    yield from window.look((0.6, -3.4, 2.6), (0.6, 0, 0.2))
    yield from window.idle()
    yield from window.screenshot("reach")
    ball.plausible.body.show_region = ball.plausible.body.show_tree = False
    yield from window.idle()

    place = window.take(ball).motions[0].positions_at(1.0)
    yield from window.grab(place)
    yield from window.move(window.pixel_of(place + (0.04, 0, 0.02)), 5)  # noqa: RUF005
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    report["pins"] = [(goal.kind, goal.frame) for goal in ball.plausible.goals]
    report["moved"] = (window.take(ball).motions[0].positions_at(1.0) - place).tolist()
    ball.plausible.goals.clear()

    with window.in_sidebar():
        bpy.ops.plausible.construct("INVOKE_DEFAULT")
    yield from window.until_picking()
    for point in [(-1.3, 0, 0.87), (-1.0, 0.05, 0.7), (-0.8, 0.1, 0.53)]:
        yield from window.move(window.pixel_of(point))
        yield from window.tap("LEFTMOUSE")
    yield from window.screenshot("construct")
    yield from window.tap("BACK_SPACE")
    yield from window.tap("RET")
    yield from window.idle()
    report["kept"] = ball.plausible.body.kept

    with window.in_view():
        bpy.ops.plausible.solve("INVOKE_DEFAULT", selected_only=True, takes=4)
    yield from window.idle()
    bpy.context.scene.frame_set(30)
    yield from window.screenshot("takes")
    report["offered"] = len(bpy.context.scene.plausible.shelf)
