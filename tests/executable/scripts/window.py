"""Drives a real window. A script defines `drive(window)`, a generator that yields to let it redraw."""

import importlib
import json
import os
import runpy
import shutil
import sys
import time
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

FULL_WIDTH = 1600  # pixels; a narrower window has the same layout, at a smaller scale
HANG = 240  # seconds; long enough for a search on a busy machine


class Window:
    def __init__(self, folder):
        self.folder, self.report, self.pixel = folder, {}, (500, 350)

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        return next(each for each in self.window.screen.areas if each.type == "VIEW_3D")

    def region(self, kind="WINDOW"):
        return next(each for each in self.area.regions if each.type == kind)

    def module(self, name):
        return importlib.import_module(f"bl_ext.user_default.plausible.{name}")

    def in_view(self):
        return bpy.context.temp_override(window=self.window, area=self.area, region=self.region())

    def in_sidebar(self):
        region = self.region("UI")
        return bpy.context.temp_override(window=self.window, area=self.area, region=region)

    def take(self, obj):
        stored = self.module("plausible_addon.storage.store").stored_take(bpy.context.scene, obj)
        return stored and stored.take

    def event(self, kind, value="PRESS", **modifiers):
        self.window.event_simulate(kind, value, x=self.pixel[0], y=self.pixel[1], **modifiers)
        yield

    def tap(self, kind, **modifiers):
        yield from self.event(kind, "PRESS", **modifiers)
        yield from self.event(kind, "RELEASE", **modifiers)

    def pixel_of(self, point):
        region = self.region()
        x, y = location_3d_to_region_2d(region, self.area.spaces[0].region_3d, Vector(point))
        return round(region.x + x), round(region.y + y)

    def move(self, pixel, steps=2):
        start = self.pixel
        for step in range(1, steps + 1):
            self.pixel = tuple(
                round(a + (b - a) * step / steps) for a, b in zip(start, pixel, strict=True)
            )
            yield from self.event("MOUSEMOVE", "NOTHING")
            yield

    def grab(self, point):
        """A gizmo must be hovered before it is pressed."""
        x, y = self.pixel_of(point)
        yield from self.move((x + 2, y + 2))
        yield from self.move((x, y))
        yield from self.event("LEFTMOUSE", "PRESS")
        yield

    def until(self, condition):
        deadline = time.monotonic() + HANG
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            yield

    def idle(self):
        """Until no operator and no live solve is running."""
        live = self.module("plausible_addon.verbs.live")
        yield
        yield
        yield from self.until(
            lambda: not (self.window.modal_operators or bpy.app.timers.is_registered(live._tick))
        )

    def until_picking(self):
        """An operator that asks for a click ignores any that comes before it has drawn its guide."""
        session = self.module("plausible_addon.host.session").session
        yield from self.until(lambda: any(purpose == "picking" for _, purpose in session.guides))

    def press(self, button, confirm=False, **properties):
        """Runs an operator as its button does, confirms any dialog, and waits for its work."""
        with self.in_view():
            getattr(bpy.ops.plausible, button)("INVOKE_DEFAULT", True, **properties)
        yield
        if confirm:
            yield from self.tap("RET")
        yield from self.idle()

    def look(self, location, target):
        view = self.area.spaces[0].region_3d
        offset = Vector(location) - Vector(target)
        view.view_perspective, view.view_location, view.view_distance = (
            "PERSP",
            target,
            offset.length,
        )
        view.view_rotation = offset.to_track_quat("Z", "Y")
        yield

    def open_sidebar(self):
        self.area.spaces[0].show_region_ui = True
        self.area.spaces[0].shading.color_type = "MATERIAL"
        yield
        yield
        self.region("UI").active_panel_category = "Plausible"
        self.area.tag_redraw()
        yield

    def screenshot(self, name, with_mouse=False):
        if with_mouse:
            self.report.setdefault("mice", {})[name] = self.pixel
        if os.environ.get("PLAUSIBLE_SHOTS") and os.environ.get("SCREEN_XWD"):
            self.area.tag_redraw()
            for _ in range(4):
                yield
            shutil.copy(
                os.environ["SCREEN_XWD"], Path(os.environ["PLAUSIBLE_SHOTS"]) / f"{name}.xwd"
            )


def main():
    script, report = map(Path, sys.argv[-2:])
    window = Window(report.parent)

    def steps():
        yield from window.tap("ESC")  # the splash screen
        bpy.data.batch_remove(list(bpy.data.objects))
        system = bpy.context.preferences.system
        bpy.context.preferences.view.ui_scale = window.window.width / FULL_WIDTH
        if not os.environ.get("PLAUSIBLE_SHOTS"):  # these are a third of a redraw in software
            space, system.viewport_aa = window.area.spaces[0], "OFF"
            space.overlay.show_floor = space.overlay.show_axis_x = space.overlay.show_axis_y = False
            space.overlay.show_outline_selected = space.shading.show_object_outline = False
            # Whether a live solve beats its time limit is up to the machine.
            live = window.module("plausible_addon.verbs.live")
            live._LONGEST_AUTO_SOLVE = live._LONGEST_PLAYBACK = HANG
        else:  # the default takes eight redraws to settle
            system.viewport_aa = "FXAA"
            bpy.context.preferences.view.show_tooltips = False
            window.window.cursor_warp(1590, 5)  # the screen's own pointer, out of the picture
        yield from window.open_sidebar()
        yield from runpy.run_path(str(script))["drive"](window)

    running = steps()

    def tick():
        try:
            next(running)
            return 0.02
        except StopIteration:
            report.write_text(json.dumps(window.report))
        except Exception:
            traceback.print_exc()
        sys.stdout.flush()
        os._exit(0)

    bpy.app.timers.register(tick, first_interval=0.5, persistent=True)


main()
