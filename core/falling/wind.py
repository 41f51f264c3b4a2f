"""The air's own motion: a wind that may change with time, and eddies."""

from dataclasses import dataclass, field

import numpy as np

from ..maths.vectors import Floats, cross, resampled, unit
from ..model.variations import combine, uniform

_WAVES = 6
_CHURN = 0.7  # radians a second by which the eddies change


@dataclass(frozen=True)
class Eddies:
    strength: float  # m/s
    size: float  # metres
    seed: int = 0

    def at(self, points: Floats, times: Floats) -> Floats:
        """Returns velocities: a sum of transverse waves, which has no divergence."""
        numbers = uniform(combine(self.seed, np.arange(7 * _WAVES))).reshape(_WAVES, 7) - 0.5
        directions = unit(numbers[:, :3])
        waves = directions * np.linspace(2.0, 5.0, _WAVES)[:, None] / self.size
        phases = points @ waves.T + 2 * np.pi * numbers[:, 6] + _CHURN * times[..., None]
        swings = unit(cross(directions, numbers[:, 3:6]))
        return np.sin(phases) @ swings * self.strength / np.sqrt(_WAVES)


@dataclass(frozen=True, eq=False)
class Wind:
    times: Floats = field(default_factory=lambda: np.zeros(1))
    velocities: Floats = field(default_factory=lambda: np.zeros((1, 3)))  # at those times
    gust: float = 0.0  # m/s; the hard bound on what a take may add
    eddies: tuple[Eddies, ...] = ()

    def at(self, times: Floats) -> Floats:
        if len(self.times) == 1:
            return np.broadcast_to(self.velocities[0], (*times.shape, 3))
        return resampled(self.velocities, self.times, times)
