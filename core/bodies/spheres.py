"""Spheres among colliders, from event to event."""

import numpy as np

from ..geometry.scenery import Hits
from ..geometry.sweep import Arcs, along, skin, travel_time
from ..variations import Worlds, address, later
from ..vectors import Bools, Ints, dot, floats, norm
from .accidents import REBOUND, TILT
from .ground import plan_on_ground
from .impact import Strikes, bounce, liveliness
from .release import release
from .run import Impacts, Pieces, Recorder, Run
from .setup import BodySetup
from .state import Plans, Spheres

_STALL_CHECK = 32  # steps between looks for a sphere that is wedged
_MOST_STEPS_A_SECOND = 4000


class SphereStepper:
    def __init__(self, setup: BodySetup, worlds: Worlds) -> None:
        self.setup, self.worlds, self.recorder = setup, worlds, Recorder()
        self.scenery, self.gravity = setup.scenery, floats(setup.gravity)
        self.ignores, self.carriers = (
            setup.collider_mask("ignores"),
            setup.collider_mask("carriers"),
        )
        self.selective = bool(self.ignores.any() or self.carriers.any())
        streams = np.array([body.stream for body in setup.bodies])[:, None]
        partners = [each.identity for each in setup.colliders] + [b.identity for b in setup.bodies]
        # (2, bodies, partners): each pair's first tilt and first rebound
        self.addresses = np.stack([address(streams, kind, partners) for kind in (TILT, REBOUND)])
        count = len(worlds) * len(setup.bodies)
        self.bounces = np.zeros((count, len(partners)), dtype=np.int32)
        self.rest_times = np.full(count, np.inf)
        self.wedged = np.zeros(count, dtype=bool)
        self.last_seen = np.full((count, 3), np.inf)

    def run(self) -> Run:
        spheres = release(self.setup, self.worlds, self.recorder)
        finals = spheres.paths.copy()
        most_steps = int(_MOST_STEPS_A_SECOND * (1 + (spheres.ends - spheres.times).max()))
        for step in range(1, most_steps):
            self.advance(spheres, *self.plan(spheres))
            if step % _STALL_CHECK == 0:
                self.find_wedged(spheres)
            going = spheres.times < spheres.ends - 1e-9
            if not going.all():
                finals[spheres.ids] = spheres.paths
                spheres = spheres[going.nonzero()[0]]
                if not len(spheres):
                    break
        finals[spheres.ids] = spheres.paths
        finals = finals.reshape(len(self.worlds), -1, 3, 3)
        rest_times = self.rest_times.reshape(len(self.worlds), -1)
        return Run(self.setup, self.recorder, finals[:, :, 0], finals[:, :, 1], rest_times)

    def plan(self, spheres: Spheres) -> tuple[Plans, Hits]:
        """Each sphere's next stretch, up to whatever it hits in the set."""
        count = len(spheres)
        spheres.paths[:, 2] = self.gravity
        plans = Plans(
            spheres.ends - spheres.times,
            np.zeros((count, 3)),
            np.zeros((count, 2, 3)),
            np.full(count, -1),
        )
        ignored = self.ignored_by(spheres, plans) if self.selective else None
        grounded = spheres.grounded.nonzero()[0]
        if len(grounded) == count:
            plan_on_ground(self.setup, spheres, plans, ignored)
        elif len(grounded):
            some, their_plans = spheres[grounded], plans[grounded]
            plan_on_ground(
                self.setup, some, their_plans, None if ignored is None else ignored[grounded]
            )
            spheres[grounded], plans[grounded] = some, their_plans
        supports = None
        if len(grounded):
            wedged = self.wedged[spheres.ids]
            if wedged.any():
                spheres.paths[wedged, 1:] = spheres.spins[wedged] = plans.twists[wedged] = 0.0
                plans.durations[wedged] = (spheres.ends - spheres.times)[wedged]
            supports = plans.supports if plans.supports[:, 1].any() else plans.supports[:, :1]
        arcs = Arcs(spheres.paths, plans.durations, spheres.radii, supports)
        hits = self.scenery.sweep(arcs, spheres.times, ignored)
        if supports is not None:
            # A touch that it is leaning on at once must not stop the clock.
            gentle = np.abs(dot(spheres.paths[:, 1], hits.normals)) < spheres.settling_speeds
            # Going on for this long sinks it by a quarter of its skin at most.
            nudge = spheres.instants / np.maximum(
                8 * norm(spheres.paths[:, 1]) / spheres.settling_speeds, 4
            )
            least = np.minimum(nudge, plans.durations) * gentle
            np.maximum(hits.times, least, out=hits.times)
        return plans, hits

    def ignored_by(self, spheres: Spheres, plans: Plans) -> Bools:
        """Also frees spheres that are clear of their carriers, and keeps the others' steps short."""
        rows = spheres.carried.nonzero()[0]
        if len(rows):
            radii, others = spheres.radii[rows], ~self.carriers[spheres.bodies[rows]]
            close = self.scenery.near(
                spheres.paths[rows, 0], radii + skin(radii), spheres.times[rows], others
            )
            spheres.carried[rows] = np.isin(np.arange(len(rows)), close.owners)
            rows = spheres.carried.nonzero()[0]
            stride = travel_time(spheres.radii[rows] / 2, *norm(spheres.paths[rows, 1:]).T)
            plans.durations[rows] = np.minimum(plans.durations[rows], np.minimum(stride, 0.05))
        return self.ignores[spheres.bodies] | (
            self.carriers[spheres.bodies] & spheres.carried[:, None]
        )

    def advance(self, spheres: Spheres, plans: Plans, hits: Hits) -> None:
        durations, paths = hits.times, spheres.paths.copy()
        self.recorder.pieces.append(
            Pieces(
                spheres.ids,
                spheres.times,
                durations,
                paths,
                spheres.spins,
                plans.twists,
                plans.beds,
            )
        )
        still = np.einsum("sij,sij->s", paths[:, 1:], paths[:, 1:]) < 1e-16
        self.rest_times[spheres.ids] = np.where(
            still, np.minimum(self.rest_times[spheres.ids], spheres.times), np.inf
        )
        spheres.paths[:, 0] = along(paths, durations)
        spheres.paths[:, 1] += durations[:, None] * paths[:, 2]
        spheres.spins = spheres.spins + durations[:, None] * plans.twists
        spheres.times = spheres.times + durations
        struck = dot(hits.normals, hits.normals).nonzero()[0]
        if len(struck):
            self.strike(spheres, struck, plans, hits)

    def strike(self, spheres: Spheres, rows: Ints, plans: Plans, hits: Hits) -> None:
        ids, bodies, times = spheres.ids[rows], spheres.bodies[rows], spheres.times[rows]
        normals, triangles = hits.normals.take(rows, 0), hits.triangles[rows]
        paths, radii = spheres.paths.take(rows, 0), spheres.radii[rows]
        points = paths[:, 0] - radii[:, None] * normals
        carry = (
            self.scenery.surface_paths(triangles, points, times)[:, 1]
            if self.scenery.moves
            else 0.0
        )
        strikes = Strikes(
            normals, paths[:, 1] - carry, spheres.spins.take(rows, 0), plans.supports[rows, 0],
            radii, spheres.inertia_factors[rows], spheres.settling_speeds[rows],
        )  # fmt: skip
        grip = self.setup.pairing.grip(bodies, self.scenery.surface_of[triangles])
        approach = -dot(strikes.velocities, normals)
        partners = self.scenery.collider_of[triangles]
        ordinals = self.bounces[ids, partners]
        addresses = later(self.addresses[:, bodies, partners], ordinals)
        real = approach > strikes.settling_speeds
        self.bounces[ids, partners] = ordinals + real
        lively = liveliness(approach, strikes.settling_speeds)
        cones = (1 + grip.restitution) * np.arctan(grip.max_slope * lively)
        impacts = Impacts(
            ids, times, points, normals, approach, partners, triangles, addresses[0], cones
        )
        self.recorder.impacts.append(impacts if real.all() else impacts[real.nonzero()[0]])

        accidents = np.zeros((2, len(rows), 3))
        kinds, varied = (np.array([grip.max_slope, grip.restitution_spread]) * lively).nonzero()
        if len(varied):
            used = addresses[kinds, varied]
            values = self.worlds.look_up(ids[varied] // len(self.setup.bodies), used)
            self.recorder.used(ids[varied], times[varied], used, values)
            accidents[kinds, varied] = values
        tilts = self.setup.pairing.shaped(accidents[0], grip) * lively[:, None]
        velocities, spheres.spins[rows] = bounce(strikes, grip, tilts, accidents[1, :, 0] * lively)
        spheres.paths[rows, 1] = velocities + carry
        spheres.grounded[rows] |= dot(velocities, normals) < strikes.settling_speeds

    def find_wedged(self, spheres: Spheres) -> None:
        """Many steps that go nowhere mean more touches than a groove or a corner describes."""
        positions = spheres.paths[:, 0]
        stalled = norm(positions - self.last_seen[spheres.ids]) < 2 * skin(spheres.radii)
        stalled &= norm(spheres.paths[:, 1]) < 2 * spheres.settling_speeds
        stalled &= spheres.times >= self.scenery.moves_until.max(initial=-np.inf)
        self.wedged[spheres.ids] |= stalled
        spheres.grounded |= stalled
        self.last_seen[spheres.ids] = positions
