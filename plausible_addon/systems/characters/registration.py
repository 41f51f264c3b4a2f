"""What this system registers with Blender."""

from .operators import OPERATORS
from .panels import PANELS
from .settings import GROUPS, CharacterSettings

SETTINGS = {"character": CharacterSettings}
CLASSES = (*GROUPS, *OPERATORS, *PANELS)
