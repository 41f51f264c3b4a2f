"""What this system registers with Blender."""

from .dice import interface as dice
from .dice.numbers import DieSettings
from .operators import OPERATORS
from .panels import PANELS
from .pool import interface as pool
from .pool.settings import PoolSettings
from .settings import AirSettings, BodySettings, ThrowSettings

SETTINGS = {"body": BodySettings, "die": DieSettings, "pool": PoolSettings}
CLASSES = (
    AirSettings,
    ThrowSettings,
    *SETTINGS.values(),
    *OPERATORS,
    *PANELS,
    *dice.CLASSES,
    *pool.CLASSES,
)
