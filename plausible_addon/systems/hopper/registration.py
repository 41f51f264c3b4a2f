"""What this system registers with Blender."""

from . import panels
from .settings import HopperSettings, LegSettings

SETTINGS = {"hopper": HopperSettings}
CLASSES = (
    LegSettings, HopperSettings, panels.PLAUSIBLE_OT_add_legs, panels.PLAUSIBLE_OT_remove_leg,
    panels.PLAUSIBLE_PT_hopper_style, panels.PLAUSIBLE_PT_hopper_legs,
)  # fmt: skip
