"""Spheres that meet each other, from event to event.

Each keeps its own clock and its own plan, so one that nothing touches moves exactly as it would
alone. A step takes every event that no other sphere could get in the way of.
"""

import numpy as np

from ...geometry.sweep import advanced, skin, touch_origin, travel_time
from ...maths.vectors import Bools, Floats, Ints, floats, norm
from ...work import Work
from ..meetings import Meetings, MeetingTally
from ..rollouts import Rollouts
from ..sampler import AccidentSampler
from .pair_impact import collide
from .release import release
from .stepper import AT_END, STALL_CHECK, SphereStepper

_FASTEST_CLOSING = 2.5  # times the speed of the fastest sphere, which a heavy one can pass on
_RECENT = 0.5  # seconds for which a meeting of two spheres counts towards pressing


class EventQueueStepper(SphereStepper):
    def __init__(self, sampler: AccidentSampler, stragglers: float = 0.0) -> None:
        super().__init__(sampler, stragglers)
        self.count = len(self.setup.bodies)
        self.spheres = release(sampler)
        self.plans, self.hits = self.plan(self.spheres)
        self.own_events = self.spheres.times + self.hits.times
        # (spheres, bodies): when each meets each of the others in its world, if nothing changes
        self.meetings = np.full((len(self.spheres), self.count), np.inf)
        self.steps = np.zeros(len(self.spheres), dtype=np.int64)
        self.recent = MeetingTally(self.meetings.size, _RECENT)
        radii = self.setup.column("radius")
        self.reaches = np.where(self.setup.meets, radii[:, None] + radii, -np.inf)
        surfaces = [*self.scenery.surfaces, *(body.surface for body in self.setup.bodies)]
        self.predictable = not (self.scenery.moves or any(each.kick for each in surfaces))
        self.predictable &= not self.setup.fields

    def run(self, most_steps: int | None = None) -> Work[Rollouts]:
        self.predict(self.spheres.ids)
        rows = self.spheres.ids.reshape(-1, self.count)
        for _ in range(most_steps or self.step_limit(self.spheres)):
            going = np.isfinite(self.own_events[rows]).any(axis=1)
            if not going.all() and len(rows := rows[going]) <= self.most_cut_short:
                break
            self.take_events(*self.due(rows))
            yield 0.0
        return self.rollouts(self.spheres.paths, np.flatnonzero(np.isfinite(self.own_events)))

    def due(self, rows: Ints) -> tuple[Ints, Ints, Ints]:
        """Returns, of (worlds, bodies) rows, those that meet, their partners, and those alone."""
        meetings = self.meetings[rows]
        own = self.own_events[rows]
        bodies = np.arange(self.count)
        partners, soonest = meetings.argmin(axis=2), meetings.min(axis=2)
        meeting, nexts = soonest <= own, np.minimum(soonest, own)
        now = nexts.min(axis=1, keepdims=True)
        safe = nexts <= now
        if self.predictable:
            safe |= nexts <= now + self.time_alone(rows, now, np.where(meeting, partners, -1))
        safe &= np.isfinite(nexts)
        worlds = np.arange(len(rows))[:, None]
        mutual = meeting & safe & (partners[worlds, partners] == bodies) & (bodies < partners)
        mutual &= (meeting & safe)[worlds, partners]
        return rows[mutual], rows[worlds, partners][mutual], rows[safe & ~meeting]

    def time_alone(self, rows: Ints, now: Floats, partners: Ints) -> Floats:
        """Returns the least time in which anything but its partner can reach each sphere."""
        paths = self.spheres.paths[rows]
        elapsed = (now - self.spheres.times[rows])[..., None]
        speeds = norm(paths[:, :, 1] + np.maximum(elapsed, 0.0) * paths[:, :, 2])
        places = paths[:, :, 0] + elapsed * (paths[:, :, 1] + 0.5 * elapsed * paths[:, :, 2])
        # One whose clock is ahead has changed course since, and may be anywhere near its start.
        ahead = elapsed[..., 0] < 0
        places = np.where(ahead[..., None], paths[:, :, 0], places)
        places -= places[:, :1]
        products = places @ places.transpose(0, 2, 1)
        squares = np.diagonal(products, axis1=1, axis2=2)
        distances = np.sqrt(np.maximum(squares[:, None] + squares[..., None] - 2 * products, 0.0))
        gaps = np.where(np.arange(self.count) == partners[..., None], 1e9, distances - self.reaches)
        gaps = np.clip(gaps.min(axis=2), 0.0, 1e9)
        pull = 2 * norm(floats(self.setup.gravity))
        return travel_time(gaps, _FASTEST_CLOSING * speeds.max(axis=1, keepdims=True), pull)

    def take_events(self, first: Ints, second: Ints, alone: Ints) -> None:
        rows, pairs = np.concatenate([first, second, alone]), 2 * len(first)
        spheres, plans, hits = self.spheres[rows], self.plans[rows], self.hits[rows]
        if pairs:
            moments = np.tile(self.meetings[first, second % self.count], 2)
            hits.times[:pairs] = np.maximum(moments - spheres.times[:pairs], 0.0)
            hits.normals[:pairs] = 0.0
        self.advance(spheres, plans, hits)
        self.steps[rows] += 1
        going = spheres.times < spheres.ends - AT_END
        if pairs:
            pressing = self.tally(first, second, moments[: len(first)])
            going[:pairs] &= ~np.tile(pressing, 2)
            met = np.flatnonzero(~np.tile(pressing, 2))
            some = spheres[met]
            collide(self.sampler, some, plans.supports[met, 0])
            spheres[met] = some
            self.wedged[rows[:pairs]], self.last_seen[rows[:pairs]] = False, np.inf
        if len(checked := (self.steps[rows] % STALL_CHECK == 0).nonzero()[0]):
            some = spheres[checked]
            self.find_wedged(some)
            spheres[checked] = some
        self.spheres[rows] = spheres
        self.own_events[rows] = np.inf
        self.replan(rows[going])
        self.predict(rows)

    def tally(self, first: Ints, second: Ints, times: Floats) -> Bools:
        """Notes some meetings, and returns which are of spheres that press on each other."""
        meetings = Meetings(np.column_stack([first, second]), times)
        pressing = self.recent.add(first * self.count + second % self.count, times)
        self.past.append(meetings)
        self.pressing.append(meetings.where(pressing))
        return pressing

    def replan(self, rows: Ints) -> None:
        if len(rows):
            spheres = self.spheres[rows]
            self.plans[rows], self.hits[rows] = _, hits = self.plan(spheres)
            self.spheres[rows] = spheres
            self.own_events[rows] = spheres.times + hits.times

    def predict(self, rows: Ints) -> None:
        """Finds when spheres with new plans meet the others in their worlds."""
        spheres, bodies = self.spheres, rows % self.count
        others = (rows - bodies)[:, None] + np.arange(self.count)
        self.meetings[rows] = self.meetings[others, bodies[:, None]] = np.inf
        starts = np.maximum(spheres.times[rows, None], spheres.times[others])
        ends = np.maximum(self.own_events[rows, None], self.own_events[others])
        limits = np.minimum(self.own_events[rows, None], self.own_events[others]) - starts
        which, partners = (self.setup.meets[bodies] & (limits >= 0) & np.isfinite(ends)).nonzero()
        a, b, starts = rows[which], others[which, partners], starts[which, partners]
        relative = self.paths_at(a, starts) - self.paths_at(b, starts)
        reaches = self.reaches[bodies[which], partners]
        # One that was released inside another passes through it.
        clear = norm(relative[:, 0]) > reaches - 20 * skin(reaches)
        waits = touch_origin(relative, np.where(clear, limits[which, partners], -1.0), reaches)
        self.meetings[a, partners] = starts + waits
        self.meetings[b, bodies[which]] = self.meetings[a, partners]

    def paths_at(self, rows: Ints, times: Floats) -> Floats:
        return advanced(self.spheres.paths.take(rows, 0), times - self.spheres.times[rows])
