"""The one way in which a bake changes the scene."""

import json
from typing import Any

import bpy
from bpy.types import Collection, Object

from ....core.errors import require
from ....core.maths.vectors import Floats
from ...host.props import settings_of
from ...host.session import session
from ...host.versions import slot_name
from .entries import MARK, TRACKS, Entry, Kind, Purpose, is_ours, purpose_of, read_entries
from .items import block_used_by
from .paths import detached, resolve
from .rebake import Rebake
from .release import set_materials

_PLACING = ("location", "rotation_euler", "rotation_quaternion", "scale", "rotation_mode")


class Ledger:
    """Makes and lists the changes of one object's bake, inside an open `Rebake`.

    Whatever the last bake made for the same purpose is reused, so that all that the animator has
    put on it stays. `owner` is the object itself unless another data-block is given.
    """

    def __init__(self, obj: Object) -> None:
        self.obj = obj
        self._rebake: Rebake = session.rebake
        self._draft, self._journal = self._rebake.drafts[obj], self._rebake.journal
        self._spares, self.scene = self._draft.spares, self._rebake.scene

    def made(self, block: Any, purpose: str = Purpose.OTHER) -> Any:
        """Lists a data-block that exists only for the bake. Clear deletes it."""
        if not is_ours(block):
            self._journal.created(block)[MARK] = str(purpose)
        self._add(Kind.MADE, held=block)
        return block

    def reuse(self, purpose: str, kind: type = Object, home: Any = None) -> Any:
        """Lists and returns what the last bake made for a purpose, or returns None.

        An object that has left the scene is put back, in the collection `home` if that is given.
        """
        spares = self._spares.blocks[purpose]
        block: Any = next((each for each in spares if isinstance(each, kind)), None)
        if block is None:
            return None
        spares.remove(block)
        if kind is Object:
            self._journal.preserve(block, *_PLACING, *(["data"] if block.data else []))
        if kind in (Object, Collection) and block not in self._rebake.in_scene:
            holder = home or self.scene.collection
            items = holder.objects if kind is Object else holder.children
            items.link(block)
            self._journal.on_rollback(items.unlink, block)
            self._rebake.in_scene.update([block, *getattr(block, "all_objects", ())])
        return self.made(block)

    def can_reuse(self, purpose: str) -> bool:
        return any(isinstance(each, Object) for each in self._spares.blocks[purpose])

    def retain(self, block: Any) -> None:
        """Lists a block that the new bake uses as it is, if the last one made it."""
        if is_ours(block):
            self.made(block)

    def discard(self, block: Any) -> None:
        """Takes a block off the list, to be deleted with what is left of the last bake."""
        self._draft.discarded.add(block)

    def keep_materials(self, old_mesh: Any, new_mesh: Any) -> None:
        """Gives a new mesh the materials of the one that it replaces."""
        for each in new_mesh.materials:
            self.discard(each)
        set_materials(new_mesh, old_mesh.materials[:])
        for each in old_mesh.materials:
            self.retain(each)

    def new_object(self, purpose: str, name: str, data: Any = None, home: Any = None) -> Any:
        """Returns an object in the scene. A new one goes in the collection `home`."""
        obj = self.reuse(purpose, Object, home)
        if obj is None:
            obj = self.made(bpy.data.objects.new(name, data), purpose)
            (home or self.scene.collection).objects.link(obj)
        elif obj.data != data:
            obj.data = data
        return obj

    def dress(self, purpose: str, mesh: Any, material: Any) -> None:
        """Gives a new mesh a material, or those that the animator chose for the last such object."""
        last, given = self.next_spare(purpose), self.given_materials(purpose)
        worn = [] if last is None else last.data.materials[:]
        is_chosen = any(worn) and worn != given
        set_materials(mesh, worn if is_chosen else list(filter(None, [material])))
        for each in worn if is_chosen else ():
            self.retain(each)
        self.note_material(purpose, material)

    def next_spare(self, purpose: str) -> Any:
        """Returns the object of the last bake that `new_object` would reuse, or None."""
        return next((e for e in self._spares.blocks[purpose] if isinstance(e, Object)), None)

    def given_materials(self, purpose: str) -> list[Any]:
        """Returns those that the last bake noted, as against any that the animator chose."""
        entries = self._spares.entries
        return [e.held for e in entries if (e.kind, e.path) == (Kind.MATERIAL, purpose)]

    def note_material(self, purpose: str, material: Any) -> None:
        self._add(Kind.MATERIAL, path=purpose, held=material)

    def keep(self, path: str, owner: Any = None) -> None:
        """Call before changing or keying a property. It may hold a data-block."""
        owner = owner or self.obj
        value = detached(owner.path_resolve(path))
        self._journal.preserve_path(owner, path)
        if isinstance(value, bpy.types.ID) or value is None:
            self._add(Kind.POINTER, owner, path, held=value)
        else:
            self._add(Kind.VALUE, owner, path, value)

    def keep_source(self, matrix: Floats) -> None:
        """Lists the world matrix of an object that stands still but for the bake's keys."""
        self._add(Kind.SOURCE, value=matrix.tolist())

    def note_inputs(self, digest: str) -> None:
        self._draft.entries.append(Entry(Kind.INPUTS, self.obj, fingerprint=digest))

    def note_fault(self, sentence: str) -> None:
        """Lists something impossible that shows only in the keys, for as long as they last."""
        self._add(Kind.FAULT, value=sentence)

    def suspend_rigid_body(self) -> None:
        if self.obj.rigid_body is not None:
            self.keep("rigid_body.kinematic")
            self.obj.rigid_body.kinematic = True

    def also_bakes(self, other: Object) -> bool:
        """Call before keying an object that has no take of its own, through that one's ledger.
        Returns whether it may be keyed: it is not locked, and no other bake has just keyed it."""
        drafts = self._rebake.drafts
        if settings_of(other).locked or (other in drafts and drafts[other].entries):
            return False
        if other not in drafts:
            list(self._rebake.release([other]))
        self._add(Kind.BAKE, other)
        return True

    def made_for(self, other: Object, purpose: str) -> Any:
        """Returns an object that another's bake has made, perhaps a moment ago, or None."""
        draft = self._rebake.drafts.get(other)
        made = (e.held for e in (draft.entries if draft else read_entries(other, Kind.MADE)))
        return next((e for e in made if isinstance(e, Object) and purpose_of(e) == purpose), None)

    def new_constraint(self, holder: Any, kind: str, name: str, target: Any = None) -> Any:
        """Returns a constraint at the end of the stack of an object or a bone."""
        stack = holder.constraints
        constraint = self._reuse_item(holder.id_data, stack, kind, target)
        if constraint is None:
            constraint = stack.new(kind)
            constraint.name = name
            self._journal.on_rollback(stack.remove, constraint)
        else:
            self._journal.set(constraint, "enabled", True)
            self._journal.move(stack, constraint, len(stack) - 1)
        if target is not None:
            constraint.target = target
        return self._list_item(constraint, holder.path_from_id("constraints"))

    def new_modifier(
        self, obj: Any, kind: str, path: str = "modifiers", is_first: bool = False
    ) -> Any:
        """Returns a modifier in the collection at a path. A new one is last, unless `is_first`."""
        stack = getattr(obj, path)
        modifier = self._reuse_item(obj, stack, kind)
        if modifier is None:
            modifier = stack.new("Plausible", kind)
            self._journal.on_rollback(stack.remove, modifier)
            if is_first:
                self.move(stack, modifier, 0)
        elif not modifier.show_render:
            self._journal.set(modifier, "show_render", True)
            self._journal.set(modifier, "show_viewport", True)
        return self._list_item(modifier, path)

    def move(self, stack: Any, item: Any, index: int) -> None:
        self._journal.move(stack, item, index)

    def added(self, item: Any, collection: str, owner: Any = None) -> Any:
        """Lists a new constraint or modifier, which is in the collection at a data path."""
        self._journal.on_rollback(resolve(item.id_data, collection).remove, item)
        return self._list_item(item, collection)

    def animation_data(self, owner: Any = None) -> Any:
        owner = owner or self.obj
        if owner.animation_data is None:
            self._journal.on_rollback(owner.animation_data_clear)
            self._add(Kind.ANIMATION_DATA, owner)
        elif owner in self._spares.without_animation:
            self._spares.without_animation.remove(owner)
            self._add(Kind.ANIMATION_DATA, owner)
        data = owner.animation_data_create()
        self._journal.set(data, "use_tweak_mode", False)
        return data

    def has_action(self, owner: Any) -> bool:
        """Whether the action that is assigned to it is one that this bake has given it."""
        action = owner.animation_data and owner.animation_data.action
        return action is not None and action in self._draft.actions

    def new_action(self, name: str, owner: Any = None) -> Any:
        """Assigns an action in place of the owner's own, which Clear puts back."""
        owner = owner or self.obj
        data, spare = self.animation_data(owner), self._spares.actions.pop(owner, None)
        if spare is not None:
            self._draft.reused_actions.append(spare)
        action = self.made(spare.action if spare else bpy.data.actions.new(name))
        self._draft.actions.add(action)
        if data.action is None:  # the influence was only ever the last bake's
            self._journal.set(data, "action_influence", 1.0)
        self._add(Kind.ACTION, owner, value=slot_name(data), held=data.action)
        self._journal.assign(data, action)
        return action

    def new_track(self, name: str, owner: Any = None, is_top: bool = False) -> Any:
        """Returns an NLA track where the last bake had it, or else above the owner's own. It is
        always above those that this bake has made already."""
        owner = owner or self.obj
        tracks = self.animation_data(owner).nla_tracks
        last = next((e for e in self._spares.tracks[owner] if e.given_name == name), None)
        below = tracks[:] if is_top or not last else [last.track, *self._draft.items.values()]
        track = tracks.new(prev=next((each for each in reversed(tracks[:]) if each in below), None))
        self._journal.on_rollback(tracks.remove, track)
        track.name = last.name if last else name
        self._draft.items[len(self._draft.entries)] = track
        self._add(Kind.ITEM, owner, TRACKS, name)
        return track

    def new_driver(self, path: str, owner: Any = None) -> Any:
        """Returns a driver's curve with one variable."""
        owner = owner or self.obj
        drivers = self.animation_data(owner).drivers
        if (curve := drivers.find(path)) is None:
            curve = owner.driver_add(path)
            self._journal.on_rollback(drivers.remove, curve)
        if not curve.driver.variables:
            curve.driver.variables.new()
        self._journal.preserve(curve.driver.variables[0].targets[0], "id")
        self._add(Kind.DRIVER, owner, path)
        return curve

    def _reuse_item(self, owner: Any, stack: Any, kind: str, target: Any = None) -> Any:
        spares, items = self._spares.items[owner], stack[:]
        fitting = [each for each in spares if each[1] in items and each[1].type == kind]
        if not fitting:
            return None
        best = max(fitting, key=lambda each: block_used_by(each[1]) == target)
        spares.remove(best)
        changing = ("target", "space_object", "mix_mode", "inverse_matrix", "node_group")
        self._journal.preserve(best[1], *(each for each in changing if hasattr(best[1], each)))
        return best[1]

    def _list_item(self, item: Any, collection: str) -> Any:
        self._draft.items[len(self._draft.entries)] = item
        self._add(Kind.ITEM, item.id_data, collection, item.name)
        return item

    def _add(
        self, kind: Kind, owner: Any = None, path: str = "", value: Any = None, held: Any = None
    ) -> None:
        self._draft.entries.append(
            Entry(kind, owner or self.obj, str(path), json.dumps(value), held)
        )


def require_keyable(obj: Object) -> None:
    require(
        obj.library is None,
        f"'{obj.name}' is linked from a library, so it cannot hold keys. Make a library override of it.",
    )
