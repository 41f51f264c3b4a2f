"""Changes to the scene that can be taken back."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

from ...host.versions import assign_action, slot_name
from .paths import detached, put, resolve


class Journal:
    """Remembers how to undo each change. Deletions cannot be undone, so they wait for `commit`."""

    def __init__(self) -> None:
        self._undo: list[Callable[[], Any]] = []
        self._deferred: list[Callable[[], Any]] = []
        self._created: dict[Any, None] = {}

    @property
    def is_empty(self) -> bool:
        return not (self._undo or self._created)

    def on_rollback(self, undo: Callable[..., Any], *arguments: Any) -> None:
        self._undo.append(partial(undo, *arguments))

    def on_commit(self, change: Callable[..., Any], *arguments: Any) -> None:
        self._deferred.append(partial(change, *arguments))

    def created(self, block: Any) -> Any:
        self._created[block] = None
        return block

    def preserve(self, struct: Any, *names: str) -> None:
        """Call before changing some attributes."""
        for name in names:
            self.on_rollback(setattr, struct, name, detached(getattr(struct, name)))

    def preserve_path(self, owner: Any, path: str) -> None:
        self.on_rollback(put, owner, path, detached(resolve(owner, path)))

    def set(self, struct: Any, name: str, value: Any) -> None:
        if getattr(struct, name) != value:
            self.preserve(struct, name)
            setattr(struct, name, value)

    def assign(self, animation_data: Any, action: Any, slot: str = "") -> None:
        before = animation_data.action, slot_name(animation_data)
        self.on_rollback(assign_action, animation_data, *before)
        assign_action(animation_data, action, slot)

    def move(self, items: Any, item: Any, index: int) -> None:
        """Moves a constraint or a modifier in its stack."""
        if (before := items.find(item.name)) != index:
            items.move(before, index)
            self.on_rollback(items.move, index, before)

    def rollback(self) -> None:
        while self._undo:
            self._undo.pop()()
        if self._created:
            bpy.data.batch_remove(list(self._created))

    def commit(self) -> None:
        for change in self._deferred:
            change()
