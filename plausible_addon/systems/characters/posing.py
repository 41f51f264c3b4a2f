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
from .repertoire import Repertoire


def poses_of(repertoire: Repertoire, walk: Walk, ticks: Floats) -> Floats:
    """(ticks, channels). At a dead end the last pose is held."""
    clips, real = repertoire.clips, int((walk.states < len(repertoire.clips)).sum())
    if real < len(walk.states):
        ticks = np.minimum(ticks, walk.starts[real] - 1e-4)
    visits, shares = walk.mix(ticks)
    poses = np.zeros((len(ticks), len(repertoire.channels)))
    for own, weights in ((visits, shares), (np.maximum(visits - 1, 0), 1 - shares)):
        for state in np.unique(walk.states[own]):
            rows = np.flatnonzero((walk.states[own] == state) & (weights > 0))
            poses[rows] += weights[rows, None] * clips[state].at(
                ticks[rows] - walk.starts[own[rows]]
            )
    return poses


def write_poses(owner: Any, repertoire: Repertoire, frames: Floats, poses: Floats) -> None:
    """In the owner's assigned action: the channels of an object, or those of some shape keys."""
    for path, columns in repertoire.paths():
        if _belongs(owner, path):
            values = poses[:, columns]
            moving = (np.abs(np.diff(values, 2, axis=0)) > 1e-7).any(axis=1)
            kept = np.concatenate([[True], moving, [np.ptp(values, axis=0).any()]])
            kept = kept[: len(frames)]
            lanes = [repertoire.channels[each].lane for each in columns]
            group = path.split('"')[1] if path.startswith("pose.bones") else ""
            write_curves(owner, path, Curves(frames[kept], values[kept]), group, lanes=lanes)


def _belongs(owner: Any, path: str) -> bool:
    if isinstance(owner, Object):
        return not path.startswith(SHAPES)
    return path.startswith(SHAPES) and resolves(owner, path)
