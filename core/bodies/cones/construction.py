"""Motion construction (the paper's section 4.2): choose inside one cone after another."""

from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Floats, least_of_each, norm, reject
from ...model.motion import SEEN_BOUNCE
from ...model.take import Take
from ...model.variations import Variations, Worlds, bounded, stream_of
from ..records import BodiesRecord
from ..rollouts import Rollouts
from ..setup import BodySetup
from ..simulate import simulate
from .tree import outline_of

_SAMPLES = 300
_REFINEMENTS = (0.4, 0.2, 0.05, 0.01)  # shares of the bounds within which it looks again
_SIZE_WEIGHT = 0.1  # share of the width of the cone that a variation at its bound weighs
_TOGETHER = 1e-6  # seconds


@dataclass(frozen=True, eq=False)
class NextCone:
    """All that can follow from the first accident that is not kept yet, up to the next bounce."""

    setup: BodySetup
    body: int
    choices: Variations  # those that are being chosen; their values are of no account
    since: float  # seconds; when they happen

    @staticmethod
    def of(setup: BodySetup, take: Take, body: int = 0) -> "NextCone | None":
        """Returns None once everything is kept, or the bounces have died."""
        variations, times = take.variations, BodiesRecord.of(take).accident_times
        free = setup.addresses.belong_to(body, variations)
        free &= ~np.isin(variations.addresses, setup.kept.addresses)
        if not free.any():
            return None
        since = max(float(times[free][0]), take.motions[body].start)
        return NextCone(setup, body, variations[free & (times < since + _TOGETHER)], since)

    def spread(self) -> tuple[Floats, Floats]:
        """Returns its (phases, points, 3) outline, and (worlds, 3) places where it lands."""
        run = simulate(self.setup, Worlds.around(self.choices.addresses, self._anywhere()))
        times = np.linspace(self.since, self._landing_times(run), 9)
        points = run.trace(self.body, np.arange(len(run)), times)
        return outline_of(points), points[-1]

    def towards(self, point: Floats, sight: Floats | None = None) -> Variations:
        """Returns the choices that land nearest to a point, or to a line of sight through it."""
        values, weight = self._anywhere(), 0.0
        for share in (*_REFINEMENTS, 0.0):
            run = simulate(self.setup, Worlds.around(self.choices.addresses, values))
            offsets = run.states_at(self.body, self._landing_times(run))[0] - point
            misses = norm(offsets if sight is None else reject(offsets, sight))
            # Of the many choices that land there, the most ordinary.
            weight = weight or _SIZE_WEIGHT * float(misses.std())
            best = values[(misses + weight * (values**2).sum(axis=(1, 2))).argmin()]
            values = np.concatenate([best[None], bounded(best + share * self._anywhere())])
        return Variations(self.choices.addresses, best)

    def _anywhere(self) -> Floats:
        salts = Worlds.random(_SAMPLES, stream_of(len(self.setup.kept))).salts
        return self.choices.draws(salts)

    def _landing_times(self, run: Rollouts) -> Floats:
        impacts, worlds = run.impacts_of(self.body)
        ahead = (impacts.times > self.since + _TOGETHER) & (impacts.speeds >= SEEN_BOUNCE)
        rows = least_of_each(worlds[ahead], impacts.times[ahead], len(run))
        ends = np.minimum(run.rest_times[:, self.body], self.setup.end)
        return np.where(rows >= 0, np.append(impacts.times[ahead], 0.0)[rows], ends)
