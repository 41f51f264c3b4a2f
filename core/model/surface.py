"""What a surface does to whatever touches it."""

import math
from dataclasses import dataclass

from ..errors import require

MAX_TILT = math.radians(45)


@dataclass(frozen=True)
class Surface:
    """A material. In a pair, restitution and friction multiply; of the rest, the larger counts.

    Wider bounds on tilt and restitution let a search reach further, but the bounces look rougher.
    """

    restitution: float = 0.8  # share of the approach speed that comes back
    friction: float = 0.6  # Coulomb's coefficient; more turns slip into spin sooner
    tangential_restitution: float = 0.0  # share of the slip that comes back reversed
    rolling_friction: float = 0.02  # rolling on the level slows by this times g
    max_tilt: float = 0.0  # radians; the hard bound on the turn of the contact normal
    restitution_spread: float = 0.0  # the hard bound on restitution's change, as a share of it
    kick: float = 0.0  # m/s that an active bumper adds; the only way to gain energy
    backscatter: bool = True  # whether tilt may send a body back on the side that it came from
    cushion: bool = False  # whether a ball that rolls into it stays down, and rolls away
    # Tilts at even ranks from 0 to 1, as shares of `max_tilt`. Empty for the bell.
    tilt_quantiles: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        for name in ("restitution", "tangential_restitution", "restitution_spread"):
            require(0 <= getattr(self, name) <= 1, f"A surface's {name} must be from 0 to 1.")
        for name in ("friction", "rolling_friction", "max_tilt", "kick"):
            require(0 <= getattr(self, name) < math.inf, f"A surface's {name} must be 0 or more.")
