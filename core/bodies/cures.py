"""Tries changes of settings on a shot that misses, to name one that was seen to work."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from typing import Any

import numpy as np

from ..goals.kinds import GoalKind
from ..maths.vectors import floats, norm
from ..model.miss import FAULT, Miss
from ..model.take import Take
from ..model.variations import Variations
from ..search.workers import Workers
from ..work import Work, at, portion
from .aiming.search import find_throws, is_out_of_range
from .directing.heights import meet_heights, with_same_bounces
from .directing.releasing import meet_timings, with_same_releases
from .engine import EngineFactory
from .engine_choice import as_in_take
from .goals.contacts import is_splash
from .goals.objective import Objective
from .immersion.drifting import DRIFTS, MARK_HEIGHT
from .immersion.hopeless import RULED_OUT
from .islands import moves_only_when_hit
from .ragdoll.goals import RIDING
from .records import CureRecord
from .setup import Body, BodySetup
from .simulate import simulation
from .steering import Steering
from .takes import BEYOND, MID_AIR, WIDEN

_MOST_BODIES = 20  # with more, the trials would take minutes
_MOST_TILT = 24.0  # degrees; more looks like gravel
_WIDEST_WINDOW = 100  # frames; the setting goes no further
_BOUNCE_SPREADS = (0.1, 0.3)
_LONGER = 8.0  # seconds that are tried, at the least; the cure names only those that it needs
# m/s of gust, and of spread, for each m/s of drift that is lacking; and the most that is tried
_GUST_TO_DRIFT, _WILDEST_GUST = 15.0, 4.0
_PUSH_TO_DRIFT, _HARDEST_PUSH = 8.0, 2.0
_NO_CURE = "Wider spreads did not help. Ease the goal, or change the throw"
# Among the bodies that it must hit, a trial of this would double the wait for the miss.
_UNTRIED_AIM = "Wider spreads did not help. Give '{}' the Aim Find the Throw, or ease the goal"


class CureKind(StrEnum):
    """Takes store these."""

    FREE = "free"  # what is kept
    VARIABILITY = "variability"
    ANY_FACE = "any face"
    AIM = "aim"
    HARDEST_THROW = "hardest throw"
    LAST_FRAME = "last frame"
    VELOCITY_SPREAD = "velocity spread"
    TILT = "tilt"
    SPIN_SPREAD = "spin spread"
    RELEASE_WINDOW = "release window"
    BOUNCE_SPREAD = "bounce spread"
    GUSTS = "gusts"


@dataclass(frozen=True)
class Cure:
    kind: CureKind
    member: int  # whose setting it is
    value: float = 0.0  # in SI units, or a frame

    @staticmethod
    def of(take: Take) -> "Cure | None":
        record = CureRecord.find(take)
        return None if record is None else Cure(CureKind(record.kind), record.member, record.value)

    @property
    def label(self) -> str:
        value, degrees = f"{self.value:.3g}", f"{math.degrees(self.value):.0f}"
        return {
            CureKind.FREE: "Free the Kept Part",
            CureKind.VARIABILITY: f"Raise Variability to {value}",
            CureKind.ANY_FACE: "Allow Any Starting Face",
            CureKind.AIM: "Find the Throw",
            CureKind.HARDEST_THROW: f"Raise Hardest Throw to {value} m/s",
            CureKind.LAST_FRAME: f"End the Shot on Frame {self.value:.0f}",
            CureKind.VELOCITY_SPREAD: f"Raise Velocity Spread to {value} m/s",
            CureKind.TILT: f"Raise Max Tilt to {degrees} degrees",
            CureKind.SPIN_SPREAD: f"Raise Spin Spread to {degrees} degrees",
            CureKind.RELEASE_WINDOW: f"Raise the Release's Give or Take to {value}",
            CureKind.BOUNCE_SPREAD: f"Raise Bounce Spread to {value}",
            CureKind.GUSTS: f"Raise Gusts to {value} m/s",
        }[self.kind]

    def applied(self, setup: BodySetup) -> BodySetup:
        value = float(np.float32(self.value))  # as Blender will hold it, so that the take replays
        if self.kind == CureKind.VARIABILITY:
            return replace(setup, variability=value)
        if self.kind == CureKind.LAST_FRAME:
            return _ending_on(setup, value)
        own = setup.bodies[self.member]
        changes: dict[CureKind, Callable[[Any], Body]] = {
            CureKind.FREE: partial(replace, kept=()),
            CureKind.ANY_FACE: partial(replace, free_pose=True),
            CureKind.AIM: lambda body: replace(body, aim=body.limits),
            CureKind.HARDEST_THROW: lambda body: replace(body, aim=replace(body.aim, speed=value)),
            CureKind.VELOCITY_SPREAD: partial(replace, velocity_spread=value * setup.speed),
            CureKind.TILT: partial(replace, surface=replace(own.surface, max_tilt=value)),
            CureKind.SPIN_SPREAD: partial(replace, spin_spread=value * setup.speed),
            CureKind.GUSTS: partial(replace, air=replace(own.air, gust=value * setup.speed)),
            CureKind.RELEASE_WINDOW: partial(_with_window, setup, value),
            CureKind.BOUNCE_SPREAD: partial(
                replace, surface=replace(own.surface, restitution_spread=min(value, 1.0))
            ),
        }
        bodies = [changes[self.kind](e) if e.identity == own.identity else e for e in setup.bodies]
        return replace(setup, bodies=tuple(bodies))


def _with_window(setup: BodySetup, frames: float, body: Body) -> Body:
    latest = setup.clock.second(round(setup.clock.frame(body.release)) + frames)
    return replace(body, release_window=latest - body.release)


def _ending_on(setup: BodySetup, frame: float) -> BodySetup:
    def longer(body: Body) -> Body:
        time = setup.clock.second(frame)
        return replace(
            body, goals=tuple(replace(e, time=time) if e.by_the_end else e for e in body.goals)
        )

    bodies, second = tuple(map(longer, setup.bodies)), setup.clock.second
    return replace(setup, bodies=bodies, end=second(frame + 1), shot_end=second(frame))


_Proof = tuple[Cure, Variations]  # with which the goals were met


def with_cure(
    setup: BodySetup, take: Take, start: Variations, factory: EngineFactory | None, workers: Workers
) -> Work[Take]:
    """Returns the take with the first cure that meets all the goals of the first body that misses.

    `start` is where the search for the take began.
    """
    miss = next((each for each in take.misses if each.goal != FAULT), None)
    is_hopeless = miss is not None and miss.advice.startswith((MID_AIR, *RULED_OUT))
    if miss is None or is_hopeless or len(setup.bodies) > _MOST_BODIES:
        return take
    setup = as_in_take(setup, take, factory)
    if any(each.kind == GoalKind.HEIGHT for each in setup.bodies[miss.member].goals):
        livelier = list(_bounce_spreads(setup, miss.member))
        work = _first_that_works(partial(_one_bounce_trial, setup, start), workers, livelier)
        if proof := (yield from at(work, 0.0)):
            return _advised(take, miss, setup, *proof)
    thrower = yield from _thrower(setup, miss.member)
    cures = list(_cures(setup, take, miss, thrower))
    excused = frozenset((e.member, e.goal) for e in take.misses if e.member != miss.member)
    first = partial(_first_that_works, partial(_trial, setup, take.variations, excused), workers)
    if found := (yield from portion(first(cures), 0.0, 0.7)):
        gentler = yield from portion(first(_gentler(found[0], setup)), 0.7, 1.0)
        return _advised(take, miss, setup, *(gentler or found))
    if workers.is_stopping:
        return take
    own, advice = setup.bodies[thrower], _NO_CURE
    if thrower != miss.member and not own.aim and Cure(CureKind.AIM, thrower) not in cures:
        advice = _UNTRIED_AIM.format(own.name)
    misses = [replace(e, advice=e.advice.replace(WIDEN, advice)) for e in take.misses]
    return replace(take, misses=tuple(misses))


def _first_that_works(
    trial: Callable[[Cure, Workers], Work[_Proof | None]], workers: Workers, cures: list[Cure]
) -> Work[_Proof | None]:
    with closing(workers.in_order(partial(trial, each) for each in cures)) as trials:
        for index, work in enumerate(() if workers.is_stopping else trials):
            if (found := (yield from at(work, index / len(cures)))) or workers.is_stopping:
                return found
    return None


def _gentler(cure: Cure, setup: BodySetup) -> list[Cure]:
    """Returns smaller changes of the same spread, the smallest first."""
    own, shares = setup.bodies[cure.member], np.array([0.2, 0.5])
    if cure.kind == CureKind.HARDEST_THROW and own.aim:
        values = own.aim.speed + shares * (cure.value - own.aim.speed)
        return [replace(cure, value=_rounded(each)) for each in values]
    if cure.kind == CureKind.VELOCITY_SPREAD:
        values = (1 - shares) * own.velocity_spread / setup.speed + shares * cure.value
        return [replace(cure, value=_rounded(each)) for each in values]
    now = {
        CureKind.TILT: _tilt(setup, own),
        CureKind.SPIN_SPREAD: own.spin_spread / setup.speed,
    }.get(cure.kind)
    degrees = [] if now is None else np.ceil(np.degrees(now + shares * (cure.value - now)))
    return [replace(cure, value=math.radians(each)) for each in degrees]


def _tilt(setup: BodySetup, body: Body) -> float:
    """Returns the largest on any of its bounces. Its own counts only above that."""
    return max(each.max_tilt for each in (body.surface, *setup.scenery.surfaces))


def _advised(take: Take, miss: Miss, setup: BodySetup, cure: Cure, found: Variations) -> Take:
    whose = "" if cure.member == miss.member else f", on '{setup.bodies[cure.member].name}'"
    advice = f"This was tried, and works: {cure.label}{whose}"
    if cure.kind == CureKind.HARDEST_THROW:
        advice = f"{BEYOND}. {advice}"
    if miss.advice.startswith(DRIFTS):
        advice = f"{miss.advice}. {advice}"
    misses = [
        replace(each, advice=advice) if each.member == miss.member and each.goal != FAULT else each
        for each in take.misses
    ]
    record = CureRecord(str(cure.kind), cure.member, cure.value, found.addresses, found.values)
    return replace(take, misses=tuple(misses), details={**take.details, **record.details()})


def _thrower(setup: BodySetup, member: int) -> Work[int]:
    """Returns the body whose throw matters most to one: itself, unless it must be hit."""
    if not (yield from moves_only_when_hit(setup, member)):
        return member
    if setup.aimed:
        return member if member in setup.aimed else setup.aimed[0]
    speeds = norm(setup.column("velocity"))
    return int(speeds.argmax()) if speeds.any() else member


def _cures(setup: BodySetup, take: Take, miss: Miss, thrower: int) -> Iterator[Cure]:
    """Yields those that could help: the least intrusive first, and each by rising value."""
    body, motion = setup.bodies[miss.member], take.motions[miss.member]
    kinds = {each.kind for each in body.goals}
    if body.kept:
        yield Cure(CureKind.FREE, miss.member)
    if miss.advice.startswith((DRIFTS, MARK_HEIGHT)):
        yield from _for_drifting(setup, miss) if miss.advice.startswith(DRIFTS) else ()
        return
    is_timed = GoalKind.IMPACT in kinds or any(is_splash(setup, each) for each in body.goals)
    if is_timed and setup.variability:
        late = abs(miss.shortfall.seconds) + setup.bodies[thrower].release_window
        yield from release_cures(setup, thrower, late)
    if kinds & {GoalKind.IMPACT, GoalKind.HEIGHT}:
        yield from _bounce_spreads(setup, miss.member)
    aim = setup.bodies[thrower].aim
    if aim and miss.advice.startswith(BEYOND):
        least = max(aim.speed, _least_speed(setup, miss) / 2)
        yield from (Cure(CureKind.HARDEST_THROW, thrower, _rounded(e * least)) for e in (2, 4))
        return
    # From a standstill, only a far wider spread would help, and that would be a throw in disguise.
    is_ragdoll = setup.bodies[thrower].segment is not None
    is_unthrown = not (aim or is_ragdoll or any(setup.bodies[thrower].velocity))
    if is_unthrown and kinds - {GoalKind.FACE_UP, GoalKind.HEADING} and not body.kept:
        yield Cure(CureKind.AIM, thrower)
    if setup.variability < 1:
        yield Cure(CureKind.VARIABILITY, miss.member, 1.0)
    faces = kinds & {GoalKind.FACE_UP, GoalKind.HEADING, GoalKind.POSE}
    if (
        faces
        and not (body.free_pose or body.segment)
        and (len(body.shape.symmetries) > 1 or body.shape.is_sphere)
    ):
        yield Cure(CureKind.ANY_FACE, miss.member)
    if is_unthrown and kinds == faces and not body.kept:
        yield Cure(CureKind.AIM, thrower)
    is_moving = norm(motion.velocities_at(motion.end - 1e-3)) > (RIDING if body.segment else 1e-6)
    # What has settled in water is never quite still.
    is_moving &= not (setup.waters and kinds == {GoalKind.REST} and miss.shortfall.distance)
    if is_moving and (faces or kinds & {GoalKind.REST, GoalKind.INSIDE}) and body.handover is None:
        end = setup.end + max(2 * (setup.end - body.release), _LONGER)
        yield Cure(CureKind.LAST_FRAME, miss.member, round(setup.clock.frame(end)))
    if setup.variability and not (aim or is_ragdoll):
        yield from _spreads(setup, setup.bodies[thrower], thrower, take, miss)


def _for_drifting(setup: BodySetup, miss: Miss) -> Iterator[Cure]:
    """Water soon takes up a throw, so only gusts steer what is light. Each trial is slow."""
    own = setup.bodies[miss.member]
    speed = miss.shortfall.distance / (setup.end_of(own) - own.release)
    if setup.variability and own.air.drag:
        gust = (own.air.gust + _GUST_TO_DRIFT * speed / setup.variability) / setup.speed
        if gust <= _WILDEST_GUST:
            yield Cure(CureKind.GUSTS, miss.member, _rounded(gust))
    elif setup.variability:
        spread = (own.velocity_spread + _PUSH_TO_DRIFT * speed / setup.variability) / setup.speed
        if spread <= _HARDEST_PUSH:
            yield Cure(CureKind.VELOCITY_SPREAD, miss.member, _rounded(spread))


def release_cures(setup: BodySetup, member: int, delay: float) -> Iterator[Cure]:
    """Yields the Give or Take with which a body could be released so many seconds off its frame."""
    own, clock = setup.bodies[member], setup.clock
    release, share = clock.frame(own.release), min(setup.variability, 1.0)
    # Twice what is needed, so that the take is an ordinary one.
    frames = math.ceil(2 * (clock.frame(own.release + abs(delay)) - release) / share)
    frames = min(frames, math.floor(clock.frame(setup.end_of(own)) - release) - 1, _WIDEST_WINDOW)
    is_only_throw = sum(each.identity == own.identity for each in setup.bodies) == 1
    if is_only_throw and clock.second(release + frames) > own.release + own.release_window:
        yield Cure(CureKind.RELEASE_WINDOW, member, frames)


def _bounce_spreads(setup: BodySetup, member: int) -> Iterator[Cure]:
    now = setup.bodies[member].surface.restitution_spread
    wider = [each for each in _BOUNCE_SPREADS if each > now + 0.01 and setup.variability]
    return (Cure(CureKind.BOUNCE_SPREAD, member, each) for each in wider)


def _least_speed(setup: BodySetup, miss: Miss) -> float:
    """Returns the m/s that would carry a body as far as it falls short, in a vacuum."""
    return math.sqrt(float(norm(floats(setup.gravity))) * miss.shortfall.distance)


def _spreads(setup: BodySetup, own: Body, member: int, take: Take, miss: Miss) -> Iterator[Cure]:
    motion = take.motions[miss.member]
    lasts = max(motion.events.times.max(initial=motion.start) - motion.start, 0.3)
    gap = max(miss.shortfall.distance, 4 * own.radius)
    # A change of velocity goes on acting until the last bounce, and should be an ordinary one.
    guess = (own.velocity_spread + 2 * gap / lasts / setup.variability) / setup.speed
    spread = Cure(CureKind.VELOCITY_SPREAD, member, _rounded(guess))
    is_far = gap > norm(motion.positions[-1] - motion.positions[0])
    can_aim = member == miss.member and any(own.velocity) and not own.kept
    if is_far and can_aim and not setup.is_exact:  # a trial takes seconds, so only the likeliest
        yield from (Cure(CureKind.AIM, member), spread)
        return
    yield spread
    tilt = math.degrees(_tilt(setup, own))
    if tilt < _MOST_TILT and setup.colliders:
        yield Cure(CureKind.TILT, member, math.radians(min(round(2 * tilt) + 4, _MOST_TILT)))
    if own.hull is not None:
        degrees = _rounded(2 * math.degrees(own.spin_spread / setup.speed) + 360)
        yield Cure(CureKind.SPIN_SPREAD, member, math.radians(degrees))
    if member == miss.member:  # to hit another body, one so wide would be a throw in disguise
        yield Cure(CureKind.VELOCITY_SPREAD, member, _rounded(3 * guess))


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _one_bounce_trial(
    setup: BodySetup, start: Variations, cure: Cure, workers: Workers
) -> Work[_Proof | None]:
    """A chunk. It tries a wider Bounce Spread for a height, with the path before that bounce kept."""
    before, cured = (yield from simulation(setup, start.world())), cure.applied(setup)
    spread = cured.bodies[cure.member].surface.restitution_spread
    run = yield from simulation(cured, with_same_bounces(before, cure.member, spread).world())
    objective = Objective(run.setup)
    run = yield from meet_heights(run, objective, workers, tries=1)
    return (cure, run.variations(0)) if objective.score(run).met[0] else None


def _trial(
    setup: BodySetup, start: Variations, excused: frozenset[tuple[int, int]], cure: Cure,
    workers: Workers,
) -> Work[_Proof | None]:  # fmt: skip
    """A chunk. `excused` are the members and numbers of goals that need not be met."""
    cured = cure.applied(setup)
    run = yield from simulation(cured, with_same_releases(start, setup, cured).world())
    goals = [e for e in Objective(run.setup).goals if (e[0], e[1].number) not in excused]
    objective = Objective(run.setup, goals)
    run = yield from meet_timings(run, objective)
    run = yield from find_throws(run, objective, workers)
    if len(run.uses) and not (objective.score(run).met[0] or is_out_of_range(run, objective)):
        run = yield from Steering(run, workers, briefly=True).steer(objective)
    if not objective.score(run).met[0]:
        return None
    if cure.kind == CureKind.LAST_FRAME:
        rests = run.rest_times[0, [body for body, _ in goals]]
        # What ends inside without stopping is known to be there only at the end that was tried.
        ends = [run.setup.end if e.kind == GoalKind.INSIDE else setup.end for _, e in goals]
        last = np.where(np.isfinite(rests), rests, ends).max(initial=setup.end)
        cure = replace(cure, value=min(math.ceil(setup.clock.frame(last)), cure.value))
    return cure, run.variations(0)
