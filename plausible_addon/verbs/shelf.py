"""Other takes of the same objects, to compare and choose among."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import require
from ...core.maths.vectors import norm
from ...core.model.digest import digest
from ...core.model.take import Take
from ...core.work import Work, at, portion
from ..host.props import settings_of
from ..scene.shot import Shot
from ..storage import store
from ..storage.store import Digests, shelved
from .jobs import (
    Job,
    Solved,
    commit,
    current_take,
    describe_misses,
    driven_among,
    groups,
    job_of,
    read_job,
)
from .registry import system_for

_SHOWN = 5  # more ghosts than this are a tangle
_TRIES = 6  # seeds for each take that is wanted
_DIFFERENT = 0.05  # share of its extent by which a path must part from another to be worth offering


@dataclass(frozen=True, eq=False)
class Offer:
    name: str
    take: Take
    digests: Digests
    drafts: list[str]  # JSON for each member: the settings that give this take

    @staticmethod
    def of(name: str, take: Take, shot: Shot, job: Job) -> "Offer":
        """With the shot's drafts, from which the job was read."""
        return Offer(name, take, job.digests, [_drafts(shot, each) for each in job.members])


def offer(scene: Scene, objects: Iterable[Object], count: int) -> Work[list[str]]:
    """Solve, and shelve up to `count` really different takes, best first."""
    shot, chosen = Shot(scene), driven_among(objects)
    wanted = [each for each in groups(shot) if chosen.intersection(each[1])]
    solved: Solved = []
    found: list[list[Offer]] = []
    for index, (system, members) in enumerate(wanted):
        start, end = index / len(wanted), (index + 1) / len(wanted)
        job = yield from at(read_job(shot, system, members), start)
        take = yield from at(current_take(job), start)
        found.append((yield from portion(_try_seeds(shot, job, take, chosen, count), start, end)))
        solved.append((job, take))
    commit(shot, solved)
    warnings = [line for job, take in solved for line in describe_misses(job.members, take)]
    for (job, _), offers in zip(solved, found, strict=True):
        restock(scene, job.members, offers)
        if len(offers) < count:
            warnings.append(
                f"Only {len(offers)} of the takes of '{job.members[0].name}' really differ."
            )
    return warnings


def restock(scene: Scene, members: list[Object], offers: list[Offer]) -> None:
    """In place of the last offer, but for those that are kept."""
    for index, old in reversed(shelved(scene, members[0]).items()):
        if not old.record.kept:
            settings_of(scene).shelf.remove(index)
    for rank, each in enumerate(offers):
        _shelve(scene, members, each).shown = rank < _SHOWN


def _try_seeds(
    shot: Shot, job: Job, first: Take, chosen: set[Object], count: int
) -> Work[list[Offer]]:
    own = [index for index, each in enumerate(job.members) if each in chosen]
    found = [] if first.misses else [Offer.of("", first, shot, job)]
    for step in range(1, _TRIES * count if found else 2):
        if len(found) == count:
            break
        shot.reseed(chosen.intersection(job.members), step)
        other = yield from at(read_job(shot, job.system, job.members), len(found) / count)
        work = job.system.solve(other.setup, first if len(own) < len(job.members) else None)
        take = yield from at(work, len(found) / count)
        if not take.misses and all(_differ(take, each.take, own) for each in found):
            found.append(Offer.of("", take, shot, other))
    shot.drafts.clear()
    found.sort(key=lambda each: -each.take.plausibility.score)
    return [
        replace(each, name=f"Take {rank}  {each.take.plausibility.score:.0%}")
        for rank, each in enumerate(found, 1)
    ]


def _differ(a: Take, b: Take, members: list[int]) -> bool:
    if not any(a.motions[each].moves for each in members):  # as a pond's does not
        return digest(a.details) != digest(b.details)
    for member in members:
        times = a.motions[member].outline()
        first, second = (each.motions[member].positions_at(times) for each in (a, b))
        if norm(first - second).max() > _DIFFERENT * np.ptp(first, axis=0).max():
            return True
    return False


def keep(scene: Scene, obj: Object) -> None:
    """Shelve an object's current take for good."""
    stored = store.stored_take(scene, obj)
    require(stored, f"'{obj.name}' has no take to keep. Press Solve first.")
    assert stored is not None
    others = [each.record for each in shelved(scene, obj).values()]
    record = next((each for each in others if each.checksum == stored.checksum), None)
    if record is None:
        name, members = (
            f"Kept {1 + sum(each.kept for each in others)}",
            [each or obj for each in stored.members],
        )
        drafts = [_drafts(Shot(scene, replay=False), each) for each in members]
        record = _shelve(scene, members, Offer(name, stored.take, stored.digests, drafts))
    record.kept = True


def pick(scene: Scene, obj: Object, index: int) -> Work[list[str]]:
    """Make a shelved take the current one. If the scene has changed since, it is solved again."""
    choices = list(shelved(scene, obj).values())
    require(
        index < len(choices), f"'{obj.name}' has no take {index} on its shelf. Press Solve Several."
    )
    choice, record = choices[index], choices[index].record
    offered = Offer(record.name, choice.take, choice.digests, [e.drafts for e in record.members])
    return (yield from adopt(Shot(scene), obj, offered, choice.members))


def adopt(
    shot: Shot, obj: Object, offered: Offer, members: Sequence[Object | None]
) -> Work[list[str]]:
    """Make an offer to some members the take of one of them, with the settings that give it."""
    company = (yield from job_of(shot, obj)).members
    for member, drafts in zip(members, offered.drafts, strict=True):
        if member is not None and member in company:
            shot.drafts |= {(member, path): value for path, value in json.loads(drafts).items()}
    job, take = (yield from job_of(shot, obj)), offered.take
    if (job.members, job.digests) != (members, offered.digests):
        take = yield from job.system.solve(job.setup, take)
    commit(shot, [(job, take)])
    return describe_misses(job.members, take)


def _drafts(shot: Shot, obj: Object) -> str:
    paths = system_for(settings_of(obj).role).take_settings
    return json.dumps({path: shot.setting(obj, path) for path in paths}, default=list)


def _shelve(scene: Scene, members: list[Object], offered: Offer) -> Any:
    record = settings_of(scene).shelf.add()
    store.fill(record, members, offered.take, offered.digests)
    record.name = offered.name
    for member, drafts in zip(record.members, offered.drafts, strict=True):
        member.drafts = drafts
    return record
