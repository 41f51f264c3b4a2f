"""What Solve may choose of one body's release."""

import math
from dataclasses import dataclass

from ...errors import require
from ...maths.vectors import Floats


@dataclass(frozen=True, eq=False)
class Aim:
    """The limits of a throw. A limit of 0 leaves that part of the release as the settings have it."""

    speed: float = 15.0  # m/s; the hardest throw
    spin: float = 6 * math.pi  # rad/s
    delays: tuple[float, ...] = ()  # seconds, rising, by which the release may come later
    reach: float = 0.0  # metres by which the start may move
    turns: bool = False  # whether it may be held any way up
    # (delays, 13) the place, orientation, velocity and spin that the settings give after each delay,
    # if the animator moves it meanwhile
    held: Floats | None = None

    @property
    def key(self) -> tuple[float, ...]:
        """What gives the values of an aim their meaning. Other delays only shift a first guess."""
        return (self.speed, self.spin, self.reach, self.turns)

    def __post_init__(self) -> None:
        limits = (self.speed, self.spin, self.reach, *self.delays)
        require(all(0 <= each < math.inf for each in limits), "An aim's limits must be 0 or more.")
