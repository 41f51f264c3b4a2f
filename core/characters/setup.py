"""What the scene says about a flock of characters. One character is a flock of one."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..errors import require
from ..geometry.collider import Collider
from ..geometry.scenery import Scenery
from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..maths.vectors import Floats, Places, Vector, dot, floats, level_vectors, seen_from_above
from ..model.digest import COSMETIC
from ..model.motion import Motion
from .chain import Chain
from .feet.rig import Footwork
from .navigation.regions import Area, Region

GOAL_KINDS = (
    GoalKind.STATE,
    GoalKind.REST,
    GoalKind.PASS,
    GoalKind.AVOID,
    GoalKind.HEADING,
    GoalKind.FOLLOW,
)
MOST_TICKS = 5_000_000  # of all the characters together
LEAST_TOLERANCE, LEAST_ANGLE = 1e-5, 1e-4  # metres and radians, to which any goal is solved
# Of its height. A human takes a stair and goes round a bench; four short legs do better.
USUAL_STEP, _LONG_STEP = 0.21, 0.33
STOREY = 0.6  # of its height; a floor that is further above or below its own is another


@dataclass(frozen=True, eq=False)
class Character:
    name: str = field(metadata=COSMETIC)
    chain: Chain
    position: Vector = (0.0, 0.0, 0.0)  # metres
    orientation: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0)
    forward: Vector = (0.0, -1.0, 0.0)  # in the world, as it starts
    size: float = 1.0  # its height in metres, which is the headroom that it needs
    radius: float = 0.3  # metres, of the room that it keeps from other characters
    first: int = 0  # the state that it starts in
    staggered: bool = False  # it starts part of the way through that state
    wander: float = 1.0  # rad/s: the bound of its idle turning
    turn_limit: float = 2.5  # rad/s
    climb: float = 0.3  # radians: the bound of its elevation in flight
    flight_height: float = 1.0  # metres above the ground
    lean: float = 1.0  # how far it pitches with a slope, and banks in a turn
    best: bool = False  # the likeliest states and angles, in place of a sample
    power: float = 1.0  # on the probability of each walk
    bias: Floats | None = None  # from signals; see `Trellis`
    region: Region | Area | None = None
    goals: tuple[Goal, ...] = ()
    stream: int = 0
    family: int = 0  # those of one family are baked together
    appearance: str = ""  # a digest of whatever else goes into its bake
    footwork: Footwork | None = None  # for a rig, what is done over its clips
    # (states, 3) metres. From above, each state fits in a capsule: its radius, and how far its
    # centre line reaches ahead of the origin and behind it. None for a disc of `radius`.
    footprints: Floats | None = None
    step: float | None = None  # metres: the highest that it steps up or down; None for the usual
    slope: float = 0.6981  # radians: the steepest that it walks on
    sole: float | None = (
        None  # metres from its origin down to its feet, if they are put on the ground
    )
    # (states,) metres by which each clip, as it was made, reaches under its feet
    dips: Floats | None = field(default=None, metadata=COSMETIC)
    finals: tuple[str, ...] = field(default=(), metadata=COSMETIC)  # states meant as dead ends
    # as `sole`, for feet that are not planted, and so stay at the height at which they start
    unplanted_sole: float | None = field(default=None, metadata=COSMETIC)

    @cached_property
    def state_footprints(self) -> Floats:
        if self.footprints is None:
            return np.tile((self.radius, 0.0, 0.0), (self.chain.held, 1))
        return self.footprints

    @cached_property
    def half_width(self) -> float:
        """The metres that its narrowest gait needs on either side."""
        widths, speeds = self.state_footprints[:, 0], self.chain.speeds[:-1]
        return float(widths[speeds != 0].min() if speeds.any() else widths.min())

    @cached_property
    def is_upright(self) -> bool:
        """Whether it is much taller than it is long, as one on two legs is."""
        return bool(self.state_footprints[:, 1:].sum(axis=1).min() < 0.35 * self.size)

    @property
    def step_height(self) -> float:
        usual = USUAL_STEP if self.is_upright else _LONG_STEP
        return usual * self.size if self.step is None else self.step

    @property
    def slowest_pace(self) -> float:
        """In m/s, of the states that move."""
        speeds = np.abs(self.chain.speeds)
        return float(speeds[speeds > 0].min() if speeds.any() else self.size)


@dataclass(frozen=True, eq=False)
class FlockSetup:
    characters: tuple[Character, ...]
    ticks: int  # how many there are, from 0 seconds
    tick: float = 1 / 24  # seconds
    end: float | None = None  # seconds, of the last frame
    frames: Floats | None = field(default=None, metadata=COSMETIC)  # of each tick, for messages
    colliders: tuple[Collider, ...] = ()
    bystanders: tuple[tuple[Motion, float], ...] = ()  # locked members, with their radii
    up: Vector = (0.0, 0.0, 1.0)
    variability: float = 1.0

    def __post_init__(self) -> None:
        require(
            self.ticks * len(self.characters) <= MOST_TICKS,
            f"The flock of '{self.characters[0].name}' is too large: characters times frames is "
            f"over {MOST_TICKS:,}. Use fewer, or shorten the shot.",
        )

    @cached_property
    def scenery(self) -> Scenery:
        return Scenery(self.colliders)

    @cached_property
    def times(self) -> Floats:
        return np.arange(self.ticks) * self.tick

    def start_of(self, character: Character) -> tuple[complex, float]:
        """Returns its first place, and its first heading in radians."""
        place, forward = self.places(character.position), self.places(character.forward)
        return complex(place), float(np.angle(forward))

    def tick_of(self, goal: Goal) -> float:
        """Returns the goal's moment or, if it has none, the end."""
        time = next(each for each in (goal.time, self.end, self.times[-1]) if each is not None)
        return min(max(round(time / self.tick, 4), 0.0), self.ticks - 1.0)

    def mark_of(self, goal: Goal) -> Floats:
        """Returns where a goal's mark is at its moment, or where its curve starts."""
        return goal.place(self.tick_of(goal) * self.tick) if goal.curve is None else goal.curve[0]

    def frame_of(self, tick: int) -> int:
        return tick + 1 if self.frames is None else round(self.frames[tick])

    def places(self, points: Floats | Vector) -> Places:
        return seen_from_above(floats(points), floats(self.up))

    def points(self, places: Places, heights: Floats | float = 0.0) -> Floats:
        up = floats(self.up)
        return level_vectors(places, up) + floats(heights)[..., None] * up

    def heights(self, points: Floats | Vector) -> Floats:
        return dot(floats(points), floats(self.up))
