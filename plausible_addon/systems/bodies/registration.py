"""What this system registers with Blender."""

from ...host.props import classes_in
from . import aim_interface, joint_operators, operators, panels
from .arranging import interface as arranging
from .arranging.settings import ArrivalSettings
from .dice import interface as dice
from .dice.numbers import DieSettings
from .pool import interface as pool
from .pool.settings import PoolSettings
from .settings import AirSettings, BodySettings, LimitSettings, ThrowSettings

SETTINGS = {"body": BodySettings, "die": DieSettings, "pool": PoolSettings}
CLASSES = (
    AirSettings,
    LimitSettings,
    ThrowSettings,
    ArrivalSettings,
    *SETTINGS.values(),
    *classes_in(operators, panels, aim_interface, joint_operators, arranging, dice, pool),
)
