"""Other takes of the same objects, to compare and choose among."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object, Scene

from ..core.errors import require
from ..core.take import Take
from ..core.vectors import norm
from ..core.work import Work, at, portion
from . import store, verbs
from .props import settings_of
from .scene.shot import Shot
from .store import Stored

_TRIES = 6  # seeds for each take that is wanted
_DIFFERENT = 0.05  # share of its extent by which a path must part from another to be worth offering


def shelved(scene: Scene, obj: Object) -> dict[int, Stored]:
    """By their places on the scene's shelf."""
    found = {}
    for index, record in enumerate(settings_of(scene).shelf):
        members = [each.object for each in record.members]
        if obj in members and record.role == settings_of(obj).role:
            found[index] = Stored(record, members.index(obj))
    return found


def offer(scene: Scene, objects: Iterable[Object], count: int) -> Work[list[str]]:
    """Solve, and shelve up to `count` really different takes, best first, in place of the last offer."""
    shot, chosen = Shot(scene), verbs.driven_among(objects)
    wanted = [each for each in verbs.groups(shot) if chosen.intersection(each[1])]
    solved: verbs.Solved = []
    offers: list[tuple[verbs.Job, list[_Offer]]] = []
    for index, (system, members) in enumerate(wanted):
        job = verbs.read_job(shot, system, members)
        take = yield from at(verbs.current_take(job), index / len(wanted))
        work = _find(shot, job, take, chosen, count)
        offers.append(
            (job, (yield from portion(work, index / len(wanted), (index + 1) / len(wanted))))
        )
        solved.append((job, take))
    verbs.commit(shot, solved)
    warnings = [line for job, take in solved for line in verbs.describe_misses(job.members, take)]
    for job, found in offers:
        for index, old in reversed(shelved(scene, job.members[0]).items()):
            if not old.record.kept:
                settings_of(scene).shelf.remove(index)
        for rank, (name, other, take, seeds) in enumerate(found, start=1):
            _shelve(scene, name or f"Take {rank}", other, take, seeds)
        if len(found) < count:
            warnings.append(f"Found {len(found)} different takes of '{job.members[0].name}'.")
    return warnings


_Offer = tuple[str, verbs.Job, Take, list[int]]  # with a name, and each member's seed


def _find(
    shot: Shot, job: verbs.Job, first: Take, chosen: set[Object], count: int
) -> Work[list[_Offer]]:
    def seeds() -> list[int]:
        return [shot.setting(each, "seed") for each in job.members]

    if (special := job.system.offers(job.setup, count)) is not None:
        return [(name, job, take, seeds()) for name, take in (yield from special)]
    own = [index for index, each in enumerate(job.members) if each in chosen]
    found: list[_Offer] = [] if first.misses else [("", job, first, seeds())]
    for step in range(1, _TRIES * count if found else 2):
        if len(found) == count:
            break
        shot.reseed(chosen.intersection(job.members), step)
        other = verbs.read_job(shot, job.system, job.members)
        work = job.system.solve(other.setup, first if len(own) < len(job.members) else None)
        take = yield from portion(work, len(found) / count, (len(found) + 1) / count)
        if not take.misses and all(_differ(take, each[2], own) for each in found):
            found.append(("", other, take, seeds()))
    shot.drafts.clear()
    return sorted(found, key=lambda each: -each[2].plausibility.score)


def _differ(a: Take, b: Take, members: list[int]) -> bool:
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
    name = f"Kept {1 + sum(each.kept for each in others)}"
    if record is None:
        members = [each or obj for each in stored.members]
        record = settings_of(scene).shelf.add()
        store.fill(record, members, stored.take, stored.digests)
        record.name = name
        for member in record.members:
            member.seed = settings_of(member.object).seed
    record.kept = True


def pick(scene: Scene, obj: Object, index: int) -> Work[list[str]]:
    """Make a shelved take the current one. If the scene has changed since, it is solved again."""
    shot, choice = Shot(scene), list(shelved(scene, obj).values())[index : index + 1]
    require(choice, f"'{obj.name}' has no take {index} on its shelf. Press Solve Several.")
    members = verbs.job_of(shot, obj).members
    for member in choice[0].record.members:
        if member.object in members:
            shot.drafts[member.object, "seed"] = member.seed
    job, take = verbs.job_of(shot, obj), choice[0].take
    if (job.members, job.digests) != (choice[0].members, choice[0].digests):
        take = yield from job.system.solve(job.setup, take)
    job.stored = None
    verbs.commit(shot, [(job, take)])
    return verbs.describe_misses(job.members, take)


def _shelve(scene: Scene, name: str, job: verbs.Job, take: Take, seeds: list[int]) -> None:
    record = settings_of(scene).shelf.add()
    store.fill(record, job.members, take, job.digests)
    record.name = name
    for member, seed in zip(record.members, seeds, strict=True):
        member.seed = seed
