"""From objects to a `BodySetup`."""

from dataclasses import replace

from bpy.types import Object

from ...core import rotations
from ...core.bodies.setup import Body, BodySetup
from ...core.errors import require
from ...core.goals import GoalKind
from ...core.vectors import cross, floats, vector
from ..props import settings_of
from ..scene import reading
from ..scene.colliders import deforms
from ..scene.shot import Shot
from ..surface_settings import read_surface
from .shape import read_shape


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
    shape = shot.remember(("shape", obj, frame), lambda: read_shape(shot, obj, frame))
    origin, orientation, velocity, spin = shot.launch(obj, frame)
    arm = rotations.rotate(orientation, floats(shape["pivot"]))
    goals = shot.goals(obj)
    return Body(
        name=obj.name,
        position=vector(origin + arm),
        velocity=vector(velocity + cross(spin, arm) + floats(own.velocity) * shot.unit),
        spin=vector(spin + floats(own.spin)),
        orientation=tuple(orientation.tolist()),
        mass=settings.mass,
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
        **shape,
    )
