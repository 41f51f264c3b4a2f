"""`Object.plausible.pool`, on the ball that is struck."""

import math

from bpy.types import Object, PropertyGroup

from ....host import props


class PoolSettings(PropertyGroup):
    ball: props.pointer(
        "Ball", "The ball to sink. If empty, this one itself goes to its goal", Object,
        poll=lambda _self, obj: props.settings_of(obj).role == "BODY", update=None,
    )  # fmt: skip
    cushions: props.whole(
        "Cushions", "The most that a shot may hit, in all", 3, min=0, max=7, update=None
    )
    speed: props.number(
        "Hardest Stroke", "The fastest that it may be struck", 4.0,
        min=0.01, unit="VELOCITY", update=None,
    )  # fmt: skip
    cut: props.angle(
        "Thinnest Cut", "Leave out hits between two balls that are more grazing than this", 72,
        max=math.radians(87), update=None,
    )  # fmt: skip
    combinations: props.switch(
        "Combinations", "Also look for shots through a third ball", update=None
    )
    remarkable: props.factor(
        "Remarkable",
        "At 0 the likeliest shots come first, and at 1 the least likely",
        0.0,
        update=None,
    )
    count: props.whole("Shots", "How many to list", 10, min=1, max=50, update=None)
