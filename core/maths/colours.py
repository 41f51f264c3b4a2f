"""Colours are (..., 3) linear RGB. They are compared as encoded for a display, as the eye does."""

import numpy as np

from .vectors import Floats, Ints


def from_srgb(values: Floats) -> Floats:
    return np.where(values > 0.04045, ((np.abs(values) + 0.055) / 1.055) ** 2.4, values / 12.92)


def differences(first: Floats, second: Floats) -> Floats:
    """Returns the (first, second) distances between two lists of colours."""
    first, second = (np.maximum(each, 0.0) ** (1 / 2.2) for each in (first, second))
    return np.sqrt(sum((first[:, None, each] - second[:, each]) ** 2 for each in range(3)))


def shades_of(colours: Floats, most: int) -> tuple[Floats, Ints]:
    """Returns up to so many shades, and the nearest to each colour. A few colours stay exact."""
    picks, gaps = [0], differences(colours, colours[:1])[:, 0]
    while len(picks) < most and gaps.max() > 1e-3:
        picks.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, differences(colours, colours[picks[-1:]])[:, 0])
    nearest = differences(colours, colours[picks]).argmin(axis=1)
    return np.array([colours[nearest == e].mean(axis=0) for e in range(len(picks))]), nearest
