"""The Shape sub-panel."""

from typing import Any

from ..props import settings_of
from ..ui.layout import RolePanel, fields


class PLAUSIBLE_PT_body_shape(RolePanel):
    bl_label = "Shape"
    role = "BODY"

    def draw_settings(self, layout: Any, obj: Any) -> None:
        fields(layout, settings_of(obj).body, "shape", "hollow")
