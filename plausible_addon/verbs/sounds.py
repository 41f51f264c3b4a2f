"""Puts the animator's samples in the sequencer at each impact, and keeps them with the bake."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from random import Random
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from ...core.errors import PlausibleError, require
from ...core.maths.vectors import floats
from ...core.model.digest import digest
from ..baking import sound_strips
from ..baking.sound_strips import Cue, StripMark, marked_strips
from ..host.props import settings_of
from ..host.versions import HAS_SOUND
from ..scene.impacts import Impact, impacts_of
from ..scene.samples import Sample, samples_of, sounding_at
from ..scene.shot import Shot
from ..settings.roles import is_driven
from ..storage import ledger
from ..storage.store import stored_takes
from .freshness import Freshness
from .jobs import driven_among

_AS_ONE = 0.02  # seconds within which two impacts of a pair are heard as one
_NO_SOUND = "This build of Blender has no sound. Use Export CSV, or another build."


class _Hit(NamedTuple):
    """One side of an impact, which has samples."""

    impact: Impact
    source: Any  # an object or a material
    is_own: bool  # whether that is the impact's object or its material, and not what it hits
    share: float  # of the volume; less where both sides sound


def add_sounds(scene: Scene, objects: Iterable[Object], slowest: float, most: int) -> list[str]:
    """Replaces the strips from last time, but for those that have been edited."""
    require(HAS_SOUND, _NO_SOUND)
    shot, chosen = Shot(scene), driven_among(objects)
    name = min(each.name for each in chosen)
    require(
        impacts_of(shot, chosen, slowest),
        f"'{name}' hits nothing at {slowest:g} m/s or more. Give it something to hit, or lower Slowest.",
    )
    cues, notes = _cues(shot, chosen, slowest)
    require(
        any(cues.values()),
        f"Neither '{name}' nor what it hits has samples. Choose a file or a folder under Sound.",
    )
    return notes + _replace(shot, cues, slowest, most) + _unbaked_note(scene, chosen)


def remove_sounds(scene: Scene, objects: Iterable[Object]) -> list[str]:
    if not marked_strips(scene):
        return []
    shot = Shot(scene)
    kept = _remove(shot, {shot.identity(each) for each in objects})
    for strip, mark in kept.items():
        sound_strips.set_mark(strip, mark._replace(stamp=""))
    return _kept_note(kept)


def follow_bakes(scene: Scene) -> list[str]:
    """Replaces the strips of each object whose bake they no longer fit. It never fails."""
    marks = [each for each in marked_strips(scene).values() if each.stamp]
    if not marks:
        return []
    shot, last = Shot(scene), marks[-1]
    stamps = {(each.owner, each.stamp) for each in marks}
    owners = {owner for owner, _ in stamps}
    sounded = [each for each in shot.objects if shot.identity(each) in owners and is_driven(each)]
    baked = set(Freshness(scene).current_among(sounded)) & stored_takes(scene).keys()
    try:
        require(HAS_SOUND, _NO_SOUND)
        cues = _cues(shot, baked, last.slowest)[0]
    except PlausibleError as error:
        return [f"The sounds of the impacts are still those of an earlier bake. {error}"]
    changed = {owner: own for owner, own in cues.items() if (owner, _stamp(own)) not in stamps}
    return _replace(shot, changed, last.slowest, last.most) if changed else []


def _replace(shot: Shot, cues: dict[int, list[Cue]], slowest: float, most: int) -> list[str]:
    before = [each.cue for each in marked_strips(shot.scene).values()]
    kept = _remove(shot, set(cues))
    # An edited strip stands for its impact, unless it is a copy of one that was not edited.
    names = [each.cue for each in kept.values()]
    played = {each for each in names if names.count(each) == before.count(each)}
    wanted = [e for own in cues.values() for e in own if sound_strips.cue_name(e) not in played]
    marks = {e: StripMark(e, "", _stamp(own), slowest, most) for e, own in cues.items()}
    for strip, mark in kept.items():  # or a bake would take them for the sounds of their old take
        sound_strips.set_mark(strip, mark._replace(stamp=_stamp(cues.get(mark.owner, []))))
    known = {sound_strips.cue_name(each) for own in cues.values() for each in own}
    strays = [strip.name for strip, mark in kept.items() if mark.cue not in known]
    count = sound_strips.write_strips(shot.scene, wanted, marks, most)
    thinned = f"Of {len(wanted):,} sounds, {count:,} are placed: the loudest of each moment. " + (
        "Raise Most Strips for more." if count == most else "Shorter samples leave room for more."
    )
    return _kept_note(kept, strays) + [thinned] * (count < len(wanted))


def _remove(shot: Shot, owners: set[int]) -> dict[Any, StripMark]:
    """Those of objects that have been deleted go too."""
    others = {shot.identity(each) for each in shot.objects} - owners
    strips = {e: mark for e, mark in marked_strips(shot.scene).items() if mark.owner not in others}
    return sound_strips.remove_strips(shot.scene, strips)


def _kept_note(kept: dict[Any, StripMark], strays: Sequence[str] = ()) -> list[str]:
    """`strays` are the names of those whose impact is no longer there."""
    note = f"The sound strips that you edited are kept where they are: {len(kept)} of them."
    if strays:
        note += (
            f" The impacts of {len(strays)}, such as '{min(strays)}', have moved and have new "
            "strips. Delete the old ones, or they sound as well."
        )
    return [note] * bool(kept)


def _unbaked_note(scene: Scene, chosen: set[Object]) -> list[str]:
    freshness = Freshness(scene)
    names = [e.name for e in chosen if ledger.is_baked(e) and not freshness.is_current(e)]
    return [
        f"The sounds fit the newest take of '{each}', but its keys are of another. Press Bake."
        for each in sorted(names)[:1]
    ]


def _stamp(cues: list[Cue]) -> str:
    return digest([(round(each.frame, 3), round(each.volume, 3)) for each in cues])


def _cues(
    shot: Shot, chosen: set[Object], slowest: float
) -> tuple[dict[int, list[Cue]], list[str]]:
    """Returns the cues of each chosen object by its identity, and a note of any silent impacts.

    A sound's energy is a share of the impact's, so its amplitude goes with the speed and the root of
    the mass. Speeds are compared over the whole scene. Masses are compared among those that play
    the same samples, for a marble's own are quiet already.
    """
    named = {each.name: each for each in shot.objects}
    solved = [each for each in stored_takes(shot.scene) if each in shot.objects and is_driven(each)]
    impacts = impacts_of(shot, solved, slowest)
    sides = [list(_sides(shot, named, each)) for each in impacts]
    hits = _distinct([each for own in sides for each in own])
    fastest, heaviest = max((e.impact.speed for e in hits), default=0.0) or 1.0, dict[str, float]()
    for hit in hits:
        samples = settings_of(hit.source).sound.samples
        heaviest[samples] = max(heaviest.get(samples, 0.0), _mass(named, hit.impact))
    cues: dict[int, list[Cue]] = {shot.identity(each): [] for each in chosen}
    variants, last = cache(samples_of), dict[Any, Sample]()
    for impact, source, is_own, share in hits:
        if (obj := named[impact.object]) in chosen:
            own, owner = settings_of(source).sound, shot.identity(obj)
            weight = math.sqrt(_mass(named, impact) / heaviest[own.samples])
            others = [each for each in variants(source) if each != last.get(source)]
            last[source] = Random(round(100 * impact.frame)).choice(others or variants(source))
            volume = own.volume * share * weight * impact.speed / fastest
            cues[owner].append(Cue(impact.frame, owner, source.name, is_own, last[source], volume))
    silent = [
        e for e, own in zip(impacts, sides, strict=True) if not own and named[e.object] in chosen
    ]
    notes = [
        f"Impacts with no samples on either side are silent: {len(silent):,}, from that of "
        f"'{each.object}' on frame {each.frame:.0f}. Choose samples under Sound."
        for each in silent[:1]
    ]
    return cues, notes


def _mass(named: dict[str, Object], impact: Impact) -> float:
    """Between two bodies, the lighter limits the blow."""
    pair = [named[each] for each in (impact.object, impact.hits) if each in named]
    return float(min(settings_of(each).mass for each in pair if is_driven(each)))


def _sides(shot: Shot, named: dict[str, Object], impact: Impact) -> Iterator[_Hit]:
    point = floats([impact.x, impact.y, impact.z])
    pair = [named[each] for each in (impact.object, impact.hits) if each in named]
    sides = [(sounding_at(shot, each, impact.frame, point), each == pair[0]) for each in pair]
    unlike = {settings_of(each).sound.samples: (each, is_own) for each, is_own in sides if each}
    return (_Hit(impact, *each, len(unlike) ** -0.5) for each in unlike.values())


def _distinct(hits: list[_Hit]) -> list[_Hit]:
    """Keeps the hardest of those that are heard as one, such as the corners of a box as it lands,
    or one impact as each of two bodies has it."""
    kept: list[_Hit] = []
    latest: dict[tuple[str, ...], tuple[int, float]] = {}
    for hit in hits:
        impact = hit.impact
        key = (settings_of(hit.source).sound.samples, *sorted([impact.object, impact.hits]))
        index, since = latest.get(key, (0, -math.inf))
        if impact.seconds - since > _AS_ONE:
            latest[key] = len(kept), impact.seconds
            kept.append(hit)
        elif impact.speed > kept[index].impact.speed:
            kept[index] = hit
    return kept
