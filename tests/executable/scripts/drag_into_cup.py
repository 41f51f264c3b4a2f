"""An animator's first shot: a superball, a staircase, and the end of its path dragged into a cup."""

import bpy


def end_of(window):
    return window.take(bpy.data.objects["Ball"]).motions[0].positions[-1].tolist()


def model(window):
    for step in range(4):
        height = 0.17 * (4 - step)
        bpy.ops.mesh.primitive_cube_add(size=1, location=(0.28 * step - 0.98, 0, height / 2))
        bpy.context.object.scale = (0.28, 1.2, height)
    bpy.ops.mesh.primitive_plane_add(size=20)
    bpy.ops.plausible.apply_preset(name="carpet")
    bpy.ops.mesh.primitive_cylinder_add(
        vertices=16, radius=0.07, depth=0.12, end_fill_type="NOTHING", location=(0.8, -0.15, 0.06)
    )
    bpy.ops.plausible.apply_preset(name="paper_cup")
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.025, location=(-1.05, 0, 1.0))
    bpy.context.object.name = "Ball"
    bpy.ops.plausible.apply_preset(name="Superball")
    bpy.ops.plausible.add_colliders()
    bpy.context.object.plausible.body.velocity = (0.6, 0, 0)
    bpy.context.scene.frame_end = 140


def drive(window):
    report = window.report
    with window.in_view():
        model(window)
    yield from window.look((1.3, -1.9, 3.3), (0.7, 0, 0.2))
    yield from window.idle()
    with window.in_view():
        bpy.ops.ed.undo_push(message="Modelled")
    report["natural"] = end_of(window)
    yield from window.screenshot("path")

    yield from window.grab(report["natural"])
    yield from window.move(window.pixel_of((0.9, 0.4, 0)), 8)
    session = window.module("plausible_addon.host.session").session
    yield from window.until(lambda: session.previews)
    report["previewed"] = next(iter(session.previews.values()))[0].motions[0].positions[-1].tolist()
    yield from window.tap("ESC")
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    report["cancelled"] = end_of(window), len(bpy.data.objects["Ball"].plausible.goals)

    yield from window.grab(report["natural"])
    yield from window.move(window.pixel_of((0.8, -0.15, 0.03)), 12)
    yield from window.screenshot("dragging")
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    report["dropped"] = end_of(window)
    bpy.context.scene.frame_set(14)
    yield from window.screenshot("dropped")

    yield from window.tap("Z", ctrl=True)
    yield from window.idle()
    report["undone"] = end_of(window), len(bpy.data.objects["Ball"].plausible.goals)
    yield from window.tap("Z", ctrl=True, shift=True)
    yield from window.idle()
    report["redone"] = end_of(window)

    with window.in_view():
        bpy.ops.plausible.bake("INVOKE_DEFAULT", selected_only=True)
    yield from window.idle()
    yield from window.screenshot("baked")
    bpy.ops.wm.save_as_mainfile(filepath=str(window.folder / "cup.blend"), copy=True)

    mark = bpy.data.objects["Ball"].plausible.goals[0].target
    bpy.data.objects["Ball"].select_set(False)
    mark.select_set(True)
    bpy.context.view_layer.objects.active = mark
    yield from window.tap("G")
    yield from window.tap("Z", shift=True)
    yield from window.move(window.pixel_of((1.0, 0.3, 0.03)), 6)
    yield from window.tap("LEFTMOUSE")
    yield from window.idle()
    report["mark"], report["followed"] = list(mark.location), end_of(window)

    yield from window.screenshot("mark")
    with window.in_view():
        bpy.ops.plausible.select_owner()
    yield from window.screenshot("stale")
    yield from window.grab(report["followed"])
    yield from window.move(window.pixel_of((0.9, 0.0, 0)), 3)
    report["busy in mid-drag"] = session.busy
    bpy.ops.wm.open_mainfile(filepath=str(window.folder / "cup.blend"))
    yield from window.idle()
    report["reopened"] = end_of(window), session.busy, len(session.previews)
