"""Few Bezier keys that follow densely sampled channels, with a key at every corner."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .vectors import Floats, Ints, least_of_each

CLOSEST_KEYS = 0.02  # frames; Blender merges keys that are much closer
SPACING = 1 / 48

# (samples, channels) fitted values -> (samples,) errors, as shares of the tolerance
Error = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Curves:
    """Channels with keys on the same frames. Handles lie a third of the way to each neighbour."""

    frames: Floats  # (keys,)
    values: Floats  # (keys, channels)
    slopes: tuple[Floats, Floats] | None = None  # into and out of each key, a frame; None if linear


def sampling_frames(
    first: float, last: float, corners: Floats, spacing: float = SPACING
) -> tuple[Floats, Ints]:
    """Frames at which to sample for `fit`, and which of them are corners. The ends are corners."""
    kept = [first]
    for corner in np.sort(corners).tolist():
        if corner - kept[-1] >= CLOSEST_KEYS and last - corner >= CLOSEST_KEYS:
            kept.append(corner)
    bounds = np.array([*kept, last])
    grid = np.arange(np.ceil(first / spacing), np.floor(last / spacing) + 1) * spacing
    after = np.clip(bounds.searchsorted(grid), 1, len(bounds) - 1)
    clear = np.minimum(grid - bounds[after - 1], bounds[after] - grid) >= CLOSEST_KEYS
    frames = np.union1d(grid[clear], bounds)
    return frames, frames.searchsorted(bounds)


def fit(frames: Floats, values: Floats, corners: Ints, error: Error) -> Curves:
    """Add keys where the error is worst, on whole frames where that will do, until none is over 1."""
    arriving, leaving = _slopes(frames, values, corners)
    keys = np.unique(corners)
    samples = np.arange(len(frames))
    whole = np.abs(frames - np.round(frames)) < 1e-6
    while len(keys) > 1:
        spans = np.minimum(keys.searchsorted(samples, "right"), len(keys) - 1) - 1
        start, end = keys[spans], keys[spans + 1]
        width = (frames[end] - frames[start])[:, None]
        s = (frames - frames[start])[:, None] / width
        fitted = (
            values[start]
            + (values[end] - values[start]) * s * s * (3 - 2 * s)
            + width * s * (1 - s) * (leaving[start] * (1 - s) - arriving[end] * s)
        )
        errors = error(fitted)
        errors[keys] = 0.0
        worst = least_of_each(spans, -errors, len(keys) - 1)
        failing = errors[worst] > 1
        if not failing.any():
            break
        middling = np.abs(s[:, 0] - 0.5) < 0.35
        distance = np.abs(frames - frames[worst[spans]]) / width[:, 0] + 2 * ~middling + ~whole
        distance[keys] = np.inf
        keys = np.union1d(keys, least_of_each(spans, distance, len(keys) - 1)[failing])
    return Curves(frames[keys], values[keys], (arriving[keys], leaving[keys]))


def on_whole_frames(frames: Floats, values: Floats) -> Curves:
    """A linear key on every frame, for export."""
    whole = np.arange(np.ceil(frames[0] - 1e-6), np.floor(frames[-1] + 1e-6) + 1)
    whole = whole if len(whole) else frames[:1]
    return Curves(whole, np.column_stack([np.interp(whole, frames, each) for each in values.T]))


def _slopes(frames: Floats, values: Floats, corners: Ints) -> tuple[Floats, Floats]:
    """Second-order differences that never reach across a corner: exact for a parabola."""
    arriving, leaving = np.zeros_like(values), np.zeros_like(values)
    for start, end in zip(corners[:-1].tolist(), corners[1:].tolist(), strict=True):
        if end > start:
            run = slice(start, end + 1)
            order: Literal[1, 2] = 2 if end - start > 1 else 1
            slopes = np.gradient(values[run] - values[start], frames[run], axis=0, edge_order=order)
            leaving[start:end], arriving[start + 1 : end + 1] = slopes[:-1], slopes[1:]
    return arriving, leaving
