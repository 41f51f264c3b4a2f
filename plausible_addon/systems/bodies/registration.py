"""What this system registers with Blender."""

from ...host.props import classes_in
from . import aim_interface, joint_operators, operators, panels
from .arranging import interface as arranging
from .arranging.settings import ArrivalSettings
from .dice import interface as dice
from .dice.numbers import DieSettings
from .directing import apex_handles, bounce_handles, browser, keys_panel
from .painting import interface as painting
from .painting.settings import CoveredSlot, PaintSettings, PaletteEntry
from .pool import interface as pool
from .pool.settings import PoolSettings
from .pouring import interface as pouring
from .pouring.settings import PourSettings
from .settings import AirSettings, BodySettings, LimitSettings, ThrowSettings

SETTINGS = {"body": BodySettings, "die": DieSettings, "pool": PoolSettings, "paint": PaintSettings}
CLASSES = (
    AirSettings,
    LimitSettings,
    ThrowSettings,
    ArrivalSettings,
    PourSettings,
    PaletteEntry,
    CoveredSlot,
    *SETTINGS.values(),
    *classes_in(operators, panels, aim_interface, joint_operators, arranging, dice, pool),
    *classes_in(pouring, painting),
    browser.OptionMark,
    *classes_in(bounce_handles, apex_handles, browser, keys_panel),
)
