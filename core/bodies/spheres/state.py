"""The spheres of many worlds, as one flat table."""

from dataclasses import dataclass

from ...maths.rows import Rows
from ...maths.vectors import Bools, Floats, Ints


@dataclass(eq=False)
class SphereStates(Rows):
    """Each row has its own clock, and jumps from one event to its next."""

    ids: Ints  # world x bodies + body
    bodies: Ints
    times: Floats  # seconds
    ends: Floats  # the second at which its run ends
    paths: Floats  # (spheres, 3, 3): position, velocity and acceleration
    spins: Floats  # (spheres, 3), rad/s
    grounded: Bools  # whether it may be touching something
    carried: Bools  # whether it is still inside what threw it
    radii: Floats
    inertia_factors: Floats
    instants: Floats  # seconds in which gravity gives the settling speed
    settling_speeds: Floats  # a hop this slow stays within the skin


@dataclass(frozen=True, eq=False)
class StepPlans(Rows):
    """What each sphere does until its next event. Its acceleration is in its path."""

    durations: Floats
    twists: Floats  # (spheres, 3) angular accelerations
    supports: Floats  # (spheres, 2, 3) normals, or zeros
    support_triangles: Ints  # the triangle that bears it, or -1
