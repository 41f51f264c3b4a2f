"""What a shot must do, and how the table answers a rolling ball."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...errors import require
from ...goals.goal import Goal
from ...goals.kinds import GoalKind
from ...maths.vectors import Array, Floats, Ints, cross, dot, floats, norm, vector
from ..setup import BodySetup
from ..spheres.impact import SphereImpacts, bounce, levelled
from .table import Pocket, Table, read_table

STEEPEST = np.radians(88)  # from a cushion's normal
_ANGLES = np.linspace(-STEEPEST, STEEPEST, 177)
_APART = 10.0  # radians between the cushions' parts of one table of values


@dataclass(frozen=True)
class Limits:
    cushions: int = 3  # in all, before the goal is met
    speed: float = 5.0  # m/s of the hardest stroke
    cut: float = np.radians(75)  # the most grazing hit between two balls
    combinations: bool = False  # whether it may go through a third ball


class Braking(NamedTuple):
    """The m/s^2 by which a ball slows."""

    sliding: float
    rolling: float


class BallContact(NamedTuple):
    """The meeting of two balls."""

    share: float  # of its speed that a full hit passes on
    friction: float
    tilt: float  # radians, at most


@dataclass(frozen=True, eq=False)
class ShotProblem:
    """A shot to find: `ball` has a goal, and `cue` is struck. They may be the same."""

    setup: BodySetup
    cue: int
    ball: int
    goal: Goal
    limits: Limits = Limits()

    def __post_init__(self) -> None:
        require(
            self.goal.kind in (GoalKind.REST, GoalKind.PASS),
            f"A shot cannot be aimed at {self.goal.label}. Give the ball a pocket or a place.",
        )

    @cached_property
    def table(self) -> Table:
        setup, body = self.setup, self.setup.bodies[self.cue]
        return read_table(setup.scenery, body.position, body.radius, vector(setup.up), body.name)

    @cached_property
    def balls(self) -> Array:
        return self.table.plane.flat(self.setup.seated_positions)

    @cached_property
    def others(self) -> Ints:
        """The bodies on the table, but for the cue ball."""
        heights = dot(self.setup.seated_positions, self.setup.up) - self.table.plane.height
        return np.flatnonzero(self.setup.meets[self.cue] & (np.abs(heights) < self.table.radius))

    @cached_property
    def pocket(self) -> Pocket | None:
        return self.table.pocket_at(self.goal.place(self.setup.end))

    @cached_property
    def target(self) -> complex:
        place = self.table.plane.flat(self.goal.place(self.setup.end))
        return complex(place) if self.pocket is None else self.pocket.mouth

    @cached_property
    def aperture(self) -> float:
        """How far to either side of the target will do."""
        return 0.95 * self.goal.tolerance + 1e-6 if self.pocket is None else self.pocket.width

    @cached_property
    def direction(self) -> complex | None:
        """The direction in which it must arrive, if any."""
        if self.goal.kind != GoalKind.PASS or self.goal.travel is None:
            return None
        return complex(np.exp(1j * np.angle(self.table.plane.flat(floats(self.goal.travel)))))

    @cached_property
    def braking(self) -> Braking:
        setup, cue, bed = self.setup, np.array([self.cue]), np.array([self.table.bed])
        cloth, _ = setup.materials.on_set(cue, bed, setup.seated_positions[cue], np.zeros(1))
        pull = norm(floats(setup.gravity))
        return Braking(float(cloth.friction[0] * pull), float(cloth.rolling_friction[0] * pull))

    def speeds_before(self, speeds: Floats, distances: Floats) -> Floats:
        """Returns how fast a ball must roll, to have some speed left after a distance."""
        return np.sqrt(speeds**2 + 2 * self.braking.rolling * distances)

    @property
    def inertia_factor(self) -> float:
        return self.setup.bodies[self.ball].inertia_factor

    @property
    def stops_dead(self) -> bool:
        """Whether it must stop on the target, not merely get there."""
        return self.goal.kind == GoalKind.REST and self.pocket is None

    @cached_property
    def rebounds(self) -> "Rebounds":
        return Rebounds(self.setup, self.table, self.cue, self.braking.sliding)

    @cached_property
    def ball_contact(self) -> BallContact:
        materials = self.setup.materials.between(np.array([self.cue]), np.array([self.ball]))
        hitter, hit = self.setup.column("mass")[[self.cue, self.ball]]
        share = (1 + materials.restitution[0]) * hitter / (hitter + hit)
        return BallContact(share, materials.friction[0], np.arctan(materials.max_slope[0]))


class Rebounds:
    """The simulator's own bounce off each cushion, tabulated for a ball that rolls before and after.

    Angles are from the cushion's normal, and positive for travel along it.
    """

    def __init__(self, setup: BodySetup, table: Table, ball: int, sliding: float) -> None:
        cushions, body, count = table.cushions, setup.bodies[ball], len(_ANGLES)
        rows = np.repeat(np.arange(len(cushions)), count)
        angles, ones = np.tile(_ANGLES, len(cushions)), np.ones(len(rows))
        velocities = table.plane.direction(-1j * np.exp(1j * angles) * cushions.directions[rows])
        floors = setup.up + 0 * velocities
        middles = cushions.starts + cushions.directions * cushions.lengths / 2
        points = table.plane.point(middles)[rows]
        balls = np.full(len(rows), ball)
        materials, _ = setup.materials.on_set(balls, cushions.triangles[rows], points, 0 * ones)
        normals = levelled(cushions.normals[rows], floors, materials)
        self.normals = normals[::count]
        impacts = SphereImpacts(
            normals, velocities, cross(floors, velocities) / body.radius,
            floors, body.radius * ones, body.inertia_factor * ones, 0 * ones,
        )  # fmt: skip
        after, spins = bounce(impacts, materials, 0 * velocities, materials.restitution)
        from_spin = body.inertia_factor * body.radius * cross(spins, floors)
        rolling = (after + from_spin) / (1 + body.inertia_factor)
        leaving = table.plane.flat(rolling) / cushions.directions[rows]
        self.tilts = np.arctan(materials.max_slope[::count])  # (cushions,) the largest
        self.restitution = float(materials.restitution.min())
        self._arriving = angles + _APART * rows
        self._leaving = np.arctan2(leaving.real, np.maximum(leaving.imag, 1e-3)) + _APART * rows
        # Off a plain wall it slides, and curves on to a line that misses the place of the bounce.
        slips = table.plane.flat(after - rolling)
        self._drifts = slips * np.abs(slips) / (2 * sliding + 1e-9)
        self.curves = bool(np.abs(slips).max() > 1e-6)
        self._speeds = np.maximum(np.abs(leaving), 1e-3)

    def arriving(self, cushions: Ints, leaving: Floats) -> Floats:
        shift = _APART * cushions
        return np.interp(np.clip(leaving, -1.5, 1.5) + shift, self._leaving, self._arriving) - shift

    def tilt(self, cushions: Ints, arriving: Floats, leaving: Floats) -> Floats:
        """Returns the turn of the normal, along the cushion, that joins two directions."""
        shift = _APART * cushions
        sums = np.clip(arriving + leaving, -3.0, 3.0) + 2 * shift
        return np.interp(sums, self._arriving + self._leaving, self._arriving) - shift - arriving

    def drifts(self, cushions: Ints, arriving: Floats, speeds: Floats) -> Array:
        angles = np.clip(arriving, -STEEPEST, STEEPEST) + _APART * cushions
        return np.interp(angles, self._arriving, self._drifts) * speeds**2

    def speed_kept(self, cushions: Ints, arriving: Floats) -> Floats:
        angles = np.clip(arriving, -STEEPEST, STEEPEST) + _APART * cushions
        return np.interp(angles, self._arriving, self._speeds)
