"""What this system registers with Blender."""

from . import panels
from .settings import WaterSettings

SETTINGS = {"water": WaterSettings}
CLASSES = (WaterSettings, *panels.CLASSES)
