"""Convex bodies, and spheres among them, by bounded steps that end on each impact.

Each body keeps its own clock until its world's `join` time, so that it moves exactly as it would
alone. From then on the world's bodies step together, and can touch.
"""

import numpy as np

from ...geometry.sweep import travel_time
from ...maths import rotations
from ...maths.vectors import Bools, Floats, Ints, floats, norm
from ...work import Work
from ..recorder import Pieces
from ..rollouts import Rollouts
from ..sampler import AccidentSampler
from ..spheres.release import release
from . import narrow_phase
from .broad_phase import BroadPhase
from .contact_solver import ContactConstraints, ContactResponse, ContactSolver
from .narrow_phase import Contacts
from .pile import freeze, parting_shifts
from .state import CALM_STEPS, TURN, PaddedShapes, RigidStates, applied, turned, undone
from .step_size import time_clear, until_next_touch

_STEP = 0.12  # of the time in which gravity moves a body by half its radius
_STRIDE = 6.0  # radii that a body goes in one step, at most
_STILL = 0.2  # of the settling speed
_MOST_STEPS_A_SECOND = 5000
_AT_ONCE = 4000  # bodies in company, of all worlds; their pairs fill the memory
_FEW = 12  # bodies; more than these do not all wait for each other's impacts


class HullStepper:
    def __init__(self, sampler: AccidentSampler, joins: Floats | None = None) -> None:
        """`joins` are (worlds,) times. Without them no body meets another."""
        self.sampler, self.setup, self.scenery = sampler, sampler.setup, sampler.setup.scenery
        self.shapes, self.gravity = PaddedShapes(self.setup), floats(self.setup.gravity)
        self.contact_solver, self.joins = ContactSolver(sampler, self.shapes), joins
        self.count, self.pull = len(self.setup.bodies), float(norm(self.gravity))
        self.pile = joins is not None and self.count > _FEW
        self.steps = _STEP * np.sqrt(self.shapes.radii / max(self.pull, 1.0))
        self.broad_phase = BroadPhase(self.setup, self.shapes)
        self.rest_times = np.full(len(sampler.worlds) * self.count, np.inf)

    def run(self, patience: int | None = None) -> Work[Rollouts]:
        rigids = self.released()
        finals = rigids[np.arange(len(rigids))]
        most_steps = int(_MOST_STEPS_A_SECOND * (1 + (rigids.ends - rigids.times).max()))
        for _ in range(patience or most_steps):
            if self.joins is None:
                self.step(rigids, rigids.ends - rigids.times, None)
            else:
                yield from self.step_in_turn(rigids, self.joins[rigids.ids // self.count])
            going = rigids.times < rigids.ends - 1e-9
            if not going.all():
                done = rigids[(~going).nonzero()[0]]
                finals[done.ids], rigids = done, rigids[going.nonzero()[0]]
                if not len(rigids):
                    break
            yield 0.0
        finals[rigids.ids] = rigids
        shape = (len(self.sampler.worlds), self.count, -1)
        return Rollouts(
            self.setup, self.sampler.recorder, finals.positions.reshape(shape),
            finals.velocities[:, :3].reshape(shape), self.rest_times.reshape(shape[:2]),
            np.isin(np.arange(shape[0]), rigids.ids // self.count),
            finals.frames.reshape(*shape[:2], 3, 3),
        )  # fmt: skip

    def released(self) -> RigidStates:
        start = release(self.sampler)
        orientations = np.empty((len(start), 4))
        for index, body in enumerate(self.setup.bodies):
            orientations[index :: self.count] = body.orientation_at(
                start.times[index :: self.count]
            )
        return RigidStates(
            start.ids, start.bodies, start.times, start.ends, start.paths[:, 0].copy(),
            rotations.to_matrix(orientations), np.hstack([start.paths[:, 1], start.spins]),
            np.zeros(len(start), dtype=np.int64), start.carried,
        )  # fmt: skip

    def step_in_turn(self, rigids: RigidStates, joins: Floats) -> Work[None]:
        """Bodies go on alone up to their world's join, and wait there for the last of them."""
        worlds, alone = rigids.ids // self.count, rigids.times < joins - 1e-9
        now = _least(worlds, rigids.times)
        due = alone | (rigids.times <= now + 1e-9)
        limits = np.where(alone, joins, _least(worlds, np.where(due, np.inf, rigids.times)))
        limits = np.minimum(limits, rigids.ends) - rigids.times
        for rows in _whole_worlds(due.nonzero()[0], worlds):
            some = rigids[rows]
            self.step(some, limits[rows], ~alone[rows])
            rigids[rows] = some
            yield 0.0

    def step(self, rigids: RigidStates, limits: Floats, joined: Bools | None) -> None:
        """By at most (rigids,) seconds. Those that are `joined` keep time with their worlds."""
        shapes, bodies = self.shapes, rigids.bodies
        speeds, spins = norm(rigids.velocities.reshape(-1, 2, 3)).T
        sweeps = spins * ~shapes.is_sphere[bodies] + 1e-9
        drift = self.broad_phase.drift(rigids)
        longest = np.minimum(
            limits, travel_time(_STRIDE * shapes.radii[bodies], speeds + drift, self.pull)
        )
        steps = np.minimum(np.minimum(self.steps[bodies], TURN / sweeps), longest)
        groups = None
        if joined is not None and joined.any():
            groups = np.where(joined, rigids.ids - bodies, rigids.ids)
            longest, steps = _least(groups, longest), _least(groups, steps)
            longest = np.minimum(longest, steps) if self.pile else longest
        # A blow can change a body's speed, so everything within that much of it counts.
        travel = np.minimum(
            (speeds + drift + spins * shapes.radii[bodies] + self.pull * longest) * longest,
            _STRIDE * shapes.radii[bodies],
        )
        margins = np.maximum(travel, shapes.radii[bodies] / (8 if self.pile else 2))
        faces, edges, found = self.broad_phase.on_set(rigids, margins)
        pairs = None if groups is None else self.broad_phase.neighbours(rigids, groups, margins)
        mutual = pairs is not None and len(pairs) > 0
        if pairs is not None and mutual:
            found += narrow_phase.between(shapes, rigids, pairs[:, 0], pairs[:, 1], margins)
        touches = self.broad_phase.touches(
            rigids, found[0] if len(found) == 1 else Contacts.join(found)
        )

        before = rigids.velocities
        velocities = np.vstack([before, np.zeros(6)])
        frozen = np.zeros(len(rigids), dtype=bool)
        if self.pile:
            frozen, touches = freeze(self.setup, shapes, rigids, velocities, touches)
        outcome = self.contact_solver.respond(rigids, velocities, touches, steps, frozen, mutual)
        leaning = outcome.leaning
        pulls = self.gravity * ~leaning[:, None]
        speeds, spins = norm(velocities[:-1].reshape(-1, 2, 3)).T
        longest = np.minimum(longest, travel_time(margins, speeds + drift, self.pull))
        if self.setup.feels_air.any():
            rows = (self.setup.feels_air[bodies] & ~leaning).nonzero()[0]
            pulls[rows], gusts = self.sampler.flight(
                rigids.ids[rows], rigids.times[rows], velocities[rows, :3]
            )
            longest[rows] = np.minimum(longest[rows], gusts)

        durations = until_next_touch(shapes, rigids, velocities, pulls, touches, mutual)
        turning = TURN / (spins * ~shapes.is_sphere[bodies] + 1e-9)
        clear, off_edges = time_clear(
            shapes,
            self.gravity,
            rigids,
            velocities[:-1],
            faces,
            edges,
            speeds + drift,
            drift,
            pairs,
        )
        durations = np.maximum(np.minimum(np.minimum(durations, turning), off_edges), clear)
        durations = np.minimum(
            durations, np.where(shapes.tumbles[bodies], np.minimum(turning, longest), longest)
        )
        durations = np.where(leaning, np.minimum(durations, steps), durations)
        least = np.minimum(steps * (0.5 if self.pile else 0.02), longest)
        durations = np.maximum(durations, least)
        durations = durations if groups is None else _least(groups, durations)
        # What bears a body has pushed for a whole step, so a shorter one gets its share.
        shares = np.where(leaning, durations / steps, 1.0)[:, None]
        rigids.velocities = before + shares * (velocities[:-1] - before)
        asleep = self.sleep(rigids, outcome, speeds + spins * shapes.radii[bodies], touches)
        lifts = parting_shifts(shapes, rigids, touches, frozen)
        if asleep.any():
            sleep_durations = self.broad_phase.sleep_durations(rigids, limits, drift) * ~lifts.any(
                axis=1
            )
            durations = np.where(asleep, np.maximum(sleep_durations, durations), durations)
            durations = durations if groups is None else _least(groups, durations)
        self.advance(
            rigids, pulls, durations, outcome.support_triangles, asleep & ~lifts.any(axis=1)
        )
        rigids.positions += lifts

    def sleep(
        self,
        rigids: RigidStates,
        outcome: ContactResponse,
        speeds: Floats,
        touches: ContactConstraints,
    ) -> Bools:
        """Stops those that have lain still on three feet, and returns which they are."""
        bodies = rigids.bodies
        steady = outcome.leaning & ((outcome.feet > 2) | self.shapes.is_sphere[bodies])
        calm = steady & (speeds < _STILL * (1 + 4 * self.pile) * self.setup.settling_speeds[bodies])
        if self.scenery.moves:
            close = touches.gaps < self.shapes.skins[bodies[touches.rows]]
            ridden = close & touches.carries.any(axis=1)
            calm[touches.rows[ridden]] = False
        rigids.calm = np.minimum((rigids.calm + 1) * calm, CALM_STEPS)
        asleep = rigids.calm == CALM_STEPS
        rigids.velocities[asleep] = 0.0
        return asleep

    def advance(
        self,
        rigids: RigidStates,
        pulls: Floats,
        durations: Floats,
        support_triangles: Ints,
        asleep: Bools,
    ) -> None:
        spans = durations[:, None]
        velocities = rigids.velocities[:, :3]
        spins = rigids.velocities[:, 3:]
        frames, shapes = rigids.frames, self.shapes
        if shapes.tumbles.any():
            # Its angular momentum holds, and it turns at the spin that it has halfway.
            inverse = shapes.inverse_inertias[rigids.bodies]
            momenta = applied(
                frames, applied(shapes.inertias[rigids.bodies], undone(frames, spins))
            )
            for _ in range(2):
                halfway = turned(frames, 0.5 * spans * spins)
                spins = applied(halfway, applied(inverse, undone(halfway, momenta)))
        paths = np.stack([rigids.positions, velocities, pulls], axis=1)
        self.sampler.recorder.pieces.append(
            Pieces(rigids.ids, rigids.times, durations, paths, spins, 0 * spins, support_triangles)
        )
        self.sampler.recorder.frames.append(frames)
        self.rest_times[rigids.ids] = np.where(
            asleep, np.minimum(self.rest_times[rigids.ids], rigids.times), np.inf
        )
        rigids.positions = rigids.positions + spans * (velocities + 0.5 * spans * pulls)
        rigids.frames, rigids.times = turned(frames, spans * spins), rigids.times + durations
        if shapes.tumbles.any():
            spins = applied(rigids.frames, applied(inverse, undone(rigids.frames, momenta)))
        rigids.velocities = np.hstack([velocities + spans * pulls, spins])


def _whole_worlds(rows: Ints, worlds: Ints) -> list[Ints]:
    """The rows in batches of about `_AT_ONCE`, with no world parted."""
    if len(rows) <= _AT_ONCE:
        return [rows]
    own = worlds[rows]
    batches = np.split(rows, own.searchsorted(own[_AT_ONCE::_AT_ONCE]))
    return [each for each in batches if len(each)]


def _least(groups: Ints, values: Floats) -> Floats:
    """Each value becomes the least of its run of equal groups."""
    starts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1]))
    return np.repeat(np.minimum.reduceat(values, starts), np.diff(np.append(starts, len(groups))))
