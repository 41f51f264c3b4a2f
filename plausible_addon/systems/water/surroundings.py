"""Everything in the scene that a pond meets, in the pond's own space."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Object

from ....core.bodies.immersion.scanning import MeshScan
from ....core.bodies.immersion.wet_shape import rim_of
from ....core.errors import require
from ....core.geometry import shapes
from ....core.maths.vectors import Floats, floats, norm
from ....core.model.motion import Motion
from ....core.model.records import FootfallRecord, ImmersionRecord, InstancesRecord
from ....core.model.take import Take
from ....core.water.setup import Container, Floater, Jumper, MovingMesh, OpenHull, Swarm
from ....core.work import Work
from ...host.props import settings_of
from ...scene import reading
from ...scene.colliders import deforms
from ...scene.shot import Shot
from ...scene.transforms import compose
from ...scene.visibility import in_full
from ...settings.roles import is_driven, role_of, takes_part
from ...storage import ledger
from .container import holds, is_steady
from .space import PondSpace

HULL_RULES = 2  # from which boats that are keyed stay dry, and what drifts makes no wake
_SAMPLES_A_SECOND = 192  # of a take's motion
_SKIP = 0.04  # seconds that a stone is in the water, at most
_RINGING = 0.25  # the share of the energy that it loses which leaves as rings
_ROCKING = 0.02  # of its length, by which ripples commonly lower a boat
_WIDEST_BOAT = 0.7  # of the water's width
_MOST_DEFORMING_TRIANGLES = 1500


class Surroundings:
    def __init__(
        self, shot: Shot, pond: Object, space: PondSpace, container: Container | None
    ) -> None:
        self._shot, self._pond, self._space = shot, pond, space
        self._container = container
        self._to_pond = floats(np.linalg.inv(space.to_world))
        self._times = shot.clock.seconds(shot.stored_frames)
        self.ground: list[MovingMesh] = []
        self.movers: list[MovingMesh] = []
        self.floaters: list[Floater] = []
        self.swarms: list[Swarm] = []
        self.jumpers: list[Jumper] = []
        self.open_hulls: list[OpenHull] = []
        self.skips: list[list[float]] = []
        floaters = {_floating_mesh_of(e): e for e in filter(_floats_by_itself, self._candidates)}
        for obj in self._candidates:
            if self._is_read_from_take(obj):  # anything else is read as the scene plays it
                if found := shot.take_of(obj):
                    self._add_solved(obj, *found)
            elif obj in floaters or obj in self._moving or settings_of(obj).collides:
                self._add_played(obj, floaters.get(obj))

    def cloud(self, obj: Object) -> MovingMesh:
        require(
            self._shot.scene in obj.users_scene and obj != self._pond,
            f"The rain of '{self._pond.name}' falls from nothing in the scene. Pick another object.",
        )
        placed = self._moving_mesh(obj)
        if placed is None:
            disk, triangles = shapes.lathe([(0, 0), (obj.empty_display_size, 0)])
            placed = self._placed(obj.name, disk[None], triangles, *self._track(obj))
        require(
            placed.boxes[:, 1, 2].max() > 0,
            f"'{obj.name}' is not above '{self._pond.name}', so it cannot rain on it. Raise it.",
        )
        return placed

    @cached_property
    def _candidates(self) -> list[Object]:
        """The objects that it may meet, in an order that does not depend on the scene's own."""
        shot, chosen = self._shot, settings_of(self._pond).colliders
        allowed = set((chosen or shot.scene.collection).all_objects)
        others = [o for o in shot.scene.objects if not (takes_part(o) or o.hide_render)]
        ordered = (*shot.objects, *sorted(others, key=lambda each: each.name))
        found = [each for each in ordered if each in allowed and _can_meet_water(each)]
        made = [e for o in found if role_of(o).makes_figure for e in ledger.made_objects(o)]
        return found + [each for each in made if each.parent is not None]

    @cached_property
    def _moving(self) -> list[Object]:
        """The objects that have to be played."""
        cloud = settings_of(self._pond).water.rain_from
        played = [each for each in self._candidates if not self._is_read_from_take(each)]
        solid = [each for each in played if each.type in reading.MESH_LIKE or each.is_instancer]
        return [
            each
            for each in dict.fromkeys(solid + [cloud] * (cloud is not None))
            if reading.is_moving_scenery(each)
            or any(map(is_driven, (each, *reading.transform_sources(each))))
            or deforms(self._shot, each)
        ]

    @cached_property
    def _played(self) -> tuple[dict[int, Floats], dict[int, list[Floats]]]:
        """The matrices on every half frame, and the corners of deforming meshes on every frame."""
        shot, frames = self._shot, self._shot.stored_frames
        deforming = [each for each in self._moving if deforms(shot, each)]

        def corners(depsgraph: Any) -> list[Floats]:
            return [_some_corners(each, depsgraph) for each in deforming]

        def play() -> Work[tuple[dict[int, Floats], dict[int, list[Floats]]]]:
            halves = np.arange(2 * frames[0], 2 * frames[-1] + 1) / 2
            matrices = yield from reading.matrices_over(shot.scene, self._moving, halves)
            with ledger.without_bobbing(shot.scene.objects), in_full(shot.scene, deforming) as full:
                rows = yield from reading.play(
                    full, deforming, frames if deforming else (), corners
                )
            shapes = {obj.session_uid: [row[i] for row in rows] for i, obj in enumerate(deforming)}
            return dict(zip(uids, matrices, strict=True)), shapes

        uids = tuple(each.session_uid for each in self._moving)
        return shot.remember_playback(("surroundings", frames[0], frames[-1], uids), play())

    def _is_read_from_take(self, obj: Object) -> bool:
        """A locked object that was appended has keys, but no take."""
        is_only_keyed = self._shot.is_frozen(obj) and self._shot.take_of(obj) is None
        carries = self._container is not None and obj in reading.transform_sources(self._pond)
        return role_of(obj).is_rigid and not (is_only_keyed or carries)

    def _track(self, obj: Object) -> tuple[Floats, Floats]:
        """Returns times, and world matrices that give metres."""
        shot, to_metres = self._shot, np.diag([self._shot.unit] * 3 + [1.0])
        if obj not in self._moving:
            return np.zeros(1), to_metres @ shot.still_matrix(obj)[None]
        matrices = self._played[0][obj.session_uid]
        frames = shot.first_frame - 1 + np.arange(len(matrices)) / 2
        return shot.clock.seconds(frames), to_metres @ matrices

    def _moving_mesh(self, obj: Object) -> MovingMesh | None:
        """Returns None if it has no faces."""
        shot = self._shot
        shot.note_bake_dependencies(obj)
        shot.bakes_read.update([obj] * is_driven(obj))
        mesh, (times, matrices) = shot.mesh(obj), self._track(obj)
        played = self._played[1].get(obj.session_uid) if obj in self._moving else None
        if played is None:
            if (matrices == matrices[0]).all():
                times, matrices = np.zeros(1), matrices[:1]
            vertices, triangles, coverage = mesh.vertices[None], mesh.triangles, 1.0
        elif len({each.shape for each in played}) == 1:
            vertices, times, matrices = np.array(played), times[::2], matrices[::2]
            triangles = np.arange(vertices.shape[1]).reshape(-1, 3)
            coverage = len(triangles) / max(len(mesh.triangles), 1)
        else:
            return None  # its faces come and go, so none of them has a speed
        if not (len(triangles) and np.isfinite(vertices).all() and np.isfinite(matrices).all()):
            return None
        placed = self._placed(obj.name, vertices, triangles, times, matrices)
        return replace(placed, coverage=coverage)

    def _placed(
        self, name: str, vertices: Floats, triangles: Any, times: Floats, matrices: Floats
    ) -> MovingMesh:
        """Returns it in the pond's space, with vertices in metres at its largest scale."""
        scales = np.linalg.norm(matrices[:, :3, :3], axis=1).max(axis=0) + 1e-12
        matrices = self._to_pond @ matrices / np.append(scales, 1.0)
        if self._container is not None:
            times = times if len(times) > 1 else self._container.times
            matrices = np.linalg.inv(self._container.at(times)) @ matrices
            in_shot = matrices[times >= self._container.times[0]]
            if len(vertices) == 1 and is_steady(in_shot, self._space):
                times, matrices = np.zeros(1), in_shot[:1]
        return MovingMesh(name, vertices * scales, triangles, times, matrices)

    def _add_played(self, obj: Object, floater: Object | None) -> None:
        placed = self._moving_mesh(obj)
        if placed is None or not self._comes_near(placed.boxes, placed.extents[2] * bool(floater)):
            return
        parents = reading.transform_sources(obj)
        is_holder = self._container is not None and holds(placed, self._space)
        if self._shot.rules >= HULL_RULES and not is_holder:
            self._add_if_open(placed, floater is not None)
        if floater is not None:
            self.floaters.append(Floater(placed, self._shot.identity(floater)))
        elif len(placed.times) > 1:
            self.movers.append(placed)
        elif is_holder or (settings_of(obj).collides and not any(map(_floats_by_itself, parents))):
            self.ground.append(placed)

    def _add_if_open(self, placed: MovingMesh, bobs: bool) -> None:
        """Keeps the water out of a boat. What is about as wide as the water may be its basin."""
        size, (low, high) = float(placed.extents[2]), placed.boxes.swapaxes(0, 1)
        is_small = placed.extents[1] < _WIDEST_BOAT * np.ptp(self._space.vertices, axis=0).min()
        is_afloat = ((low[:, 2] < 0) & (high[:, 2] > 0)).any()
        is_boat = bobs or len(placed.times) > 1  # a hollow in the set may be a rock pool
        if is_small and is_afloat and is_boat and len(placed.vertices) == 1 and size:
            centre = placed.vertices[0].mean(axis=0)
            scan = MeshScan(placed.vertices[0] - centre, placed.triangles)
            if scan.hold is not None:
                rim = rim_of(scan) @ scan.axes.T + centre
                self.open_hulls.append(OpenHull(placed, rim, _ROCKING * size * bobs, bobs))

    def _add_solved(self, obj: Object, take: Take, member: int) -> None:
        shot, settings, motion = self._shot, settings_of(obj), take.motions[member]
        if footfalls := FootfallRecord.find(take, member):
            self._add_jumper(obj, motion, footfalls)
            return
        vertices = shot.shape(obj, shot.clock.frame(motion.start)) - take.pivot(member)
        radius = float(norm(vertices).max())
        if swarm := InstancesRecord.find(take):
            positions = reading.transformed(swarm.positions, self._to_pond)
            boxes = np.stack([positions.min(axis=1), positions.max(axis=1)], axis=1)
            covers_shot = len(boxes) == len(self._times)
            if settings.floats and covers_shot and self._comes_near(boxes, radius):
                self.swarms.append(Swarm(shot.identity(obj), positions.astype(np.float32), radius))
            return
        is_leaf = role_of(obj).is_light
        times, matrices = self._sampled(motion, _SAMPLES_A_SECOND / (4 if is_leaf else 1))
        placed = self._placed(obj.name, vertices[None], shot.mesh(obj).triangles, times, matrices)
        if not self._comes_near(placed.boxes, radius):
            return
        immersion = ImmersionRecord.find(take, member)
        if immersion is not None and shot.identity(self._pond) in immersion.waters_met:
            self._add_immersed(obj, placed, motion, immersion)
        elif settings.floats and (immersion is None or self._container is not None):
            mass = None if is_leaf else settings.mass
            self.floaters.append(Floater(placed, shot.identity(obj), mass, is_leaf))
        else:
            self.movers.append(placed)

    def _add_immersed(
        self, obj: Object, placed: MovingMesh, motion: Motion, immersion: ImmersionRecord
    ) -> None:
        """Its take has what the water does to it, so at most the ripples are left to add."""
        settings, times = settings_of(obj), immersion.skip_times
        is_rocked = settings.floats and not immersion.is_pinned
        if immersion.rim is not None:
            rocking = _ROCKING * float(placed.extents[2]) * is_rocked
            self.open_hulls.append(OpenHull(placed, immersion.rim, rocking))
        if is_rocked:
            self.floaters.append(Floater(placed, self._shot.identity(obj), is_buoyed=True))
        else:
            self.movers.append(placed)
        # A skip is over too soon, and on too few columns, for its mesh to ring them.
        times = times[times > self._times[0]]
        before, after = (norm(motion.velocities_at(times + each)) for each in (-_SKIP, _SKIP))
        energies = _RINGING * settings.mass / 2 * np.maximum(before**2 - after**2, 0.0)
        places = reading.transformed(motion.positions_at(times - _SKIP / 4), self._to_pond)
        self.skips += np.column_stack([times, places[:, :2], energies]).tolist()

    def _sampled(self, motion: Motion, rate: float) -> tuple[Floats, Floats]:
        """Returns times through the shot, and world matrices."""
        first, last = self._times[[0, -1]]
        times = np.arange(np.floor(first * rate), np.ceil(last * rate) + 1) / rate
        poses = motion.sample(times)
        return times, compose(poses.positions, poses.orientations)

    def _add_jumper(self, obj: Object, motion: Motion, footfalls: FootfallRecord) -> None:
        pushes = footfalls.pushes.copy()
        pushes[:, 2:5] = reading.transformed(pushes[:, 2:5], self._to_pond)
        path = reading.transformed(motion.positions, self._to_pond)
        path_here = Motion.through(motion.times, path)
        path_here = replace(path_here, velocities=motion.velocities @ self._to_pond[:3, :3].T)
        # Its pivot stands about as high over its feet as it is wide.
        reaches = norm(path_here.positions_at(pushes[:, 0]) - pushes[:, 2:5])
        radius = max(float(np.median(reaches)) if len(reaches) else 0.0, 0.05)
        if self._comes_near(np.stack([path, path], axis=1), 4 * radius):
            identity = self._shot.identity(obj)
            mass = settings_of(obj).mass if self._shot.rules else 0.0
            self.jumpers.append(
                Jumper(identity, path_here, pushes, footfalls.landings, radius, mass)
            )
            if path[-1, 2] < 0.5 * radius:  # it ends in the water, which its body pushes aside
                ball, triangles = shapes.sphere(radius, 12)
                track = self._sampled(motion, _SAMPLES_A_SECOND)
                self.movers.append(self._placed(obj.name, ball[None], triangles, *track))

    def _comes_near(self, boxes: Floats, margin: float) -> bool:
        """Whether the box round (times, 2, 3) boxes meets the water's."""
        shore, depth = self._space.vertices, settings_of(self._pond).water.depth * self._shot.unit
        low, high = np.append(shore.min(axis=0), -depth), np.append(shore.max(axis=0), 0.0)
        lowest, highest = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
        return not ((lowest > high + margin) | (highest < low - margin)).any()


def _can_meet_water(obj: Object) -> bool:
    is_carried = any(role_of(each).is_rigid for each in reading.transform_sources(obj))
    is_part = is_carried and not is_driven(obj)  # of another object's take
    return not (role_of(obj).is_liquid or ledger.is_ours(obj) or is_part)


def _floats_by_itself(obj: Any) -> bool:
    """Whether it floats and no parent does: a flower bobs with its pad, and not twice."""
    parent = obj.parent
    while parent is not None and not settings_of(parent).floats:
        parent = parent.parent
    return settings_of(obj).floats and parent is None


def _floating_mesh_of(obj: Any) -> Object:
    """Returns the object or, for an Empty or an armature, its most detailed child mesh."""
    meshes = [each for each in obj.children_recursive if each.type == "MESH"]
    if obj.type in reading.MESH_LIKE or not meshes:
        return obj
    return max(meshes, key=lambda each: (len(each.data.polygons), each.name))


def _some_corners(obj: Object, depsgraph: Any) -> Floats:
    mesh = reading.read_mesh(obj, depsgraph)
    stride = 1 + len(mesh.triangles) // _MOST_DEFORMING_TRIANGLES
    return mesh.vertices[mesh.triangles[::stride].ravel()]
