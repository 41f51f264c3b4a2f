"""Signals, as levels from 0 to 1 over time, and what they do to a chain's weights."""

import numpy as np

from ..maths.vectors import Floats

RATE = 100  # samples a second, of whatever is heard in a sound


def loudness(samples: Floats, rate: float) -> Floats:
    """Returns levels for (samples, channels), with 1 as loud as it gets but for its peaks."""
    energy = np.convolve(_energy(samples, rate), np.hanning(RATE // 2), "full")
    levels = np.sqrt(energy[RATE // 4 : 1 - RATE // 4])
    return np.minimum(levels / (np.percentile(levels, 97) + 1e-12), 1.0)


def beats(samples: Floats, rate: float) -> Floats:
    """Returns 1 for a tenth of a second from each sudden rise in the sound, and else 0."""
    energy = _energy(samples, rate)
    logs = np.log(np.pad(energy, (8, 0)) + 0.01 * energy.mean() + 1e-18)
    rises = logs[8:] - np.max([logs[lag : lag - 8] for lag in range(6)], axis=0)
    onsets = rises > max(0.5, 0.25 * rises.max())
    onsets &= ~np.append(False, onsets[:-1])
    return np.minimum(np.convolve(onsets, np.ones(RATE // 10))[: len(energy)], 1.0)


def as_levels(values: Floats) -> Floats:
    """Values that are not already from 0 to 1 are stretched to fit."""
    return values if values.min() >= 0 and values.max() <= 1 else stretched(values)


def stretched(values: Floats) -> Floats:
    return (values - values.min()) / np.ptp(values) if np.ptp(values) else np.clip(values, 0, 1)


def bias(levels: Floats, liked: float, strength: float) -> Floats:
    """Returns the log of a factor on the weights into a state: above 0 within 0.5 of `liked`."""
    return strength * (1 - 4 * (levels - liked) ** 2)


def _energy(samples: Floats, rate: float) -> Floats:
    power = np.append((samples**2).mean(axis=1), 0.0)
    edges = np.arange(0, len(power), rate / RATE).astype(np.int64)
    return np.add.reduceat(power, edges) * RATE / rate
