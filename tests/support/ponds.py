"""Ponds, in core and in a scene."""

import bpy
import numpy as np
from plausible.core.geometry import shapes
from plausible.core.water.records import WaterRecord
from plausible.core.water.setup import MovingMesh, Rain, WaterSetup
from plausible.core.water.simulate import simulate
from plausible.core.work import finish

from .blender import add_mesh, key


def pond_setup(size=4.0, frames=25, fps=24, rain=0.0, outline=None, **settings):
    vertices, triangles = outline or shapes.ground(size)
    settings.setdefault("across", 48)
    if rain:
        settings["rain"] = Rain(np.full(frames, float(rain)), settings.pop("rain_size", 0.004))
    return WaterSetup("Pond", vertices[:, :2], triangles, np.arange(frames) / fps, **settings)


def thing(shape, path=None, name="MovingMesh"):
    """`path` maps seconds to places."""
    path = path or {0.0: (0, 0, 0)}
    matrices = np.tile(np.eye(4), (len(path), 1, 1))
    matrices[:, :3, 3] = list(path.values())
    return MovingMesh(name, shape[0][None], shape[1], np.array(list(path), dtype=float), matrices)


def stone(x=0.0, y=0.0, radius=0.12, speed=4.0):
    return thing(shapes.sphere(radius, 12), {0.0: (x, y, 1.5 * radius), 1.0: (x, y, -speed)})


def record(setup):
    recording = WaterRecord.of(finish(simulate(setup)))
    return recording, np.array(list(recording.surfaces()))


def add_pond(size=2.0, resolution=32, location=(0, 0, 0)):
    bpy.ops.mesh.primitive_plane_add(size=size, location=location)
    pond = bpy.context.object
    pond.name, pond.plausible.role = "Pond", "WATER"
    pond.plausible.water.resolution = resolution
    return pond


def add_stone(x=0.0, y=0.0, scale=1.0, first=1, frames=7):
    """With no role: only keyed."""
    obj = add_mesh("Stone", shapes.sphere(0.12 * scale, 12))
    path = {first: (x, y, 0.2), first + frames: (x, y, -0.7)}
    key(obj, "location", {frame: scale * np.array(place) for frame, place in path.items()})
    return obj


def add_pad(name="Pad", location=(0.4, 0, 0), radius=0.16):
    disk = shapes.lathe([(0, 0.004), (radius, 0.004), (radius, -0.002)], 16)
    pad = add_mesh(name, disk, location, "COLLIDER")
    pad.plausible.floats = True
    return pad


def _visit(frame):
    whole = int(np.floor(frame))
    bpy.context.scene.frame_set(whole, subframe=float(frame - whole))
    return bpy.context.evaluated_depsgraph_get()


def surface(obj, frame):
    """Its vertices in the world, as the scene evaluates them."""
    evaluated = obj.evaluated_get(_visit(frame))
    points = np.empty(3 * len(evaluated.data.vertices), dtype=np.float32)
    evaluated.data.vertices.foreach_get("co", points)
    matrix = np.array(evaluated.matrix_world)
    return points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]


def instances(obj, frame):
    own = (e for e in _visit(frame).object_instances if e.is_instance and e.parent.original == obj)
    return np.array([np.array(each.matrix_world) for each in own])
