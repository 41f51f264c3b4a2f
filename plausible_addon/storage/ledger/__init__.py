"""Each object lists what its bake did. Whatever is not on that list is the animator's.

A bake's data-blocks carry a mark, and its curves, strips and constraints have fingerprints, so
nothing is known by its name. The ledger lives on the object, and goes with it when it is
duplicated or appended.
"""

from .actions import disown
from .condition import (
    Condition,
    condition_of,
    fault_of,
    fits_placement,
    fits_rotation_mode,
    inputs_of,
)
from .contents import has_edited_contents, seal_contents
from .curves import has_keys_by_hand, vouch_for
from .entries import Purpose, is_baked, is_changed_by, is_ours, made_objects, purpose_of
from .items import (
    SWITCH,
    bending_modifiers,
    bobbing_constraints,
    mark_as_bobbing,
    own_constraints,
    own_tracks,
)
from .paths import detached, put, resolves
from .rebake import Rebake, clear
from .sealing import register, unregister
from .source import (
    TRANSFORM,
    adopt_rescaling,
    has_deltas,
    is_animated_by_hand,
    muted,
    rotation_path,
    source_action,
    source_data,
    source_matrix,
    source_signs,
    source_value,
    source_values,
    unbent,
    without_bobbing,
)
from .trial import is_unverified, reproduced_actions
from .writing import Ledger, require_keyable

__all__ = [
    "SWITCH",
    "TRANSFORM",
    "Condition",
    "Ledger",
    "Purpose",
    "Rebake",
    "adopt_rescaling",
    "bending_modifiers",
    "bobbing_constraints",
    "clear",
    "condition_of",
    "detached",
    "disown",
    "fault_of",
    "fits_placement",
    "fits_rotation_mode",
    "has_deltas",
    "has_edited_contents",
    "has_keys_by_hand",
    "inputs_of",
    "is_animated_by_hand",
    "is_baked",
    "is_changed_by",
    "is_ours",
    "is_unverified",
    "made_objects",
    "mark_as_bobbing",
    "muted",
    "own_constraints",
    "own_tracks",
    "purpose_of",
    "put",
    "register",
    "reproduced_actions",
    "require_keyable",
    "resolves",
    "rotation_path",
    "seal_contents",
    "source_action",
    "source_data",
    "source_matrix",
    "source_signs",
    "source_value",
    "source_values",
    "unbent",
    "unregister",
    "vouch_for",
    "without_bobbing",
]  # fmt: skip
