"""Whether a bake is still as it was written, and whether its object is."""

import json
import zlib
from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, Mesh, Object

from ...host.versions import fcurves_of
from ...settings.roles import is_driven
from .curves import ActionCurveOwners
from .entries import (
    TRACKS,
    Entry,
    Kind,
    Purpose,
    assigned_actions,
    is_baked,
    own_entry,
    purpose_of,
    read_entries,
)
from .items import find_items, has_switch, is_edited_track
from .source import active_action, rotation_path, source_matrix, source_value

_BAKED_SHAPES = ('key_blocks["Frame ', 'key_blocks["Bend ')
_RENDERED = (Purpose.SPRAY, Purpose.SWARM, Purpose.COPY, Purpose.FIGURE, Purpose.SKIN)


class Condition(NamedTuple):
    is_edited: bool = False  # some of its keys or strips have been changed by hand
    is_incomplete: bool = False  # some of it has been deleted or switched off


def condition_of(obj: Object, in_scene: Container[Object]) -> Condition:
    """Reads every key of a bake, so it is too slow for each redraw."""
    entries = read_entries(obj)
    made = [each.held for each in entries if each.kind == Kind.MADE]
    actions = [ActionCurveOwners(each) for each in made if isinstance(each, Action)]
    items = find_items(entries)
    tracks = [(entry, item) for entry, item in items if entry.path == TRACKS and item is not None]
    others = [
        condition_of(e.owner, in_scene)
        for e in entries
        if e.kind == Kind.BAKE and e.owner is not None
    ]
    is_edited = (
        any(each.is_edited for each in actions)
        or any(is_edited_track(*each) for each in tracks)
        or any(each.is_edited for each in others)
    )
    is_incomplete = (
        any(each is None or each.is_missing for each in made)
        or any(each not in in_scene for each in made if _is_rendered(each))
        or any(each.is_incomplete for each in actions)
        or not all(_plays(entry.owner, action) for entry, action in assigned_actions(entries))
        or not _shapes_play(made)
        or any(entry.owner is not None and _is_off(entry, item) for entry, item in items)
        or any(each.is_incomplete for each in others)
        or any(not is_baked(e.owner) for e in entries if e.kind == Kind.BAKE and e.owner)
    )
    return Condition(is_edited, is_incomplete)


def placement_of(obj: Any) -> dict[str, Any]:
    """Returns what keys take for granted about their object."""
    modes = [each.rotation_mode for each in obj.pose.bones] if obj.pose else []
    return {
        "mode": obj.rotation_mode,
        "bones": zlib.crc32(" ".join(modes).encode()),
        "parented": obj.parent is not None,
        "scale": list(source_value(obj, "scale")),
    }


def fits_placement(obj: Any) -> bool:
    """Whether its scale, its parent and its rotation modes are still those that it was baked in."""
    if own_entry(obj, Kind.SOURCE) is not None:
        is_keyed = own_entry(obj, Kind.VALUE, rotation_path(obj.rotation_mode)) is not None
        if not is_keyed or source_matrix(obj) is None:
            return False
    if (entry := own_entry(obj, Kind.PLACEMENT)) is None:
        return True
    then, now = json.loads(entry.value), placement_of(obj)
    scales = then.pop("scale"), now.pop("scale")
    is_same_scale = scales[0] == scales[1] or np.allclose(*scales, rtol=1e-5, atol=0)
    return then == now and (is_same_scale or _is_scale_animated(obj))


def fits_rotation_mode(obj: Any) -> bool:
    """Whether the rotation that the bake keyed, if any, is still the one that Blender plays."""
    keyed = {each.path for each in read_entries(obj, Kind.VALUE) if each.owner == obj}
    rotations = {each for each in keyed if each.startswith("rotation_") and each != "rotation_mode"}
    return not rotations or rotation_path(obj.rotation_mode) in rotations


def inputs_of(obj: Object) -> str:
    """The digest that was given to `Ledger.note_inputs`, if any."""
    entry = own_entry(obj, Kind.INPUTS)
    return "" if entry is None else entry.fingerprint


def fault_of(obj: Object) -> str:
    """The sentence that was given to `Ledger.note_fault`, if any."""
    entry = own_entry(obj, Kind.FAULT)
    return "" if entry is None else json.loads(entry.value)


def _is_rendered(block: Any) -> bool:
    return isinstance(block, Object) and purpose_of(block) in _RENDERED


def _plays(owner: Any, action: Any) -> bool:
    data = owner.animation_data
    if data is None or action is None:
        return False
    solos = [each for each in data.nla_tracks if each.is_solo]
    if active_action(data) == action:
        has_slot = getattr(data, "action_slot", True) is not None
        is_heard = data.action_influence > 0 and not (data.use_nla and solos)
        return data.use_tweak_mode or not fcurves_of(action) or (has_slot and is_heard)
    tracks = solos or [each for each in data.nla_tracks if not each.mute]
    strips = (each for track in tracks if data.use_nla for each in track.strips)
    return any(each.action == action and not each.mute for each in strips)


def _shapes_play(made: list[Any]) -> bool:
    """Whether each action that keys a bake's shapes is still on one of the meshes."""
    keys = [each.shape_keys for each in made if isinstance(each, Mesh) and each.shape_keys]
    return all(
        any(_plays(each, action) for each in keys)
        for action in made
        if isinstance(action, Action)
        and any(each.data_path.startswith(_BAKED_SHAPES) for each in fcurves_of(action)[:1])
    )


def _is_off(entry: Entry, item: Any) -> bool:
    if item is None:
        return True
    if entry.path == TRACKS:
        is_emptied = not item.strips and entry.fingerprint not in ("", "[]")
        return item.mute or is_emptied or not entry.owner.animation_data.use_nla
    if item.type == "COPY_TRANSFORMS":
        return not (item.enabled and has_switch(item))
    if item.type == "CHILD_OF":  # Clear switches off the bobbing of what it clears
        return not item.enabled and (is_baked(entry.owner) or not is_driven(entry.owner))
    return item.type == "NODES" and not (item.show_render and item.node_group)


def _is_scale_animated(obj: Any) -> bool:
    """Whether the animator's own keys or drivers change it."""
    if (data := obj.animation_data) is None:
        return False
    actions = {data.action, *(each.action for track in data.nla_tracks for each in track.strips)}
    curves = [each for action in actions - {None} for each in fcurves_of(action)]
    is_keyed = any(each.data_path == "scale" for each in (*curves, *data.drivers))
    return is_keyed and own_entry(obj, Kind.SOURCE) is None
