"""A duplicate starts with a copy of its original's ledger. This says what is whose."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import bpy
from bpy.types import Object

from .entries import Entry, Kind, Purpose, own_entry, purpose_of, read_entries

_FOLLOWED = (Purpose.HELPER, Purpose.POSE)


class Sharing:
    """Who lists what, at the moment when the bakes of some objects are to be taken off."""

    def __init__(self, leaving: Collection[Object], is_rebake: bool) -> None:
        self._is_rebake = is_rebake
        self.entries = {obj: read_entries(obj) for obj in bpy.data.objects}
        self._first: dict[Any, Object] = {}
        self._staying: dict[Any, int] = defaultdict(int)
        for obj in sorted((each for each, own in self.entries.items() if own), key=_seniority):
            for key in filter(None, (_key(obj, each) for each in self.entries[obj])):
                self._first.setdefault(key, obj)
                self._staying[key] += obj not in leaving

    def is_needed(self, block: Any) -> bool:
        """Whether a bake that stays lists it too."""
        return self._staying.get(block, 0) > 0

    def may_reuse(self, obj: Object, block: Any) -> bool:
        """The original keeps what it made, unless changing that would move a duplicate."""
        if block.library is not None or self._first.get(block) != obj:
            return False
        return not self.is_needed(block) or (self._is_rebake and purpose_of(block) not in _FOLLOWED)

    def may_undo(self, obj: Object, entry: Entry, made: Collection[Any]) -> bool:
        """`made` are the blocks that the object's ledger lists."""
        if entry.owner is None or entry.owner.library is not None:
            return False
        if entry.owner in made:
            return self.may_reuse(obj, entry.owner)
        return entry.owner == obj or self._first.get(_key(obj, entry)) == obj


def _key(obj: Object, entry: Entry) -> Any:
    """Returns what is equal in the ledgers of two objects if they list the same change."""
    if entry.kind == Kind.MADE:
        return entry.held
    return None if entry.owner == obj else entry[:5]


def _seniority(obj: Object) -> tuple[bool, int]:
    placement = own_entry(obj, Kind.PLACEMENT)
    return placement is not None and placement.fingerprint != obj.name, obj.session_uid
