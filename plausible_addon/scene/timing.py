"""The scene's clock."""

from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import Scene

from ...core.model.clock import Clock
from ..host.cache_key import CacheKey
from ..host.props import settings_of
from ..host.versions import assigned_fcurves

_SLOWEST = 0.001  # time scale
_SAMPLES_A_FRAME = 8


def key_frames_per_frame(scene: Scene) -> float:
    """Under Time Stretching, keys play slower or faster than the scene's frames count."""
    return scene.render.frame_map_old / scene.render.frame_map_new


def read_clock(scene: Scene) -> Clock:
    """The map between scene frames and seconds, with the first frame at zero."""
    stretch = key_frames_per_frame(scene)
    fps = scene.render.fps / scene.render.fps_base / stretch
    for curve in assigned_fcurves(scene):
        is_ramp = curve.data_path == "plausible.time_scale"
        if is_ramp and len(curve.keyframe_points) and not curve.mute:
            return _ramp(_cache_key(curve), fps, scene.frame_start, stretch)
    return Clock.of(fps, scene.frame_start, [scene.frame_start], [settings_of(scene).time_scale])


def _cache_key(curve: Any) -> CacheKey[Any]:
    """Keys a curve by its keyframes, since the overlay asks for the clock on every redraw."""
    keys = tuple(
        (*key.co, *key.handle_left, *key.handle_right, key.interpolation, key.easing)
        for key in curve.keyframe_points
    )
    return CacheKey(keys, curve)


@lru_cache(maxsize=2)
def _ramp(curve: CacheKey[Any], fps: float, zero_frame: int, stretch: float) -> Clock:
    first, last = curve.value.range()
    frames = np.linspace(first, last, int((last - first) * _SAMPLES_A_FRAME) + 1)
    scales = np.maximum([curve.value.evaluate(frame) for frame in frames], _SLOWEST)
    return Clock.of(fps, zero_frame, frames / stretch, scales)
