"""The poses of a walk, frame by frame, and their keys."""

from typing import Any

import numpy as np
from bpy.types import Object

from ....core.characters.chain import Walk
from ....core.maths.key_fitting import Curves
from ....core.maths.vectors import Floats
from ...baking.fcurves import write_curves
from ...storage.ledger import resolves
from .channels import SHAPES
from .clip_library import ClipLibrary


def poses_of(library: ClipLibrary, walk: Walk, ticks: Floats) -> Floats:
    """Returns (ticks, channels) poses. At a dead end the last one is held."""
    clips, real = library.clips, int((walk.states < len(library.clips)).sum())
    if real < len(walk.states):
        ticks = np.minimum(ticks, walk.starts[real] - 1e-4)
    visits, shares = walk.mix(ticks)
    poses = np.zeros((len(ticks), len(library.channels)))
    for own, weights in ((visits, shares), (np.maximum(visits - 1, 0), 1 - shares)):
        for state in np.unique(walk.states[own]):
            rows = np.flatnonzero((walk.states[own] == state) & (weights > 0))
            elapsed = ticks[rows] - walk.starts[own[rows]]
            poses[rows] += weights[rows, None] * clips[state].at(elapsed)
    return poses


def write_poses(owner: Any, library: ClipLibrary, frames: Floats, poses: Floats) -> None:
    """Keys an object's channels, or those of some shape keys, in the owner's assigned action."""
    for path, columns in library.paths():
        if _belongs(owner, path):
            values = poses[:, columns]
            moving = (np.abs(np.diff(values, 2, axis=0)) > 1e-7).any(axis=1)
            kept = np.concatenate([[True], moving, [np.ptp(values, axis=0).any()]])
            kept = kept[: len(frames)]
            lanes = [library.channels[each].lane for each in columns]
            group = path.split('"')[1] if path.startswith("pose.bones") else ""
            write_curves(owner, path, Curves(frames[kept], values[kept]), group, lanes=lanes)


def _belongs(owner: Any, path: str) -> bool:
    if isinstance(owner, Object):
        return not path.startswith(SHAPES)
    return path.startswith(SHAPES) and resolves(owner, path)
