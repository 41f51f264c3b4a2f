"""A small rig, and actions for it."""

import bpy
import numpy as np
from plausible.core.geometry import shapes
from plausible.plausible_addon.building.rigging import Bone, Part, build_rig
from plausible.plausible_addon.building.stage import Stage

from .blender import key

BONE = 'hip "one".x'


def add_rig(name="Rig", bone=BONE):
    bones = [Bone(bone, (0, 0, 0.5), (0, 0, 1))]
    bones += [Bone(s, (x, 0, 0), (x, -0.1, 0), bone) for s, x in (("left", 0.1), ("right", -0.1))]
    stage = Stage.at_cursor(bpy.context.scene, name)
    rig = build_rig(stage, name, bones, [Part(bone, shapes.sphere(0.2, 8), (1, 1, 1))])
    rig.plausible.role = "CHARACTER"
    return rig


def add_action(obj, name, *tracks):
    """Each track is an owner, a property, and its values by frame."""
    action = obj.animation_data_create().action = bpy.data.actions.new(name)
    for track in tracks:
        key(*track)
    obj.animation_data.action = None
    return action


def add_state(obj, name, action=None, **values):
    state = obj.plausible.character.states.add()
    state.name, state.action = name, action
    for setting, value in values.items():
        setattr(state, setting, value)
    return state


def connect(obj, *ways):
    for way in ways:
        item = obj.plausible.character.transitions.add()
        item.source, item.target = way.split()


def played(read, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(int(np.floor(frame)), subframe=frame % 1)
        found.append(np.array(read(), dtype=float))
    return np.array(found)
