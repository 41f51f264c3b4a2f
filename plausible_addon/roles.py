"""What can drive an object."""

from typing import Any

from ..core.errors import require
from .props import settings_of

ROLES = (
    ("NONE", "None", "Plausible leaves it alone", "BLANK1", 0),
    ("BODY", "Body", "It bounces, tumbles and rolls", "MESH_UVSPHERE", 1),
    ("COLLIDER", "Collider", "Part of the set, for other things to hit", "MOD_PHYSICS", 2),
    ("FALLER", "Faller", "It flutters down, as a leaf does", "FORCE_WIND", 3),
    ("CHARACTER", "Character", "It moves from pose to pose by itself", "ARMATURE_DATA", 4),
    ("HOPPER", "Hopper", "It hops from mark to mark", "IPO_BOUNCE", 5),
    ("WATER", "Water", "A pond that answers whatever touches it", "MOD_OCEAN", 6),
    ("PUPPET", "Puppet", "A jointed figure that performs stunts", "POSE_HLT", 7),
)

# The order of solving and baking. A later stage may use the motion of an earlier one.
STAGES = ("CHARACTER", "PUPPET", "HOPPER", "BODY", "FALLER", "WATER")

COLLIDING_ROLES = ("COLLIDER", "BODY")
FLOATING_ROLES = ("FALLER",)


def is_driven(obj: Any) -> bool:
    return settings_of(obj).role in STAGES


def stage_of(obj: Any) -> int:
    return STAGES.index(settings_of(obj).role)


def unlocked(obj: Any) -> Any:
    """The object itself, unless it may not be changed."""
    require(not settings_of(obj).locked, f"'{obj.name}' is locked. Unlock it first.")
    return obj
