"""A run as two F-curves on an Empty, where the Graph Editor can get at them.

They are not on the puppet, whose action a bake takes over. The Empty remembers the frame rate that
its keys were made at, so another rate or a speed ramp leaves the run as it was.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....core.errors import require
from ....core.maths.key_fitting import Curves
from ....core.maths.vectors import Floats
from ....core.puppet.linkage import TICK
from ....core.puppet.runs import CHANNELS, HIGHEST, LONGEST_RUN, LOWEST, Run, Stunt
from ...baking.fcurves import write_curves
from ...host.props import scene_unit, settings_of
from ...host.versions import assigned_fcurves
from ...scene.marks import new_mark
from ...scene.reading import read_array
from ...scene.timing import key_frames_per_frame, read_clock

_RATE, _FIRST = "frames_a_second", "first_frame"


def release_frame(scene: Scene, obj: Object) -> int:
    own = settings_of(obj).puppet
    return own.release_frame if own.use_release_frame else scene.frame_start


def read_run(scene: Scene, obj: Object) -> Run:
    own = settings_of(obj).puppet
    holder = own.run
    if holder is None or scene not in holder.users_scene:
        return Run.holding(own.crouch, own.lean)
    first, rate = _timing(scene, obj)
    first, rate = holder.get(_FIRST, first), holder.get(_RATE, rate)
    require(
        isinstance(first, int | float) and isinstance(rate, int | float) and 0 < rate < np.inf,
        f"'{holder.name}', the run of '{obj.name}', has lost its timing. "
        f"Make its {_FIRST} and {_RATE} numbers, or remove them.",
    )
    curves = {each.data_path: each for each in assigned_fcurves(holder) if not each.mute}
    channels = [
        _keys(curves[path], first, rate)
        if (path := f'["{name}"]') in curves
        else (np.zeros(1), np.array([getattr(own, name)]))
        for name in CHANNELS
    ]
    times = np.union1d(channels[0][0], channels[1][0])
    values = np.column_stack([np.interp(times, *each) for each in channels])
    require(
        np.isfinite(times).all() and np.isfinite(values).all(),
        f"'{holder.name}', the run of '{obj.name}', has a key that is not a number. Remove it.",
    )
    return Run.of(times, values)


def write_run(scene: Scene, obj: Object, run: Run) -> None:
    """Writes the curves, which the take of the present seeds will follow exactly."""
    own = settings_of(obj).puppet
    holder: Any = own.run
    if not _is_own(scene, obj):
        holder = own.run = new_mark(scene, obj, np.array(obj.matrix_world.translation), 0.0)
        holder.name, holder.empty_display_type = f"{obj.name} Run", "PLAIN_AXES"
        holder.empty_display_size = 0.2 / scene_unit(scene)
    first, rate = holder[_FIRST], holder[_RATE] = _timing(scene, obj)
    data = holder.animation_data_create()
    old, data.action = data.action, bpy.data.actions.new(holder.name)
    if old is not None and not old.users:
        bpy.data.actions.remove(old)
    for lane, name in enumerate(CHANNELS):
        holder[name] = float(run.values[0, lane])
        holder.id_properties_ui(name).update(min=LOWEST[lane], max=HIGHEST[lane])
        curves = Curves(first + rate * run.times, run.values[:, lane, None])
        write_curves(holder, f'["{name}"]', curves, "Run")
    own.exact_seed, own.exact_scene_seed = settings_of(obj).seed, settings_of(scene).seed


def apply_stunt(scene: Scene, obj: Object, stunt: Stunt) -> None:
    write_run(scene, obj, stunt.run)
    if stunt.speed is not None:
        settings_of(obj).puppet.speed = stunt.speed / scene_unit(scene)


def _is_own(scene: Scene, obj: Object) -> bool:
    """Whether its run can be replaced. A duplicate starts by sharing its original's."""
    holder = settings_of(obj).puppet.run
    return (
        holder is not None
        and _RATE in holder
        and holder.library is None
        and scene in holder.users_scene
        and sum(settings_of(each).puppet.run == holder for each in bpy.data.objects) == 1
    )


def _timing(scene: Scene, obj: Object) -> tuple[float, float]:
    """Returns the frame of the run's start, and the frames in its first second, as keys count them."""
    clock, stretch = read_clock(scene), key_frames_per_frame(scene)
    frame = release_frame(scene, obj)
    return frame * stretch, round((clock.frame(clock.second(frame) + 1) - frame) * stretch, 6)


def _keys(curve: Any, first: float, rate: float) -> tuple[Floats, Floats]:
    """Returns seconds and values. Straight keys are read as they are, so a run comes back exactly."""
    points = curve.keyframe_points
    plain = not curve.modifiers and curve.extrapolation == "CONSTANT"
    if plain and len(points) and all(each.interpolation == "LINEAR" for each in points):
        frames, values = read_array(points, "co", np.float32, 2).T
        return np.round((frames - first) / rate, 3), values
    end = min((curve.range()[1] - first) / rate + TICK, LONGEST_RUN) if plain else LONGEST_RUN
    times = np.round(np.arange(0.0, max(end, TICK), TICK), 3)
    return times, np.array([curve.evaluate(first + rate * each) for each in times.tolist()])
