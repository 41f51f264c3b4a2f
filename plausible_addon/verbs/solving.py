"""New Take and Solve."""

from collections.abc import Iterable
from functools import partial

from bpy.types import Object, Scene

from ...core.work import Work, at, portion
from ..scene.shot import Shot
from ..settings.roles import stage_of
from ..storage import store
from . import keying
from .jobs import Solved, commit, current_take, describe_misses, driven_among, groups, read_job
from .registry import system_of


def new_take(scene: Scene, objects: Iterable[Object]) -> Work[list[str]]:
    """Returns warnings, as the other verbs do."""
    shot, chosen = Shot(scene), driven_among(objects)
    shot.reseed(chosen)
    return (yield from settle(shot, chosen))


def solve(scene: Scene, objects: Iterable[Object]) -> Work[list[str]]:
    return (yield from settle(Shot(scene), driven_among(objects)))


def settle(shot: Shot, chosen: set[Object]) -> Work[list[str]]:
    """Solve with the shot's drafts, and then store both."""
    solved, _ = yield from solve_jobs(shot, chosen)
    warnings = yield from warnings_for(shot, solved)
    commit(shot, solved)
    return warnings


def solve_jobs(
    shot: Shot, chosen: set[Object], for_bake: bool = False
) -> Work[tuple[Solved, set[Object]]]:
    """For a bake, whatever rides on keys that are about to change waits, and so do later stages."""
    wanted = [(system, members) for system, members in groups(shot) if chosen.intersection(members)]
    solved: Solved = []
    changing, waiting = set[Object](), set[Object]()
    for index, (system, members) in enumerate(wanted):
        start, read, end = ((index + share) / len(wanted) for share in (0.0, 0.2, 1.0))
        yield start
        job = yield from portion(read_job(shot, system, members), start, read)
        stage = stage_of(members[0])
        if any(stage_of(each) < stage for each in waiting | (changing & job.bakes_read)):
            waiting |= chosen.intersection(members)
            continue
        if for_bake:
            changing |= {
                o for o in members if not (job.is_fresh and keying.bake_is_current(shot.scene, o))
            }
        take = yield from portion(current_take(job, searching=not for_bake), read, end)
        solved.append((job, take))
        shot.solved |= {obj: (take, member) for member, obj in reversed(list(enumerate(members)))}
    return solved, waiting


def warnings_for(shot: Shot, solved: Solved) -> Work[list[str]]:
    lines = [line for job, take in solved for line in describe_misses(job.members, take)]
    notes = [note for _, take in solved for note in take.notes]
    conflicts = yield from at(locked_conflicts(shot), 1.0)
    return lines + notes + list(conflicts.values())


def locked_conflicts(shot: Shot) -> Work[dict[Object, str]]:
    """Locked takes that the set now cuts through."""
    found = {}
    for obj, stored in store.stored_takes(shot.scene).items():
        system = system_of(obj)
        if system is not None and shot.is_frozen(obj) and obj in shot.objects:
            yield 0.0
            cut = yield from shot.in_steps(
                partial(system.first_cut, shot, obj, stored.take, stored.member)
            )
            if cut is not None:
                frame = round(shot.clock.frame(cut[0]))
                found[obj] = (
                    f"The locked take of '{obj.name}' goes through '{cut[1]}' on frame {frame}. "
                    "Unlock it, or move that away."
                )
    return found
