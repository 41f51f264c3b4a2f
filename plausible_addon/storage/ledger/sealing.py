"""Takes the fingerprints of a bake: as it ends, or when one from 0.1.0 is first met."""

import json
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Action, Object

from ...host.write_access import with_write_access
from .condition import placement_of
from .curves import record_of, seal_action
from .entries import (
    MARK,
    Entry,
    Kind,
    Purpose,
    assigned_actions,
    is_baked,
    is_ours,
    own_entry,
    purpose_of,
    read_entries,
    write_entries,
)
from .items import (
    SWITCH,
    block_used_by,
    bobbing_constraints,
    find_items,
    fingerprint_of,
    mark_as_bobbing,
)
from .source import TRANSFORM

_ITEM_PATHS = ("constraints[", "modifiers[", "grease_pencil_modifiers[")


def placement_entry(obj: Object) -> Entry:
    """Its fingerprint is the object's name, which tells it from its duplicates."""
    return Entry(Kind.PLACEMENT, obj, text=json.dumps(placement_of(obj)), fingerprint=obj.name)


def sealed_item(entry: Entry, item: Any) -> Entry:
    used = block_used_by(item)
    return entry._replace(held=used if is_ours(used) else None, fingerprint=fingerprint_of(item))


def seal_old_bake(obj: Any) -> None:
    """Gives a bake from 0.1.0 the fingerprints of what it is now. That may include edits."""
    if not is_baked(obj) or own_entry(obj, Kind.PLACEMENT) is not None:
        return
    if obj.library or (obj.override_library and is_baked(obj.override_library.reference)):
        return
    entries = read_entries(obj)
    made = [e.held for e in entries if e.kind == Kind.MADE and e.held and not e.held.library]
    entries += _unlisted(obj, made)
    _mark_rides({each for each in made if purpose_of(each) == Purpose.RIDE})
    for block, purpose in [(each, purpose_of(each)) for each in made]:
        is_stage = isinstance(block, bpy.types.Collection)
        block[MARK] = str(_collection_purpose(block) if is_stage else purpose)
    owners = {action: entry.owner for entry, action in assigned_actions(entries)}
    kept = {(each.owner, each.path) for each in entries if each.kind == Kind.VALUE}
    for action in made:
        if isinstance(action, Action) and record_of(action) is None:
            _seal_old_action(action, owners.get(action), kept)
    found = iter(find_items(entries))
    for index, entry in enumerate(entries):
        if entry.kind == Kind.ITEM and (item := next(found)[1]) is not None:
            entries[index] = sealed_item(entry, item)
            for strip in getattr(item, "strips", ()):
                strip.use_sync_length = False  # or tabbing into it would change its length
    write_entries(obj, [*entries, placement_entry(obj)])


def _seal_old_action(action: Any, owner: Any, kept: set[tuple[Any, str]]) -> None:
    def wrote(curve: Any) -> bool:
        path = curve.data_path
        if owner is None or (owner, path) in kept or path.startswith(_ITEM_PATHS):
            return True
        return is_ours(owner) and path.startswith((*TRANSFORM, "pose.bones", f'["{SWITCH}"]'))

    seal_action(action, wrote, is_certain=False)


def _mark_rides(helpers: set[Any]) -> None:
    for obj in bpy.data.objects if helpers else ():
        for each in bobbing_constraints(obj) if obj.library is None else ():
            if each.target in helpers:
                mark_as_bobbing(each)


def _collection_purpose(collection: Any) -> Purpose:
    has_figure = any(purpose_of(each) == Purpose.FIGURE for each in collection.objects)
    return Purpose.FIGURE if has_figure else Purpose.SWARM


def _unlisted(obj: Object, made: list[Any]) -> list[Entry]:
    """Returns entries for the modifiers and actions that 0.1.0 gave to swarms without any."""
    unlisted, blocks = [], set(made)
    for each in made:
        purpose = purpose_of(each) if isinstance(each, Object) else ""
        if purpose == Purpose.SWARM:
            players = [e for e in each.modifiers if block_used_by(e) in blocks]
            unlisted += [Entry(Kind.ITEM, each, "modifiers", json.dumps(e.name)) for e in players]
        elif purpose == Purpose.COPY and getattr(each.animation_data, "action", None) in blocks:
            action = each.animation_data.action
            unlisted += [Entry(Kind.MADE, obj, held=action), Entry(Kind.ACTION, each, text='""')]
    return unlisted


@persistent
@with_write_access
def _after_load(*_arguments: Any) -> None:
    for obj in bpy.data.objects:
        seal_old_bake(obj)


def register() -> None:
    bpy.app.handlers.load_post.append(_after_load)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(_after_load)
