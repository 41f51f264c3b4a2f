"""A die's face and a pool table's pocket, each chosen by a click in the view."""

import bpy


def drive(window):
    with window.in_view():
        bpy.ops.mesh.primitive_plane_add(size=20)
        bpy.ops.plausible.apply_preset(name="felt")
        bpy.ops.plausible.add_prop(kind="D6")
    die = bpy.data.objects["D6"]
    yield from window.look((0.05, -0.3, 0.25), (0, 0, 0.13))
    yield from window.idle()
    with window.in_sidebar():
        bpy.ops.plausible.pick_face("INVOKE_DEFAULT")
    yield from window.until_picking()
    yield from window.move(window.pixel_of((0, -0.008, 0.2)))
    yield from window.tap("LEFTMOUSE")
    yield from window.idle()
    window.report["axis"] = list(die.plausible.goals[0].axis)
    window.report["die misses"] = len(window.take(die).misses)
    yield from window.screenshot("die")

    bpy.data.batch_remove(list(bpy.data.objects))
    with window.in_view():
        bpy.ops.plausible.add_pool_table(rack="NINE")
    bpy.data.batch_remove([bpy.data.objects[f"Ball {number}"] for number in range(2, 9)])
    cue, ball = bpy.data.objects["Cue Ball"], bpy.data.objects["Ball 1"]
    cue.plausible.pool.ball = ball
    yield from window.look((0.2, -1.6, 3.4), (0.2, 0, 0.76))
    yield from window.idle()
    with window.in_sidebar():
        bpy.ops.plausible.choose_pocket("INVOKE_DEFAULT")
    yield from window.until_picking()
    yield from window.move(window.pixel_of((0.95, -0.45, 0.78)))
    yield from window.tap("LEFTMOUSE")
    yield from window.idle()
    with window.in_sidebar():
        bpy.ops.plausible.find_shots("INVOKE_DEFAULT")
    yield from window.idle()
    yield from window.screenshot("pool")
    window.report["pocket"] = list(ball.plausible.goals[0].target.location)
    window.report["shots"] = len(bpy.context.scene.plausible.shelf), len(window.take(ball).misses)
