"""How a body that is laid out as it must end is to get there."""

from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Floats, Ints, dot, norm
from ...model.motion import Motion

SEATED = 7e-4  # metres by which a layout may float or sink; a rest's own gap uses what is left
SEAT_CURE = "Press Seat, or move"  # the add-on shows that button under a sentence that has this
END_DISTANCE, END_ANGLE = 1e-3, np.radians(1.0)  # within which a piece ends as it was laid out


@dataclass(frozen=True, eq=False)
class ThrowSource:
    """A box in which a body's centre must be when it is let go, such as a region or a hand."""

    motion: Motion  # of its middle
    halves: Floats  # (3,) metres along its own axes

    def places(self, shares: Floats, times: Floats) -> Floats:
        """Returns the points at (..., 3) shares of its half sizes."""
        return self.motion.sample(times).to_world(shares * self.halves)

    def distances(self, places: Floats, times: Floats) -> Floats:
        local = self.motion.sample(times).to_local(places)
        return norm(np.maximum(np.abs(local) - self.halves, 0.0))


@dataclass(frozen=True, eq=False)
class CameraView:
    """What a camera ever sees. Each of its framings is all that is behind four planes."""

    normals: Floats  # (framings, 4, 3) outwards
    offsets: Floats  # (framings, 4) metres

    def distances(self, places: Floats) -> Floats:
        """Returns how far outside it some places are, at the least."""
        heights = dot(places[..., None, None, :], self.normals) - self.offsets
        return heights.max(axis=-1).min(axis=-1)


@dataclass(frozen=True, eq=False)
class PlannedArrival:
    """With one of these, a body's position and orientation are its last, and not its first."""

    vertices: Floats  # (vertices, 3) of its mesh, in metres from its centre of mass, in its frame
    triangles: Ints
    fall_height: float = 1.0  # metres; about how far above its place it starts
    liveliness: float = 0.5  # from 0, a flat drop, to 1, a wild tumble
    time: float | None = None  # the second at which it stops; None to go at its own release
    deadline: float | None = None  # the second by which it stops, if not the shot's last
    source: ThrowSource | None = None  # from which it is thrown, rather than dropped
    view: CameraView | None = None  # outside which it must start
    unseen: bool = False  # until its release, so that it may wait where others pass
