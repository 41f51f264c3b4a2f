"""From takes to keys, for every role: planned first, and then written."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import bpy
from bpy.types import Object, Scene

from ...core.model.take import Take
from ...core.work import Work, at, one_by_one, portion
from ..host.props import settings_of
from ..host.session import session
from ..scene.shot import Shot
from ..storage import ledger, store
from ..storage.ledger import Ledger, Rebake
from .freshness import Freshness, inputs_digest
from .jobs import touching
from .registry import driving_system
from .system import Write, in_turn, steps_of


class Pending(NamedTuple):
    """A take to key, and the objects, all of one role, that its motions belong to."""

    members: list[Object]
    take: Take

    def only(self, objects: set[Object]) -> "Pending":
        own = [index for index, each in enumerate(self.members) if each in objects]
        is_whole = len(own) == len(self.members)
        return self if is_whole else Pending([self.members[e] for e in own], self.take.only(own))


class KeyPlan(NamedTuple):
    inputs: dict[Object, str]  # the objects whose keys will change, with their `inputs_digest`
    write: Write


def pending_for(chosen: set[Object], members: list[Object], take: Take) -> list[Pending]:
    """Returns the chosen objects of a take and those that they touch, split by role."""
    touched, by_role = touching(members, take, chosen), dict[str, set[Object]]()
    for obj in members:
        if obj in touched:
            by_role.setdefault(settings_of(obj).role, set()).add(obj)
    return [Pending(members, take).only(each) for each in by_role.values()]


def locked_but_unbaked(shot: Shot, chosen: set[Object]) -> list[Pending]:
    """Returns the takes that were locked, in any scene, before they had keys."""
    wanted = {each for each in chosen if shot.is_frozen(each) and not ledger.is_baked(each)}
    found = []
    for scene in (shot.scene, *bpy.data.scenes) if wanted else ():
        for obj, stored in store.stored_takes(scene).items():
            if obj in wanted:
                wanted.remove(obj)
                own = stored.indices_of(obj)
                found.append(Pending([obj] * len(own), stored.take.only(own)))
    return found


def plan_keys(shot: Shot, pending: list[Pending]) -> Work[KeyPlan]:
    """Fits the keys of every object whose bake is not up to date."""
    freshness, inputs, plans = Freshness(shot.scene), dict[Object, str](), []
    for each in pending:
        changed = {}
        for obj, own in store.indices_by_object(each.members).items():
            ledger.require_keyable(obj)
            found = yield from at(
                shot.in_steps(partial(inputs_digest, shot, obj, each.take, own)), 0
            )
            if not freshness.is_up_to_date(obj, each.take, own, found):
                changed[obj] = found
            yield 0.0
        if changed:
            inputs |= changed
            plans.append(driving_system(each.members[0]).bake(shot, *each.only(set(changed))))
    return KeyPlan(inputs, in_turn((yield from one_by_one(plans))))


def write_keys(rebake: Rebake, plan: KeyPlan) -> Work[None]:
    """Writes a plan in place of the old bakes. Its takes must be stored."""
    if not plan.inputs:
        return
    yield from portion(write_unsealed(rebake, plan), 0.0, 0.7)
    yield from (0.8 for _ in rebake.seal())
    freshness = Freshness(rebake.scene)
    for obj in plan.inputs:
        if obj in freshness.takes:
            rebake.journal.set(settings_of(obj), "baked", freshness.signature(obj))
            yield 1.0
    show_keys(rebake.scene)


def write_unsealed(rebake: Rebake, plan: KeyPlan) -> Work[None]:
    yield from (0.0 for _ in rebake.release(list(plan.inputs)))
    with rebake.open():
        for obj, inputs in plan.inputs.items():
            Ledger(obj).suspend_rigid_body()
            Ledger(obj).note_inputs(inputs)
            for bobbing in ledger.bobbing_constraints(obj):
                rebake.journal.set(bobbing, "enabled", True)
    steps = steps_of(plan.write)
    for index, write in enumerate(steps, 1):
        with rebake.open():
            write()
        yield index / len(steps)


def show_keys(scene: Scene) -> None:
    """Has the scene, and what was read from it, follow keys that have changed."""
    session.playback.clear()
    session.conditions.clear()
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


def adopt_rescaling(objects: Iterable[Object]) -> None:
    for obj in objects:
        if obj.library is None and not settings_of(obj).locked:
            ledger.adopt_rescaling(obj)
