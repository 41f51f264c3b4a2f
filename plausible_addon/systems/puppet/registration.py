"""What this system registers with Blender."""

from .operators import OPERATORS
from .panels import PANELS
from .performing import PLAUSIBLE_OT_perform
from .settings import PuppetBone, PuppetSettings

SETTINGS = {"puppet": PuppetSettings}
CLASSES = (PuppetBone, PuppetSettings, PLAUSIBLE_OT_perform, *OPERATORS, *PANELS)
