"""Surfaces that differ from place to place (the paper's section 4.1)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths.vectors import Floats, Ints, cross, dot, norm, unit


@dataclass(frozen=True, eq=False)
class SurfacePoints:
    """Points on some of a mesh's triangles."""

    triangles: Ints
    weights: Floats  # (spots, 3) barycentric
    gradients: Floats  # (spots, 3, 3) of each weight, a metre

    @staticmethod
    def on(triangles: Ints, corners: Floats, points: Floats) -> "SurfacePoints":
        """Locates points, given the (spots, 3, 3) corners of the triangle of each."""
        opposite = corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]]
        areas = cross(opposite[:, 0], opposite[:, 1])[:, None]
        gradients = cross(areas + 0 * opposite, opposite) / (dot(areas, areas)[..., None] + 1e-300)
        weights = dot(gradients, points[:, None] - corners[:, [1, 2, 0]])
        return SurfacePoints(triangles, weights, gradients)

    def blend(self, corner_values: Floats) -> Floats:
        """Interpolates (triangles, 3, ...) values at the corners of the whole mesh."""
        return np.einsum("sc,sc...->s...", self.weights, corner_values[self.triangles])


@dataclass(frozen=True, eq=False)
class SurfaceMap:
    """A factor on a setting, which goes from `black` to 1 as a shade goes from 0 to 1."""

    corners: Floats  # (triangles, 3) shades or, with an image, (triangles, 3, 2) UVs
    image: Floats | None = None  # (rows, columns) shades, from the bottom left; it repeats
    black: float = 0.0  # the factor at a shade of 0

    def at(self, spots: SurfacePoints) -> Floats:
        shades = spots.blend(self.corners)
        if self.image is not None:
            shades = _look_up(self.image[..., None], shades)[:, 0]
        return self.black + (1 - self.black) * np.clip(shades, 0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Relief:
    """A bump or normal image, as slopes."""

    uvs: Floats  # (triangles, 3, 2) at each corner
    slopes: Floats  # (rows, columns, 2) along U and V
    by_uv: bool  # whether they are metres for each unit of UV, as a bump's are, or pure slopes

    @staticmethod
    def of_heights(uvs: Floats, heights: Floats) -> "Relief":
        """Returns the relief of (rows, columns) heights in metres."""
        rises = [
            (np.roll(heights, -1, axis) - np.roll(heights, 1, axis)) * heights.shape[axis] / 2
            for axis in (1, 0)
        ]
        return Relief(uvs, np.stack(rises, axis=-1), by_uv=True)

    @staticmethod
    def of_normals(uvs: Floats, colours: Floats, strength: float) -> "Relief":
        """Returns the relief of a tangent-space normal map's (rows, columns, 3) colours."""
        normals = 2 * colours - 1
        slopes = -strength * normals[..., :2] / np.maximum(normals[..., 2:], 0.2)
        return Relief(uvs, slopes, by_uv=False)

    @cached_property
    def _image(self) -> Floats:
        """The slopes, and how much they differ from those of the neighbouring pixels."""
        beside = (np.roll(self.slopes, step, axis) for axis in (0, 1) for step in (-1, 1))
        changes = [norm(each - self.slopes) for each in beside]
        return np.dstack([self.slopes, np.max(changes, axis=0) / 2])

    def at(self, spots: SurfacePoints) -> tuple[Floats, Floats]:
        """Returns (spots, 3) leans of the normal, and (spots,) slopes that chance may add."""
        values = _look_up(self._image, spots.blend(self.uvs))
        axes = np.einsum("sck,sci->ski", self.uvs[spots.triangles], spots.gradients)
        axes = axes if self.by_uv else unit(axes)
        leans = -np.einsum("sk,ski->si", values[:, :2], axes)
        leans /= np.maximum(norm(leans), 1.0)[:, None]
        return leans, values[:, 2] * norm(axes).mean(axis=1)


@dataclass(frozen=True, eq=False)
class Texture:
    """Maps that vary one surface of a collider from place to place. None leaves a setting even."""

    max_tilt: SurfaceMap | None = None  # a factor on the surface's own
    restitution: SurfaceMap | None = None  # likewise; the product is capped at 1
    friction: SurfaceMap | None = None  # likewise; a sliding ball then takes short steps
    relief: Relief | None = None  # leans the normal, and widens the tilt where it is rough


def _look_up(image: Floats, uvs: Floats) -> Floats:
    """Samples a repeating (rows, columns, channels) image bilinearly."""
    size = np.array(image.shape[1::-1])
    places = uvs * size - 0.5
    low = np.floor(places).astype(np.int64)
    across, upward = (places - low).T
    left, bottom = (low % size).T
    right, top = ((low + 1) % size).T
    rows = [
        image[row, left] + across[:, None] * (image[row, right] - image[row, left])
        for row in (bottom, top)
    ]
    return rows[0] + upward[:, None] * (rows[1] - rows[0])
