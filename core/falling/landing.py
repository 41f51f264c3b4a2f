"""Where falls meet the set: they glance off walls, and ease flat on whatever can hold them."""

from dataclasses import dataclass

import numpy as np

from ..geometry.scenery import Hits
from ..maths import rotations
from ..maths.vectors import UP, Floats, Ints, cross, dot, least_of_each, norm, reject, unit
from .flight import STEP, Flights
from .setup import FallSetup

_STRIDE = 4  # samples in each straight stretch that is tried against the set
_STEEPEST = 0.6  # cosine of the steepest slope that holds a leaf
_GLANCES = 5
_SLIDE = 0.3  # share of its speed across the ground that it slides on with
_CLEARANCE = 0.0003  # metres


@dataclass(frozen=True, eq=False)
class Landings:
    """For each leaf; times count from its release, and are infinite if it never lands."""

    touches: Floats
    rests: Floats
    normals: Floats  # (leaves, 3)


def land(setup: FallSetup, flights: Flights, lifts: Floats | float = 0.0) -> Landings:
    """Changes the flights in place. `lifts` keep leaves that lie on each other from flickering."""
    count, up = len(flights.positions), setup.level[2]
    lifts = lifts + np.zeros(count)
    landings = Landings(np.full(count, np.inf), np.full(count, np.inf), np.zeros((count, 3)))
    rows, since = np.arange(count), np.zeros(count, dtype=np.int64)
    for attempt in range(_GLANCES + 1 if setup.colliders else 0):
        # The last try is by its centre, so that one that is wedged still does not go through.
        radius = setup.clearance * (attempt < _GLANCES)
        rows, samples, hits = _first_hits(setup, flights, rows, since, radius)
        places = flights.positions[rows, samples]
        times = flights.releases.times[rows] + samples * STEP
        velocities = (flights.positions[rows, samples + 1] - places) / STEP
        slides = reject(velocities, hits.normals) * _SLIDE * setup.easing_time
        ground = _ground_under(setup, places, slides, times)
        holds = (dot(ground.normals, up) > _STEEPEST) & (dot(hits.normals, up) > 0.3)
        if attempt == _GLANCES:
            ground, holds, slides = hits, hits.found, 0 * slides
        own = holds.nonzero()[0]
        if len(own):
            feet = places + slides - ground.times[:, None] * up * (attempt < _GLANCES)
            held = rows[own]
            _settle(
                setup, flights, held, samples[own], feet[own], ground[own], lifts[held], landings
            )
        since[rows] = samples
        rows = rows[~holds]
        if not len(rows):
            break
        _glance(setup, flights, rows, samples[~holds], hits.normals[~holds])
    return landings


def _first_hits(
    setup: FallSetup, flights: Flights, rows: Ints, since: Ints, radius: float
) -> tuple[Ints, Ints, Hits]:
    """Which of some leaves meet the set, and the sample before each does."""
    points = flights.positions[rows, ::_STRIDE]
    knots = np.arange(points.shape[1] - 1) * _STRIDE
    heights = points @ setup.level[2]
    low, high = setup.scenery.extent(setup.level[2])
    possible = np.minimum(heights[:, 1:], heights[:, :-1]) < high + radius
    possible &= np.maximum(heights[:, 1:], heights[:, :-1]) > low - radius
    which, stretch = (possible & (knots + _STRIDE > since[rows, None])).nonzero()
    chords = points[which, stretch + 1] - points[which, stretch]
    times = flights.releases.times[rows[which]] + knots[stretch] * STEP
    hits = setup.scenery.cast(points[which, stretch], unit(chords), norm(chords), times, radius)
    found = hits.found.nonzero()[0]
    first = least_of_each(which[found], stretch[found].astype(float), len(rows))
    first = found[first[first >= 0]]
    shares = hits.times[first] / (norm(chords[first]) + 1e-12)
    return (
        rows[which[first]],
        knots[stretch[first]] + (np.minimum(shares, 0.99) * _STRIDE).astype(np.int64),
        hits[first],
    )


def _ground_under(setup: FallSetup, places: Floats, slides: Floats, times: Floats) -> Hits:
    """Where each would slide to; or, if that is over a brink or up a step, straight under it."""
    down = -setup.level[2] + 0 * places
    reach = 3 * setup.outline.reach + 2 * STEP * setup.sheet.speed
    ground = setup.scenery.cast(places + slides, down, reach, times)
    blocked = setup.scenery.cast(
        places, unit(slides), norm(slides) + setup.outline.reach, times
    ).found
    rows = (~ground.found | blocked).nonzero()[0]
    slides[rows] = 0.0
    ground[rows] = setup.scenery.cast(places[rows], down[rows], reach, times[rows])
    ground.times[~ground.found] = 0.0
    return ground


def _glance(setup: FallSetup, flights: Flights, rows: Ints, samples: Ints, normals: Floats) -> None:
    """What is left of each path loses its travel into the wall, for as long as the wall is there."""
    normals = unit(reject(normals, setup.level[2]) + 1e-6 * setup.level[0])
    paths = flights.positions[rows]
    steps = np.arange(flights.positions.shape[1])
    own = np.arange(len(rows))
    after = steps - samples[:, None]
    depths = (
        dot(paths[own, samples][:, None] - paths, normals[:, None]) + 0.15 * setup.outline.reach
    )
    pushes = np.maximum.accumulate(np.maximum(depths, 0.0) * (after >= 0), axis=1)
    pushed = paths[:, ::_STRIDE] + pushes[:, ::_STRIDE, None] * normals[:, None]
    times = flights.releases.times[rows, None] + steps[::_STRIDE] * STEP
    inwards = np.repeat(-normals, pushed.shape[1], axis=0)
    beside = setup.scenery.cast(
        pushed.reshape(-1, 3),
        inwards,
        pushes[:, ::_STRIDE].ravel() + 3 * setup.outline.reach,
        times.ravel(),
    )
    beyond = ~beside.found.reshape(len(rows), -1) & (after[:, ::_STRIDE] > 3 * _STRIDE)
    last = np.where(beyond.any(axis=1), beyond.argmax(axis=1) * _STRIDE, len(steps) - 1)
    pushes = np.minimum(pushes, pushes[own, last][:, None])
    for _ in range(6):  # it starts to turn aside a little early, as the air at a wall makes it
        pushes[:, 1:-1] = np.maximum(pushes[:, 1:-1], (pushes[:, :-2] + pushes[:, 2:]) / 2)
    flights.positions[rows] = paths + pushes[..., None] * normals[:, None]


def _settle(
    setup: FallSetup,
    flights: Flights,
    rows: Ints,
    samples: Ints,
    feet: Floats,
    ground: Hits,
    lifts: Floats,
    landings: Landings,
) -> None:
    """Its own motion slows to a stop while it turns flat, and no point of it goes under the ground."""
    count, points = max(round(setup.easing_time / STEP), 2), setup.outline.points
    total, normals = flights.positions.shape[1], ground.normals
    shares = (np.arange(count + 1) / count)[:, None]
    eased = shares**3 * (10 - 15 * shares + 6 * shares**2)
    carried = shares * (1 - shares) ** 3 * count
    start, turn = flights.positions[rows, samples], flights.orientations[rows, samples]
    spin = rotations.turn_between(turn, flights.orientations[rows, samples + 1])
    facing = rotations.rotate(turn, UP)
    facing *= np.copysign(1.0, dot(facing, normals))[:, None]
    tipping = (
        unit(cross(facing, normals)) * np.arccos(np.clip(dot(facing, normals), -1, 1))[:, None]
    )
    turns = rotations.multiply(
        rotations.from_turn(eased * tipping[:, None] + carried * spin[:, None]), turn[:, None]
    )

    # (leaves, samples): how high its centre must be for every point of it to clear the ground
    own_normals = rotations.rotate(rotations.inverse(turns), normals[:, None])
    under = _CLEARANCE - (own_normals @ points.T).min(axis=2)
    tips = (
        feet[:, None]
        + rotations.rotate(turns[:, -1:], points)
        + (under[:, -1:, None] + setup.outline.reach) * normals[:, None]
    )
    times = flights.releases.times[rows] + samples * STEP
    bumps = setup.scenery.cast(
        tips.reshape(-1, 3),
        np.repeat(-normals, len(points), axis=0),
        setup.outline.reach,
        np.repeat(times, len(points)),
    )
    bump_heights = setup.outline.reach - bumps.times.reshape(len(rows), -1)
    lifts = lifts + np.maximum(bump_heights, 0.0).max(axis=1)
    rest = feet + (under[:, -1] + lifts)[:, None] * normals
    onward = flights.positions[rows, samples + 1] - start
    hemmed = norm(reject(feet - start, setup.level[2])) < 1e-9  # it has no room to slide
    onward -= hemmed[:, None] * reject(onward, setup.level[2])
    path = start[:, None] + eased * (rest - start)[:, None] + carried * onward[:, None]
    depths = np.maximum(under - dot(path - feet[:, None], normals[:, None]), 0.0)
    path += depths[..., None] * normals[:, None]

    since = np.arange(total) - samples[:, None]
    which, later = (since >= 0).nonzero()
    phase = np.minimum(since[which, later], count)
    flights.positions[rows[which], later] = path[which, phase]
    flights.orientations[rows[which], later] = turns[which, phase]
    landings.touches[rows], landings.normals[rows] = samples * STEP, normals
    landings.rests[rows] = np.where(samples + count < total, (samples + count) * STEP, np.inf)
    for index in np.flatnonzero(setup.scenery.moving):
        own = setup.scenery.collider_of[ground.triangles[which]] == index
        _ride(setup, flights, index, rows[which[own]], later[own], times[which[own]])


def _ride(
    setup: FallSetup, flights: Flights, collider: int, rows: Ints, samples: Ints, landed: Floats
) -> None:
    motion = setup.colliders[collider].motion
    assert motion is not None
    then, now = motion.sample(landed), motion.sample(flights.releases.times[rows] + samples * STEP)
    flights.positions[rows, samples] = now.to_world(then.to_local(flights.positions[rows, samples]))
    turns = rotations.multiply(now.orientations, rotations.inverse(then.orientations))
    flights.orientations[rows, samples] = rotations.multiply(
        turns, flights.orientations[rows, samples]
    )
