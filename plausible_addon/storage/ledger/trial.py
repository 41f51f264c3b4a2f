"""Compares the curves of a bake from 0.1.0 with those of the same take, baked again."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...host.versions import baked_fcurves
from .curves import ActionCurveOwners, channel_of, record_of
from .entries import Kind, made_blocks, read_entries
from .items import REPLACED
from .rebake import Rebake
from .sealing import seal_old_bake

# Two fits of one motion may each be off it by their tolerance.
_METRES, _RADIANS = 0.0015, 0.03


def is_unverified(obj: Object) -> bool:
    """Whether it has keys from 0.1.0 that nothing has yet vouched for."""
    seal_old_bake(obj)
    keyed = [obj, *filter(None, (each.owner for each in read_entries(obj, Kind.BAKE)))]
    actions = _actions(block for each in keyed for block in made_blocks(each))
    return any(not (record and record.is_certain) for record in map(record_of, actions))


def reproduced_actions(trial: Rebake, unit: float) -> list[Any]:
    """Returns the old actions whose curves an unsealed bake has just written again."""
    found = []
    for draft in trial.drafts.values():
        new = _actions(each.held for each in draft.entries if each.kind == Kind.MADE)
        pairs = zip(_actions(draft.spares.made), new, strict=False)
        found += [old for old, again in pairs if not old.library and _agree(old, again, unit)]
    return found


def _actions(blocks: Iterable[Any]) -> list[Any]:
    return [each for each in dict.fromkeys(blocks) if isinstance(each, Action)]


def _agree(old: Any, new: Any, unit: float) -> bool:
    before = {channel_of(each): each for each in ActionCurveOwners(old).ours}
    after = {channel_of(e): e for e in baked_fcurves(new) if not e.data_path.startswith(REPLACED)}
    return before.keys() == after.keys() and all(
        _is_near(curve, after[name], _METRES / unit if "location" in name else _RADIANS)
        for name, curve in before.items()
    )


def _is_near(old: Any, new: Any, tolerance: float) -> bool:
    if old.mute or old.modifiers or old.extrapolation != new.extrapolation:
        return False
    keys = np.unique([key.co.x for each in (old, new) for key in each.keyframe_points])
    frames = np.concatenate([keys, (keys[1:] + keys[:-1]) / 2]).tolist()
    return all(abs(old.evaluate(each) - new.evaluate(each)) <= tolerance for each in frames)
