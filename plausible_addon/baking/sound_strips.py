"""Writes sound strips for impacts, and knows them again by a mark and a fingerprint.

A strip that differs from its fingerprint has been edited, and is the animator's from then on.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import bpy
from bpy.types import Scene

from ..host import versions
from ..scene.samples import Sample
from ..scene.sequencer import IMPACT_MARK, strips_of

_CHANNELS = 128  # that Blender has
_VOICES = 32  # strips that may play at once
_MOMENT = 0.25  # seconds; thinning keeps the loudest of each, so that no stretch falls silent


class Cue(NamedTuple):
    """One sample to play."""

    frame: float
    owner: int  # the identity of the object whose impact it is
    source: str  # the name of the object or the material whose sample it is
    is_own: bool  # whether that is the owner or its material, and not what it hits
    sample: Sample
    volume: float


class StripMark(NamedTuple):
    """What a strip remembers of how it was made. Files store these names."""

    owner: int
    cue: str
    stamp: str  # a digest of all the cues that its owner was last given; "" once they are removed
    slowest: float
    most: int
    fps: float = 0.0
    fingerprint: str = ""


def marked_strips(scene: Scene) -> dict[Any, StripMark]:
    strips = [each for each in strips_of(scene, "SOUND") if IMPACT_MARK in each]
    return {each: StripMark(**json.loads(each[IMPACT_MARK])) for each in strips}


def remove_strips(scene: Scene, strips: dict[Any, StripMark]) -> dict[Any, StripMark]:
    """Removes those that are as they were made. Returns the edited ones, which stay."""
    if not strips:
        return {}
    top: Any = getattr(scene.sequence_editor, versions.STRIPS)
    free, keyed = set(top), {each.data_path.rpartition(".")[0] for each in _curves(scene)}
    kept, sounds = {}, set()
    for strip, mark in strips.items():
        is_same = mark.fingerprint == _fingerprint(strip, mark.fps == _fps(scene), mark.fingerprint)
        if is_same and strip in free and strip.path_from_id() not in keyed:
            sounds.add(strip.sound)
            top.remove(strip)
        else:
            kept[strip] = mark
    used = {each.sound for other in bpy.data.scenes for each in strips_of(other, "SOUND")}
    for sound in sounds - used:
        if not (sound.users or sound.packed_file):
            bpy.data.sounds.remove(sound)
    return kept


def cue_name(cue: Cue) -> str:
    """Returns what tells a cue from the others, whatever its objects are called."""
    return f"{cue.owner} {cue.frame:.2f} {'own' if cue.is_own else 'other'}"


def set_mark(strip: Any, mark: StripMark) -> None:
    strip[IMPACT_MARK] = json.dumps(mark._asdict())


def write_strips(scene: Scene, cues: Sequence[Cue], marks: dict[int, StripMark], most: int) -> int:
    """Adds strips for as many cues as there is room for. `marks` are by owner. Returns how many."""
    editor, fps = scene.sequence_editor or scene.sequence_editor_create(), _fps(scene)
    top: Any = getattr(editor, versions.STRIPS)
    sounds = {each.sound.filepath: each.sound for each in marked_strips(scene) if each.sound}
    known = set(bpy.data.sounds)
    placed = _placed(editor, _by_importance(cues, fps), fps, most)
    for cue, channel, start, end in sorted(placed, key=lambda each: each[0].frame):
        strip = top.new_sound(f"Impact: {cue.source}", cue.sample.path, channel, start)
        loaded, sound = strip.sound, sounds.setdefault(cue.sample.path, strip.sound)
        if loaded != sound and loaded not in known:  # Blender 4 loads the file anew for each strip
            strip.sound = sound
            bpy.data.sounds.remove(loaded)
        # Blender rounds a strip's length, which would cut a short sample off.
        versions.set_strip_end(strip, end)
        strip.volume, strip.select = cue.volume, False
        if versions.HAS_SOUND_OFFSET:
            strip.sound_offset = (cue.frame - start) / fps
        mark = marks[cue.owner]._replace(
            cue=cue_name(cue), fps=fps, fingerprint=_fingerprint(strip)
        )
        set_mark(strip, mark)
    return len(placed)


def _fps(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def _curves(scene: Any) -> list[Any]:
    drivers = scene.animation_data.drivers if scene.animation_data else ()
    return [*versions.assigned_fcurves(scene), *drivers]


def _fingerprint(strip: Any, with_end: bool = True, before: str = "") -> str:
    """A change of frame rate moves a strip's end, which is then taken from the one `before`."""
    start, left, right = versions.strip_frames(strip)
    # Only its name, since a project may be moved, or its paths made relative.
    file = strip.sound and strip.sound.filepath.replace("\\", "/").rpartition("/")[2]
    levels = [round(each, 4) for each in (strip.volume, strip.pan, versions.sound_offset(strip))]
    retimed = len(getattr(strip, "retiming_keys", ()))  # older sound strips have none
    extras = strip.mute, strip.lock, strip.color_tag, len(strip.modifiers), retimed
    end = right if with_end else json.loads(before)[0]
    return json.dumps([end, start, left, strip.channel, strip.name, file, levels, extras])


def _by_importance(cues: Iterable[Cue], fps: float) -> list[Cue]:
    counts, ranked = Counter[int](), []
    for cue in sorted(cues, key=lambda each: -each.volume):
        moment = math.floor(cue.frame / fps / _MOMENT)
        ranked.append((counts[moment], cue))
        counts[moment] += 1
    return [cue for _, cue in sorted(ranked, key=lambda each: each[0])]


def _placed(editor: Any, cues: list[Cue], fps: float, most: int) -> list[tuple[Cue, int, int, int]]:
    """Returns cues with their channels and frames: above the animator's strips, and on none."""
    strips, taken = getattr(editor, versions.STRIPS), defaultdict[int, list[Any]](list)
    for each in strips:
        taken[each.channel].append(versions.strip_frames(each)[1:])
    highest = max((each.channel for each in strips if IMPACT_MARK not in each), default=0)
    order = [*range(highest + 1, _CHANNELS + 1), *range(highest, 0, -1)]
    closed = {number for number, each in enumerate(editor.channels) if each.mute or each.lock}
    channels, placed = [each for each in order if each not in closed][:_VOICES], []
    for cue in cues:
        start = math.floor(cue.frame + (1e-6 if versions.HAS_SOUND_OFFSET else 0.5))
        end = math.ceil(max(cue.frame, start) + cue.sample.seconds * fps)
        free = (e for e in channels if all(end <= a or start >= b for a, b in taken[e]))
        if (channel := next(free, None)) is not None:
            taken[channel].append((start, end))
            placed.append((cue, channel, start, end))
        if len(placed) == most:
            break
    return placed
