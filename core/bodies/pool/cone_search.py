"""The backward search: cones grow from the wanted end, a whole level of the tree at a time.

A cone is a stretch of places and a range of directions. That holds every real path, and some
that are not, which the relaxation weeds out.
"""

from dataclasses import dataclass

import numpy as np

from ...maths.rows import Rows
from ...maths.vectors import Array, Floats, Ints
from .problem import STEEPEST, ShotProblem

_SECTORS = 4
_WIDEST = 1.55  # radians to either side
_THROW = 0.06  # radians by which friction between two balls can turn the one that is hit
_COMBINATION_CUSHIONS = 2


@dataclass(frozen=True, eq=False)
class Cones(Rows):
    sources: Array  # (cones, 2) the ends of the stretch that it starts from
    headings: Array  # backwards, along its middle
    spreads: Floats  # radians to either side
    speeds: Floats  # the least that is needed at its source
    balls: Ints  # whose path it is
    stops: Ints  # what it starts from: a cushion, the number of cushions plus a ball, or -1
    cushions: Ints  # how many lie between it and the end
    parents: Ints  # in the level before


@dataclass(frozen=True, eq=False)
class Routes(Rows):
    """Orders of cushions and balls, from the cue ball to the end, padded with -1."""

    stops: Ints  # (routes, stops) as in `Cones`
    stretches: Array  # (routes, stops, 2) where each cone starts


def search(problem: ShotProblem) -> Routes:
    """Returns every order of cushions and balls whose cone holds the cue ball."""
    levels, found = [_roots(problem)], []
    while len(cones := levels[-1]):
        rows, headings, spreads, distances = _enclosing(cones, problem.balls[cones.balls])
        speeds = problem.speeds_before(cones.speeds[rows], distances)
        struck = cones.balls[rows] == problem.cue
        found.append(rows[struck & (speeds <= problem.limits.speed)])
        hit = ~struck
        children = Cones.join([
            _off_cushions(problem, cones),
            _hitters(problem, cones, rows[hit], headings[hit], spreads[hit], speeds[hit]),
        ])  # fmt: skip
        levels.append(children.where(children.speeds <= problem.limits.speed))
    width = max([depth + 1 for depth, rows in enumerate(found) if len(rows)], default=1)
    routes = Routes.join([_traced(levels[: n + 1], found[n], width) for n in range(width)])
    return routes[np.unique(routes.stops, axis=0, return_index=True)[1]]


def _roots(problem: ShotProblem) -> Cones:
    if problem.direction is None:
        headings = np.exp(2j * np.pi * np.arange(_SECTORS) / _SECTORS)
        spread, reach = np.pi / _SECTORS, problem.aperture / np.cos(np.pi / _SECTORS)
    else:
        headings, spread = np.array([-problem.direction]), min(problem.goal.angle, _WIDEST)
        reach = problem.aperture / max(np.cos(spread), 0.2)
    zeros = np.zeros(len(headings), dtype=np.int64)
    sources = problem.target + reach * headings[:, None] * np.array([1j, -1j])
    spreads, speeds = np.full(len(zeros), spread), np.zeros(len(zeros))
    return Cones(sources, headings, spreads, speeds, zeros + problem.ball, zeros - 1, zeros, zeros)


def _enclosing(cones: Cones, points: Array) -> tuple[Ints, Array, Floats, Floats]:
    """Returns the cones that hold their points, and the headings, spreads and distances to those."""
    offsets = (points[:, None] - cones.sources) / cones.headings[:, None]
    first = np.angle(offsets[:, 0])
    second = first + np.angle(offsets[:, 1] * offsets[:, 0].conj())
    shift = 2 * np.pi * np.round((first + second) / (4 * np.pi))
    low = np.maximum(np.minimum(first, second) - shift, -cones.spreads)
    high = np.minimum(np.maximum(first, second) - shift, cones.spreads)
    rows = np.flatnonzero(low <= high + 1e-4)
    lengths = np.abs(cones.sources[rows, 0] - cones.sources[rows, 1])
    distances = np.maximum(np.abs(offsets[rows]).min(axis=1) - lengths / 2, 0.0)
    headings = cones.headings[rows] * np.exp(0.5j * (low + high)[rows])
    return rows, headings, np.maximum(high - low, 0.0)[rows] / 2, distances


def _off_cushions(problem: ShotProblem, cones: Cones) -> Cones:
    """Returns a branch at each cushion that a cone reaches, reflected and widened by the tilt."""
    table, rebounds = problem.table.cushions, problem.rebounds
    through_another = (cones.balls != problem.cue) & (cones.balls != problem.ball)
    most = np.where(through_another, _COMBINATION_CUSHIONS, problem.limits.cushions)
    middles = np.angle(1j * cones.headings[:, None] / table.directions)
    possible = np.abs(middles) - cones.spreads[:, None] < STEEPEST
    possible &= (cones.cushions < np.minimum(most, problem.limits.cushions))[:, None]
    rows, walls = (possible & (cones.stops[:, None] != np.arange(len(table)))).nonzero()
    low = np.maximum(middles[rows, walls] - cones.spreads[rows], -STEEPEST)
    high = np.minimum(middles[rows, walls] + cones.spreads[rows], STEEPEST)

    local = ((cones.sources[rows] - table.starts[walls, None]) / table.directions[walls, None]).T
    along, heights = local.real, np.maximum(local.imag, 0.0)
    first = np.maximum((along + heights * np.tan(low)).min(axis=0), 0.0)
    last = np.minimum((along + heights * np.tan(high)).max(axis=0), table.lengths[walls])
    kept = np.flatnonzero((first <= last) & (heights.max(axis=0) > 1e-4))
    rows, walls, first, last = rows[kept], walls[kept], first[kept], last[kept]
    along, heights = along[:, kept], heights[:, kept]
    low = np.maximum(low[kept], np.arctan2(first - along, heights).min(axis=0))
    high = np.minimum(high[kept], np.arctan2(last - along, heights).max(axis=0))

    tilts = rebounds.tilts[walls] + 1e-3
    low, high = rebounds.arriving(walls, low - tilts), rebounds.arriving(walls, high + tilts)
    kept_speed = np.maximum(rebounds.speed_kept(walls, low), rebounds.speed_kept(walls, high))
    kept_speed = np.maximum(kept_speed, rebounds.speed_kept(walls, np.clip(0.0, low, high)))
    speeds = problem.speeds_before(cones.speeds[rows], heights.min(axis=0))
    return Cones(
        table.starts[walls, None] + table.directions[walls, None] * np.column_stack([first, last]),
        1j * table.directions[walls] * np.exp(-0.5j * (low + high)),
        np.minimum((high - low) / 2 + tilts, _WIDEST),
        speeds / kept_speed, cones.balls[rows], walls, cones.cushions[rows] + 1, rows,
    )  # fmt: skip


def _hitters(
    problem: ShotProblem, cones: Cones, rows: Ints, headings: Array, spreads: Floats, speeds: Floats
) -> Cones:
    """Returns the cones of whatever could have hit the balls that some cones hold."""
    hitters = np.array([problem.cue])
    if problem.limits.combinations:
        hitters = np.append(hitters, problem.others[problem.others != problem.ball])
    may_combine = cones.balls[rows] == problem.ball
    may_combine &= cones.cushions[rows] <= _COMBINATION_CUSHIONS
    which, hitter = (may_combine[:, None] | (hitters == problem.cue)).nonzero()
    rows, headings = rows[which], headings[which]
    spreads, balls = spreads[which] + problem.ball_contact.tilt + _THROW, cones.balls[rows]
    edges = headings[:, None] * np.exp(1j * spreads[:, None] * np.array([1, -1]))
    return Cones(
        problem.balls[balls, None] + 2 * problem.table.radius * edges,
        headings,
        np.minimum(problem.limits.cut + spreads, _WIDEST),
        speeds[which] * (1 + problem.inertia_factor) / problem.ball_contact.share,
        hitters[hitter], len(problem.table.cushions) + balls, cones.cushions[rows], rows,
    )  # fmt: skip


def _traced(levels: list[Cones], rows: Ints, width: int) -> Routes:
    stops = np.full((len(rows), width), -1)
    stretches = np.zeros((len(rows), width, 2), dtype=complex)
    for index, level in enumerate(reversed(levels)):
        stops[:, index], stretches[:, index] = level.stops[rows], level.sources[rows]
        rows = level.parents[rows]
    return Routes(stops, stretches)
