"""Esc while the shot plays, and a file loaded while it plays and in the drag of each role."""

import bpy

CAST = (
    ("tennis", "uv_sphere", {"radius": 0.05, "location": (0, 0, 0.1)}),
    ("maple_leaf", "plane", {"size": 0.1, "location": (0, 0, 0.5)}),
    ("character", "cone", {"radius1": 0.1, "depth": 0.2}),
    ("frog", "cube", {"size": 0.1, "location": (0, 0, 0.05)}),
)


def add(preset, primitive, placing):
    getattr(bpy.ops.mesh, f"primitive_{primitive}_add")(**placing)
    bpy.ops.plausible.apply_preset(name=preset)
    obj = bpy.context.view_layer.objects.active
    obj.name, obj.plausible.body.velocity = "Thing" if preset != "carpet" else "Floor", (0.3, 0, 0)
    if preset == "character":
        own = obj.plausible.character
        state, way = own.states.add(), own.transitions.add()
        state.name, state.action, state.speed = "go", bpy.data.actions.new("Pose"), 0.3
        way.source = way.target = "go"
    return obj


def drive(window):
    session = window.module("plausible_addon.host.session").session
    path = str(window.folder / "floor.blend")
    bpy.context.scene.frame_end = 60
    with window.in_view():
        add("carpet", "plane", {"size": 20})
    yield from window.look((0, -3, 3), (0, 0, 0))
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)

    def reload():
        bpy.ops.wm.open_mainfile(filepath=path)
        yield from window.idle()
        return session.busy + len(session.previews) + len(bpy.context.scene.plausible.takes)

    for preset, primitive, placing in CAST:
        with window.in_view():
            thing = add(preset, primitive, placing)
        yield from window.idle()
        end = window.take(thing).motions[0].positions[-1]
        yield from window.look((end[0], end[1] - 3, 3), end)
        yield from window.grab(end)
        yield from window.move(window.pixel_of((end[0] + 0.1, end[1], 0)), 3)
        yield from window.until(lambda: session.previews)
        window.report[f"left by a load in the drag of {preset}"] = yield from reload()
        yield from window.event("LEFTMOUSE", "RELEASE")

    for way in ("Esc", "a load"):
        scene = bpy.context.scene
        scene.frame_end, scene.plausible.auto_solve = 19_000, False
        scene.objects["Floor"].keyframe_insert("location")
        scene.objects["Floor"].constraints.new("LIMIT_SCALE")  # plain keys would need no playing
        with window.in_view():
            bpy.ops.mesh.primitive_grid_add(x_subdivisions=100, y_subdivisions=100)
            bpy.ops.object.modifier_add(type="WAVE")
            add(*CAST[0])
            bpy.ops.plausible.bake("INVOKE_DEFAULT")
        yield from window.until(lambda: bpy.context.scene.frame_current > 20)
        if way == "Esc":
            yield from window.screenshot("playing")
            yield from window.tap("ESC")
            yield from window.idle()
            window.report["left by Esc"] = (
                session.busy + len(scene.plausible.takes) + scene.frame_current - 1
            )
        window.report["left by a load while it plays"] = yield from reload()
