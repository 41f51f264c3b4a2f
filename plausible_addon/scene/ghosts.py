"""Ghosts: the marks of Pose goals, which look like their objects."""

from contextlib import ExitStack
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.bodies.arranging.seating import lowest_lean
from ...core.errors import require, required
from ...core.geometry.ground import ground_below
from ...core.geometry.outline import arrow, creases
from ...core.goals.kinds import GoalKind
from ...core.maths import rotations
from ...core.maths.vectors import Floats, cross, dot, floats, norm, reject, unit
from ..host.props import settings_of
from ..settings.axes import AXES
from .cameras import cameras_on
from .marks import (
    attach_mark,
    attachment_of,
    is_own_mark,
    is_wire_mark,
    new_wire_mark,
    remove_mark,
    set_wires,
)
from .shot import Shot
from .transforms import compose

_MOST_PROBES = 400  # of its points, from which the ground is looked for
_MOST_TIPS = 30
_STEADY = 5e-4  # of its size; a tip that lowers it by less is not made
_LEVEL = 0.85  # cosine of the steepest ground that it is stood square on
_OVERHEAD = 0.05  # sine of the angle from the vertical within which a camera has no bearing


def pose_goal_of(obj: Object) -> int | None:
    """Returns the index of an object's last Pose goal, if it has one."""
    goals = settings_of(obj).goals
    return max((i for i, each in enumerate(goals) if each.kind == GoalKind.POSE), default=None)


class Ghost:
    """An object's shape, and the set that it may be put on. Only `put` changes the scene.

    A pose is the place of the object's origin, in metres, and its orientation.
    """

    def __init__(self, shot: Shot, obj: Object, time: float) -> None:
        self.shot, self.obj, self.time = shot, obj, time
        self._mesh = shot.assembly(obj) if obj in shot.assemblies else shot.mesh(obj)
        require(
            len(self._mesh.triangles),
            f"'{obj.name}' has no faces. Give it a mesh, or set its role to None.",
        )
        start = shot.source(obj, [shot.first_frame])
        self.start = start.positions[0], start.orientations[0]
        self._points = self._mesh.vertices @ start.stretches[0].T * shot.unit
        self.middle = (self._points.min(axis=0) + self._points.max(axis=0)) / 2
        self.size = float(norm(self._points - self.middle).max())
        self._scenery = shot.scenery(shot.collider_objects(obj))
        self._front: Floats | None = None  # if it has just been chosen

    def seated(self, origin: Floats, orientation: Floats) -> Floats:
        """Returns the origin raised or lowered until it stands on the set, if any is below."""
        gaps = self._gaps(origin, orientation)[1]
        return origin - gaps.min() * self.shot.up if len(gaps) else origin

    def steadied(self, origin: Floats, orientation: Floats) -> tuple[Floats, Floats]:
        """Returns a pose seated, and tipped for as long as that lowers its middle."""
        up, upright = self.shot.up, self.seated(origin, orientation)
        middle, turned = upright + rotations.rotate(orientation, self.middle), orientation
        for _ in range(_MOST_TIPS):
            arms, gaps = self._gaps(middle - rotations.rotate(turned, self.middle), turned)
            if not len(gaps):
                break
            slope, drop = lowest_lean(reject(arms, up), gaps, up)
            if drop - gaps.min() < _STEADY * self.size:
                break
            turned = rotations.multiply(rotations.from_turn(cross(slope, up)), turned)
            middle = middle - drop * up
        return self.seated(middle - rotations.rotate(turned, self.middle), turned), turned

    def _gaps(self, origin: Floats, orientation: Floats) -> tuple[Floats, Floats]:
        """Returns some of its points that have ground below, from its middle, and their heights."""
        up, middle = self.shot.up, origin + rotations.rotate(orientation, self.middle)
        points = origin + rotations.rotate(orientation, self._points)
        order = np.argsort(dot(points, up))
        picks = np.unique(np.geomspace(1, len(order), _MOST_PROBES).astype(np.int64) - 1)
        points = points[order[picks]]
        # From its middle, so as to stay under a shelf; failing that, from above, if it has sunk.
        for lift in (1e-3 * self.size, 4 * self.size):
            climbs = dot(middle - points, up) + lift
            hits = ground_below(self._scenery, points + climbs[:, None] * up, up, times=self.time)
            if hits.found.any():
                break
        return (points - middle)[hits.found], (hits.drops - climbs)[hits.found]

    def has_ground(self, origin: Floats, orientation: Floats) -> bool:
        return bool(self._ground_normal(origin, orientation).any())

    def facing_camera(
        self, origin: Floats, orientation: Floats, front: Floats
    ) -> tuple[Floats, Floats]:
        """Returns the pose on the same spot in which it stands with one of its axes to the camera.

        Its Z is up or, if that is its front as for text, its Y.
        """
        shot, middle = self.shot, origin + rotations.rotate(orientation, self.middle)
        frame = floats([shot.clock.frame(self.time)])
        camera = required(
            cameras_on(shot.scene, frame)[0], f"'{self.obj.name}' has no camera to face. Add one."
        )
        seen_from = shot.track(camera).sample(self.time)
        _, screen_up, backwards = rotations.to_matrix(seen_from.orientations).T
        is_parallel = camera.type == "CAMERA" and camera.data.type == "ORTHO"
        sight = backwards if is_parallel else unit(seen_from.positions - middle)
        normal = self._ground_normal(origin, orientation)
        up = normal if dot(normal, shot.up) > _LEVEL else shot.up
        bearing = reject(sight if norm(reject(sight, shot.up)) > _OVERHEAD else -screen_up, shot.up)
        forward = unit(bearing - shot.up * dot(bearing, up) / dot(shot.up, up))
        own_up, self._front = AXES["POS_Y" if front[2] else "POS_Z"], front
        own, wanted = (np.array([a, b, cross(a, b)]) for a, b in ((front, own_up), (forward, up)))
        turned = rotations.from_matrix(wanted.T @ own)
        return self.seated(middle - rotations.rotate(turned, self.middle), turned), turned

    def put(
        self, item: Any, origin: Floats, orientation: Floats, undo: ExitStack,
        parent: tuple[Object | None, Floats] | None = None,
    ) -> None:  # fmt: skip
        """Moves a goal's ghost, or gives it a new one if its mark is not its own to move.

        `parent` is as for `attach_mark`. Without it, the ghost goes on following what it does.
        """
        shot, ghost = self.shot, item.target
        if is_own_mark(shot.scene, ghost):
            undo.callback(setattr, ghost, "matrix_basis", ghost.matrix_basis.copy())
            undo.callback(attach_mark, ghost, *attachment_of(ghost))
            if self._front is not None and is_wire_mark(ghost) and ghost.data.users == 1:
                set_wires(ghost, self._lines())
            if parent is None and ghost.parent is not None:
                times, matrices = shot.matrices(ghost)
                then = matrices[np.abs(times - self.time).argmin()]
                carried = np.linalg.pinv(floats(ghost.matrix_parent_inverse @ ghost.matrix_basis))
                parent = ghost.parent, then @ carried
        else:
            undo.callback(setattr, item, "target", ghost)
            ghost = item.target = new_wire_mark(shot.scene, self.obj, "Ghost", self._lines())
            undo.callback(remove_mark, ghost)
        owner, matrix = parent or (None, np.eye(4))
        bone = ghost.parent_bone if owner == ghost.parent else ""
        attach_mark(ghost, origin / shot.unit, owner, matrix, bone)
        placed = compose(origin[None] / shot.unit, orientation[None], np.abs(floats(ghost.scale)))
        ghost.matrix_basis = Matrix(placed[0].tolist())

    def _ground_normal(self, origin: Floats, orientation: Floats) -> Floats:
        middle, up = origin + rotations.rotate(orientation, self.middle), self.shot.up
        return ground_below(self._scenery, middle, up, times=self.time).normals

    def _lines(self) -> Floats:
        """Returns its edges in Blender units, and inside them an arrow to its front."""
        front = AXES["NEG_Y"] if self._front is None else self._front
        tip = self.middle + front * dot(self._points - self.middle, front).max()
        edges = creases(self._points, self._mesh.triangles, self._mesh.material_indices)
        return np.concatenate([edges, arrow(self.middle, tip)]) / self.shot.unit
