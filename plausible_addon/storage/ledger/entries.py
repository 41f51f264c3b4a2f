"""The entries of a ledger, and the mark on the data-blocks that a bake made."""

import json
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from bpy.types import Object

from ...host.props import settings_of

MARK = "plausible_bake"
TRACKS = "animation_data.nla_tracks"
_ELSEWHERE = "other "


class Kind(StrEnum):
    """What an entry records. Files store these words."""

    MADE = "made"  # `held` exists only for the bake
    VALUE = "value"  # the property at `path` was `value`
    POINTER = "pointer"  # the property at `path` was `held`
    ITEM = "item"  # a constraint, modifier or track in the collection at `path`; it uses `held`
    ACTION = "action"  # the block of the entry before was assigned in place of `held`
    DRIVER = "driver"
    ANIMATION_DATA = "animation_data"  # the owner had none
    BAKE = "bake"  # the owner was keyed too, through a ledger of its own
    MATERIAL = "material"  # `held` is what the bake gave the owner
    SOURCE = "source"  # the world matrix that the keys replaced
    PLACEMENT = "placement"  # what the keys take for granted; see `condition`
    INPUTS = "inputs"  # a digest of what the keys were made from, beside the take
    FAULT = "fault"  # `value` is a sentence on something impossible that shows only in the keys


class Purpose(StrEnum):
    """Why a block was made. The next bake reuses a block for the same purpose."""

    OTHER = "other"
    STORAGE = "storage"  # an object in no scene, which nodes read
    HELPER = "helper"  # an Empty that the object follows
    POSE = "pose"  # a copy of a rig, which its bones follow
    RIDE = "ride"  # an Empty that rocks something on water
    SPRAY = "spray"
    SWARM = "swarm"
    COPY = "copy"  # one leaf of a swarm
    FIGURE = "figure"
    SKIN = "skin"
    BENDING = "bending"  # the node group, or the mesh with shape keys, that bends a sheet


class Entry(NamedTuple):
    """A copy of one entry, which outlasts the ledger."""

    kind: str
    owner: Any  # the data-block that was changed, or None if that has been deleted
    path: str = ""
    text: str = "null"  # JSON
    held: Any = None
    fingerprint: str = ""  # empty until the bake is sealed, and in bakes from 0.1.0

    @property
    def value(self) -> Any:
        return json.loads(self.text)


def read_entries(obj: Object, *kinds: Kind) -> list[Entry]:
    """Returns all of an object's entries, or those of some kinds."""
    entries = []
    for each in settings_of(obj).ledger:
        kind = each.kind.removeprefix(_ELSEWHERE)
        if not kinds or kind in kinds:
            owner = obj if kind == each.kind else each.owner
            entries.append(Entry(kind, owner, each.path, each.value, each.held, each.fingerprint))
    return entries


def own_entry(obj: Object, kind: Kind, path: str = "") -> Any:
    """Returns the first stored entry about the object itself, or None."""
    return next((e for e in settings_of(obj).ledger if e.kind == kind and e.path == path), None)


def is_changed_by(obj: Object, owner: Any, path: str) -> bool:
    """Whether an object's bake has changed a property of something else."""
    kind = _ELSEWHERE + Kind.VALUE
    return any((e.kind, e.path, e.owner) == (kind, path, owner) for e in settings_of(obj).ledger)


def append_entry(obj: Object, entry: Entry) -> None:
    entries = settings_of(obj).ledger
    stored = entries.add()
    stored.name = str(len(entries))  # overrides find an inserted item by its name
    stored.kind = entry.kind if entry.owner == obj else _ELSEWHERE + entry.kind
    stored.path, stored.value, stored.fingerprint = entry.path, entry.text, entry.fingerprint
    if entry.held is not None:
        stored.held = entry.held
    if entry.owner != obj:
        stored.owner = entry.owner


def write_entries(obj: Object, entries: Iterable[Entry]) -> None:
    settings_of(obj).ledger.clear()
    for each in entries:
        append_entry(obj, each)


def assigned_actions(entries: list[Entry]) -> list[tuple[Entry, Any]]:
    """Returns each `ACTION` entry whose owner still exists, with the bake's action or None."""
    return [
        (entry, entries[index - 1].held)
        for index, entry in enumerate(entries)
        if entry.kind == Kind.ACTION and entry.owner is not None
    ]


def is_baked(obj: Object) -> bool:
    return len(settings_of(obj).ledger) > 0


def is_ours(block: Any) -> bool:
    return block is not None and bool(block.get(MARK))


def is_sealed(block: Any) -> bool:
    """Whether its mark says its purpose, as those of 0.1.0 did not."""
    return isinstance(block.get(MARK), str)


def made_blocks(obj: Object) -> list[Any]:
    held = (each.held for each in settings_of(obj).ledger if each.kind == Kind.MADE)
    return [each for each in held if each is not None]


def made_objects(obj: Object) -> list[Object]:
    return [each for each in made_blocks(obj) if isinstance(each, Object)]


def purpose_of(block: Any) -> str:
    """Returns a `Purpose`, or nothing for a block that no bake made."""
    mark = None if block is None else block.get(MARK)
    return mark if isinstance(mark, str) else _purpose_in_0_1(block) if mark else ""


def _purpose_in_0_1(block: Any) -> Purpose:
    """Release 0.1.0 marked every block alike."""
    if not isinstance(block, Object):
        return Purpose.OTHER
    if block.type == "EMPTY":
        return Purpose.RIDE if block.hide_select else Purpose.HELPER
    if block.type == "ARMATURE":
        return Purpose.FIGURE if is_ours(block.data) else Purpose.POSE
    mesh: Any = block.data
    if not is_ours(mesh):
        return Purpose.COPY
    if block.vertex_groups and is_ours(block.parent):
        return Purpose.SKIN
    if not (block.modifiers or mesh.shape_keys):
        return Purpose.STORAGE
    return Purpose.SWARM if "turn_w" in mesh.attributes else Purpose.SPRAY
