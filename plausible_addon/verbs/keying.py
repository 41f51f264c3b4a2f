"""From takes to keys and back, for every role: planned first, then written, and cleared."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import cast

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import PlausibleError
from ...core.model.digest import digest
from ...core.model.take import Take
from ...core.work import Work, finish, one_by_one
from ..host.props import settings_of
from ..host.session import session
from ..scene.shot import Shot
from ..scene.timing import key_frames_per_frame, read_clock
from ..storage import ledger, store
from ..storage.store import StoredTake
from .jobs import Job, touching
from .registry import driving_system
from .system import Write

# Takes to key, each with the objects, all of one role, that its motions belong to.
Pending = list[tuple[list[Object], Take]]


def bake_is_current(scene: Scene, obj: Object) -> bool:
    """Whether an object's keys are of its stored take, whether or not that still fits the scene."""
    stored = store.stored_take(scene, obj)
    if stored is None or not ledger.is_baked(obj) or not stored.is_readable:
        return False
    return settings_of(obj).locked or settings_of(obj).baked == _bake_signature(scene, obj, stored)


def pending_for(chosen: set[Object], members: list[Object], take: Take) -> Pending:
    """The chosen objects of a take and those that they touch, split by role."""
    touched = touching(members, take, chosen)
    by_role: dict[str, list[int]] = {}
    for index, obj in enumerate(members):
        if obj in touched:
            by_role.setdefault(settings_of(obj).role, []).append(index)
    return [
        ([members[i] for i in own], take if len(own) == len(members) else take.only(own))
        for own in by_role.values()
    ]


def locked_but_unbaked(shot: Shot, chosen: set[Object]) -> Pending:
    """The takes that were locked before they had keys. They get them unchanged."""
    found = []
    for obj, stored in store.stored_takes(shot.scene).items():
        if obj in chosen and shot.is_frozen(obj) and not ledger.is_baked(obj):
            own = stored.indices_of(obj)
            found.append(([obj] * len(own), stored.take.only(own)))
    return found


def plan_keys(shot: Shot, pending: Pending) -> Work[list[Write]]:
    for obj in _objects_of(pending):
        ledger.require_keyable(obj)
    plans = [driving_system(members[0]).bake(shot, members, take) for members, take in pending]
    return (yield from one_by_one(plans))


def write_keys(scene: Scene, pending: Pending, writes: list[Write]) -> None:
    for (members, _), write in zip(pending, writes, strict=True):
        for obj in set(members):
            ledger.clear(obj)
            ledger.Ledger(obj).suspend_rigid_body()
            for bobbing in ledger.bobbing_constraints(obj):
                bobbing.enabled = True
        write()
    stored = store.stored_takes(scene)
    for obj in _objects_of(pending):
        settings_of(obj).baked = _bake_signature(scene, obj, stored[obj])
    session.playback.clear()
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


def clear(scene: Scene, objects: Iterable[Object]) -> None:
    for obj in [each for each in objects if ledger.is_baked(each) and not settings_of(each).locked]:
        ledger.clear(obj)
        for bobbing in ledger.bobbing_constraints(obj):
            bobbing.enabled = False  # it fits only the path that it was baked to
    store.prune(scene)
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


def plan_rollback(scene: Scene, jobs: list[Job], pending: Pending) -> Callable[[], None]:
    """Returns a function that puts takes and keys back, if a later pass of a bake fails.

    Keys are made again from the old takes. Where they were of some older take, the new ones stay.
    """
    objects = _objects_of(pending)
    unbaked = {each for each in objects if not ledger.is_baked(each)}
    current = {each for each in objects if bake_is_current(scene, each)}
    changed = [job for job in jobs if not job.is_fresh]
    old = [
        (job.stored.members, job.stored.take, job.stored.digests)
        for job in changed
        if job.stored is not None and job.stored.is_readable and None not in job.stored.members
    ]

    def undo() -> None:
        clear(scene, unbaked)
        store.release(scene, {obj for job in changed for obj in job.members})
        again: Pending = []
        for members, take, digests in old:
            store.store(scene, cast(list[Object], members), take, digests)
            again += pending_for(current, cast(list[Object], members), take)
        with suppress(PlausibleError):  # the old take no longer fits the object
            write_keys(scene, again, finish(plan_keys(Shot(scene), again)))

    return undo


def _objects_of(pending: Pending) -> list[Object]:
    return list(dict.fromkeys(obj for members, _ in pending for obj in members))


def _bake_signature(scene: Scene, obj: Object, stored: StoredTake) -> str:
    own = driving_system(obj).signature(stored.take, stored.indices_of(obj))
    frames = np.linspace(scene.frame_start, scene.frame_end, 65)
    timing = (frames, read_clock(scene).seconds(frames), key_frames_per_frame(scene))
    return digest((own or stored.checksum, timing, settings_of(scene).key_style))
