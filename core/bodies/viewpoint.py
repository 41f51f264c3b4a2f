"""Visual plausibility (the paper's section 3.2): more may vary where the camera cannot judge."""

from dataclasses import dataclass

import numpy as np

from ..geometry.scenery import Scenery
from ..maths import rotations
from ..maths.vectors import UP, Floats, dot, norm, unit
from ..model.motion import Motion

# Each pair is where judging starts to get harder, and where it is hopeless. They are heuristics.
_EDGE = (1.0, 1.15)  # half-widths of the frame from its middle
_TINY = (0.008, 0.002)  # the body's share of the frame's width
_FAST = (1.5, 4.0)  # frame widths a second
_HEAD_ON = (0.85, 0.98)  # cosine between its travel and the line of sight


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """A camera. Bounces that it cannot judge vary more, so a take may look wrong from elsewhere."""

    camera: Motion  # it looks along its own -Z
    half_size: tuple[float, float]  # metres of the frame, 1 m from the camera if in perspective
    leeway: float = 2.0  # multiplies the spreads of a bounce that cannot be judged at all
    orthographic: bool = False  # whether its lines of sight are parallel
    cuts: tuple[tuple[float, "Viewpoint"], ...] = ()  # the seconds at which other views take over

    def leeways(
        self, scenery: Scenery, centres: Floats, velocities: Floats, radii: Floats, times: Floats
    ) -> Floats:
        """Returns (bounces,) factors on the spreads, from 1 in plain view up to `leeway`."""
        views = [self, *(view for _, view in self.cuts)]
        chosen = np.searchsorted([second for second, _ in self.cuts], times, side="right")
        factors = np.ones(len(times))
        for index in np.unique(chosen):
            own = chosen == index
            bounces = centres[own], velocities[own], radii[own], times[own]
            factors[own] = views[index]._own_leeways(scenery, *bounces)
        return factors

    def _own_leeways(
        self, scenery: Scenery, centres: Floats, velocities: Floats, radii: Floats, times: Floats
    ) -> Floats:
        poses = self.camera.sample(times)
        local = poses.to_local(centres)
        depths = -local[:, 2]
        scale = np.ones(len(local)) if self.orthographic else np.maximum(depths, 1e-6)
        backwards = rotations.rotate(poses.orientations, UP)
        to_camera = backwards * depths[:, None] if self.orthographic else poses.positions - centres
        sight, widths = unit(to_camera), 2 * self.half_size[0] * scale
        outside = (np.abs(local[:, :2]) / self.half_size).max(axis=1) / scale
        doubts = [
            depths <= 0,
            _ramp(outside, *_EDGE),
            _ramp(2 * radii / widths, *_TINY),
            _ramp(norm(velocities) / widths, *_FAST),
            _ramp(np.abs(dot(unit(velocities), sight)), *_HEAD_ON),
            scenery.cast(centres, sight, norm(to_camera), times).found,
        ]
        return 1 + (self.leeway - 1) * np.max(doubts, axis=0)


def _ramp(values: Floats, none: float, full: float) -> Floats:
    return np.clip((values - none) / (full - none), 0.0, 1.0)
