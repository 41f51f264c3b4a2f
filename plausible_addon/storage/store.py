"""Takes, kept on the Scene. Each points at its objects, so it survives their renaming."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from bpy.types import Object, Scene

from ...core.errors import FormatError
from ...core.model.take import Take
from ..host.props import settings_of
from . import ledger

_MOST_DECODED = 256
_decoded: OrderedDict[str, Take] = OrderedDict()


@dataclass(frozen=True)
class Digests:
    """What a take was solved for."""

    setup: str
    seeds: str
    goals: str
    rules: int = field(default=0, compare=False)  # by which the scene was read


class _Membership:
    """The objects of one record, read once for all of them."""

    def __init__(self, record: Any) -> None:
        self.objects: list[Object | None] = [each.object for each in record.members]
        self.indices = indices_by_object(self.objects)


def indices_by_object(members: Iterable[Any]) -> dict[Object, list[int]]:
    indices: dict[Object, list[int]] = {}
    for index, obj in enumerate(members):
        indices.setdefault(obj, []).append(index)
    return indices


@dataclass(frozen=True, eq=False)
class StoredTake:
    """One object's place in a stored take. Good until the scene's takes next change."""

    record: Any
    member: int
    _membership: _Membership

    @property
    def checksum(self) -> str:
        return self.record.checksum

    @property
    def digests(self) -> Digests:
        return Digests(self.record.setup, self.record.seeds, self.record.goals, self.record.rules)

    @property
    def members(self) -> list[Object | None]:
        """The object of each motion, or None for one that has since left the take."""
        return self._membership.objects

    def indices_of(self, obj: Object) -> list[int]:
        """An object that is thrown several times is a member once for each."""
        return self._membership.indices.get(obj, [])

    @property
    def is_readable(self) -> bool:
        try:
            return bool(self.take)
        except FormatError:
            return False

    @property
    def take(self) -> Take:
        if self.checksum not in _decoded:
            _remember(self.checksum, Take.from_bytes(self.record.data))
        return _decoded[self.checksum]


def stored_takes(scene: Scene) -> dict[Object, StoredTake]:
    """The take of every object whose take fits its role. An object's first motion stands for it."""
    found: dict[Object, StoredTake] = {}
    for record in settings_of(scene).takes:
        membership = _Membership(record)
        for index, (obj, member) in enumerate(zip(membership.objects, record.members, strict=True)):
            if obj is not None and obj not in found and _fits(record, member):
                found[obj] = StoredTake(record, index, membership)
    return found


def shelved(scene: Scene, obj: Object) -> dict[int, StoredTake]:
    """The object's other takes, by their places on the scene's shelf."""
    places = (_place_in(record, obj) for record in settings_of(scene).shelf)
    return {place: stored for place, stored in enumerate(places) if stored}


def stored_take(scene: Scene, obj: Object) -> StoredTake | None:
    """For many objects, `stored_takes` is far quicker."""
    return next(filter(None, (_place_in(each, obj) for each in settings_of(scene).takes)), None)


def _place_in(record: Any, obj: Object) -> StoredTake | None:
    membership = _Membership(record)
    own = (e for e in membership.indices.get(obj, ()) if _fits(record, record.members[e]))
    return next((StoredTake(record, index, membership) for index in own), None)


def store(scene: Scene, members: list[Object], take: Take, digests: Digests) -> None:
    release(scene, set(members))
    fill(settings_of(scene).takes.add(), members, take, digests)


def release(scene: Scene, objects: set[Object]) -> None:
    """Takes objects out of their takes."""
    _release(settings_of(scene).takes, objects)


def fill(record: Any, members: list[Object], take: Take, digests: Digests) -> None:
    for obj in members:
        member = record.members.add()
        member.object, member.role = obj, settings_of(obj).role
    data = take.to_bytes()
    record.data, record.role = data, settings_of(members[0]).role
    record.checksum = hashlib.sha1(data, usedforsecurity=False).hexdigest()
    record.setup, record.seeds, record.goals = digests.setup, digests.seeds, digests.goals
    record.rules = digests.rules
    _remember(record.checksum, take)


def prune(scene: Scene) -> None:
    """Lets go of deleted objects, which a pointer would otherwise keep in the file."""
    for records in (settings_of(scene).takes, settings_of(scene).shelf):
        held = {member.object for record in records for member in record.members}
        gone = held - set(scene.objects) - {None}
        if deleted := [e for e in gone if ledger.is_baked(e) and not e.users_collection]:
            ledger.clear(scene, deleted)  # or their spray and their helpers would stay
        _release(records, gone)


def _fits(record: Any, member: Any) -> bool:
    """Whether a member still has the role that it was solved in."""
    return settings_of(member.object).role == (member.role or record.role)


def _release(records: Any, objects: set[Object]) -> None:
    for index in reversed(range(len(records))):
        for member in records[index].members:
            if member.object in objects:
                member.object = None
        if not any(member.object for member in records[index].members):
            records.remove(index)


def _remember(checksum: str, take: Take) -> None:
    _decoded[checksum] = take
    while len(_decoded) > _MOST_DECODED:
        _decoded.popitem(last=False)
