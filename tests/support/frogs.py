"""A rigged frog on pads, and where Blender has its feet."""

import bpy
import numpy as np
from plausible.core.geometry import shapes
from plausible.plausible_addon.building.stage import Stage
from plausible.plausible_addon.scene import reading
from plausible.plausible_addon.scene.timing import read_clock
from plausible.plausible_addon.systems.hopper.frog import build_frog

from support.blender import add_goal, add_mesh, motion_of


def add_frog(location=(0, 0, 0)):
    return build_frog(Stage(bpy.context.scene, "Frog", is_example=False), location)


def add_pad(x, y=0.0, z=0.0):
    return add_mesh(
        "Pad", shapes.box((-0.16, -0.16, -0.01), (0.16, 0.16, 0)), (x, y, z), "COLLIDER"
    )


def mark_on(obj, pad, **values):
    add_goal(obj, "REST", (0, 0, 0), **values).target.parent = pad


def frog_on_pads(places=((0, 0, 0), (0.1, -0.7, 0.1), (0.8, -0.9, -0.1))):
    frog, pads = add_frog(), [add_pad(*each) for each in places]
    for each in pads[1:]:
        mark_on(frog, each)
    return frog, pads


def stays(obj, count=14):
    """Frames from each touch-down to the next take-off, closest together at both ends."""
    scene = bpy.context.scene
    events = read_clock(scene).frames(motion_of(obj).events.times)
    ends = np.concatenate([[scene.frame_start], events, [scene.frame_end]]).reshape(-1, 2)
    shares = np.interp(np.arange(count), (0, 3, count - 4, count - 1), (0, 0.04, 0.93, 1))
    return ends[:, :1] + np.diff(ends) * shares


def foot_drift(rig, frames, pad=None, bones=("Foot.L", "Foot.R")):
    """How far, in metres, either end of any foot gets from where it was, on a pad or in the world."""
    scene, found = bpy.context.scene, []
    for depsgraph in reading.visit(scene, frames):
        posed = rig.evaluated_get(depsgraph)
        matrix = posed.matrix_world
        if pad is not None:
            matrix = pad.evaluated_get(depsgraph).matrix_world.inverted() @ matrix
        feet = [posed.pose.bones[name] for name in bones]
        found.append([(matrix @ end)[:] for each in feet for end in (each.head, each.tail)])
    drifts = np.linalg.norm(np.subtract(found, found[0]), axis=-1)
    return drifts.max() * scene.unit_settings.scale_length
