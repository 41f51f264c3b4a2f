"""What this system registers with Blender."""

from . import panels
from .settings import HopperSettings, LegSettings

SETTINGS = {"hopper": HopperSettings}
CLASSES = (LegSettings, HopperSettings, *panels.CLASSES)
