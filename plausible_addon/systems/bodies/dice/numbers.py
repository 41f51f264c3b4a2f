"""`Object.plausible.die`: which way each number faces."""

import numpy as np
from bpy.types import Object, PropertyGroup

from .....core.errors import require
from .....core.geometry.dice import SIDES, number_directions
from .....core.maths.vectors import Floats, floats, unit
from ....host import props
from ....host.props import settings_of

_COIN = np.array([(0.0, 0.0, 1.0), (0.0, 0.0, -1.0)])  # heads, then tails


class DieSettings(PropertyGroup):
    sides: props.whole(
        "Sides", "If it is numbered as the generated dice are; 2 for a coin", update=None
    )


def directions_of(obj: Object) -> Floats:
    """The (numbers, 3) directions in the object's own axes; none if it has no numbers."""
    sides = settings_of(obj).die.sides
    return number_directions(sides) if sides in SIDES else _COIN[: 2 * (sides == 2)]


def direction_of(obj: Object, number: int) -> Floats:
    directions = directions_of(obj)
    require(
        1 <= number <= len(directions),
        f"'{obj.name}' has no face numbered {number}. Click the face instead.",
    )
    return directions[number - 1]


def number_along(obj: Object, axis: Floats) -> int:
    """The number that faces along an axis, or 0 if none does."""
    return int(np.append(0.999, directions_of(obj) @ unit(floats(axis))).argmax())
