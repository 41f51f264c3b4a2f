"""Routes as straight lines on the table, which relax towards their least eccentric bounces."""

import numpy as np

from ...maths.vectors import Array, Bools, Floats, Ints
from ..spheres.impact import lean_limits
from .cone_search import Routes
from .problem import STEEPEST, ShotProblem
from .table import wedge

EXACT = 2e-4  # radians of tilt that count as none
_NUDGE = 1e-6
_MARGIN = 0.003  # metres by which a path clears what is in its way
_END_MARGIN = 0.4  # radii at each end of a cushion that are left alone


class Polylines:
    """Routes, with one number at each stop: how far along a cushion, round a ball or off the end."""

    def __init__(self, problem: ShotProblem, routes: Routes, places: Floats | None = None) -> None:
        self.problem, self.routes = problem, routes
        stops, cushions = routes.stops, problem.table.cushions
        self.at_cushion = (stops >= 0) & (stops < len(cushions))
        self.at_ball = stops >= len(cushions)
        self.at_end = np.arange(stops.shape[1]) == (stops >= 0).sum(axis=1, keepdims=True)
        self.used = self.at_end | (stops >= 0)
        self.walls = stops * self.at_cushion
        balls = problem.balls[(stops - len(cushions)) * self.at_ball]
        self.bases = np.where(self.at_ball, balls, problem.target)
        self.bases = np.where(self.at_cushion, cushions.starts[self.walls], self.bases)
        self.rails = cushions.directions[self.walls]
        self.bounds = problem.rebounds.tilts[self.walls]
        self.bounds[self.at_ball] = problem.ball_contact.tilt
        self.bounds[self.at_end] = 0.95 * problem.goal.angle
        self.bounds = np.maximum(self.bounds, EXACT)
        margins = _END_MARGIN * problem.table.radius * self.at_cushion
        self.low = np.where(self.at_ball, -np.inf, margins - problem.aperture * self.at_end)
        self.high = cushions.lengths[self.walls] * self.at_cushion - self.low
        if places is None:
            middles = routes.stretches.mean(axis=2) - self.bases
            along_rails = (middles / self.rails).real * self.at_cushion
            places = np.where(self.at_ball, np.angle(middles), along_rails)
        self.places = places
        # From each bounce to the line that leaves it
        self.drifts = np.zeros(stops.shape, dtype=complex)
        # (routes, shadows): the leg, the obstacle, and the clearance, whose sign says on which side
        self.shadows: tuple[Ints, Array, Floats] | None = None

    def where(self, mask: Bools) -> "Polylines":
        some = Polylines(self.problem, self.routes.where(mask), self.places[mask])
        some.drifts = self.drifts[mask]
        return some

    def legs(self, places: Floats) -> tuple[Array, Array]:
        """Returns the (..., routes, stops) start and end of the line that leads to each stop."""
        ends = self.bases + places * self.rails * self.at_cushion
        starts = np.roll(ends + self.drifts, 1, axis=-1)
        starts[..., 0] = self.problem.balls[self.problem.cue]
        diameter = 2 * self.problem.table.radius
        ends[..., self.at_ball] += diameter * np.exp(1j * places[..., self.at_ball])
        last = self.problem.target - starts[..., self.at_end]
        ends[..., self.at_end] += 1j * places[..., self.at_end] * last / (np.abs(last) + 1e-12)
        return starts, ends

    def angles(self, places: Floats) -> tuple[Floats, Floats, Floats]:
        """Returns the tilt that each stop needs, and the angles of arriving and leaving."""
        problem, (starts, ends) = self.problem, self.legs(places)
        headings = np.angle(ends - starts)
        following, rails = np.roll(headings, -1, axis=-1), np.angle(self.rails)
        arriving = _wrapped(headings - np.where(self.at_ball, places + np.pi, rails - np.pi / 2))
        off_rails = rails + np.pi / 2 - following
        leaving = _wrapped(np.where(self.at_ball, following - places - np.pi, off_rails))
        throws = problem.ball_contact.friction * np.sin(arriving)
        on_rails = -problem.rebounds.tilt(self.walls, arriving, leaving) * self.at_cushion
        tilts = np.where(self.at_ball, leaving - throws, on_rails)
        if problem.direction is not None:
            tilts = np.where(self.at_end, _wrapped(headings - np.angle(problem.direction)), tilts)
        return tilts, arriving, leaving

    def relax(self, rounds: int, power: float = 0.0) -> None:
        """Takes Gauss-Newton steps. A higher power cares more for the worst bounce."""
        width = self.places.shape[1]
        # A stop's tilt depends only on itself and its neighbours, so three nudges give all slopes.
        colours = np.arange(width) % 3
        nudges = _NUDGE * (np.arange(-1, 3)[:, None, None] == colours)
        band = np.abs(np.arange(width)[:, None] - np.arange(width)) <= 1
        longest = np.where(self.at_ball, 0.4, 12 * self.problem.table.radius)
        for _ in range(rounds):
            tilts, arriving, _ = self.angles(self.places + nudges)
            # A glancing bounce is a gentle one, which the simulator hardly tilts.
            room = np.clip(3 * np.cos(arriving[0]) - 0.25, 0.01, 1.0)
            shares = tilts / np.maximum(self.bounds * np.where(self.at_cushion, room, 1.0), EXACT)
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

    def _avoid_shadows(
        self, nudges: Floats, colours: Ints, normal: Floats, gradient: Floats
    ) -> None:
        assert self.shadows is not None
        legs, obstacles, clearances = self.shadows
        nudged = self.legs(self.places + nudges)
        starts, ends = (np.take_along_axis(each, legs[None], 2) for each in nudged)
        sides = ((obstacles - starts) * np.exp(-1j * np.angle(ends - starts))).imag
        depths = (np.abs(clearances) + _MARGIN - sides * np.sign(clearances)) / (0.1 * _MARGIN)
        moving = np.isin(legs[..., None] - np.arange(len(colours)), (0, 1))
        moving &= (depths[0] > -5)[..., None]
        slopes = (depths[1:] - depths[0])[colours].transpose(1, 2, 0) * moving / _NUDGE
        normal += slopes.transpose(0, 2, 1) @ slopes
        gradient += np.einsum("prs,pr->ps", slopes, depths[0])

    def worst(self) -> Floats:
        """Returns each route's largest share of a bound; infinite if a ball goes the wrong way."""
        tilts, arriving, leaving = self.angles(self.places)
        steepest = np.where(self.at_ball, self.problem.limits.cut, STEEPEST)
        wrong = np.maximum(np.abs(arriving), np.abs(leaving)) > steepest
        wrong &= self.routes.stops >= 0
        # The simulator lets no tilt send a ball into the true surface, or back where it came from.
        restitution = self.problem.rebounds.restitution
        least, most = lean_limits(np.cos(arriving), np.abs(np.sin(arriving)), restitution, 0.0)
        forward = -np.tan(tilts) * np.sign(arriving)
        wrong |= self.at_cushion & ((forward < least - EXACT) | (forward > most + EXACT))
        return np.where(wrong, np.inf, np.abs(tilts) / self.bounds).max(axis=1)

    def obstructions(self) -> tuple[Floats, Ints, Array, Floats]:
        """Returns how deep each route is in its worst obstacle's shadow, then as `shadows`."""
        problem, table, (starts, ends) = self.problem, self.problem.table, self.legs(self.places)
        pockets = [each for each in table.pockets if each is not problem.pocket]
        mouths = [each.mouth for each in pockets]
        points = np.concatenate([problem.balls[problem.others], mouths, table.walls.ravel()])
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
        apart = wedge(ends - starts, a - starts) * wedge(ends - starts, b - starts)
        across = wedge(b - a, starts - a) * wedge(b - a, ends - a)
        return ((apart < 0) & (across < 0) & self.used[..., None]).any(axis=(1, 2))


def _wrapped(angles: Floats) -> Floats:
    return angles - 2 * np.pi * np.rint(angles / (2 * np.pi))
