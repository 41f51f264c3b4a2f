"""The scene's style of keys, beside the body whose bake is to be polished."""

from typing import Any

import bpy

from ....host.props import settings_of
from ....ui.layout import RolePanel, sentence

_HINTS = {
    "FEW": "Few, with Spin gives a ball or a die far fewer rotation keys. Bake again after choosing.",
    "SPIN": "The spin is one curve, under Delta Rotation.",
}


class PLAUSIBLE_PT_body_keys(RolePanel):
    bl_label = "Keys to Polish"
    role = "BODY"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and not settings_of(context.object).body.is_poured

    def draw_settings(self, layout: Any, obj: Any) -> None:
        settings = settings_of(bpy.context.scene)
        layout.prop(settings, "key_style", text="Scene's Keys", expand=True)
        if settings.key_style in _HINTS:
            sentence(layout, _HINTS[settings.key_style])
