"""The walk-through of a product spot."""

from collections.abc import Iterator
from typing import Any

import bpy


def drive(window: Any) -> Iterator[None]:
    with window.in_view():  # for its can and its camera
        bpy.ops.plausible.add_example(name="product_spot")
    can, floor = bpy.data.objects["Can"], bpy.data.objects["Floor"]
    mesh, collection = can.data, can.users_collection[0]
    bpy.data.batch_remove([can.plausible.goals[0].target, can, floor])
    can = bpy.data.objects.new("Can", mesh)
    can.location = (-0.7, 0, 0.35)
    collection.objects.link(can)
    can.select_set(True)
    bpy.context.view_layer.objects.active = can
    window.area.spaces[0].overlay.show_extras = window.area.spaces[0].overlay.show_cursor = False
    yield from window.look((0.0, -1.35, 0.55), (-0.2, 0, 0.22))
    yield from steps(window, can, "can")
    bpy.context.scene.frame_set(26)
    yield from window.screenshot("product")


def steps(window: Any, product: Any, preset: str) -> Iterator[None]:
    yield from window.press("apply_preset", name=preset)
    yield from window.press("add_floor")
    yield from window.press("face_camera", to_selected=True)
    goal = product.plausible.goals[0]
    goal.target.location.xy = (0, 0)
    bpy.context.view_layer.update()
    yield from window.press("face_camera", to_selected=True)
    goal.use_frame, goal.frame, goal.stop_on_frame = True, 36, True
    yield from window.idle()
    yield from window.press("bake", selected_only=True)
