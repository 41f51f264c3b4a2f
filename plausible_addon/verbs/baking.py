"""Bake, and the check before a render."""

from collections.abc import Iterable

from bpy.types import Object, Scene

from ...core.errors import MissError, PlausibleError
from ...core.work import Work, finish, portion
from ..scene.shot import Shot
from ..settings.roles import is_driven, stage_of
from ..storage import ledger
from . import keying
from .jobs import Solved, commit, describe_misses, driven_among, groups, read_job
from .solving import solve_jobs, warnings_for

_STALE = "The bake of '{}' is stale: {}. Bake again."


def bake(scene: Scene, objects: Iterable[Object], allow_miss: bool = False) -> Work[list[str]]:
    shot, chosen = Shot(scene), driven_among(objects)
    solved, waiting = yield from portion(solve_jobs(shot, chosen, for_bake=True), 0.0, 0.7)
    pending = [e for job, take in solved for e in keying.pending_for(chosen, job.members, take)]
    misses = [line for each in pending for line in describe_misses(*each)]
    if misses and not allow_miss:
        raise MissError(" ".join(misses))
    pending += keying.locked_but_unbaked(shot, chosen)
    undo = keying.plan_rollback(scene, [job for job, _ in solved], pending) if waiting else None
    writes = yield from portion(keying.plan_keys(shot, pending), 0.7, 1.0)
    warnings = yield from warnings_for(shot, solved)
    warnings = commit(shot, solved) + warnings
    keying.write_keys(scene, pending, writes)
    warnings += _unbaked_dependencies(shot, solved)
    if undo is None:  # nothing waits for a second pass
        return warnings
    try:
        return warnings + (yield from bake(scene, waiting, allow_miss))
    except (PlausibleError, GeneratorExit):
        undo()
        raise


def check(scene: Scene) -> list[str]:
    """Returns the reasons for which the scene is not ready for a render farm."""
    shot, faults, stale = Shot(scene), [], set[Object]()
    for system, members in groups(shot):
        try:
            job = finish(read_job(shot, system, members))
        except PlausibleError as error:
            faults.append(str(error))
            continue
        for obj in dict.fromkeys(members):
            if ledger.is_baked(obj) and not job.is_fresh:
                faults.append(_STALE.format(obj.name, "the scene has changed"))
                stale.add(obj)
    for obj in filter(is_driven, shot.objects):
        if not ledger.is_baked(obj):
            faults.append(f"'{obj.name}' is not baked. Bake it.")
        elif obj not in stale and not keying.bake_is_current(scene, obj):
            faults.append(_STALE.format(obj.name, "it is not of the current take"))
    return faults


def _unbaked_dependencies(shot: Shot, solved: Solved) -> list[str]:
    return [
        f"'{job.members[0].name}' depends on the keys of '{other.name}'. Bake both together."
        for job, _ in solved
        for other in job.bakes_read
        if stage_of(other) < stage_of(job.members[0])
        and not keying.bake_is_current(shot.scene, other)
    ]
