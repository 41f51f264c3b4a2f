"""One leaf: from a setup to a take that meets its goals."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..errors import require
from ..geometry.parts import prepare
from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..goals.measures import Measure, measure_avoid, measure_pass, measure_rest
from ..goals.paths import Ending, SampledPaths
from ..maths import rotations
from ..maths.vectors import Array, Floats, reject, vector
from ..model.miss import FAULT, Miss
from ..model.motion import Events, Motion
from ..model.plausibility import plausibility_of
from ..model.records import MemberRecord
from ..model.take import Take
from ..model.variations import Variations, Worlds, stream_of
from ..search.attempts import Attempts
from ..search.drag import Drag
from ..search.score import Score, SearchProblem
from ..search.solver import SearchBudget, VariationSearch, solve
from ..search.workers import IN_PLACE, Workers
from ..work import Work, at, finish
from .arranging import arranged, longest_fall, notes_on, require_landing
from .audit import TRIES, crossing_notes, crossings_of, misses_of, subjects_of
from .bending.bend import with_bending
from .lifting import InBetweens, lift_out
from .records import FallRecord
from .setup import FallSetup, Releases
from .simulate import Falls, simulate
from .surroundings import Surroundings
from .timeline import STEP, Timeline
from .trembling import tremble

GOAL_KINDS = (GoalKind.REST, GoalKind.PASS, GoalKind.AVOID)
_BUDGET = SearchBudget(worlds=9000, samples=60, local_solvers=3, parents=4, patience=24)
_DRAG_BUDGET = SearchBudget(samples=8, local_solvers=1, parents=2, columns=20)
_MOST_IDLE_STEPS = 60  # under a cursor that rests
_LATENESS_SPEED = 0.4  # m/s; being early or late weighs as this much travel
_TOUCHING = 0.5  # radii above the ground, at about which it first touches
_CLOSE = 1.05  # radii from the set, within which the error of fitted keys could put it inside
_SEARCHES = 3  # for its goals, after which a fault is reported
_ADVICE = "Raise Gusts or Variability, release it higher, or move the mark"


@dataclass(frozen=True, eq=False)
class LeafBatch:
    """The same leaf in many worlds."""

    setup: FallSetup
    falls: Falls

    def variations(self, world: int) -> Variations:
        return self.falls.variations(world)

    @cached_property
    def paths(self) -> SampledPaths:
        return SampledPaths(self.falls.timeline.start, STEP, self.falls.positions.swapaxes(0, 1))


def fall(around: Surroundings, worlds: Worlds) -> Work[LeafBatch]:
    releases = around.setup.releases[np.zeros(len(worlds), dtype=np.int64)]
    return LeafBatch(around.setup, (yield from at(simulate(around, releases, worlds), 0.0)))


def surroundings_of(setup: FallSetup) -> Surroundings:
    return Surroundings(setup, Timeline.between(float(setup.releases.times[0]), setup.end + 0.1))


def solve_leaf(
    setup: FallSetup, start: Variations | None = None, workers: Workers = IN_PLACE
) -> Work[Take]:
    """Samples the motion graph, and then adjusts gusts, headings and tempo by the local solver."""
    yield from prepare(setup.colliders)
    if setup.fall_height:
        return (yield from _arranged(setup))
    around = surroundings_of(setup)
    take = yield from _searched(around, start or Variations(), setup.stream, workers)
    for attempt in range(1, _SEARCHES if setup.goals else TRIES):
        if {each.goal for each in take.misses} != {FAULT} or workers.is_stopping:
            break
        again, seed = take.variations.redrawn(attempt), stream_of(setup.stream, attempt)
        other = yield from at(_searched(around, again, seed, workers), 1.0)
        take = take if other.misses else other
    return take


def _searched(around: Surroundings, start: Variations, seed: int, workers: Workers) -> Work[Take]:
    first = yield from fall(around, start.world())
    attempts = Attempts(workers, partial(_confirmed, around.setup))
    found = yield from solve(_problem(around), first, seed, _BUDGET, attempts)
    return (yield from _confirmed(around.setup, found.value))


def _arranged(setup: FallSetup) -> Work[Take]:
    due, longest = float(setup.releases.times[0]), np.ceil(longest_fall(setup) / STEP) * STEP
    timeline = Timeline.between(due - longest, max(setup.end, due + longest))
    found = yield from arranged(setup, setup.releases, Variations().world(), timeline)
    require_landing(setup, found.has_landed.any())
    notes = notes_on(setup, int(found.is_astray.sum()), int(found.is_moved.sum()))
    return (yield from _audited(LeafBatch(setup, found.falls), found.releases, notes))


def _confirmed(setup: FallSetup, variations: Variations) -> Work[Take]:
    batch = yield from fall(surroundings_of(setup), variations.world())
    return (yield from _audited(batch, setup.releases))


def _audited(batch: LeafBatch, releases: Releases, notes: tuple[str, ...] = ()) -> Work[Take]:
    setup, timeline, release = batch.setup, batch.falls.timeline, float(releases.times[0])
    first, last = setup.clock.frames([release, setup.end])
    frames = setup.clock.seconds(np.arange(np.ceil(first - 1e-3), last))
    times = timeline.in_betweens(frames)
    between = InBetweens(times, partial(_poses_at, batch.falls, times))
    sheets = subjects_of(setup, releases, batch.falls)
    faults = yield from lift_out(setup, sheets, between)
    notes += crossing_notes(setup, (yield from crossings_of(setup, sheets)))
    take = _build_take(batch, 0, setup.goals, release)
    centres = take.motions[0].sample(frames).positions
    is_close = setup.scenery.nearest(centres, _CLOSE * setup.outline.radius, frames).found
    take = replace(
        take, misses=take.misses + misses_of(setup, faults), notes=notes + setup.notes,
        details={**take.details, **MemberRecord(close_calls=frames[is_close]).details(0)},
    )  # fmt: skip
    return (yield from with_bending(setup, take))


def _poses_at(
    falls: Falls, times: Floats, positions: Array, orientations: Array
) -> tuple[Array, Array]:
    """Returns the poses of one leaf as its take will have them."""
    corners = Events(falls.touches)
    motion = Motion.through(falls.timeline.times, positions[:, 0], orientations[:, 0], corners)
    poses = motion.sample(times[:, None])
    return poses.positions, poses.orientations


class LeafDrag(Drag[FallSetup]):
    """Takes one small batch of a search for each update."""

    def __init__(self, setup: FallSetup, take: Take) -> None:
        require(
            setup.frames is None and not setup.fall_height,
            f"'{setup.name}' is a swarm or is arranged, so it has no end to drag.",
        )
        around = surroundings_of(setup)
        first = finish(fall(around, take.variations.world()))
        self._search = VariationSearch(_problem(around), first, setup.stream, _DRAG_BUDGET.columns)
        self._goals, self._idle_steps = setup.goals, 0

    def move(self, setup: FallSetup) -> Take:
        self._goals, self._idle_steps = setup.goals, 0
        tighter = tuple(replace(each, tolerance=each.tolerance / 2) for each in setup.goals)
        self._search.aim(partial(_score, tighter))
        return self._next_take()

    def improve(self) -> Take | None:
        self._idle_steps += 1
        is_done = self._search.best.met or self._idle_steps > _MOST_IDLE_STEPS
        return None if is_done else self._next_take()

    def _next_take(self) -> Take:
        if not self._search.best.met:
            finish(self._search.step(_DRAG_BUDGET if self._idle_steps else None, far=False))
        batch, world = self._search.best.batch, self._search.best.world
        return _build_take(batch, world, self._goals, batch.falls.timeline.start)


def _problem(around: Surroundings) -> SearchProblem[LeafBatch]:
    return SearchProblem(partial(fall, around), partial(_score, around.setup.goals))


def _score(goals: tuple[Goal, ...], batch: LeafBatch) -> Score:
    return Score.of([_measure(goal, batch) for goal in goals], len(batch.falls.ages))


def _measure(goal: Goal, batch: LeafBatch) -> Measure:
    if goal.kind == GoalKind.REST:
        return _rest(goal, batch)
    measure = measure_avoid if goal.kind == GoalKind.AVOID else measure_pass
    return measure(replace(goal, travel=None), batch.paths)


def _rest(goal: Goal, batch: LeafBatch) -> Measure:
    """Returns the shared measure, with residuals that stay smooth wherever the leaf really lands."""
    setup, up, release = batch.setup, batch.setup.vertical, batch.falls.timeline.start
    deadline = setup.end if goal.time is None else goal.time
    places, stops = batch.paths.states_at(deadline)[0], batch.falls.rests_by(deadline)
    found = measure_rest(goal, Ending(deadline, places, stops, up, 2 * setup.outline.radius))

    # When its free path comes down to the height of the mark
    free = batch.falls.free
    assert free is not None
    above = (free - goal.place(deadline)) @ up - _TOUCHING * setup.outline.radius
    sample = np.clip((above > 0).sum(axis=1), 1, above.shape[1] - 1)
    rows = np.arange(len(above))
    slope = np.minimum(above[rows, sample] - above[rows, sample - 1], -1e-4)
    arrival = release + STEP * (sample - above[rows, sample] / slope)
    passing = SampledPaths(release, STEP, free).states_at(arrival)[0]
    detours = reject(passing - goal.place(np.minimum(arrival, deadline)), up)

    there = (found.along == 0) & np.isfinite(stops)
    # It stops on a sample, so the fraction of one comes from its arrival.
    fraction = (arrival - release) % STEP - STEP / 2
    lateness = np.where(there, stops + fraction, arrival + setup.easing_time) - deadline
    if not goal.stop_on_time:
        lateness = np.maximum(lateness + 3 * STEP, 0.0) * found.mistimed
    offsets = np.where(there[:, None], found.across, detours)
    residuals = np.column_stack([offsets, 0.02 * ~there, _LATENESS_SPEED * lateness])
    return Measure(residuals, found.misses, found.shortfall)


def _build_take(batch: LeafBatch, world: int, goals: tuple[Goal, ...], release: float) -> Take:
    setup, falls, variations = batch.setup, batch.falls, batch.variations(world)
    poses = np.hstack([falls.positions[:, world], falls.orientations[:, world]])
    first = round((release - falls.timeline.start) / STEP)
    last = np.flatnonzero(np.diff(poses, axis=0).any(axis=1)).max(initial=first) + 1
    since = release if setup.hangs_from is None else setup.hangs_from
    hanging = int(np.ceil((release - since) / STEP - 1e-6))
    samples = np.arange(first - hanging, last + 1)
    times, poses = falls.timeline.seconds(samples), poses[np.maximum(samples, first)]
    positions, orientations = poses[:, :3], poses[:, 3:]
    if hanging:
        finish(tremble(setup, times, positions[:, None], orientations[:, None]))
    events = Events()
    if np.isfinite(touch := falls.touches[[world]]).all():
        place = falls.positions[[round((touch[0] - falls.timeline.start) / STEP)], world]
        events = Events(touch, place, falls.normals[[world]], np.array([setup.sheet.speed]))
    orientations = rotations.multiply(orientations, rotations.inverse(setup.sheet_to_object))
    misses = []
    for number, goal in enumerate(goals):
        if (measure := _measure(goal, batch)).misses[world] > 0:
            misses.append(Miss(0, number, measure.shortfall(world), _ADVICE))
    return Take(
        (Motion.through(times, positions, orientations, events),),
        variations, plausibility_of(variations), tuple(misses),
        pivots=(vector(setup.outline.centre),), details=FallRecord(setup.numbers).details(),
    )  # fmt: skip
