"""The scene's clock."""

from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import Scene

from ...core.clock import Clock
from ..compat import assigned_fcurves
from ..props import settings_of

_SLOWEST = 0.001
_SAMPLES_A_FRAME = 8


def key_frames_per_frame(scene: Scene) -> float:
    """Under Time Stretching, keys play slower or faster than the scene's frames count."""
    return scene.render.frame_map_old / scene.render.frame_map_new


def read_clock(scene: Scene) -> Clock:
    """In scene frames, with the first at zero seconds."""
    stretch = key_frames_per_frame(scene)
    fps = scene.render.fps / scene.render.fps_base / stretch
    for curve in assigned_fcurves(scene):
        if (
            curve.data_path == "plausible.time_scale"
            and len(curve.keyframe_points)
            and not curve.mute
        ):
            return _ramp(_Ramp(curve), fps, scene.frame_start, stretch)
    return Clock.of(fps, scene.frame_start, [scene.frame_start], [settings_of(scene).time_scale])


class _Ramp:
    """A curve that compares by its keys, since the overlay asks for the clock on every redraw."""

    def __init__(self, curve: Any) -> None:
        self.curve = curve
        self.keys = tuple(
            (*key.co, *key.handle_left, *key.handle_right, key.interpolation, key.easing)
            for key in curve.keyframe_points
        )

    def __hash__(self) -> int:
        return hash(self.keys)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Ramp) and self.keys == other.keys


@lru_cache(maxsize=2)
def _ramp(ramp: _Ramp, fps: float, zero_frame: int, stretch: float) -> Clock:
    first, last = ramp.curve.range()
    frames = np.linspace(first, last, int((last - first) * _SAMPLES_A_FRAME) + 1)
    scales = np.maximum([ramp.curve.evaluate(frame) for frame in frames], _SLOWEST)
    return Clock.of(fps, zero_frame, frames / stretch, scales)
