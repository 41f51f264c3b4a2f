"""Sliding, rolling and rest on a support, as stretches of constant acceleration."""

from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Floats, cross, dot, norm, unit
from ..materials import ContactMaterials

_STOPPED = 1e-9  # m/s
_STRAIGHT = 1e-6  # m/s^2 sideways, below which a path does not curve
_MOST_TURN = 0.15  # radians that a curving path turns in one stretch
_PIVOT_FRICTION = 0.04  # share of sliding friction that resists spin about the normal


@dataclass(frozen=True, eq=False)
class SupportedSpheres:
    """Spheres on their supports, in the supports' own frames."""

    normals: Floats  # (spheres, 3) the direction of the reaction
    velocities: Floats
    spins: Floats
    pulls: Floats  # (spheres, 3) the part of gravity that the support does not bear
    loads: Floats  # normal force over mass
    levers: Floats  # from the centre to the axis that it rolls about; the radius, but in a groove
    inertias: Floats  # the moment of inertia over m lever^2
    instants: Floats  # seconds too short to see


@dataclass(frozen=True, eq=False)
class RollingPhase:
    velocities: Floats
    spins: Floats
    accelerations: Floats
    twists: Floats  # angular accelerations
    durations: Floats  # for which these hold; infinite at rest


def roll(spheres: SupportedSpheres, materials: ContactMaterials) -> RollingPhase:
    """Returns how each sphere slides or rolls from now on.

    With a pull p, friction f and inertia k, the velocity changes at p + f and the slip at p + f / c,
    where c = k / (1 + k). Sliding, f is mu times the load, against the slip. Rolling, the slip stays
    zero, so f = -c p and the pull that is left is (1 - c) p, against the rolling friction.
    """
    normals, levers, pulls = spheres.normals, spheres.levers[:, None], spheres.pulls
    linear_share = (spheres.inertias / (1 + spheres.inertias))[:, None]
    slip = spheres.velocities - levers * cross(spheres.spins, normals)
    slip_limit = materials.friction * spheres.loads / linear_share[:, 0]
    # Slip that would be gone in an instant goes at once, with the same result.
    rolling = norm(slip) <= (slip_limit - norm(pulls)) * spheres.instants + _STOPPED
    gripping = rolling[:, None]
    velocities = spheres.velocities - gripping * linear_share * slip
    pivot = dot(spheres.spins, normals)

    rates, durations = _dry_friction(
        np.where(gripping, velocities, slip),
        np.where(gripping, pulls * (1 - linear_share), pulls),
        np.where(rolling, materials.rolling_friction * spheres.loads, slip_limit),
        spheres.instants,
    )
    accelerations = np.where(gripping, rates, pulls + linear_share * (rates - pulls))
    rolling_spins = cross(normals, velocities) / levers + pivot[:, None] * normals
    spins = np.where(gripping, rolling_spins, spheres.spins)
    twists = cross(normals, accelerations - ~gripping * rates) / levers

    braking = (materials.rolling_friction + _PIVOT_FRICTION * materials.friction) * spheres.loads
    pivot_times = np.abs(pivot) * spheres.inertias * spheres.levers / (braking + 1e-12)
    durations = np.where(np.isinf(durations) & (np.abs(pivot) > 1e-6), pivot_times, durations)
    twists -= (pivot / (np.maximum(pivot_times, durations) + 1e-12))[:, None] * normals
    return RollingPhase(velocities, spins, accelerations, twists, durations)


def _dry_friction(
    values: Floats, drives: Floats, limits: Floats, instants: Floats
) -> tuple[Floats, Floats]:
    """Returns the rate of a driven velocity under friction of a fixed size, and for how long.

    It is exact when the drive is along the velocity. Otherwise the path curves, in short stretches.
    """
    sizes, drive_sizes = norm(values), norm(drives)
    stopped = sizes < _STOPPED
    headings = unit(np.where(stopped[:, None], drives, values))
    forward = dot(drives, headings)
    sideways = drives - forward[:, None] * headings
    turning = norm(sideways)
    to_stop = np.full(len(sizes), np.inf)
    np.divide(sizes, limits - forward, out=to_stop, where=limits > forward)
    to_turn = np.maximum(_MOST_TURN * sizes / (turning + 1e-30), 4 * instants)
    to_turn[turning < _STRAIGHT] = np.inf
    holds = drive_sizes <= limits
    durations = np.minimum(to_stop, to_turn)
    spans = np.minimum(durations, 1e6)[:, None]
    veers = 0.5 * sideways * spans * (turning >= _STRAIGHT)[:, None]
    midway = unit(headings * (sizes + _STOPPED)[:, None] + veers)
    stops = holds & (to_stop <= to_turn) & (limits > 0)
    rates = np.where(stops[:, None], -values / (spans + 1e-30), drives - limits[:, None] * midway)
    rates[holds & stopped] = 0.0
    durations[holds & stopped] = np.inf
    return rates, durations
