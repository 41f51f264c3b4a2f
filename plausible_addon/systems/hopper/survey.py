"""Reads a rig from under its bake: its skin, which bones move that, and the animator's own poses.

Everything is in the armature's own coordinates. Sizes come from the skin, never from the tails of
bones, which importers only guess.
"""

import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ....core.audit.skin_pieces import corners_of, merged
from ....core.errors import require
from ....core.geometry import shapes
from ....core.maths.vectors import Floats, Ints, area_vectors, dot, floats, norm
from ....core.work import Work
from ...baking.transform import is_plain
from ...host.evaluation import depsgraph_of
from ...scene import reading, skins
from ...scene.shot import Shot
from ...scene.visibility import shown, unnoticed
from ...settings.roles import is_driven
from ...storage import ledger
from .parts import carried_by, is_keyed_within, staying_on

Value = TypeVar("Value")

_RIGID = 0.98  # of a vertex's weight on one bone, and of the vertices that are so
_STILL = 1e-5  # of its size


@dataclass(frozen=True, eq=False)
class Survey:
    """A rig at its start. Bones are in the order of `pose.bones`, and one more is the object itself."""

    bones: list[str]
    matrices: Floats  # (bones, 4, 4)
    vertices: Floats  # (vertices, 3) of all its meshes
    owners: Ints  # (vertices,) the bone that moves each most
    areas: Floats  # (vertices,) of the skin about each
    is_rigid: bool  # no skin is shared between bones
    kept: Ints  # (points,) the vertices that are the corners of its pieces
    pieces: Ints  # as in `Skin`
    weights: Floats  # (points, bones + 1)


@dataclass(frozen=True, eq=False)
class Animation:
    """What the animator does with it, on each frame from its start on, or on one if that is nothing."""

    frames: Floats
    matrices: Floats  # (frames, bones, 4, 4)
    points: Floats  # (frames, points, 3)
    builds: dict[str, Any] = field(
        default_factory=dict
    )  # made from it, by a digest of the settings


def survey_of(shot: Shot, rig: Any, frame: int) -> Survey:
    require(rig.mode != "EDIT", f"'{rig.name}' is in Edit Mode. Leave it first.")
    meshes = _meshes_of(shot, rig, frame)
    key = shot.remember(("hopper key", rig), lambda: _key(rig, meshes))
    playing = _played(shot, rig, meshes, floats([frame]), partial(_survey, shot, rig, meshes))
    return shot.remember_playback(("survey", frame, *key), playing)[0]


def animation_of(shot: Shot, rig: Any, frame: int) -> Animation:
    survey, meshes = survey_of(shot, rig, frame), _meshes_of(shot, rig, frame)
    still = Animation(floats([frame]), survey.matrices[None], survey.vertices[None, survey.kept])
    frames = floats(range(frame, max(shot.last_frame, frame) + 2))

    # Simplify changes a subdivided mesh, so its points are carried by the bones and not read.
    is_subdivided = any(
        e.type in ("SUBSURF", "MULTIRES") for mesh in meshes for e in mesh.modifiers
    )

    def read(depsgraph: Any) -> tuple[Floats, Floats]:
        matrices = _bone_matrices(rig, depsgraph)
        if not is_subdivided:
            own = [floats(reading.read_shape(each, depsgraph)[0]) for each in meshes]
            if len(vertices := _in_own_space(rig, meshes, own, depsgraph)) == len(survey.vertices):
                return matrices, vertices[survey.kept]
        moves = (matrices @ np.linalg.pinv(survey.matrices)).reshape(-1, 16)
        blended = (survey.weights @ np.vstack([moves, np.eye(4).ravel()])).reshape(-1, 4, 4)
        return matrices, dot(blended[:, :3, :3], still.points[0, :, None]) + blended[:, :3, 3]

    def play() -> Work[Animation]:
        if not _may_change(rig, meshes):
            return still
        matrices, points = map(
            floats, zip(*(yield from _played(shot, rig, meshes, frames, read)), strict=True)
        )
        size = np.ptp(survey.vertices, axis=0).max()
        moves = np.abs(points - points[0]).max() > _STILL * size
        turns = np.abs(matrices - matrices[0])[..., :3, :3].max() > _STILL
        return Animation(frames, matrices, points) if moves or turns else still

    key = shot.remember(("hopper key", rig), lambda: _key(rig, meshes))
    return shot.remember_playback(("hopper animation", frame, frames[-1], *key), play())


def own_constraints(bone: Any) -> list[Any]:
    """Returns the animator's."""
    return [e for e in bone.constraints if not ledger.is_ours(getattr(e, "target", None))]


def _meshes_of(shot: Shot, rig: Any, frame: int) -> list[Any]:
    def find() -> list[Any]:
        skinned, carried = skins.skins_of(shot.scene, rig), carried_by(rig)
        found = {e for e in (*skinned, *carried) if not (is_driven(e) or e.hide_render)}
        meshes = [each for each in shot.scene.objects if each in found]
        if not any(is_keyed_within(rig, each) for each in meshes if each not in skinned):
            return meshes
        staying = staying_on(shot, rig, meshes, frame)
        return [each for each in meshes if each in skinned or each in staying]

    return shot.remember(("hopper meshes", rig), find)


def _may_change(rig: Any, meshes: list[Any]) -> bool:
    targets = {getattr(e, "target", None) for bone in rig.pose.bones for e in own_constraints(bone)}
    keys = [getattr(each.data, "shape_keys", None) for each in meshes]
    return (
        any(reading.may_move(each) for each in {rig, *targets} if each is not None)
        or any(is_keyed_within(rig, each) for each in meshes)
        or any(each and each.animation_data for each in keys)
    )


def _key(rig: Any, meshes: list[Any]) -> tuple[int, ...]:
    """A reading outlasts an edit of the scene, so this says cheaply whether the rig was edited."""
    arrays = [reading.read_array(rig.data.bones, "matrix_local", np.float32, 16)]
    arrays += [reading.read_vertices(each.data) for each in meshes if each.type == "MESH"]
    arrays += [floats(e.matrix_basis) for e in meshes if not ledger.is_animated_by_hand(e)]
    if rig.animation_data is None:
        arrays.append(reading.read_array(rig.pose.bones, "matrix_basis", np.float32, 16))
    names = "".join(rig.data.bones.keys()).encode()
    checksum = zlib.crc32(names + b"".join(each.tobytes() for each in arrays))
    return (rig.session_uid, checksum, *(each.session_uid for each in meshes))


def _played(
    shot: Shot, rig: Any, meshes: list[Any], frames: Floats, read: Callable[[Any], Value]
) -> Work[list[Value]]:
    with _rounded_alike(shot, rig):
        if _may_change(rig, meshes):
            return (yield from reading.play_unbaked(shot.scene, rig, frames, read, meshes))
        with ledger.muted(rig), shown(shot.scene, [rig, *meshes]):
            return [read(depsgraph_of(shot.scene))]


@contextmanager
def _rounded_alike(shot: Shot, rig: Any) -> Iterator[None]:
    """Blender takes a bone with any constraint to the world and back, even if that is off. The
    bake's constraints would so change the last bits of a reading, and make its own take stale.
    Inside, every bone has one."""
    bones = rig.pose.bones
    is_keyed_directly = is_plain(rig) and not any(map(own_constraints, bones))
    bare = [] if is_keyed_directly or rig.library else [e for e in bones if not e.constraints]
    with ExitStack() as undo:
        if bare:
            undo.enter_context(unnoticed(shot.scene))
        for bone in bare:
            idle = bone.constraints.new("LIMIT_SCALE")
            undo.callback(bone.constraints.remove, idle)
            idle.enabled = False
        yield


def _survey(shot: Shot, rig: Any, meshes: list[Any], depsgraph: Any) -> Survey:
    bones, matrices = rig.pose.bones.keys(), _bone_matrices(rig, depsgraph)
    found = list(reading.read_meshes(shot.scene, meshes).values())
    vertices = _in_own_space(
        rig, meshes, [each.vertices for each in found], depsgraph_of(shot.scene)
    )
    if not any(len(each.triangles) for each in found):
        return _of_bare_bones(rig, matrices)
    triangles = shapes.join([(each.vertices, each.triangles) for each in found])[1]
    # Instances, and meshes that no bone moves, go with the object.
    weights, first = np.zeros((len(vertices), len(bones) + 1), dtype=np.float32), 0
    for mesh, own in zip(meshes, found, strict=True):
        if skins.rig_of(mesh) == rig:
            names, values = skins.read_weights(shot.scene, mesh)
            if len(values) <= len(own.vertices) and set(names) <= set(bones):
                weights[first : first + len(values), [bones.index(e) for e in names]] = values
        first += len(own.vertices)
    weights[:, -1] = np.maximum(1 - weights.sum(axis=1), 0)
    owners = weights.argmax(axis=1)
    areas = np.bincount(
        triangles.ravel(), norm(area_vectors(vertices[triangles])).repeat(3) / 3, len(vertices)
    )
    of_faces = owners[triangles[:, 0]]
    groups = [np.unique(triangles[of_faces == each]) for each in np.unique(of_faces)]
    kept, pieces = corners_of(vertices, merged(vertices, groups))
    is_rigid = bool((weights.max(axis=1) > _RIGID).mean() > _RIGID)
    return Survey(
        bones,
        matrices,
        vertices,
        owners,
        floats(areas),
        is_rigid,
        kept,
        pieces,
        floats(weights[kept]),
    )


def _of_bare_bones(rig: Any, matrices: Floats) -> Survey:
    """With no mesh, its bones are all the shape that it has."""
    count = len(matrices)
    require(count, f"'{rig.name}' has no shape to hop with. Give it a mesh, or parent one to it.")
    lengths = floats([each.bone.length for each in rig.pose.bones])[:, None]
    heads = matrices[:, :3, 3]
    vertices = np.stack([heads, heads + lengths * matrices[:, :3, 1]], axis=1).reshape(-1, 3)
    owners, rows = np.arange(count).repeat(2), np.arange(2 * count)
    return Survey(
        rig.pose.bones.keys(), matrices, vertices, owners, lengths[:, 0].repeat(2), True, rows,
        rows.reshape(-1, 2), np.eye(count + 1)[owners],
    )  # fmt: skip


def _bone_matrices(rig: Any, depsgraph: Any) -> Floats:
    bones = rig.evaluated_get(depsgraph).pose.bones
    return reading.read_array(bones, "matrix", np.float32, 16).reshape(-1, 4, 4).swapaxes(1, 2)


def _in_own_space(rig: Any, meshes: list[Any], vertices: list[Floats], depsgraph: Any) -> Floats:
    back = np.linalg.inv(reading.world_matrix(rig, depsgraph))
    placed = (back @ reading.world_matrix(each, depsgraph) for each in meshes)
    return np.vstack([np.zeros((0, 3)), *map(reading.transformed, vertices, placed)])
