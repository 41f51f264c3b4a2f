"""One small shot for each role, on a plain mesh, and what it looks like once baked."""

import bpy
import numpy as np
from plausible.core.geometry import shapes
from plausible.plausible_addon.scene import reading
from plausible.plausible_addon.storage.store import stored_take

from .blender import add_floor, add_mesh
from .characters import add_state, connect

# Each role's mesh, and where it is.
MODELS = {
    "BODY": (shapes.box((-0.06, -0.05, -0.04), (0.06, 0.05, 0.04)), (0, 0, 0.3)),
    "FALLER": ((shapes.ground(0.06)[0] * (1.5, 1, 1), shapes.ground(0.06)[1]), (0, 0, 0.5)),
    "CHARACTER": (shapes.box((-0.1, -0.15, 0), (0.1, 0.15, 0.3)), (0, 0, 0)),
    "HOPPER": (shapes.box((-0.05, -0.06, 0), (0.05, 0.06, 0.1)), (0, 0, 0)),
    "WATER": ((shapes.ground(1)[0] * (1, 0.8, 1), shapes.ground(1)[1]), (0, 0, 0.1)),
    "PUPPET": (shapes.box((-0.1, -0.1, 0), (0.1, 0.1, 0.2)), (0, 0, 0)),
}
FRAMES = np.array([30, 4.25, 22, 9, 15.5])  # out of order, and between frames


def start():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.frame_end = 30
    return add_floor(8)


def add_model(role, name="Thing"):
    return add_mesh(name, *MODELS[role])


def cast(obj, role):
    """Gives it the role, and something to do."""
    settings, unit = obj.plausible, bpy.context.scene.unit_settings.scale_length
    settings.role = role
    if role == "BODY":
        settings.body.velocity, settings.surface.restitution = (0.5 / unit, 0, 0), 0.2
    elif role == "FALLER":
        settings.faller.gust = 0.4 / unit
    elif role == "CHARACTER":
        pose = bpy.data.actions.new("Pose")
        add_state(obj, "go", pose, speed=0.8 / unit)
        connect(obj, "go go")
    elif role == "PUPPET":
        settings.puppet.speed, settings.puppet.spray = 2 / unit, 0
    elif role == "WATER":
        water = settings.water
        water.resolution, water.rain, water.rain_rate, water.spray = 20, True, 10, 0
        water.depth, water.rain_size = 0.3 / unit, 0.02 / unit
    return obj


def looks(obj, frames):
    """(frames, vertices, 3) in metres, as the scene evaluates it and its children."""
    scene, found = bpy.context.scene, []
    made = [e.held for e in obj.plausible.ledger] if hasattr(obj, "plausible") else scene.objects
    rigs = [each for each in made if getattr(each, "type", "") == "ARMATURE"]  # a puppet's
    shown, step = (rigs[0].children, 40) if rigs else ((obj, *obj.children), 1)
    for depsgraph in reading.visit(scene, frames):
        parts = [
            reading.transformed(
                reading.read_mesh(each, depsgraph).vertices, reading.world_matrix(each, depsgraph)
            )
            for each in shown
        ]
        found.append(np.concatenate(parts)[::step] * scene.unit_settings.scale_length)
    return np.array(found)


def gap(first, second):
    """The furthest that any vertex is from the nearest of the other's, on any frame."""
    return np.linalg.norm(first[:, :, None] - second[:, None], axis=-1).min(axis=2).max()


def fingerprint(obj):
    """The checksum of its take, and some of its vertices on some frames."""
    vertices = looks(obj, [5, 17, 30])
    checksum = stored_take(bpy.context.scene, obj).checksum
    return checksum, vertices[:, :: 1 + vertices.shape[1] // 8].round(5).tolist()


def census():
    kinds = (
        "objects",
        "meshes",
        "actions",
        "node_groups",
        "shape_keys",
        "materials",
        "collections",
    )
    return {kind: len(getattr(bpy.data, kind)) for kind in kinds}
