"""From objects to a `BodySetup`."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core import rotations
from ...core.bodies.setup import HOLLOW, SOLID, Body, BodySetup
from ...core.errors import require
from ...core.goals import GoalKind
from ...core.vectors import Floats, Ints, cross, floats, norm, vector
from ..props import settings_of
from ..scene import reading
from ..scene.colliders import deforms
from ..scene.shot import Shot
from ..surface_settings import read_surface

_ROUND = 0.88  # the least that a round mesh's inner radius is of its outer


def release_frame(shot: Shot, obj: Object) -> int:
    body = settings_of(obj).body
    return body.release_frame if body.use_release_frame else shot.first_frame


def read_setup(shot: Shot, members: list[Object]) -> BodySetup:
    met = {obj: _colliders_of(shot, obj) for obj in members}
    colliders = [each for each in shot.objects if any(each in own for own in met.values())]
    return BodySetup(
        bodies=tuple(_read_body(shot, obj, colliders, met[obj]) for obj in members),
        colliders=tuple(shot.collider(each) for each in colliders),
        # One frame more than the shot, so that motion blur on its last has something to see.
        end=shot.clock.second(shot.last_frame + 1),
        gravity=shot.gravity,
        variability=shot.variability,
    )


def _colliders_of(shot: Shot, obj: Object) -> list[Object]:
    found = [
        each
        for each in shot.collider_objects(obj)
        if obj not in reading.leaders(each) and not (_carries(each, obj) and deforms(shot, each))
    ]
    require(found, f"'{obj.name}' has no collider to hit. Give the floor the role Collider.")
    return found


def _carries(collider: Object, obj: Object) -> bool:
    """Whether a collider is what the object follows, or part of the same animated rig."""
    leaders = reading.leaders(obj)
    rigs = [getattr(each, "object", None) for each in collider.modifiers if each.type == "ARMATURE"]
    moving = {each for each in leaders if reading.may_move(each)}
    return not moving.isdisjoint([collider, *rigs, *reading.leaders(collider)])


def _read_body(shot: Shot, obj: Object, colliders: list[Object], met: list[Object]) -> Body:
    settings, frame = settings_of(obj), release_frame(shot, obj)
    own = settings.body
    vertices = shot.shape(obj, frame)
    pivot, radius = _sphere_around(vertices, shot.mesh(obj).triangles)
    require(
        own.shape == "SPHERE"
        or (own.shape == "AUTO" and _is_round(vertices - pivot, shot.mesh(obj).triangles)),
        f"'{obj.name}' is not round. Set its Shape to Sphere.",
    )
    origin, orientation, velocity, spin = shot.launch(obj, frame)
    arm = rotations.rotate(orientation, pivot)
    goals = shot.goals(obj)
    return Body(
        name=obj.name,
        radius=radius,
        position=vector(origin + arm),
        velocity=vector(velocity + cross(spin, arm) + floats(own.velocity) * shot.unit),
        spin=vector(spin + floats(own.spin)),
        orientation=tuple(orientation.tolist()),
        pivot=vector(pivot),
        mass=settings.mass,
        inertia_factor=HOLLOW if own.hollow else SOLID,
        surface=read_surface(settings.surface),
        velocity_spread=own.velocity_spread * shot.unit,
        spin_spread=own.spin_spread,
        release=shot.clock.second(frame),
        ignores=tuple(index for index, each in enumerate(colliders) if each not in met),
        carriers=tuple(index for index, each in enumerate(colliders) if _carries(each, obj)),
        goals=tuple(
            replace(g, time=shot.end) if g.kind == GoalKind.REST and g.time is None else g
            for g in goals
        ),
        identity=shot.identity(obj),
        stream=shot.stream(obj),
    )


def _sphere_around(vertices: Floats, triangles: Ints) -> tuple[Floats, float]:
    """The sphere that fits the vertices if they lie on one, or else that about their box's middle."""
    points = vertices[np.unique(triangles)]
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    offsets = points - centre
    rows = np.column_stack([2 * offsets, np.ones(len(points))])
    shift = np.linalg.lstsq(rows, norm(offsets) ** 2, rcond=None)[0][:3]
    if np.ptp(norm(offsets - shift)) < 0.5 * np.ptp(norm(offsets)):
        centre += shift
    radius = float(norm(points - centre).max())
    return np.where(np.abs(centre) < 1e-5 * radius, 0.0, centre), radius


def _is_round(offsets: Floats, triangles: Ints) -> bool:
    """By its faces' middles too: the corners of a cube also lie on a sphere."""
    corners = offsets[triangles]
    return bool(np.percentile(norm(corners.mean(axis=1)), 20) > _ROUND * norm(corners).max())
