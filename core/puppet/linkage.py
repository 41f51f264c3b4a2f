"""A figure's equations of motion, as constant matrices.

The coordinates are the centre of mass, or the pivot of a figure that hangs, and the angle of each
link from its rest pose. With `e = exp(i * angles)`, any point of the figure is `centre + arms @ e`
for constant complex arms. So the kinetic energy about the centre is `rates @ M @ rates / 2`, with

    M[j, k] = Re(conj(e[j]) * coupling[j, k] * e[k])

The momenta `M @ rates` sum to the angular momentum. Joint torques cancel in that sum, so stepping
the momenta conserves it to rounding, whatever the step.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..maths.vectors import Bools, Floats, Ints
from .figure import Figure
from .plane import Points

TICK = 0.01  # seconds between readings of the controls, and between searches for contacts
FEWEST_SUBSTEPS, MOST_SUBSTEPS = 4, 40
LONGEST_STEP = TICK / FEWEST_SUBSTEPS
LIMP_DAMPING = 0.15  # the share of its damping that a fallen figure keeps
_FIRMEST_FOOTING = 4900.0  # N/m of all its soles together, for each kilogram of the figure
_STOP_RATE = 0.5 / LONGEST_STEP  # rad/s at which a joint rings against its limit


@dataclass(frozen=True, eq=False)
class Linkage:
    mass: float
    turning: Ints  # (the figure's links,) which angle each has; bound skis share their parent's
    pivots: Points  # (the figure's links, angles) arms
    centres: Points  # (the figure's links, angles) arms of their centres of mass
    balance: Points  # (angles,) arms of the centre of mass; zero unless it hangs
    coupling: Points  # (angles, angles)
    bends: Floats  # (angles, joints): `angles @ bends` are the joints' angles
    stiffness: Floats  # (joints,)
    damping: Floats  # (angles, angles)
    stops: Floats  # (joints,) N m/rad beyond the limits
    limits: Floats  # (2, joints)
    poses: Floats  # (3, joints)
    discs: Points  # (discs, angles) arms
    radii: Floats  # (discs,)
    springs: Floats  # (discs,) N/m
    soles: Bools
    on_skis: Bools
    fragile: Bools  # a touch of the ground there is a fall

    def targets(self, controls: Floats) -> Floats:
        """Joint angles for (..., 2) crouches and leans."""
        wanted = self.poses[0] + controls @ self.poses[1:]
        return np.minimum(np.maximum(wanted, self.limits[0]), self.limits[1])

    def posed(self, controls: Floats) -> Floats:
        """The links' angles, with the first at rest."""
        return np.append(0.0, np.linalg.solve(self.bends[1:].T, self.targets(controls)))

    def inertia(self, angles: Floats) -> Floats:
        return _inertia(self.coupling, angles)

    def fastest_ringing(self, step: float) -> float:
        """Of the joints' springs, in rad/s, in the pose where that is highest."""
        springs = (self.bends * self.stiffness) @ self.bends.T
        inertias = self.inertia(_extreme_poses(self.bends, self.limits))
        inertias = inertias + step * LIMP_DAMPING * self.damping
        return float(np.sqrt(np.abs(np.linalg.eigvals(np.linalg.inv(inertias) @ springs)).max()))


@lru_cache(maxsize=16)
def linkage_of(figure: Figure, with_skis: bool = True) -> Linkage:
    links = figure.links if with_skis or figure.skis is None else figure.links[:-1]
    count = sum(not each.binding for each in links)
    turning = np.array([each.parent if each.binding else i for i, each in enumerate(links)])
    own = np.eye(count)[turning]
    pivots = np.zeros((len(links), count), dtype=complex)
    for index, link in enumerate(links[1:], 1):
        reach = link.pivot - links[link.parent].pivot
        pivots[index] = pivots[link.parent] + own[link.parent] * reach
    masses = np.array([each.mass for each in links])
    centres = pivots + own * np.array([[each.centre - each.pivot] for each in links])
    if not figure.hangs:
        middle = masses @ centres / masses.sum()
        pivots, centres = pivots - middle, centres - middle
    spins = np.array([each.inertia for each in links]) @ own
    coupling = (centres.conj().T * masses) @ centres + np.diag(spins)

    joints = [each.joint for each in links if each.joint]
    bends = (own[1:count] - own[[each.parent for each in links[1:count]]]).T
    damping = (bends * [each.damping for each in joints]) @ bends.T
    limits = np.array([each.limits for each in joints]).T
    # Damping is stepped implicitly, so to a stiff spring it looks like more inertia.
    poses = _extreme_poses(bends, limits)
    yielding = np.linalg.inv(_inertia(coupling, poses) + LONGEST_STEP * LIMP_DAMPING * damping)

    placed = [(index, link, disc) for index, link in enumerate(links) for disc in link.discs]
    discs = np.array([pivots[i] + own[i] * (disc.centre - link.pivot) for i, link, disc in placed])
    soles = np.array([disc.is_sole for _, _, disc in placed])
    sole_count = sum(disc.is_sole for link in figure.links for disc in link.discs)
    springs = _contact_springs(discs, poses, yielding, 0.0 if figure.hangs else 1 / masses.sum())
    return Linkage(
        mass=float(masses.sum()),
        turning=turning,
        pivots=pivots,
        centres=centres,
        balance=masses @ centres / masses.sum() * figure.hangs,
        coupling=coupling,
        bends=bends,
        stiffness=np.array([each.stiffness for each in joints]),
        damping=damping,
        stops=_STOP_RATE**2 / np.einsum("aj,pab,bj->pj", bends, yielding, bends).max(axis=0),
        limits=limits,
        poses=np.array([each.pose for each in joints]).T,
        discs=discs,
        radii=np.array([disc.radius for _, _, disc in placed]),
        springs=np.minimum(springs, _FIRMEST_FOOTING * figure.mass / max(sole_count, 1)),
        soles=soles,
        on_skis=np.array([link.binding > 0 for _, link, _ in placed]),
        fragile=~soles & [not link.may_touch for _, link, _ in placed],
    )


def _inertia(coupling: Points, angles: Floats) -> Floats:
    ways = np.exp(1j * angles)
    return (ways.conj()[..., :, None] * coupling * ways[..., None, :]).real


def _extreme_poses(bends: Floats, limits: Floats) -> Floats:
    """(poses, angles): at rest, and with all joints at either limit or between."""
    bent = np.array([0 * limits[0], *limits, limits.mean(axis=0)])
    return np.pad(np.linalg.solve(bends[1:].T, bent.T).T, ((0, 0), (1, 0)))


def _contact_springs(discs: Points, poses: Floats, yielding: Floats, lightness: float) -> Floats:
    """As stiff as the longest step can follow, even if every disc touches at once."""
    swings = 1j * discs * np.exp(1j * poses)[:, None]  # (poses, discs, angles)
    mobility = lightness + swings @ yielding @ swings.conj().swapaxes(1, 2)
    own = np.einsum("pdd->pd", mobility).real.max(axis=0) + 1e-9
    crowding = np.linalg.eigvalsh(mobility / np.sqrt(own[:, None] * own)).max()
    return 1 / (own * crowding * LONGEST_STEP**2)
