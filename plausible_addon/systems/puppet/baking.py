"""Bakes a take: the figure to an armature, and the props, the skis and the spray with it."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object
from mathutils import Matrix

from ....core.errors import require
from ....core.maths import rotations
from ....core.maths.vectors import floats
from ....core.model.motion import Motion
from ....core.model.take import Take
from ....core.puppet.figure import Bone
from ....core.puppet.grounding import Lifts
from ....core.puppet.playback import Playback
from ....core.puppet.posed_props import PropMesh
from ....core.work import Work, at, portion
from ...baking.drops import Spray, plan_spray
from ...baking.transform import Span, is_plain, plan_transform_keys
from ...building.rigging import rest_pose_for, rest_pose_of
from ...building.stage import Stage
from ...scene import reading
from ...scene.shot import Shot
from ...scene.transforms import Decomposed, decompose
from ...storage.ledger import Ledger, Purpose, require_keyable
from ...verbs.system import Write
from .figure_rig import make_figure
from .lifting import plan_lifts, skin_inputs
from .reading import own_axes, prop_vertices, read_ground, read_props
from .retargeting import Retargeting, sampled_frames
from .rigs import joints_of, leg_carriers, read_bone_map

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
    retargeting = (yield from at(_retargeting(shot, obj, playback, parts), 0.0)) if parts else None
    meshes = yield from at(shot.in_steps(lambda: _prop_meshes(shot, obj, playback)), 0.0)
    lifting = plan_lifts(shot, obj, take, retargeting, parts, list(meshes.values()))
    lifts, fault = yield from portion(lifting, 0.0, 0.2)
    if retargeting is not None:
        own_keys = yield from portion(retargeting.fit(parts, lifts), 0.2, 0.5)
    if any(each.capsules for each in missing):
        write_rig = yield from portion(_plan_new_rig(shot, obj, playback, missing, lifts), 0.5, 0.8)
    props = yield from portion(_plan_props(shot, playback, meshes, lifts), 0.8, 1.0)
    write_spray = plan_spray(shot, obj, _snow(shot, playback), shot.settings.key_style != "FLAT")

    def write() -> None:
        ledger = Ledger(obj)
        if fault:
            ledger.note_fault(fault)
        if own_keys is not None:
            own_keys.write_as_action(ledger, obj)
        elif obj.type != "EMPTY":  # it only stood in for the figure
            ledger.keep("hide_render")
            obj.hide_render = True
        if write_rig is not None:
            write_rig(ledger)
        for prop, write_keys in props:
            if ledger.also_bakes(prop):
                write_keys()
        write_spray(ledger)

    return write


def rig_inputs(shot: Shot, obj: Object, take: Take) -> object:
    """Returns what the keys of the rig and of the props are made from, beside the take."""
    playback = Playback(take)
    frames = [round(shot.clock.frame(playback.start), 4)]
    props = [
        (e.name, shot.source_matrices(e, frames).round(5), is_plain(e), shot.mesh(e).vertices)
        for e, _ in read_props(shot, obj, playback.plane)
    ]
    ground = [(each.name, each) for each in read_ground(shot, obj, playback.plane)]
    if not (parts := read_bone_map(obj, playback.figure)):
        return props, ground
    if (skin := skin_inputs(shot, obj)) is None:
        return None
    names = [(bone.name, name) for bone, name in parts.items()]
    rest = {name: (each.matrix, each.ancestors) for name, each in rest_pose_of(obj).items()}
    placement = list(vars(_placement(shot, obj, playback)).values())
    return props, ground, skin, names, rest, placement, own_axes(shot, obj)


def _snow(shot: Shot, playback: Playback) -> Spray:
    def material(ledger: Ledger) -> Any:
        last = ledger.reuse(Purpose.SPRAY, Material)
        return last or ledger.made(Stage.material("Spray", (0.95, 0.97, 1.0)), Purpose.SPRAY)

    times = shot.clock.seconds(shot.stored_frames)
    return Spray(playback.spray, times, playback.plane.to_world, material, shrinkage=1.0)


def _retargeting(
    shot: Shot, rig: Object, playback: Playback, parts: dict[Bone, str]
) -> Work[Retargeting]:
    placement = yield from at(shot.in_steps(lambda: _placement(shot, rig, playback)), 0.0)
    scales = np.abs(placement.scales)
    require(
        not placement.is_sheared and np.ptp(scales) < 1e-3 * scales.max(),
        f"'{rig.name}' is scaled unevenly, which would squash it as it turns. Apply its scale.",
    )
    rest, axes = rest_pose_of(rig), own_axes(shot, rig)
    retargeting = Retargeting(shot, playback, rest, placement, axes)
    yield from at(retargeting.hold_at_rest(leg_carriers(rig, parts)), 0.0)
    return retargeting


def _placement(shot: Shot, rig: Object, playback: Playback) -> Decomposed:
    """Returns where the animator has the rig itself, which its bones make up for."""
    frames = sampled_frames(shot, playback)
    if reading.may_move(rig):
        ends = shot.source(rig, np.unique(np.append(frames[::8], frames[-1])).tolist())
        if np.ptp(ends.positions, axis=0).any() or np.ptp(ends.orientations, axis=0).any():
            return shot.source(rig, frames.tolist())
    return shot.source(rig, frames[:1].tolist())


def _prop_meshes(shot: Shot, obj: Object, playback: Playback) -> dict[Object, PropMesh]:
    """Props are known by where they start, so a locked take survives their renaming."""
    starts, meshes = dict(enumerate(playback.props[0][0])), {}
    frame = round(shot.clock.frame(playback.start), 4)
    for prop, outline in read_props(shot, obj, playback.plane):
        index = next((i for i, each in starts.items() if abs(each - outline.centre) < 1e-3), None)
        if index is not None:
            del starts[index]
            vertices = prop_vertices(shot, prop, frame)
            meshes[prop] = PropMesh(prop.name, index, vertices, outline.mass)
    return meshes


def _plan_props(
    shot: Shot, playback: Playback, meshes: dict[Object, PropMesh], lifts: Lifts
) -> Work[list[tuple[Object, Write]]]:
    plane, frame, writes = playback.plane, round(shot.clock.frame(playback.start), 4), []
    for number, (prop, mesh) in enumerate(meshes.items()):
        centres, angles = playback.props[0][:, mesh.index], playback.props[1][:, mesh.index]
        if (centres == centres[0]).all():
            continue
        source = shot.source(prop, [frame])
        origin, orientation = source.positions[0], source.orientations[0]
        path = plane.points(centres) + plane.aside(origin) * plane.left
        turns = rotations.multiply(plane.turns(angles), orientation[None])
        pivot = rotations.rotate(rotations.inverse(orientation), path[0] - origin)
        motion = Motion.through(playback.times, path, turns)
        motion = motion.displaced(lifts.times, plane.directions(lifts.props[:, number]))
        span = Span(motion, pivot, close_calls=lifts.times[lifts.close_calls[:, number]])
        require_keyable(prop)
        keys = yield from at(plan_transform_keys(shot, prop, [span]), number / len(meshes))
        writes.append((prop, keys))
    return writes


def _plan_new_rig(
    shot: Shot, obj: Object, playback: Playback, bones: Sequence[Bone], lifts: Lifts
) -> Work[Callable[[Ledger], None]]:
    """Returns what makes and keys a dressed armature that exists only for the bake."""
    name = f"{obj.name} {'Gear' if all(each.is_gear for each in bones) else 'Figure'}"
    matrix = playback.plane.to_world @ _FACING_FORWARD
    placement = decompose(matrix[None].copy(), name)
    matrix[:3, 3] /= shot.unit
    rest, parts = rest_pose_for(joints_of(bones), shot.unit), {each: each.name for each in bones}
    retargeting = Retargeting(shot, playback, rest, placement, _GENERATED_AXES)
    keys = yield from retargeting.fit(parts, lifts)

    def write(ledger: Ledger) -> None:
        rig = make_figure(ledger, shot, name, bones)
        rig.matrix_world = Matrix(matrix.tolist())
        keys.write_as_action(ledger, rig)

    return write
