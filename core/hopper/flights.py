"""The parabolas between spots, and whether they can be flown."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..maths.rows import Rows
from ..maths.vectors import Bools, Floats, dot, norm, reject, unit
from .figure import CENTRE
from .ground import Ground, Spots

# (hops,) seconds in the air -> (hops,) times of take-off
Timetable = Callable[[Floats], Floats]

_CHORDS = 10
_SNUG = 0.8  # the share of its room that it fills near the ground, which is never quite flat


@dataclass(frozen=True, eq=False)
class Flights(Rows):
    """An axis of length 2 is the take-off and then the landing."""

    times: Floats  # (hops, 2)
    centres: Floats  # (hops, 2, 3)
    velocities: Floats  # (hops, 3) at take-off
    feet: Floats  # (hops, 2, 3) the spots, in the world
    frames: Floats  # (hops, 2, 3, 3)
    thrusts: Floats  # (hops, 2, 3) velocities from the ground, in `frames`; a landing's reversed
    postures: Floats  # (hops, 2, 9)

    @staticmethod
    def none() -> "Flights":
        shapes = (2,), (2, 3), (3,), (2, 3), (2, 3, 3), (2, 3), (2, 9)
        return Flights(*(np.zeros((0, *each)) for each in shapes))

    @property
    def durations(self) -> Floats:
        return self.times[:, 1] - self.times[:, 0]


def air_times(climbs: Floats, rises: Floats, pull: float) -> tuple[Floats, Floats]:
    """Seconds up to the top, and down from it. It always comes down on its spot from above."""
    climbs = np.maximum(climbs, rises + 0.05 * climbs)
    return np.sqrt(2 * climbs / pull), np.sqrt(2 * np.maximum(climbs - rises, 1e-6) / pull)


def fly(
    ground: Ground, origins: Spots, targets: Spots, climbs: Floats, timetable: Timetable
) -> Flights:
    """`climbs` are how far its centre rises after each take-off."""
    setup, count = ground.setup, len(climbs)
    figure, up, pull = setup.figure, setup.up, setup.pull
    spots = Spots.join([origins, targets])[np.arange(2 * count).reshape(2, -1).T.ravel()]
    riding = bool((spots.carriers >= 0).any())

    def ends(durations: Floats) -> tuple[Floats, Floats, Floats]:
        times = timetable(durations)[:, None] + durations[:, None] * (0, 1)
        placed = ground.place(spots, times.ravel())
        return times, placed.points.reshape(-1, 2, 3), placed.frames.reshape(-1, 2, 3, 3)

    def thrusts_of(level: Floats, rising: Floats, falling: Floats) -> Floats:
        drifts = ground.drifts(spots, times.ravel()).reshape(-1, 2, 3) if riding else 0.0
        velocities = level[:, None] + pull * np.column_stack([rising, -falling])[..., None] * up
        return np.einsum("nkij,nki->nkj", frames, velocities - drifts) * [[1], [-1]]

    # Its postures need its velocities, which need its postures. Taking its legs as straight
    # continuations of the parabola breaks the circle.
    times, feet, frames = ends(np.sqrt(8 * climbs / pull))
    chords = feet[:, 1] - feet[:, 0]
    rising, falling = air_times(climbs, dot(chords, up), pull)
    on_legs = figure.tiptoe / pull * (1 / np.maximum(rising, 1e-6) + 1 / falling)
    level = reject(chords, up) / (rising + falling + on_legs)[:, None]
    efforts = thrusts_of(level, rising, falling).reshape(-1, 3) / setup.speed
    postures = figure.extended(efforts, np.arange(2 * count) % 2 == 1).reshape(-1, 2, 9)

    for _ in range(2 if riding else 1):
        centres = feet + dot(frames, postures[:, :, None, CENTRE])
        rising, falling = air_times(climbs, dot(centres[:, 1] - centres[:, 0], up), pull)
        times, feet, frames = ends(rising + falling)
    centres, durations = feet + dot(frames, postures[:, :, None, CENTRE]), rising + falling
    means = (centres[:, 1] - centres[:, 0]) / durations[:, None]
    rising = dot(means, up) / pull + durations / 2
    level = reject(means, up)
    thrusts = thrusts_of(level, rising, durations - rising)
    velocities = level + pull * rising[:, None] * up
    return Flights(times, centres, velocities, feet, frames, thrusts, postures)


def are_possible(ground: Ground, flights: Flights) -> Bools:
    """Whether it is strong enough, pushes away from the ground, and hits nothing on the way."""
    setup = ground.setup
    possible = norm(flights.thrusts[:, 0]) ** 2 <= 2.001 * setup.pull * setup.highest
    possible &= (flights.thrusts[..., 2] > 0).all(axis=1)
    if possible.any():
        possible[possible] = are_clear(ground, flights[possible.nonzero()[0]])
    return possible


def are_clear(ground: Ground, flights: Flights) -> Bools:
    """It needs the ball that holds it, except near its spots, where that would cut the ground."""
    setup, figure = ground.setup, ground.setup.figure
    elapsed = flights.durations[:, None] * np.linspace(0, 1, _CHORDS + 1)
    speeds = flights.velocities[:, None] - 0.5 * setup.pull * elapsed[..., None] * setup.up
    points = flights.centres[:, :1] + speeds * elapsed[..., None]
    heights = dot(points[:, None] - flights.feet[:, :, None], flights.frames[:, :, None, :, 2])
    rising = setup.pull * elapsed < dot(flights.velocities, setup.up)[:, None]
    away = norm(points[:, None] - flights.centres[:, :, None]).min(axis=1)
    room = np.minimum(
        np.where(rising, heights[:, 0], heights[:, 1]), figure.extents.min() / 2 + 0.7 * away
    )
    radii = np.clip(_SNUG * np.minimum(room[:, 1:], room[:, :-1]), 0.0, figure.radius)
    return ~cuts(ground, points, flights.times[:, :1] + elapsed, radii)


def cuts(ground: Ground, points: Floats, times: Floats, radii: Floats) -> Bools:
    """Whether each of (paths, points, 3) polylines runs into the set."""
    chords = np.diff(points, axis=1).reshape(-1, 3)
    moments = (times[:, 1:] + times[:, :-1]).ravel() / 2
    hits = ground.scenery.cast(
        points[:, :-1].reshape(-1, 3), unit(chords), norm(chords), moments, radii.ravel()
    )
    return hits.found.reshape(len(points), -1).sum(axis=1) > 0
