"""A thin thing in a fluid: its measures, its two numbers, and its place in the phase diagram."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..errors import require
from ..geometry.convex import is_closed
from ..maths.chunks import slices
from ..maths.vectors import Floats, Ints, area_vectors, cross, floats, norm, unit

_HEAVIEST = 1.0  # of the disk's inertia; beyond it the fluid hardly turns a thing
_THICKEST = 0.3  # of the chord
# Drag coefficients, on its whole area. Thrown, it streams edge first as a flag does.
_THROWN_DRAG, _PLUNGING_DRAG = 0.1, 0.5
_FIT, _MOST_ADDED = 0.00025, 64  # metres by which a mesh may stick out of its outline, and points
_FLUTTER_LIMIT = (155, 200, 430, 600), (0.04, 0.018, 0.01, 0.009)  # Re, and the most I* there


class Prototype(IntEnum):
    """A way of falling. They can follow each other only in this order."""

    STEADY = 0
    FLUTTER = 1
    CHAOTIC = 2
    TUMBLE = 3
    HELIX = 4
    SPIRAL = 5


@dataclass(frozen=True)
class Fluid:
    density: float  # kg/m^3
    viscosity: float  # m^2/s

    @property
    def is_gas(self) -> bool:
        return self.density < 50


AIR, WATER = Fluid(1.204, 1.5e-5), Fluid(998.0, 1.0e-6)


@dataclass(frozen=True, eq=False)
class Outline:
    """The shape of its mesh, in metres and in the object's own frame."""

    centre: Floats  # (3,) of its area
    axes: Floats  # (3, 3) columns: along its chord, along its span, and its normal
    points: Floats  # (points, 3) its extremes, from its centre and along those axes
    area: float  # m^2

    @staticmethod
    def of(name: str, vertices: Floats, triangles: Ints) -> "Outline":
        corners = vertices[triangles]
        sides = area_vectors(corners)
        areas = norm(sides)
        require(areas.sum() > 1e-10, f"'{name}' has no area. Give it faces and a scale above zero.")
        centre = areas @ corners.mean(axis=1) / areas.sum()
        offsets = corners - centre
        spread = np.einsum("t,tci,tcj->ij", areas, offsets, offsets)
        spread += np.einsum("t,ti,tj->ij", areas, offsets.sum(axis=1), offsets.sum(axis=1))
        normal, chord, _ = np.linalg.eigh(spread)[1].T
        normal = normal * (1 if normal[np.abs(normal).argmax()] > 0 else -1)
        axes = np.column_stack([chord, cross(normal, chord), normal])
        points = Outline.extremes(offsets.reshape(-1, 3) @ axes)
        # A closed mesh has a front and a back.
        area = np.abs(sides @ normal).sum() / (1 + is_closed(vertices, triangles))
        return Outline(centre, axes, points, float(area))

    @staticmethod
    def extremes(points: Floats) -> Floats:
        """Returns those that reach furthest round a sheet's rim, and out of its faces."""
        angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
        ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        poles = np.array([(0.0, 0.0, 1.0), (0.0, 0.0, -1.0)])
        directions = np.concatenate([ring, poles, *(ring[::3] + 4 * each for each in poles)])
        return points[np.unique((points @ directions.T).argmax(axis=0))]

    def holding(self, points: Floats) -> "Outline":
        """Returns it with as many more of some points as it takes, which a round rim needs."""
        angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
        ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        tilted = (ring[::4] + floats((0, 0, each)) for each in (-8, -2, 2, 8))
        directions = unit(np.concatenate([ring, *tilted]))
        points = np.concatenate(
            [
                points[e][(directions @ points[e].T).argmax(axis=1)]
                for e in slices(len(points), 4096)
            ]
        )
        reaches, added = points @ directions.T, list[int]()
        excess = reaches - (self.points @ directions.T).max(axis=0)
        while excess.max() > _FIT and len(added) < _MOST_ADDED:
            added.append(int(excess.max(axis=1).argmax()))
            excess = np.minimum(excess, reaches - reaches[added[-1]])
        return replace(self, points=np.concatenate([self.points, points[added]]))

    @property
    def chord(self) -> float:
        return float(np.ptp(self.points[:, :2], axis=0).min())

    @cached_property
    def radius(self) -> float:
        return float(norm(self.points).max())


@dataclass(frozen=True)
class Sheet:
    chord: float  # metres; the short way across it
    weight: float  # kg/m^2
    density: float  # kg/m^3 of what it is made of; its thickness follows from this and its weight
    fluid: Fluid = AIR
    gravity: float = 9.81  # m/s^2

    @property
    def speed(self) -> float:
        """The speed U0, in m/s, at about which it falls."""
        per_mass = 1 / self.fluid.density - 1 / self.density
        return float(np.sqrt(self.gravity * self.weight * per_mass))

    @property
    def pull(self) -> float:
        """Gravity less its buoyancy, in m/s^2."""
        return self.gravity * (1 - self.fluid.density / self.density)

    @property
    def lag(self) -> float:
        """The seconds in which it gathers its speed, or takes on that of the fluid."""
        return self.speed / self.pull

    @property
    def throw_length(self) -> float:
        """The metres in which drag takes all but 1 / e of a fast throw."""
        drag = _THROWN_DRAG if self.fluid.is_gas else _PLUNGING_DRAG
        return 2 * self.weight / (self.fluid.density * drag)

    @property
    def flutters(self) -> bool:
        return self.inertia < _HEAVIEST

    @property
    def reynolds(self) -> float:
        return self.chord * self.speed / self.fluid.viscosity

    @property
    def inertia(self) -> float:
        """I*, as the phase diagram for disks has it. The paper's own is about ten times this."""
        return float(np.pi / 64 * self.weight / (self.fluid.density * self.chord))

    def check(self, name: str, must_flutter: bool = True) -> None:
        require(self.gravity > 0, f"'{name}' cannot fall without gravity. Turn the scene's on.")
        require(
            self.density > self.fluid.density,
            f"'{name}' is lighter than its fluid, and would float. Set its role to None and turn "
            "Floats on, or raise its Density.",
        )
        require(
            (self.flutters or not must_flutter)
            and self.weight / self.density < _THICKEST * self.chord,
            f"'{name}' is too thick and heavy to flutter. Give it the role Body, or lower its mass.",
        )


def regime(reynolds: ArrayLike, inertia: ArrayLike) -> Ints:
    """Returns the main prototype, by Field and others' diagram with helix and spiral below it."""
    reynolds, inertia = np.broadcast_arrays(floats(reynolds), floats(inertia))
    flutter = np.exp(np.interp(np.log(reynolds), *np.log(_FLUTTER_LIMIT)))
    return np.select(
        [reynolds < 100, inertia < 0.001, inertia < 0.002, inertia < flutter, inertia < 0.04],
        [Prototype.STEADY, Prototype.SPIRAL, Prototype.HELIX, Prototype.FLUTTER, Prototype.CHAOTIC],
        Prototype.TUMBLE,
    ).astype(np.int64)
