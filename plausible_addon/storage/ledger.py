"""Everything that a bake does to an object is written down on it, so that Clear can undo it.

The ledger lives on the object, so a duplicate of a baked object can be cleared as well.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.errors import require
from ...core.maths.vectors import Floats
from ..host.props import settings_of
from ..host.session import session
from ..host.versions import assign_action, slot_name
from ..settings.roles import is_driven

_TAG = "plausible_bake"
_SOURCE = "source"
_TRACKS = "animation_data.nla_tracks"
_CUSTOM_PROPERTY = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')
FOLLOW = "Plausible"  # the name of the constraint that ties an object to its helper


class Ledger:
    """Make each change through this. `owner` is the object itself unless another ID is given."""

    def __init__(self, obj: Object) -> None:
        self.obj = obj

    def made(self, block: Any) -> Any:
        """A data-block that exists only for the bake. Clear deletes it."""
        block[_TAG] = True
        self._add("made", held=block)
        return block

    def keep(self, path: str, owner: Any = None) -> None:
        """Call before changing or keying a property. It may hold a data-block."""
        value: Any = (owner or self.obj).path_resolve(path)
        if isinstance(value, bpy.types.ID) or value is None:
            self._add("pointer", owner, path, held=value)
        else:
            self._add(
                "value", owner, path, value if isinstance(value, str | int | float) else list(value)
            )

    def keep_source(self, matrix: Floats) -> None:
        """The world matrix of an object that stands still but for keys that the bake gives it."""
        self._add(_SOURCE, value=matrix.tolist())

    def suspend_rigid_body(self) -> None:
        if self.obj.rigid_body is not None:
            self.keep("rigid_body.kinematic")
            self.obj.rigid_body.kinematic = True

    def added(self, item: Any, collection: str, owner: Any = None) -> Any:
        """A named item, such as a modifier, in the collection at a data path."""
        self._add("item", owner, collection, item.name)
        return item

    def also_clears(self, other: Object) -> None:
        """An object without a take of its own, which this bake keys through that one's ledger."""
        self._add("bake", other)

    def animation_data(self, owner: Any = None) -> Any:
        owner = owner or self.obj
        if owner.animation_data is None:
            self._add("animation_data", owner)
        return owner.animation_data_create()

    def new_action(self, name: str, owner: Any = None) -> Any:
        """Assigned in place of the owner's own, which Clear puts back."""
        data = self.animation_data(owner)
        action = self.made(bpy.data.actions.new(name))
        self._add("action", owner, value=slot_name(data), held=data.action)
        data.action = action
        return action

    def new_track(self, name: str, owner: Any = None) -> Any:
        """An NLA track above the owner's own."""
        tracks = self.animation_data(owner).nla_tracks
        track = tracks.new(prev=tracks[-1] if tracks else None)
        while name in tracks:
            name += "+"
        track.name = name
        return self.added(track, _TRACKS, owner)

    def new_driver(self, path: str, owner: Any = None) -> Any:
        self.animation_data(owner)
        self._add("driver", owner, path)
        return (owner or self.obj).driver_add(path)

    def _add(
        self, kind: str, owner: Any = None, path: str = "", value: Any = None, held: Any = None
    ) -> None:
        entries = settings_of(self.obj).ledger
        entry = entries.add()
        entry.name = str(len(entries))  # overrides find an inserted item by its name
        entry.kind, entry.path, entry.value, entry.held = kind, path, json.dumps(value), held
        if owner is not None and owner != self.obj:
            entry.owner, entry.kind = owner, f"other {kind}"


def require_keyable(obj: Object) -> None:
    require(
        obj.library is None,
        f"'{obj.name}' is linked from a library, so it cannot hold keys. Make a library override of it.",
    )


def is_baked(obj: Object) -> bool:
    return len(settings_of(obj).ledger) > 0


def is_ours(block: Any) -> bool:
    return block is not None and bool(block.get(_TAG))


def own_constraints(obj: Object) -> list[Any]:
    """The animator's."""
    return [each for each in obj.constraints if not is_ours(getattr(each, "target", None))]


def own_tracks(obj: Object) -> list[Any]:
    """The animator's NLA tracks."""
    entries = settings_of(obj).ledger
    ours = {json.loads(e.value) for e in entries if e.path == _TRACKS and e.owner is None}
    tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
    return [each for each in tracks if each.name not in ours]


def made_objects(obj: Object) -> list[Object]:
    made = (entry.held for entry in settings_of(obj).ledger if entry.kind == "made")
    return [each for each in made if isinstance(each, Object)]


def bobbing_constraints(obj: Any) -> list[Any]:
    """The constraints by which baked water rocks it."""
    return [each for each in obj.constraints if each.type == "CHILD_OF" and is_ours(each.target)]


def is_animated_by_hand(obj: Object) -> bool:
    """Whether it has keys, drivers or constraints that no bake gave it."""
    entries = [e for e in settings_of(obj).ledger if e.kind in ("action", "driver")]
    data = obj.animation_data
    if own_constraints(obj) or any(each.kind == "action" and each.held for each in entries):
        return True
    if obj.rigid_body is not None and obj.rigid_body.type == "ACTIVE" and not is_driven(obj):
        return True
    if data is None:
        return False
    drivers = {each.path for each in entries if each.kind == "driver"}
    return bool(
        (data.action is not None and not is_ours(data.action))
        or own_tracks(obj)
        or any(each.data_path not in drivers for each in data.drivers)
    )


def source_matrix(obj: Object) -> Floats | None:
    value = _own_value(obj, _SOURCE, "")
    return None if value is None else np.array(value)


def source_signs(obj: Object) -> Floats:
    """Of the scale that the animator gave it."""
    return np.sign(_own_value(obj, "value", "scale") or obj.scale[:])


def source_value(obj: Object, path: str) -> Any:
    """What a property held before the bake."""
    value = _own_value(obj, "value", path)
    return obj.path_resolve(path) if value is None else value


def source_data(obj: Object) -> Any:
    """Its own mesh, even while a bake has put another in its place."""
    entries = settings_of(obj).ledger
    return next((e.held for e in entries if (e.kind, e.path) == ("pointer", "data")), obj.data)


def _own_value(obj: Object, kind: str, path: str) -> Any:
    entries = settings_of(obj).ledger
    return next((json.loads(e.value) for e in entries if e.kind == kind and e.path == path), None)


@contextmanager
def muted(obj: Object) -> Iterator[None]:
    """Inside, the object's transform is the animator's own."""
    follows = [
        each for each in obj.constraints if each not in own_constraints(obj) and each.enabled
    ]
    body = obj.rigid_body if obj.rigid_body is not None and not obj.rigid_body.kinematic else None
    data = obj.animation_data
    action = data.action if data is not None and is_ours(data.action) else None
    entries = (
        [e for e in settings_of(obj).ledger if e.kind in ("action", "value")] if action else []
    )
    theirs = own_tracks(obj)
    tracks = [e for e in (data.nla_tracks if data else ()) if e not in theirs and not e.mute]
    slot = slot_name(data)
    session.busy += 1
    try:
        for each in follows:
            each.enabled = False
        for track in tracks:
            track.mute = True
        if body is not None:
            body.kinematic = True
        for entry in reversed(entries):
            if entry.kind == "action" or entry.path.startswith(("location", "rotation", "scale")):
                _UNDO[entry.kind](obj, entry)
        yield
    finally:
        for each in follows:
            each.enabled = True
        for track in tracks:
            track.mute = False
        if body is not None:
            body.kinematic = False
        if action is not None:
            assign_action(data, action, slot)
        if follows or body or action:
            bpy.context.evaluated_depsgraph_get()
        session.busy -= 1


@contextmanager
def without_bobbing(objects: Iterable[Object]) -> Iterator[None]:
    """Inside, no baked water rocks these objects."""
    rides = [each for obj in objects for each in bobbing_constraints(obj) if each.enabled]
    session.busy += 1
    try:
        for each in rides:
            each.enabled = False
        yield
    finally:
        for each in rides:
            each.enabled = True
        if rides:
            bpy.context.evaluated_depsgraph_get()
        session.busy -= 1


def clear(obj: Object) -> None:
    settings = settings_of(obj)
    made = [entry.held for entry in settings.ledger if entry.kind == "made" and entry.held]
    for entry in reversed(settings.ledger):
        kind = entry.kind.removeprefix("other ")
        owner = obj if kind == entry.kind else entry.owner
        if owner is not None and kind in _UNDO and not _is_shared_item(obj, entry):
            _UNDO[kind](owner, entry)
    settings.ledger.clear()
    settings.baked = ""
    if made:
        # A duplicate of the object may still play them.
        shared = {entry.held for other in bpy.data.objects for entry in settings_of(other).ledger}
        removed = {each for each in made if each not in shared and not each.use_fake_user}
        for other in bpy.data.objects:  # a duplicate of something that floats has its ride too
            for ride in [each for each in bobbing_constraints(other) if each.target in removed]:
                other.constraints.remove(ride)
        bpy.data.batch_remove(list(removed))


def _is_shared_item(obj: Object, entry: Any) -> bool:
    """Whether it is on something else, and a duplicate of the object lists it too."""
    return entry.kind == "other item" and any(
        (each.owner, each.path, each.value) == (entry.owner, entry.path, entry.value)
        for other in bpy.data.objects
        if other != obj
        for each in settings_of(other).ledger
    )


def resolves(owner: Any, path: str) -> bool:
    return _resolve(owner, path) is not None


def _resolve(owner: Any, path: str) -> Any:
    """None if it is not there, as when the animator has since removed it."""
    try:
        return owner.path_resolve(path) if path else owner
    except ValueError:
        return None


def _put(owner: Any, path: str, value: Any) -> None:
    if custom := _CUSTOM_PROPERTY.fullmatch(path):
        if (holder := _resolve(owner, custom[1])) is not None:
            holder[bpy.utils.unescape_identifier(custom[2])] = value
        return
    parent, _, name = path.rpartition(".")
    if (holder := _resolve(owner, parent)) is not None:
        setattr(holder, name, value)


def _remove_item(owner: Any, entry: Any) -> None:
    items = _resolve(owner, entry.path)
    if items is not None and (item := items.get(json.loads(entry.value))) is not None:
        items.remove(item)


def _restore_action(owner: Any, entry: Any) -> None:
    data = owner.animation_data
    if data is not None and (data.action is None or is_ours(data.action)):
        assign_action(data, entry.held, json.loads(entry.value))


def _remove_driver(owner: Any, entry: Any) -> None:
    drivers = owner.animation_data.drivers if owner.animation_data else []
    for curve in [each for each in drivers if each.data_path == entry.path]:
        drivers.remove(curve)


def _remove_animation_data(owner: Any, _entry: Any) -> None:
    data = owner.animation_data
    if data is not None and not (data.action or data.nla_tracks or data.drivers):
        owner.animation_data_clear()


_UNDO: dict[str, Callable[[Any, Any], None]] = {
    "value": lambda owner, entry: _put(owner, entry.path, json.loads(entry.value)),
    "pointer": lambda owner, entry: _put(owner, entry.path, entry.held),
    "item": _remove_item,
    "bake": lambda owner, _entry: clear(owner),
    "action": _restore_action,
    "driver": _remove_driver,
    "animation_data": _remove_animation_data,
}
