"""What the scene says about a group of bodies: plain, frozen data in SI units."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter

import numpy as np
from numpy.typing import ArrayLike

from ..errors import SetupError, require
from ..geometry.collider import Collider
from ..geometry.parts import prepare
from ..geometry.scenery import Scenery
from ..geometry.sweep import skin
from ..goals.goal import Goal
from ..maths import rotations
from ..maths.vectors import (
    Bools,
    Floats,
    Vector,
    area_vectors,
    dot,
    floats,
    norm,
    tangents,
    unit,
    up_from,
)
from ..model.digest import COSMETIC
from ..model.motion import Motion
from ..model.surface import Surface
from ..model.variations import Variations
from ..work import Work, finish
from .accidents import Accident, AddressBook
from .air import Air
from .materials import MaterialTable
from .shapes.hull import Hull
from .shapes.shape import Shape
from .shapes.sphere import SOLID, Sphere
from .viewpoint import Viewpoint

_ROOM = 12.0  # radii of free space that make a closed mesh a room
_MOST_OVERLAP = 0.05  # of the smaller radius, between two bodies at release
_DEEPEST = 0.5  # of the radius; any deeper is a mistake in the scene, not a rounding


@dataclass(frozen=True, eq=False)
class Body:
    name: str = field(metadata=COSMETIC)
    radius: float  # metres
    position: Vector  # of the centre of mass, at release
    velocity: Vector = (0.0, 0.0, 0.0)
    spin: Vector = (0.0, 0.0, 0.0)  # rad/s about world axes
    orientation: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0)
    pivot: Vector = (0.0, 0.0, 0.0)  # the centre from the object's origin, in its turned frame
    mass: float = 1.0
    inertia_factor: float = SOLID  # the moment of inertia over m r^2
    hull: Hull | None = None  # None for a sphere; otherwise `radius` bounds it
    free_pose: bool = False  # whether a hull may start turned by one of its own symmetries
    surface: Surface = field(default_factory=Surface)
    velocity_spread: float = 0.0  # m/s; the hard bound on the change of `velocity`
    spin_spread: float = 0.0  # rad/s
    release: float = 0.0  # seconds
    release_window: float = 0.0  # seconds by which a take may release it earlier or later
    held: Motion | None = None  # how the animator moves its centre within that window
    handover: Motion | None = None  # how they move it once they have it back, which ends its run
    air: Air = field(default_factory=Air)
    kept: tuple[Accident, ...] = ()  # accidents that the animator has fixed
    passes: tuple[int, ...] = ()  # identities of bodies that it never meets
    ignores: tuple[int, ...] = ()  # indices of colliders that it never meets
    carriers: tuple[int, ...] = ()  # indices of colliders that it ignores until clear of them
    goals: tuple[Goal, ...] = ()
    identity: int = 0  # survives renaming; part of the address of every bounce on it
    stream: int = 0  # the identity mixed with the seeds; picks its natural take

    def __post_init__(self) -> None:
        numbers = [self.radius, self.mass, *self.position, *self.velocity, *self.spin]
        require(np.isfinite(numbers).all(), f"'{self.name}' has a setting that is not a number.")
        require(
            self.radius > 1e-5, f"'{self.name}' has no size. Give it a mesh and a scale above zero."
        )
        require(self.mass > 0, f"'{self.name}' has no mass. Give it one above zero.")

    @cached_property
    def shape(self) -> Shape:
        return self.hull or Sphere(self.radius, self.inertia_factor)

    @property
    def inner_radius(self) -> float:
        return self.shape.inner_radius

    def orientation_at(self, release: ArrayLike) -> Floats:
        if self.held is None:
            return floats(self.orientation)
        return self.held.sample(release).orientations


@dataclass(frozen=True, eq=False)
class BodySetup:
    bodies: tuple[Body, ...]
    colliders: tuple[Collider, ...]
    end: float  # seconds; the shot's last moment
    gravity: Vector = (0.0, 0.0, -9.81)
    variability: float = 1.0  # multiplies every spread
    viewpoint: Viewpoint | None = None  # allows more variation where it cannot judge
    frames: Floats | None = None  # seconds; if given, a take's impacts are retimed on to these

    def __post_init__(self) -> None:
        require(self.bodies, "There is no body to simulate.")
        for body in self.bodies:
            require(
                body.release + body.release_window < self.end_of(body),
                f"'{body.name}' is released at or after its last frame. Release it earlier.",
            )

    def end_of(self, body: Body) -> float:
        return self.end if body.handover is None else min(body.handover.start, self.end)

    def with_bodies(self, bodies: Sequence[Body]) -> "BodySetup":
        return self._on_same_set(replace(self, bodies=tuple(bodies)))

    def until(self, end: float) -> "BodySetup":
        """The same, with an earlier end."""
        latest = max(body.release + body.release_window for body in self.bodies) + 0.01
        return self._on_same_set(replace(self, end=min(max(end, latest), self.end)))

    def _on_same_set(self, other: "BodySetup") -> "BodySetup":
        """So that the set is not prepared again."""
        vars(other)["scenery"] = self.scenery
        return other

    def column(self, attribute: str) -> Floats:
        """(bodies, ...) values of one of their fields, such as "air.drag"."""
        if attribute not in self._columns:
            self._columns[attribute] = floats([attrgetter(attribute)(b) for b in self.bodies])
        return self._columns[attribute]

    @cached_property
    def _columns(self) -> dict[str, Floats]:
        return {}

    @cached_property
    def ends(self) -> Floats:
        """(bodies,) seconds."""
        return floats([self.end_of(body) for body in self.bodies])

    @cached_property
    def addresses(self) -> AddressBook:
        identities = ([each.identity for each in group] for group in (self.colliders, self.bodies))
        return AddressBook([body.stream for body in self.bodies], *identities)

    @cached_property
    def kept(self) -> Variations:
        return self.addresses.locate([body.kept for body in self.bodies])

    @cached_property
    def meets(self) -> Bools:
        """(bodies, bodies): which can hit each other."""
        willing = np.array([[b.identity not in a.passes for b in self.bodies] for a in self.bodies])
        starts = self.column("release") - self.column("release_window")
        in_time = starts[:, None] < self.ends
        meets = willing & willing.T & in_time & in_time.T & ~np.eye(len(starts), dtype=bool)
        self._refuse_overlaps(meets)
        return meets

    def _refuse_overlaps(self, meets: Bools) -> None:
        inner = self.column("inner_radius")
        places, releases = self.column("position"), self.column("release")
        depths = inner[:, None] + inner - norm(places[:, None] - places)
        deep = depths > _MOST_OVERLAP * np.minimum(inner[:, None], inner)
        for a, b in np.argwhere(deep & meets & (releases[:, None] == releases))[:1]:
            names = f"'{self.bodies[a].name}' and '{self.bodies[b].name}'"
            raise SetupError(f"{names} start inside each other. Move them apart.")

    @cached_property
    def settling_speeds(self) -> Floats:
        """(bodies,): a hop this slow stays within the skin."""
        pull = max(float(norm(floats(self.gravity))), 0.01)
        return np.sqrt(2 * pull * skin(self.column("radius")))

    @cached_property
    def tumbles(self) -> Bools:
        """(bodies,) which are not spheres."""
        return self.column("shape.is_sphere") == 0

    @cached_property
    def feels_air(self) -> Bools:
        return (self.column("air.drag") > 0) | (self.column("air.hang") * self.variability > 0)

    @cached_property
    def up(self) -> Floats:
        return up_from(self.gravity)

    @cached_property
    def scenery(self) -> Scenery:
        return Scenery(self.colliders)

    @cached_property
    def materials(self) -> MaterialTable:
        return MaterialTable([body.surface for body in self.bodies], self.scenery, self.variability)

    @cached_property
    def seated_positions(self) -> Floats:
        """(bodies, 3) starting places, eased out of any collider that they are a little inside."""
        return finish(self._seat())

    def prepare(self) -> Work[None]:
        """Does in steps what a large set or many bodies would make slow on first use."""
        if "scenery" not in vars(self):
            yield from prepare(self.colliders)
        if "seated_positions" not in vars(self):
            vars(self)["seated_positions"] = yield from self._seat()

    @cached_property
    def floors(self) -> Floats:
        """(bodies, 3) normals of what each is sent along, or zeros. Its spread keeps it there."""
        radii, releases = self.column("radius"), self.column("release")
        normals = self.scenery.nearest(
            self.seated_positions, radii + skin(radii), releases, self._skipped_at_first
        ).normals
        along = np.abs(dot(normals, self.column("velocity"))) < self.settling_speeds
        return normals * (along & (dot(normals, self.up) > 0.5))[:, None]

    @cached_property
    def _skipped_at_first(self) -> Bools:
        return self.collider_mask("ignores") | self.collider_mask("carriers")

    def _seat(self) -> Work[Floats]:
        places = []
        for body, skipped in zip(self.bodies, self._skipped_at_first, strict=True):
            places.append(self._ease_out(body, skipped))
            yield 0.0
        return np.array(places)

    def _ease_out(self, body: Body, skipped: Bools) -> Floats:
        start = position = floats(body.position)
        for _ in range(24):
            depth, normal, triangle = self._deepest(body, position, skipped)
            if depth < 1e-4 * body.radius:
                self._refuse_inside_solid(body, position, skipped)
                return position + max(depth, 0.0) * normal
            position = position + depth * normal
            if norm(position - start) > _DEEPEST * body.inner_radius or not normal.any():
                break
        collider = self.colliders[self.scenery.collider_of[triangle]]
        raise SetupError(f"'{body.name}' starts buried in '{collider.name}'. Move it clear.")

    def _deepest(self, body: Body, position: Floats, skipped: Bools) -> tuple[float, Floats, int]:
        """How far a body is inside the set, the way out, and the triangle."""
        nearest = self.scenery.nearest(
            position[None], body.inner_radius, body.release, skipped[None]
        )
        found = [(body.inner_radius - nearest.times[0], nearest.normals[0], nearest.triangles[0])]
        if len(body.shape.corners):
            arms = rotations.rotate(floats(body.orientation), body.shape.corners)
            hits = self.scenery.cast(position + 0 * arms, unit(arms), norm(arms), body.release)
            rows = np.flatnonzero(hits.found)
            for row in rows[~skipped[self.scenery.collider_of[hits.triangles[rows]]]]:
                beyond = norm(arms[row]) - hits.times[row]
                depth = -beyond * dot(unit(arms[row]), hits.normals[row])
                found.append((depth, hits.normals[row], hits.triangles[row]))
        return max(found, key=lambda each: each[0])

    def _refuse_inside_solid(self, body: Body, position: Floats, skipped: Bools) -> None:
        """A closed mesh around it is a room, unless it faces outwards and leaves little space."""
        axes = np.array([self.up, *tangents(self.up)])
        directions = np.concatenate([axes, -axes])
        hits = self.scenery.cast(np.tile(position, (6, 1)), directions, 1e6, body.release)
        index = self.scenery.collider_of[hits.triangles[0]] if hits.found.all() else -1
        if index < 0 or skipped[index] or (self.scenery.collider_of[hits.triangles] != index).any():
            return
        collider = self.colliders[index]
        triangles = collider.triangles[self.scenery.local_triangle_of[hits.triangles]]
        corners = collider.vertices_at(body.release)[triangles]
        outward = (dot(area_vectors(corners), directions) > 0).all()
        cramped = min(hits.times[0] * 3, *(hits.times[:3] + hits.times[3:])) < _ROOM * body.radius
        require(
            not (outward and cramped),
            f"'{body.name}' starts buried in '{collider.name}'. Move it clear or, "
            "if that is meant to be hollow, flip its normals inwards.",
        )

    def collider_mask(self, attribute: str) -> Bools:
        """(bodies, colliders): each body's `ignores` or `carriers`."""
        mask = np.zeros((len(self.bodies), len(self.colliders)), dtype=bool)
        for row, body in zip(mask, self.bodies, strict=True):
            row[list(getattr(body, attribute))] = True
        return mask
