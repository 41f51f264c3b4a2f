"""A ski run by the mouse: crouch, rewind, take over, keep, and bake."""

import bpy
import numpy as np


def drive(window):
    report, scene = window.report, bpy.context.scene
    with window.in_view():
        bpy.ops.plausible.add_example(name="backflip")
    skier = bpy.data.objects["Skier"]
    bpy.data.objects.remove(bpy.data.objects["Firs"])  # slow to draw without a GPU
    yield from window.idle()
    scene.frame_set(60)
    yield from window.look((22, -22, 2), (22, 0, -2))
    with window.in_view():
        bpy.ops.wm.call_menu(name="PLAUSIBLE_MT_stunts")
    yield from window.screenshot("stunt")
    yield from window.tap("ESC")
    scene.frame_end, scene.plausible.auto_solve = 48, False
    skier.plausible.puppet.run, skier.plausible.puppet.tempo = None, 1.0
    session = window.module("plausible_addon.host.session").session
    region, space = window.region(), window.area.spaces[0]
    uncovered = window.module("plausible_addon.ui.viewport").uncovered

    def pad(crouch, lean):
        low, high = uncovered(window.area, region)
        (x, y), reach = (region.x, region.y) + (low + high) / 2, 0.36 * (high - low).min()
        return round(x + lean * reach), round(y + (1 - 2 * crouch) * reach)

    def elapsed():
        preview = session.previews.get(skier.session_uid)
        return preview[0].motions[0].end if preview else -1

    def perform(**options):
        with window.in_sidebar():
            bpy.ops.plausible.perform("INVOKE_DEFAULT", **options)
        yield from window.until(lambda: elapsed() >= 0)

    def room_beside_pad():
        return window.region("UI").x - pad(0.5, 1)[0] if space.show_region_ui else None

    yield from window.idle()
    yield from perform()
    report["room"] = [room_beside_pad()]
    yield from window.move(pad(0.1, 0))
    yield from window.tap("SPACE")
    yield from window.until(lambda: elapsed() > 0.2)
    yield from window.move(pad(0.9, 0.5), 1)
    reached = elapsed()
    yield from window.until(lambda: elapsed() > reached + 0.5)
    yield from window.tap("SPACE")
    yield
    report["paused"] = [elapsed()]
    yield from window.screenshot("performing")
    yield from window.move(pad(0.2, -0.5))
    report["paused"].append(elapsed())
    yield from window.tap("LEFT_ARROW")
    yield from window.until(lambda: elapsed() < report["paused"][0])
    yield from window.tap("LEFTMOUSE")
    yield from window.until(lambda: elapsed() >= 2)
    seen = session.previews[skier.session_uid][0].details["places"]
    yield from window.tap("RET")
    yield from window.idle()
    run = window.module("plausible_addon.systems.puppet.curves").read_run(scene, skier)
    report["poses"] = run.values.tolist()
    report["advice"] = {each.advice for each in window.take(skier).misses}.pop()
    yield from window.screenshot("missed")
    skier.plausible.goals.clear()

    scene.frame_set(30)
    yield from perform(take_over=True)
    report["taken over"] = elapsed()
    yield from window.tap("R")
    yield from window.until(lambda: elapsed() == 0)
    yield from window.tap("ESC")
    yield from window.idle()
    report["frame"] = scene.frame_current

    scene.plausible.takes.clear()
    with window.in_view():
        bpy.ops.plausible.bake("INVOKE_DEFAULT", selected_only=True)
    yield from window.idle()
    report["replayed"] = bool((window.take(skier).details["places"] == seen).all())
    scene.frame_set(25)
    hip = skier.matrix_world @ skier.pose.bones["torso"].head
    (slope,) = (each for each in scene.objects if each.plausible.role == "COLLIDER")
    normal = slope.closest_point_on_mesh(slope.matrix_world.inverted() @ hip)[2]
    shift = (complex(hip.x, hip.z) - seen[100, 0]) / complex(normal.x, normal.z)
    report["lift"], report["error"] = shift.real, abs(shift.imag)
    yield from window.look((hip.x, -9, hip.z + 1), hip)
    yield from window.screenshot("performed")
    yield from perform()
    report["skin shown"] = [skier.children[0].visible_get()]
    yield from window.tap("ESC")
    yield from window.idle()
    report["skin shown"].append(skier.children[0].visible_get())

    scene.frame_end = 24
    scene.frame_set(1)
    with window.in_view():
        bpy.ops.plausible.solve()
    end = window.take(skier).motions[0].positions_at(23 / 24)
    yield from window.look(np.add(end, (0, -9, 2)), end)
    yield from window.grab(end)
    yield from window.move(window.pixel_of(np.add(end, (1.2, 0, 0))), 4)
    yield from window.until(lambda: session.handle and session.handle.reaches)
    yield from window.screenshot("dragging")
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    take = window.take(skier)
    report["dragged"] = [take.motions[0].positions_at(23 / 24)[0] - end[0], len(take.misses)]

    for overlap in (False, True):
        bpy.context.preferences.system.use_region_overlap = overlap
        with window.in_view():
            bpy.ops.screen.area_split(direction="VERTICAL", factor=0.45)
        yield from window.idle()
        yield from perform()
        if overlap:  # such a sidebar fades out, and counts as shown until it has
            yield from window.until(lambda: not space.show_region_ui)
        yield from window.screenshot(f"pad {len(report['room'])}")
        report["room"].append(room_beside_pad())
        yield from window.tap("ESC")
        yield from window.idle()
    report["sidebar"] = space.show_region_ui
