"""New Take, Solve, Bake and Clear, for every role.

Each works everything out first and changes the scene last, so that one which fails or is
cancelled changes nothing.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from bpy.types import Object, Scene

from ..core.digest import digest
from ..core.errors import MissError, PlausibleError, require
from ..core.take import Take
from ..core.work import Work, at, finish, portion
from . import keying, store
from .baking import ledger
from .props import settings_of
from .roles import STAGES, is_driven, stage_of
from .scene.goals import describe
from .scene.shot import Shot
from .session import session
from .store import Digests, Stored
from .system import System
from .systems import system_for, system_of

MOST_FRAMES = 20_000


@dataclass(eq=False)
class Job:
    """One group of objects on its way to a take."""

    system: System[Any]
    members: list[Object]
    setup: Any
    digests: Digests
    stored: Stored | None
    bakes_read: set[Object]
    reused: Take | None = None  # the stored take, once it has been found to do

    def indices_of(self, obj: Object) -> list[int]:
        return [index for index, each in enumerate(self.members) if each == obj]

    @property
    def is_fresh(self) -> bool:
        stored = self.stored
        return (
            stored is not None and stored.members == self.members and stored.digests == self.digests
        )

    @property
    def previous(self) -> Take | None:
        """The take to stay near. A new seed starts afresh, unless others share the take."""
        stored = self.stored
        if stored is None or not stored.is_readable:
            return None
        alone = len({*self.members, *stored.members}) == 1
        return None if alone and stored.digests.seeds != self.digests.seeds else stored.take


Solved = list[tuple[Job, Take]]


def groups(shot: Shot) -> Iterator[tuple[System[Any], list[Object]]]:
    """Every group that is not locked, in the order of the stages."""
    for role in STAGES:
        objects = [
            each
            for each in shot.objects
            if settings_of(each).role == role and not shot.is_frozen(each)
        ]
        if objects:
            system = system_for(role)
            yield from ((system, members) for members in system.groups(shot, objects))


def read_job(shot: Shot, system: System[Any], members: list[Object]) -> Work[Job]:
    require(
        shot.last_frame - shot.first_frame < MOST_FRAMES,
        f"The shot of '{members[0].name}' has over {MOST_FRAMES:,} frames. Shorten the frame range.",
    )
    shot.bakes_read = set()
    for obj in members:
        for item in settings_of(obj).goals:
            require(
                item.kind in system.goal_kinds,
                f"'{obj.name}' cannot have the goal {describe(item)} in its role. "
                "Change or remove the goal.",
            )
    setup = yield from shot.in_steps(lambda: system.read(shot, members))
    yield 1.0
    digests = Digests(
        digest(setup),
        digest([shot.stream(each) for each in members]),
        digest([shot.goals(each) for each in members]),
    )
    yield 1.0
    stored = store.stored_takes(shot.scene)
    found = next((stored[each] for each in members if each in stored), None)
    return Job(system, members, setup, digests, found, shot.bakes_read)


def job_of(shot: Shot, obj: Object) -> Work[Job]:
    """Of the group that one object is in."""
    require(is_driven(obj), f"'{obj.name}' is not driven by Plausible. Choose what it is first.")
    require(not shot.is_frozen(obj), f"'{obj.name}' is locked. Unlock it first.")
    return (yield from read_job(shot, *next(each for each in groups(shot) if obj in each[1])))


def current_take(job: Job, searching: bool = False) -> Work[Take]:
    """The stored one if it is fresh, unless a search is asked for and might do better."""
    take = job.stored.take if job.stored is not None and job.is_fresh else None
    if take is not None and not (searching and job.system.could_search(take)):
        job.reused = take
        return take
    return (yield from job.system.solve(job.setup, job.previous))


def new_take(scene: Scene, objects: Iterable[Object]) -> Work[list[str]]:
    """Returns warnings, as the other verbs do."""
    shot, chosen = Shot(scene), driven_among(objects)
    shot.reseed(chosen)
    return (yield from settle(shot, chosen))


def solve(scene: Scene, objects: Iterable[Object]) -> Work[list[str]]:
    return (yield from settle(Shot(scene), driven_among(objects)))


def settle(shot: Shot, chosen: set[Object]) -> Work[list[str]]:
    """Solve with the shot's drafts, and then store both."""
    solved, _ = yield from _solve(shot, chosen)
    warnings = yield from _warnings(shot, solved)
    commit(shot, solved)
    return warnings


def bake(scene: Scene, objects: Iterable[Object], allow_miss: bool = False) -> Work[list[str]]:
    shot, chosen = Shot(scene), driven_among(objects)
    solved, waiting = yield from portion(_solve(shot, chosen, for_bake=True), 0.0, 0.7)
    pending = [(job.system, *keying.part_for(chosen, job.members, take)) for job, take in solved]
    misses = [line for _, members, take in pending for line in describe_misses(members, take)]
    if misses and not allow_miss:
        raise MissError(" ".join(misses))
    pending += keying.locked_but_unbaked(shot, chosen)
    undo = keying.undoing(scene, [job for job, _ in solved], pending) if waiting else None
    writes = yield from portion(keying.plan_keys(shot, pending), 0.7, 1.0)
    warnings = yield from _warnings(shot, solved)
    commit(shot, solved)
    keying.write_keys(scene, pending, writes)
    warnings += _unbaked_leaders(shot, solved)
    if undo is None:  # nothing waits for a second pass
        return warnings
    try:
        return warnings + (yield from bake(scene, waiting, allow_miss))
    except (PlausibleError, GeneratorExit):
        undo()
        raise


def clear(scene: Scene, objects: Iterable[Object]) -> int:
    """Returns how many bakes it removed."""
    return keying.clear_keys(scene, objects)


def check(scene: Scene) -> list[str]:
    """Why the scene is not ready for a render farm."""
    shot, faults, stale = Shot(scene), [], set[Object]()
    for system, members in groups(shot):
        try:
            job = finish(read_job(shot, system, members))
        except PlausibleError as error:
            faults.append(str(error))
            continue
        for obj in dict.fromkeys(members):
            if ledger.is_baked(obj) and not job.is_fresh:
                faults.append(
                    f"The bake of '{obj.name}' is stale: the scene has changed. Bake again."
                )
                stale.add(obj)
    for obj in filter(is_driven, shot.objects):
        if not ledger.is_baked(obj):
            faults.append(f"'{obj.name}' is not baked. Bake it.")
        elif obj not in stale and not keying.bake_is_current(scene, obj):
            faults.append(
                f"The bake of '{obj.name}' is stale: it is not of the current take. Bake again."
            )
    return faults


def commit(shot: Shot, solved: Solved) -> None:
    for obj in shot.objects:
        settings = settings_of(obj)
        if settings.identity != shot.identity(obj) and obj.library is None:
            settings.identity = shot.identity(obj)
    for (obj, path), value in shot.drafts.items():
        group, _, name = f"plausible.{path}".rpartition(".")
        setattr(obj.path_resolve(group), name, value)
    shot.drafts = {}
    for job, take in solved:
        if take is not job.reused:
            store.store(shot.scene, job.members, take, job.digests)
        for obj in job.members:
            session.stale.discard(obj.session_uid)
            session.problems.pop(obj.session_uid, None)
    store.prune(shot.scene)
    session.touch()


def describe_misses(members: list[Any], take: Take, only: Object | None = None) -> list[str]:
    lines = []
    for miss in take.misses:
        obj = members[miss.member]
        if obj is not None and only in (None, obj):
            goals = settings_of(obj).goals
            which = (
                f" misses {describe(goals[miss.goal])}: it" if 0 <= miss.goal < len(goals) else ""
            )
            lines.append(f"'{obj.name}'{which} {miss.problem}. {miss.advice}.")
    return lines


def driven_among(objects: Iterable[Object]) -> set[Object]:
    chosen = {each for each in objects if is_driven(each)}
    require(chosen, "Nothing here is driven by Plausible. Select an object and choose what it is.")
    return chosen


def _solve(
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


def _unbaked_leaders(shot: Shot, solved: Solved) -> list[str]:
    return [
        f"'{job.members[0].name}' depends on the keys of '{other.name}'. Bake both together."
        for job, _ in solved
        for other in job.bakes_read
        if stage_of(other) < stage_of(job.members[0])
        and not keying.bake_is_current(shot.scene, other)
    ]


def _warnings(shot: Shot, solved: Solved) -> Work[list[str]]:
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
