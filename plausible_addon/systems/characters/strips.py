"""Bakes a walk to strips on two NLA tracks. The upper one fades in and out over the lower."""

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ....core.characters.chain import Walk
from ...host.versions import assign_action, slot_name
from ...storage.ledger import Ledger
from .clip_library import Clip, ClipLibrary, write_poses

# Frames. A strip plays up to and on its last frame, which must go to the next one.
_EARLY = 0.002


@dataclass
class _StateRun:
    """Visits to one state that follow each other with no blend."""

    state: int
    start: int
    ticks: int
    blend: float


class StripWriter:
    """Writes one bake's strips. The characters of a flock share the actions that it makes."""

    def __init__(self, zero_frame: float, frames_a_tick: float) -> None:
        self.zero, self.rate = zero_frame - _EARLY, frames_a_tick
        self._made: dict[Clip, Clip] = {}

    def write(self, ledger: Ledger, library: ClipLibrary, names: list[str], walk: Walk) -> None:
        runs = _runs(library, walk)
        used = {each.state for each in runs}
        clips = {e: self._with_action(ledger, library, library.clips[e], names[e]) for e in used}
        tracks = [ledger.new_track(name).strips for name in ("Plausible", "Plausible Blends")]
        fades = [each.blend for each in runs[1:]] + [0.0]
        strip = None
        # From the last to the first, since Blender looks for a strip's place from the start.
        for index in reversed(range(len(runs))):
            run, fade, upper = runs[index], fades[index], index % 2
            clip, start = clips[run.state], self.zero + run.start * self.rate
            # It is made before all the others, where it has room, and then put in its place.
            before = int(start - (clip.frames[1] - clip.frames[0])) - 2
            strip = tracks[upper].new(f"{names[run.state]} {index + 1}", before, clip.action)
            if clip.slot != slot_name(strip):
                assign_action(strip, clip.action, clip.slot)
            self._fit(strip, clip, run.ticks, fade, start)
            strip.extrapolation = "HOLD_FORWARD" if index == len(runs) - 1 else "NOTHING"
            if upper:
                strip.blend_in, strip.blend_out = run.blend * self.rate, fade * self.rate
        assert strip is not None
        strip.extrapolation = "HOLD"

    def _fit(self, strip: Any, clip: Clip, ticks: int, fade: float, start: float) -> None:
        strip.use_sync_length = False  # or tabbing into it would change its length
        first, last = clip.frames
        per_tick = (last - first) / clip.ticks
        strip.frame_start, strip.action_frame_start = start - (ticks + fade) * self.rate, first
        strip.frame_start_ui = start
        if clip.loops and per_tick:
            strip.action_frame_end = last
            strip.scale, strip.repeat = self.rate / per_tick, (ticks + fade) / clip.ticks
        else:
            per_tick = per_tick or 1.0
            strip.scale = self.rate / per_tick
            strip.action_frame_end = first + (ticks + fade) * per_tick

    def _with_action(self, ledger: Ledger, library: ClipLibrary, clip: Clip, name: str) -> Clip:
        if clip.is_original:
            return clip
        if clip in self._made:
            ledger.made(self._made[clip].action)
            return self._made[clip]
        data = ledger.obj.animation_data
        assert data is not None
        active = data.action, slot_name(data)
        action = data.action = ledger.made(bpy.data.actions.new(f"{name} Bake"))
        frames = np.linspace(0, clip.ticks, len(clip.poses))
        write_poses(ledger.obj, library, frames, clip.poses)
        self._made[clip] = replace(
            clip, action=action, slot=slot_name(data), frames=(0, clip.ticks)
        )
        assign_action(data, *active)
        return self._made[clip]


def _runs(library: ClipLibrary, walk: Walk) -> list[_StateRun]:
    runs: list[_StateRun] = []
    for state, start, blend in zip(*(each.tolist() for each in vars(walk).values()), strict=True):
        if state == len(library.clips):
            break
        clip = library.clips[state]
        if runs and runs[-1].state == state and clip.loops and not blend and runs[-1].ticks < 900:
            runs[-1].ticks += clip.ticks
        else:
            runs.append(_StateRun(state, start, clip.ticks, blend))
    return runs
