"""Scenes of Blender's own rigid bodies, joints and fields, and how Blender itself plays them."""

import bpy
import numpy as np
from plausible.core.geometry import shapes

from .blender import add_mesh, link, matrices


def add_rigid(name, size, location=(0, 0, 0), kind="ACTIVE", mass=2.0):
    """A box with no damping, which Plausible does not have."""
    half = np.broadcast_to(size, 3) / 2
    obj = add_mesh(name, shapes.box(-half, half), location)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.rigidbody.object_add(type=kind)
    own = obj.rigid_body
    own.mass, own.collision_shape, own.linear_damping, own.angular_damping = mass, "BOX", 0, 0
    return obj


def add_joint(kind, first, second, location=(0, 0, 0), rotation=(0, 0, 0), **values):
    if bpy.context.scene.rigidbody_world is None:
        bpy.ops.rigidbody.world_add()
    holder = link("Joint", location=location)
    holder.rotation_euler = rotation
    bpy.context.view_layer.objects.active = holder
    bpy.ops.rigidbody.constraint_add(type=kind)
    for name, value in {"object1": first, "object2": second, **values}.items():
        setattr(holder.rigid_body_constraint, name, value)
    return holder


def played_by_both(obj, frames=25):
    """Returns the (frames, 4, 4) matrices of a rigid body from Blender, and then from a bake."""
    scene = bpy.context.scene
    scene.frame_end, scene.plausible.variability = frames, 0
    scene.rigidbody_world.solver_iterations = 200  # with 10, springs on a lever are too soft
    theirs = matrices(obj, range(1, frames + 1))
    scene.frame_set(1)
    for each in scene.objects:
        if each.rigid_body and each.rigid_body.type == "ACTIVE":
            each.plausible.role, each.plausible.mass = "BODY", each.rigid_body.mass
    bpy.ops.plausible.bake()
    return theirs, matrices(obj, range(1, frames + 1))
