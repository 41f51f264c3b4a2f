"""A duck is dragged to a new mark, with its graph in the sidebar."""

import bpy


def drive(window):
    with window.in_view():
        bpy.ops.plausible.add_example(name="duck")
    duck = bpy.data.objects["Duck"]
    duck.plausible.goals.clear()
    duck.plausible.character.active_state = 15
    bpy.context.scene.frame_set(60)
    yield from window.look((0, -6, 6), (0.8, 0, 0))
    yield from window.idle()
    yield from window.grab(window.take(duck).motions[0].positions[-1])
    yield from window.move(window.pixel_of((0, -1, 0)), 6)
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    yield from window.screenshot("duck")
    with window.in_view():
        bpy.ops.plausible.bake("INVOKE_DEFAULT")
    yield from window.idle()
    bpy.context.scene.frame_set(300)
    window.report["end"] = list(duck.matrix_world.translation)
    yield from window.move((window.region("UI").x + 12, window.region("UI").y + 300))
    for _ in range(30):
        yield from window.event("WHEELDOWNMOUSE")
    yield from window.screenshot("duck_graph")
