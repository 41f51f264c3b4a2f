"""A stored take, as the poses of a figure at any time."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import shapes
from ..maths.vectors import Array, Floats, Ints, floats
from ..model.drops import Drops
from ..model.motion import Motion
from ..model.take import Take
from .figure import Bone, DrawnCapsule, PuppetFigure, figure_from
from .linkage import TICK
from .plane import MotionPlane, Points
from .records import ControlChangeRecord, OutcomeRecord, PoseRecord
from .runs import Run


class Playback:
    def __init__(self, take: Take) -> None:
        self._take, self.poses, self.start = take, PoseRecord.of(take), take.motions[0].start
        self.figure, self.plane = (
            figure_from(self.poses.figure.decode()),
            MotionPlane(self.poses.plane),
        )
        self.times = self.start + TICK * np.arange(len(self.poses.places))

    @property
    def run(self) -> Run:
        return Run.from_rows(self.poses.run)

    def speed(self, own: float) -> float:
        """Returns the m/s at which it set off: its `own` Speed, unless a search changed that."""
        change = ControlChangeRecord.find(self._take)
        return own if change is None or change.speed is None else change.speed

    @property
    def spray(self) -> Drops:
        """The grains in the plane's own space, in order of birth."""
        outcome = OutcomeRecord.of(self._take)
        grains = floats(outcome.grains[np.argsort(outcome.grains[:, 0], kind="stable")])
        (births, lives, radii), axes = grains[:, :3].T, self.plane.to_world[:3, :3]
        starts, velocities = (grains[:, 3:6] - self.plane.frame[0]) @ axes, grains[:, 6:] @ axes
        return Drops(births, lives, starts, velocities, 0 * lives + outcome.gravity, radii)

    def row_at(self, second: float) -> int:
        return min(max(round((second - self.start) / TICK), 0), len(self.times) - 1)

    def at(self, seconds: ArrayLike) -> tuple[Points, Floats]:
        """Returns the (..., links) pivots and angles."""
        links, rows = len(self.figure.links), (floats(seconds) - self.start) / TICK
        places, angles = self.poses.places[:, :links], self.poses.angles[:, :links]
        return _catmull_rom(places, rows), _catmull_rom(angles, rows)

    def carried(self, link: ArrayLike, points: ArrayLike, seconds: ArrayLike) -> Points:
        """Returns where points of the rest pose are, each on its link."""
        places, angles = self.at(seconds)
        pivots, own = np.array([each.pivot for each in self.figure.links]), np.asarray(link)
        return places[..., own] + np.exp(1j * angles[..., own]) * (np.asarray(points) - pivots[own])

    def skin(self, second: float) -> tuple[Floats, Floats]:
        """Returns (triangles, 3, 3) corners in the world, and (triangles, 3) colours."""
        vertices, links, triangles, colours = _skin(self.figure)
        flat = self.carried(links, vertices[:, 0] + 1j * vertices[:, 2], second)
        return (self.plane.points(flat) + vertices[:, 1:2] * self.plane.left)[triangles], colours

    @property
    def props(self) -> tuple[Points, Floats]:
        """The (ticks, props) centres and angles."""
        links = len(self.figure.links)
        return self.poses.places[:, links:], self.poses.angles[:, links:]

    def prop_motion(self, index: int, aside: float) -> Motion:
        """Returns the motion of a prop's centre, some metres to the left of the plane."""
        centres, angles = self.props
        path = self.plane.points(centres[:, index]) + aside * self.plane.left
        return Motion.through(self.times, path, self.plane.turns(angles[:, index]))


def capsule_shape(bone: Bone, capsule: DrawnCapsule) -> shapes.Mesh:
    """Returns its mesh in the rest pose, with X forward and Z up."""
    ends = [(each.real, 0.0, each.imag) for each in (capsule.start, capsule.end)]
    vertices, triangles = shapes.limb(ends[0], ends[1], *capsule.radii)
    return vertices * (1, capsule.width, 1) + (0, bone.aside, 0), triangles


@lru_cache(maxsize=4)
def _skin(figure: PuppetFigure) -> tuple[Floats, Ints, Ints, Floats]:
    parts = [(bone, each) for bone in figure.bones for each in bone.capsules]
    meshes = [capsule_shape(*each) for each in parts]
    vertices, triangles = shapes.join(meshes)
    links = np.repeat([bone.link for bone, _ in parts], [len(each[0]) for each in meshes])
    colours = np.repeat([each.colour for _, each in parts], [len(each[1]) for each in meshes], 0)
    return vertices, links, triangles, colours


def _catmull_rom(samples: Array, rows: Floats) -> Array:
    """Returns a spline through the samples, so that slow motion shows no corners between ticks."""
    last = len(samples) - 1
    rows = np.clip(rows, 0, last)
    whole = np.floor(rows).astype(np.int64)
    before, start, end, after = (samples[np.clip(whole + each, 0, last)] for each in (-1, 0, 1, 2))
    before = np.where(whole[..., None] == 0, 2 * start - end, before)
    after = np.where(whole[..., None] >= last - 1, 2 * end - start, after)
    share = (rows - whole)[..., None]
    bend = (1 - share) * (2 * start - before - end) + share * (2 * end - start - after)
    return start + share * (end - start) + share * (1 - share) * bend / 2
