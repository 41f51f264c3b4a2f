"""A plane becomes a rainy pond, and is baked from the sidebar. Esc stops the first try."""

import bpy


def bake(window):
    with window.in_sidebar():
        bpy.ops.plausible.bake("INVOKE_DEFAULT", selected_only=True)


def drive(window):
    scene = bpy.context.scene
    with window.in_view():
        bpy.ops.mesh.primitive_plane_add(size=2)
        bpy.ops.plausible.apply_preset(name="pond")
    pond = bpy.data.objects["Plane"]
    pond.plausible.water.rain = True
    yield from window.look((0, -2.6, 1.6), (0.3, 0, 0))
    yield from window.idle()
    bake(window)
    yield from window.tap("ESC")
    yield from window.idle()
    window.report["after esc"] = [
        len(scene.objects),
        len(pond.modifiers),
        len(scene.plausible.takes),
    ]

    scene.frame_end = 30
    bake(window)
    yield from window.idle()
    scene.frame_set(24)
    yield from window.idle()
    yield from window.screenshot("water")
    heights = [
        v.co.z for v in pond.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    ]
    window.report["waves"] = max(heights) - min(heights)
    window.report["stale"] = len(window.module("plausible_addon.host.session").session.stale)
