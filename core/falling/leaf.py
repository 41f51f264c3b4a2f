"""One leaf: from a setup to a take that meets its goals."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import rotations
from ..errors import require
from ..geometry.parts import prepare
from ..goals import Goal, GoalKind, Miss, length_text, rest_offsets
from ..motion import Events, Motion
from ..plausibility import judge
from ..steering.score import Problem, Score
from ..steering.search import Effort, Search, begin, solve
from ..take import Take
from ..variations import Variations, Worlds
from ..vectors import Floats, nearest_shares, norm, reject, vector
from ..work import Work, finish
from .arranging import arranged, require_landing
from .flight import STEP, Flights, flying
from .landing import Landings, land
from .setup import FallSetup

GOAL_KINDS = (GoalKind.REST, GoalKind.PASS, GoalKind.AVOID)
_EFFORT = Effort(worlds=9000, samples=60, climbers=3, parents=4, patience=24)
_DRAG_EFFORT = Effort(samples=8, climbers=1, parents=2, columns=20)
_PACE = 0.4  # m/s; being early or late weighs as this much travel
_ADVICE = "Raise Gusts or Variability, release it higher, or move the mark"


@dataclass(frozen=True, eq=False)
class Falls:
    """The same leaf in many worlds."""

    setup: FallSetup
    flights: Flights
    landings: Landings
    free: Floats  # (worlds, samples, 3) where it would have gone with nothing in its way

    def variations(self, world: int) -> Variations:
        return self.flights.variations(world, self.landings.touches[world] + 0.3)

    def at(self, times: Floats, paths: Floats | None = None) -> Floats:
        """(worlds, 3) places at (worlds,) seconds."""
        paths = self.flights.positions if paths is None else paths
        places = np.clip((times - self.flights.releases.times) / STEP, 0, paths.shape[1] - 1 - 1e-9)
        rows, samples = np.arange(len(paths)), places.astype(np.int64)
        before, after = paths[rows, samples], paths[rows, samples + 1]
        return before + (places % 1)[:, None] * (after - before)


def fall(setup: FallSetup, worlds: Worlds, to_the_end: bool = False) -> Work[Falls]:
    releases = setup.releases[np.zeros(len(worlds), dtype=np.int64)]
    duration = setup.time_left(releases) if to_the_end else setup.longest_fall(releases)
    flights = yield from flying(setup, releases, worlds, duration)
    free = flights.positions.copy()
    return Falls(setup, flights, land(setup, flights), free)


def solve_leaf(setup: FallSetup, start: Variations | None = None) -> Work[Take]:
    """Sampling searches the graph, and the local solver then adjusts gusts, headings and tempo."""
    yield from prepare(setup.colliders)
    if setup.fall_height:
        flights, landings = yield from arranged(setup, setup.releases, Variations().world())
        require_landing(setup, np.isfinite(landings.rests).any())
        return _tell(Falls(setup, flights, landings, flights.positions), 0, ())
    search = yield from _search(setup, start or Variations(), _EFFORT)
    found = yield from solve(search, _EFFORT)
    confirmed = yield from fall(setup, found.variations.world(), to_the_end=True)
    return _tell(confirmed, 0, setup.goals)


class LeafDrag:
    def __init__(self, setup: FallSetup, take: Take) -> None:
        require(
            setup.frames is None and not setup.fall_height,
            f"'{setup.name}' is a swarm or is arranged, so it has no end to drag.",
        )
        self._search, self._goals, self._idle = (
            finish(_search(setup, take.variations, _DRAG_EFFORT)),
            setup.goals,
            0,
        )

    def move(self, setup: FallSetup) -> Take:
        self._goals, self._idle = setup.goals, 0
        self._search.aim(
            partial(_score, tuple(replace(g, tolerance=g.tolerance / 2) for g in setup.goals))
        )
        return self._step(None)

    def improve(self) -> Take | None:
        self._idle += 1
        return None if self._search.best.met or self._idle > 60 else self._step(_DRAG_EFFORT)

    def _step(self, effort: Effort | None) -> Take:
        if not self._search.best.met:
            finish(self._search.step(effort, far=False))
        return _tell(self._search.best.batch, self._search.best.world, self._goals)


def _search(setup: FallSetup, start: Variations, effort: Effort) -> Work[Search[Falls]]:
    problem = Problem(partial(fall, setup), partial(_score, setup.goals))
    return begin(problem, start, setup.stream, effort.columns)


def _score(goals: tuple[Goal, ...], falls: Falls) -> Score:
    measures, nothing = [_measure(goal, falls) for goal in goals], np.zeros((len(falls.free), 0))
    return Score(
        np.column_stack([nothing, *(each[0] for each in measures)]),
        np.column_stack([nothing, *(each[1] for each in measures)]),
    )


def _measure(goal: Goal, falls: Falls) -> tuple[Floats, Floats, Floats]:
    """Residuals, misses, and distances from the mark."""
    setup, count = falls.setup, len(falls.free)
    if goal.kind == GoalKind.REST:
        return _rest(goal, falls)
    times = np.full(count, goal.time) if goal.time is not None else _nearest_times(goal, falls)
    offsets = falls.at(np.minimum(times, setup.end)) - goal.place(times)
    distances = norm(offsets)
    if goal.kind == GoalKind.AVOID:
        return (
            np.maximum(1.1 * goal.tolerance - distances, 0.0),
            np.maximum(goal.tolerance - distances, 0.0),
            distances,
        )
    return offsets, np.maximum(distances - goal.tolerance, 0.0), distances


def _nearest_times(goal: Goal, falls: Falls) -> Floats:
    times = falls.setup.releases.times[0] + STEP * np.arange(falls.free.shape[1])
    offsets = falls.flights.positions - goal.place(times)
    chords = np.diff(offsets, axis=1)
    shares = nearest_shares(-offsets[:, :-1], chords)
    best = norm(offsets[:, :-1] + shares[..., None] * chords).argmin(axis=1)
    return times[best] + STEP * shares[np.arange(len(best)), best]


def _rest(goal: Goal, falls: Falls) -> tuple[Floats, Floats, Floats]:
    setup, up, reach = falls.setup, falls.setup.level[2], falls.setup.outline.reach
    deadline = setup.end if goal.time is None else goal.time
    mark, places = goal.place(deadline), falls.at(np.full(len(falls.free), deadline))
    across, along = rest_offsets(places, mark, up, 2 * reach + goal.tolerance)
    # The moment at which its free path comes down to the mark is smooth, wherever it really lands.
    above = (falls.free - mark) @ up - setup.clearance
    sample = np.clip((above > 0).sum(axis=1), 1, above.shape[1] - 1)
    rows = np.arange(len(above))
    slope = np.minimum(above[rows, sample] - above[rows, sample - 1], -1e-4)
    arrival = setup.releases.times[0] + STEP * (sample - above[rows, sample] / slope)
    detours = reject(falls.at(arrival, falls.free) - goal.place(np.minimum(arrival, deadline)), up)

    stops = setup.releases.times[0] + falls.landings.rests
    late = stops > deadline + goal.slack * goal.stop_on_time
    late |= goal.stop_on_time & (stops < deadline - goal.slack)
    there = (along == 0) & np.isfinite(stops)
    # It stops on a sample, so the fraction of one comes from its arrival.
    fraction = (arrival - setup.releases.times[0]) % STEP - STEP / 2
    lateness = np.where(there, stops + fraction, arrival + setup.easing_time) - deadline
    lateness = lateness if goal.stop_on_time else np.maximum(lateness + 3 * STEP, 0.0) * late
    residuals = np.column_stack(
        [np.where(there[:, None], across, detours), 0.02 * ~there, _PACE * lateness]
    )
    misses = np.maximum(norm(across) - goal.tolerance, 0.0) + along + late * 0.01
    return residuals, misses, norm(places - mark)


def _tell(falls: Falls, world: int, goals: tuple[Goal, ...]) -> Take:
    setup, flights, landings = falls.setup, falls.flights, falls.landings
    release, variations = flights.releases.times[world], falls.variations(world)
    count = flights.positions.shape[1]
    if not setup.scenery.moves:
        count = int(min(count, landings.rests[world] / STEP + 2))
    times, positions = release + STEP * np.arange(count), flights.positions[world, :count]
    events = Events()
    if np.isfinite(landings.touches[world]):
        touch, normal = round(landings.touches[world] / STEP), landings.normals[world][None]
        events = Events(
            times[touch : touch + 1], positions[-1:], normal, np.array([setup.sheet.speed])
        )
    orientations = rotations.multiply(
        flights.orientations[world, :count], rotations.inverse(setup.own_axes)
    )
    misses = []
    for number, goal in enumerate(goals):
        _, wrong, distances = _measure(goal, falls)
        if wrong[world] > 0:
            problem = _problem(goal, distances[world], release + landings.rests[world])
            misses.append(Miss(0, number, problem, _ADVICE))
    return Take(
        (Motion.through(times, positions, orientations, events),),
        variations, judge(variations), tuple(misses),
        pivots=(vector(setup.outline.centre),), details=setup.numbers,
    )  # fmt: skip


def _problem(goal: Goal, distance: float, stop: float) -> str:
    if goal.kind != GoalKind.REST:
        return f"passes {length_text(distance)} from the mark"
    if np.isinf(stop):
        return "never comes to rest"
    if goal.time is not None and (
        stop > goal.time + goal.slack or (goal.stop_on_time and stop < goal.time - goal.slack)
    ):
        return f"stops {abs(stop - goal.time):.2f} s too {'late' if stop > goal.time else 'early'}"
    return f"stops {length_text(distance)} from the mark"
