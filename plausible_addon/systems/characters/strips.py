"""Bakes a walk to strips on two NLA tracks. The upper one fades in and out over the lower."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class _StripSource:
    action: Any
    slot: str
    first: float
    last: float


class StripWriter:
    """Writes one bake's strips. The characters of a flock share the actions that it makes."""

    def __init__(self, zero_frame: float, frames_a_tick: float) -> None:
        self.zero, self.rate = zero_frame - _EARLY, frames_a_tick
        self._made: dict[Clip, _StripSource] = {}

    def write(self, book: Ledger, library: ClipLibrary, names: list[str], walk: Walk) -> None:
        clips, runs = library.clips, _runs(library, walk)
        sources = {
            state: self._source(book, library, clips[state], names[state])
            for state in {each.state for each in runs}
        }
        tracks = [book.new_track(name).strips for name in ("Plausible", "Plausible Blends")]
        fades = [each.blend for each in runs[1:]] + [0.0]
        strip = None
        # From the last to the first, since Blender looks for a strip's place from the start.
        for index in reversed(range(len(runs))):
            run, fade, upper = runs[index], fades[index], index % 2
            clip, source = clips[run.state], sources[run.state]
            start = self.zero + run.start * self.rate
            # It is made before all the others, where it has room, and then put in its place.
            before = int(start - (source.last - source.first)) - 2
            strip = tracks[upper].new(f"{names[run.state]} {index + 1}", before, source.action)
            if source.slot != slot_name(strip):
                assign_action(strip, source.action, source.slot)
            self._fit(strip, clip, source, run.ticks, fade, start)
            strip.extrapolation = "HOLD_FORWARD" if index == len(runs) - 1 else "NOTHING"
            if upper:
                strip.blend_in, strip.blend_out = run.blend * self.rate, fade * self.rate
        assert strip is not None
        strip.extrapolation = "HOLD"

    def _fit(
        self, strip: Any, clip: Clip, source: _StripSource, ticks: int, fade: float, start: float
    ) -> None:
        per_tick = (source.last - source.first) / clip.ticks
        strip.frame_start = start - (ticks + fade) * self.rate
        strip.action_frame_start = source.first
        strip.frame_start_ui = start
        if clip.loops and per_tick:
            strip.action_frame_end = source.last
            strip.scale, strip.repeat = self.rate / per_tick, (ticks + fade) / clip.ticks
        else:
            per_tick = per_tick or 1.0
            strip.scale = self.rate / per_tick
            strip.action_frame_end = source.first + (ticks + fade) * per_tick

    def _source(self, book: Ledger, library: ClipLibrary, clip: Clip, name: str) -> _StripSource:
        if clip.is_original:
            return _StripSource(clip.action, clip.slot, *clip.frames)
        if clip in self._made:
            book.made(self._made[clip].action)
            return self._made[clip]
        data = book.obj.animation_data
        assert data is not None
        active = data.action, slot_name(data)
        action = data.action = book.made(bpy.data.actions.new(f"{name} Bake"))
        frames = np.linspace(0, clip.ticks, len(clip.poses))
        write_poses(book.obj, library, frames, clip.poses)
        self._made[clip] = _StripSource(action, slot_name(data), 0.0, float(clip.ticks))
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
