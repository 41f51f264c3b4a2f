"""The surface of a body, a collider or a material."""

import math
from typing import Any

from bpy.types import PropertyGroup

from ..core.surface import MAX_TILT, Surface
from . import props


class SurfaceSettings(PropertyGroup):
    restitution: props.factor(
        "Bounce", "Share of the speed that comes back; a pair's values multiply", 0.8
    )
    friction: props.number("Friction", "Grip; a pair's values multiply", 0.7, min=0.0, soft_max=1.5)
    rolling_friction: props.number(
        "Rolling Friction",
        "Rolling slows by this times gravity; the larger of a pair counts",
        0.03, min=0.0, soft_max=0.5, precision=3, step=0.5,
    )  # fmt: skip
    max_tilt: props.number(
        "Max Tilt",
        "How far roughness may turn the surface at a bounce; the path turns about twice as far",
        math.radians(4), min=0.0, max=MAX_TILT, subtype="ANGLE",
    )  # fmt: skip
    restitution_spread: props.factor(
        "Bounce Spread", "How far a bounce may be livelier or duller", 0.0
    )
    tangential_restitution: props.factor(
        "Spin Bounce", "Share of the slip that comes back reversed, as on a superball", 0.0
    )
    backscatter: props.switch(
        "Bounce Back",
        "Tilt may send a body back on the side that it came from: right on gravel, wrong on a cushion",
        True,
    )


class MaterialSettings(PropertyGroup):
    use_surface: props.switch(
        "Own Surface", "Faces with this material ignore their object's surface"
    )
    surface: props.group(SurfaceSettings)


def read_surface(settings: Any) -> Surface:
    return Surface(
        restitution=settings.restitution,
        friction=settings.friction,
        tangential_restitution=settings.tangential_restitution,
        rolling_friction=settings.rolling_friction,
        max_tilt=settings.max_tilt,
        restitution_spread=settings.restitution_spread,
        backscatter=settings.backscatter,
    )
