"""Replaces or clears bakes as one transaction: all of it happens, or none."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from bpy.types import Action, Object, Scene

from ...host.session import session
from .actions import SpareAction, disown
from .contents import seal_contents
from .curves import seal_action
from .disposal import dispose
from .entries import Entry, Kind, append_entry, write_entries
from .items import REPLACED, is_switch
from .journal import Journal
from .release import Release, Spares
from .sealing import placement_entry, sealed_item
from .source import plays_only


@dataclass
class Draft:
    """One object's new bake, while it is written."""

    spares: Spares
    entries: list[Entry] = field(default_factory=list)
    items: dict[int, Any] = field(default_factory=dict)  # by the index of their entries
    actions: set[Any] = field(default_factory=set)  # that it has assigned
    discarded: set[Any] = field(default_factory=set)  # blocks that it lists but has no use for
    reused_actions: list[SpareAction] = field(default_factory=list)


class Rebake:
    """Call `release`, write through `Ledger`s while it is `open`, and call `seal`. Those can be
    repeated for other objects. Then call `commit`, or at any point `rollback`."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.journal = scene, Journal()
        self.drafts: dict[Object, Draft] = {}
        self._notes: list[str] = []
        self._old: dict[Any, str] = {}  # what old bakes made, and the names of their objects
        self._emptied: set[Any] = set()
        self._copied: set[Any] = set()
        self._sealed: set[Any] = set()

    @cached_property
    def in_scene(self) -> set[Any]:
        """The scene's objects and collections."""
        return {*self.scene.objects, *self.scene.collection.children_recursive}

    @contextmanager
    def open(self) -> Iterator[None]:
        outer, session.rebake = session.rebake, self
        try:
            yield
        finally:
            session.rebake = outer

    def release(self, objects: list[Object], is_rebake: bool = True) -> Iterator[None]:
        """Takes their old bakes off, a step at a time."""
        release = Release(self.journal, objects, is_rebake)
        yield from release.steps()
        self.drafts |= {obj: Draft(spares) for obj, spares in release.spares.items()}
        self._old |= {e: obj.name for obj, spares in release.spares.items() for e in spares.made}
        self._notes += release.notes
        self._copied |= release.copied

    def seal(self) -> Iterator[None]:
        """Takes the fingerprints of what has been written, and sets aside what was not reused."""
        drafts, self.drafts = self.drafts, {}
        for obj, draft in drafts.items():
            self._seal(obj, draft)
            self._retire(obj, draft)
            yield

    def commit(self) -> list[str]:
        """Returns a sentence for each piece of the animator's work that had to be put aside."""
        self.journal.commit()
        return self._notes + dispose(self.scene, self._old, self._emptied, self._copied)

    def rollback(self) -> None:
        self.journal.rollback()

    def _seal(self, obj: Object, draft: Draft) -> None:
        if not draft.entries:
            return
        for block in (each.held for each in draft.entries if each.kind == Kind.MADE):
            if isinstance(block, Action) and block not in self._sealed:
                seal_action(block, lambda curve: not curve.data_path.startswith(REPLACED))
                self._sealed.add(block)
            seal_contents(block)
        for spare in draft.reused_actions:
            if (kept := spare.bring_back_theirs()) is not None:
                self._notes.append(
                    f"The bake of '{obj.name}' now needs channels that were keyed by hand. Those "
                    f"keys are kept as the action '{kept.name}'."
                )
        for index, item in draft.items.items():
            draft.entries[index] = sealed_item(draft.entries[index], item)
        self._old |= dict.fromkeys(draft.discarded, obj.name)
        write_entries(obj, (each for each in draft.entries if each.held not in draft.discarded))
        append_entry(obj, placement_entry(obj))

    def _retire(self, obj: Object, draft: Draft) -> None:
        journal, spares = self.journal, draft.spares
        for owner, spare in spares.actions.items():
            spare.bring_back_theirs()
            self._emptied.add(spare.action)
            if spare.has_their_keys:
                self._hand_over(owner, spare.action, spares)
        for owner, tracks in spares.tracks.items():
            for each in tracks:
                journal.on_commit(owner.animation_data.nla_tracks.remove, each.track)
        driven = {(each.owner, each.path) for each in draft.entries if each.kind == Kind.DRIVER}
        for owner in {each.owner for each in spares.entries if each.kind == Kind.DRIVER}:
            drivers = owner.animation_data.drivers if owner.animation_data else ()
            for curve in [
                e for e in drivers if is_switch(e) and (owner, e.data_path) not in driven
            ]:
                journal.on_commit(owner.animation_data.drivers.remove, curve)
        for collection, item in [each for own in spares.items.values() for each in own]:
            journal.set(item, "enabled" if hasattr(item, "enabled") else "show_viewport", False)
            journal.on_commit(collection.remove, item)
        for owner in spares.without_animation:
            journal.on_commit(_remove_empty_animation, owner)

    def _hand_over(self, owner: Any, action: Any, spares: Spares) -> None:
        """The keys that the animator added to a bake's action play on, above their earlier action."""
        data = owner.animation_data
        under = [each for each in spares.tracks[owner] if plays_only(each.track, data.action)]
        if data.action is not None and not under:
            self.journal.set(data.action, "use_fake_user", True)
            self._notes.append(
                f"'{owner.name}' now plays the keys that were added to its bake, in place of the "
                f"action '{data.action.name}'."
            )
        for spare in under:
            spares.tracks[owner].remove(spare)
            self.journal.set(spare.track, "mute", False)
            for each in (spare.track, *spare.track.strips):
                self.journal.set(each, "name", each.name.removeprefix(REPLACED))
        self.journal.assign(data, action)
        self.journal.on_commit(_give_to, owner, action)


def clear(scene: Scene, objects: Iterable[Object]) -> list[str]:
    """Removes the bakes of some objects. Returns what `Rebake.commit` does."""
    rebake = Rebake(scene)
    try:
        list(rebake.release(list(objects), is_rebake=False))
        list(rebake.seal())
    except BaseException:
        rebake.rollback()
        raise
    return rebake.commit()


def _give_to(owner: Any, action: Any) -> None:
    disown(action)
    action.name = f"{owner.name}Action"


def _remove_empty_animation(owner: Any) -> None:
    data = owner.animation_data
    if data is not None and not (data.action or data.nla_tracks or data.drivers):
        owner.animation_data_clear()
