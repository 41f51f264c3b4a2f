"""What the scene says about one hopper, in SI units."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..errors import require
from ..geometry.collider import Collider
from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..maths.vectors import Floats, Vector, floats, norm, up_from
from ..model.clock import Clock
from ..model.digest import COSMETIC, digest
from ..model.take import Take
from .figure import HopFigure
from .skin import Skin
from .soles import Soles, soles_in

GOAL_KINDS = (GoalKind.REST, GoalKind.PASS, GoalKind.AVOID)
MOST_HOPS = 400  # to one mark, or without any

_STEEPEST_TRAVEL = math.radians(10)  # however upright it hops, it has to get to its marks
_LONGEST_PUSH = 0.35  # periods of the spring


@dataclass(frozen=True)
class Gait:
    hop: float = 1.5  # how high a usual hop goes, in its own heights
    angle: float = math.radians(32)  # radians of a usual hop from the vertical
    side: float = 0.0  # without marks: its push to the right, over its push upwards
    count: int = 3  # without marks: how many hops
    strength: float = 5.0  # the energy of its hardest hop, over that of a usual one
    pause: float = 0.15  # seconds for which it sits between hops
    frequency: float = 3.0  # of its leg spring, in Hz; higher crouches and recovers sooner
    damping: float = 0.5  # ratio; lower wobbles for longer
    turns: bool = True  # it faces where it goes
    lands_on_time: bool = False  # a goal's time is its touch-down, not when it has settled

    @property
    def settling(self) -> float:
        """The periods of the spring from a touch-down until it is still."""
        return 0.4 + min(max(0.55 / self.damping, 1.0), 4.0)


@dataclass(frozen=True, eq=False)
class SettledHopper:
    """Another hopper, whose take is not to change."""

    name: str
    take: Take
    skin: Skin

    @cached_property
    def signature(self) -> str:
        return digest((self.take.motions[0], self.skin))


@dataclass(frozen=True, eq=False)
class HopSetup:
    name: str = field(metadata=COSMETIC)
    figure: HopFigure
    centre: Vector  # metres in the world, at the start
    frame: Floats  # (3, 3) whose columns are its right, its front and its top in the world
    end: float  # seconds
    start: float = 0.0  # seconds
    gait: Gait = Gait()
    mass: float = 1.0  # kg; only water feels it
    colliders: tuple[Collider, ...] = ()  # without any, the ground is level with its feet
    ponds: tuple[Collider, ...] = ()  # it lands on nothing that lies under these
    goals: tuple[Goal, ...] = ()
    gravity: Vector = (0.0, 0.0, -9.81)  # m/s²
    variability: float = 1.0  # multiplies every accident
    stream: int = 0  # seeds its accidents
    # How the object's own turned frame holds the figure: its three axes as columns, and its centre.
    axes: Floats = field(default_factory=lambda: np.eye(3))
    pivot: Vector = (0.0, 0.0, 0.0)
    skin: Skin | None = None  # what the audit checks; without one, the hull of its outline
    # The other hoppers that it could come near, directly or through others, each as if alone.
    neighbours: tuple["HopSetup", ...] = ()
    rank: int = 0  # how many of those have the right of way over it
    settled: tuple[SettledHopper, ...] = ()  # those that give way to nobody
    clock: Clock = field(default=Clock.of(24, 0), metadata=COSMETIC)  # the audit checks its frames
    # For a take from older rules: what the audit is to check it by.
    for_review: "HopSetup | None" = field(default=None, metadata=COSMETIC)
    notes: tuple[str, ...] = field(default=(), metadata=COSMETIC)  # on what it ignores

    def __post_init__(self) -> None:
        name, gait = self.name, self.gait
        require(self.g > 1e-3, f"'{name}' would never come down. Turn the scene's gravity on.")
        require(
            np.isfinite(self.figure.outline).all() and self.figure.size > 1e-5,
            f"'{name}' has no size. Give it a mesh, or set its role to None.",
        )
        require(
            self.start < self.end,
            f"'{name}' starts after the shot's end. Start it sooner, or lengthen the shot.",
        )
        require(
            min(gait.hop, gait.frequency, gait.damping) > 0 and gait.strength >= 1,
            f"'{name}' needs a Hop, a Spring and a Damping above 0, and a Strength of 1 or more.",
        )
        require(
            0 <= gait.angle < math.pi / 2 and 0 <= gait.count <= MOST_HOPS,
            f"'{name}' needs a Hop Angle under 90 degrees, and at most {MOST_HOPS} Hops.",
        )

    @cached_property
    def up(self) -> Floats:
        return up_from(self.gravity)

    @cached_property
    def g(self) -> float:
        return float(norm(floats(self.gravity)))

    @cached_property
    def climb(self) -> float:
        """The metres by which a usual hop rises."""
        return self.gait.hop * self.figure.height

    @cached_property
    def stride(self) -> float:
        """The metres of a usual hop on the level: its flight, and what it covers with its feet down."""
        slope = math.tan(max(self.gait.angle, _STEEPEST_TRAVEL))
        return (4 * self.climb + 2 * self.figure.liftoff_height) * slope

    @cached_property
    def speed(self) -> float:
        """The speed of a usual take-off."""
        return math.sqrt(2 * self.g * self.climb) / math.cos(self.gait.angle)

    @cached_property
    def period(self) -> float:
        """The seconds of a swing of its spring. A giant's is slower than asked, to have time to push."""
        push = math.pi / 2 * self.figure.travel / math.sqrt(2 * self.g * self.climb)
        return max(1 / self.gait.frequency, push / _LONGEST_PUSH)

    @cached_property
    def surface(self) -> Skin:
        if self.skin is not None:
            return self.skin
        points = self.figure.outline @ self.axes.T + self.pivot
        return Skin.rigid(points, np.zeros((0, 3), dtype=np.int64), np.eye(3))

    @cached_property
    def soles(self) -> Soles:
        return soles_in(self.surface, tuple(self.pivot), tuple(self.axes.ravel()))

    @cached_property
    def max_climb(self) -> float:
        """The climb of its hardest hop, straight up. On the level it leaps twice as far."""
        return self.gait.strength * self.speed**2 / (2 * self.g)
