"""The director's notes: many takes are narrowed, a bounce is raised, and a stroke is drawn."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

_TO_HANDLE = 14  # pixels from a point of the path


def drive(window: Any) -> Iterator[None]:
    with window.in_view():
        bpy.ops.plausible.add_example(name="staircase")
    ball, space = bpy.data.objects["Ball"], window.area.spaces[0]
    remove_goal(ball)
    ball.plausible.seed, bpy.context.scene.plausible.show_cones = 8, False
    space.overlay.show_extras = space.overlay.show_cursor = space.show_region_toolbar = False
    yield from window.look((0.3, -2.9, 1.45), (0.0, 0, 0.42))
    yield from window.idle()
    yield from options(window)
    yield from higher(window, ball)
    remove_goal(ball)
    yield from window.idle()
    yield from like_this(window)


def press(window: Any, operator: Any) -> Iterator[None]:
    """Starts a tool as its button in the sidebar does."""
    session = window.module("plausible_addon.host.session").session
    sidebar = {"window": window.window, "area": window.area, "region": window.region("UI")}
    with bpy.context.temp_override(**sidebar):
        operator("INVOKE_DEFAULT")
    yield from window.until(lambda: session.guides)


def draw(window: Any, points: Any, **modifiers: bool) -> Iterator[None]:
    yield from window.move(window.pixel_of(points[0]))
    yield from window.event("LEFTMOUSE", "PRESS", **modifiers)
    for point in points[1:]:
        yield from window.move(window.pixel_of(point), 1)
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield


def options(window: Any) -> Iterator[None]:
    yield from press(window, bpy.ops.plausible.browse_takes)
    browser = window.window.modal_operators[0]
    for x, low, high, forbids in ((0.5, 0.33, 0.55, False), (0.85, 0.17, 0.4, True)):
        yield from window.until(lambda: browser._growth is None)
        yield from draw(window, np.linspace((x, 0, low), (x, 0, high), 6), ctrl=forbids)
    yield from window.until(lambda: browser._growth is None)
    yield from window.screenshot("options")
    yield from window.tap("ESC")
    yield from window.idle()


def higher(window: Any, ball: Any) -> Iterator[None]:
    apexes_of = window.module("core.bodies.directing.apexes").apexes_of
    apex = apexes_of(window.take(ball).motions[0], np.array([0.0, 0.0, 1.0]))[1]
    x, y = window.pixel_of(apex.place)
    yield from window.move((x + 2, y + _TO_HANDLE + 2))
    yield from window.move((x, y + _TO_HANDLE))
    yield from window.event("LEFTMOUSE", "PRESS")
    yield from window.move((x, y + _TO_HANDLE + 6), 4)
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    yield from window.move((x + 8, y + 60))
    yield from window.screenshot("higher")


def like_this(window: Any) -> Iterator[None]:
    """The stroke is three arcs, each from one point over a top to the next."""
    shares = np.linspace(0, 1, 12)[:, None]
    lands = np.array([(-0.72, 0, 0.72), (-0.2, 0, 0.38), (0.4, 0, 0.03), (0.8, 0, 0.03)])
    arcs = [
        (1 - shares) * start + shares * end + 4 * shares * (1 - shares) * np.array([0, 0, rise])
        for start, end, rise in zip(lands, lands[1:], (0.33, 0.42, 0.17), strict=False)
    ]
    yield from press(window, bpy.ops.plausible.draw_stroke)
    yield from draw(window, np.vstack(arcs))
    yield from window.idle()
    bpy.context.object.plausible.goals[0].target.select_set(True)  # or it is black on dark
    yield from window.screenshot("like_this")


def remove_goal(ball: Any) -> None:
    bpy.data.objects.remove(ball.plausible.goals[0].target)
    ball.plausible.goals.clear()
