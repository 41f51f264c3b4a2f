"""A four-legged rig with a long tail, and how deep a baked skin gets into convex solids."""

import bpy
import numpy as np
from plausible.core.geometry import shapes
from plausible.plausible_addon.building.rigging import Bone, Part, build_rig
from plausible.plausible_addon.building.stage import Stage

from .blender import add_goal, add_mesh
from .characters import add_state, connect
from .clutter import _planes
from .gaits import _bend, _move
from .sheets import shown

_FRAMES, _STRIDE, _DUTY = 20, 0.5, 0.6
_LEGS = {
    f"{end}{{}}.{side}": (x, y, lag)
    for end, y, first in (("front_", -0.25, 0.0), ("", 0.25, 0.5))
    for side, x, lag in (("L", 0.1, first), ("R", -0.1, first + 0.5))
}


def add_hound(tail=0.15, snout=0.6, length=0.9):
    """It is 60 cm high and faces -Y. The tips of its tail and its snout are at those heights."""
    joints = np.linspace((0, 0.3, 0.5), (0, 0.3 + length, tail), 4).tolist()
    bones = [Bone("hips", (0, 0.25, 0.5), (0, -0.25, 0.5))]
    bones += [Bone("head", (0, -0.3, 0.52), (0, -0.75, snout), "hips")]
    bones += [
        Bone(f"tail{e}", *joints[e : e + 2], f"tail{e - 1}" if e else "hips") for e in range(3)
    ]
    radii = [0.1, 0.06, 0.04, 0.03, 0.02]
    parts = [(e.name, shapes.limb(e.head, e.tail, r)) for e, r in zip(bones, radii, strict=True)]
    for name, (x, y, _) in _LEGS.items():
        thigh, shin, foot = (name.format(each) for each in ("thigh", "shin", "foot"))
        hip, knee, ankle = (x, y, 0.48), (x, y - 0.05, 0.27), (x, y, 0.05)
        bones += [Bone(thigh, hip, knee, "hips"), Bone(shin, knee, ankle, thigh)]
        bones += [Bone(foot, ankle, (x, y - 0.06, 0.02), shin)]
        parts += [(thigh, shapes.limb(hip, knee, 0.03)), (shin, shapes.limb(knee, ankle, 0.015))]
        parts += [(foot, shapes.box((x - 0.03, y - 0.07, 0), (x + 0.03, y + 0.03, 0.05)))]
    stage = Stage.at_cursor(bpy.context.scene, "Hound")
    rig = build_rig(stage, "Hound", bones, [Part(*each, (0.6, 0.3, 0.1)) for each in parts])
    rig.plausible.role = "CHARACTER"
    add_state(rig, "walk", _add_trot(rig))
    connect(rig, "walk walk")
    return rig


def _add_trot(rig):
    bones, reach = rig.pose.bones, _STRIDE * _DUTY / 2
    action = rig.animation_data_create().action = bpy.data.actions.new("walk")
    for frame in range(_FRAMES + 1):
        _move(bones["hips"], (0, 0, -0.04))
        bones["hips"].keyframe_insert("location", frame=frame + 1)
        for name, (*_, lag) in _LEGS.items():
            share = (frame / _FRAMES + lag) % 1
            swing = np.pi * max(share - _DUTY, 0) / (1 - _DUTY)
            back = reach * (np.cos(swing) if swing else 2 * share / _DUTY - 1)
            leg = [bones[name.format(each)] for each in ("thigh", "shin", "foot")]
            _bend(leg, back, 0.04 + 0.06 * np.sin(swing))
            for each in leg:
                each.keyframe_insert("rotation_quaternion", frame=frame + 1)
    rig.animation_data.action = None
    return action


def send_over(rig, solids, mark):
    """Makes colliders of a floor and some solids, and has it walk straight to a mark."""
    solids = [shapes.box((-20, -20, -1), (20, 20, 0)), *solids]
    for each in solids:
        add_mesh("Solid", each, role="COLLIDER")
    rig.plausible.character.wander = 0
    if mark is not None:
        add_goal(rig, "PASS", mark, tolerance=0.3)
    return solids


def steps_up_and_down(rise=0.12, tread=0.25, count=4, start=1.0, landing=1.0):
    """Boxes that overlap, as a flight is often blocked out, across the way along -Y."""
    end = start + 2 * (count - 1) * tread + landing
    return [
        shapes.box((-5, e * tread - end, -0.1), (5, -start - e * tread, (e + 1) * rise))
        for e in range(count)
    ]


def skin_depths(skin, solids, frames):
    """Returns (frames, vertices) metres by which each is inside any of some convex solids."""
    planes = [_planes(*each)[:2] for each in solids]
    points = np.array([shown(frame, skin)[0] for frame in frames])
    return np.max([(levels - points @ normals.T).min(axis=2) for normals, levels in planes], axis=0)
