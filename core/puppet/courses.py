"""The hills of the examples and the gallery, as profiles that start under the puppet."""

import numpy as np

from .plane import Points


def profile(*stretches: tuple[float, float], slope: float) -> Points:
    """Each stretch is a length, over which the slope bends evenly to so many degrees."""
    lengths, slopes = np.array([(0.0, slope), *stretches]).T
    marks = np.cumsum(lengths)
    along = np.union1d(np.arange(0.0, marks[-1], 0.25), marks)
    ways = np.exp(1j * np.radians(np.interp((along[1:] + along[:-1]) / 2, marks, slopes)))
    return np.concatenate([[-6 * ways[0], 0.0], np.cumsum(ways * np.diff(along))])


def kicker() -> Points:
    """An in-run, a ramp that curves up, and a long landing hill."""
    ramp = profile((8, -22), (5, 0), (1, 0), (5.5, 38), slope=-22)
    hill = profile((4, 0), (5, -30), (11, -30), (14, 0), (90, 0), slope=0)[1:]
    return np.concatenate([ramp, ramp[-1] + 0.4 - 1.3j + hill])


def ravine() -> Points:
    """A low lip, a gap of nine metres, and a landing hill beyond it."""
    ramp = profile((8, -20), (7, 14), (3, 14), slope=-20)
    gap = np.array([0.3 - 1.2j, 0.1 - 3j, 1.2 - 6j, 2.4 - 11j, 5 - 12j, 7.4 - 10j, 8.6 - 5.5j])
    hill = profile((4, -26), (18, -26), (14, 0), (90, 0), slope=-10)[1:]
    return np.concatenate([ramp, ramp[-1] + gap, ramp[-1] + 9 - 2.6j + hill])


def creek() -> tuple[Points, complex]:
    """A slope that levels out before a gap of three metres, and the near edge of that gap."""
    slope = profile((5, -16), (6, 0), (1, 0), slope=-16)
    beyond = np.array([-0.3j, 0.5 - 1.7j, 1.5 - 2j, 2.5 - 1.7j, 3 - 0.3j, 3, 120])
    return np.concatenate([slope, slope[-1] + beyond]), complex(slope[-1])
