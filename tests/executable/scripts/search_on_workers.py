"""A die's long search in a window: its best so far, Keep Best, Esc, a worker's death, and a cure."""

import bpy

_KEEP_BEST = 126  # pixels from the top of the sidebar to the button


def model(window):
    bpy.ops.mesh.primitive_plane_add(size=4)
    bpy.ops.plausible.apply_preset(name="felt")
    bpy.ops.mesh.primitive_cube_add(size=0.016, location=(0, 0.2, 0.12), rotation=(0.4, 0.7, 0))
    bpy.ops.plausible.apply_preset(name="die")
    die = bpy.context.object
    die.plausible.body.velocity, die.plausible.body.spin = (0, -0.7, 0), (20, 0, 5)
    mark = bpy.data.objects.new("Mark", None)
    bpy.context.scene.collection.objects.link(mark)
    mark.location, mark.empty_display_size = (0.02, 0.0, 0.008), 0.01
    bpy.context.scene.frame_end, bpy.context.scene.plausible.auto_solve = 48, False
    goal = die.plausible.goals.add()
    goal.kind, goal.target, goal.tolerance = "REST", mark, 1e-9
    return die


def drive(window):
    report, session = window.report, window.module("plausible_addon.host.session").session
    farm = window.module("plausible_addon.host.workers").farm
    with window.in_view():
        die = model(window)
    yield from window.look((0.3, -0.35, 0.35), (0, 0.05, 0.02))
    yield from window.idle()

    def search():
        with window.in_view():
            bpy.ops.plausible.solve("INVOKE_DEFAULT")
        yield from window.until(lambda: session.previews)
        return session.previews[die.session_uid][0].motions[0].positions[-1]

    yield from search()
    yield from window.tap("ESC")
    yield from window.idle()
    report["takes after Esc"] = len(bpy.context.scene.plausible.takes)

    shown = yield from search()
    yield from window.screenshot("searching")
    for worker in farm.pool.processes:
        worker.process.kill()
    session.previews.clear()
    yield from window.until(lambda: session.previews)
    sidebar, scale = window.region("UI"), bpy.context.preferences.system.ui_scale
    top = sidebar.y + sidebar.height
    yield from window.move((sidebar.x + sidebar.width // 2, top - round(_KEEP_BEST * scale)))
    yield from window.tap("LEFTMOUSE")
    report["pressed"] = session.keep_best
    yield from window.idle()
    kept, mark = window.take(die).motions[0].positions[-1], die.plausible.goals[0].target
    report["shown and kept"] = [float(sum((e - mark.location) ** 2) ** 0.5) for e in (shown, kept)]

    die.plausible.goals[0].tolerance, mark.location.x = 0.02, 0.35
    with window.in_view():
        bpy.ops.plausible.solve("INVOKE_DEFAULT")
    yield from window.idle()
    report["advice"] = window.take(die).misses[0].advice
    yield from window.screenshot("cure")
    with window.in_view():
        bpy.ops.plausible.apply_cure("INVOKE_DEFAULT")
    yield from window.idle()
    report["misses after the cure"] = len(window.take(die).misses)

    yield from window.until(lambda: session.reach)
    end = window.take(die).motions[0].positions[-1]
    yield from window.look((0.5, -0.7, 0.8), (0.1, 0, 0))
    yield from window.grab(end)
    yield from window.move(window.pixel_of((0.1, -0.05, 0)), 10)
    yield from window.until(lambda: session.handle)
    report["ring from the cursor"] = abs(session.handle.cursor[:2] - (0.1, -0.05)).max()
    yield from window.screenshot("dragging a die")
    yield from window.tap("ESC")
    yield from window.idle()

    def survivors(leave):
        with window.in_view():
            bpy.ops.plausible.new_take("INVOKE_DEFAULT")
        yield from window.until(lambda: len(farm.pool.processes) > 1)
        processes = [each.process for each in farm.pool.processes]
        leave()
        return sum(each.is_alive() for each in processes)

    path = str(window.folder / "die.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    report["after a load"] = yield from survivors(lambda: bpy.ops.wm.open_mainfile(filepath=path))
    yield from window.idle()
    name = "bl_ext.user_default.plausible"
    report["after disabling"] = yield from survivors(
        lambda: bpy.ops.preferences.addon_disable(module=name)
    )
    for _ in range(10):
        yield
