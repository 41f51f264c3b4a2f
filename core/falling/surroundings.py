"""What leaves meet, along one timeline: the set, what moves in it, the air and the water."""

from functools import cached_property

import numpy as np

from ..audit.rims import are_sharp
from ..geometry.scenery import Scenery
from ..geometry.waters import depths_in
from ..maths.vectors import Array, Bools, Floats, Ints, dot, floats, norm
from .movers import Movers
from .setup import FallSetup
from .timeline import Timeline
from .turning import axes_of

STILL = 0.002  # m/s
_FRICTION = 0.7  # a leaf's own, which multiplies that of a surface
_WINDAGE = 0.03  # of the wind's speed, at which what floats on water drifts


class Surroundings:
    def __init__(self, setup: FallSetup, timeline: Timeline) -> None:
        self.setup, self.timeline, self.up = setup, timeline, setup.vertical
        self.scenery, self.still = setup.scenery, setup.still_scenery
        moving = self.scenery.colliders[len(self.still.colliders) :]
        self.moving = Scenery(moving)  # its triangles come after the still ones in `scenery`
        self.movers = Movers(moving, timeline, self.up) if moving else None
        # Each has one more at its end, which is for no triangle.
        frictions = _FRICTION * floats([each.friction for each in self.scenery.surfaces])
        self.frictions = np.append(frictions[self.scenery.surface_of], 0.0)
        self.moves = np.append(self.scenery.moving[self.scenery.collider_of], False)
        ponds = {} if setup.sinks else {each.identity: at for at, each in enumerate(setup.waters)}
        of_colliders = [ponds.get(each.identity, -1) for each in self.scenery.colliders]
        self.ponds = np.append(np.array(of_colliders, np.int64)[self.scenery.collider_of], -1)
        self._currents = floats([*(each.current for each in setup.waters), (0, 0, 0)])
        self.heights = self.still.extent(self.up) if self.still.colliders else (np.inf, -np.inf)
        self._speeds_and_pulls = np.array([(each.speed, each.pull) for each in setup.sheets]).T
        # A little under whole steps, so that rounding adds none
        self.settling_time = timeline.step * timeline.steps_in(setup.easing_time) - 1e-9
        self.patience = 2.5 * setup.easing_time  # without headway, after which one is wedged
        wind = setup.wind
        self.is_calm = not (wind.top_speed or self.movers or self._currents.any())

    @cached_property
    def has_sharp_edge(self) -> Bools:
        """Whether each triangle stands still, and has an edge that may be of something thin."""
        found = np.zeros(len(self.moves), dtype=bool)
        if self.still.colliders:
            features = self.still.part_of(0).features
            is_sharp = are_sharp(features, np.arange(len(features.edge_faces)), self.up)
            found[features.triangles[features.edge_faces[is_sharp]]] = True
        return found

    def speeds_and_pulls(self, is_wet: Bools) -> Floats:
        """Returns U0, and gravity less buoyancy, for each leaf in its fluid."""
        return self._speeds_and_pulls.take(is_wet.astype(np.int64), 1)

    def flow(self, points: Floats, samples: Ints, is_wet: bool) -> Floats:
        """Returns the velocity of the fluid at (count, 3) points, in which leaves are aloft."""
        if is_wet:
            return self._currents[depths_in(self.setup.waters, points)[1]]
        wind = self.setup.air_at(points, self.timeline.seconds(samples))
        return wind + self.movers.draught(points, samples) if self.movers else wind

    def drift(self, ponds: Ints, winds: Floats) -> Floats:
        """Returns the velocity of leaves that float."""
        return self._currents[ponds] + _WINDAGE * (winds - (winds @ self.up)[:, None] * self.up)

    def is_under_water(self, points: Floats) -> Bools:
        return depths_in(self.setup.waters, points)[0] > 0

    def clear_steps(
        self, poses: Array, sizes: Floats, margins: Floats, stride: int, most: Ints
    ) -> Ints:
        """Returns how many steps of (leaves, samples, 7) poses keep clear of the still set.

        The `most` steps of each are a multiple of the `stride`, which are tried together.
        """
        clear, (low, high) = most.copy(), self.heights
        heights = poses[:, ::stride, :3] @ self.up
        bulge = stride * self.timeline.step * self.setup.sheet.speed
        slack = (self.setup.outline.radius * sizes + margins + bulge)[:, None]
        possible = np.minimum(heights[:, 1:], heights[:, :-1]) < high + slack
        possible &= np.maximum(heights[:, 1:], heights[:, :-1]) > low - slack
        possible &= np.arange(possible.shape[1]) * stride < most[:, None]
        # Most meet the first thing that they come near, so the first stretches are tried first.
        ranks, done, width = np.cumsum(possible, axis=1) * possible, 0, max(2000 // len(poses), 3)
        while (chosen := (ranks > done) & (ranks <= done + width)).any():
            rows, stretches = chosen.nonzero()
            samples = np.arange(stride + 1)[:, None] + stretches * stride
            own = poses.reshape(-1, 7).take(samples + rows * poses.shape[1], 0)
            which, steps = self._touches(own.astype(np.float64), sizes[rows], margins[rows])
            np.minimum.at(clear, rows[which], samples[steps, which])
            ranks[clear < most] = 0
            done, width = done + width, 2 * width
        return clear

    def _touches(self, poses: Floats, sizes: Floats, margins: Floats) -> tuple[Ints, Ints]:
        """Returns which of (samples, stretches, 7) poses may touch a face, and in which steps."""
        features, outline, points = (
            self.still.part_of(0).features,
            self.setup.outline,
            poses[..., :3],
        )
        reach = outline.radius * sizes + margins
        lows, highs = points.min(axis=0) - reach[:, None], points.max(axis=0) + reach[:, None]
        pairs, faces = features.candidates(lows, highs)[:2]
        normals = features.normals.take(faces, 0)
        heights = dot(points.take(pairs, 1), normals) - dot(
            features.anchors.take(faces, 0), normals
        )
        crosses = heights[1:] * heights[:-1] <= 0
        steps, near = (crosses | (np.abs(heights[1:]) < reach[pairs])).nonzero()
        which = pairs[near]
        local = np.einsum("pi,pij->pj", normals[near], axes_of(poses[steps + 1, which, 3:]))
        drops = (local * -np.sign(heights[steps + 1, near, None])) @ outline.points.T
        extents = drops.max(axis=1, initial=0.0) * sizes[which] + margins[which]
        touches = crosses[steps, near] | (np.abs(heights[steps + 1, near]) < extents)
        return which[touches], steps[touches]

    def clear_of_movers(
        self, paths: Floats, firsts: Ints, radii: Floats, but: Ints | None = None
    ) -> Ints:
        """As `clear_steps`, for what moves. `firsts` are the samples on which the paths start.

        With `but`, a collider for each or -1, those and any that stand still are left out.
        """
        count = paths.shape[1] - 1
        if self.movers is None:
            return np.full(len(paths), count)
        samples = np.minimum(firsts[:, None] + np.arange(count), self.timeline.last).ravel()
        reach = (radii[:, None] + norm(np.diff(paths, axis=1))).ravel()
        own = None if but is None else np.repeat(but, count)
        strides = self.movers.near(paths[:, :-1].reshape(-1, 3), samples, reach, own)
        return leading((strides < (0.0 if but is None else 1e-7)).reshape(-1, count))


def leading(holds: Bools) -> Ints:
    """Returns for how many columns each row holds, before it first does not."""
    return np.where(holds.all(axis=1), holds.shape[1], holds.argmin(axis=1))
