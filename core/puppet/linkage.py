"""A figure's equations of motion, as constant matrices.

The coordinates are the centre of mass, or the pivot of a figure that hangs, and the angle of each
link from its rest pose. With `e = exp(i * angles)`, any point of the figure is `centre + arms @ e`
for constant complex arms. So the kinetic energy about the centre is `rates @ M @ rates / 2`, with

    M[j, k] = Re(conj(e[j]) * coupling[j, k] * e[k])

The momenta `M @ rates` sum to the angular momentum. Joint torques cancel in that sum, so stepping
the momenta conserves it to rounding, whatever the step.
"""

from functools import lru_cache

import numpy as np

from ..maths.vectors import Floats
from .figure import PuppetFigure
from .plane import Points

TICK = 0.01  # seconds between readings of the controls, and between searches for contacts
FEWEST_SUBSTEPS, MOST_SUBSTEPS = 4, 40
LONGEST_STEP = TICK / FEWEST_SUBSTEPS
LIMP_DAMPING = 0.15  # the share of its damping that a fallen figure keeps
_STIFFEST_SOLES = 4900.0  # N/m of all its soles together, for each kilogram of the figure
_STOP_RATE = 0.5 / LONGEST_STEP  # rad/s at which a joint rings against its limit


class Linkage:
    def __init__(self, figure: PuppetFigure, with_skis: bool) -> None:
        links = figure.links if with_skis or figure.skis is None else figure.links[:-1]
        count = sum(not each.binding for each in links)
        # (links,) which angle each has; bound skis share their parent's.
        self.turning = np.array([e.parent if e.binding else i for i, e in enumerate(links)])
        own = np.eye(count)[self.turning]
        pivots = np.zeros((len(links), count), dtype=complex)
        for index, link in enumerate(links[1:], 1):
            reach = link.pivot - links[link.parent].pivot
            pivots[index] = pivots[link.parent] + own[link.parent] * reach
        masses = np.array([each.mass for each in links])
        centres = pivots + own * np.array([[each.centre - each.pivot] for each in links])
        self.mass = float(masses.sum())
        if not figure.hangs:
            middle = masses @ centres / self.mass
            pivots, centres = pivots - middle, centres - middle
        self.pivots, self.centres = pivots, centres  # (links, angles) arms
        self.balance = masses @ centres / self.mass * figure.hangs  # arms of the centre of mass
        spins = np.array([each.inertia for each in links]) @ own
        self.coupling: Points = (centres.conj().T * masses) @ centres + np.diag(spins)

        joints = [each.joint for each in links if each.joint]
        # (angles, joints): `angles @ bends` are the joints' angles.
        self.bends = bends = (own[1:count] - own[[each.parent for each in links[1:count]]]).T
        self.stiffness = np.array([each.stiffness for each in joints])
        self.damping = (bends * [each.damping for each in joints]) @ bends.T  # (angles, angles)
        self.limits = np.array([each.limits for each in joints]).T  # (2, joints)
        self.poses = np.array([each.pose for each in joints]).T  # (3, joints)
        bent = np.array([0 * self.limits[0], *self.limits, self.limits.mean(axis=0)])
        # (4, angles): at rest, and with all joints at either limit or between.
        self._extremes = np.pad(np.linalg.solve(bends[1:].T, bent.T).T, ((0, 0), (1, 0)))
        joint_mobility = np.einsum("aj,pab,bj->pj", bends, self._mobility(LONGEST_STEP), bends)
        self.stops = _STOP_RATE**2 / joint_mobility.max(axis=0)  # N m/rad beyond the limits

        placed = [(index, link, disc) for index, link in enumerate(links) for disc in link.discs]
        self.discs = np.array([pivots[i] + own[i] * (d.centre - e.pivot) for i, e, d in placed])
        self.radii = np.array([disc.radius for _, _, disc in placed])
        self.soles = np.array([disc.is_sole for _, _, disc in placed])
        self.on_skis = np.array([link.binding > 0 for _, link, _ in placed])
        self.fragile = ~self.soles & [not e.may_touch for _, e, _ in placed]  # a touch is a fall
        self.springs = self._contact_springs(figure)

    def targets(self, controls: Floats) -> Floats:
        """Returns the joints' angles for (..., 2) crouches and leans."""
        wanted = self.poses[0] + controls @ self.poses[1:]
        return np.minimum(np.maximum(wanted, self.limits[0]), self.limits[1])

    def posed(self, controls: Floats) -> Floats:
        """Returns the links' angles for a crouch and a lean, with the first link at rest."""
        return np.append(0.0, np.linalg.solve(self.bends[1:].T, self.targets(controls)))

    def inertia(self, angles: Floats) -> Floats:
        ways = np.exp(1j * angles)
        return (ways.conj()[..., :, None] * self.coupling * ways[..., None, :]).real

    def fastest_ringing(self, step: float) -> float:
        """Returns the highest natural frequency of the joints' springs in any pose, in rad/s."""
        springs = (self.bends * self.stiffness) @ self.bends.T
        return float(np.sqrt(np.abs(np.linalg.eigvals(self._mobility(step) @ springs)).max()))

    def _mobility(self, step: float) -> Floats:
        """Returns inverse inertias in the extreme poses. Implicit damping acts as more inertia."""
        return np.linalg.inv(self.inertia(self._extremes) + step * LIMP_DAMPING * self.damping)

    def _contact_springs(self, figure: PuppetFigure) -> Floats:
        """Returns (discs,) N/m: as stiff as the longest step can follow, even if all touch at once."""
        swings = 1j * self.discs * np.exp(1j * self._extremes)[:, None]  # (poses, discs, angles)
        turning = swings @ self._mobility(LONGEST_STEP) @ swings.conj().swapaxes(1, 2)
        mobility = (not figure.hangs) / self.mass + turning
        own = np.einsum("pdd->pd", mobility).real.max(axis=0) + 1e-9
        crowding = np.linalg.eigvalsh(mobility / np.sqrt(own[:, None] * own)).max()
        soles = sum(disc.is_sole for link in figure.links for disc in link.discs)
        firmest = _STIFFEST_SOLES * figure.mass / max(soles, 1)
        return np.minimum(1 / (own * crowding * LONGEST_STEP**2), firmest)


@lru_cache(maxsize=16)
def linkage_of(figure: PuppetFigure, with_skis: bool = True) -> Linkage:
    return Linkage(figure, with_skis)
