"""A jumper's push goes through its pad into the water, and it rides the pad while it stands."""

from collections.abc import Sequence

import numpy as np

from ..maths.vectors import Floats, norm
from .basin import Basin
from .floating import Raft, Ride
from .pressing import Pressures
from .setup import DENSITY, Jumper, WaterSetup

_FASTEST = 1.5  # m/s, that a push may give a pad


class Footing:
    """What one jumper stands on, through the shot."""

    def __init__(
        self, setup: WaterSetup, basin: Basin, jumper: Jumper, rafts: Sequence[Raft]
    ) -> None:
        self.jumper, self._basin, self._rafts = jumper, basin, rafts
        self._starts, durations = jumper.pushes[:, :2].T
        self._ends, self._points = self._starts + np.maximum(durations, 1e-6), jumper.pushes[:, 2:5]
        self._impulses = jumper.pushes[:, 5] * np.where(jumper.landings, setup.landing, 1.0)
        self._pads = [
            self._pad_under(point, time)
            for point, time in zip(self._points, self._starts.tolist(), strict=True)
        ]
        self._stances = self._find_stances()

    @property
    def pads(self) -> list[Raft]:
        return [pad for _, _, pad in self._stances if pad is not None]

    def push(self, pressures: Pressures, time: float) -> None:
        overlaps = np.minimum(self._ends, time + pressures.step) - np.maximum(self._starts, time)
        for row in np.flatnonzero(overlaps > 0).tolist():
            pad, point = self._pads[row], self._points[row]
            radius = self.jumper.radius if pad is None else pad.radius
            most = _FASTEST * 4 / 3 * DENSITY * radius**3  # with the water that a disk carries
            impulse = np.clip(self._impulses[row], -most, most) * overlaps[row]
            impulse /= self._ends[row] - self._starts[row]
            if pad is not None:
                columns = pad.footprint(time)
                pressures.add(columns, np.full(len(columns), impulse / max(len(columns), 1)))
            elif point[2] < 0.1 * radius and self._basin.is_over_water(point):
                pressures.press(point[None], np.array([impulse]), radius / 2)

    def ride(self, times: Floats) -> Ride:
        """In flight the shift changes evenly from one pad's to the next, so a parabola stays one."""
        changes = np.array([each[:2] for each in self._stances]).ravel()
        changes = changes[(changes > times[0]) & (changes < times[-1])]
        apart = np.abs(times[:, None] - changes).min(axis=1, initial=np.inf)
        times = np.union1d(times[apart > 0.1 * np.gradient(times)], changes)
        anchors = self.jumper.motion.positions_at(times)
        moves, standing = np.zeros((len(times), 6)), np.zeros(len(times), dtype=bool)
        for start, end, pad in self._stances:
            rows = (times >= start) & (times <= end)
            standing |= rows
            if pad is not None and rows.any():
                ride = pad.ride(times[rows]).about(anchors[rows])
                moves[rows] = np.column_stack([ride.shifts, ride.turns])
        rows = standing if standing.any() else ~standing
        stood = Ride(times[rows], anchors[rows], moves[rows, :3], moves[rows, 3:]).at(times)
        return Ride(times, anchors, stood.shifts, stood.turns)

    def _find_stances(self) -> list[tuple[float, float, Raft | None]]:
        """From each landing until it leaves again."""
        if not len(self._pads):
            motion = self.jumper.motion
            return [(-np.inf, np.inf, self._pad_under(motion.positions[0], motion.start))]
        stances = []
        for row in np.argsort(self._starts, kind="stable").tolist():
            if self.jumper.landings[row]:
                stances.append((float(self._starts[row]), np.inf, self._pads[row]))
            else:
                start = stances.pop()[0] if stances and np.isinf(stances[-1][1]) else -np.inf
                stances.append((start, float(self._ends[row]), self._pads[row]))
        return stances

    def _pad_under(self, point: Floats, time: float) -> Raft | None:
        column, found = self._basin.grid.column_at(point), []
        for raft in self._rafts:
            offset = point - raft.middles(np.array([time]))[0]
            is_near = abs(offset[2]) < raft.radius + self.jumper.radius
            if is_near and raft.afloat(time) and column in raft.footprint(time):
                found.append((raft.floater.is_leaf, float(norm(offset)), raft))
        return min(found, key=lambda each: each[:2])[2] if found else None
