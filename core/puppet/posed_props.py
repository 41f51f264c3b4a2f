"""A prop as its mesh really is, along its path in a take."""

from dataclasses import dataclass

import numpy as np

from ..geometry.convex import spread_directions
from ..geometry.scenery import Scenery
from ..maths.vectors import Floats, Ints, dot, norm, unit
from .overlaps import SIDES, PosedSkin
from .plane import MotionPlane, Points
from .playback import Playback

_AROUND = np.exp(2j * np.pi * (np.arange(180) + 0.37) / 180)  # a round one is within 0.02% of those
_OUTWARDS = np.vstack(
    [np.column_stack([_AROUND.real, 0 * _AROUND.real + e, _AROUND.imag]) for e in (-1e-3, 1e-3)]
    + [spread_directions(160)]
)
_CEILING = -0.3  # the upward part of a normal, below which nothing presses a prop into it


@dataclass(frozen=True, eq=False)
class PropMesh:
    name: str
    index: int  # among the take's props
    vertices: Floats  # (vertices, 3) metres in the world, as it starts
    mass: float  # kg


class PosedProp:
    def __init__(self, mesh: PropMesh, playback: Playback, times: Floats, scenery: Scenery) -> None:
        plane = self._plane = playback.plane
        path, angles = playback.props[0][:, mesh.index], playback.props[1][:, mesh.index]
        flat, aside = plane.flatten(mesh.vertices) - path[0], plane.aside(mesh.vertices)
        own = np.column_stack([flat.real, aside, flat.imag])
        kept = np.unique([(own @ each).argmax() for each in _OUTWARDS])
        self._arms, self._aside = flat[kept], aside[kept]
        self.mass, self.radius = mesh.mass, float(np.abs(flat).max())
        self.path: Points = path  # (ticks,) of its centre
        self.asides = float(aside.min()), float(aside.max())
        self._sides = _longest_sides(self._arms)
        self.thickness = float(np.ptp((self._arms[:, None] / self._sides).real, axis=0).min())

        motion = playback.prop_motion(mesh.index, sum(self.asides) / 2)
        poses = motion.sample(times)
        self.centres = poses.positions  # (moments, 3)
        self._turns = plane.flatten(poses.to_world(plane.frame[1])) - plane.flatten(self.centres)
        stirs = np.flatnonzero((path != path[0]) | (angles != angles[0]))
        # Until then it is where the animator put it.
        self.has_moved = times > (playback.times[stirs[0] - 1] + 1e-6 if len(stirs) else np.inf)
        self.entries = _entries(playback.times, motion.positions, times, plane, scenery)

    def skin(self, moments: Ints) -> PosedSkin:
        plane = self._plane
        flat = (
            plane.flatten(self.centres[moments])[:, None] + self._turns[moments, None] * self._arms
        )
        points = plane.points(flat) + self._aside[:, None] * plane.left
        return PosedSkin(points, np.arange(len(self._arms))[None])

    def sides(self, moments: Ints) -> Points:
        return self._turns[moments, None] * self._sides


def _longest_sides(points: Points) -> Points:
    """Returns the normals of the longest sides of their outline."""
    outermost = (points[:, None] * _AROUND.conj()).real.argmax(axis=0)
    sides = np.roll(points[outermost], -1) - points[outermost]
    return -1j * np.exp(1j * np.angle(sides[np.argsort(-np.abs(sides), kind="stable")[:SIDES]]))


def _entries(
    ticks: Floats, path: Floats, times: Floats, plane: MotionPlane, scenery: Scenery
) -> Floats:
    """Returns the (times, 3) normal of any surface that a centre is pressed beyond, or else zero.

    A surface has no inside, so only the path can tell which way is back out.
    """
    steps = np.diff(path, axis=0)
    moving = np.flatnonzero(steps.any(axis=1))
    hits = scenery.cast(path[moving], unit(steps[moving]), norm(steps[moving]))
    rows = moving[hits.found]
    crossings = np.interp(
        rows + hits.times[hits.found] / norm(steps[rows]), range(len(ticks)), ticks
    )
    normals = [np.zeros(3)]
    for normal in hits.normals[hits.found]:
        is_back = dot(normal, normals[-1]) < 0 or normal @ plane.frame[2] < _CEILING
        normals.append(0 * normal if is_back else normal)
    return np.array(normals)[crossings.searchsorted(times)]
