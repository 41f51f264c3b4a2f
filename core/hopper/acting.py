"""From planned flights to how the whole body moves."""

from dataclasses import dataclass

import numpy as np

from ..maths import rotations
from ..maths.rows import Rows
from ..maths.vectors import Array, Floats, Ints, dot, ease, floats, norm
from ..model.motion import Events, Motion
from ..model.take import Take
from .figure import CENTRE, LEAN, SCALE
from .flights import Flights
from .ground import Ground, Spots
from .spring import Stays

_IN_FLIGHT = np.linspace(0, 1, 25)[1:-1]
_IN_STROKE = np.linspace(0, 1, 9)
_A_PERIOD = 24  # knots, while the spring is slow
_CLOSEST = 2e-4  # seconds between knots


@dataclass(frozen=True, eq=False)
class _Knots(Rows):
    times: Floats
    centres: Floats
    orientations: Floats  # of the figure's axes
    scales: Floats  # logarithms
    soles: Floats  # the spot that its feet stand on, or in the air would stand on
    sole_orientations: Floats
    trails: Floats  # from 0 to 1, as its feet point along its legs


def act(
    ground: Ground, spots: Spots, flights: Flights, periods: Floats, drops: bool
) -> tuple[Motion, dict[str, Array]]:
    """The motion of its centre, and a take's details. If it `drops`, it starts with no push."""
    setup = ground.setup
    stays = Stays(setup, flights, periods)
    knots = _Knots.join([_on_ground(ground, spots, stays), _in_air(ground, flights)])
    knots = knots[np.argsort(knots.times)]
    real = slice(int(drops), None)
    normals, thrusts = flights.frames[..., 2].reshape(-1, 3), flights.thrusts.reshape(-1, 3)
    events = Events(
        flights.times.ravel()[real],
        flights.feet.reshape(-1, 3)[real],
        normals[real],
        thrusts[real, 2],
    )
    landings = np.arange(len(thrusts)) % 2 == 1
    durations = stays.strokes.ravel()[1:-1]
    impulses = setup.mass * dot(dot(flights.frames.reshape(-1, 3, 3), thrusts[:, None]), setup.up)
    starts = flights.times.ravel() - durations * ~landings
    pushes = np.column_stack([starts, durations, flights.feet.reshape(-1, 3), impulses])
    to_figure = rotations.from_matrix(setup.axes.T)
    motion = Motion.through(
        knots.times, knots.centres, rotations.multiply(knots.orientations, to_figure), events
    )
    return motion, {
        "0.pushes": pushes[real],
        "0.landings": landings[real],
        "0.scales": knots.scales @ np.abs(setup.axes).T,
        "0.soles": knots.soles,
        "0.sole_orientations": rotations.multiply(knots.sole_orientations, to_figure),
        "0.trails": knots.trails,
        "0.standing": floats(setup.figure.standing),
        "0.footprint": floats(setup.figure.footprint),
        "0.reach": floats([setup.climb, setup.stride, 2 * setup.highest]),
        "0.axes": setup.axes,
    }


def squash_at(take: Take, times: Floats) -> Floats:
    """(times, 3) factors on the object's scale, whose product is 1."""
    motion = take.motions[0]
    scales = Motion.through(motion.times, take.details["0.scales"], None, motion.events)
    logarithms = scales.positions_at(times)
    return np.exp(logarithms - logarithms.mean(axis=-1, keepdims=True))


def soles_of(take: Take) -> Motion:
    """Of the spot under its feet, turned as the object is when it stands there."""
    motion, details = take.motions[0], take.details
    return Motion.through(
        motion.times, details["0.soles"], details["0.sole_orientations"], motion.events
    )


def _on_ground(ground: Ground, spots: Spots, stays: Stays) -> _Knots:
    each = [_stay_times(ground, spots, stays, index) for index in range(len(stays.times))]
    times, rows = np.concatenate(each), np.arange(len(each)).repeat([len(e) for e in each])
    postures, placed = stays.postures(rows, times), ground.place(spots[rows], times)
    upright = rotations.from_matrix(placed.frames)
    return _Knots(
        times,
        placed.points + dot(placed.frames, postures[:, None, CENTRE]),
        rotations.multiply(upright, rotations.from_turn(postures[:, LEAN])),
        postures[:, SCALE],
        placed.points,
        upright,
        np.zeros(len(times)),
    )


def _stay_times(ground: Ground, spots: Spots, stays: Stays, index: int) -> Floats:
    """Close together while the spring moves, and as close as its carrier's while it sits."""
    (first, last), (low, high) = stays.times[index], stays.bottoms[index]
    parts = [first + (low - first) * _IN_STROKE, high + (last - high) * _IN_STROKE]
    if index:
        step = stays.periods[index, 0] / _A_PERIOD
        parts.append(
            np.arange(low, min(stays.settled[index] + 3 * step, stays.crouches[index]), step)
        )
    if index + 1 < len(stays.times):
        parts.append(stays.crouches[index] + (high - stays.crouches[index]) * _IN_FLIGHT)
        parts.append(stays.crouches[index] - np.array([0.0, 0.01]))
    if (carrier := ground.motion(int(spots.carriers[index]))) is not None:
        parts.append(carrier.times)
    inner = np.sort(np.concatenate(parts))
    inner = inner[(inner > first + _CLOSEST) & (inner < last - _CLOSEST)]
    return np.concatenate([[first], inner[np.diff(inner, prepend=first) > _CLOSEST], [last]])


def _in_air(ground: Ground, flights: Flights) -> _Knots:
    setup, count = ground.setup, len(flights.times)
    rows: Ints = np.arange(count).repeat(len(_IN_FLIGHT))
    shares = np.tile(_IN_FLIGHT, count)[:, None]
    elapsed = flights.durations[rows, None] * shares
    means = flights.velocities[rows] - 0.5 * setup.pull * elapsed * setup.up
    centres = flights.centres[rows, 0] + means * elapsed

    before, after = rotations.from_matrix(flights.frames).swapaxes(0, 1)
    turns = rotations.turn_between(before, after)
    upright = rotations.multiply(
        rotations.from_turn(turns[rows] * ease(shares / 0.7)), before[rows]
    )
    leaving, landing = flights.postures[rows].swapaxes(0, 1)
    leans = leaving[:, LEAN] + (landing - leaving)[:, LEAN] * ease(shares)
    orientations = rotations.multiply(upright, rotations.from_turn(leans))
    # It is round again at the top, where it is slowest.
    tops = dot(flights.velocities, setup.up) / setup.pull / flights.durations
    tops = np.clip(tops, 0.2, 0.8)[rows, None]
    scales = leaving[:, SCALE] * ease(1 - shares / tops)
    scales += landing[:, SCALE] * ease((shares - tops) / (1 - tops))

    # Its legs trail, fold, and reach for the ground.
    trailing, reaching = 1 - ease((shares - 0.25) / 0.5), ease((shares - 0.6) / 0.4)
    ends = flights.postures
    stretched = rotations.rotate(rotations.from_turn(-ends[..., LEAN]), ends[..., CENTRE])
    stretched = (stretched * np.exp(-ends[..., SCALE]))[rows]
    folded = np.array([0.0, 0.0, 0.9 * setup.figure.standing])
    struts = folded + (stretched[:, 0] - folded) * trailing + (stretched[:, 1] - folded) * reaching
    tilts = leaving[:, LEAN] * trailing + landing[:, LEAN] * reaching
    vigour = np.minimum(norm(flights.thrusts[:, 0]) / setup.speed, 1.0)[rows] ** 2
    return _Knots(
        flights.times[rows, 0] + elapsed[:, 0],
        centres,
        orientations,
        scales,
        centres - rotations.rotate(orientations, struts * np.exp(scales)),
        rotations.multiply(orientations, rotations.from_turn(-tilts)),
        vigour * (ease(shares / 0.2) * trailing)[:, 0],
    )
