"""The surface of the active object, and of its material."""

from typing import Any

from .. import props
from ..props import settings_of
from ..systems import system_of
from .layout import SidebarPanel, fields, form


class _SurfacePanel(SidebarPanel):
    @classmethod
    def poll(cls, context: Any) -> bool:
        obj, system = context.object, system_of(context.object)
        return obj is not None and (
            settings_of(obj).collides or (system is not None and system.has_surface)
        )


def _edited(obj: Any) -> Any:
    material = obj.active_material
    overridden = (
        material is not None and settings_of(material).use_surface and system_of(obj) is None
    )
    return settings_of(material if overridden else obj).surface


class PLAUSIBLE_PT_surface(_SurfacePanel):
    bl_label = "Surface"
    bl_parent_id = "PLAUSIBLE_PT_settings"

    def draw(self, context: Any) -> None:
        obj = context.object
        layout = form(self.layout, obj)
        if obj.active_material is not None and system_of(obj) is None:
            row = layout.row(heading="Only For")
            row.prop(settings_of(obj.active_material), "use_surface", text=obj.active_material.name)
        fields(layout, _edited(obj), "restitution", "friction", "rolling_friction", "max_tilt")


class PLAUSIBLE_PT_surface_more(_SurfacePanel):
    bl_label = "More"
    bl_parent_id = "PLAUSIBLE_PT_surface"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, surface = form(self.layout, context.object), _edited(context.object)
        fields(layout, surface, "restitution_spread", "tangential_restitution", "backscatter")


_CLASSES = (PLAUSIBLE_PT_surface, PLAUSIBLE_PT_surface_more)


def register() -> None:
    props.register_classes(_CLASSES)


def unregister() -> None:
    props.unregister_classes(_CLASSES)
