"""When each piece of a layout stops. What bears another piece is down before that arrives."""

import numpy as np

from ...errors import require
from ...maths.vectors import norm
from ...model.motion import Motion
from .footing import Footing
from .layout import Layout
from .tosses import Toss

_PAUSE = 0.02  # seconds between one piece's rest and the next one's landing on it
_SLOWEST_STACK = (
    0.5  # seconds that a piece may take to settle on another, unless its drop needs more
)


class Timetable:
    def __init__(
        self, layout: Layout, footings: list[Footing], offers: dict[int, list[Toss]]
    ) -> None:
        """Each piece's offers end in its flat drop."""
        self._layout, setup, count = layout, layout.setup, len(layout.pieces)
        self.start = min(float(setup.column("release").min()), 0.0)
        last = setup.clock.second(setup.clock.frame(setup.end) - 1)
        beneath = [layout.beneath(*each) for each in enumerate(footings)]
        asked = [each.arrival.time for each in layout.pieces]
        self._is_free = [each is None and not own for each, own in zip(asked, beneath, strict=True)]
        self.stops, settling = np.zeros(count), np.zeros(count)  # the latest; from its first touch
        for index in layout.order:
            drop, time = offers[index][-1], asked[index]
            usable = [e for e in offers[index] if e.settling <= max(_SLOWEST_STACK, drop.settling)]
            settling[index] = max(each.settling for each in usable)
            is_bearing = any(index in each for each in beneath)
            lasts = drop.motion.end if beneath[index] else max(e.motion.end for e in offers[index])
            natural = setup.bodies[index].release + lasts if is_bearing or beneath[index] else last
            cleared = self.stops[beneath[index]].max(initial=-np.inf) + _PAUSE + settling[index]
            deadline = min(layout.pieces[index].arrival.deadline or last, last)
            self.stops[index] = min(max(natural, cleared) if time is None else time, deadline)
        for index in reversed(layout.order):
            arriving = self.stops[index] - settling[index] - _PAUSE
            self.stops[beneath[index]] = np.minimum(self.stops[beneath[index]], arriving)
        self._earliest_touches = [
            max(self.stops[own].max(initial=-np.inf), self._set_stops(index, footings[index]))
            for index, own in enumerate(beneath)
        ]
        for index, piece in enumerate(layout.pieces):
            require(
                self._allows(index, offers[index][-1]),
                f"What '{piece.name}' rests on is still moving as it lands. Land it later.",
            )
        self.latest = float(self.stops.max())
        self.hurried = [(time or -np.inf) > self.stops[e] + 1e-6 for e, time in enumerate(asked)]

    def placed(self, index: int, toss: Toss) -> Motion:
        """Returns a toss's motion at its time in the shot."""
        return toss.motion.delayed(self._release(index, toss))

    def suitable(self, index: int, tosses: list[Toss]) -> list[Toss]:
        """Returns those that its times allow, with any that begin before the shot last."""
        tosses = [each for each in tosses if each.is_exact and self._allows(index, each)]
        in_time = [e for e in tosses if self._release(index, e) > self.start - 1e-6]
        return in_time or [e for e in tosses if self.stops[index] - e.settling > self.start]

    def has_time_for(self, index: int, tosses: list[Toss]) -> bool:
        """Whether any could be thrown in time. Only an aimed body may not leave before its release."""
        body = self._layout.pieces[index].body
        return body.aim is None or any(self._release(index, e) >= body.release for e in tosses)

    def _release(self, index: int, toss: Toss) -> float:
        latest = float(self.stops[index]) - toss.motion.end
        if not self._is_free[index]:
            return latest
        return min(self._layout.setup.bodies[index].release, latest)

    def _allows(self, index: int, toss: Toss) -> bool:
        touch = self._release(index, toss) + toss.motion.end - toss.settling
        return bool(touch >= self._earliest_touches[index])

    def _set_stops(self, index: int, footing: Footing) -> float:
        """Returns the second from which the part of the set under a piece stands still."""
        setup, last = self._layout.setup, -np.inf
        for each in np.unique(setup.scenery.collider_of[footing.triangles]):
            if (motion := setup.colliders[each].motion) is not None:
                moves = norm(np.diff(motion.positions, axis=0)) + norm(motion.turns) > 1e-7
                last = max(last, motion.times[1:][moves].max(initial=-np.inf))
        self._is_free[index] &= last == -np.inf
        return float(last)
