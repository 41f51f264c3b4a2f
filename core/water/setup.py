"""What the scene says about a pond, in the pond's own space and in SI units."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..errors import require
from ..geometry.waters import WATER_DENSITY
from ..geometry.wind_waves import WindWaves
from ..maths.vectors import Array, Floats, Ints, Vector, at_index, resampled
from ..model.digest import COSMETIC
from ..model.motion import Motion
from .grid import Grid

DENSITY = WATER_DENSITY
FEWEST_COLUMNS, MOST_COLUMNS = 8, 1024  # along the longer side


@dataclass(frozen=True, eq=False)
class MovingMesh:
    """A mesh as it moves, or stands. It holds still before and after its times."""

    name: str = field(metadata=COSMETIC)
    vertices: Floats  # (1, vertices, 3) metres, or (times, vertices, 3) if it changes shape
    triangles: Ints
    times: Floats = field(default_factory=lambda: np.zeros(1))  # seconds
    matrices: Floats = field(default_factory=lambda: np.eye(4)[None])  # (times, 4, 4)
    coverage: float = 1.0  # the share of its surface that the triangles stand for

    def place(self, points: Floats, time: float) -> Floats:
        """Returns (points, 3) in the pond, from points that are laid out as `vertices` is."""
        matrix = self._at(self.matrices, time)
        return self._at(points, time) @ matrix[:3, :3].T + matrix[:3, 3]

    def turn(self, directions: Floats, time: float) -> Floats:
        return self._at(directions, time) @ self._at(self.matrices, time)[:3, :3].T

    @cached_property
    def extents(self) -> Floats:
        """The sides of its own bounding box, shortest first."""
        return np.sort(np.ptp(self.vertices[0], axis=0))

    @cached_property
    def boxes(self) -> Floats:
        """The (times, 2, 3) low and high corners that it stays within."""
        low, high = self.vertices.min(axis=1), self.vertices.max(axis=1)
        linear = self.matrices[:, :3, :3]
        middles = (linear @ (low + high)[..., None])[..., 0] / 2 + self.matrices[:, :3, 3]
        halves = (np.abs(linear) @ (high - low)[..., None])[..., 0] / 2
        return np.stack([middles - halves, middles + halves], axis=1)

    def _at(self, values: Floats, time: float) -> Floats:
        if len(values) == 1:
            return values[0]
        return at_index(values, np.interp(time, self.times, np.arange(len(values))))


@dataclass(frozen=True, eq=False)
class Floater:
    """A mesh that bobs and tilts about the path that it would have on calm water."""

    mesh: MovingMesh
    identity: int
    mass: float | None = None  # kg; it sinks to its draught, and without one lies where it was put
    is_leaf: bool = False  # too light to push water aside, but it rings it on landing
    is_buoyed: bool = False  # its path has its draught and the wind waves, and lacks only ripples


@dataclass(frozen=True, eq=False)
class OpenHull:
    """A boat or a bowl, in which no water shows until its rim goes under."""

    mesh: MovingMesh
    rim: Floats  # (points, 3) metres, laid out as the mesh's vertices are
    rocking: float = 0.0  # metres by which ripples may lower its bake
    is_lifted: bool = False  # whether its mesh lacks the wind waves, which its bake will ride


@dataclass(frozen=True, eq=False)
class Swarm:
    identity: int
    positions: Array  # (frames, leaves, 3) metres
    radius: float  # metres, of one leaf


@dataclass(frozen=True, eq=False)
class Jumper:
    """Something that pushes off from whatever it stands on, and lands again."""

    identity: int
    motion: Motion
    pushes: Floats  # (pushes, 6), as in `FootfallRecord`
    landings: Array  # (pushes,) which of them are landings
    radius: float  # metres, of its own footprint
    mass: float = 0.0  # kg, by which a pad dips


@dataclass(frozen=True, eq=False)
class Rain:
    rates: Floats  # (frames,) drops a second
    size: float = 0.004  # metres across a drop
    cloud: MovingMesh | None = None  # drops leave its surface; else they fall all over the pond


@dataclass(frozen=True, eq=False)
class Container:
    """What carries a pond about, and the pond's space with it."""

    name: str = field(metadata=COSMETIC)
    times: Floats  # seconds
    matrices: Floats  # (times, 4, 4) from the pond's space then, to where that is at the start
    first_frame: int  # of the setup's times, for messages
    rim: float = np.inf  # metres above the calm level

    def at(self, times: Floats) -> Floats:
        return resampled(self.matrices.reshape(-1, 16), self.times, times).reshape(-1, 4, 4)


@dataclass(frozen=True, eq=False)
class WaterSetup:
    name: str = field(metadata=COSMETIC)
    vertices: Floats  # (vertices, 2) of the flat mesh whose outline is the shore
    triangles: Ints
    times: Floats  # (frames,) seconds at which the surface is kept
    depth: float = 0.3  # metres, wherever no collider is nearer
    across: int = 128  # columns along the longer side
    gravity: float = 9.81  # m/s^2
    damping: float = 0.6  # of the flow, a second; waves fade at half this rate
    ripples: bool = True  # off, every wave runs at the speed of a long one
    spray: float = 1.0  # multiplies how much leaves
    spray_speed: float = 0.1  # m/s of a rising surface, above which spray leaves it
    spray_size: float = 0.006  # metres across a drop
    landing: float = 1.0  # multiplies a jumper's push on landing
    rain: Rain | None = None
    ground: tuple[MovingMesh, ...] = ()  # still meshes, which make the bed and the islands
    movers: tuple[MovingMesh, ...] = ()  # those that push the water, and do not float
    floaters: tuple[Floater, ...] = ()
    swarms: tuple[Swarm, ...] = ()
    jumpers: tuple[Jumper, ...] = ()
    to_world: Floats = field(default_factory=lambda: np.eye(4))  # from the pond's space
    form: str = ""  # how it is to be baked, so that a change makes the bake stale
    variability: float = 1.0
    stream: int = 0
    container: Container | None = None
    waves: WindWaves | None = None  # which are added to what is simulated
    current: Vector = (0.0, 0.0, 0.0)  # m/s; it carries `waves`, and what drifts with it makes none
    skips: Floats | None = None  # (skips, 4): the second, x, y and joules of each ring from a stone
    open_hulls: tuple[OpenHull, ...] = ()

    def __post_init__(self) -> None:
        require(self.depth > 0, f"'{self.name}' has no depth. Give it some.")
        require(self.gravity > 0, f"'{self.name}' needs gravity to lie level. Turn gravity on.")
        require(
            FEWEST_COLUMNS <= self.across <= MOST_COLUMNS,
            f"'{self.name}' needs a Resolution from {FEWEST_COLUMNS} to {MOST_COLUMNS}. Change it.",
        )

    @cached_property
    def grid(self) -> Grid:
        return Grid.over(self.vertices, self.across)
