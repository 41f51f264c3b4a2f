"""From a poured object and its emitter to its copies."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object

from .....core.bodies.pouring.copies import Pour, copies_of
from .....core.bodies.pouring.emitter import Emitter, spots_inside
from .....core.bodies.setup import Body
from .....core.errors import require
from .....core.geometry import shapes
from .....core.geometry.convex import is_closed
from .....core.maths.vectors import Floats, floats, vector
from ....host.props import settings_of
from ....scene import reading
from ....scene.colliders import deforms
from ....scene.shot import Shot
from ....settings.roles import is_driven, is_poured
from ..joints import joint_ends

_FEWEST_SPOTS, _SPOTS_A_COPY = 2048, 4


def poured_copies(shot: Shot, obj: Object, body: Body) -> list[Body]:
    """`body` is the object as it would be read if it were not poured."""
    own, pour = settings_of(obj).body, settings_of(obj).body.pour
    _require_plain_throw(shot, obj)
    first = own.first_release(shot.first_frame)
    require(
        (last := first + pour.spread_frames) <= shot.last_frame,
        f"'{obj.name}' pours until frame {last}, after the shot has ended. Pour over fewer frames, "
        "or lengthen the shot.",
    )
    _require_emitter(shot, obj, pour.emitter)
    key = (pour.emitter, pour.source, max(_FEWEST_SPOTS, _SPOTS_A_COPY * pour.count))
    emitter = shot.remember(("emitter", *key), partial(_read_emitter, shot, *key))
    body = replace(
        body,
        velocity=vector(floats(shot.setting(obj, "body.velocity")) * shot.unit),
        spin=vector(floats(shot.setting(obj, "body.spin"))),
        release_window=0.0, held=None, starts_asleep=False, kept=(), carriers=(), free_pose=False,
        aim=None,
    )  # fmt: skip
    duration = shot.clock.second(last) - body.release
    return copies_of(body, Pour(emitter, pour.count, duration, pour.size_spread, pour.turn_spread))


def pouring_notes(shot: Shot, objects: list[Object]) -> list[str]:
    """Names what poured copies do not meet."""
    notes = []
    for obj in filter(is_poured, objects):
        if settings_of(emitter := settings_of(obj).body.pour.emitter).collides:
            notes.append(
                f"Copies of '{obj.name}' go through '{emitter.name}', since it pours them."
            )
        for pond in shot.ponds(obj)[:1]:
            notes.append(
                f"Copies of '{obj.name}' do not stir '{pond.name}', since they are poured."
            )
    locked = shot.remember("locked pours", partial(_locked_pours, shot))
    return notes + [
        f"Bodies go through the copies of '{each.name}' while it is locked. Unlock it."
        for each in locked
    ]


def _locked_pours(shot: Shot) -> list[Object]:
    return [
        e for e in shot.objects if shot.is_frozen(e) and is_poured(e) and settings_of(e).collides
    ]


def _require_plain_throw(shot: Shot, obj: Object) -> None:
    settings, ends = settings_of(obj), shot.remember("joint ends", lambda: joint_ends(shot.scene))
    for has, what in (
        (settings.body.arranged, "end where it is. Turn Ends Here off"),
        (shot.goals(obj), "have goals. Remove them"),
        (settings.body.use_end_frame or settings.body.throws, "be handed back. Turn that off"),
        (any(obj in each for each in ends.values()), "have a joint. Remove that"),
    ):
        require(not has, f"'{obj.name}' is poured, so it cannot {what}, or clear its Pour From.")


def _require_emitter(shot: Shot, obj: Object, emitter: Object) -> None:
    require(
        shot.scene in emitter.users_scene and emitter != obj,
        f"'{obj.name}' pours from nothing in the scene. Pick another object.",
    )
    followed = shot.transform_sources_of(emitter)
    require(
        not is_driven(emitter) and all(shot.is_settled_before(each, obj) for each in followed),
        f"'{emitter.name}' is moved by Plausible, so it cannot pour '{obj.name}'. Pour from an Empty "
        "that you animate, or that is parented to a body that is baked and locked.",
    )


def _read_emitter(shot: Shot, emitter: Any, source: str, count: int) -> Emitter:
    times, matrices = shot.matrices(emitter)
    if emitter.type == "EMPTY":
        spots = (
            _spots_of_empty(shot, emitter.empty_display_type, count) * emitter.empty_display_size
        )
    else:
        spots = _spots_of_mesh(shot, emitter, source, count, matrices[0])
    return Emitter(emitter.name, spots, times, matrices[:, :3] * shot.unit)


def _spots_of_empty(shot: Shot, display: str, count: int) -> Floats:
    """Fills the cube or the circle that it is drawn as, or else a ball of its size."""
    if display == "CIRCLE":
        return shapes.scatter(*shapes.lathe([(0, 0), (1, 0)]), count, 0)[:, [0, 2, 1]]
    vertices, triangles = (
        shapes.box([-1] * 3, [1] * 3) if display == "CUBE" else shapes.sphere(1, 16)
    )
    return shot.remember_work(("spots", display, count), spots_inside(vertices[triangles], count))


def _spots_of_mesh(shot: Shot, emitter: Object, source: str, count: int, matrix: Floats) -> Floats:
    mesh, name = shot.mesh(emitter), emitter.name
    require(len(mesh.triangles), f"'{name}' has no faces to pour from. Pick a mesh or an Empty.")
    require(
        not deforms(shot, emitter),
        f"'{name}' changes shape during the shot, so it cannot pour. Use a rigid stand-in.",
    )
    corners = mesh.vertices[mesh.triangles]
    if source == "SURFACE":
        chosen, weights = shapes.scatter_on(reading.transformed(corners, matrix), count, 0)
        return np.einsum("pc,pci->pi", weights, corners[chosen])
    hollow = (
        f"'{name}' is not closed, so it has no volume to pour from. Close it, or use its surface."
    )
    require(is_closed(mesh.vertices, mesh.triangles), hollow)
    spots = shot.remember_work(("spots", emitter, count), spots_inside(corners, count))
    require(len(spots), hollow)
    return spots
