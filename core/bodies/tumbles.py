"""What makes one tumble like another, wherever it happens."""

import numpy as np

from ..maths.vectors import Floats, Ints, dot
from .rollouts import Rollouts

_MOMENTS = np.linspace(0, 1, 14)[1:, None]  # shares of the time until it rests


def tumble_features(run: Rollouts, worlds: Ints) -> Floats:
    """Returns, at some moments, each body's height in its own size, and which way is up for it."""
    setup, features = run.setup, []
    for index, body in enumerate(setup.bodies):
        end = min(run.rest_times[worlds[0], index], setup.end_of(body))
        times = np.repeat(body.release + _MOMENTS * (end - body.release), len(worlds), axis=1)
        heights = dot(run.trace(index, worlds, times), setup.up)
        features.append(heights.T / (0.6 * body.radius))
        if not body.shape.is_sphere:
            frames, _ = run.frames_at(index, np.tile(worlds, len(times)), times.ravel())
            ups = (setup.up @ frames).reshape(*times.shape, 3)
            features.append(ups.swapaxes(0, 1).reshape(len(worlds), -1))
    return np.concatenate(features, axis=1)
