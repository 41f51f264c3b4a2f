"""The 2D force model of a falling card, by Andersen, Pesavento and Wang.

It has no units: lengths are in half chords. A state is (u, v, w, angle, x, y): the speeds along
and across the chord, the angular speed, the angle from level, and the position, with y up.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..maths.vectors import TINY, Floats, floats

STEP = 0.01


def rates(states: Floats, inertias: Floats) -> Floats:
    """Returns the time derivatives of (6, cards) states."""
    u, v, w, angle = states[:4]
    sine, cosine = np.sin(angle), np.cos(angle)
    speed = np.hypot(u, v)
    circulation = 2 / np.pi * (np.pi * w - 1.2 * u * v / (speed + TINY))
    drag = (1.4 * speed - (u * u - v * v) / (speed + TINY)) / np.pi
    return np.array([
        ((inertias + 1) * w * v - circulation * v - sine - drag * u) / inertias,
        (circulation * u - inertias * w * u - cosine - drag * v) / (inertias + 1),
        (-u * v - 0.2 * (1 + np.abs(w)) * w) * 4 / (inertias + 0.5),
        w,
        u * cosine - v * sine,
        u * sine + v * cosine,
    ])  # fmt: skip


def integrate(inertias: ArrayLike, duration: float) -> Floats:
    """Returns (steps + 1, 6, cards) states by fourth-order Runge-Kutta, from rest at 45 degrees."""
    inertias = floats(inertias)
    states = np.zeros((round(duration / STEP) + 1, 6, len(inertias)))
    states[0, 3] = np.pi / 4
    for index, state in enumerate(states[:-1]):
        first = rates(state, inertias)
        second = rates(state + STEP / 2 * first, inertias)
        third = rates(state + STEP / 2 * second, inertias)
        fourth = rates(state + STEP * third, inertias)
        states[index + 1] = state + STEP / 6 * (first + 2 * (second + third) + fourth)
    return states
