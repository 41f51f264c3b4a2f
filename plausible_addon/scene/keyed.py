"""Reads an object that only its own keys move straight from them, which is far quicker than playing."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Euler, Matrix

from ...core.maths.vectors import Floats
from ..host.versions import assigned_fcurves
from ..storage import ledger
from .timing import key_frames_per_frame

_PATHS = ("location", "rotation_euler", "scale")


def is_plainly_keyed(scene: Scene, obj: Any) -> bool:
    data, handlers = obj.animation_data, bpy.app.handlers
    if data is None or data.drivers or data.nla_tracks or data.action_influence != 1:
        return False
    curves = [each for each in assigned_fcurves(obj) if each.data_path.startswith(ledger.TRANSFORM)]
    return (
        not (obj.parent or obj.constraints or obj.rigid_body or ledger.has_deltas(obj))
        and not (handlers.frame_change_pre or handlers.frame_change_post)
        and key_frames_per_frame(scene) == 1
        and data.action_blend_type == "REPLACE"
        and ledger.rotation_path(obj.rotation_mode) in _PATHS
        and all(each.data_path in _PATHS and not _is_muted(each) for each in curves)
    )


def keyed_matrices(obj: Object, frames: Floats) -> Floats:
    """Returns the (frames, 4, 4) world matrices that playing would give, to the last bit."""
    values = {path: np.tile(getattr(obj, path)[:], (len(frames), 1)) for path in _PATHS}
    for curve in assigned_fcurves(obj):
        if curve.data_path in values:
            values[curve.data_path][:, curve.array_index] = [*map(curve.evaluate, frames.tolist())]
    poses = np.hstack([values["rotation_euler"], values["scale"]])
    is_new = np.diff(poses, axis=0, prepend=np.nan).any(axis=1)
    matrices = np.array([
        matrix_rows(Matrix.LocRotScale(None, Euler(each[:3], obj.rotation_mode), each[3:]))
        for each in poses[is_new].tolist()
    ])[np.cumsum(is_new) - 1]  # fmt: skip
    matrices[:, :3, 3] = values["location"]
    return matrices


def matrix_rows(matrix: Any) -> list[tuple[float, ...]]:
    """Several times as quick as handing the matrix to numpy."""
    return [matrix[0][:], matrix[1][:], matrix[2][:], matrix[3][:]]


def _is_muted(curve: Any) -> bool:
    return curve.mute or curve.is_empty or (curve.group is not None and curve.group.mute)
