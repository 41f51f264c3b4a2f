"""The accidents of a motion: where each one lives, how it is drawn, and how likely it is.

A variation is a point in the unit ball of one, two or three dimensions, padded to three lanes.
Its address is a hash of (stream, kind, partner, ordinal), and its value is a hash of the address,
so one more bounce, another object or another batch size reshuffles nothing.
"""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ..maths.vectors import Bools, Floats, Ints, Keys, dot, norm
from .stored_names import AIM_KINDS, AccidentKind

# The bell's standard deviation, as a fraction of the hard bound at which it is cut off.
SPREAD = 0.5

_U = np.uint64
_TAG_BITS = _U(0xFFFF)
_LANE_SHIFTS = np.array([0, 21, 42], dtype=np.uint64)


def scramble(keys: Keys) -> Keys:
    """The SplitMix64 finaliser."""
    keys = (keys ^ (keys >> _U(30))) * _U(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> _U(27))) * _U(0x94D049BB133111EB)
    return keys ^ (keys >> _U(31))


def combine(*parts: ArrayLike) -> Keys:
    """Returns one key from several whole numbers or arrays of them, which broadcast."""
    keys = np.zeros(1, dtype=np.uint64)
    for part in parts:
        keys = scramble(keys + np.asarray(part).astype(np.uint64) + _U(0x9E3779B97F4A7C15))
    return keys


def stream_of(*parts: int) -> int:
    """Returns a stream from seeds, as a plain number."""
    return int(combine(*parts)[0] >> _U(1))


def address(
    stream: ArrayLike, kind: AccidentKind, partner: ArrayLike = 0, ordinal: ArrayLike = 0
) -> Keys:
    first = (combine(stream, kind.tag, partner) & ~_TAG_BITS) | _U(kind.tag)
    return later(first, ordinal)


def later(addresses: Keys, ordinals: ArrayLike) -> Keys:
    """Returns the addresses so many ordinals on; cheap enough for an inner loop."""
    return addresses + (np.asarray(ordinals).astype(np.uint64) << _U(16))


def ordinals_between(firsts: Keys, addresses: Keys) -> Keys:
    """The reverse of `later`."""
    return (addresses - firsts) >> _U(16)


def dimensions_of(addresses: Keys) -> Ints:
    return (addresses & _U(3)).astype(np.int64)


def is_of_kind(addresses: Keys, kind: AccidentKind) -> Bools:
    return addresses & _TAG_BITS == _U(kind.tag)


def is_aim(addresses: Keys) -> Bools:
    tags = np.array([kind.tag for kind in AIM_KINDS], dtype=np.uint64)
    return ((addresses & _TAG_BITS)[..., None] == tags).any(axis=-1)


def uniform(keys: Keys) -> Floats:
    """Returns one number in (0, 1) for each key."""
    return ((scramble(keys) >> _U(12)).astype(np.float64) + 0.5) / 2.0**52


def draw(addresses: Keys, salts: Keys | None = None) -> Floats:
    """Returns (..., 3) values from the bell. Salts pick other worlds; 0 is the natural take."""
    bits = scramble(addresses if salts is None else addresses ^ salts)
    lanes = ((bits[..., None] >> _LANE_SHIFTS) & _U(2**21 - 1)).astype(np.float64)
    return from_ranks((lanes + 0.5) / 2.0**21, dimensions_of(addresses))


def from_ranks(lanes: Floats, dimensions: Ints) -> Floats:
    """Returns values from the bell, for (..., 3) numbers that are spread evenly from 0 to 1."""
    radii = radius_at_rank(lanes[..., 0], dimensions)
    height = (2 * lanes[..., 2] - 1) * (dimensions == 3)
    angle = 2 * np.pi * np.where(dimensions == 1, np.round(lanes[..., 1]) / 2, lanes[..., 1])
    girth = radii * np.sqrt(1 - height * height)
    values = np.empty_like(lanes)
    values[..., 0] = girth * np.cos(angle)
    values[..., 1] = girth * np.sin(angle) * (dimensions > 1)
    values[..., 2] = radii * height
    return values


def radius_at_rank(ranks: Floats, dimensions: ArrayLike) -> Floats:
    """Returns the size that this fraction of natural variations stays below."""
    radii, table, _ = _bell()
    return np.interp(ranks + 2 * np.asarray(dimensions), table, radii)


def rank_of_radius(radii: Floats, dimensions: ArrayLike) -> Floats:
    grid, table, _ = _bell()
    offsets = 2 * np.asarray(dimensions)
    shifted = grid + np.repeat([2, 4, 6], len(grid) // 3)
    return np.interp(np.minimum(radii, 1) + offsets, shifted, table) - offsets


@cache
def _bell() -> tuple[Floats, Floats, Floats]:
    """Returns radii, their ranks plus twice the dimension (so one table serves all), and masses."""
    radii = np.linspace(0, 1, 513)
    middles = (radii[1:] + radii[:-1]) / 2
    shells = np.array([2 + 0 * middles, 2 * np.pi * middles, 4 * np.pi * middles**2])
    masses = np.cumsum(shells * np.exp(-0.5 * (middles / SPREAD) ** 2) * radii[1], axis=1)
    ranks = np.pad(masses / masses[:, -1:], ((0, 0), (1, 0))) + np.array([[2], [4], [6]])
    return np.tile(radii, 3), ranks.ravel(), masses[:, -1]


def bounded(values: Floats) -> Floats:
    """Returns the nearest values inside the unit ball."""
    return values / np.maximum(norm(values), 1.0)[..., None]


@dataclass(frozen=True, eq=False)
class Variations:
    """The accidents of one world. Any address that is not listed has its natural value."""

    addresses: Keys = field(default_factory=lambda: np.zeros(0, dtype=np.uint64))  # (count,)
    # (count, 3) in the unit ball, as shares of each bound; larger ones are less plausible
    values: Floats = field(default_factory=lambda: np.zeros((0, 3)))

    def __len__(self) -> int:
        return len(self.addresses)

    def __getitem__(self, selection: Bools | Ints | slice) -> "Variations":
        return Variations(self.addresses[selection], self.values[selection])

    @staticmethod
    def join(*parts: "Variations") -> "Variations":
        parts = parts or (Variations(),)
        return Variations(
            np.concatenate([each.addresses for each in parts]),
            np.concatenate([each.values for each in parts]),
        )

    def overlaid(self, changes: "Variations") -> "Variations":
        return Variations.join(self[~np.isin(self.addresses, changes.addresses)], changes)

    @property
    def log_likelihood(self) -> float:
        masses = _bell()[2][dimensions_of(self.addresses) - 1]
        return float(-np.sum(dot(self.values, self.values) / (2 * SPREAD**2) + np.log(masses)))

    def redrawn(self, seed: int) -> "Variations":
        """Returns other accidents, after the same aim."""
        fresh = self.draws(combine(seed))[0]
        return Variations(
            self.addresses, np.where(is_aim(self.addresses)[:, None], self.values, fresh)
        )

    def draws(self, salts: Keys) -> Floats:
        """Returns (salts, count, 3) other values for the same accidents."""
        return draw(np.broadcast_to(self.addresses, (len(salts), len(self))), salts[:, None])

    def world(self) -> "Worlds":
        return Worlds.around(self.addresses, self.values[None])


@dataclass(frozen=True, eq=False)
class Worlds:
    """The accidents of a batch, which is far quicker to simulate than its worlds one by one."""

    salts: Keys  # (worlds,) seeds; 0 gives the natural take
    addresses: Keys  # (count,) of the accidents that are given, sorted
    values: Floats  # (worlds, count, 3) in the unit ball, as shares of each bound

    def __len__(self) -> int:
        return len(self.salts)

    def __getitem__(self, worlds: Ints) -> "Worlds":
        return Worlds(self.salts[worlds], self.addresses, self.values[worlds])

    @staticmethod
    def random(count: int, seed: int = 0) -> "Worlds":
        salts = combine(seed, np.arange(count))
        return Worlds(salts, np.zeros(0, dtype=np.uint64), np.zeros((count, 0, 3)))

    @staticmethod
    def around(addresses: Keys, values: Floats, salts: Keys | None = None) -> "Worlds":
        order = np.argsort(addresses)
        salts = np.zeros(len(values), dtype=np.uint64) if salts is None else salts
        return Worlds(salts, addresses[order], values[:, order])

    @staticmethod
    def join(batches: "list[Worlds]") -> "Worlds":
        addresses = np.unique(np.concatenate([batch.addresses for batch in batches]))
        salts = np.concatenate([batch.salts for batch in batches])
        values = np.full((len(salts), len(addresses), 3), np.nan)
        row = 0
        for batch in batches:
            values[row : row + len(batch), addresses.searchsorted(batch.addresses)] = batch.values
            row += len(batch)
        return Worlds(salts, addresses, values)

    def holding(self, kept: Variations | None) -> "Worlds":
        """Returns the same worlds, but with some accidents the same in all of them."""
        if not kept:
            return self
        wider = Worlds.join([self, kept.world()])
        wider.values[:, wider.addresses.searchsorted(kept.addresses)] = kept.values
        return Worlds(self.salts, wider.addresses, wider.values[:-1])

    def given(self, addresses: Keys) -> Floats:
        """Returns the (worlds, addresses, 3) values that are listed, and zeros for the others."""
        if not len(self.addresses):
            return np.zeros((len(self), len(addresses), 3))
        slots = np.minimum(self.addresses.searchsorted(addresses), len(self.addresses) - 1)
        return self.values[:, slots] * (self.addresses[slots] == addresses)[:, None]

    def table(self, addresses: Keys) -> Floats:
        """Returns the (worlds, addresses, 3) values of some accidents."""
        worlds = np.repeat(np.arange(len(self)), len(addresses))
        return self.look_up(worlds, np.tile(addresses, len(self))).reshape(len(self), -1, 3)

    def look_up(self, worlds: Ints, addresses: Keys) -> Floats:
        """Returns (queries, 3) values. Those that are NaN or not listed are drawn with the salt."""
        if not len(self.addresses):
            return draw(addresses, self.salts[worlds])
        slots = np.minimum(self.addresses.searchsorted(addresses), len(self.addresses) - 1)
        values = self.values[worlds, slots]
        missing = ((self.addresses[slots] != addresses) | np.isnan(values[:, 0])).nonzero()[0]
        if len(missing):
            values[missing] = draw(addresses[missing], self.salts[worlds[missing]])
        return values
