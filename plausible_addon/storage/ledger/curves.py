"""Tells the curves that a bake wrote in an action from those that the animator added or edited."""

import json
import re
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...host.versions import baked_fcurves, fcurves_of
from .entries import is_ours

RECORD = "plausible_curves"
_NUMBERED = re.compile(r"(.*)\.\d{3,}")
_NAMES_IN_0_1 = re.compile(r".* (Bake|Ride|Legs|\d+)(\.\d+)?")
_BEZIER = 2
# Blender aligns handles again whenever it touches a curve, which moves them by this share.
_HANDLE_ROUNDING = 2e-6


class Fingerprint(NamedTuple):
    keys: int  # a checksum of the keys, and of how they play
    handle_frames: float  # weighted sums of the handles
    handle_values: float


class CurveRecord(NamedTuple):
    """What a bake wrote in an action. It is stored on the action, and so goes with its copies."""

    name: str  # that the bake gave the action
    curves: dict[str, list[float]]  # a `Fingerprint` for each channel
    is_certain: bool  # false if the fingerprints were taken after someone may have edited the keys


def channel_of(curve: Any) -> str:
    return f"{curve.data_path}[{curve.array_index}]"


def record_of(action: Any) -> CurveRecord | None:
    text = action.get(RECORD)
    return CurveRecord(*json.loads(text)) if text else None


def has_keys_by_hand(action: Any) -> bool:
    """Whether it is the animator's action, or a bake's that they have added curves to."""
    return not is_ours(action) or bool(ActionCurveOwners(action).theirs)


def seal_action(action: Any, wrote: Callable[[Any], bool], is_certain: bool = True) -> None:
    """Records the curves that the bake wrote, as they are now."""
    curves = {channel_of(each): _measure(each)[0] for each in baked_fcurves(action) if wrote(each)}
    is_as_named = is_certain or _NAMES_IN_0_1.fullmatch(action.name)
    action[RECORD] = json.dumps((action.name if is_as_named else "", curves, is_certain))


def vouch_for(action: Any) -> None:
    """Records that an action's fingerprints are of the keys as they were baked."""
    if (record := record_of(action)) is not None:
        action[RECORD] = json.dumps(record._replace(is_certain=True))


class ActionCurveOwners:
    """The curves of a bake's action, by whose they are."""

    def __init__(self, action: Any) -> None:
        self.action, self.record = action, record_of(action)
        curves = {channel_of(each): each for each in baked_fcurves(action)}
        written = dict.fromkeys(curves, ()) if self.record is None else self.record.curves
        self._ours = [(each, written[name]) for name, each in curves.items() if name in written]
        self._lost = {name: each for name, each in written.items() if name not in curves}
        others = [each for name, each in curves.items() if name not in written]
        self.theirs = [each for each in others if not self._claim_renamed(each)]

    @property
    def ours(self) -> list[Any]:
        return [curve for curve, _ in self._ours]

    @property
    def has_other_slots(self) -> bool:
        """Whether it also animates something else, such as the object's material."""
        return len(fcurves_of(self.action)) > len(self._ours) + len(self.theirs)

    @property
    def is_incomplete(self) -> bool:
        """Whether some of the bake's curves are gone, or none of them plays."""
        ours = self.ours
        is_muted = bool(ours) and all(each.mute for each in ours)
        return bool(self._lost) or is_muted or any(each.is_empty for each in ours)

    @property
    def is_edited(self) -> bool:
        if self._lost:
            return any(not curve.is_empty for curve, _ in self._ours)
        return any(written and not _matches(curve, written) for curve, written in self._ours)

    @property
    def is_certain(self) -> bool:
        return self.record is not None and self.record.is_certain

    @property
    def is_renamed(self) -> bool:
        """Blender numbers a copy, and shortens a long name to do so. That is not renaming."""
        if self.record is None or self.record.name == self.action.name:
            return False
        numbered = _NUMBERED.fullmatch(self.action.name)
        return numbered is None or not self.record.name.startswith(numbered[1])

    def _claim_renamed(self, curve: Any) -> bool:
        """Blender changes a curve's path when its bone, constraint or modifier is renamed."""
        if not self._lost or '"].' not in curve.data_path:
            return False
        ending = channel_of(curve).rpartition('"]')[2]
        for name, written in self._lost.items():
            if name.endswith(f'"]{ending}') and _matches(curve, written):
                self._ours.append((curve, self._lost.pop(name)))
                return True
        return False


def _matches(curve: Any, written: Any) -> bool:
    found, sizes = _measure(curve)
    drift = np.abs(np.subtract(found[1:], written[1:]))
    return found.keys == written[0] and bool((drift <= _HANDLE_ROUNDING * (1 + sizes)).all())


def _measure(curve: Any) -> tuple[Fingerprint, Any]:
    """Returns a curve's fingerprint, and the sizes of its handles' frames and values."""
    points = curve.keyframe_points
    places, kinds = np.empty((3, 2 * len(points)), np.float32), np.empty(len(points), np.int32)
    points.foreach_get("co", places[0])
    points.foreach_get("interpolation", kinds)
    playback = f"{curve.mute} {curve.extrapolation} {len(curve.modifiers)}".encode()
    checksum = zlib.crc32(places[0].tobytes() + kinds.tobytes() + playback)
    if _BEZIER not in kinds:
        return Fingerprint(checksum, 0.0, 0.0), np.zeros(2)
    points.foreach_get("handle_left", places[1])
    points.foreach_get("handle_right", places[2])
    handles = places[1:].reshape(-1, 2).astype(np.float64)
    sums = (2 + np.cos(np.arange(len(handles)))) @ handles
    return Fingerprint(checksum, *sums.tolist()), np.sqrt((handles * handles).sum(axis=0))
