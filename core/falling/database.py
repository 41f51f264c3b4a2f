"""Builds the trajectory database: the force model's paths, cut at their turning points and clustered."""

from pathlib import Path

import numpy as np

from ..maths.vectors import Floats, Ints, norm
from .force_model import STEP, integrate
from .sheet import Prototype

PATH = Path(__file__).parents[2] / "presets/falling/trajectories.npz"
SAMPLES = 33  # of each segment

# The model is not fed a real object's inertia, at which it falls in the wrong way and too slowly.
_INERTIAS = {
    Prototype.FLUTTER: np.linspace(0.35, 0.8, 10),
    Prototype.CHAOTIC: np.linspace(2.0, 2.3, 8),
    Prototype.TUMBLE: np.linspace(1.38, 1.48, 6),
}
_CLUSTERS = {Prototype.FLUTTER: 6, Prototype.CHAOTIC: 14, Prototype.TUMBLE: 3}
_DURATION, _SETTLED = 160.0, 50.0


def build(path: Path) -> int:
    """Returns how many segments it wrote."""
    inertias = np.concatenate(list(_INERTIAS.values()))
    states = integrate(inertias, _DURATION)[round(_SETTLED / STEP) :]
    kinds = np.repeat(list(_INERTIAS), [len(each) for each in _INERTIAS.values()])
    segments = []
    for kind, clusters in _CLUSTERS.items():
        own = np.concatenate([_cut(states[..., card]) for card in np.flatnonzero(kinds == kind)])
        if kind != Prototype.CHAOTIC:
            turns_over = np.abs(np.abs(own[:, -1, 3] - own[:, 0, 3]) - np.pi) < 0.2
            own = own[turns_over == (kind == Prototype.TUMBLE)]
        segments.append(own[k_means(own.reshape(len(own), -1), clusters)])
    prototypes = np.repeat(list(_CLUSTERS), [len(each) for each in segments])
    path.parent.mkdir(parents=True, exist_ok=True)
    table = np.concatenate(segments).astype(np.float32)
    with path.open("wb") as file:  # or numpy would add to its name
        np.savez_compressed(file, prototypes=prototypes, segments=table)
    return len(prototypes)


def _cut(states: Floats) -> Floats:
    """Returns (segments, SAMPLES, 4): time, x, y and angle between stalls, all going forwards."""
    speeds = np.hypot(states[:, 0], states[:, 1])
    inner = speeds[1:-1]
    slowest = (inner < speeds[:-2]) & (inner <= speeds[2:]) & (inner < speeds.mean())
    stalls, steps = np.flatnonzero(slowest) + 1, np.arange(len(states))
    moments = np.linspace(stalls[:-1], stalls[1:], SAMPLES, axis=1)
    x, y, angle = (np.interp(moments, steps, states[:, each]) for each in (4, 5, 3))
    segments = np.stack([STEP * moments, x, y, angle], axis=2)
    segments[..., :3] -= segments[:, :1, :3]
    segments[..., 1::2] *= np.where(segments[:, -1:, 1:2] < 0, -1, 1)
    segments[..., 3] -= np.pi * np.round(segments[:, :1, 3] / np.pi)
    return segments


def k_means(points: Floats, count: int) -> Ints:
    """Returns the point nearest each cluster's centre, since a mean of paths is no path."""
    chosen = [0]
    while len(chosen) < count:
        chosen.append(int(norm(points[:, None] - points[chosen]).min(axis=1).argmax()))
    centres = points[chosen]
    for _ in range(30):
        members = norm(points[:, None] - centres).argmin(axis=1)
        centres = np.array([points[members == each].mean(axis=0) for each in np.unique(members)])
    return np.unique(norm(points[:, None] - centres).argmin(axis=0))
