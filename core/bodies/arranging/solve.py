"""Chooses a toss for each piece of a layout, so that none meets another on the way.

All start with the flat drop, which needs no more room than the layout itself. Then each in turn
takes the liveliest toss for which the others leave room.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.parts import prepare
from ...maths.vectors import Array, Floats, floats, norm
from ...model.miss import FAULT, NEEDED, Miss, Shortfall
from ...model.motion import Motion
from ...model.plausibility import plausibility_of
from ...model.records import MemberRecord
from ...model.take import Take
from ...model.variations import Variations
from ...search.workers import IN_PLACE, Workers
from ...work import Work, at, portion
from ..audit import audited
from ..recorder import UsedVariations
from ..records import BodiesRecord, BodyRecord
from ..setup import BodySetup
from .arena import Arena
from .layout import Layout, check_stages, checked_footings
from .timetable import Timetable
from .tosses import Toss, find_tosses, strays_of
from .traffic import Traffic

_ATTEMPTS = 5  # for a piece that still has no toss from its source
_CRAMPED = 0.2  # of the liveliness that was asked for
_IN_THE_WAY = "Move what is in its way, lower Fall Height, or let it come from somewhere else"


def solve_arranged(setup: BodySetup, workers: Workers = IN_PLACE) -> Work[Take]:
    """Returns the audited take of bodies that each have an `arrival`."""
    yield from prepare(setup.colliders)
    layout = yield from at(Layout.of(setup), 0.0)
    footings = yield from portion(checked_footings(layout), 0.0, 0.05)
    arenas = [Arena.of(layout, *each) for each in enumerate(footings)]
    offers = yield from portion(_offers(arenas, layout.order, 0, workers), 0.05, 0.7)
    timetable = Timetable(layout, footings, offers)
    yield from at(check_stages(layout, footings, timetable.stops), 0.7)
    chosen = [offers[each][-1] for each in range(len(arenas))]
    motions = [timetable.placed(*each) for each in enumerate(chosen)]
    traffic = Traffic(layout, motions, timetable.start, timetable.latest)
    liveliest = np.zeros(len(arenas))  # of the tosses that were found, room or not
    for attempt in range(1, 1 + _ATTEMPTS):
        for done, (index, tosses) in enumerate(offers.items()):
            liveliest[index] = max([liveliest[index], *(each.level for each in tosses)])
            for toss in timetable.suitable(index, [e for e in tosses if e is not chosen[index]]):
                motion, share = timetable.placed(index, toss), 0.7 + 0.2 * done / len(offers)
                if not _starts_well(arenas[index], motion):
                    continue
                if (yield from at(traffic.try_out(index, motion), share)):
                    chosen[index] = toss
                    break
                yield share
        astray = [e for e in offers if not _starts_well(arenas[e], traffic.motions[e])]
        astray = [e for e in astray if timetable.has_time_for(e, [chosen[e], *offers[e]])]
        if not astray or attempt == _ATTEMPTS or workers.is_stopping:
            break
        offers = yield from at(_offers(arenas, astray, attempt, workers), 0.9)
    take = yield from at(_take(layout, arenas, chosen, traffic, timetable), 0.95)
    notes = [
        *(each.sentence for each in setup.omissions),
        *_liveliness_notes(layout, arenas, floats([each.level for each in chosen]), liveliest),
        *_timing_notes(layout, traffic.motions, timetable),
    ]
    return replace(take, notes=(*notes, *take.notes))


def _offers(
    arenas: list[Arena], indices: list[int], attempt: int, workers: Workers
) -> Work[dict[int, list[Toss]]]:
    offers: dict[int, list[Toss]] = {}
    with closing(
        workers.in_order(partial(find_tosses, arenas[e], attempt) for e in indices)
    ) as works:
        for index, work in zip(indices, works, strict=True):
            offers[index] = yield from at(work, len(offers) / len(indices))
    return offers


def _starts_well(arena: Arena, motion: Motion) -> bool:
    """Whether it starts where it may, and within the limits of any aim."""
    body = arena.piece.body
    is_allowed = body.aim is None or (
        norm(motion.velocities[0]) <= body.aim.speed
        and norm(motion.spins[0]) <= body.aim.spin
        and -1e-6 <= motion.start - body.release <= max(body.aim.delays, default=0.0) + 1e-6
    )
    return bool(is_allowed and not strays_of(arena, motion.positions[0], floats(motion.start)) > 0)


def _take(
    layout: Layout, arenas: list[Arena], chosen: list[Toss], traffic: Traffic, timetable: Timetable
) -> Work[Take]:
    setup, details, uses = layout.setup, dict[str, Array](), []
    for index, (arena, toss) in enumerate(zip(arenas, chosen, strict=True)):
        release, impacts = traffic.motions[index].start, toss.impacts
        uses.append(replace(toss.uses, times=toss.uses.times + release))
        accidents = Variations(toss.uses.addresses, toss.uses.values).world()
        budgets = norm(accidents.given(impacts.addresses)[0])
        partners = np.array(arena.setup.addresses.identities)[impacts.partners]
        details |= BodyRecord(arena.body.inner_radius, impacts.cones, budgets).details(index)
        details |= MemberRecord(partners=partners).details(index)
        unseen = int(arena.piece.arrival.unseen)
        details |= replace(toss.record, release=release, unseen=unseen).details(index)
    used = UsedVariations.join(uses)
    variations = Variations(used.addresses, used.values)
    take = Take(
        motions=tuple(each.held(timetable.start, setup.end) for each in traffic.motions),
        variations=variations,
        plausibility=plausibility_of(variations[norm(used.values) > 0]),
        misses=tuple(_misses(arenas, chosen, traffic.motions)),
        pivots=tuple(each.pivot for each in setup.bodies),
        details=details | BodiesRecord(used.times).details(),
    )
    subjects = [
        piece.subject(traffic.waiting(index, traffic.motions[index]))
        for index, piece in enumerate(layout.pieces)
    ]
    checked, _ = yield from audited(setup, take, subjects)
    misses = [replace(e, advice=_IN_THE_WAY) if e.goal == FAULT else e for e in checked.misses]
    return replace(checked, motions=take.motions, misses=tuple(misses))


def _misses(arenas: list[Arena], chosen: list[Toss], motions: list[Motion]) -> Iterator[Miss]:
    for index, (arena, toss, motion) in enumerate(zip(arenas, chosen, motions, strict=True)):
        if not toss.is_exact:
            wording = "stops {distance} and {angle} from where it was laid"
            wording = wording if toss.rests else "never comes to rest"
            advice = "Lower Fall Height or Bounce, or lay it on something flat"
            yield Miss(index, NEEDED, Shortfall(wording, toss.distance, angle=toss.angle), advice)
        elif not _starts_well(arena, motion):
            wording = "cannot be thrown into its place"
            advice = "Give it more room or more time, widen where it comes from, or choose Above"
            if arena.piece.arrival.source is None:
                wording, advice = "starts in the camera's view", "Raise Fall Height"
            yield Miss(index, NEEDED, Shortfall(wording), advice)


def _named(layout: Layout, mask: ArrayLike) -> str:
    names = [layout.pieces[each].name for each in np.flatnonzero(mask)]
    others = f" and {len(names) - 1} more" * (len(names) > 1)
    return f"'{names[0]}'{others}" if names else ""


def _liveliness_notes(
    layout: Layout, arenas: list[Arena], levels: Floats, liveliest: Floats
) -> Iterator[str]:
    least = _CRAMPED * floats([e.piece.arrival.liveliness * e.has_room_to_tumble for e in arenas])
    if names := _named(layout, liveliest < least):
        yield (
            f"{names} must come down nearly flat, since no tumble was found that ends that way up. "
            "Press New Take, or lower Bounce."
        )
    if names := _named(layout, (levels < least) & (liveliest >= least)):
        yield (
            f"{names} had no room or no time to tumble. Leave wider gaps, or let the landings be "
            "later and further apart."
        )


def _timing_notes(layout: Layout, motions: list[Motion], timetable: Timetable) -> Iterator[str]:
    if names := _named(layout, [each.start < timetable.start - 1e-6 for each in motions]):
        yield f"{names} must be on the way before the first frame. Land later, or lower Fall Height."
    if names := _named(layout, timetable.hurried):
        yield f"{names} had to land early, to be down before what lies on top."
