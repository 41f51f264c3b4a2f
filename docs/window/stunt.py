"""The walk-through of a stunt fall."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np


def drive(window: Any) -> Iterator[None]:
    stage = build_set(window)
    figure = window.module("plausible_addon.building.mannequin").mannequin()
    build_rig = window.module("plausible_addon.building.rigging").build_rig
    rig = build_rig(stage, "Performer", *figure, (0, 0.3, 1.5))
    stage.select(rig)
    yield from steps(window)
    bpy.context.scene.frame_set(26)
    yield from window.screenshot("stunt")


def build_set(window: Any) -> Any:
    stage = window.module("plausible_addon.building.stage").Stage(bpy.context.scene, "Stunt")
    box = window.module("core.geometry.shapes").box
    stage.frames(96)
    stage.floor("", (0.3, 0.29, 0.27))
    stage.mesh("Roof", box((-1.2, 0, 0), (1.2, 2, 1.5)), (0.5, 0.33, 0.18))
    stage.mesh("Mat", box((-1.4, -3, 0), (1.4, -0.1, 0.15)), (0.1, 0.16, 0.3))
    window.area.spaces[0].overlay.show_extras = window.area.spaces[0].overlay.show_cursor = False
    next(window.look((7.0, -3.8, 3.4), (0, 0, 1.4)))
    return stage


def steps(window: Any) -> Iterator[None]:
    yield from window.press("apply_preset", name="ragdoll")
    rig: Any = bpy.context.object
    rig.plausible.ragdoll.release_frame, rig.plausible.ragdoll.velocity = 10, (0, -1.5, 0)
    yield from window.press("add_colliders")
    yield from window.press("solve", selected_only=True)
    end = window.take(rig).motions[0].positions[-1]
    yield from window.grab(end)
    yield from window.move(window.pixel_of(end + np.array([0.1, -0.2, 0])))
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    yield from window.press("bake", selected_only=True)
