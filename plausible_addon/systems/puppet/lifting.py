"""Reads a rig's skin as the bake will pose it, and finds how to keep that out of the ground."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from bpy.types import Object

from ....core.audit.audit import shortfall_of
from ....core.audit.skin_pieces import corners_of, merged
from ....core.audit.subjects import Fault
from ....core.geometry.collider import Collider
from ....core.geometry.parts import prepare
from ....core.geometry.scenery import Scenery
from ....core.maths import rotations
from ....core.maths.rotation_modes import to_channels
from ....core.maths.vectors import Floats, Ints, floats
from ....core.model.clock import Clock
from ....core.model.take import Take
from ....core.puppet.figure import Bone
from ....core.puppet.grounding import Lifts, grounded, sticks_out
from ....core.puppet.lifted_goals import spoiled_goals
from ....core.puppet.overlaps import PosedSkin
from ....core.puppet.playback import Playback
from ....core.puppet.posed_props import PropMesh
from ....core.puppet.records import OutcomeRecord
from ....core.puppet.terrain import Terrain
from ....core.work import Work, at, portion
from ...baking.ik_switches import fk_settings
from ...host.evaluation import depsgraph_of
from ...scene import reading, skins
from ...scene.shot import Shot
from ...scene.visibility import shown, unnoticed
from ...storage import ledger
from .reading import read_ground, read_props
from .retargeting import Retargeting, sampled_frames
from .rigs import leg_carriers

_CURE = "Move that or the puppet, or change its run"
_BULKY_CURE = "Slim what sticks far out of it, or change its run"
_PROP_CURE = "Make it heavier, change the Speed, or press New Take"
_BURIED_CURE = "Start it clear of that, or hit it more gently"
_OLD_CURE = "Press New Take to have it lifted out"


def plan_lifts(
    shot: Shot, obj: Object, take: Take, retargeting: Retargeting | None, parts: dict[Bone, str],
    props: list[PropMesh],
) -> Work[tuple[Lifts, str]]:  # fmt: skip
    """Returns the lifts, and sentences if the puppet or a prop is in something all the same, or
    if the lifts take it off a mark."""
    playback, give = Playback(take), OutcomeRecord.of(take).give
    sampled = sampled_frames(shot, playback)
    whole = np.arange(np.ceil(sampled[0]), min(sampled[-1], shot.last_frame) + 1e-4)
    rows = np.unique(np.append(0, sampled.searchsorted(whole - 1e-4)))
    frames, skin = sampled[rows], None
    if retargeting is not None:
        settings = _settings(obj, retargeting.on_rows(rows), parts)
        # A prop can meet it anywhere, and so needs more of its shape than the ground does.
        posing = _posed_skin(shot, obj, settings, parts, frames, is_fine=bool(props))
        skin = yield from portion(posing, 0.0, 0.6)
    ground, still = yield from at(shot.in_steps(lambda: _still_set(shot, obj, playback)), 0.6)
    yield from at(prepare(ground + still), 0.6)
    scenery, times = Scenery(ground + still), shot.clock.seconds(frames)
    lifting = grounded(playback, times, skin, props, scenery, len(ground), give)
    lifts, in_skin, in_prop = yield from at(lifting, 0.6)
    names, sentences = [*(each.name for each in props), obj.name], []
    faults: list[tuple[Fault, str]] = []
    if in_skin is not None:
        is_bulky = skin is not None and sticks_out(playback, times, skin)
        faults.append((replace(in_skin, subject=len(props)), _BULKY_CURE if is_bulky else _CURE))
    if in_prop is not None:
        faults.append((in_prop, _PROP_CURE if in_prop.collider is None else _BURIED_CURE))
    for fault, cure in faults:
        words = _described(fault, names, scenery, shot.clock)
        sentences.append(f"{words}. {_OLD_CURE if give is None else cure}.")
    goals = yield from at(shot.in_steps(lambda: shot.goals(obj)), 1.0)
    sentences += [
        f"'{obj.name}' is lifted clear of the set, and so misses {goal.label}: it {shortfall}. "
        "Ease the goal, or press New Take."
        for goal, shortfall in spoiled_goals(take, goals, lifts)
    ]
    return lifts, " ".join(sentences)


def _described(fault: Fault, names: list[str], scenery: Scenery, clock: Clock) -> str:
    shortfall = shortfall_of(replace(fault, partner=None), (), scenery, clock)
    if fault.partner is not None:
        shortfall = replace(shortfall, name=names[fault.partner])
    return f"'{names[fault.subject]}' {shortfall}"


def skin_inputs(shot: Shot, rig: Any) -> object:
    """Returns what a rig's skin is made from, or None if that takes the shot to tell."""
    if reading.may_move(rig):
        return None
    meshes = [each for each in skins.skins_of(shot.scene, rig) if each.type == "MESH"]
    return [
        (reading.read_vertices(e.data), floats(e.matrix_basis), len(e.modifiers)) for e in meshes
    ]


def _still_set(
    shot: Shot, obj: Object, playback: Playback
) -> tuple[list[Collider], list[Collider]]:
    """Returns its ground, and the props that stay where they are, in the shape that it meets."""
    centres, plane = playback.props[0], playback.plane
    still = centres[0, (centres == centres[0]).all(axis=0)]
    props = [
        Terrain.through(each.centre + np.append(each.corners, each.corners[0])).as_collider(
            each.name, plane
        )
        for _, each in read_props(shot, obj, plane)
        if (np.abs(still - each.centre) < 1e-3).any()
    ]
    return list(read_ground(shot, obj, plane)), props


def _posed_skin(
    shot: Shot, rig: Any, settings: dict[str, list[Any]], parts: dict[Bone, str], frames: Floats,
    is_fine: bool,
) -> Work[PosedSkin | None]:  # fmt: skip
    """The rig itself is posed, so its constraints, its modifiers and the animator's keys count."""
    scene, meshes = shot.scene, skins.skins_of(shot.scene, rig)
    if not meshes:
        return None
    gear = {name for bone, name in parts.items() if bone.is_gear}
    found: list[Floats] = []
    corners: list[Ints] = []

    def read(depsgraph: Any = None) -> None:
        for path, values in settings.items():
            ledger.put(rig, path, values[len(found)])
        now = depsgraph_of(scene)
        own = [reading.read_shape(each, now)[0] for each in meshes]
        if not found:
            corners.extend(_corners(shot, meshes, own, gear, now, is_fine))
        # A modifier may give it fewer vertices on another frame.
        kept = [
            e.take(rows, 0, mode="clip") for e, rows in zip(own, corners, strict=False) if len(e)
        ]
        placed = [reading.world_matrix(e, now) for e, v in zip(meshes, own, strict=True) if len(v)]
        points = np.vstack([np.zeros((0, 3)), *map(reading.transformed, kept, placed)])
        found.append(np.resize(points, found[0].shape) if found else points)

    with ledger.muted(rig), _restoring(shot, rig, list(settings)):
        if reading.may_move(rig):
            yield from reading.play(scene, [rig, *meshes], frames, read)
        else:
            with shown(scene, [rig, *meshes]):
                for _ in frames:
                    read()
                    yield len(found) / len(frames)
    return PosedSkin(floats(found) * shot.unit, corners[-1]) if len(found[0]) else None


def _settings(rig: Any, retargeting: Retargeting, parts: dict[Bone, str]) -> dict[str, list[Any]]:
    """Returns the value on each frame of all that the bake will key, by its data path."""
    channels = retargeting.channels(parts)
    turns = np.tile(rotations.IDENTITY, (len(retargeting.seconds), 1))
    channels = dict.fromkeys(leg_carriers(rig, parts), (turns, 0 * turns[:, 1:])) | channels
    # A value of another type would replace a custom property, and lose its range.
    settings = {
        path: [type(rig.path_resolve(path))(value)] * len(turns)
        for path, value in fk_settings(rig, channels).items()
    }
    for name, (turns, places) in channels.items():
        bone = rig.pose.bones[name]
        path = bone.path_from_id(ledger.rotation_path(bone.rotation_mode))
        settings[path] = to_channels(turns, bone.rotation_mode).tolist()
        if places is not None:
            settings[bone.path_from_id("location")] = places.tolist()
    return settings


@contextmanager
def _restoring(shot: Shot, rig: Any, paths: list[str]) -> Iterator[None]:
    before = {path: ledger.detached(rig.path_resolve(path)) for path in paths}
    with unnoticed(shot.scene):
        try:
            yield
        finally:
            for path, value in before.items():
                ledger.put(rig, path, value)


def _corners(
    shot: Shot,
    meshes: list[Any],
    vertices: list[Any],
    gear: set[str],
    depsgraph: Any,
    is_fine: bool,
) -> list[Ints]:
    """Returns the outermost vertices of each mesh but for its gear, and then the pieces of those."""
    owners: list[str] = []
    for mesh, own in zip(meshes, vertices, strict=True):
        names, weights = skins.read_weights(shot.scene, mesh)
        heaviest = np.column_stack([np.full(len(weights), 1e-6), weights]).argmax(axis=1)
        owners += [*np.array(["", *names])[heaviest], *[""] * len(own)][: len(own)]
    placed = [reading.world_matrix(each, depsgraph) for each in meshes]
    points = np.vstack([*map(reading.transformed, vertices, placed)])
    labels = np.array(owners)
    groups = [np.flatnonzero(labels == each) for each in sorted(set(owners) - gear)]
    nothing = np.zeros(0, dtype=np.int64)
    kept, pieces = (
        corners_of(points, merged(points, groups), is_fine) if groups else (nothing, nothing)
    )
    starts = np.cumsum([0, *map(len, vertices)])
    return [*(kept[(a <= kept) & (kept < b)] - a for a, b in pairwise(starts)), pieces]
