"""Dispersion, so that a raindrop makes a train of rings.

Plain columns press on their pipes with their whole height. A real wave's pressure fades with depth,
the more so the shorter it is. Filtering the heights by wavelength gives each wave its true frequency,

    omega^2 = (g + tension k^2) k tanh(k D),

while the water still moves only through pipes, so its volume is kept and shores reflect it.

The filter is a sum of terms W K W, with W a weight for each column and K a positive filter. That
is symmetric and positive whatever the basin, so no wave can grow.
"""

import numpy as np

from ..maths.vectors import Floats
from ..work import Work
from .basin import Basin
from .pipe_model import AXIAL, DIAGONAL

TENSION = 7.3e-5  # surface tension over density, m^3/s^2
_DEPTH_RATIO, _MOST_DEPTHS = 3.0, 3  # of the depths for which the filter is exact


def frequency(wavenumbers: Floats, depth: float, gravity: float) -> Floats:
    """Returns the true angular frequencies, in rad/s."""
    stiffness = gravity + TENSION * wavenumbers**2
    return np.sqrt(stiffness * wavenumbers * np.tanh(wavenumbers * depth))


class DispersionFilter:
    def __init__(self, basin: Basin, gravity: float) -> None:
        self._basin, grid = basin, basin.grid
        depths = basin.wave_depths[basin.wet]
        deepest, shallowest = float(depths.max()), float(depths.min())
        # Pressure reaches a few depths sideways, and must not come round to the far shore.
        reach = min(deepest / grid.cell, max(grid.shape) / 4)
        rows, width = (_fft_size(each + int(2 * reach) + 2) for each in grid.shape)
        self._shape = rows, width
        self._phases = 2 * np.pi * np.fft.fftfreq(rows)[:, None], 2 * np.pi * np.fft.rfftfreq(width)
        self._gaussians = [_gaussians(each, max(reach / 2, 2.5)) for each in grid.shape]
        self._shore = np.zeros(grid.count)

        ratio = min(deepest / shallowest, _DEPTH_RATIO ** (_MOST_DEPTHS - 1))
        count = 1 + int(np.ceil(np.log(ratio) / np.log(_DEPTH_RATIO) - 0.02))
        levels = np.geomspace(deepest, deepest / ratio, count)
        # Mixing by the inverse of the depth is exact both for long waves and for short ones.
        inverse = 1 / np.maximum(basin.wave_depths, shallowest)
        self._terms = [
            (np.sqrt(np.interp(inverse, 1 / levels, own)) * basin.wet, self._spectrum(at, gravity))
            for at, own in zip(levels.tolist(), np.eye(count), strict=True)
        ]

    def __call__(self, heights: Floats) -> Floats:
        """Returns the heads that (columns,) heights press on the pipes with."""
        heads = self._shore * self._smoothed(self._shore * heights)
        for weights, spectrum in self._terms:
            heads += weights * self._filtered(weights * heights, spectrum)
        return heads

    def fit_shore(self) -> Work[None]:
        """Makes level water press evenly.

        Near a shore, part of the filter falls on land. A smooth term makes up for that part, as
        the water's mirror image would, and leaves short waves alone.
        """
        wet = self._basin.wet.astype(np.float64)
        yield 0.0
        excess = np.sqrt(np.maximum(self(wet), 1.0))
        yield 0.0
        self._terms = [(weights / excess, spectrum) for weights, spectrum in self._terms]
        lack = np.maximum(1 - self(wet), 0.0) * wet
        weights = np.sqrt(lack)
        for _ in range(10):
            weights = np.sqrt(weights * lack / np.maximum(self._smoothed(weights), 1e-3))
            yield 0.0
        self._shore = weights

    def _smoothed(self, values: Floats) -> Floats:
        """Blurs through a coarse lattice of Gaussians, which is far cheaper than a transform."""
        down, along = self._gaussians
        # Row by row: one large product would wake BLAS's threads, which stall on a busy machine.
        narrow = (values.reshape(self._basin.grid.rows, 1, -1) @ along.T)[:, 0]
        return ((down.T @ (down @ narrow))[:, None] @ along).ravel()

    def _spectrum(self, depth: float, gravity: float) -> Floats:
        """Returns the square of the true frequency over the one that the pipes alone give."""
        cell = self._basin.grid.cell
        down, along = np.cos(self._phases[0]), np.cos(self._phases[1])
        pipes = 2 * AXIAL * (2 - down - along) + 4 * DIAGONAL * (1 - down * along)
        wanted = frequency(np.hypot(*self._phases) / cell, depth, gravity) ** 2
        pipes[0, 0], wanted[0, 0] = cell**2, gravity * depth
        return wanted * cell**2 / (gravity * depth * pipes)

    def _filtered(self, values: Floats, spectrum: Floats) -> Floats:
        rows, width = self._basin.grid.shape
        waves = np.fft.rfft2(values.reshape(rows, width), self._shape)
        waves *= spectrum
        kept = np.fft.ifft(waves, axis=0)[:rows]
        return np.fft.irfft(kept, self._shape[1])[:, :width].ravel()


def _gaussians(size: int, spread: float) -> Floats:
    """Returns a (knots, size) matrix B, such that B^T B is a Gaussian blur of this spread."""
    distances = np.arange(-spread, size + spread, spread)[:, None] - np.arange(size)
    return np.exp(-np.minimum((distances / spread) ** 2, 60)) / np.sqrt(np.pi / 2 * spread)


def _fft_size(least: int) -> int:
    """Returns the next even length with no prime factor over 5."""
    sizes = np.outer(np.outer(2 ** np.arange(1, 13), 3 ** np.arange(5)), 5 ** np.arange(4))
    return int(sizes[sizes >= least].min())
