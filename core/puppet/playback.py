"""A stored take, as the poses of a figure at any time."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import shapes
from ..maths.vectors import Array, Floats, Ints, floats
from ..model.drops import Drops
from ..model.take import Take
from .figure import Bone, Capsule, Figure, figure_from
from .linkage import TICK
from .plane import Plane, Points
from .runs import Run


class Playback:
    def __init__(self, take: Take) -> None:
        self.details, self.start = take.details, take.motions[0].start
        self.figure = figure_from(take.details["figure"].item().decode())
        self.plane = Plane(take.details["plane"])

    @property
    def run(self) -> Run:
        """As it was simulated, with its accidents and with whatever Solve changed."""
        return Run.from_rows(self.details["run"])

    @cached_property
    def times(self) -> Floats:
        return self.start + TICK * np.arange(len(self.details["places"]))

    @property
    def spray(self) -> Drops:
        """In the plane's own space, and in order of birth."""
        grains = floats(self.details["grains"])
        grains = grains[np.argsort(grains[:, 0], kind="stable")]
        (births, lives, radii), axes = grains[:, :3].T, self.plane.to_world[:3, :3]
        starts, velocities = (grains[:, 3:6] - self.plane.frame[0]) @ axes, grains[:, 6:] @ axes
        return Drops(births, lives, starts, velocities, 0 * lives + self.details["gravity"], radii)

    def row_at(self, second: float) -> int:
        return min(max(round((second - self.start) / TICK), 0), len(self.times) - 1)

    def at(self, seconds: ArrayLike) -> tuple[Points, Floats]:
        """(..., links) pivots and angles."""
        links, rows = len(self.figure.links), (floats(seconds) - self.start) / TICK
        return (
            _between(self.details["places"][:, :links], rows),
            _between(self.details["angles"][:, :links], rows),
        )

    def carried(self, link: ArrayLike, points: ArrayLike, seconds: ArrayLike) -> Points:
        """Where points of the rest pose are, each on its link."""
        places, angles = self.at(seconds)
        pivots, own = np.array([each.pivot for each in self.figure.links]), np.asarray(link)
        return places[..., own] + np.exp(1j * angles[..., own]) * (np.asarray(points) - pivots[own])

    def skin(self, second: float) -> tuple[Floats, Floats]:
        """(triangles, 3, 3) corners in the world, and (triangles, 3) colours."""
        vertices, links, triangles, colours = _skin(self.figure)
        flat = self.carried(links, vertices[:, 0] + 1j * vertices[:, 2], second)
        return (self.plane.points(flat) + vertices[:, 1:2] * self.plane.left)[triangles], colours

    @property
    def props(self) -> tuple[Points, Floats]:
        """(ticks, props) centres and angles."""
        links = len(self.figure.links)
        return self.details["places"][:, links:], self.details["angles"][:, links:]


def capsule_shape(bone: Bone, capsule: Capsule) -> shapes.Mesh:
    """In the rest pose, with X forward and Z up."""
    ends = [(each.real, 0.0, each.imag) for each in (capsule.start, capsule.end)]
    vertices, triangles = shapes.limb(ends[0], ends[1], *capsule.radii)
    return vertices * (1, capsule.width, 1) + (0, bone.aside, 0), triangles


@lru_cache(maxsize=4)
def _skin(figure: Figure) -> tuple[Floats, Ints, Ints, Floats]:
    parts = [(bone, each) for bone in figure.bones for each in bone.capsules]
    meshes = [capsule_shape(*each) for each in parts]
    vertices, triangles = shapes.join(meshes)
    links = np.repeat([bone.link for bone, _ in parts], [len(each[0]) for each in meshes])
    colours = np.repeat([each.colour for _, each in parts], [len(each[1]) for each in meshes], 0)
    return vertices, links, triangles, colours


def _between(samples: Array, rows: Floats) -> Array:
    """A Catmull-Rom spline, so that slow motion shows no corners between ticks."""
    last = len(samples) - 1
    rows = np.clip(rows, 0, last)
    whole = np.floor(rows).astype(np.int64)
    before, start, end, after = (samples[np.clip(whole + each, 0, last)] for each in (-1, 0, 1, 2))
    before = np.where(whole[..., None] == 0, 2 * start - end, before)
    after = np.where(whole[..., None] >= last - 1, 2 * end - start, after)
    share = (rows - whole)[..., None]
    bend = (1 - share) * (2 * start - before - end) + share * (2 * end - start - after)
    return start + share * (end - start) + share * (1 - share) * bend / 2
