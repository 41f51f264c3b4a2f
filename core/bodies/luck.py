"""Deals each world its accidents as they come up, and records those that had an effect."""

from dataclasses import dataclass, replace

import numpy as np

from ..rows import Rows
from ..surface import MAX_TILT
from ..variations import Kind, Worlds, later
from ..vectors import Floats, Ints, dot, norm, tangents
from .accidents import GUST, HANG, PARTNERED
from .air import GUST_LENGTH, flight_accelerations, longest_steps
from .pairing import Grip
from .record import Impacts, Recorder
from .setup import BodySetup

_FULL_TILT_SPEED = 8.0  # in settling speeds; tilt fades out below it


@dataclass(frozen=True, eq=False)
class Knocks(Rows):
    """Bodies at the moment at which they meet something."""

    ids: Ints  # world x bodies + body
    partners: Ints  # a collider's index, or the number of colliders plus a body's
    triangles: Ints  # -1 on another body
    times: Floats
    points: Floats
    normals: Floats  # (knocks, 3) of the true surface, towards the body
    velocities: Floats  # relative to the surface
    settling_speeds: Floats  # an approach slower than this is no bounce


@dataclass(frozen=True, eq=False)
class Launches:
    """Each world's own velocity and spin for one body, in place of the setup's."""

    body: int
    velocities: Floats  # (worlds, 3)
    spins: Floats


def liveliness(approach: Floats, settling_speeds: Floats | float) -> Floats:
    """From 1 for a real bounce to 0 for a dying one."""
    share = (approach / settling_speeds - 1) / (_FULL_TILT_SPEED - 1)
    return np.minimum(np.maximum(share, 0.0), 1.0)


class Luck:
    def __init__(self, setup: BodySetup, worlds: Worlds, launches: Launches | None = None) -> None:
        self.setup, self.worlds, self.launches, self.recorder = setup, worlds, launches, Recorder()
        self._count = len(setup.bodies)
        rows = len(worlds) * self._count
        self._bounces = np.zeros((rows, len(setup.addresses.identities)), dtype=np.int32)
        self._gusts = np.full(rows, -1)  # the ordinal of the last that each has felt
        self._winds, self._hangs = np.zeros((rows, 3)), np.zeros(rows)

    def deal(self, kind: Kind, ids: Ints, times: Floats, ordinals: Ints | int = 0) -> Floats:
        """(ids, 3) accidents that involve no partner."""
        addresses = later(self.setup.addresses.first(kind)[ids % self._count], ordinals)
        values = self.worlds.look_up(ids // self._count, addresses)
        self.recorder.used(ids, times, addresses, values)
        return values

    def bounces(
        self, knocks: Knocks, grip: Grip, bumps: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The (knocks, 3) lean of each normal, and each restitution.

        Both fade to their plain values as the bounces die, so that things settle.
        """
        setup, ids, partners = self.setup, knocks.ids, knocks.partners
        worlds, bodies = np.divmod(ids, self._count)
        approach = -dot(knocks.velocities, knocks.normals)
        ordinals = self._bounces[ids, partners]
        addresses = later(setup.addresses.firsts[:PARTNERED, bodies, partners], ordinals)
        real = approach > knocks.settling_speeds
        self._bounces[ids, partners] = ordinals + real
        lively = liveliness(approach, knocks.settling_speeds)
        spreads = physical = np.array([grip.max_slope, grip.restitution_spread]) * lively
        if setup.viewpoint is not None:
            spreads = np.minimum(spreads * self._leeways(knocks, bodies), np.tan(MAX_TILT))

        accidents = np.zeros((2, len(ids), 3))
        kinds, varied = spreads.nonzero()
        if len(varied):
            used = addresses[kinds, varied]
            accidents[kinds, varied] = values = self.worlds.look_up(worlds[varied], used)
            self.recorder.used(ids[varied], knocks.times[varied], used, values)
        tilts = setup.pairing.shaped(accidents[0], grip) * spreads[0, :, None]
        rebounds = accidents[1, :, 0] * spreads[1]
        if setup.viewpoint is not None:
            beyond = (np.array([norm(tilts), np.abs(rebounds)]) > physical + 1e-9).any(axis=0)
            self.recorder.unphysical.append(ids[beyond])

        cones = (1 + grip.restitution) * np.arctan(spreads[0])
        impacts = Impacts(
            ids, knocks.times, knocks.points, knocks.normals, approach,
            partners, knocks.triangles, addresses[0], cones,
        )  # fmt: skip
        self._record(impacts if real.all() else impacts[real.nonzero()[0]])
        first, second = tangents(knocks.normals)
        leans = first * tilts[:, :1] + second * tilts[:, 1:2]
        if bumps is not None:
            leans += bumps * lively[:, None]
        return leans, np.minimum(grip.restitution * (1 + rebounds), 1.0)

    def flight(self, ids: Ints, times: Floats, velocities: Floats) -> tuple[Floats, Floats]:
        """Accelerations of bodies that feel the air, and for how long each holds."""
        setup, bodies = self.setup, ids % self._count
        drags, gusts, hangs, releases = (
            setup.column(name)[bodies] for name in ("air.drag", "air.gust", "air.hang", "release")
        )
        ordinals = np.maximum((times - releases) / GUST_LENGTH + 1e-9, 0).astype(np.int64)
        rows = ((self._gusts[ids] < 0) & (hangs * setup.variability > 0)).nonzero()[0]
        if len(rows):
            share = (1 + self.deal(HANG, ids[rows], times[rows])[:, 0]) / 2
            self._hangs[ids[rows]] = hangs[rows] * share * min(setup.variability, 1.0)
            self.recorder.unphysical.append(ids[rows])
        gusty = gusts * drags * setup.variability > 0
        rows = ((self._gusts[ids] < ordinals) & gusty).nonzero()[0]
        if len(rows):
            values = self.deal(GUST, ids[rows], times[rows], ordinals[rows])[:, :2]
            spreads = gusts[rows, None] * setup.variability
            self._winds[ids[rows]] = spreads * values @ np.array(tangents(setup.up))
        self._gusts[ids] = ordinals
        winds = setup.column("air.wind")[bodies] + self._winds[ids]
        steps = longest_steps(norm(velocities - winds), drags)
        steps = np.minimum(steps, releases + (ordinals + 1) * GUST_LENGTH - times)
        pulls = flight_accelerations(
            velocities, winds, drags, self._hangs[ids], np.array(setup.gravity), steps
        )
        return pulls, steps

    def _leeways(self, knocks: Knocks, bodies: Ints) -> Floats:
        assert self.setup.viewpoint is not None
        radii = self.setup.column("radius")[bodies]
        centres = knocks.points + radii[:, None] * knocks.normals
        return self.setup.viewpoint.leeways(
            self.setup.scenery, centres, knocks.velocities, radii, knocks.times
        )

    def _record(self, impacts: Impacts) -> None:
        """A meeting of two bodies is an impact of each."""
        self.recorder.impacts.append(impacts)
        colliders = len(self.setup.colliders)
        if self._count > 1 and len(mutual := (impacts.partners >= colliders).nonzero()[0]):
            own = impacts[mutual]
            bodies = own.ids % self._count
            others = own.ids - bodies + own.partners - colliders
            self.recorder.impacts.append(
                replace(own, ids=others, normals=-own.normals, partners=colliders + bodies)
            )
