"""What the scene says about a group of bodies: plain, frozen data in SI units."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter

import numpy as np
from numpy.typing import ArrayLike

from ..errors import require
from ..geometry.collider import Collider
from ..geometry.parts import prepare
from ..geometry.scenery import Scenery
from ..geometry.sweep import skin
from ..geometry.waters import WaterVolume
from ..goals.goal import Goal
from ..maths.vectors import Bools, Floats, Ints, Vector, dot, floats, norm, up_from
from ..model.clock import Clock
from ..model.digest import COSMETIC, compared_fields, digest
from ..model.force_fields import ForceField, field_accelerations
from ..model.motion import Motion
from ..model.surface import Surface
from ..model.variations import Variations
from ..work import Work, finish
from .accidents import Accident, AddressBook
from .aiming.limits import Aim
from .air import Air
from .arranging.arrival import PlannedArrival
from .depenetration import depenetrated, in_open_space
from .engine import Engine
from .immersion.wet_shape import WetShape
from .joints import Joint
from .materials import MaterialTable
from .pouring.emitter import Emitter
from .ragdoll.segment import Segment
from .shapes.hull import Hull
from .shapes.parts import Part
from .shapes.shape import Shape
from .shapes.sphere import SOLID, Sphere
from .shared_throws import SharedThrows, find_shared_throws
from .start_overlaps import refuse_overlaps, seated_by_parts
from .viewpoint import Viewpoint

_FITTED = {"radius", "hull", "parts", "wet_shape"}


@dataclass(frozen=True, eq=False)
class Body:
    """A rigid body as it is released. Wider spreads reach more goals, but may look rigged."""

    name: str = field(metadata=COSMETIC)  # for messages
    radius: float  # metres
    position: Vector  # of the centre of mass at release, metres
    velocity: Vector = (0.0, 0.0, 0.0)  # m/s
    spin: Vector = (0.0, 0.0, 0.0)  # rad/s about world axes
    orientation: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0)  # a unit quaternion (w, x, y, z)
    pivot: Vector = (0.0, 0.0, 0.0)  # metres from the object's origin to its centre, in its frame
    mass: float = 1.0  # kg; it matters between bodies, and in water
    inertia_factor: float = SOLID  # a sphere's moment of inertia over m r^2; more rolls slower
    hull: Hull | None = None  # None for a sphere, which is far quicker; `radius` must bound it
    free_pose: bool = False  # whether a hull may start turned by a symmetry, to end any face up
    surface: Surface = field(default_factory=Surface)  # combined with that of whatever it hits
    velocity_spread: float = 0.0  # m/s; the hard bound on the change of `velocity`
    spin_spread: float = 0.0  # rad/s; the hard bound on the change of `spin`
    release: float = 0.0  # the second at which it is let go
    release_window: float = 0.0  # seconds by which a take may release it earlier or later
    held: Motion | None = None  # how the animator moves its centre within that window
    handover: Motion | None = None  # how they move it once they have it back, which ends its run
    air: Air = field(default_factory=Air)  # a vacuum, unless given
    kept: tuple[Accident, ...] = ()  # accidents that are fixed; each leaves a search less freedom
    passes: tuple[int, ...] = ()  # identities of bodies that it never meets
    ignores: tuple[int, ...] = ()  # indices of colliders that it never meets
    carriers: tuple[int, ...] = ()  # indices of colliders that it ignores until clear of them
    goals: tuple[Goal, ...] = ()  # what `solve_bodies` must meet; `simulate` ignores them
    identity: int = 0  # survives renaming; part of the address of every bounce on it
    stream: int = 0  # the identity mixed with the seeds; picks its natural take
    parts: tuple[Part, ...] = ()  # its true shape; the core's own engine uses `hull` instead
    insists_on_parts: bool = False  # whether to refuse an engine that would use `hull` instead
    engine: Engine | None = field(default=None, metadata=COSMETIC)  # None for the core's own
    starts_asleep: bool = False  # whether it waits, even in the air, until it is touched
    arrival: PlannedArrival | None = None  # with one it is laid out as it ends; see `arranging`
    aim: Aim | None = None  # what Solve may choose of its release; None for nothing
    limits: Aim = field(default=Aim(), metadata=COSMETIC)  # the aim that a cure may offer it
    emitter: Emitter | None = None  # if poured: it starts wherever this has room, once it is due
    size: float | None = None  # of a poured copy, over that of its object
    segment: Segment | None = None  # if it is part of a ragdoll, whose animation places it
    wet_shape: WetShape | None = None  # its mesh as water meets it; None for its sphere or hull
    dry_in: tuple[int, ...] = ()  # indices of waters that it never meets
    should_float: bool = field(default=False, metadata=COSMETIC)  # whether to say so if it cannot
    usual_density: float = field(default=0.0, metadata=COSMETIC)  # of its preset's real thing
    fitted_from: str = ""  # a digest of the mesh and the options that its shapes come from

    def __post_init__(self) -> None:
        numbers = [self.radius, self.mass, *self.position, *self.velocity, *self.spin]
        require(
            np.isfinite(numbers).all(),
            f"'{self.name}' has a setting that is not a number. Reset it.",
        )
        require(
            self.radius > 1e-5, f"'{self.name}' has no size. Give it a mesh and a scale above zero."
        )
        require(self.mass > 0, f"'{self.name}' has no mass. Give it one above zero.")

    @cached_property
    def signature(self) -> str:
        """A fit breaks ties by rounding, which differs between numpys, so its source stands for it."""
        fields = compared_fields(self)
        return digest({k: fields[k] for k in fields.keys() - _FITTED}) if self.fitted_from else ""

    @cached_property
    def shape(self) -> Shape:
        return self.hull or Sphere(self.radius, self.inertia_factor)

    @cached_property
    def wetted(self) -> WetShape:
        if self.hull is None:
            return WetShape.of_ball()
        return self.wet_shape or WetShape.of_hull(self.hull)

    @property
    def inner_radius(self) -> float:
        return self.shape.inner_radius

    def orientation_at(self, release: ArrayLike) -> Floats:
        if self.held is None:
            return floats(self.orientation)
        return self.held.sample(release).orientations


@dataclass(frozen=True)
class Omission:
    """Something in the scene that is ignored. A new one makes a take stale, so that it is named."""

    sentence: str = field(metadata=COSMETIC)


@dataclass(frozen=True, eq=False)
class BodySetup:
    """Everything that decides how some bodies move, but for their accidents."""

    bodies: tuple[Body, ...]  # in the order of a take's motions
    colliders: tuple[Collider, ...]  # the set, which no body can move
    end: float  # seconds; the shot's last moment
    gravity: Vector = (0.0, 0.0, -9.81)  # m/s^2
    variability: float = 1.0  # multiplies every spread; 0 gives the textbook motion
    viewpoint: Viewpoint | None = None  # allows more variation where a camera cannot judge
    frames: Floats | None = None  # seconds; impacts move on to these, which bends time a little
    joints: tuple[Joint, ...] = ()  # the core's own engine refuses them
    engine: str = "AUTO"  # or "EXACT" or "RAPIER", for the add-on; the core alone is always exact
    clock: Clock = field(default=Clock.of(24, 0), metadata=COSMETIC)  # the audit checks its frames
    omissions: tuple[Omission, ...] = ()  # each becomes a note of the take
    fields: tuple[ForceField, ...] = ()  # with any, the exact engine takes short steps
    speed: float = 1.0  # by which `speed.at_speed` has sped it up; alone, this changes nothing
    out_of_step: tuple[int, ...] = ()  # identities of bodies with other speeds; a touch is a miss
    waters: tuple[WaterVolume, ...] = ()  # `immersion.basin` makes a collider of the bed of each
    moving_waters: tuple[int, ...] = ()  # identities of colliders that are their first surfaces
    rafts: tuple[int, ...] = ()  # identities of colliders that the water's bake will rock
    shot_end: float = field(default=np.inf, metadata=COSMETIC)  # seconds; later meets no goal

    def __post_init__(self) -> None:
        require(self.bodies, "There is no body to simulate.")
        require(any(self.gravity) or not self.waters, "Water needs gravity. Turn gravity on.")
        for body in self.bodies:
            require(
                body.release + body.release_window < self.end_of(body),
                f"'{body.name}' is released at or after its last frame. Release it earlier.",
            )

    def end_of(self, body: Body) -> float:
        if body.segment is not None:
            return min(body.segment.until, self.end)
        return self.end if body.handover is None else min(body.handover.start, self.end)

    def with_bodies(self, bodies: Sequence[Body]) -> "BodySetup":
        """Returns a copy with other bodies, and without the joints of those that have gone."""
        gone = {each.identity for each in self.bodies} - {each.identity for each in bodies}
        joints = tuple(each for each in self.joints if gone.isdisjoint((each.first, each.second)))
        other = self._on_same_set(replace(self, bodies=tuple(bodies), joints=joints))
        if "shared_throws" in vars(self) and all(each in self._places for each in bodies):
            # A part of a cluster is thrown as it would be with the rest.
            rows = np.array([self._places[each] for each in bodies])
            vars(other)["shared_throws"] = self.shared_throws[rows]
        return other

    @cached_property
    def _places(self) -> dict[Body, int]:
        return {body: index for index, body in enumerate(self.bodies)}

    def with_same_bodies(self, bodies: Sequence[Body]) -> "BodySetup":
        """Returns a copy whose bodies differ only in engines or goals, without preparing it again."""
        other = replace(self, bodies=tuple(bodies))
        vars(other).update({k: v for k, v in vars(self).items() if k not in vars(other)})
        vars(other).pop("_places", None)
        return other

    def until(self, end: float) -> "BodySetup":
        """Returns a copy with an earlier end."""
        latest = max(body.release + body.release_window for body in self.bodies) + 0.01
        other = self._on_same_set(replace(self, end=min(max(end, latest), self.end)))
        vars(other)["shared_throws"] = self.shared_throws
        return other

    def _on_same_set(self, other: "BodySetup") -> "BodySetup":
        """Returns the other setup, sharing this one's scenery so that it is not prepared again."""
        vars(other)["scenery"] = self.scenery
        return other

    def column(self, attribute: str) -> Floats:
        """Returns the (bodies, ...) values of one of their fields, such as "air.drag"."""
        if attribute not in self._columns:
            self._columns[attribute] = floats([attrgetter(attribute)(b) for b in self.bodies])
        return self._columns[attribute]

    @cached_property
    def _columns(self) -> dict[str, Floats]:
        return {}

    @cached_property
    def ends(self) -> Floats:
        """The (bodies,) seconds at which their runs end."""
        return floats([self.end_of(body) for body in self.bodies])

    @cached_property
    def addresses(self) -> AddressBook:
        colliders, bodies = ([e.identity for e in group] for group in (self.colliders, self.bodies))
        # A throw that was found for other settings is forgotten.
        aims = [digest((e.aim.key, e.velocity, e.spin)) if e.aim else "" for e in self.bodies]
        return AddressBook([body.stream for body in self.bodies], colliders, bodies, aims)

    @cached_property
    def aimed(self) -> list[int]:
        return [index for index, body in enumerate(self.bodies) if body.aim]

    @cached_property
    def kept(self) -> Variations:
        return self.addresses.locate([body.kept for body in self.bodies])

    @cached_property
    def meets(self) -> Bools:
        """A (bodies, bodies) mask of those that can hit each other."""
        identities = np.array([each.identity for each in self.bodies])
        willing = np.ones((len(identities),) * 2, dtype=bool)
        for row, body in zip(willing, self.bodies, strict=True):
            if body.passes:
                row[:] = ~np.isin(identities, body.passes)
        starts = self.column("release") - self.column("release_window")
        in_time = starts[:, None] < self.ends
        return willing & willing.T & in_time & in_time.T & ~np.eye(len(starts), dtype=bool)

    @cached_property
    def settling_speeds(self) -> Floats:
        """The (bodies,) speeds of a hop that stays within the skin."""
        pull = max(float(norm(floats(self.gravity))), 0.01)
        return np.sqrt(2 * pull * skin(self.column("radius")))

    @cached_property
    def tumbles(self) -> Bools:
        """A (bodies,) mask of those that are not spheres."""
        return self.column("shape.is_sphere") == 0

    @property
    def is_arranged(self) -> bool:
        """Whether its bodies are laid out as they must end."""
        laid = [body.arrival is not None for body in self.bodies]
        require(all(laid) or not any(laid), "Either all bodies of a setup end here, or none.")
        return all(laid)

    @cached_property
    def poured(self) -> Bools:
        return np.array([body.emitter is not None for body in self.bodies])

    @cached_property
    def figures(self) -> Ints:
        """The (bodies,) identities of the ragdolls that they are segments of, or zeros."""
        return np.array([body.segment.figure if body.segment else 0 for body in self.bodies])

    @cached_property
    def partner_objects(self) -> Ints:
        """The identity of the object that each collider and then each body is, or is part of."""
        bodies = np.where(self.figures > 0, self.figures, [each.identity for each in self.bodies])
        return np.append(np.array([each.identity for each in self.colliders], np.int64), bodies)

    @cached_property
    def inertias(self) -> Floats:
        """The (bodies, 3, 3) inertia tensors, each in its own frame, kg m^2."""
        return self.column("shape.inertia") * self.column("mass")[:, None, None]

    @cached_property
    def inverse_inertias(self) -> Floats:
        return floats(np.linalg.inv(self.inertias))

    @cached_property
    def jointed_pairs(self) -> Ints:
        """The (joints, 2) bodies at the ends of each joint; one twice, if it is joined to the set."""
        places = {body.identity: index for index, body in enumerate(self.bodies)}
        ends = [[places[e] for e in (j.first, j.second) if e in places] for j in self.joints]
        return np.array([(each[0], each[-1]) for each in ends], dtype=np.int64).reshape(-1, 2)

    @cached_property
    def is_exact(self) -> bool:
        """Whether the core's own engine moves all its bodies."""
        return not any(body.engine for body in self.bodies)

    @property
    def nudge(self) -> float:
        """As in `SearchProblem`. Other engines have fixed steps and single precision."""
        return 1e-6 if self.is_exact else 5e-3

    @cached_property
    def feels_air(self) -> Bools:
        drags = self.column("air.drag") + self.column("air.lift")
        return (drags > 0) | (self.column("air.hang") * self.variability > 0)

    def field_pulls(
        self, bodies: Ints, times: Floats, places: Floats, velocities: Floats
    ) -> Floats:
        """Returns what fields add to gravity for some bodies, as `field_accelerations` does."""
        if not self.fields:
            return np.zeros((len(bodies), 3))
        mobilities = self.column("air.field_weight")[bodies] / self.column("mass")[bodies]
        gravity = floats(self.gravity)
        return field_accelerations(self.fields, times, places, velocities, mobilities, gravity)

    @cached_property
    def up(self) -> Floats:
        return up_from(self.gravity)

    @cached_property
    def scenery(self) -> Scenery:
        return Scenery(self.colliders)

    @cached_property
    def materials(self) -> MaterialTable:
        return MaterialTable([body.surface for body in self.bodies], self.scenery, self.variability)

    pairing = property(attrgetter("materials"))  # its name in 0.1.0

    @cached_property
    def seated_positions(self) -> Floats:
        """The (bodies, 3) starting places, eased out of any collider that they dip into."""
        return finish(self._seat())

    def prepare(self) -> Work[None]:
        """Does in steps what a large set or many bodies would make slow on first use."""
        if "scenery" not in vars(self):
            yield from prepare(self.colliders)
        if "seated_positions" not in vars(self):
            vars(self)["seated_positions"] = yield from self._seat()
        if "shared_throws" not in vars(self):
            vars(self)["shared_throws"] = yield from find_shared_throws(self)

    @cached_property
    def shared_throws(self) -> SharedThrows:
        return finish(find_shared_throws(self))

    @cached_property
    def floors(self) -> Floats:
        """The (bodies, 3) normals of the floor that each is sent along, or zeros."""
        radii, releases = self.column("radius"), self.column("release")
        places, skipped = self.seated_positions, self.skipped_at_first
        normals = self.scenery.nearest(places, radii + skin(radii), releases, skipped).normals
        along = np.abs(dot(normals, self.column("velocity"))) < self.settling_speeds
        return normals * (along & (dot(normals, self.up) > 0.5))[:, None]

    @cached_property
    def skipped_at_first(self) -> Bools:
        skipped = self.collider_mask("ignores") | self.collider_mask("carriers")
        for body, colliders in self.joined_colliders.items():
            skipped[body, colliders] = True
        return skipped

    @cached_property
    def joined_colliders(self) -> dict[int, list[int]]:
        """For some bodies, the colliders that their joints let them pass through."""
        identities = [each.identity for each in self.colliders]
        found: dict[int, list[int]] = {}
        for joint, (body, other) in zip(self.joints, self.jointed_pairs.tolist(), strict=True):
            if body == other and not joint.collides:
                ends = np.isin(identities, (joint.first, joint.second))
                found.setdefault(body, []).extend(np.flatnonzero(ends).tolist())
        return found

    def _seat(self) -> Work[Floats]:
        yield from refuse_overlaps(self.bodies, self.jointed_pairs)
        places, radii, releases = map(self.column, ("position", "radius", "release"))
        places, is_clear = (
            places.copy(),
            in_open_space(self.scenery, self.up, places, radii, releases),
        )
        for index in np.flatnonzero(~(is_clear | self.poured | (self.figures > 0))):
            body, skipped = self.bodies[index], self.skipped_at_first[index]
            if body.parts:
                places[index] = yield from seated_by_parts(self.scenery, self.up, body, skipped)
            else:
                places[index] = depenetrated(self.scenery, self.up, body, skipped)
            yield 0.0
        return places

    def collider_mask(self, attribute: str) -> Bools:
        """Returns a (bodies, colliders) mask of each body's `ignores` or `carriers`."""
        mask = np.zeros((len(self.bodies), len(self.colliders)), dtype=bool)
        for row, body in zip(mask, self.bodies, strict=True):
            row[list(getattr(body, attribute))] = True
        return mask
