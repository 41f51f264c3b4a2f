"""Finds a putt, drags the end of its path and the tip of its arrow, and keeps the throw."""

import bpy
import numpy as np


def drive(window):
    with window.in_view():
        bpy.ops.plausible.add_example(name="putt")
        bpy.ops.plausible.solve()
    scene, ball = bpy.context.scene, bpy.data.objects["Ball"]
    interface = window.module("plausible_addon.systems.bodies.aim_interface")
    yield from window.look((-1.6, -2.6, 1.9), (-1.1, 0, 0))
    yield from window.idle()
    window.report["misses"] = len(window.take(ball).misses)
    yield from window.screenshot("aiming")

    wanted = (-0.7, 0.6, 0.0)
    yield from window.grab(window.take(ball).motions[0].positions[-1])
    yield from window.move(window.pixel_of(wanted), steps=8)
    session = window.module("plausible_addon.host.session").session
    assert window.window.modal_operators, "the handle was not grabbed"
    yield from window.until(lambda: session.handle and session.handle.reaches)
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    end = window.take(ball).motions[0].positions[-1]
    window.report["lag"] = float(np.linalg.norm(np.subtract(window.pixel_of(end), window.pixel)))

    with window.in_view():
        bpy.ops.plausible.keep_throw()
    ball.plausible.goals.clear()
    yield from window.idle()
    arrow = interface.arrow_of(scene, ball)
    yield from window.grab(arrow.tip)
    yield from window.move(window.pixel_of(arrow.tip + np.array([0, -0.2, 0])), steps=6)
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    window.report["change"] = (ball.plausible.body.velocity[:] - arrow.velocity).tolist()
    yield from window.screenshot("aiming_edited")
