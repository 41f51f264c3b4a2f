"""The end of a frog's path is dragged to another lily pad."""

import bpy


def drive(window):
    with window.in_view():
        bpy.ops.plausible.add_example(name="frog")
    bpy.data.objects.remove(bpy.data.objects["Water"])
    frog, pad = bpy.data.objects["Frog"], bpy.data.objects["Small Pad.001"]
    yield from window.look((0.5, -2.2, 2.0), (0.2, 0, 0))
    yield from window.idle()
    bpy.context.scene.frame_set(99)
    yield from window.grab(window.take(frog).motions[0].positions[-1])
    yield from window.move(window.pixel_of(pad.location), steps=8)
    yield from window.screenshot("dragging")
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    take = window.take(frog)
    window.report["end"], window.report["misses"] = (
        list(take.motions[0].positions[-1]),
        len(take.misses),
    )
    window.report["follows"] = frog.plausible.goals[-1].target.parent.name
    with window.in_view():
        bpy.ops.plausible.bake(selected_only=True)
    yield from window.idle()
    yield from window.screenshot("baked")
