"""Falls through open air: a walk of the motion graph, spliced, smoothed and blown by the wind.

Arrays are (leaves, samples, ...), and each leaf's samples count from its own release.
"""

from dataclasses import dataclass

import numpy as np

from ..maths import rotations
from ..maths.vectors import Array, Floats, Ints, Keys, at_index, ease
from ..model.stored_names import AccidentKind
from ..model.variations import Variations, Worlds, address, rank_of_radius
from ..work import Work
from .database import SAMPLES
from .motion_graph import motion_graph, neighbours
from .setup import FallSetup, Releases
from .sheet import Prototype

STEP = 1 / 48  # seconds between samples
_GUST_LENGTH = 0.75  # seconds
_UPDRAUGHT = 0.35  # of a gust's size
_MOST_TEMPO, _MOST_TURN, _MOST_GROWTH = 0.15, 0.5, 0.25
_SHORTEST = 0.085  # seconds; a quicker segment could not be seen
_SWITCHES = ((0.25, 0.8), (1.4, 3.0))  # seconds between which the main prototype starts, and ends
_RELEASE_BLEND = 0.45  # seconds in which it turns from the pose that it had
_WIND_STRIDE = 6  # samples


@dataclass(frozen=True, eq=False)
class LeafFlights:
    releases: Releases
    positions: Floats  # (leaves, samples, 3) metres
    orientations: Floats  # (leaves, samples, 4) of the sheet's own axes
    prototypes: Ints  # (leaves, segments)
    addresses: Keys  # (accidents,)
    values: Floats  # (leaves, accidents, 3)
    moments: Floats  # (leaves, accidents) seconds from the release at which each starts to matter

    def variations(self, leaf: int, until: float) -> Variations:
        """Returns the smooth ones first, which are those that the local solver can use."""
        used = self.moments[leaf] < until
        return Variations(self.addresses[used], self.values[leaf, used])


def fly(
    setup: FallSetup, releases: Releases, worlds: Worlds, duration: float, turns: Floats | float = 0
) -> Work[LeafFlights]:
    """Flies one leaf for each world, for so many seconds. `turns` are added to their headings."""
    sheet, spread, library = setup.sheet, setup.variability, motion_graph()
    unit_time = max(sheet.chord / sheet.speed, _SHORTEST / library.durations.min())
    times = np.arange(int(duration / STEP) + 3) * STEP
    gusts = int(duration / _GUST_LENGTH) + 3
    segments = int(1.7 * duration / (unit_time * library.durations.min())) + 3
    counts = {
        AccidentKind.FALL_HEADING: 1, AccidentKind.FALL_GUST: gusts,
        AccidentKind.FALL_TEMPO: 1, AccidentKind.FALL_PHASE: 5,
        AccidentKind.FALL_SWERVE: segments, AccidentKind.FALL_BRANCH: segments,
    }  # fmt: skip
    by_kind = [address(setup.stream, kind, 0, np.arange(n)) for kind, n in counts.items()]
    addresses, splits = np.concatenate(by_kind), np.cumsum(list(counts.values()))[:-1]
    values = worlds.table(addresses) * (spread > 0)
    heading, gust, tempo, phase, swerve, branch = np.split(values, splits, axis=1)
    yield 0.0

    # It starts from rest, and gathers speed as gravity lets it.
    lag = 1.5 * sheet.speed / sheet.gravity
    paces = 1 + _MOST_TEMPO * min(spread, 3.0) * tempo[:, 0, :1]
    clock = (times - lag * (1 - np.exp(-times / lag))) * paces
    sizes = unit_time * (1 + _MOST_GROWTH * min(spread, 1.0) * swerve[..., 1])
    walk, starts = _walk(setup, _ranks(phase), _ranks(branch), sizes, float(clock.max()))
    bearings = np.arctan2(heading[:, 0, 1], heading[:, 0, 0]) + turns
    bends = _MOST_TURN * spread * swerve[:, : walk.shape[1], 0]
    yield 0.0
    tracks = _smoothed(_spliced(walk, starts, bearings, bends, sizes * sheet.speed, clock))
    yield 0.0

    positions = releases.places[:, None] + (tracks[..., :3] - tracks[:, :1, :3]) @ setup.basis
    positions += _advection(setup, positions, releases.times, gust * spread, lag)
    yield 0.0
    orientations = _oriented(setup, tracks[..., 3:], releases.orientations, times)
    yield 0.0
    reached = np.full((len(walk), segments), np.inf)
    reached[:, : walk.shape[1]] = starts[:, :-1] / paces
    moments = np.full(values.shape[:2], 0.0 if spread else np.inf)
    gust_starts = (np.arange(gusts) - 1) * _GUST_LENGTH
    moments[:, 1 : 1 + gusts] += gust_starts if setup.wind.gust else np.inf
    moments[:, -2 * segments :] += np.tile(reached, 2)
    prototypes = library.prototypes[walk]
    return LeafFlights(releases, positions, orientations, prototypes, addresses, values, moments)


def _ranks(values: Floats) -> Floats:
    """Returns values spread evenly from 0 to 1, with 0 for no accident at all."""
    return np.minimum(rank_of_radius(np.abs(values[..., 0]), 1), 1 - 1e-9)


def _walk(
    setup: FallSetup, phases: Floats, branches: Floats, sizes: Floats, duration: float
) -> tuple[Ints, Floats]:
    """Returns (leaves, segments) nodes of the graph, and (leaves, segments + 1) start times."""
    library, main, count = motion_graph(), setup.prototype, len(phases)
    sides, order = [], np.roll(np.arange(len(Prototype)), -main)
    likely = neighbours(main, in_gas=setup.sheet.fluid.is_gas)
    for index, given in enumerate((setup.before, setup.after)):
        picks = np.cumsum(likely[index][order]).searchsorted(phases[:, index], "right")
        drawn = order[np.minimum(picks, len(order) - 1)]
        fixed = main if given is None and setup.main is not None else given
        sides.append(drawn if fixed is None else np.full(count, fixed))
    earliest, latest = np.transpose(_SWITCHES)
    begins, ends = (earliest + (latest - earliest) * phases[:, 2:4]).T
    current = (phases[:, 4] * len(library.durations)).astype(np.int64)
    walk: list[Ints] = []
    starts: list[Floats] = [np.zeros(count)]
    while starts[-1].min() <= duration and len(walk) < branches.shape[1]:
        wanted = np.select([starts[-1] < begins, starts[-1] < ends], [sides[0], main], sides[1])
        branch = (branches[:, len(walk)] * library.branches.shape[2]).astype(np.int64)
        current = library.branches[wanted, current, branch]
        starts.append(starts[-1] + library.durations[current] * sizes[:, len(walk)])
        walk.append(current)
    return np.column_stack(walk), np.column_stack(starts)


def _spliced(
    walk: Ints, starts: Floats, bearings: Floats, bends: Floats, sizes: Floats, clock: Floats
) -> Floats:
    """Returns (leaves, samples, 6) tracks. Each segment starts as the last one ended."""
    tracks, (leaves, count) = motion_graph().tracks, walk.shape
    firsts, lasts, sizes = tracks[walk, 0], tracks[walk, -1], sizes[:, :count]
    yaws = bearings[:, None] + _sums_before(lasts[..., 5] + bends)
    frames = sizes * np.exp(1j * yaws)
    origins = _sums_before(frames * (lasts[..., 0] + 1j * lasts[..., 1]) * np.exp(1j * bends))
    heights = _sums_before(sizes * lasts[..., 2])
    jumps = np.zeros((leaves, count, 2))
    jumps[:, 1:] = lasts[:, :-1, 3:5] - firsts[:, 1:, 3:5]
    half_turns = np.pi * np.round(jumps[..., 0] / np.pi)
    jumps[..., 0] -= half_turns

    # One search serves all the leaves, once each one's times are moved past the one before's.
    apart = (starts.max() + clock.max() + 1) * np.arange(leaves)[:, None]
    rows = (starts[:, :-1] + apart).ravel().searchsorted(clock + apart, "right") - 1
    shares = np.minimum((clock - starts[:, :-1].ravel()[rows]) / np.diff(starts).ravel()[rows], 1.0)
    places = np.minimum(shares * (SAMPLES - 1), SAMPLES - 1 - 1e-9)
    knots, flat = walk.ravel()[rows] * SAMPLES + places.astype(np.int64), tracks.reshape(-1, 6)
    local = flat.take(knots, 0)
    local += (places % 1)[..., None] * (flat.take(knots + 1, 0) - local)
    eased = ease(shares)
    turned = bends.ravel()[rows] * eased
    across = frames.ravel()[rows] * (local[..., 0] + 1j * local[..., 1]) * np.exp(1j * turned)
    plan = origins.ravel()[rows] + across
    local[..., 0], local[..., 1] = plan.real, plan.imag
    local[..., 2] = heights.ravel()[rows] + sizes.ravel()[rows] * local[..., 2]
    local[..., 3:5] += jumps.reshape(-1, 2).take(rows, 0) * (1 - eased)[..., None]
    local[..., 3] += np.cumsum(half_turns, axis=1).ravel()[rows]
    local[..., 5] += yaws.ravel()[rows] + turned
    return local


def _sums_before(values: Array) -> Array:
    return np.cumsum(values, axis=1) - values


def _smoothed(tracks: Floats) -> Floats:
    """Spreads what is left of each splice's change of velocity."""
    for _ in range(2):
        tracks[:, 1:-1] = 0.25 * (tracks[:, :-2] + tracks[:, 2:]) + 0.5 * tracks[:, 1:-1]
    return tracks


def _advection(
    setup: FallSetup, positions: Floats, releases: Floats, gusts: Floats, lag: float
) -> Floats:
    """Returns how far the air has carried each. Eddies are read along the path without them."""
    wind, count = setup.wind, positions.shape[1]
    coarse = np.arange(0, count + _WIND_STRIDE, _WIND_STRIDE)
    times = coarse * STEP
    draughts = at_index((gusts * (1, 1, _UPDRAUGHT)) @ setup.basis, times / _GUST_LENGTH, axis=1)
    moments = releases[:, None] + times
    velocities = wind.at(moments) + draughts * wind.gust
    if wind.eddies:
        carried = _sums_before(velocities) * _WIND_STRIDE * STEP
        places = positions[:, np.minimum(coarse, count - 1)] + carried
        velocities = velocities + sum(each.at(places, moments) for each in wind.eddies)
    # Integrated after it is spread over the samples, so that the velocity has no corners.
    samples = np.arange(count)
    steps = at_index(velocities, samples / _WIND_STRIDE, axis=1)
    steps *= (1 - np.exp(-samples * STEP / lag))[:, None] * STEP
    return np.cumsum(steps, axis=1)


def _oriented(setup: FallSetup, angles: Floats, starts: Floats, times: Floats) -> Floats:
    """Returns quaternions that yaw, then bank about the way ahead, then pitch about the span."""
    halves = np.moveaxis(angles / 2, -1, 0)
    (cos_pitch, cos_bank, cos_yaw), (sin_pitch, sin_bank, sin_yaw) = np.cos(halves), np.sin(halves)
    w, x = cos_bank * cos_pitch, sin_bank * cos_pitch
    y, z = -cos_bank * sin_pitch, -sin_bank * sin_pitch
    turns = np.stack([
        cos_yaw * w - sin_yaw * z, cos_yaw * x - sin_yaw * y,
        cos_yaw * y + sin_yaw * x, cos_yaw * z + sin_yaw * w,
    ], axis=-1)  # fmt: skip
    if setup.up != (0.0, 0.0, 1.0):
        turns = rotations.multiply(rotations.from_matrix(setup.basis.T), turns)
    if setup.fall_height:
        return turns
    early = int(times.searchsorted(_RELEASE_BLEND))
    as_released = rotations.multiply(starts, setup.sheet_to_object)
    held = rotations.multiply(rotations.inverse(turns[:, 0]), as_released)
    # Either face may be up, and either end in front: it takes whichever is the least turn.
    flips = np.eye(4)[np.abs(held).argmax(axis=1)]
    offsets = rotations.turn_between(flips, held)
    left = 1 - ease(times[:early, None] / _RELEASE_BLEND)
    fading = rotations.from_turn(offsets[:, None] * left)
    turns[:, :early] = rotations.multiply(turns[:, :early], fading)
    return turns @ rotations.multiplier(flips)
