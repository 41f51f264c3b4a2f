"""Outside pressure on the surface, gathered for one step."""

import numpy as np

from ..vectors import Floats, Ints
from .basin import Basin
from .setup import DENSITY, WaterSetup

_FINEST = 0.75  # the spread of the smallest dent that the grid can carry, in columns
_STEEPEST = 1.0  # a drop's dent, as depth over spread


class Pressures:
    def __init__(self, setup: WaterSetup, basin: Basin, step: float) -> None:
        self._setup, self._basin, self.step = setup, basin, step
        self.finest = _FINEST * basin.grid.cell
        self.heads = np.zeros(basin.grid.count)  # metres of water
        self._head_per_impulse = 1 / (DENSITY * setup.gravity * step * basin.grid.cell**2)

    def add(self, columns: Ints, impulses: Floats) -> None:
        """Downward, in N s. A column may be named many times."""
        add_at(self.heads, columns, impulses * self._head_per_impulse)

    def press(self, points: Floats, impulses: Floats, spread: float = 0.0) -> None:
        spread = min(max(spread, self.finest), 4 * self.finest)
        columns, weights = self._basin.grid.bells(points, spread)
        self.add(columns, weights * impulses[:, None])

    def ring(self, points: Floats, energies: Floats, spread: float = 0.0) -> None:
        """Dents that carry these energies away as waves.

        A drop's crater is smaller than a column. Its momentum, spread over one, would make rings
        that fade from sight as the grid gets coarser. Its energy makes much the same on any grid.
        """
        spread = min(max(spread, self.finest), 4 * self.finest)
        depths = self._basin.wave_depths[self._basin.grid.column_at(points)]
        give = (np.tanh(depths / spread) if self._setup.ripples else depths / spread) / spread
        # An impulse J over a bell of this spread leaves J^2 give / (8 pi density spread^2).
        steepest = np.pi / 2 * DENSITY * self._setup.gravity * (_STEEPEST * spread**2) ** 2
        squared = 8 * np.pi * DENSITY * np.minimum(energies, steepest) / np.maximum(give, 1e-9)
        self.press(points, spread * np.sqrt(squared) * (depths > 0), spread)


def add_at(totals: Floats, columns: Ints, amounts: Floats) -> None:
    """As `np.add.at`, which is slow before numpy 1.25."""
    if columns.size:
        first = int(columns.min())
        sums = np.bincount(columns.ravel() - first, amounts.ravel())
        totals[first : first + len(sums)] += sums
