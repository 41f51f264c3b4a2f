"""What each type of Blender's rigid body constraint allows along and about its six axes."""

import math
from dataclasses import replace
from typing import Any

from ....core.bodies.joints import FREE, LOCKED, JointAxis

_AXES = ("lin_x", "lin_y", "lin_z", "ang_x", "ang_y", "ang_z")
# Of each type, the axes that can be given limits. The rest are locked.
_MOVABLE = {
    "FIXED": (),
    "HINGE": ("ang_z",),
    "SLIDER": ("lin_x",),
    "PISTON": ("lin_x", "ang_x"),
    "GENERIC": _AXES,
    "GENERIC_SPRING": _AXES,
}
_OLD_SPRING_DRAG = 10 / 240  # N s/m: Blender's solver iterations over its steps a second


def read_axes(constraint: Any, unit: float) -> tuple[JointAxis, ...]:
    """`unit` is the metres in one of Blender's units."""
    if constraint.type == "POINT":
        return (LOCKED,) * 3 + (FREE,) * 3
    if constraint.type == "MOTOR":
        along, about = _motor(constraint, "lin", unit, unit), _motor(constraint, "ang", 1, unit**2)
        return (along, FREE, FREE, about, FREE, FREE)
    movable = _MOVABLE[constraint.type]
    return tuple(_axis(constraint, name, unit) if name in movable else LOCKED for name in _AXES)


def _axis(constraint: Any, name: str, unit: float) -> JointAxis:
    axis = _limited(constraint, name, unit)
    suffix = name.removeprefix("lin_")
    if constraint.type != "GENERIC_SPRING" or not getattr(constraint, f"use_spring_{suffix}"):
        return axis
    stiffness, damping = (
        getattr(constraint, f"spring_{each}_{suffix}") for each in ("stiffness", "damping")
    )
    if constraint.spring_type == "SPRING1":  # its damping is a share, and only caps the speed
        damping = _OLD_SPRING_DRAG / max(1 - damping, 1e-3)
    scale = 1.0 if name.startswith("lin") else unit**2
    return replace(axis, stiffness=stiffness * scale, damping=damping * scale)


def _limited(constraint: Any, name: str, unit: float) -> JointAxis:
    lower, upper = (getattr(constraint, f"limit_{name}_{end}") for end in ("lower", "upper"))
    if not getattr(constraint, f"use_limit_{name}") or lower > upper:
        return FREE
    if name.startswith("lin"):
        return JointAxis(lower * unit, upper * unit)
    if upper - lower >= 2 * math.pi - 1e-6:
        return FREE
    # But for a piston, Blender measures the first object's turn from the second.
    return JointAxis(lower, upper) if constraint.type == "PISTON" else JointAxis(-upper, -lower)


def _motor(constraint: Any, kind: str, travel: float, force: float) -> JointAxis:
    """Blender drives the first object forwards, and its Max Impulse acts as a force or a torque."""
    if not getattr(constraint, f"use_motor_{kind}"):
        return FREE
    speed, most = (
        getattr(constraint, f"motor_{kind}_{each}") for each in ("target_velocity", "max_impulse")
    )
    return JointAxis(motor_speed=-speed * travel, motor_force=most * force)
