"""Scenes as an animator would make them, and what Blender then evaluates."""

import bpy
import numpy as np
from plausible.core.geometry import shapes
from plausible.core.maths import rotations
from plausible.plausible_addon.host.versions import assigned_fcurves
from plausible.plausible_addon.scene.timing import read_clock
from plausible.plausible_addon.storage.store import stored_take


def link(name, data=None, location=(0, 0, 0), role=None):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    if role:
        obj.plausible.role = role
    return obj


def add_mesh(name, shape, location=(0, 0, 0), role=None):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(shape[0]).tolist(), [], np.asarray(shape[1]).tolist())
    return link(name, mesh, location, role)


def add_floor(size=40.0):
    floor = add_mesh("Floor", shapes.ground(size), role="COLLIDER")
    floor.plausible.surface.rolling_friction = 0.15
    return floor


def add_ball(name="Ball", radius=0.05, location=(0, 0, 0.6), velocity=(0.8, 0.1, 0)):
    ball = add_mesh(name, shapes.sphere(radius, 16), location, "BODY")
    ball.plausible.body.velocity = velocity
    return ball


def add_goal(obj, kind, place=None, **values):
    goal = obj.plausible.goals.add()
    goal.kind, goal.use_frame = kind, "frame" in values
    if place is not None:
        goal.target = link("Mark", location=place)
    for name, value in values.items():
        setattr(goal, name, value)
    return goal


def key(owner, path, values, interpolation="LINEAR"):
    """`values` maps frames to values."""
    for frame, value in values.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)
    for curve in assigned_fcurves(owner.id_data):
        for point in curve.keyframe_points if curve.data_path.endswith(path) else ():
            point.interpolation = interpolation


def matrices(obj, frames):
    """World matrices as the scene evaluates them."""
    scene, found = bpy.context.scene, []
    for frame in frames:
        whole = int(np.floor(frame))
        scene.frame_set(whole, subframe=float(frame - whole))
        found.append(
            np.array(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world)
        )
    return np.array(found, dtype=float)


def positions(obj, frames):
    return matrices(obj, frames)[:, :3, 3]


def take_of(obj):
    return stored_take(bpy.context.scene, obj).take


def motion_of(obj):
    stored = stored_take(bpy.context.scene, obj)
    return stored.take.motions[stored.member]


def bake_errors(obj, frames):
    """The largest distance, in metres, and angle, in degrees, between the bake and the take."""
    scene = bpy.context.scene
    stored = stored_take(scene, obj)
    wanted = motion_of(obj).sample(read_clock(scene).seconds(frames))
    found = matrices(obj, frames)
    turns = found[:, :3, :3] / np.linalg.norm(found[:, :3, :3], axis=1, keepdims=True)
    mirror = np.sign(np.diag(rotations.to_matrix(wanted.orientations[0]).T @ turns[0]))
    orientations = rotations.from_matrix(turns * (mirror if np.linalg.det(turns[0]) < 0 else 1))
    pivots = rotations.rotate(orientations, stored.take.pivot(stored.member))
    centres = found[:, :3, 3] * scene.unit_settings.scale_length + pivots
    return (
        np.linalg.norm(centres - wanted.positions, axis=1).max(),
        np.degrees(rotations.angle_between(orientations, wanted.orientations).max()),
    )


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.scene
