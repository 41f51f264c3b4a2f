"""What this system registers with Blender."""

from . import operators, panels
from .performing import PLAUSIBLE_OT_perform
from .settings import PuppetBone, PuppetSettings

SETTINGS = {"puppet": PuppetSettings}
CLASSES = (
    PuppetBone, PuppetSettings, PLAUSIBLE_OT_perform, operators.PLAUSIBLE_OT_add_puppet,
    operators.PLAUSIBLE_OT_load_stunt, operators.PLAUSIBLE_OT_save_stunt,
    operators.PLAUSIBLE_OT_edit_run, operators.PLAUSIBLE_OT_map_bones,
    panels.PLAUSIBLE_MT_stunts, panels.PLAUSIBLE_PT_puppet_run, panels.PLAUSIBLE_PT_puppet_set,
    panels.PLAUSIBLE_PT_puppet_body, panels.PLAUSIBLE_PT_puppet_bones,
    panels.PLAUSIBLE_PT_puppet_prop,
)  # fmt: skip
