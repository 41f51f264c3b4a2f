"""The core's joints as Rapier's."""

import numpy as np
import rapier3d as rapier

from ...core.bodies.joints import Joint
from ...core.maths import rotations
from ...core.maths.vectors import floats
from ...core.model.motion import Poses
from .shapes import isometry

_AXES = [getattr(rapier.JointAxis, f"{kind}_{axis}") for kind in ("LIN", "ANG") for axis in "XYZ"]


def generic_joint(joint: Joint, ends: list[Poses], scale: float) -> rapier.GenericJoint:
    """`ends` are the poses of the two things that it joins, as it is made."""
    locked = sum(1 << index for index, axis in enumerate(joint.axes) if axis.is_locked)
    builder = rapier.GenericJointBuilder(rapier.JointAxesMask(locked))
    first, second = (
        isometry(
            scale * each.to_local(floats(joint.position)),
            rotations.multiply(rotations.inverse(each.orientations), floats(joint.orientation)),
        )
        for each in ends
    )
    builder = builder.local_frame1(first).local_frame2(second).contacts_enabled(joint.collides)
    for index, (name, axis) in enumerate(zip(_AXES, joint.axes, strict=True)):
        # Rapier's units in a metre or a radian, and in a newton or a newton metre
        travel, force = (scale, scale) if index < 3 else (1.0, scale**2)
        if axis.is_locked:
            continue
        if np.isfinite([axis.lower, axis.upper]).all():
            builder = builder.limits(name, axis.lower * travel, axis.upper * travel)
        if axis.motor_force:
            builder = builder.motor_velocity(name, axis.motor_speed * travel, _RIGID_DRIVE)
            builder = builder.motor_max_force(name, axis.motor_force * force)
        elif axis.stiffness or axis.damping:
            gains = (axis.stiffness * force / travel, axis.damping * force / travel)
            builder = builder.motor_position(name, 0.0, *gains)
            builder = builder.motor_model(name, rapier.MotorModel.FORCE_BASED)
    return builder.build()


_RIGID_DRIVE = 1e5  # 1/s; a motor makes up its speed at once, as far as its force allows
