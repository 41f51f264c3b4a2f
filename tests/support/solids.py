"""Hollow and round meshes, as (vertices, triangles)."""

import numpy as np
from plausible.core.geometry import shapes

MUG_BOTTOM = 0.006


def torus(major=0.07, minor=0.01, sides=48, rings=12):
    angles = np.linspace(0, 2 * np.pi, rings + 1)
    return shapes.lathe(
        np.column_stack([major + minor * np.cos(angles), minor * np.sin(angles)]), sides
    )


def cup():
    inside = [(0.036, 0.1), (0.036, MUG_BOTTOM), (0, MUG_BOTTOM)]
    return shapes.lathe([(0, 0), (0.04, 0), (0.04, 0.1), *inside], 32)


def mug():
    """Its handle is an island of its own, which cuts into its wall."""
    vertices, triangles = torus(0.022, 0.005, 16, 8)
    return shapes.join([cup(), (vertices[:, [0, 2, 1]] + (0.064, 0, 0.05), triangles)])


def cylinder(radius, length, sides=32):
    half = length / 2
    return shapes.lathe([(0, -half), (radius, -half), (radius, half), (0, half)], sides)


def bottle():
    profile = [
        (0, 0),
        (0.03, 0),
        (0.035, 0.005),
        (0.035, 0.15),
        (0.013, 0.2),
        (0.013, 0.25),
        (0, 0.25),
    ]
    return shapes.lathe(profile, 32)


def capsule(radius, length):
    angles = np.linspace(0, np.pi / 2, 7)
    sines, cosines = radius * np.sin(angles), radius * np.cos(angles)
    return shapes.lathe(
        [*zip(sines, -cosines, strict=True), *zip(cosines, length + sines, strict=True)]
    )
