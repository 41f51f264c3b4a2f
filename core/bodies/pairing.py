"""What each body's surface and each other surface make together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..rows import Rows
from ..surface import MAX_TILT, Surface
from ..variations import rank_of_radius
from ..vectors import TINY, Floats, Ints, norm

_RANKS = np.linspace(0, 1, 65)


@dataclass(frozen=True, eq=False)
class Grip(Rows):
    """The combined surface at each of some contacts. Spreads include the variability."""

    restitution: Floats
    friction: Floats
    tangential_restitution: Floats
    rolling_friction: Floats
    max_slope: Floats  # the tangent of the largest tilt
    restitution_spread: Floats
    kick: Floats
    backscatter: Floats  # 1 or 0
    profile: Floats  # which tilt distribution; 0 for the bell


class Pairing:
    def __init__(
        self, bodies: Sequence[Surface], others: Sequence[Surface], variability: float
    ) -> None:
        self._width = len(others)
        profiles = list(dict.fromkeys([(), *(each.tilt_quantiles for each in (*bodies, *others))]))
        self._quantiles = np.array(
            [np.interp(_RANKS, np.linspace(0, 1, len(each)), each) for each in profiles[1:]]
        )
        known: dict[tuple[Surface, Surface], list[float]] = {}
        for a in set(bodies):
            for b in set(others):
                rougher = a if a.max_tilt > b.max_tilt else b
                known[a, b] = [
                    a.restitution * b.restitution,
                    a.friction * b.friction,
                    max(a.tangential_restitution, b.tangential_restitution),
                    max(a.rolling_friction, b.rolling_friction),
                    np.tan(min(rougher.max_tilt * variability, MAX_TILT)),
                    min(max(a.restitution_spread, b.restitution_spread) * variability, 1.0),
                    max(a.kick, b.kick),
                    a.backscatter and b.backscatter,
                    profiles.index(rougher.tilt_quantiles),
                ]
        self._table = np.array([known[a, b] for a in bodies for b in others], dtype=float).T.copy()

    def grip(self, bodies: Ints, surfaces: Ints) -> Grip:
        """Surfaces are numbered through the scenery, and then through the bodies."""
        return Grip(*self._table.take(bodies * self._width + surfaces, 1))

    def shaped(self, tilts: Floats, grip: Grip) -> Floats:
        """(contacts, 3) values from the bell, moved by rank to each surface's own distribution."""
        if not len(self._quantiles):
            return tilts
        radii = norm(tilts)
        ranks = rank_of_radius(radii, 2)
        wanted = radii.copy()
        for index, quantiles in enumerate(self._quantiles, start=1):
            rows = grip.profile == index
            wanted[rows] = np.interp(ranks[rows], _RANKS, quantiles)
        return tilts * (wanted / (radii + TINY))[:, None]
