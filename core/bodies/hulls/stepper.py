"""Convex bodies, and spheres among them, by bounded steps that end on each impact.

Each body keeps its own clock until its world's `join` time, so that it moves exactly as it would
alone. From then on the world's bodies step together, and can touch.
"""

import numpy as np

from ... import rotations
from ...geometry.features import Edges, Faces
from ...geometry.sweep import Arcs, travel_time
from ...vectors import Bools, Floats, Ints, floats, norm, ragged_range
from ...work import Work
from ..luck import Luck
from ..record import Pieces
from ..release import release
from ..run import Run
from . import contacts
from .contacts import SET, Contacts
from .pacing import time_clear, until_next_touch
from .pile import freeze, parting_shifts
from .state import CALM_STEPS, TURN, Rigids, Shapes, applied, turned, undone
from .touching import Outcome, Toucher, Touches

_STEP = 0.12  # of the time in which gravity moves a body by half its radius
_STRIDE = 6.0  # radii that a body goes in one step, at most
_STILL = 0.2  # of the settling speed
_MOST_STEPS_A_SECOND = 5000
_FEW = 12  # bodies; more than these do not all wait for each other's impacts


class HullStepper:
    def __init__(self, luck: Luck, joins: Floats | None = None) -> None:
        """`joins` are (worlds,) times. Without them no body meets another."""
        self.luck, self.setup, self.scenery = luck, luck.setup, luck.setup.scenery
        self.shapes, self.gravity = Shapes(self.setup), floats(self.setup.gravity)
        self.toucher, self.joins = Toucher(luck, self.shapes), joins
        self.count, self.pull = len(self.setup.bodies), float(norm(self.gravity))
        self.pile = joins is not None and self.count > _FEW
        self.steps = _STEP * np.sqrt(self.shapes.radii / max(self.pull, 1.0))
        self.ignores, self.carriers = (
            self.setup.collider_mask(each) for each in ("ignores", "carriers")
        )
        self.selective = bool(self.ignores.any() or self.carriers.any())
        self.rest_times = np.full(len(luck.worlds) * self.count, np.inf)

    def run(self, patience: int | None = None) -> Work[Run]:
        rigids = self.released()
        finals = rigids[np.arange(len(rigids))]
        for _ in range(
            patience or int(_MOST_STEPS_A_SECOND * (1 + (rigids.ends - rigids.times).max()))
        ):
            if self.joins is None:
                self.step(rigids, rigids.ends - rigids.times, None)
            else:
                self.step_in_turn(rigids, self.joins[rigids.ids // self.count])
            going = rigids.times < rigids.ends - 1e-9
            if not going.all():
                done = rigids[(~going).nonzero()[0]]
                finals[done.ids], rigids = done, rigids[going.nonzero()[0]]
                if not len(rigids):
                    break
            yield 0.0
        finals[rigids.ids] = rigids
        shape = (len(self.luck.worlds), self.count, -1)
        return Run(
            self.setup, self.luck.recorder, finals.positions.reshape(shape),
            finals.velocities[:, :3].reshape(shape), self.rest_times.reshape(shape[:2]),
            np.isin(np.arange(shape[0]), rigids.ids // self.count),
            finals.frames.reshape(*shape[:2], 3, 3),
        )  # fmt: skip

    def released(self) -> Rigids:
        start = release(self.luck)
        orientations = np.empty((len(start), 4))
        for index, body in enumerate(self.setup.bodies):
            orientations[index :: self.count] = body.orientation_at(
                start.times[index :: self.count]
            )
        return Rigids(
            start.ids, start.bodies, start.times, start.ends, start.paths[:, 0].copy(),
            rotations.to_matrix(orientations), np.hstack([start.paths[:, 1], start.spins]),
            np.zeros(len(start), dtype=np.int64), start.carried,
        )  # fmt: skip

    def step_in_turn(self, rigids: Rigids, joins: Floats) -> None:
        """Bodies go on alone up to their world's join, and wait there for the last of them."""
        worlds, alone = rigids.ids // self.count, rigids.times < joins - 1e-9
        now = _least(worlds, rigids.times)
        due = alone | (rigids.times <= now + 1e-9)
        limits = np.where(alone, joins, _least(worlds, np.where(due, np.inf, rigids.times)))
        rows = due.nonzero()[0]
        some = rigids[rows]
        self.step(some, (np.minimum(limits, rigids.ends) - rigids.times)[rows], ~alone[rows])
        rigids[rows] = some

    def step(self, rigids: Rigids, limits: Floats, joined: Bools | None) -> None:
        shapes, bodies = self.shapes, rigids.bodies
        speeds, spins = norm(rigids.velocities.reshape(-1, 2, 3)).T
        sweeps = spins * ~shapes.is_sphere[bodies] + 1e-9
        drift = self.drift(rigids)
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
        faces, edges, found = self.on_set(rigids, margins)
        pairs = None if groups is None else self.neighbours(rigids, groups, margins)
        mutual = pairs is not None and len(pairs) > 0
        if pairs is not None and mutual:
            found += contacts.between(shapes, rigids, pairs[:, 0], pairs[:, 1], margins)
        touches = self.touches(rigids, found[0] if len(found) == 1 else Contacts.join(found))

        before = rigids.velocities
        velocities = np.vstack([before, np.zeros(6)])
        frozen = np.zeros(len(rigids), dtype=bool)
        if self.pile:
            frozen, touches = freeze(self.setup, shapes, rigids, velocities, touches)
        outcome = self.toucher.respond(rigids, velocities, touches, steps, frozen, mutual)
        leaning = outcome.leaning
        pulls = self.gravity * ~leaning[:, None]
        speeds, spins = norm(velocities[:-1].reshape(-1, 2, 3)).T
        longest = np.minimum(longest, travel_time(margins, speeds + drift, self.pull))
        if self.setup.feels_air.any():
            rows = (self.setup.feels_air[bodies] & ~leaning).nonzero()[0]
            pulls[rows], gusts = self.luck.flight(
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
            naps = self.naps(rigids, limits, drift) * ~lifts.any(axis=1)
            durations = np.where(asleep, np.maximum(naps, durations), durations)
            durations = durations if groups is None else _least(groups, durations)
        self.advance(rigids, pulls, durations, outcome.beds, asleep & ~lifts.any(axis=1))
        rigids.positions += lifts

    def drift(self, rigids: Rigids) -> Floats:
        """How fast the set may still come at each body."""
        scenery = self.scenery
        if not scenery.moves:
            return np.zeros(len(rigids))
        return (scenery.top_speeds * (rigids.times[:, None] < scenery.moves_until)).max(axis=1)

    def on_set(self, rigids: Rigids, margins: Floats) -> tuple[Faces, Edges, list[Contacts]]:
        shapes, reach = self.shapes, self.shapes.radii[rigids.bodies] + margins
        ignored = self.ignored_by(rigids) if self.selective else None
        faces, edges = self.scenery.around(rigids.positions, reach, rigids.times, ignored)
        found = [contacts.corners_on_faces(shapes, rigids, faces, margins)]
        if len(edges):
            distances = contacts.distances_to_edges(rigids.positions[edges.owners], edges.vectors)
            radii = shapes.radii[rigids.bodies[edges.owners]]
            near = edges[(distances < 1.3 * radii).nonzero()[0]]
            if len(near):
                found.append(
                    contacts.against_edges(shapes, rigids, near, np.full(len(near), SET), margins)
                )
        if shapes.is_sphere.any():
            rows = shapes.is_sphere[rigids.bodies].nonzero()[0]
            found = [
                each[(~shapes.is_sphere[rigids.bodies[each.rows]]).nonzero()[0]] for each in found
            ]
            found.append(
                contacts.spheres_on_set(self.scenery, shapes, rigids, rows, margins, ignored)
            )
        return faces, edges, found

    def ignored_by(self, rigids: Rigids) -> Bools:
        """Also frees bodies that are clear of their carriers."""
        rows = rigids.carried.nonzero()[0]
        if len(rows):
            bodies = rigids.bodies[rows]
            close = self.scenery.near(
                rigids.positions[rows],
                self.shapes.radii[bodies],
                rigids.times[rows],
                ~self.carriers[bodies],
            )
            rigids.carried[rows] = np.isin(np.arange(len(rows)), close.owners)
        return self.ignores[rigids.bodies] | (
            self.carriers[rigids.bodies] & rigids.carried[:, None]
        )

    def neighbours(self, rigids: Rigids, groups: Ints, margins: Floats) -> Ints:
        """(pairs, 2) rows that step together, and whose spheres could meet in this step."""
        first, ordinals = ragged_range(
            groups.searchsorted(groups, "right") - np.arange(len(groups)) - 1
        )
        second, reach = first + ordinals + 1, self.shapes.radii[rigids.bodies] + margins
        near = (
            norm(rigids.positions[first] - rigids.positions[second]) < reach[first] + reach[second]
        )
        near &= self.setup.meets[rigids.bodies[first], rigids.bodies[second]]
        return np.column_stack([first[near], second[near]])

    def touches(self, rigids: Rigids, found: Contacts) -> Touches:
        carries = np.zeros((len(found), 3))
        if self.scenery.moves:
            rows = (found.others == SET).nonzero()[0]
            carries[rows] = self.scenery.surface_paths(
                found.triangles[rows], found.points[rows], rigids.times[found.rows[rows]]
            )[:, 1]
        arms, other_arms = (
            found.points - rigids.positions.take(each, 0) for each in (found.rows, found.others)
        )
        return Touches(**vars(found), arms=arms, other_arms=other_arms, carries=carries)

    def sleep(self, rigids: Rigids, outcome: Outcome, speeds: Floats, touches: Touches) -> Bools:
        """Stops those that have lain still on three feet, and returns which they are."""
        bodies = rigids.bodies
        steady = outcome.leaning & ((outcome.feet > 2) | self.shapes.is_sphere[bodies])
        calm = steady & (speeds < _STILL * (1 + 4 * self.pile) * self.setup.settling_speeds[bodies])
        if self.scenery.moves:
            ridden = touches.carries.any(axis=1) & (
                touches.gaps < self.shapes.skins[bodies[touches.rows]]
            )
            calm[touches.rows[ridden]] = False
        rigids.calm = np.minimum((rigids.calm + 1) * calm, CALM_STEPS)
        asleep = rigids.calm == CALM_STEPS
        rigids.velocities[asleep] = 0.0
        return asleep

    def naps(self, rigids: Rigids, limits: Floats, drift: Floats) -> Floats:
        """For how long no moving collider can reach each body."""
        rows = ((drift > 0) & (rigids.calm == CALM_STEPS)).nonzero()[0]
        naps = limits.copy()
        if len(rows):
            paths = np.zeros((len(rows), 3, 3))
            paths[:, 0], radii = (
                rigids.positions[rows],
                1.05 * self.shapes.radii[rigids.bodies[rows]],
            )
            still = np.tile(~self.scenery.moving, (len(rows), 1))
            naps[rows] = self.scenery.sweep(
                Arcs(paths, limits[rows], radii), rigids.times[rows], still
            ).times
            close = self.scenery.near(paths[:, 0], 1.01 * radii, rigids.times[rows], still)
            naps[rows[close.owners]] = 0.0
        return naps

    def advance(
        self, rigids: Rigids, pulls: Floats, durations: Floats, beds: Ints, asleep: Bools
    ) -> None:
        spans, velocities, spins = (
            durations[:, None],
            rigids.velocities[:, :3],
            rigids.velocities[:, 3:],
        )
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
        self.luck.recorder.pieces.append(
            Pieces(rigids.ids, rigids.times, durations, paths, spins, 0 * spins, beds)
        )
        self.luck.recorder.frames.append(frames)
        self.rest_times[rigids.ids] = np.where(
            asleep, np.minimum(self.rest_times[rigids.ids], rigids.times), np.inf
        )
        rigids.positions = rigids.positions + spans * (velocities + 0.5 * spans * pulls)
        rigids.frames, rigids.times = turned(frames, spans * spins), rigids.times + durations
        if shapes.tumbles.any():
            spins = applied(rigids.frames, applied(inverse, undone(rigids.frames, momenta)))
        rigids.velocities = np.hstack([velocities + spans * pulls, spins])


def _least(groups: Ints, values: Floats) -> Floats:
    """Each value becomes the least of its run of equal groups."""
    starts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1]))
    return np.repeat(np.minimum.reduceat(values, starts), np.diff(np.append(starts, len(groups))))
