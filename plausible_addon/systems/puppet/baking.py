"""Bakes a take: the figure to an armature, and the props, the skis and the spray with it."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....core.errors import require
from ....core.maths import rotations
from ....core.maths.vectors import floats
from ....core.model.motion import Motion
from ....core.model.take import Take
from ....core.puppet.figure import Bone
from ....core.puppet.playback import Playback
from ....core.work import Work, at, portion
from ...baking.bones import BoneKeys
from ...baking.drops import Spray, plan_spray
from ...baking.transform import Span, plan_transform_keys
from ...building.rigging import rest_pose_for, rest_pose_of
from ...building.stage import Stage
from ...host.evaluation import layer_of
from ...scene import reading
from ...scene.shot import Shot
from ...scene.transforms import Decomposed, decompose
from ...storage import ledger
from ...storage.ledger import Ledger
from ...verbs.system import Write
from .reading import own_axes, read_props
from .retargeting import Retargeting, sampled_frames
from .rigs import add_rig, joints_of, read_bone_map

_GENERATED_AXES = (floats([0, -1, 0]), floats([0, 0, 1]))
_FACING_FORWARD = floats([(0, -1, 0, 0), (1, 0, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)])  # from -Y to X


def plan_bake(shot: Shot, obj: Object, take: Take) -> Work[Write]:
    playback = Playback(take)
    parts = read_bone_map(obj, playback.figure)
    missing = [e for e in playback.figure.bones if e not in parts and (e.is_gear or not parts)]
    require(
        not missing or bpy.context.mode in ("OBJECT", "POSE"),
        f"'{obj.name}' needs a new armature, which cannot be made in this mode. Go to Object Mode.",
    )
    own_keys = write_rig = None
    if parts:
        own_keys = yield from portion(_plan_own_rig(shot, obj, playback, parts), 0.0, 0.5)
    if any(each.capsules for each in missing):
        write_rig = yield from portion(_plan_new_rig(shot, obj, playback, missing), 0.5, 0.8)
    props = yield from portion(_plan_props(shot, obj, playback), 0.8, 1.0)
    write_spray = plan_spray(shot, obj, _snow(shot, playback), shot.settings.key_style != "FLAT")

    def write() -> None:
        book = Ledger(obj)
        if own_keys is not None:
            own_keys.write_as_action(book, obj)
        elif obj.type != "EMPTY":  # it only stood in for the figure
            book.keep("hide_render")
            obj.hide_render = True
        if write_rig is not None:
            write_rig(book)
        for prop, write_keys in props:
            ledger.clear(prop)
            write_keys()
            book.also_clears(prop)
        write_spray(book)

    return write


def _snow(shot: Shot, playback: Playback) -> Spray:
    def material(book: Ledger) -> Any:
        return book.made(Stage.material("Spray", (0.95, 0.97, 1.0)))

    times = shot.clock.seconds(shot.stored_frames)
    return Spray(playback.spray, times, playback.plane.to_world, material, shrinkage=1.0)


def _plan_own_rig(
    shot: Shot, rig: Object, playback: Playback, parts: dict[Bone, str]
) -> Work[BoneKeys]:
    placement = yield from at(shot.in_steps(lambda: _placement(shot, rig, playback)), 0.0)
    scales = np.abs(placement.scales)
    require(
        not placement.is_sheared and np.ptp(scales) < 1e-3 * scales.max(),
        f"'{rig.name}' is scaled unevenly, which would squash it as it turns. Apply its scale.",
    )
    rest, axes = rest_pose_of(rig), own_axes(shot, rig)
    return (yield from Retargeting(shot, playback, rest, placement, axes).fit(parts))


def _placement(shot: Shot, rig: Object, playback: Playback) -> Decomposed:
    """Returns where the animator has the rig itself, which its bones make up for."""
    frames = sampled_frames(shot, playback)
    if reading.may_move(rig):
        ends = shot.source(rig, np.unique(np.append(frames[::8], frames[-1])).tolist())
        if np.ptp(ends.positions, axis=0).any() or np.ptp(ends.orientations, axis=0).any():
            return shot.source(rig, frames.tolist())
    return shot.source(rig, frames[:1].tolist())


def _plan_props(shot: Shot, obj: Object, playback: Playback) -> Work[list[tuple[Object, Write]]]:
    """Props are known by where they start, so a locked take survives their renaming."""
    (centres, angles), plane, writes = playback.props, playback.plane, []
    frame = round(shot.clock.frame(playback.start), 4)
    waiting = list(range(centres.shape[1]))
    for prop, outline in read_props(shot, obj, plane):
        index = next((i for i in waiting if abs(centres[0, i] - outline.centre) < 1e-3), None)
        if index is None or (centres[:, index] == centres[0, index]).all():
            continue
        waiting.remove(index)
        source = shot.source(prop, [frame])
        origin, orientation = source.positions[0], source.orientations[0]
        path = plane.points(centres[:, index]) + plane.aside(origin) * plane.left
        turns = rotations.multiply(plane.turns(angles[:, index]), orientation[None])
        pivot = rotations.rotate(rotations.inverse(orientation), path[0] - origin)
        span = Span(Motion.through(playback.times, path, turns), pivot)
        ledger.require_keyable(prop)
        done = 1 - len(waiting) / centres.shape[1]
        writes.append((prop, (yield from at(plan_transform_keys(shot, prop, [span]), done))))
    return writes


def _plan_new_rig(
    shot: Shot, obj: Object, playback: Playback, bones: Sequence[Bone]
) -> Work[Callable[[Ledger], None]]:
    """Returns what makes and keys a dressed armature that exists only for the bake."""
    name = f"{obj.name} {'Gear' if all(each.is_gear for each in bones) else 'Figure'}"
    matrix = playback.plane.to_world @ _FACING_FORWARD
    placement = decompose(matrix[None].copy(), name)
    matrix[:3, 3] /= shot.unit
    rest, parts = rest_pose_for(joints_of(bones), shot.unit), {each: each.name for each in bones}
    keys = yield from Retargeting(shot, playback, rest, placement, _GENERATED_AXES).fit(parts)

    def write(book: Ledger) -> None:
        rig = _make_rig(book, shot, name, bones)
        rig.matrix_world = Matrix(matrix.tolist())
        keys.write_as_action(book, rig)

    return write


def _make_rig(book: Ledger, shot: Shot, name: str, bones: Sequence[Bone]) -> Any:
    """Returns a new rig, and leaves the selection and the mode as they were."""
    layer = layer_of(shot.scene)
    selected, active = layer.objects.selected[:], layer.objects.active
    posing = bpy.context.mode == "POSE"
    if posing:
        bpy.ops.object.mode_set(mode="OBJECT")
    stage = Stage(shot.scene, name, is_example=False)
    rig = add_rig(stage, name, bones)
    book.made(stage.collection)
    for each in stage.collection.objects:
        for block in (each, each.data, *getattr(each.data, "materials", ())):
            book.made(block)
    for each in layer.objects:
        each.select_set(each in selected, view_layer=layer)
    layer.objects.active = active
    if posing:
        bpy.ops.object.mode_set(mode="POSE")
    return rig
