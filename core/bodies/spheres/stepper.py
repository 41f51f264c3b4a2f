"""Spheres among colliders, from event to event.

One that is pressed, by a moving collider or by another sphere, would have events without end. It
stops here, and is listed as `pressing` for the contact stepper to take on. So is one that
comes to water.
"""

import numpy as np

from ...geometry.casting import Hits
from ...geometry.surface_motion import surface_paths
from ...geometry.sweep import Arcs, advanced, skin, travel_time
from ...maths.vectors import Bools, Floats, Ints, dot, floats, norm
from ...model.force_fields import FIELD_RATE
from ...work import Work
from ..immersion.reach import NEAR, WaterReach
from ..meetings import Meetings, MeetingTally
from ..recorder import Pieces
from ..rollouts import Rollouts
from ..sampler import AccidentSampler, ImpactQueries
from .grounded import plan_on_ground
from .impact import SphereImpacts, bounce, levelled
from .release import release
from .state import SphereStates, StepPlans

STALL_CHECK = 32  # steps between looks for a sphere that is wedged
AT_END = 1e-9  # seconds before its end, within which a run is over
STILL = 1e-16  # the sum of the squares of a resting sphere's speed and acceleration
_MOST_STEPS_A_SECOND = 4000
_PUSHED = 0.02  # seconds for which a meeting with a moving collider counts towards pressing


class SphereStepper:
    def __init__(self, sampler: AccidentSampler, stragglers: float = 0.0) -> None:
        self.most_cut_short = int(stragglers * len(sampler.worlds))
        self.sampler, self.setup, self.recorder = sampler, sampler.setup, sampler.recorder
        self.scenery, self.gravity = self.setup.scenery, floats(self.setup.gravity)
        self.ignores = self.setup.collider_mask("ignores")
        self.carriers = self.setup.collider_mask("carriers")
        self.has_ignored = bool(self.ignores.any() or self.carriers.any())
        self.has_air = bool(self.setup.feels_air.any())
        self.water = WaterReach(self.setup) if self.setup.waters else None
        count = len(sampler.worlds) * len(self.setup.bodies)
        self.rest_times = np.full(count, np.inf)
        self.wedged = np.zeros(count, dtype=bool)
        self.last_seen = np.full((count, 3), np.inf)
        self.pushes = MeetingTally(count, _PUSHED)
        self.past, self.pressing = [Meetings.none()], [Meetings.none()]

    def run(self, most_steps: int | None = None) -> Work[Rollouts]:
        spheres = release(self.sampler)
        finals = spheres.paths.copy()
        for step in range(1, 1 + (most_steps or self.step_limit(spheres))):
            self.advance(spheres, *self.plan(spheres))
            yield 0.0
            if step % STALL_CHECK == 0:
                self.find_wedged(spheres)
            going = spheres.times < spheres.ends - AT_END
            if not going.all():
                finals[spheres.ids] = spheres.paths
                spheres = spheres.where(going)
                if len(spheres) <= self.most_cut_short:
                    break
        finals[spheres.ids] = spheres.paths
        return self.rollouts(finals, spheres.ids)

    @staticmethod
    def step_limit(spheres: SphereStates) -> int:
        return int(_MOST_STEPS_A_SECOND * (1 + (spheres.ends - spheres.times).max()))

    def rollouts(self, finals: Floats, unfinished: Ints) -> Rollouts:
        finals = finals.reshape(len(self.sampler.worlds), -1, 3, 3)
        rest_times = self.rest_times.reshape(len(finals), -1)
        cut_short = np.isin(np.arange(len(finals)), unfinished // finals.shape[1])
        places, velocities = finals[:, :, 0], finals[:, :, 1]
        return Rollouts(self.setup, self.recorder, places, velocities, rest_times, cut_short)

    def plan(self, spheres: SphereStates) -> tuple[StepPlans, Hits]:
        """Returns each sphere's next stretch, and whatever in the set ends it."""
        count = len(spheres)
        left = spheres.ends - spheres.times
        plans = StepPlans(left, np.zeros((count, 3)), np.zeros((count, 2, 3)), np.full(count, -1))
        ignored = self.ignored_by(spheres, plans) if self.has_ignored else None
        blown = self.feel_fields(spheres, plans)
        grounded = spheres.grounded.nonzero()[0]
        if len(grounded) == count:
            plan_on_ground(self.setup, spheres, plans, ignored, blown)
        elif len(grounded):
            some, their_plans = spheres[grounded], plans[grounded]
            their_ignored = None if ignored is None else ignored[grounded]
            plan_on_ground(self.setup, some, their_plans, their_ignored, blown[grounded])
            spheres[grounded], plans[grounded] = some, their_plans
        spheres.paths[~spheres.grounded, 2] = self.gravity
        if self.has_air:
            self.apply_air(spheres, plans)
        if self.setup.fields:
            spheres.paths[~spheres.grounded, 2] += blown[~spheres.grounded]
        if self.water is not None:
            self.look_for_water(self.water, spheres, plans)
        supports = None
        if len(grounded):
            wedged = self.wedged[spheres.ids]
            if wedged.any():
                spheres.paths[wedged, 1:] = spheres.spins[wedged] = plans.twists[wedged] = 0.0
                plans.durations[wedged] = (spheres.ends - spheres.times)[wedged]
                if self.setup.fields:  # they may yet work it loose
                    plans.durations[wedged] = np.minimum(plans.durations[wedged], 1 / FIELD_RATE)
                    self.wedged[spheres.ids] = False
            supports = plans.supports if plans.supports[:, 1].any() else plans.supports[:, :1]
        arcs = Arcs(spheres.paths, plans.durations, spheres.radii, supports)
        hits = self.scenery.sweep(arcs, spheres.times, ignored)
        if supports is not None:
            # A touch that it is leaning on at once must not stop the clock.
            gentle = np.abs(dot(spheres.paths[:, 1], hits.normals)) < spheres.settling_speeds
            # Going on for this long sinks it by a quarter of its skin at most.
            haste = np.maximum(8 * norm(spheres.paths[:, 1]) / spheres.settling_speeds, 4)
            nudge = spheres.instants / haste
            least = np.minimum(nudge, plans.durations) * gentle
            np.maximum(hits.times, least, out=hits.times)
        return plans, hits

    def feel_fields(self, spheres: SphereStates, plans: StepPlans) -> Floats:
        """Returns what fields add to each one's gravity, and ends its plan when that may change."""
        if self.setup.fields:
            np.minimum(plans.durations, 1 / FIELD_RATE, out=plans.durations)
        places, velocities = spheres.paths[:, 0], spheres.paths[:, 1]
        return self.setup.field_pulls(spheres.bodies, spheres.times, places, velocities)

    def apply_air(self, spheres: SphereStates, plans: StepPlans) -> None:
        rows = (self.setup.feels_air[spheres.bodies] & ~spheres.grounded).nonzero()[0]
        if len(rows):
            motions = np.hstack([spheres.paths[rows, 1], spheres.spins[rows]])
            spheres.paths[rows, 2], steps = self.sampler.flight(
                spheres.ids[rows], spheres.times[rows], motions
            )
            plans.durations[rows] = np.minimum(plans.durations[rows], steps)

    def look_for_water(self, water: WaterReach, spheres: SphereStates, plans: StepPlans) -> None:
        """Ends each plan before it gets wet."""
        places, (speeds, pulls) = spheres.paths[:, 0], norm(spheres.paths[:, 1:]).T
        dry = water.dry_times(spheres.bodies, places, speeds, pulls)
        dry[water.gaps(spheres.bodies, places) < NEAR] = 0.0
        np.minimum(plans.durations, dry, out=plans.durations)

    def ignored_by(self, spheres: SphereStates, plans: StepPlans) -> Bools:
        """Returns the colliders that each ignores. One inside its carrier takes short steps."""
        rows = spheres.carried.nonzero()[0]
        if len(rows):
            radii, others = spheres.radii[rows], ~self.carriers[spheres.bodies[rows]]
            places, times = spheres.paths[rows, 0], spheres.times[rows]
            close = self.scenery.near(places, radii + skin(radii), times, others)
            spheres.carried[rows] = np.isin(np.arange(len(rows)), close.owners)
            rows = spheres.carried.nonzero()[0]
            speeds = norm(spheres.paths[rows, 1])
            stride = travel_time(spheres.radii[rows] / 2, speeds, norm(self.gravity))
            plans.durations[rows] = np.minimum(plans.durations[rows], np.minimum(stride, 0.05))
        carrying = self.carriers[spheres.bodies] & spheres.carried[:, None]
        return self.ignores[spheres.bodies] | carrying

    def advance(self, spheres: SphereStates, plans: StepPlans, hits: Hits) -> None:
        ids, times, durations, paths = spheres.ids, spheres.times, hits.times, spheres.paths.copy()
        spins, twists, supports = spheres.spins, plans.twists, plans.support_triangles
        self.recorder.pieces.append(Pieces(ids, times, durations, paths, spins, twists, supports))
        still = np.einsum("sij,sij->s", paths[:, 1:], paths[:, 1:]) < STILL
        self.rest_times[ids] = np.where(still, np.minimum(self.rest_times[ids], times), np.inf)
        advanced(spheres.paths, durations)
        spheres.spins, spheres.times = spins + durations[:, None] * twists, times + durations
        struck = dot(hits.normals, hits.normals).nonzero()[0]
        if len(struck):
            self.resolve_impacts(spheres, struck, plans, hits)
        if self.water is not None:
            is_near = self.water.gaps(spheres.bodies, spheres.paths[:, 0]) < NEAR
            self.hand_on(spheres, np.flatnonzero(is_near & (spheres.times < spheres.ends - AT_END)))

    def resolve_impacts(
        self, spheres: SphereStates, rows: Ints, plans: StepPlans, hits: Hits
    ) -> None:
        ids, bodies, times = spheres.ids[rows], spheres.bodies[rows], spheres.times[rows]
        normals, triangles = hits.normals.take(rows, 0), hits.triangles[rows]
        paths, radii = spheres.paths.take(rows, 0), spheres.radii[rows]
        points = paths[:, 0] - radii[:, None] * normals
        carry: Floats | float = 0.0
        if self.scenery.moves:
            carry = surface_paths(self.scenery, triangles, points, times)[:, 1]
            self.stop_if_pushed(spheres, rows[carry.any(axis=1)])
        velocities, settling_speeds = paths[:, 1] - carry, spheres.settling_speeds[rows]
        materials, bumps = self.setup.materials.on_set(bodies, triangles, points, times)
        normals = levelled(normals, plans.supports[rows, 0], materials)
        partners = self.scenery.collider_of[triangles]
        queries = ImpactQueries(
            ids, partners, triangles, times, points, normals, velocities, settling_speeds
        )
        impacts = SphereImpacts(
            normals, velocities, spheres.spins.take(rows, 0), plans.supports[rows, 0],
            radii, spheres.inertia_factors[rows], settling_speeds,
        )  # fmt: skip
        leans, restitution = self.sampler.bounces(queries, materials, bumps)
        velocities, spheres.spins[rows] = bounce(impacts, materials, leans, restitution)
        spheres.paths[rows, 1] = velocities + carry
        spheres.grounded[rows] |= dot(velocities, normals) < impacts.settling_speeds

    def stop_if_pushed(self, spheres: SphereStates, rows: Ints) -> None:
        """Notes that some meet a moving collider. One that it presses on is handed on."""
        self.hand_on(spheres, rows[self.pushes.add(spheres.ids[rows], spheres.times[rows])])

    def hand_on(self, spheres: SphereStates, rows: Ints) -> None:
        """Stops some, for the contact stepper to go on with. Each is paired with itself."""
        spheres.ends[rows] = spheres.times[rows]
        self.pressing.append(Meetings(np.tile(spheres.ids[rows, None], 2), spheres.times[rows]))

    def find_wedged(self, spheres: SphereStates) -> None:
        """Marks as wedged those that go nowhere: they touch more than a groove or a corner."""
        positions = spheres.paths[:, 0]
        stalled = norm(positions - self.last_seen[spheres.ids]) < 2 * skin(spheres.radii)
        stalled &= norm(spheres.paths[:, 1]) < 2 * spheres.settling_speeds
        stalled &= spheres.times >= self.scenery.moves_until.max(initial=-np.inf)
        self.wedged[spheres.ids] |= stalled
        spheres.grounded |= stalled
        self.last_seen[spheres.ids] = positions
