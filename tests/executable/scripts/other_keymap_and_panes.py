"""Picks and performs under the Industry Compatible keymap, in Quad View, at twice the scale."""

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d


def drive(window):
    report = window.report
    bpy.utils.keyconfig_set(bpy.utils.preset_find("Industry_Compatible", "keyconfig"))
    bpy.context.preferences.view.ui_scale *= 2
    window.area.spaces[0].show_region_ui = False  # it would cover a whole pane
    with window.in_view():
        bpy.ops.mesh.primitive_plane_add(size=20)
        bpy.ops.plausible.apply_preset(name="felt")
        bpy.ops.plausible.add_prop(kind="D6")
        bpy.ops.screen.region_quadview()
    yield from window.idle()
    die, free = bpy.data.objects["D6"], window.area.spaces[0].region_3d
    panes = [each for each in window.area.regions if each.type == "WINDOW"]

    def start(operator):
        with window.in_view():
            operator("INVOKE_DEFAULT")
        yield from window.move((window.pixel[0] + 3, window.pixel[1]), 3)

    def navigate(pane, button):
        """Returns whether the view moved, and whether the operator still runs."""
        before, x, y = pane.data.view_matrix.copy(), pane.x + 150, pane.y + pane.height // 3
        yield from window.move((x, y))
        yield from window.event(button, alt=True)
        for step in range(1, 5):
            window.pixel = (x + 12 * step, y + 12 * step)
            yield from window.event("MOUSEMOVE", "NOTHING", alt=True)
        yield from window.event(button, "RELEASE", alt=True)
        yield from window.event("LEFT_ALT", "RELEASE")
        yield
        return [pane.data.view_matrix != before, len(window.window.modal_operators) == 1]

    turning = next(each for each in panes if each.data == free)
    top = next(e for e in panes if e != turning and e.data.view_matrix[2][2] > 0.99)
    for pane in panes:
        pane.data.view_location, pane.data.view_distance = die.location, 0.1
    yield from start(bpy.ops.plausible.pick_face)
    yield from window.until_picking()
    report["orbit while picking"] = yield from navigate(turning, "LEFTMOUSE")
    x, y = location_3d_to_region_2d(top, top.data, die.location)
    yield from window.move((round(top.x + x), round(top.y + y)))
    yield from window.tap("LEFTMOUSE")
    yield from window.idle()
    report["axis"] = list(die.plausible.goals[0].axis)

    bpy.data.batch_remove(list(bpy.data.objects))
    with window.in_view():
        bpy.ops.plausible.add_example(name="backflip", new_scene=False)
    bpy.data.objects.remove(bpy.data.objects["Firs"])  # slow to draw without a GPU
    bpy.context.scene.frame_end, bpy.context.scene.plausible.auto_solve = 24, False
    bpy.context.object.plausible.goals.clear()
    previews = window.module("plausible_addon.host.session").session.previews
    yield from window.idle()
    yield from start(bpy.ops.plausible.perform)
    yield from window.until(lambda: previews)
    report["zoom while performing"] = yield from navigate(turning, "RIGHTMOUSE")
    report["orbit while performing"] = yield from navigate(turning, "LEFTMOUSE")
    ((take, _),) = previews.values()
    report["performed"] = take.motions[0].end
    yield from window.screenshot("quad_view")
    yield from window.tap("RIGHTMOUSE")
    yield from window.idle()
