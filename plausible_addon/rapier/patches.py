"""The moving patches of meshes that deform. A world has only those that are near its bodies.

Rapier's meshes cannot bend, so a patch moves rigidly, and its mesh is swapped as its shape changes.
"""

from functools import lru_cache

import numpy as np
import rapier3d as rapier

from ...core.bodies.resampling import CHUNK
from ...core.bodies.setup import BodySetup
from ...core.geometry.collider import Collider
from ...core.geometry.sweep import MOVING_STEP
from ...core.maths.vectors import Floats, Ints, norm
from .contacts import ColliderInfo
from .shapes import isometry
from .tuning import Tuning

LOOK_AHEAD = MOVING_STEP / 2  # seconds between choices of the patches that are near
_GRAIN = 3e-4  # metres by which a patch bends before its mesh is swapped
_CACHED_MESHES = 16  # of one patch


def is_moving_patch(collider: Collider) -> bool:
    return collider.is_patch and collider.motion is not None


class PatchPlan:
    """One patch, for any world. Its shapes are numbered by how far it has bent in all."""

    def __init__(self, setup: BodySetup, index: int, tuning: Tuning) -> None:
        self._collider, self._tuning, scenery = setup.colliders[index], tuning, setup.scenery
        own = np.arange(*scenery.collider_of.searchsorted([index, index + 1]))
        self.surfaces = np.unique(scenery.surface_of[own]).tolist()
        self._faces = [scenery.surface_of[own] == each for each in self.surfaces]
        self.infos = [ColliderInfo(index, own[each]) for each in self._faces]
        bending = self._collider.deformation
        self._times = bending.times if bending else np.zeros(1)
        self._grains = np.append(0.0, bending.strides.cumsum() if bending else []) / _GRAIN
        self.meshes = lru_cache(_CACHED_MESHES)(self._meshes)
        self._chunk_of_poses = lru_cache(2)(self._poses)

    def shape_on(self, step: int) -> int:
        return round(float(np.interp(step * self._tuning.step, self._times, self._grains)))

    def pose_on(self, step: int) -> rapier.Isometry3:
        return self._chunk_of_poses(step // CHUNK)[step % CHUNK]

    def _poses(self, chunk: int) -> list[rapier.Isometry3]:
        assert self._collider.motion is not None
        poses = self._collider.motion.sample((CHUNK * chunk + np.arange(CHUNK)) * self._tuning.step)
        return list(map(isometry, self._tuning.to_rapier(poses.positions), poses.orientations))

    def _meshes(self, shape: int) -> list[rapier.SharedShape]:
        """Returns one for each surface. Rapier's cure for internal edges is left off, since it drops
        contacts in a fold and at a corner where patches meet."""
        own, time = self._collider, float(np.interp(shape, self._grains, self._times))
        vertices = own.deformation.shape_at(time) if own.deformation else own.vertices
        points, triangles = (
            (vertices * self._tuning.scale).astype(np.float32),
            own.triangles.astype(np.uint32),
        )
        return [rapier.SharedShape.trimesh(points, triangles[each]) for each in self._faces]


class PresentPatches:
    """Those of one world."""

    def __init__(
        self,
        plans: dict[int, PatchPlan],
        native: rapier.PhysicsWorld,
        handles: list[rapier.RigidBodyHandle],
    ) -> None:
        """`handles` are those of the setup's colliders."""
        self._plans, self._native, self._handles = plans, native, handles
        self.shapes: dict[int, int] = {}  # the number of the shape of each collider that is present

    def keep_only(self, colliders: set[int], step: int) -> None:
        for index in sorted(colliders ^ self.shapes.keys()):
            body = self._native.rigid_bodies[self._handles[index]]
            body.is_enabled = index in colliders
            if self.shapes.pop(index, None) is None:
                body.position, self.shapes[index] = self._plans[index].pose_on(step), -1

    def prepare(self, step: int) -> None:
        """Gives each its shape as a step starts, and its pose as that ends."""
        for index, shape in self.shapes.items():
            plan, body = self._plans[index], self._native.rigid_bodies[self._handles[index]]
            if (wanted := plan.shape_on(step)) != shape:
                self.shapes[index] = wanted
                for mesh, handle in zip(plan.meshes(wanted), body.colliders, strict=True):
                    self._native.colliders[handle].shape = mesh
            body.set_next_kinematic_position(plan.pose_on(step + 1))


def patches_near(
    setup: BodySetup, states: Floats, radii: Floats, time: float, owners: Ints
) -> dict[int, set[int]]:
    """Returns, by the owners of some states, the patches that they may touch in `LOOK_AHEAD`."""
    scenery, found = setup.scenery, dict[int, set[int]]()
    # A blow may yet send a body off at twice the speed of what hits it.
    speeds = norm(states[:, 7:10]) + 2 * scenery.top_speeds.max()
    places, reach = states[:, :3], (radii + speeds * LOOK_AHEAD)[:, None]
    for part, rows in scenery.parts_meeting(places - reach, places + reach, 0 * radii + time):
        if rows is not None and is_moving_patch(part.colliders[0]):
            for owner in set(owners[rows].tolist()):
                found.setdefault(owner, set()).add(int(scenery.collider_of[part.triangles[0]]))
    return found
