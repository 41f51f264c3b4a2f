"""Uploads sketches and ghosts, and draws them in the viewport."""

from dataclasses import dataclass
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.types import Object, Scene
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...core import rotations
from ...core.errors import FormatError
from ...core.take import Take
from ...core.vectors import Floats, cross, unit
from ..baking import ledger
from ..props import settings_of
from ..scene import reading
from ..scene.placement import take_apart
from ..scene.timing import read_clock
from ..session import session
from ..store import stored_takes
from ..systems import system_of
from .sketch import PATH, Sketch

_MOST_GHOST_TRIANGLES = 50_000
_MOST_UNSELECTED = 60  # objects whose takes are drawn although they are not selected


def shown_takes(scene: Scene) -> dict[Object, tuple[Take, int]]:
    """Each visible object's take, or the one that is being dragged."""
    shown = {}
    for obj, stored in stored_takes(scene).items():
        if scene in obj.users_scene and obj.visible_get():
            try:
                shown[obj] = session.previews.get(obj.session_uid) or (stored.take, stored.member)
            except FormatError:
                continue  # the panel says so
    return shown


def sketch_of(obj: Object, take: Take, member: int, detailed: bool) -> Sketch:
    sketch, system = Sketch(detailed), system_of(obj)
    if system is not None:
        system.sketch(sketch, take, member)
    return sketch


@dataclass(frozen=True, eq=False)
class _Upload:
    take: Take
    signature: tuple[Any, ...]
    lines: Any
    triangles: Any


class Overlay:
    def __init__(self) -> None:
        self.handle: Any = None
        self._uploads: dict[int, _Upload] = {}
        self._ghosts: dict[int, tuple[Any, Any]] = {}

    def draw(self, scene: Any, depsgraph: Any) -> None:
        settings = settings_of(scene)
        shown = shown_takes(scene)
        if len(shown) > _MOST_UNSELECTED:
            shown = {obj: each for obj, each in shown.items() if obj.select_get()}
        uids = {obj.session_uid for obj in shown}
        self._uploads = {uid: each for uid, each in self._uploads.items() if uid in uids}
        self._ghosts = {uid: each for uid, each in self._ghosts.items() if uid in uids}
        second = read_clock(scene).second(scene.frame_current + scene.frame_subframe)
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(False)
        for obj, (take, member) in shown.items():
            if settings.show_paths:
                self._draw_sketch(obj, take, member, scene)
            if settings.show_ghosts and take.motions[member].moves:
                self._draw_ghost(
                    obj, take, member, second, scene.unit_settings.scale_length, depsgraph
                )
        gpu.state.depth_test_set("NONE")
        gpu.state.blend_set("NONE")

    def _draw_sketch(self, obj: Object, take: Take, member: int, scene: Any) -> None:
        lines: Any = gpu.shader.from_builtin("POLYLINE_SMOOTH_COLOR")
        faces: Any = gpu.shader.from_builtin("SMOOTH_COLOR")
        selected, unit_length = obj.select_get(), scene.unit_settings.scale_length
        faded = obj.session_uid in session.stale
        detailed = selected and settings_of(scene).show_cones
        signature = (member, selected, detailed, faded, unit_length)
        upload = self._uploads.get(obj.session_uid)
        if upload is None or upload.take is not take or upload.signature != signature:
            sketch = sketch_of(obj, take, member, detailed)
            tint = np.array([1, 1, 1, 0.25 if faded else 1.0 if selected else 0.55])
            upload = self._uploads[obj.session_uid] = _Upload(
                take,
                signature,
                _batch(lines, "LINES", sketch.line_arrays, unit_length, tint),
                _batch(faces, "TRIS", sketch.triangle_arrays, unit_length, tint),
            )
        if upload.triangles is not None:
            upload.triangles.draw(faces)
        if upload.lines is not None:
            lines.bind()
            lines.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            lines.uniform_float("lineWidth", 2.0 if selected else 1.2)
            upload.lines.draw(lines)

    def _draw_ghost(
        self,
        obj: Object,
        take: Take,
        member: int,
        second: float,
        unit_length: float,
        depsgraph: Any,
    ) -> None:
        own = np.array(obj.matrix_world)
        if not np.linalg.det(own):
            return
        poses = take.motions[member].sample(second)
        matrix = np.eye(4)
        stretch = take_apart(own, obj.name, ledger.source_signs(obj)).stretches
        matrix[:3, :3] = rotations.to_matrix(poses.orientations) @ stretch
        matrix[:3, 3] = poses.to_world(-take.pivot(member)) / unit_length
        if np.allclose(matrix, own, atol=0.02 * max(obj.dimensions[:])):
            return  # the object itself is there
        shader: Any = gpu.shader.from_builtin("SMOOTH_COLOR")
        key = (obj.bound_box[0][:], obj.bound_box[6][:], len(getattr(obj.data, "vertices", ())))
        if self._ghosts.get(obj.session_uid, (None,))[0] != key:
            self._ghosts[obj.session_uid] = (
                key,
                _batch(shader, "TRIS", _ghost(obj, depsgraph), 1.0, 1.0),
            )
        if (batch := self._ghosts[obj.session_uid][1]) is not None:
            gpu.matrix.push()
            gpu.matrix.multiply_matrix(Matrix(matrix.tolist()))
            batch.draw(shader)
            gpu.matrix.pop()


def _ghost(obj: Object, depsgraph: Any) -> tuple[Floats, Floats]:
    """Shaded by its own axes, so that its spin shows."""
    mesh = reading.read_mesh(obj, depsgraph)
    corners = mesh.vertices[mesh.triangles[:_MOST_GHOST_TRIANGLES]]
    normals = unit(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    light = 0.75 + 0.25 * np.sign(normals.prod(axis=1, keepdims=True))
    colours = np.column_stack([light * PATH[:3], np.full(len(light), 0.45)])
    return corners.reshape(-1, 3), np.repeat(colours, 3, axis=0)


def _batch(
    shader: Any, kind: Any, arrays: tuple[Floats, Floats], unit_length: float, tint: Any
) -> Any:
    points, colours = arrays
    content = {
        "pos": (points / unit_length).astype(np.float32),
        "color": (colours * tint).astype(np.float32),
    }
    return batch_for_shader(shader, kind, content) if len(points) else None


_overlay = Overlay()


def _draw() -> None:
    context: Any = bpy.context
    if len(settings_of(context.scene).takes) and context.space_data.overlay.show_overlays:
        _overlay.draw(context.scene, context.evaluated_depsgraph_get())


def register() -> None:
    _overlay.handle = bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_overlay.handle, "WINDOW")
    _overlay.__init__()  # type: ignore[misc]
