"""A body's part of the sidebar."""

from typing import Any

from ..props import settings_of
from ..ui.layout import RolePanel, fields, optional
from .shape_panel import PLAUSIBLE_PT_body_shape


def draw_body(layout: Any, obj: Any) -> None:
    body = settings_of(obj).body
    fields(layout, body, "velocity")
    layout.prop(body, "velocity_spread", text="Spread")


class PLAUSIBLE_PT_body_release(RolePanel):
    bl_label = "Release"
    role = "BODY"

    def draw_settings(self, layout: Any, obj: Any) -> None:
        body = settings_of(obj).body
        optional(layout, body, "use_release_frame", "release_frame", "On Frame")
        layout.prop(body, "spin")
        layout.prop(body, "spin_spread", text="Spread")


PANELS = (PLAUSIBLE_PT_body_release, PLAUSIBLE_PT_body_shape)
