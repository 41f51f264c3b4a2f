"""The peer: Blender's own rigid body, re-run from a script."""

import bpy
import numpy as np


def make_rigid(obj, kind, shape):
    surface = obj.plausible.surface
    bpy.context.view_layer.objects.active = obj
    bpy.ops.rigidbody.object_add(type=kind)
    body = obj.rigid_body
    body.collision_shape, body.restitution, body.friction = (
        shape,
        surface.restitution,
        surface.friction,
    )
    body.use_margin, body.collision_margin = True, 0.001
    return body


def reruns(obj, jitter, seed=0, turn=0.0):
    """Yields (frames, 3) paths without end, each from a start moved by up to `jitter`."""
    scene, random = bpy.context.scene, np.random.default_rng(seed)
    scene.rigidbody_world.point_cache.frame_end = scene.frame_end
    start, angles = np.array(obj.location), np.array(obj.rotation_euler)
    while True:
        scene.frame_set(scene.frame_start)
        obj.location = start + random.uniform(-jitter, jitter, 3)
        obj.rotation_euler = angles + random.uniform(-turn, turn, 3)
        path = []
        for frame in range(scene.frame_start, scene.frame_end + 1):
            scene.frame_set(frame)
            path.append(obj.matrix_world.translation[:])
        yield np.array(path)
