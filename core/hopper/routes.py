"""Footholds between two spots: evenly along the way if it can, and else by a search."""

from collections.abc import Iterator

import numpy as np

from ..maths.vectors import Bools, Floats, Ints, cross, dot, norm, reject, unit
from .flights import air_times, cuts
from .ground import Ground, Spots

_MOST_ALONG, _MOST_ACROSS = 41, 11  # footholds that a search tries
_SCREENED = 300  # hops that it looks at again after each one that fails
_SPARE = 0.9  # of its strength; the rest is for coming down from above
_OFF_CENTRE = 0.6  # the cost, in hops, of a foothold that is not the middle of a stone


def straight_routes(
    ground: Ground, start: Floats, end: Floats, strays: Floats, times: Floats
) -> Iterator[Spots]:
    """The footholds between two points: under whatever hangs over the way, and then over it.

    `strays` are (footholds, 2) shares of a hop by which each is off its even place.
    """
    up = ground.setup.up
    step = (end - start) / (len(strays) + 1)
    along = np.arange(1, len(strays) + 1)[:, None] + strays[:, :1]
    points = start + along * step + strays[:, 1:] * cross(step, up)
    both = np.concatenate([points + lift * up for lift in _lifts(ground)])
    spots, _, roomy = ground.under(both, _depth(ground), np.tile(times, 2))
    low, high = np.arange(len(both)).reshape(2, -1)
    if (roomy[low] | roomy[high]).all():
        under = spots[np.where(roomy[low], low, high)]
        over = spots[np.where(roomy[high], high, low)]
        yield under
        if (norm(under.points - over.points) > 1e-6).any():
            yield over


class Footholds:
    """A graph of the places about the way. A hop is believed possible until it is seen not to be."""

    def __init__(
        self, ground: Ground, start: Spots, target: Spots | None, aim: Floats, stride: float,
        times: tuple[float, float],
    ) -> None:  # fmt: skip
        """`aim` is where `target` is, or where it would be if it could be stood on."""
        setup = ground.setup
        self._ground, self._aim, self._has_target = ground, aim, target is not None
        found, self._times, central = _scatter(ground, start, aim, stride, times)
        self.spots = Spots.join([start, found, *([] if target is None else [target])])
        self._times = np.concatenate([times[:1], self._times, times[1:] * self._has_target])
        self._points = ground.place(self.spots, self._times).points
        points = self._points - self._points[0]
        heights, squares = points @ setup.up, dot(points, points)
        lengths = np.sqrt(np.maximum(squares + squares[:, None] - 2 * points @ points.T, 0.0))
        # The least energy that gets from one point to another is that of a climb of half this.
        needs = heights - heights[:, None] + lengths
        self._costs = 1 + (lengths / stride) ** 2
        self._costs[:, 1 : 1 + len(central)] += _OFF_CENTRE * ~central
        self._costs[needs > 2 * _SPARE * setup.highest] = np.inf
        self._unscreened = np.isfinite(self._costs)

    def best_route(self) -> tuple[Ints, bool]:
        """From the start to the target, or else to as near as it gets; and which of those."""
        totals, previous = _shortest_paths(self._costs, 0)
        arrives = self._has_target and bool(np.isfinite(totals[-1]))
        gaps = norm(self._points - self._aim) + 0.1 * self._ground.setup.figure.size * totals
        route = [len(totals) - 1 if arrives else int(gaps.argmin())]
        while route[-1]:
            route.append(int(previous[route[-1]]))
        return np.array(route[::-1]), arrives

    def forbid(self, route: Ints, failed: Bools) -> None:
        """Whatever stopped these hops may stop the next best too, so those get a quick look."""
        self._costs[route[:-1][failed], route[1:][failed]] = np.inf
        before, after = _shortest_paths(self._costs, 0), _shortest_paths(self._costs.T, route[-1])
        through = np.where(self._unscreened, before[0][:, None] + self._costs + after[0], np.inf)
        best = np.argpartition(through.ravel(), min(_SCREENED, through.size - 1))[:_SCREENED]
        origins, targets = np.divmod(best[np.isfinite(through.ravel()[best])], len(through))
        if len(origins):
            self._unscreened[origins, targets] = False
            shut = self._are_shut(origins, targets)
            self._costs[origins[shut], targets[shut]] = np.inf

    def _are_shut(self, origins: Ints, targets: Ints) -> Bools:
        """Whether a low arc, a middling one and the highest all run into something."""
        setup, up = self._ground.setup, self._ground.setup.up
        starts = self._points[origins] + setup.figure.tiptoe * up
        chords = self._points[targets] - self._points[origins]
        rises, spans = dot(chords, up), norm(reject(chords, up))
        highest = (setup.highest + np.sqrt(np.maximum(setup.highest**2 - spans**2 / 4, 0.0))) / 2
        shares, shut = np.linspace(0, 1, 6), np.ones(len(origins), dtype=bool)
        for effort in (0.2, 0.5, 1.0):
            rows = shut.nonzero()[0]
            if not len(rows):
                break
            durations = np.add(*air_times(effort * highest[rows], rises[rows], setup.pull))
            bulges = 0.5 * setup.pull * durations[:, None] ** 2 * shares * (1 - shares)
            points = starts[rows, None] + chords[rows, None] * shares[:, None]
            times = self._times[origins[rows], None] + durations[:, None] * shares
            radii = np.full((len(rows), len(shares) - 1), 0.4 * setup.figure.extents.min())
            shut[rows] = cuts(self._ground, points + bulges[..., None] * up, times, radii)
        return shut


def _lifts(ground: Ground) -> tuple[float, float]:
    """The heights over the way from which it looks down for footholds."""
    setup = ground.setup
    return setup.figure.height, setup.highest + setup.figure.height


def _depth(ground: Ground) -> float:
    return 3 * ground.setup.highest + ground.setup.figure.height


def _scatter(
    ground: Ground, start: Spots, aim: Floats, stride: float, times: tuple[float, float]
) -> tuple[Spots, Floats, Bools]:
    """Footholds on a grid and on stones, about when it would get to each, and which are stones."""
    setup, up = ground.setup, ground.setup.up
    here = ground.place(start, times[0]).points[0]
    distance = max(float(norm(reject(aim - here, up))), 1e-6)
    ahead = unit(reject(aim - here, up) + 1e-9 * start.frames[0, :, 1])
    margin = max(2 * stride, distance / 2)
    count = min(round((distance + 2 * stride) / (0.4 * stride)) + 1, _MOST_ALONG)
    along, across = np.meshgrid(
        np.linspace(-stride, distance + stride, count),
        margin * np.sinh(np.linspace(-1.5, 1.5, _MOST_ACROSS)) / np.sinh(1.5),
    )
    along, across = along.reshape(-1, 1), across.reshape(-1, 1)
    rises = np.clip(along / distance, 0, 1) * dot(aim - here, up)
    grid = here + along * ahead + across * cross(ahead, up) + rises * up
    stones = ground.stones(sum(times) / 2) + setup.figure.height * up
    stones = stones[np.argsort(norm(stones - here) + norm(stones - aim))[:200]]
    points = np.concatenate([stones, *(grid + lift * up for lift in _lifts(ground))])
    moments = np.interp(dot(points - here, ahead), (0, distance), times)
    moments[: len(stones)] = sum(times) / 2
    spots, _, roomy = ground.under(points, _depth(ground), moments)
    low, high = spots.points[len(stones) :].reshape(2, -1, 3)
    roomy[-len(grid) :] &= norm(high - low) > 1e-6
    kept = roomy.nonzero()[0]
    return spots[kept], moments[kept], kept < len(stones)


def _shortest_paths(costs: Floats, source: int) -> tuple[Floats, Ints]:
    """The least total cost to each node, and the node before it."""
    totals, previous = np.full(len(costs), np.inf), np.zeros(len(costs), dtype=np.int64)
    totals[source], changed = 0.0, np.array([source])
    while len(changed):
        offers = totals[changed, None] + costs[changed]
        best = offers.argmin(axis=0)
        least = offers[best, np.arange(len(costs))]
        better = (least < totals).nonzero()[0]
        totals[better], previous[better], changed = least[better], changed[best[better]], better
    return totals, previous
