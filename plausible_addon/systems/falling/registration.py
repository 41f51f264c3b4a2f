"""What this system registers with Blender."""

from .panels import PANELS
from .settings import FallerSettings

SETTINGS = {"faller": FallerSettings}
CLASSES = (FallerSettings, *PANELS)
