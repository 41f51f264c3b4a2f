"""Builds a take from one world of some rollouts."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ..geometry.waters import depths_in
from ..goals.kinds import GoalKind
from ..maths import rotations
from ..maths.vectors import Ints, norm, vector
from ..model.miss import FAULT, Miss, Shortfall
from ..model.motion import Motion
from ..model.plausibility import plausibility_of
from ..model.records import MemberRecord
from ..model.take import Take
from ..model.variations import Variations, Worlds
from ..work import Work
from .aiming.skims import skipping_advice
from .aiming.starts import aimed_starts, is_aim_of
from .aiming.summary import is_at_hardest, throw_record, waiting_notes
from .goals.contacts import is_splash
from .goals.facing import starting_turns
from .goals.objective import HANDOVER, Objective
from .goals.region import passing_notes
from .immersion.drifting import drifting_advice
from .immersion.shores import shore_notes
from .immersion.summary import immersion_records, water_notes
from .immersion.supports import support_misses, support_notes
from .leaving import departures, leaving_notes
from .ragdoll.summary import ragdoll_advice, ragdoll_notes, segment_record
from .recorder import Impacts
from .records import BodiesRecord, BodyRecord
from .retiming import frame_warp, handed_back
from .rollouts import Rollouts
from .setup import Body, BodySetup
from .speed import speed_misses, speed_notes

WIDEN = "Raise Variability, Max Tilt or Velocity Spread, or move the mark"
NO_THROW = "No throw was found. Ease the goal, clear the way, or raise the Limits of the Throw"
BEYOND = "That is beyond the hardest throw"
NOT_THROWN = "Or, since it has no velocity, set its Aim to Find the Throw"
MID_AIR = "Nothing is there to rest on. Put the mark on a collider"
ONLY_VISUAL = (
    "Only visually plausible: it does what real physics would not, where that is hard to see."
)


def build_take(
    run: Rollouts, world: int, objective: Objective, advice: Mapping[int, str] | None = None
) -> Work[Take]:
    """`advice` replaces the usual cure for some of the objective's goals, by index."""
    setup, uses, islands = run.setup, run.uses_in(world), run.islands(world)
    variations = Variations(uses.addresses, uses.values)
    details, motions = BodiesRecord(uses.times).details(), []
    throws = {index: throw_record(run, world, index) for index in setup.aimed}
    accidents = variations.world()
    pivots = setup.column("pivot") * (setup.figures > 0)[:, None]
    bones = run.about(-pivots)  # a ragdoll's take is of its bones, and not of its centres of mass
    for index, body in enumerate(setup.bodies):
        impacts = run.history(world, index)[1]
        details |= _own_record(body, impacts, accidents).details(index)
        details |= MemberRecord(
            island=islands[index : index + 1],
            partners=setup.partner_objects[impacts.partners],
            handed_back=None if body.handover is None else np.array([body.handover.start]),
            is_limb=1 if body.segment and body.segment.figure != body.identity else None,
        ).details(index)
        motions.append(bones.motion(world, index))
        if body.segment is not None:
            details |= segment_record(setup, index).details(index)
            held = body.segment.animation.sample(motions[-1].start).orientations
            motions[-1] = replace(motions[-1], orientation=held)
        if (throw := throws.get(index)) is not None:
            details |= throw.details(index)
            held = aimed_starts(setup, index, accidents).orientations[0]
            motions[-1] = replace(motions[-1], orientation=held)
        yield 1.0
    if setup.frames is not None:
        motions = yield from _on_frames(run, world, objective, motions, islands)
    notes = [
        f"'{body.name}' is concave, but collides as its hull, the wrapping drawn round it. "
        "To use its hollows, set its Shape and Scene > Engine to Automatic. That needs the full zip."
        for index, body in enumerate(setup.bodies)
        if body.shape.stand_in_edges is not None and not (body.engine and body.parts)
        if not setup.waters or _collides(run, world, index)  # water meets its true shape
    ]
    for index in (
        each for each, throw in throws.items() if throw and (throw.delay or throw.shift.any())
    ):
        start = aimed_starts(setup, index, accidents)
        notes += waiting_notes(setup, index, start.times[0], start.places[0])
    left = departures(run, world, motions)
    for index, time in left.items():
        details |= MemberRecord(departure=time).details(index)
    notes += leaving_notes(setup, left)
    notes += ragdoll_notes(setup, motions)
    immersions = immersion_records(run, world)
    for index, record in enumerate(immersions):
        details |= record.details(index)
    notes += water_notes(run, world, immersions) + support_notes(run, world)
    notes += shore_notes(run, world)
    notes += passing_notes(run, world, objective.goals)
    notes += [each.sentence for each in setup.omissions] + speed_notes(setup)
    if (np.concatenate(run.recorder.unphysical) // len(setup.bodies) == world).any():
        notes.append(ONLY_VISUAL)
    return Take(
        motions=tuple(_finished(run, world, *each) for each in enumerate(motions)),
        variations=variations,
        plausibility=plausibility_of(variations),
        misses=tuple(_misses(run, world, objective, advice or {})),
        notes=tuple(notes),
        pivots=tuple(map(vector, setup.column("pivot") - pivots)),
        details=details,
    )


def _collides(run: Rollouts, world: int, index: int) -> bool:
    pieces, impacts = run.history(world, index)
    return bool(len(impacts) or pieces.support_triangles.max() >= 0)


def _own_record(body: Body, impacts: Impacts, accidents: Worlds) -> BodyRecord:
    return BodyRecord(
        body.inner_radius,
        impacts.cones,
        norm(accidents.given(impacts.addresses)[0]),
        None if body.engine and body.parts else body.shape.stand_in_edges,
        body.engine.name if body.engine else None,
        body.engine.settings if body.engine else None,
        body.size,
        1 if body.shape.is_sphere else None,
    )


def _finished(run: Rollouts, world: int, index: int, motion: Motion) -> Motion:
    """Returns the motion from the starting pose that suits its goals, and with its hand-back."""
    body = run.setup.bodies[index]
    if body.free_pose:
        turn = rotations.from_matrix(starting_turns(run, index)[world])
        motion = replace(motion, orientation=rotations.multiply(motion.orientation, turn))
    return motion if body.handover is None else handed_back(motion, body.handover)


def _misses(
    run: Rollouts, world: int, objective: Objective, advice: Mapping[int, str]
) -> Iterator[Miss]:
    if run.cut_short[world]:
        setup = run.setup
        left = setup.ends - [run.motion(world, each).end for each in range(len(setup.bodies))]
        wording = "has too many impacts to follow, and stops {seconds:.2f} s early"
        shortfall = Shortfall(wording, seconds=float(left.max()))
        yield Miss(int(left.argmax()), FAULT, shortfall, "Lower Bounce, or give it more room")
    yield from speed_misses(run, world)
    yield from support_misses(run, world)
    for index, measure in enumerate(objective.measure(run)):
        if measure.misses[world] > 0:
            owner, goal = objective.goals[index]
            assert goal.number is not None
            shortfall, usual = measure.shortfall(world), _advice(run, world, owner)
            if goal.number == HANDOVER:
                wording = "is {distance} from where your animation takes it back"
                shortfall = replace(shortfall, wording=wording)
                usual = "Move your animation to the end of the path, or raise Variability"
            body = run.setup.bodies[owner]
            if goal.kind == GoalKind.BOUNCES and (cure := skipping_advice(run, world, owner)):
                usual = cure
            elif run.setup.waters and (
                drift := drifting_advice(run.setup, owner, run.motion(world, owner), goal)
            ):
                usual = drift
            elif is_splash(run.setup, goal) and shortfall.seconds and not body.aim:
                usual = "That is when it splashes. Change its release frame, or where it starts"
            elif body.segment is not None:
                usual = ragdoll_advice(run, world, owner)
            elif not (run.setup.aimed or any(body.velocity) or _awaits_a_blow(run.setup, owner)):
                usual = f"{usual}. {NOT_THROWN}"
            yield Miss(owner, goal.number, shortfall, advice.get(index, usual))


def _awaits_a_blow(setup: BodySetup, body: int) -> bool:
    """Whether another body might be meant to move it."""
    return bool((setup.meets[body] & setup.column("velocity").any(axis=1)).any())


def _on_frames(
    run: Rollouts, world: int, objective: Objective, motions: list[Motion], islands: Ints
) -> Work[list[Motion]]:
    """Bodies that touch are retimed together. Goals and moving colliders keep their times."""
    setup, retimed = run.setup, list(motions)
    assert setup.frames is not None
    moving = np.append(setup.scenery.moving[setup.scenery.collider_of], False)
    for label in np.unique(islands):
        members = np.flatnonzero(islands == label)
        ids = world * len(motions) + members
        impacts = run.impacts.where(np.isin(run.impacts.ids, ids))
        riding = np.isin(run.pieces.ids, ids) & moving[run.pieces.support_triangles]
        pinned = [
            *(time for each in members for time in (motions[each].start, motions[each].end)),
            *(g.time for body, g in objective.goals if body in members and g.time is not None),
            *impacts.times[moving[impacts.triangles]],
            *run.pieces.times[riding],
        ]
        warp = frame_warp(impacts.times, impacts.speeds, pinned, setup.frames)
        for each in members:
            retimed[each] = motions[each].retimed(*warp)
            yield 1.0
    return retimed


def _aiming_advice(run: Rollouts, world: int, index: int) -> str:
    """The throw is the body's own or, if it has none, any other that was found."""
    setup, body, variations = run.setup, run.setup.bodies[index], run.variations(world)
    found = [each for each in setup.aimed if is_aim_of(setup, each, variations).any()]
    for thrower in [index] if body.aim else [] if any(body.velocity) else found:
        own = setup.bodies[thrower]
        if own.aim and (not own.aim.speed or is_at_hardest(setup, thrower, variations)):
            whose = "" if thrower == index else f" of '{own.name}'"
            return (
                f"{BEYOND}{whose}, {own.aim.speed:.3g} m/s. Raise Hardest, or move the mark nearer"
            )
        if not own.kept and not _needs_more_time(run, world, index):
            return NO_THROW
    return ""


def _needs_more_time(run: Rollouts, world: int, index: int) -> bool:
    """Whether a body still moves at the end, though its goals are about how it settles."""
    settles = any(
        e.kind.traits.stops or e.kind in (GoalKind.FACE_UP, GoalKind.HEADING, GoalKind.INSIDE)
        for e in run.setup.bodies[index].goals
    )
    return settles and bool(np.isinf(run.rest_times[world, index]))


def _ends_adrift(run: Rollouts, world: int, body: int) -> bool:
    depth, _ = depths_in(run.setup.waters, run.positions[world, body])
    return bool(abs(depth) < run.setup.bodies[body].radius)


def _advice(run: Rollouts, world: int, body: int) -> str:
    setup, own = run.setup, world * len(run.setup.bodies) + body
    if advice := _aiming_advice(run, world, body):
        return advice
    if _ends_adrift(run, world, body) and _needs_more_time(run, world, body):
        return "It is still adrift. Lengthen the shot, calm the water and the wind, or use Pass Through"
    supported = run.pieces.support_triangles[run.pieces.ids == own].max() >= 0
    if not (supported or (run.impacts.ids == own).any()):
        if not (setup.bodies[body].velocity_spread and setup.variability):
            return "It meets no collider: put one in its way, or give it a Velocity Spread"
        return "Raise Velocity Spread, change the Velocity, or put a collider in its way"
    if _needs_more_time(run, world, body):
        return "Keep it on the set, lengthen the shot, or lower Bounce and raise Rolling Friction"
    if not setup.variability:
        return "Raise Variability above 0"
    if not len(run.uses_in(world)):
        return "Nothing can vary: raise Max Tilt or Velocity Spread"
    if len(setup.kept):
        return "Press Free under Takes, or raise Variability"
    return WIDEN
