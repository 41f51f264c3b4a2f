"""Starts from which a piece may well end as it was laid out. Simulating them tells which do."""

from dataclasses import dataclass, replace

import numpy as np

from ...maths import rotations
from ...maths.rows import Rows
from ...maths.vectors import Floats, Keys, cross, dot, floats, norm, reject, unit
from ...model.variations import Worlds, combine, draw, later, uniform
from ..sampler import Launches
from .arena import Arena

_LADDER = np.array([1.0, 1.0, 0.7, 0.45, 0.25, 0.1])  # shares of the liveliness that was asked for
_CALMEST = 0.05  # of a throw, which cannot be a flat drop
_TWIRLS = 6
_MOST_TURNS = 2.0  # in its flight, at a liveliness of 1
_DRIFT = 0.35  # of its landing speed, across
_BOUNCES = 24  # whose accidents are as calm as the toss
_ROLLING_ON = 1.25  # about how many times as far as it flies a throw gets
_LEAST_ARC = 0.3  # of a throw's range, by which it rises above its place


@dataclass(frozen=True, eq=False)
class TossStarts(Rows):
    levels: Floats  # how lively each is; 0 is the flat drop
    calm: Floats  # the share of their usual size that its accidents have
    salts: Keys
    positions: Floats
    orientations: Floats
    velocities: Floats
    spins: Floats

    @property
    def launches(self) -> Launches:
        return Launches(0, self.velocities, self.spins, self.positions, self.orientations)

    def worlds(self, arena: Arena) -> Worlds:
        setup, salts = arena.setup, self.salts
        partners = np.arange(len(setup.colliders))
        firsts = setup.addresses.firsts_on(0 * partners, partners)
        addresses = np.unique(later(firsts[..., None], np.arange(_BOUNCES)))
        values = draw(np.broadcast_to(addresses, (len(salts), len(addresses))), salts[:, None])
        return Worlds.around(addresses, values * self.calm[:, None, None], salts)


def flat_drop(arena: Arena) -> TossStarts:
    """It falls straight into its place, and so needs no more room than it has there."""
    return _spinning_drops(arena, np.zeros(1))


def twirls(arena: Arena, seed: int) -> TossStarts:
    """They land flat too, but turning about the vertical; the fastest is first."""
    shares = np.geomspace(0.5, 0.05, _TWIRLS) * np.sign(_randoms(seed, _TWIRLS)[:, 0])
    return _spinning_drops(arena, shares * arena.piece.arrival.liveliness)


def _spinning_drops(arena: Arena, shares: Floats) -> TossStarts:
    """`shares` are of the fastest spin."""
    up, pose, count = arena.setup.up, arena.piece.pose, len(shares)
    heights = np.full(count, arena.piece.arrival.fall_height)
    seconds = np.sqrt(2 * heights / norm(floats(arena.setup.gravity)))
    spins = (shares * _fastest_spin(arena, seconds))[:, None] * up
    turned = rotations.multiply(rotations.from_turn(-seconds[:, None] * spins), pose.orientations)
    return TossStarts(
        0.1 * np.abs(shares), np.zeros(count), np.zeros(count, dtype=np.uint64),
        pose.positions + heights[:, None] * up, turned, np.zeros((count, 3)), spins,
    )  # fmt: skip


def tumbles(arena: Arena, seed: int, count: int, release: float) -> TossStarts:
    """Returns tosses on a ladder of liveliness. `release` says where a source that moves is."""
    arrival, up, pose = arena.piece.arrival, arena.setup.up, arena.piece.pose
    randoms = _randoms(seed, count)
    levels = max(arrival.liveliness, _CALMEST) * np.resize(_LADDER, count)
    pull = float(norm(floats(arena.setup.gravity)))
    if arrival.source is None:
        heights = arrival.fall_height * (1 + 0.15 * levels * randoms[:, 0])
        positions, seconds = pose.positions + heights[:, None] * up, np.sqrt(2 * heights / pull)
        ways = _ways_in(arena, randoms[:, 1], randoms[:, 2])
        speeds = _DRIFT * levels * pull * seconds * np.abs(randoms[:, 3])
        velocities = speeds[:, None] * ways
    else:
        positions = arrival.source.places(0.7 * randoms[:, :3], np.full(count, release))
        # A region may reach into the floor.
        lifts = np.maximum(arena.body.radius - dot(positions - pose.positions, up), 0.0)
        positions += lifts[:, None] * up
        across = reject(pose.positions - positions, up)
        ways, above = unit(across + 1e-9), dot(positions - pose.positions, up)
        # A calm throw is a high one, since that lands with the least speed across.
        tops = np.maximum(
            above, norm(across) * _LEAST_ARC * (2.5 - 1.5 * levels + randoms[:, 3] / 2)
        )
        tops = np.maximum(tops, arena.body.radius)
        rises = np.sqrt(2 * (tops - above) / pull)
        seconds = rises + np.sqrt(2 * tops / pull)
        velocities = across / (_ROLLING_ON * seconds[:, None]) + pull * rises[:, None] * up
    # One that rolls about the axis across its way stays in its lane, between its neighbours.
    strays = np.abs(randoms[:, 4:5]) ** 3
    axes = unit(cross(up, ways) + 2 * strays * randoms[:, 5:8])
    spins = axes * (levels * _fastest_spin(arena, seconds) * (0.65 + 0.35 * randoms[:, 8]))[:, None]
    leans = axes * (np.pi * levels**1.5 * randoms[:, 9])[:, None] - seconds[:, None] * spins
    turned = rotations.multiply(rotations.from_turn(leans), pose.orientations)
    calm = np.minimum(2 * levels, 1.0) * (0.3 + 0.7 * strays[:, 0] ** (1 / 3))
    salts = combine(seed, np.arange(count))
    return TossStarts(levels, calm, salts, positions, turned, velocities, spins)


def corrected(
    arena: Arena, starts: TossStarts, twists: Floats, gaps: Floats, flights: Floats
) -> TossStarts:
    """Returns tosses that ended (tosses, 3) turns and gaps short, changed so as to make those up."""
    held = rotations.multiply(rotations.from_turn(twists), starts.orientations)
    gaps = reject(gaps, arena.setup.up)
    if arena.piece.arrival.source is None:
        return replace(starts, orientations=held, positions=starts.positions + gaps)
    velocities = starts.velocities + gaps / (_ROLLING_ON * flights[:, None])
    return replace(starts, orientations=held, velocities=velocities)


def _randoms(seed: int, count: int) -> Floats:
    """Returns (count, 10) numbers from -1 to 1."""
    return 2 * uniform(combine(seed, np.arange(count)[:, None], np.arange(10))) - 1


def _fastest_spin(arena: Arena, flights: Floats) -> Floats:
    """Its rim goes no faster than it falls, or it would be flung away as it lands."""
    falling = norm(floats(arena.setup.gravity)) * flights
    aim = arena.piece.body.aim
    fastest = np.minimum(2 * np.pi * _MOST_TURNS / flights, 0.8 * falling / arena.body.radius)
    return fastest if aim is None else np.minimum(fastest, aim.spin)


def _ways_in(arena: Arena, choices: Floats, angles: Floats) -> Floats:
    """Returns level directions. Most are along the piece's own axes, as the rows of a layout are."""
    up = arena.setup.up
    own = reject(rotations.to_matrix(arena.piece.pose.orientations).T, up)
    first = unit(own[norm(own).round(3).argmax()])
    angles = np.where(choices > 0.4, np.pi * angles, np.pi / 2 * np.round(2 * angles))[:, None]
    return first * np.cos(angles) + cross(up, first) * np.sin(angles)
