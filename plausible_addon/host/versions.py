"""The one module that knows how Blender's versions differ."""

from typing import Any, cast

import bpy

_SLOTTED_ACTIONS = bpy.app.version >= (4, 4, 0)
HAS_SOUND: bool = cast(Any, bpy.app.build_options).audaspace  # some builds have none
HAS_SOUND_OFFSET = bpy.app.version >= (4, 3, 0)  # before, a sound starts on a whole frame
STRIPS = "strips" if bpy.app.version >= (4, 4, 0) else "sequences"  # of a sequence editor
# From 4.5, a path property warns of a path that starts with "//" unless it has this option.
RELATIVE_PATH = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()


def new_fcurve(owner: Any, path: str, index: int, group: str = "") -> Any:
    """Adds a curve to the action that is assigned to `owner`."""
    action = owner.animation_data.action
    if not _SLOTTED_ACTIONS:
        return action.fcurves.new(path, index=index, action_group=group)
    if bpy.app.version >= (5, 0, 0):
        return action.fcurve_ensure_for_datablock(owner, path, index=index, group_name=group)
    curve = action.fcurve_ensure_for_datablock(owner, path, index=index)
    if group:
        groups = _channel_bags(action, owner.animation_data.action_slot)[0].groups
        curve.group = groups.get(group) or groups.new(group)
    return curve


def fcurves_of(action: Any, slot: Any = None) -> list[Any]:
    """The curves of one slot, or of all."""
    if not _SLOTTED_ACTIONS:
        return list(action.fcurves)
    return [curve for bag in _channel_bags(action, slot) for curve in bag.fcurves]


def baked_fcurves(action: Any) -> list[Any]:
    """The curves of an action's first slot, which is the one that a bake writes."""
    if not _SLOTTED_ACTIONS:
        return list(action.fcurves)
    return fcurves_of(action, action.slots[0]) if action.slots else []


def remove_fcurves(action: Any, curves: list[Any]) -> None:
    """Removes some of the `baked_fcurves`."""
    for curve in curves:
        holder = _channel_bags(action, action.slots[0])[0] if _SLOTTED_ACTIONS else action
        holder.fcurves.remove(curve)


def fcurves_by_slot(action: Any) -> dict[str, list[Any]]:
    """The curves of each slot, by the name that `assign_action` takes."""
    if not _SLOTTED_ACTIONS:
        return {"": fcurves_of(action)}
    return {slot.identifier: fcurves_of(action, slot) for slot in action.slots}


def assigned_fcurves(owner: Any) -> list[Any]:
    data = owner.animation_data
    if data is None or data.action is None or (_SLOTTED_ACTIONS and data.action_slot is None):
        return []
    return fcurves_of(data.action, getattr(data, "action_slot", None))


def animating_fcurves(owner: Any) -> list[Any]:
    """The curves of its action, its drivers and its NLA strips."""
    if (data := owner.animation_data) is None:
        return []
    strips = [strip for track in data.nla_tracks for strip in track.strips]
    for strip in strips:  # a meta strip holds others
        strips.extend(strip.strips)
    stacked = [curve for strip in strips if strip.action for curve in fcurves_of(strip.action)]
    return [*assigned_fcurves(owner), *data.drivers, *stacked]


def slot_name(animation_data: Any) -> str:
    slot = getattr(animation_data, "action_slot", None)
    return slot.identifier if slot else ""


def assign_action(user: Any, action: Any, slot: str = "") -> None:
    """Assigns to animation data or an NLA strip. From 4.4, keys without a slot do not play."""
    user.action = action
    if _SLOTTED_ACTIONS and action is not None:
        named = action.slots.get(slot) if slot else None
        if named or (user.action_slot is None and len(user.action_suitable_slots)):
            user.action_slot = named or user.action_suitable_slots[0]


def use_nodes(owner: Any) -> Any:
    """The node tree of a material or a world, which has one by itself only from 5.0."""
    if owner.node_tree is None:
        owner.use_nodes = True
    return owner.node_tree


def uses_nodes(material: Any) -> bool:
    """Before 5.0, a material's nodes can be switched off."""
    return bpy.app.version >= (5, 0, 0) or material.use_nodes


def strip_frames(strip: Any) -> tuple[float, float, float]:
    """Where a strip's content would start, and where its left and right handles are."""
    if hasattr(strip, "content_start"):
        start = strip.content_start - getattr(strip, "content_trim_start", 0)  # an effect has none
        return start, strip.left_handle, strip.right_handle
    start = strip.frame_start - getattr(strip, "animation_offset_start", 0)
    return start, strip.frame_final_start, strip.frame_final_end


def set_strip_end(strip: Any, frame: int) -> None:
    setattr(strip, "right_handle" if hasattr(strip, "right_handle") else "frame_final_end", frame)


def sound_offset(strip: Any) -> float:
    """The seconds by which a strip's sound is delayed, which can be set from 4.3."""
    return getattr(strip, "sound_offset", 0.0)


def time_offset_modifier(obj: Any) -> tuple[str, str]:
    """The type of a Grease Pencil object's Time Offset modifier, and the collection that it goes in."""
    if obj.type == "GPENCIL":
        return "GP_TIME", "grease_pencil_modifiers"
    return "GREASE_PENCIL_TIME", "modifiers"


def _channel_bags(action: Any, slot: Any) -> list[Any]:
    bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
    return [bag for bag in bags if slot is None or bag.slot_handle == slot.handle]


def drop_stale_copy(block: Any, setting: str) -> None:
    """Blender 5 opens an older file with a copy of each add-on's settings as custom properties.
    Nothing reads that copy, but it counts as a user of whatever it points to."""
    if bpy.app.version >= (5, 0) and setting in block.get("plausible", ()):
        del block["plausible"][setting]
