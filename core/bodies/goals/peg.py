"""A peg at a mark, for a body with a hole through it.

As with a cup, lying against the peg looks nearly right to a search, so it is steered at the tip.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.ground import ground_below
from ...geometry.scenery import Scenery
from ...maths.vectors import Bools, Floats, dot, level_vectors, norm, reject, seen_from_above
from ..setup import Body
from ..shapes.parts import Polytope
from .container import ContainerMouth

_TALLEST = 12.0  # radii of the body
_SMALLEST_HOLE = 0.15  # of its radius
_EDGE_ON = 0.05  # the upward share of its axis, under which a ring stands on its edge
_AROUND = 1j ** np.arange(0, 4, 0.25)


@dataclass(frozen=True, eq=False)
class Peg(ContainerMouth):
    """Its `mouth` is its tip, and its `width` that of the hole that must go over it."""

    foot: Floats  # (3,) where its axis meets the ground
    axis: Floats  # (3,) of the hole, in the body's own frame

    def threads(self, places: Floats, frames: Floats) -> Bools:
        """Returns whether it goes through the hole of a body at (worlds, 3) places, so turned."""
        normals, offsets = frames @ self.axis, places - self.foot
        slopes = dot(normals, self.up)
        heights = dot(offsets, normals) / np.where(np.abs(slopes) > _EDGE_ON, slopes, np.nan)
        is_inside = norm(heights[:, None] * self.up - offsets) < self.width / 2
        return is_inside & (heights > 0) & (heights < dot(self.mouth - self.foot, self.up))


def find_peg(scenery: Scenery, body: Body, place: Floats, up: Floats, time: float) -> Peg | None:
    """Returns the peg that stands within the body's hole of a place, if there is one."""
    if not (hole := _hole_radius(body)):
        return None
    top, depth = place + _TALLEST * body.radius * up, 2 * _TALLEST * body.radius
    hit = scenery.cast(top[None], -up[None], depth, time, 0.7 * hole)
    if not hit.found[0]:
        return None
    tip = top - hit.times[0] * up - 0.7 * hole * hit.normals[0]
    # What was hit is the tip's rim. Rays beside it find its middle, and the ground round it.
    spokes, above = level_vectors(_AROUND, up), tip + 0.1 * hole * up
    near = above + hole * np.linspace(0.1, 0.9, 5)[:, None, None] * spokes
    on_tip = ground_below(scenery, near, up, 0.5 * hole, time).found
    tip = tip + reject(near[on_tip].mean(axis=0) - tip, up) if on_tip.any() else tip
    drop = ground_below(scenery, tip + hole * spokes, up, depth, time).drops.min()
    if not 4 * body.inner_radius < drop < np.inf:
        return None
    return Peg(tip + body.inner_radius * up, 2 * hole, up, tip - drop * up, _hole_axis(body))


def _hole_axis(body: Body) -> Floats:
    """Returns its flattest axis, about which it has the most inertia."""
    axis = np.linalg.eigh(body.shape.inertia)[1][:, -1]
    return axis * np.copysign(1.0, axis[2])


def _hole_radius(body: Body) -> float:
    """Returns the radius of the clear way through its centre along its flattest axis, or 0."""
    if len(body.parts) < 3 or not all(isinstance(each, Polytope) for each in body.parts):
        return 0.0
    axis, clearances = _hole_axis(body), []
    for part in body.parts:
        assert isinstance(part, Polytope)
        places = seen_from_above(part.vertices, axis)
        outward = places.mean() / (abs(places.mean()) + 1e-12)
        clearances.append((places * outward.conjugate()).real.min())
    return float(min(clearances)) * (min(clearances) > _SMALLEST_HOLE * body.radius)
