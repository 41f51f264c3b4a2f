"""Gives a bake an action on a data-block, while the animator's own plays on beneath it."""

import math
from collections.abc import Collection
from typing import Any

from ..host.versions import assign_action, slot_name
from ..storage.ledger import Ledger, is_ours


def take_over(book: Ledger, owner: Any, replaced: Collection[Any] = ()) -> None:
    """The animator's action moves to an NLA track until Clear, unless the bake replaces it."""
    data = book.animation_data(owner)
    own = data.action
    if is_ours(own):
        return
    if own is not None and own not in replaced:
        push_down(book, owner, "HOLD")
    book.new_action(f"{owner.name} Bake", owner)
    for path, value in (
        ("action_blend_type", "REPLACE"),
        ("action_influence", 1),
        ("use_nla", True),
    ):
        if getattr(data, path) != value:
            book.keep(f"animation_data.{path}", owner)
            setattr(data, path, value)


def push_down(book: Ledger, owner: Any, extrapolation: str) -> None:
    """Plays the assigned action from a strip on a new track, just as it plays now."""
    data = owner.animation_data
    action, first = data.action, data.action.frame_range[0]
    strip = book.new_track(action.name, owner).strips.new(action.name, math.floor(first), action)
    assign_action(strip, action, slot_name(data))
    strip.frame_start_ui, strip.extrapolation = first, extrapolation
    strip.blend_type = data.action_blend_type
