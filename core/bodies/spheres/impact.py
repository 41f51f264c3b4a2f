"""One bounce of a sphere: the tilted normal of the paper's section 4.1, and the impulse along it."""

from dataclasses import dataclass

import numpy as np

from ...maths.rows import Rows
from ...maths.vectors import TINY, Bools, Floats, cross, dot, norm, reject, unit
from ..materials import ContactMaterials

_UPRIGHT = 0.6  # sine of the steepest contact with a cushion
_CLEARANCE = 0.8  # the share of the tilt that would just graze the true surface


@dataclass(frozen=True, eq=False)
class SphereImpacts(Rows):
    """Spheres at the moment at which they meet a surface."""

    normals: Floats  # (impacts, 3) of the true surface, towards the sphere
    velocities: Floats  # relative to the surface
    spins: Floats  # rad/s
    floors: Floats  # the normal of what it is rolling on, or zero; tilt keeps to that plane
    radii: Floats
    inertia_factors: Floats
    settling_speeds: Floats  # a rebound slower than this is no bounce


def lean_limits(
    approach: Floats, glide: Floats, restitution: Floats | float, backscatter: Floats | float
) -> tuple[Floats, Floats]:
    """Returns the least and the most slope by which a normal may lean along the travel.

    To first order, a slope t turns an approach a and a glide g into a rebound e a - (1 + e) g t
    and a glide g + (1 + e) a t. The first must stay positive, and without backscatter the second.
    """
    share = _CLEARANCE / (1 + restitution)
    most = share * restitution * np.maximum(approach, 0.0) / (glide + 1e-12)
    return -share * glide / (np.abs(approach) + 1e-12) - backscatter, most


def tilted_normals(
    normals: Floats, velocities: Floats, leans: Floats, restitution: Floats, backscatter: Floats
) -> Floats:
    """Returns normals turned by (contacts, 3) leans across them, within `lean_limits`."""
    approach = -dot(velocities, normals)
    glide = velocities + approach[:, None] * normals
    glide_speed = norm(glide) + 1e-12
    heading = glide / glide_speed[:, None]
    forward = dot(leans, heading)
    least, most = lean_limits(approach, glide_speed, restitution, backscatter)
    allowed = np.maximum(np.minimum(forward, most), least)
    return unit(normals + leans + (allowed - forward)[:, None] * heading)


def bounce(
    impacts: SphereImpacts, materials: ContactMaterials, leans: Floats, restitution: Floats
) -> tuple[Floats, Floats]:
    """Returns velocities, relative to the surface, and spins after the bounce.

    Impulses are for unit mass, with inertia k r^2. Along the tilted normal, (1 + e) a reverses an
    approach a. An impulse J across it changes the slip s by J (1 + 1/k), so s (1 + e_t) k / (1 + k)
    turns s into -e_t s, unless Coulomb's limit is less. For a sphere the two are independent, and
    neither can add energy while its restitution is at most 1.
    """
    true_normals, velocities = impacts.normals, impacts.velocities
    approach = -dot(velocities, true_normals)
    kick = materials.kick * (approach > impacts.settling_speeds)
    alive = restitution * approach > impacts.settling_speeds
    restitution = restitution * alive
    normals = true_normals
    if leans.any():
        leans = reject(leans, impacts.floors)
        normals = tilted_normals(normals, velocities, leans, restitution, materials.backscatter)
        approach = -dot(velocities, normals)
    push = (1 + restitution) * np.maximum(approach, 0.0)

    radii, factors = impacts.radii[:, None], impacts.inertia_factors
    slip = velocities + approach[:, None] * normals - radii * cross(impacts.spins, normals)
    sticking = factors * (1 + materials.tangential_restitution * alive) / (1 + factors)
    drag = slip * np.minimum(sticking, materials.friction * push / (norm(slip) + 1e-30))[:, None]
    velocities = velocities + push[:, None] * normals - drag
    spins = impacts.spins + cross(normals, drag) / (factors[:, None] * radii)
    if materials.cushion.any():
        rows = _cushioned(true_normals, impacts.floors, materials).nonzero()[0]
        velocities[rows], spins[rows] = _off_cushion(
            impacts[rows], normals[rows], restitution[rows], materials.friction[rows]
        )
    # Friction across a tilted normal can still point it inwards; a mirror keeps its energy.
    correction = kick - 2 * np.minimum(dot(velocities, true_normals), TINY)
    return velocities + correction[:, None] * true_normals, spins


def levelled(normals: Floats, floors: Floats, materials: ContactMaterials) -> Floats:
    """Returns the normals, with a cushion's laid along the floor wherever its nose touches."""
    if not materials.cushion.any():
        return normals
    return unit(reject(normals, floors * _cushioned(normals, floors, materials)[:, None]))


def _cushioned(normals: Floats, floors: Floats, materials: ContactMaterials) -> Bools:
    return (materials.cushion > 0) & floors.any(axis=1) & (np.abs(dot(normals, floors)) < _UPRIGHT)


def _off_cushion(
    impacts: SphereImpacts, normals: Floats, restitution: Floats, friction: Floats
) -> tuple[Floats, Floats]:
    """A cushion's nose is above the ball's centre, so that it turns the roll round with the travel.

    This is that, made ideal: a ball that arrives rolling leaves rolling, in a straight line. Side
    spin bends the rebound and is used up by it, but none is gained. Friction along the rail
    takes k / (1 + k) of the slip, as in `bounce`, and 1 / (1 + k) of that lasts once it rolls again.
    """
    floors, radii, factors = impacts.floors, impacts.radii, impacts.inertia_factors
    outward = unit(reject(normals, floors))
    rail = cross(floors, outward)
    approach = np.maximum(-dot(impacts.velocities, outward), 0.0)
    glide = dot(impacts.velocities, rail)
    english, limit = -radii * dot(impacts.spins, floors), friction * (1 + restitution) * approach
    drag = np.clip(factors / (1 + factors) * (glide + english), -limit, limit) / (1 + factors)
    left = np.clip(english - drag / factors, np.minimum(english, 0.0), np.maximum(english, 0.0))
    kept = np.clip(1 - drag * glide / (glide * glide + 1e-30), 0.0, 1.0)
    velocities = (restitution * approach)[:, None] * outward + (glide - drag)[:, None] * rail
    spins = (
        (kept * dot(impacts.spins, outward))[:, None] * outward
        - (restitution * dot(impacts.spins, rail))[:, None] * rail
        - (left / radii)[:, None] * floors
    )
    return velocities, spins
