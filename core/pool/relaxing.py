"""Each route is traced forward and relaxed to its least eccentric bounces, all routes at once."""

from dataclasses import dataclass

import numpy as np

from ..bodies.luck import liveliness
from ..goals import GoalKind
from ..rows import Rows
from ..variations import SPREAD
from ..vectors import Array, Bools, Floats, Ints
from .backward import Routes
from .problem import STEEPEST, ShotProblem

_EXACT = 2e-4  # radians of tilt that count as none
_NUDGE = 1e-6
_ARRIVALS = np.array([0.7, 1.1, 1.7, 0.35, 0.1])  # m/s at the end, in order of preference
_DROP_TIME = 0.8  # seconds in which a sunk ball settles
_AIM = np.radians(0.4)  # the standard deviation of a good player's stroke
_SHADOWS = 2  # obstacles that a route is bent round
_MARGIN = 0.001  # metres


@dataclass(frozen=True, eq=False)
class Plans(Rows):
    """Shots as straight lines on the table."""

    stops: Ints  # (plans, stops) as in `Routes`
    stretches: Array
    aims: Array  # the cue ball's velocity
    shares: Floats  # (plans, stops) tilts, as shares of their bounds; to the left of each normal
    normals: Array  # (plans, stops) towards the ball that arrives
    chances: Floats  # that a good player makes it


class _Paths:
    """Routes, with one number at each stop: how far along a cushion, round a ball or off the end."""

    def __init__(self, problem: ShotProblem, routes: Routes, places: Floats | None = None) -> None:
        self.problem, self.routes = problem, routes
        stops, cushions = routes.stops, problem.table.cushions
        self.at_cushion, self.at_ball = (stops >= 0) & (stops < len(cushions)), stops >= len(cushions)
        self.at_end = np.arange(stops.shape[1]) == (stops >= 0).sum(axis=1, keepdims=True)
        self.used = self.at_end | (stops >= 0)
        self.walls = stops * self.at_cushion
        balls = problem.balls[(stops - len(cushions)) * self.at_ball]
        self.bases = np.where(self.at_ball, balls, problem.target)
        self.bases = np.where(self.at_cushion, cushions.starts[self.walls], self.bases)
        self.rails = cushions.directions[self.walls]
        self.bounds = np.where(self.at_ball, problem.kiss[2], problem.rebounds.tilts[self.walls])
        self.bounds[self.at_end] = 0.95 * problem.goal.angle
        self.bounds = np.maximum(self.bounds, _EXACT)
        self.low = np.where(self.at_ball, -np.inf, -problem.aperture * self.at_end)
        self.high = np.where(self.at_cushion, cushions.lengths[self.walls], -self.low)
        if places is None:
            middles = routes.stretches.mean(axis=2) - self.bases
            places = np.where(self.at_ball, np.angle(middles), (middles / self.rails).real * self.at_cushion)
        self.places = places
        # (routes, shadows): the leg, the obstacle, and the clearance, whose sign says on which side
        self.shadows: tuple[Ints, Array, Floats] | None = None

    def only(self, rows: Ints) -> "_Paths":
        return _Paths(self.problem, self.routes[rows], self.places[rows])

    def legs(self, places: Floats) -> tuple[Array, Array]:
        """(..., routes, stops) the start and the end of the line that leads to each stop."""
        ends = self.bases + places * self.rails * self.at_cushion
        starts = np.roll(ends, 1, axis=-1)
        starts[..., 0] = self.problem.balls[self.problem.cue]
        ends[..., self.at_ball] += 2 * self.problem.table.radius * np.exp(1j * places[..., self.at_ball])
        last = self.problem.target - starts[..., self.at_end]
        ends[..., self.at_end] += 1j * places[..., self.at_end] * last / (np.abs(last) + 1e-12)
        return starts, ends

    def angles(self, places: Floats) -> tuple[Floats, Floats, Floats]:
        """At each stop: the tilt that it needs, and the angles of arriving and leaving."""
        problem, (starts, ends) = self.problem, self.legs(places)
        headings = np.angle(ends - starts)
        following, rails = np.roll(headings, -1, axis=-1), np.angle(self.rails)
        arriving = _wrapped(headings - np.where(self.at_ball, places + np.pi, rails - np.pi / 2))
        leaving = _wrapped(np.where(self.at_ball, following - places - np.pi, rails + np.pi / 2 - following))
        tilts = np.where(
            self.at_ball,
            leaving - problem.kiss[1] * np.sin(arriving),
            -problem.rebounds.tilt(self.walls, arriving, leaving) * self.at_cushion,
        )
        if problem.direction is not None:
            tilts = np.where(self.at_end, _wrapped(headings - np.angle(problem.direction)), tilts)
        return tilts, arriving, leaving

    def relax(self, rounds: int, power: float = 0.0) -> None:
        """Gauss-Newton steps. A higher power cares more for the worst bounce than for the rest."""
        width = self.places.shape[1]
        # A stop's tilt depends only on itself and its neighbours, so three nudges give all slopes.
        colours = np.arange(width) % 3
        nudges = _NUDGE * (np.arange(-1, 3)[:, None, None] == colours)
        band = np.abs(np.arange(width)[:, None] - np.arange(width)) <= 1
        longest = np.where(self.at_ball, 0.4, 12 * self.problem.table.radius)
        for _ in range(rounds):
            shares = self.angles(self.places + nudges)[0] / self.bounds
            slopes = (shares[1:] - shares[0])[colours].transpose(1, 2, 0) * (band / _NUDGE)
            off = self.at_end / self.problem.aperture
            residuals = np.column_stack([shares[0], (off * self.places).sum(axis=1)])
            slopes = np.concatenate([slopes, off[:, None]], axis=1)
            sizes = np.abs(residuals) + 1e-9
            weights = (sizes / sizes.max(axis=1, keepdims=True)) ** power + 1e-3
            normal = slopes.transpose(0, 2, 1) @ (weights[..., None] * slopes) * (1 + power)
            gradient = np.einsum("prs,pr->ps", slopes, weights * residuals)
            if self.shadows is not None:
                self._avoid_shadows(nudges, colours, normal, gradient)
            stuck = np.where(gradient > 0, self.places <= self.low, self.places >= self.high)
            normal += np.eye(width) * (1e-3 + 1e12 * stuck[:, None])
            step = np.linalg.solve(normal, -gradient[..., None])[..., 0]
            step /= np.maximum(np.abs(step / longest).max(axis=1, keepdims=True), 1.0)
            self.places = np.clip(self.places + step, self.low, self.high)

    def _avoid_shadows(self, nudges: Floats, colours: Ints, normal: Floats, gradient: Floats) -> None:
        assert self.shadows is not None
        legs, obstacles, clearances = self.shadows
        starts, ends = (np.take_along_axis(each, legs[None], 2) for each in self.legs(self.places + nudges))
        sides = ((obstacles - starts) * np.exp(-1j * np.angle(ends - starts))).imag
        depths = (np.abs(clearances) + _MARGIN - sides * np.sign(clearances)) / (0.1 * _MARGIN)
        moving = np.isin(legs[..., None] - np.arange(len(colours)), (0, 1)) & (depths[0] > -5)[..., None]
        slopes = (depths[1:] - depths[0])[colours].transpose(1, 2, 0) * moving / _NUDGE
        normal += slopes.transpose(0, 2, 1) @ slopes
        gradient += np.einsum("prs,pr->ps", slopes, depths[0])

    def worst(self) -> Floats:
        """(routes,) the largest share of a bound; infinite if a ball goes the wrong way."""
        tilts, arriving, leaving = self.angles(self.places)
        steepest = np.where(self.at_ball, self.problem.limits.cut, STEEPEST)
        wrong = (np.maximum(np.abs(arriving), np.abs(leaving)) > steepest) & (self.routes.stops >= 0)
        return np.where(wrong, np.inf, np.abs(tilts) / self.bounds).max(axis=1)

    def obstructions(self) -> tuple[Floats, Ints, Array, Floats]:
        """For each route's worst obstacle: how deep the path is in its shadow; then as `shadows`."""
        problem, table, (starts, ends) = self.problem, self.problem.table, self.legs(self.places)
        pockets = [each for each in table.pockets if each is not problem.pocket]
        points = np.concatenate([problem.balls[problem.others], [each.mouth for each in pockets], table.walls.ravel()])
        clearances = np.full(len(points), table.radius)
        clearances[: len(problem.others)] *= 2
        clearances[len(problem.others) :][: len(pockets)] = [0.5 * each.width for each in pockets]
        local = (points - starts[..., None]) * np.exp(-1j * np.angle(ends - starts))[..., None]
        beyond = local.real - np.clip(local.real, 0.0, np.abs(ends - starts)[..., None])
        depths = np.where(self.used[..., None], clearances - np.hypot(beyond, local.imag), -1.0)
        # A ball is in the way until the line that ends on it.
        hit = self.routes.stops[..., None] == len(table.cushions) + problem.others
        depths[..., : len(problem.others)][np.cumsum(hit, axis=1) > 0] = -1.0
        routes = np.arange(len(depths))
        legs, worst = np.divmod(depths.reshape(len(routes), -1).argmax(axis=1), len(points))
        signed = np.copysign(clearances[worst], local.imag[routes, legs, worst])
        return depths[routes, legs, worst], legs, points[worst], signed

    def goes_through_a_wall(self) -> Bools:
        starts, ends = (each[..., None] for each in self.legs(self.places))
        a, b = self.problem.table.walls.T
        apart = ((a - starts) * (ends - starts).conj()).imag * ((b - starts) * (ends - starts).conj()).imag
        across = ((starts - a) * (b - a).conj()).imag * ((ends - a) * (b - a).conj()).imag
        return ((apart < 0) & (across < 0) & self.used[..., None]).any(axis=(1, 2))


def relax(problem: ShotProblem, routes: Routes) -> Plans:
    """The routes that can be played, most likely first."""
    paths = _Paths(problem, routes)
    for rounds, power, hopeless in ((3, 0.0, 0.35), (3, 0.0, 0.0), (4, 6.0, 0.0)):
        if len(paths.routes):
            paths.relax(rounds, power)
            misses = np.abs(paths.angles(paths.places)[0]) - 2 * paths.bounds
            paths = paths.only(np.flatnonzero(misses.max(axis=1) <= hopeless + 0.01))
    if len(paths.routes):
        paths = _out_of_shadows(paths)
    plans = _played(paths.only(np.flatnonzero((paths.worst() <= 1) & ~paths.goes_through_a_wall())))
    return plans[np.argsort(-plans.chances, kind="stable")]


def _out_of_shadows(paths: _Paths) -> _Paths:
    depths, *_ = paths.obstructions()
    rows = np.flatnonzero(depths > 0)
    if len(rows):
        blocked, shadows = paths.only(rows), []
        for _ in range(_SHADOWS):
            shadows.append(blocked.obstructions()[1:])
            legs, obstacles, clearances = (np.column_stack(each) for each in zip(*shadows, strict=True))
            blocked.shadows = legs, obstacles, clearances
            blocked.relax(3, 2.0)
        paths.places[rows], depths[rows] = blocked.places, blocked.obstructions()[0]
    return paths.only(np.flatnonzero(depths <= 0))


def _played(paths: _Paths) -> Plans:
    """Work back from the end to the speed of the stroke, and to how far the end strays with each error."""
    problem, goal = paths.problem, paths.problem.goal
    (starts, ends), (tilts, arriving, _) = paths.legs(paths.places), paths.angles(paths.places)
    lengths = np.abs(ends - starts) * paths.used
    stopping = goal.kind == GoalKind.REST and problem.pocket is None
    speeds = (np.zeros(1) if stopping else _ARRIVALS)[:, None] + np.zeros(len(lengths))
    lively, times = np.ones((*speeds.shape, lengths.shape[1])), np.zeros_like(speeds)
    lever, shift, stray = np.zeros(len(lengths)), np.ones(len(lengths)), np.zeros(len(lengths))
    sliding = (1 + problem.setup.bodies[problem.ball].inertia_factor) / problem.kiss[0]
    for stop in reversed(range(lengths.shape[1])):
        cushion, ball, cosine = paths.at_cushion[:, stop], paths.at_ball[:, stop], np.cos(arriving[:, stop])
        kept = problem.rebounds.speed_kept(paths.walls[:, stop], arriving[:, stop] - tilts[:, stop])
        speeds = speeds * np.where(cushion, 1 / kept, np.where(ball, sliding / cosine, 1.0))
        lively[..., stop] = liveliness(speeds * cosine, problem.setup.settling_speeds[problem.cue])
        stray += (lever * SPREAD * paths.bounds[:, stop] * (ball + 2 * cushion)) ** 2
        shift = np.where(ball, lever / (2 * problem.table.radius * cosine), shift)
        lever = lever * ~ball + shift * lengths[:, stop]
        earlier = np.sqrt(speeds**2 + 2 * problem.braking * lengths[:, stop])
        times, speeds = times + 2 * lengths[:, stop] / (speeds + earlier + 1e-12), earlier

    tilting = (paths.routes.stops >= 0) & (paths.bounds > _EXACT)
    shares = np.tan(tilts) * tilting / (np.tan(paths.bounds) * lively + 1e-12)
    cue = problem.setup.bodies[problem.cue]
    deadline = min(problem.setup.end_of(cue), np.inf if goal.time is None else goal.time + goal.slack)
    works = (np.abs(shares) <= 1).all(axis=2) & (speeds <= problem.limits.speed)
    works &= cue.release + times + _DROP_TIME * (problem.pocket is not None) <= deadline
    rows = np.flatnonzero(works.any(axis=0))
    choice = works.argmax(axis=0)[rows]
    chances = 1 / np.sqrt(1 + np.pi / 2 * (stray + (lever * _AIM) ** 2) / problem.aperture**2)
    return Plans(
        paths.routes.stops[rows],
        paths.routes.stretches[rows],
        speeds[choice, rows] * np.exp(1j * np.angle(ends - starts))[rows, 0],
        shares[choice, rows],
        np.where(paths.at_ball, np.exp(1j * paths.places), 1j * paths.rails)[rows],
        chances[rows] * np.exp(-0.5 * (shares[choice, rows] ** 2).sum(axis=1) / SPREAD**2),
    )


def _wrapped(angles: Floats) -> Floats:
    return angles - 2 * np.pi * np.rint(angles / (2 * np.pi))
