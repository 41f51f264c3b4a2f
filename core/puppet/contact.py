"""Penalty contact with friction, between discs and two-sided segments.

A segment has no inside, so a disc that sank past it would be pushed on through. Each contact
therefore looks for its segment from a probe: the disc's centre, lifted back out by as far as it
will have sunk. Nothing tunnels, however thin the surface.
"""

from dataclasses import dataclass

import numpy as np

from ..maths.rows import Rows
from ..maths.vectors import Array, Floats, Ints
from .linkage import LONGEST_STEP
from .plane import Points, Segments

_DISSIPATION = 2.0  # s/m, as in Hunt and Crossley's law: nothing rebounds faster than its inverse
_FAST_REBOUND = 0.25  # m/s of rebound, at which the limit on damping has doubled


@dataclass(eq=False)
class ContactCache(Rows):
    """What contacts carry from tick to tick, by world and then by slot."""

    lifts: Points  # metres from each disc's centre to its probe
    shears: Floats  # metres that the spring of static friction is stretched

    @staticmethod
    def blank(*shape: int) -> "ContactCache":
        return ContactCache(np.zeros(shape, dtype=complex), np.zeros(shape))


class DiscContacts:
    """The pairs that may touch within one tick, in all worlds. Indices are into flattened arrays."""

    def __init__(
        self, cache: ContactCache, slots: Ints, discs: Ints, segments: Segments,
        materials: tuple[Floats, Floats, Floats], frames: Ints | None = None,
    ) -> None:  # fmt: skip
        """Each disc meets the nearest of its row of `segments`. `materials` are radii, k and mu.

        Segments of a prop are in its own frame. `frames` then gives the point at its centre, and
        the next point is one metre along its own X.
        """
        self.slots, self.discs, self.frames, self._segments = slots, discs, frames, segments
        self.radii, self._springs, self._frictions = materials
        self._lifts, self._shears = cache.lifts.take(slots), cache.shears.take(slots)
        self._firsts = np.arange(len(discs)) * segments.starts.shape[1]
        pushed = discs if frames is None else np.concatenate([discs, frames, frames + 1])
        self._lanes = (2 * pushed[:, None] + (0, 1)).ravel()
        self.normals: Points = np.zeros(len(discs), dtype=complex)
        self.impulses: Points = np.zeros(len(discs), dtype=complex)  # on the discs, so far
        self.losses: Floats = np.zeros(len(discs))  # N s that went against their motion

    def push(self, points: Points, velocities: Points, step: float) -> Points:
        """Returns the force on every point, for one step."""
        centres, speeds = points.take(self.discs), velocities.take(self.discs)
        probes = centres + self._lifts
        if self.frames is None:
            offsets = self._nearest(probes)
        else:
            origins, drift = points.take(self.frames), velocities.take(self.frames)
            ways = points.take(self.frames + 1) - origins
            offsets = self._nearest((probes - origins) / ways) * ways
            local = (centres - origins) / ways
            speeds = speeds - drift - local * (velocities.take(self.frames + 1) - drift)
        forces = self._respond(offsets, speeds, step)
        if self.frames is not None:
            # Shared between the frame's two points so as to give the same force and torque.
            far = forces * local.conj()
            forces = np.concatenate([forces, far - forces, -far])
        total: Array = np.bincount(self._lanes, forces.view(float), 2 * points.size)
        return total.view(complex).reshape(points.shape)

    def store(self, cache: ContactCache) -> None:
        cache.lifts.put(self.slots, self._lifts)
        cache.shears.put(self.slots, self._shears)

    def _nearest(self, probes: Points) -> Points:
        offsets = self._segments.offsets(probes[:, None])
        return offsets.take(self._firsts + np.abs(offsets).argmin(axis=1))

    def _respond(self, offsets: Points, speeds: Points, step: float) -> Points:
        """Returns forces by Hunt and Crossley's law, with a spring for Coulomb friction.

        At a depth d and a speed v outwards, N = k d (1 - c v). That is zero at v = 1 / c and never
        pulls. Across the normal, a damped spring k stretches as the disc slides, up to mu N.
        """
        distances = np.abs(offsets)
        self.normals = normals = offsets / (distances + 1e-12)
        across = normals.conj()
        depths = self.radii - distances + (self._lifts * across).real
        speeds = speeds * across
        leaving, sliding = speeds.real, speeds.imag
        self._lifts = normals * np.maximum(depths - leaving * step, 0.0)

        depths = np.maximum(depths, 0.0)
        # More damping than a step's worth would chatter, except in a fast rebound.
        rebound = np.maximum(leaving, 0.0) / _FAST_REBOUND
        lag = np.minimum(_DISSIPATION * depths, LONGEST_STEP * (1 + rebound * rebound))
        pressed = np.maximum(depths - lag * leaving, 0.0)
        most = self._frictions * pressed
        least = -most
        self._shears = np.minimum(np.maximum(self._shears + sliding * step, least), most)
        held = np.minimum(np.maximum(self._shears + sliding * LONGEST_STEP, least), most)
        pushes = self._springs * (pressed - 1j * held)
        forces = pushes * normals
        self.impulses += forces * step
        power = (pushes * speeds.conj()).real
        self.losses -= np.minimum(power, 0.0) * step / (np.abs(speeds) + 1.0)
        return forces
