"""Forward runs of one piece that end as it was laid out, whatever the other pieces do."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...maths import rotations
from ...maths.vectors import Floats, Ints, dot, norm, reject
from ...model.motion import Motion
from ...model.variations import stream_of
from ...search.workers import Workers
from ...work import Work
from ..recorder import Impacts, UsedVariations
from ..records import TossRecord
from ..rollouts import Rollouts
from ..simulate import simulation
from .arena import Arena
from .arrival import END_ANGLE, END_DISTANCE
from .launching import TossStarts, corrected, flat_drop, tumbles, twirls

_WORLDS = 120  # in a batch of tumbles
# The slowest have mostly rolled too far to be of use.
_STRAGGLERS, _MOST_STEPS = 0.4, 160
_LONGEST_DROP = 1500  # steps
_RESTLESS = 1e9  # the error of a run that does not stop
_ROUNDS = 4
_ENOUGH = 12  # tumbles, after which no more are corrected
_MOST = 48  # that are offered
_WAYS = 4  # symmetries for which one run is offered
_ANGLE = 0.6 * END_ANGLE  # the keys need the rest
_RIGHT_WAY_UP = np.radians(8)  # within which a run is worth correcting
_STRAY = 0.5  # of the fall height, by which a drop may start to one side
_FLIGHT = 0.6  # seconds that a toss is taken to last, until it is known


@dataclass(frozen=True, eq=False)
class Toss:
    """It is released at second 0, and its motion ends as it comes to rest."""

    level: float  # of liveliness
    motion: Motion
    impacts: Impacts  # these and the uses are as they were simulated
    uses: UsedVariations
    record: TossRecord
    rests: bool
    distance: float  # metres by which it misses its place
    angle: float

    @property
    def is_exact(self) -> bool:
        return self.rests and self.distance < END_DISTANCE and self.angle < END_ANGLE

    @cached_property
    def settling(self) -> float:
        """The seconds from its first touch to its rest."""
        return self.motion.end - float(self.motion.events.times.min(initial=self.motion.end))


@dataclass(frozen=True, eq=False)
class _Fits:
    """(worlds, ways) moves that bring each run as near to its place as it may be brought."""

    held: Floats  # (..., 4)
    twists: Floats  # (..., 3) the turns about the normal that it is short of
    tilts: Floats  # radians by which it is not the right way up
    turns: Floats  # (..., 4)
    shifts: Floats  # (..., 3)
    distances: Floats  # metres that are left
    angles: Floats
    strays: Floats  # metres by which it would start outside where it may

    @staticmethod
    def of(arena: Arena, starts: TossStarts, run: Rollouts, ends: Floats) -> "_Fits":
        pose, up, places = arena.piece.pose, arena.setup.up, run.positions
        axis = up if arena.normal is None else arena.normal
        held = _ways_to_hold(arena, ends, axis)
        turns = arena.piece.turn_from(rotations.multiply(ends[:, None], held))
        tilts = norm(rotations.rotate(rotations.from_turn(turns), axis) - axis)
        twists = dot(turns, axis)[..., None] * axis
        turns = rotations.from_turn(twists * arena.is_level)
        gaps = pose.positions - rotations.rotate(turns, places)
        shifts = 0 * gaps if arena.normal is None else reject(gaps, axis)
        origins = rotations.rotate(turns, starts.positions[:, None]) + shifts
        angles = tilts if arena.is_level else np.hypot(tilts, norm(twists))
        strays = strays_of(arena, origins, _release(arena, run.rest_times) + 0 * tilts)
        return _Fits(held, twists, tilts, turns, shifts, norm(gaps - shifts), angles, strays)

    @property
    def errors(self) -> Floats:
        """Under 1 where it ends as it should."""
        return np.maximum(self.distances / (0.95 * END_DISTANCE), self.angles / _ANGLE)


def find_tosses(arena: Arena, attempt: int, _workers: Workers) -> Work[list[Toss]]:
    """A chunk. Returns the liveliest first. Those of attempt 0 end in the flat drop, right or not."""
    arrival, seed = arena.piece.arrival, stream_of(arena.body.stream, attempt)
    found = []
    if arena.has_room_to_tumble and (arrival.liveliness > 0 or arrival.source):
        found += yield from _tumbles(arena, seed)
    elif arrival.liveliness > 0 and not (attempt or arrival.source):
        twirling = _drops(arena.in_place(), twirls(arena, seed), _MOST_STEPS)
        found += [each for each in (yield from twirling) if each.is_exact]
    return found if attempt else found + (yield from _drops(arena, flat_drop(arena), _LONGEST_DROP))


def strays_of(arena: Arena, places: Floats, releases: Floats) -> Floats:
    """Returns the metres by which some starts are outside where the piece may start."""
    arrival, radius = arena.piece.arrival, arena.body.radius
    if arrival.source is not None:
        return arrival.source.distances(places, releases)
    aside = norm(reject(places - arena.piece.pose.positions, arena.setup.up))
    strays = np.maximum(aside - _STRAY * arrival.fall_height - 2 * radius, 0.0)
    if arrival.view is not None:
        strays += np.maximum(radius - arrival.view.distances(places), 0.0)
    return strays


def _drops(arena: Arena, starts: TossStarts, most_steps: int) -> Work[list[Toss]]:
    """Returns the nearest that each start can be corrected to."""
    best: dict[int, tuple[float, Toss]] = {}
    for _ in range(_ROUNDS):
        run, ends = yield from _run(arena, starts, most_steps)
        fits = _Fits.of(arena, starts, run, ends)
        errors = np.where(np.isfinite(run.rest_times), fits.errors, _RESTLESS)
        ways = (errors.round(2) + norm(fits.twists)).argmin(axis=1)
        for world, way in enumerate(ways.tolist()):
            if errors[world, way] < best.get(world, (np.inf,))[0]:
                best[world] = errors[world, way], _toss(arena, starts, run, fits, world, way)
        if np.median([error for error, _ in best.values()]) < 1 or errors.min() == _RESTLESS:
            break
        starts = _corrected(arena, starts, run, fits, np.arange(len(starts)), ways)
    return [toss for _, toss in best.values()]


def _tumbles(arena: Arena, seed: int) -> Work[list[Toss]]:
    found, going = list[Toss](), [twirls(arena, seed)]
    release = float(_release(arena, np.array(_FLIGHT)))
    for index in range(_ROUNDS):
        fresh = tumbles(arena, stream_of(seed, index), _WORLDS - sum(map(len, going)), release)
        starts = TossStarts.join([*going, fresh])
        run, ends = yield from _run(arena, starts, _MOST_STEPS, _STRAGGLERS)
        fits, rests = _Fits.of(arena, starts, run, ends), np.isfinite(run.rest_times)
        fitting = np.argwhere(rests & (fits.errors < 1) & (fits.strays == 0))
        for world, way in _spread_over_levels(fitting, starts.levels).tolist():
            toss = _toss(arena, starts, run, fits, world, way)
            found += [toss] * arena.is_borne_throughout(toss.motion)
            yield index / _ROUNDS
        if len(found) >= _ENOUGH:
            break
        ways = np.where(fits.tilts < _RIGHT_WAY_UP, norm(fits.twists), np.inf).argmin(axis=1)
        worlds = np.flatnonzero(rests[:, 0] & (fits.tilts.min(axis=1) < _RIGHT_WAY_UP))
        worlds = np.setdiff1d(worlds, fitting[:, 0])[: 3 * _WORLDS // 4]
        going = [_corrected(arena, starts, run, fits, worlds, ways[worlds])]
    return sorted(found, key=lambda each: -each.level)


def _spread_over_levels(fitting: Ints, levels: Floats) -> Ints:
    """Returns at most `_MOST` of (fits, 2) worlds and ways: each level's in turn, and each world's."""
    own, ranks = (levels / levels.max()).round(1)[fitting[:, 0]], np.zeros(len(fitting))
    lateness = np.arange(len(fitting)) - fitting[:, 0].searchsorted(fitting[:, 0])
    order = np.argsort(lateness // 2, kind="stable")
    for level in np.unique(own):
        ranks[order[own[order] == level]] = np.arange((own == level).sum())
    return fitting[np.argsort(ranks, kind="stable")[:_MOST]]


def _run(
    arena: Arena, starts: TossStarts, most_steps: int, stragglers: float = 0.0
) -> Work[tuple[Rollouts, Floats]]:
    """Also returns the (worlds, 4) orientations in which they end."""
    worlds = starts.worlds(arena)
    run = yield from simulation(arena.setup, worlds, most_steps, starts.launches, stragglers)
    if run.frames is not None:
        return run, rotations.from_matrix(run.frames[:, 0])
    motions = [_motion(run, starts, each) for each in range(len(run))]
    return run, np.array([each.orientations[-1] for each in motions])


def _ways_to_hold(arena: Arena, ends: Floats, axis: Floats) -> Floats:
    """Returns the (worlds, ways, 4) symmetries that leave each run most nearly the right way up."""
    wanted = arena.piece.pose.orientations
    if arena.body.shape.is_sphere:
        angles = np.linspace(0, 2 * np.pi, _WAYS if arena.is_level else 1, endpoint=False)
        headings = rotations.multiply(rotations.from_turn(angles[:, None] * axis), wanted)
        return rotations.multiply(rotations.inverse(ends)[:, None], headings)
    turns = arena.piece.turn_from(rotations.multiply(ends[:, None], arena.symmetries))
    tilts = norm(rotations.rotate(rotations.from_turn(turns), axis) - axis)
    ranks = np.where(tilts < _RIGHT_WAY_UP, norm(turns), 10 + tilts)
    return arena.symmetries[np.argsort(ranks, axis=1)[:, :_WAYS]]


def _release(arena: Arena, durations: Floats) -> Floats:
    time = arena.piece.arrival.time
    if time is None:
        return np.full_like(durations, arena.piece.body.release)
    return time - np.minimum(durations, arena.setup.end)


def _corrected(
    arena: Arena, starts: TossStarts, run: Rollouts, fits: _Fits, worlds: Ints, ways: Ints
) -> TossStarts:
    flights = np.full(len(run), arena.setup.end)
    np.minimum.at(flights, run.impacts.ids, run.impacts.times)
    gaps = arena.piece.pose.positions - run.positions[worlds, 0]
    return corrected(arena, starts[worlds], fits.twists[worlds, ways], gaps, flights[worlds])


def _motion(run: Rollouts, starts: TossStarts, world: int) -> Motion:
    """Returns one world's motion, up to its rest."""
    whole = run.motion(world)
    count = int(
        np.clip(whole.times.searchsorted(run.rest_times[world, 0] - 1e-6), 1, len(whole.turns))
    )
    return Motion(
        whole.times[: count + 1], whole.positions[: count + 1], whole.velocities[:count],
        starts.orientations[world], whole.spins[:count], whole.turns[:count], whole.events,
    )  # fmt: skip


def _toss(
    arena: Arena, starts: TossStarts, run: Rollouts, fits: _Fits, world: int, way: int
) -> Toss:
    held, turn, shift = (each[world, way] for each in (fits.held, fits.turns, fits.shifts))
    motion, pose = _motion(run, starts, world), arena.piece.pose
    motion = replace(motion, orientation=rotations.multiply(motion.orientation, held))
    motion = motion.moved(turn, shift)
    columns = (starts.positions, starts.orientations, starts.velocities, starts.spins)
    return Toss(
        float(starts.levels[world]), motion, run.history(world, 0)[1], run.uses_in(world),
        TossRecord(np.concatenate([each[world] for each in columns]), held, turn, shift, 0.0),
        bool(np.isfinite(run.rest_times[world, 0])),
        float(norm(motion.positions[-1] - pose.positions)),
        float(rotations.angle_between(motion.orientations[-1], pose.orientations)),
    )  # fmt: skip
