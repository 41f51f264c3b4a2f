"""From routes to plans: each is relaxed, bent round obstacles, and given its speed and its chance."""

from dataclasses import dataclass

import numpy as np

from ...maths.rows import Rows
from ...maths.vectors import Array, Floats, Ints
from ...model.variations import SPREAD
from ..sampler import tilt_fade
from .cone_search import Routes
from .problem import ShotProblem
from .relaxation import EXACT, Polylines

_ARRIVALS = np.array([0.7, 1.1, 1.7, 0.35, 0.18])  # m/s at the end, in order of preference
_DROP_TIME = 0.8  # seconds in which a sunk ball settles
_AIM = np.radians(0.4)  # the standard deviation of a good player's stroke
_SHADOWS = 2  # obstacles that a route is bent round


@dataclass(frozen=True, eq=False)
class Plans(Rows):
    """Shots as straight lines on the table."""

    stops: Ints  # (plans, stops) as in `Routes`
    stretches: Array
    aims: Array  # the cue ball's velocity
    shares: Floats  # (plans, stops) tilts, as shares of their bounds; to the left of each normal
    normals: Array  # (plans, stops) towards the ball that arrives
    chances: Floats  # that a good player makes it

    def around(self, remarkable: float, count: int) -> "Plans":
        """Returns `count` plans: the likeliest at a `remarkable` of 0, and the least likely at 1."""
        start = round(remarkable * max(len(self) - count, 0))
        return self[np.arange(len(self))[start : start + count]]


def relax(problem: ShotProblem, routes: Routes) -> Plans:
    """Returns the routes that can be played, most likely first."""
    paths = Polylines(problem, routes)
    for rounds, power, hopeless in ((3, 0.0, 0.35), (3, 0.0, 0.0), (4, 6.0, 0.0)):
        if len(paths.routes):
            paths.relax(rounds, power)
            misses = np.abs(paths.angles(paths.places)[0]) - 2 * paths.bounds
            paths = paths.where(misses.max(axis=1) <= hopeless + 0.01)
    if len(paths.routes):
        for _ in range(4 * problem.rebounds.curves):
            _allow_for_curves(paths)
        paths = _out_of_shadows(paths)
    plans = _plans_of(paths.where((paths.worst() <= 1) & ~paths.goes_through_a_wall()))
    return plans[np.argsort(-plans.chances, kind="stable")]


def _allow_for_curves(paths: Polylines) -> None:
    lengths, kept = _legs(paths)
    strokes = _strokes(paths, lengths, kept)
    gentle = strokes[(strokes <= paths.problem.limits.speed).argmax(axis=0), np.arange(len(kept))]
    speeds, _ = _rolled(paths, np.minimum(gentle, paths.problem.limits.speed), lengths, kept)
    arriving = paths.angles(paths.places)[1]
    paths.drifts = paths.problem.rebounds.drifts(paths.walls, arriving, speeds) * paths.at_cushion
    paths.relax(4)


def _legs(paths: Polylines) -> tuple[Floats, Floats]:
    """Returns the length of the line to each stop, and the share of speed that goes on from it."""
    (starts, ends), (tilts, arriving, _) = paths.legs(paths.places), paths.angles(paths.places)
    kept = paths.problem.rebounds.speed_kept(paths.walls, arriving - tilts)
    passed_on = paths.problem.ball_contact.share * np.cos(arriving - tilts)
    kept = np.where(paths.at_cushion, kept, np.where(paths.at_ball, passed_on, 1.0))
    return np.abs(ends - starts) * paths.used, kept


def _out_of_shadows(paths: Polylines) -> Polylines:
    depths, *_ = paths.obstructions()
    if (rows := depths > 0).any():
        blocked, shadows = paths.where(rows), []
        for _ in range(_SHADOWS):
            shadows.append(blocked.obstructions()[1:])
            legs, obstacles, clearances = map(np.column_stack, zip(*shadows, strict=True))
            blocked.shadows = legs, obstacles, clearances
            blocked.relax(3, 2.0)
        paths.places[rows], depths[rows] = blocked.places, blocked.obstructions()[0]
    return paths.where(depths <= 0)


def _plans_of(paths: Polylines) -> Plans:
    """Returns each route at the first speed that works, if any does."""
    problem, goal = paths.problem, paths.problem.goal
    (starts, ends), (tilts, arriving, _) = paths.legs(paths.places), paths.angles(paths.places)
    (lengths, kept), cosines = _legs(paths), np.cos(arriving)
    strokes = _strokes(paths, lengths, kept)
    if not problem.stops_dead:
        # One that only just gets there is struck as hard as it may be.
        barely = (strokes[-2] > problem.limits.speed) & (strokes[-1] <= problem.limits.speed)
        strokes[-1, barely] = problem.limits.speed
    speeds, times = _rolled(paths, strokes, lengths, kept)

    tilting = (paths.routes.stops >= 0) & (paths.bounds > EXACT)
    fade = tilt_fade(speeds * cosines, problem.setup.settling_speeds[problem.cue])
    shares = np.tan(tilts) * tilting / (np.tan(paths.bounds) * fade + 1e-12)
    cue = problem.setup.bodies[problem.cue]
    latest = np.inf if goal.time is None else goal.time + goal.slack
    deadline = min(problem.setup.end_of(cue), latest)
    works = (np.abs(shares) <= 1).all(axis=2) & (strokes <= problem.limits.speed)
    works &= cue.release + times + _DROP_TIME * (problem.pocket is not None) <= deadline
    rows = np.flatnonzero(works.any(axis=0))
    choice = works.argmax(axis=0)[rows]
    likelihoods = np.exp(-0.5 * (shares[choice, rows] ** 2).sum(axis=1) / SPREAD**2)
    return Plans(
        paths.routes.stops[rows],
        paths.routes.stretches[rows],
        strokes[choice, rows] * np.exp(1j * np.angle(ends - starts))[rows, 0],
        shares[choice, rows],
        np.where(paths.at_ball, np.exp(1j * paths.places), 1j * paths.rails)[rows],
        _chance_of_aim(paths, lengths, cosines)[rows] * likelihoods,
    )


def _strokes(paths: Polylines, lengths: Floats, kept: Floats) -> Floats:
    """Returns (choices, routes) speeds of the cue ball, worked back from speeds of arrival."""
    problem = paths.problem
    speeds = (np.zeros(1) if problem.stops_dead else _ARRIVALS)[:, None] + np.zeros(len(lengths))
    # A ball that is hit has no spin, and loses speed until it rolls.
    kept = kept / (1 + problem.inertia_factor * paths.at_ball)
    for stop in reversed(range(lengths.shape[1])):
        speeds = problem.speeds_before(speeds / kept[:, stop], lengths[:, stop])
    return speeds


def _rolled(
    paths: Polylines, strokes: Floats, lengths: Floats, kept: Floats
) -> tuple[Floats, Floats]:
    """Returns the speeds with which each stop is reached, and the time that it all takes."""
    sliding, rolling = paths.problem.braking
    inertia = paths.problem.inertia_factor  # only a ball that is hit slides
    speed, slip, times, speeds = strokes, 0 * strokes, 0 * strokes, []
    for length, share, hit in zip(lengths.T, kept.T, paths.at_ball.T, strict=True):
        gripped = speed - slip * inertia / (1 + inertia)
        slid = np.minimum((speed**2 - gripped**2) / (2 * sliding + 1e-12), length)
        middle = np.sqrt(speed**2 - 2 * sliding * slid)
        last = np.sqrt(np.maximum(middle**2 - 2 * rolling * (length - slid), 0.0))
        sliding_time = 2 * slid / (speed + middle + 1e-9)
        times = times + sliding_time + 2 * (length - slid) / (middle + last + 1e-9)
        slip_left = np.maximum(slip - (speed - middle) * (1 + 1 / inertia), 0.0)
        slip = np.where(hit, last, slip_left) * share
        speed = last * share
        speeds.append(last)
    return np.stack(speeds, axis=-1), times


def _chance_of_aim(paths: Polylines, lengths: Floats, cosines: Floats) -> Floats:
    """Returns the chance that errors of aim and tilts leave the end within the aperture."""
    problem = paths.problem
    # How far the end moves for a turn of the path here, and for a shift of it.
    lever, shift = np.zeros(len(lengths)), np.ones(len(lengths))
    stray = np.zeros(len(lengths))
    for stop in reversed(range(lengths.shape[1])):
        cushion, ball = paths.at_cushion[:, stop], paths.at_ball[:, stop]
        stray += (lever * SPREAD * paths.bounds[:, stop] * (ball + 2 * cushion)) ** 2
        shift = np.where(ball, lever / (2 * problem.table.radius * cosines[:, stop]), shift)
        lever = lever * ~ball + shift * lengths[:, stop]
    return 1 / np.sqrt(1 + np.pi / 2 * (stray + (lever * _AIM) ** 2) / problem.aperture**2)
