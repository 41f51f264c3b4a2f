"""Bakes the legs. Their keys are each bone's own, so they hold under whatever carries the armature.

An armature that just gets an action has them in that. Any other follows a keyed copy of itself
bone by bone, so the animator's keys and constraints stay theirs.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import bpy
import numpy as np

from ....core.hopper.acting import soles_of, squash_at
from ....core.hopper.legs import pose_leg
from ....core.maths import key_fitting, rotations
from ....core.maths.key_fitting import Curves
from ....core.maths.rotation_modes import angles_between, to_channels
from ....core.maths.vectors import Floats, floats, norm, resampled
from ....core.model.take import Take
from ....core.work import Work, at
from ...baking.fcurves import write_curves
from ...baking.transform import SWITCH, drive_influence, fit_keys, rotation_path
from ...scene.shot import Shot
from ...scene.timing import key_frames_per_frame
from ...scene.transforms import compose
from ...storage import ledger
from ...storage.ledger import Ledger
from ...verbs.system import Write
from .rig import RigLeg, hip_changes

FOOT_SLIP = 0.00015  # metres by which the keys of one channel may move a foot

Keys = dict[tuple[str, str], Curves]  # by bone and property


def plan_leg_keys(shot: Shot, obj: Any, take: Take, legs: Sequence[RigLeg]) -> Work[Write]:
    """Its write comes after that of the object's own keys."""
    motion = take.motions[0]
    start = round(shot.clock.frame(motion.start), 4)
    first = max(start, shot.first_frame - 1)
    frames, corners = key_fitting.sampling_frames(
        first, shot.last_frame + 1, shot.clock.frames(motion.events.times)
    )
    seconds, scale = shot.clock.seconds(frames), shot.source(obj, [start]).scales[0] * shot.unit
    squash, body = squash_at(take, seconds), motion.sample(seconds)
    carried = compose(body.to_world(-take.pivot(0) * squash), body.orientations, squash * scale)
    yield 0.0
    soles, axes = soles_of(take).sample(seconds), take.details["0.axes"]
    origins = soles.to_world(take.details["0.standing"] * axes[:, 2] - take.pivot(0))
    planted = compose(origins, soles.orientations, scale)
    yield 0.0
    trails = np.interp(seconds, motion.times, take.details["0.trails"])
    ahead, up = axes.T[1:] * np.sign(scale)

    def fit(
        values: Floats, apart: Callable[[Floats, Floats], Floats], tolerance: float
    ) -> Work[Curves]:
        return fit_keys(
            shot,
            frames,
            values,
            corners,
            lambda fitted, rows: apart(fitted, values[rows]) / tolerance,
        )

    halves = np.arange(2 * np.floor(first), 2 * shot.last_frame + 4) / 2
    keys: Keys = {}
    changes = yield from at(shot.in_steps(partial(hip_changes, shot, obj, legs, halves)), 0.0)
    for index, (each, hips) in enumerate(zip(legs, changes, strict=True)):
        hips = resampled(hips.reshape(-1, 16), halves, frames)
        posing = pose_leg(each.leg, carried @ hips.reshape(-1, 4, 4), planted, trails, ahead, up)
        poses = yield from at(posing, index / len(legs))
        tolerance = min(FOOT_SLIP / (each.leg.length * np.abs(scale).max()), 0.01)
        for name, turns in zip(each.names, poses.turns, strict=True):
            mode = obj.pose.bones[name].rotation_mode
            channels = to_channels(
                turns, mode, rotations.IDENTITY if mode == "QUATERNION" else None
            )
            fitting = fit(channels, partial(angles_between, mode=mode), tolerance)
            keys[name, rotation_path(mode)] = yield from at(fitting, index / len(legs))
        if poses.foot_scales is not None:
            fitting = fit(poses.foot_scales, lambda a, b: norm(a - b), tolerance)
            keys[each.names[2], "scale"] = yield from at(fitting, index / len(legs))
    stretch = key_frames_per_frame(shot.scene)
    return lambda: _write(shot, obj, keys, first, stretch)


def _write(shot: Shot, obj: Any, keys: Keys, first: float, stretch: float) -> None:
    book, data = Ledger(obj), obj.animation_data
    bones = [obj.pose.bones[name] for name in dict.fromkeys(name for name, _ in keys)]
    owner = obj
    if ledger.is_ours(data and data.action) and not any(each.constraints for each in bones):
        for bone in bones:
            for path in ("location", rotation_path(bone.rotation_mode), "scale"):
                book.keep(bone.path_from_id(path))
            bone.location, bone.scale = (0, 0, 0), (1, 1, 1)
    else:
        owner = _follow_copy(book, shot, bones)
        switch = Curves(floats([first - 1, first]), floats([[0.0], [1.0]]))
        write_curves(owner, f'["{SWITCH}"]', switch, stepped=True, stretch=stretch)
    for (name, path), curves in keys.items():
        write_curves(owner, obj.pose.bones[name].path_from_id(path), curves, name, stretch=stretch)


def _follow_copy(book: Ledger, shot: Shot, bones: Sequence[Any]) -> Any:
    obj: Any = book.obj
    copy = book.made(bpy.data.objects.new(f"{obj.name} Legs", obj.data))
    copy[SWITCH] = 0.0
    shot.scene.collection.objects.link(copy)
    shot.scene.view_layers[0].update()  # which gives it a pose
    copy.hide_viewport = copy.hide_render = True
    book.new_action(f"{obj.name} Legs", copy)
    for bone in bones:
        copy.pose.bones[bone.name].rotation_mode = bone.rotation_mode
        # Blender solves IK after every other constraint, so it would win.
        for each in bone.constraints:
            if each.type == "IK":
                book.keep(each.path_from_id("enabled"))
                each.enabled = False
        follow = bone.constraints.new("COPY_TRANSFORMS")
        follow.name, follow.target, follow.subtarget = ledger.FOLLOW, copy, bone.name
        follow.owner_space = follow.target_space = "LOCAL"
        book.added(follow, bone.path_from_id("constraints"))
        drive_influence(book, follow, copy)
    return copy
