"""The steps that every verb shares: group the objects, read a setup, and store its take."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bpy.types import Object

from ...core.errors import PlausibleError, require
from ...core.model.digest import digest
from ...core.model.miss import CUT_SHORT, FAULT
from ...core.model.take import Take
from ...core.work import Work, portion
from ..host.props import settings_of
from ..host.session import session
from ..scene.goals import describe
from ..scene.shot import Shot
from ..settings.roles import DRIVEN_ROLES, ROLES, is_driven, solving_role
from ..storage import store
from ..storage.store import Digests, StoredTake
from .registry import driving_system, system_for
from .searching import search
from .system import System

MOST_FRAMES = 20_000


@dataclass(eq=False)
class Job:
    """One group of objects on its way to a take."""

    system: System[Any]
    members: list[Object]
    setup: Any
    digests: Digests
    stored: StoredTake | None  # the take that one of the members has now
    bakes_read: set[Object]  # objects whose keys the setup depends on
    reused: Take | None = None  # the stored take, once it has been found to do

    def indices_of(self, obj: Object) -> list[int]:
        return self._indices.get(obj, [])

    @cached_property
    def _indices(self) -> dict[Object, list[int]]:
        return store.indices_by_object(self.members)

    def preview(self, take: Take) -> None:
        """Shows a take in the viewport in place of the stored one."""
        session.previews |= {obj.session_uid: (take, self.indices_of(obj)) for obj in self.members}

    def solve(self, previous: Take | None, setup: Any = None) -> Work[Take]:
        """Searches near a take. An operator shows the best so far."""
        chunk = self.system.solver(setup or self.setup, previous)
        return search(chunk, self.preview if session.busy else None)

    def advised(self, take: Take) -> Work[Take]:
        """Returns the take, with a cure for its misses if one is found."""
        chunk = self.system.adviser(self.setup, take, self.previous) if take.misses else None
        if session.keep_best:
            misses = [e if e.goal == FAULT else replace(e, advice=CUT_SHORT) for e in take.misses]
            return replace(take, misses=tuple(misses))
        if chunk is None:
            return take
        if session.busy:
            self.preview(take)
        return (yield from search(chunk, self.preview if session.busy else None))

    @property
    def is_fresh(self) -> bool:
        stored = self.stored
        return bool(stored and stored.members == self.members and stored.digests == self.digests)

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
    free = [each for each in shot.objects if is_driven(each) and not shot.is_frozen(each)]
    for role in sorted(DRIVEN_ROLES, key=lambda each: ROLES[each].stage):
        if objects := [each for each in free if solving_role(each) == role]:
            system = system_for(role)
            yield from ((system, members) for members in system.groups(shot, objects))


def groups_of(shot: Shot, chosen: set[Object]) -> list[tuple[System[Any], list[Object]]]:
    return [(system, members) for system, members in groups(shot) if chosen.intersection(members)]


def read_job(
    shot: Shot, system: System[Any], members: list[Object], upgrade: bool = False
) -> Work[Job]:
    """With `upgrade`, a take from older rules counts as stale if the newest read anything more."""
    require(
        shot.last_frame - shot.first_frame < MOST_FRAMES,
        f"The shot of '{members[0].name}' has over {MOST_FRAMES:,} frames. Shorten the frame range.",
    )
    for obj in members:
        for item in settings_of(obj).goals:
            require(
                item.kind in driving_system(obj).goal_kinds,
                f"'{obj.name}' cannot have the goal {describe(item)} in its role. "
                "Change or remove the goal.",
            )
            require(
                not item.after_previous or driving_system(obj).takes_order,
                f"'{obj.name}' cannot have goals in order in its role. Turn After the One Above "
                f"off for {describe(item)}, and give each a frame.",
            )
    takes = store.stored_takes(shot.scene)
    stored = next((takes[each] for each in members if each in takes), None)
    if stored and stored.digests.rules < system.rules and not upgrade:
        with suppress(PlausibleError):  # it has changed into something that only new rules can read
            job = yield from _read_by(stored.digests.rules, shot, system, members, stored)
            if job.is_fresh:
                return job
    return (yield from _read_by(system.rules, shot, system, members, stored))


def _read_by(
    rules: int, shot: Shot, system: System[Any], members: list[Object], stored: StoredTake | None
) -> Work[Job]:
    shot.bakes_read, shot.rules = set(), rules
    setup = yield from shot.in_steps(lambda: system.read(shot, members))
    yield 1.0
    digests = Digests(
        digest(setup),
        digest([shot.stream(each) for each in members]),
        digest([shot.goals(each) for each in members]),
        rules,
    )
    yield 1.0
    return Job(system, members, setup, digests, stored, shot.bakes_read)


def job_of(shot: Shot, obj: Object, upgrade: bool = False) -> Work[Job]:
    """Reads the job of the group that an object is in."""
    require(is_driven(obj), f"'{obj.name}' is not driven by Plausible. Choose what it is first.")
    require(not shot.is_frozen(obj), f"'{obj.name}' is locked. Unlock it first.")
    system, members = next(each for each in groups(shot) if obj in each[1])
    return (yield from read_job(shot, system, members, upgrade))


def current_take(job: Job, searching: bool = False) -> Work[Take]:
    """Returns the stored take if it is fresh, unless `searching` might do better, or else solves."""
    take = job.stored.take if job.stored is not None and job.is_fresh else None
    if take is not None:
        job.reused = take
        if job.digests.rules < job.system.rules:
            take = yield from job.system.review(job.setup, take)
        was_cut_short = any(each.advice == CUT_SHORT for each in take.misses)
        if not (searching and (was_cut_short or job.system.could_search(take))):
            return take
    take = yield from portion(job.solve(job.previous), 0.0, 0.9)
    return (yield from portion(job.advised(take), 0.9, 1.0))


def commit(shot: Shot, solved: Solved) -> list[str]:
    """Stores the takes and the shot's drafts. Returns a sentence for each miss."""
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
    return [line for job, take in solved for line in describe_misses(job.members, take)]


def describe_misses(members: list[Any], take: Take, only: Object | None = None) -> list[str]:
    lines = []
    for miss in take.misses:
        obj = members[miss.member]
        if obj is not None and only in (None, obj):
            goals = settings_of(obj).goals
            is_goal = 0 <= miss.goal < len(goals)
            which = f" misses {describe(goals[miss.goal])}: it" if is_goal else ""
            lines.append(f"'{obj.name}'{which} {miss.problem}. {miss.advice}.")
    return lines


def member_at(take: Take, members: list[int], second: float) -> int:
    """The last of one object's motions to have started by a moment, or else its first."""
    paths = take.with_paths(members)
    return max(each for each in paths if each == paths[0] or take.motions[each].start <= second)


def touching(members: list[Object], take: Take, chosen: set[Object]) -> set[Object]:
    """The chosen objects of a take, and all that are in an island with one of them."""
    firsts = {take.island_of(index)[0] for index, obj in enumerate(members) if obj in chosen}
    return {members[other] for index in firsts for other in take.island_of(index)}


def driven_among(objects: Iterable[Object]) -> set[Object]:
    chosen = {each for each in objects if is_driven(each)}
    require(chosen, "Nothing here is driven by Plausible. Select an object and choose what it is.")
    return chosen
