"""Goals on what a body hits: things not to touch, and how many bounces."""

from dataclasses import replace

import numpy as np

from ...errors import require
from ...geometry.waters import depths_in
from ...goals.goal import Goal
from ...goals.kinds import GoalKind
from ...goals.measures import Measure
from ...maths.vectors import Floats, Ints, floats
from ...model.miss import Shortfall
from ...model.motion import SEEN_BOUNCE
from ..immersion.wetting import Wetting
from ..rollouts import Rollouts
from ..setup import BodySetup
from .paths import RolloutMeasure

WRONG = 0.08  # metres that one wrong touch or one bounce too many weighs


def never_touch(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    partners = partners_of(setup, index, goal)

    def measure(run: Rollouts) -> Measure:
        touches = np.bincount(contacts_with(run, index, partners)[0], minlength=len(run))
        wrong = WRONG * np.minimum(touches, 3)
        return Measure(wrong[:, None], wrong, lambda world: Shortfall("touches it"))

    return measure


def bounces(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    """A skip is a bounce, and a knock under water is not. If it names water, only skips count."""
    last = partners_of(setup, index, goal) if goal.collider else None
    ponds = [] if last is None else _waters_among(setup, last)

    def measure(run: Rollouts) -> Measure:
        limits = np.full(len(run), setup.shot_end if goal.time is None else goal.time + goal.slack)
        if last is not None and not ponds:
            np.minimum.at(limits, *contacts_with(run, index, last)[:2])
        impacts, worlds = run.impacts_of(index)
        seen = (impacts.speeds >= SEEN_BOUNCE) & (impacts.times < limits[worlds])
        if setup.waters:
            seen &= (depths_in(setup.waters, impacts.points)[0] < setup.bodies[index].radius) & (
                not ponds
            )
        counts = np.bincount(worlds[seen], minlength=len(run))
        if setup.waters:
            skips = Wetting.of(run, index).skips()
            counted = (skips.times < limits[skips.worlds]) & (
                np.isin(skips.waters, ponds) | (not ponds)
            )
            counts += np.bincount(skips.worlds[counted], minlength=len(run))
        wrong = WRONG * floats(counts - goal.count)
        wording = f"has a {'skip' if ponds else 'bounce'} count of {{amount}}, not {{wanted}}"
        phrase = Shortfall(wording, wanted=goal.count)
        return Measure(wrong[:, None], np.abs(wrong), lambda at: replace(phrase, amount=counts[at]))

    return measure


def partners_of(setup: BodySetup, index: int, goal: Goal) -> Ints:
    """Returns the numbers of a goal's partner: several, for an object that is thrown again."""
    found = np.flatnonzero(setup.partner_objects == goal.collider)
    require(
        len(found),
        f"'{setup.bodies[index].name}' cannot hit the object of its goal {goal.label}. "
        "Turn that object's Collides on.",
    )
    return found


def contacts_with(run: Rollouts, index: int, partners: Ints) -> tuple[Ints, Floats, Floats]:
    """Returns the world, start and end of every impact on some partners, and stretch on them."""
    impacts, worlds = run.impacts_of(index)
    hit = np.isin(impacts.partners, partners)
    pieces, their_worlds = run.pieces_of(index)
    supports = np.append(run.setup.scenery.collider_of, -1)[pieces.support_triangles]
    borne = np.isin(supports, partners)
    starts = np.append(impacts.times[hit], pieces.times[borne])
    ends = np.append(impacts.times[hit], (pieces.times + pieces.durations)[borne])
    worlds = np.concatenate([worlds[hit], their_worlds[borne]])
    if ponds := _waters_among(run.setup, partners):
        wet = (wetting := Wetting.of(run, index)).where(np.isin(wetting.waters, ponds))
        return (
            np.append(worlds, wet.worlds),
            np.append(starts, wet.times),
            np.append(ends, wet.ends),
        )
    return worlds, starts, ends


def is_splash(setup: BodySetup, goal: Goal) -> bool:
    """Whether it is a Touch of water on a frame. Being wet already does not meet that."""
    is_water = any(each.identity == goal.collider for each in setup.waters)
    return goal.kind == GoalKind.TOUCH and goal.time is not None and is_water


def entries_into(run: Rollouts, index: int, partners: Ints) -> tuple[Ints, Floats, Floats]:
    """As `contacts_with` some water, but only the moments at which a body comes into it."""
    entries = Wetting.of(run, index).entries()
    entries = entries.where(np.isin(entries.waters, _waters_among(run.setup, partners)))
    return entries.worlds, entries.times, entries.times


def _waters_among(setup: BodySetup, partners: Ints) -> list[int]:
    identities = setup.partner_objects[partners]
    return [index for index, each in enumerate(setup.waters) if each.identity in identities]
