"""From objects to a `BodySetup`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object

from ....core.bodies.air import Air, drag_of_sphere
from ....core.bodies.grip import gripping_patches
from ....core.bodies.setup import Body, BodySetup, Omission
from ....core.bodies.viewpoint import Viewpoint
from ....core.errors import require
from ....core.geometry.collider import caveats_of
from ....core.maths import rotations
from ....core.maths.vectors import cross, floats, vector
from ....core.model.force_fields import ForceField
from ....core.model.notes import NO_COLLIDER
from ....core.model.variations import stream_of
from ...host.props import settings_of
from ...scene import reading
from ...scene.assemblies import owner_of
from ...scene.cameras import cameras_on, half_sizes
from ...scene.colliders import deforms
from ...scene.force_fields import read_fields
from ...scene.shot import Shot
from ...scene.waters import still_ponds
from ...settings.roles import ends_here, role_of
from ...settings.surface import read_surface
from .aim_limits import read_aim, read_limits
from .arranging.reading import as_arranged, with_omissions
from .grouping import CollisionFilter
from .immersing import WATER_RULES, feels_water, immersed
from .joints import read_joints
from .kept_accidents import KeptAccidents
from .pouring.reading import poured_copies, pouring_notes
from .ragdoll.reading import holders_of, identities_of, is_ragdoll, is_simulated_skin, read_ragdoll
from .rigidity import ignored_changes, unmet_rigid_bodies, unseen_modifiers
from .shape import CollisionShape, read_shape
from .speeds import colliders_at_speed, with_speed
from .throws import Throw, animated_motion, goals_of, throws_of


def read_setup(shot: Shot, members: list[Object]) -> BodySetup:
    objects = list(dict.fromkeys(members))
    shot.part("sources", partial(shot.read_sources, objects))
    met = {obj: shot.part(("met", obj), partial(_colliders_of, shot, obj)) for obj in objects}
    every = {each for own in met.values() for each in own}
    colliders = [each for each in shot.objects if each in every]
    owners = shot.part("owners", partial(shot.owners_of_colliders, colliders))
    bodies, passing = list[Body](), shot.part("filter", partial(CollisionFilter, objects))

    ragdolls = {
        e: shot.part(e, partial(read_ragdoll, shot, e)) for e in filter(is_ragdoll, objects)
    }
    keyed = [each for ragdoll in ragdolls.values() for each in ragdoll.colliders]

    def read(index: int, obj: Object) -> list[Body]:
        passed = [*passing.passed_by(index), *holders_of(shot, obj, ragdolls)]
        passes = tuple(e for other in passed for e in identities_of(shot, other, ragdolls))
        if obj in ragdolls:
            unmet = [place for place, each in enumerate(owners) if each not in met[obj]]
            own = [len(owners) + keyed.index(each) for each in ragdolls[obj].colliders]
            return [
                replace(each, ignores=(*unmet, *(own[e] for e in each.ignores)), passes=passes)
                for each in ragdolls[obj].bodies
            ]
        throws = _read_throws(shot, obj, owners, met[obj], passes)
        if settings_of(obj).body.is_poured:
            return poured_copies(shot, obj, throws[0])
        return [as_arranged(shot, obj, throws[0])] if ends_here(obj) else throws

    for index, obj in enumerate(objects):
        bodies += shot.part(("bodies", obj), partial(read, index, obj))
    frames = np.arange(shot.first_frame, shot.last_frame + 1)
    joints, notes = read_joints(shot, objects) if shot.rules else ([], [])
    is_hung = bool(joints) or any(e.anchor for own in ragdolls.values() for e in own.joints)
    joints += [each for ragdoll in ragdolls.values() for each in ragdoll.joints]
    rigid = [each for each in objects if each not in ragdolls]
    notes += _ignored(shot, objects[0], rigid, colliders) if shot.rules else []
    notes += pouring_notes(shot, rigid) + caveats_of(shot.as_colliders(colliders))
    fields: list[ForceField] = []
    if shot.rules and any(each.air.field_weight for each in bodies):
        fields, unfelt = read_fields(shot)
        notes += unfelt
    if any(shot.gravity) and not (colliders or is_hung or shot.ponds(objects[0])):
        notes.append(f"'{objects[0].name}' {NO_COLLIDER}. Any floor needs the role Collider.")
    setup = BodySetup(
        bodies=tuple(bodies),
        colliders=(*shot.as_colliders(colliders), *keyed),
        # One frame more than the shot, so that motion blur on its last has something to see.
        end=shot.clock.second(shot.last_frame + 1),
        shot_end=shot.end,
        gravity=shot.gravity,
        variability=shot.variability,
        viewpoint=_read_viewpoint(shot) if shot.settings.use_camera else None,
        frames=shot.clock.seconds(frames) if shot.settings.impacts_on_frames else None,
        engine=shot.settings.engine,
        clock=shot.clock,
        joints=tuple(joints),
        fields=tuple(fields),
        omissions=tuple(map(Omission, notes)),
    )
    setup = with_speed(shot, setup, objects)
    if ends_here(objects[0]):
        setup = with_omissions(setup, shot.rules >= WATER_RULES and bool(shot.ponds(objects[0])))
    return immersed(shot, setup, objects, colliders)


def _ignored(
    shot: Shot, first: Object, objects: list[Object], colliders: list[Object]
) -> list[str]:
    def of_body(obj: Object) -> list[str]:
        release = settings_of(obj).body.first_release(shot.first_frame)
        return list(ignored_changes(shot, obj, release))

    notes = [line for obj in objects for line in shot.part(("ignored", obj), partial(of_body, obj))]
    notes += [line for each in colliders for line in unseen_modifiers(each)]
    for each in [e for e in colliders if ends_here(e) and not shot.is_frozen(e)][:1]:
        notes.append(f"'{each.name}' ends here, so it does not give way if '{first.name}' hits it.")
    return notes + shot.remember("unmet rigid bodies", partial(unmet_rigid_bodies, shot))


def _colliders_of(shot: Shot, obj: Object) -> list[Object]:
    return [
        each
        for each in colliders_at_speed(shot, obj, shot.collider_objects(obj))
        if obj not in reading.transform_sources(each)
        and each != settings_of(obj).body.pour.emitter
        and not (shot.rules and owner_of(each))
        and not (
            role_of(each).is_liquid and feels_water(shot, obj) and each in still_ponds(shot, obj)
        )
        and not is_simulated_skin(shot, each)
        and (shot.rules or not (_carries(each, obj) and deforms(shot, each)))
    ]


def _carries(collider: Object, obj: Object) -> bool:
    """Whether a collider is what the object follows, or part of the same animated rig."""
    followed = reading.transform_sources(obj)
    rigs = [getattr(each, "object", None) for each in collider.modifiers if each.type == "ARMATURE"]
    moving = {each for each in followed if reading.may_move(each)}
    return not moving.isdisjoint([collider, *rigs, *reading.transform_sources(collider)])


def _read_throws(
    shot: Shot, obj: Object, owners: list[Object], met: list[Object], passes: tuple[int, ...]
) -> list[Body]:
    """Returns a body for each throw. `owners` has the object of each of the setup's colliders. It
    hits those in `met`, and goes through the bodies whose identities are in `passes`."""
    settings, throws = settings_of(obj), throws_of(shot, obj)
    own, window = settings.body, settings.body.release_window
    shape = shot.remember(
        ("shape", obj, shot.rules), lambda: read_shape(shot, obj, throws[0].release)
    )
    pivot, kept = floats(shape.pivot), KeptAccidents.read(shot, obj)
    carrying = {each for each in dict.fromkeys(owners) if _carries(each, obj)}
    carriers = tuple(index for index, each in enumerate(owners) if each in carrying)
    unmet = {index for index, each in enumerate(owners) if each not in met}

    def read(throw: Throw) -> Body:
        origin, orientation, velocity, spin = shot.launch(obj, throw.release)
        arm, release = rotations.rotate(orientation, pivot), shot.clock.second(throw.release)
        held = handover = None
        if window and reading.may_move(obj):
            first, last = throw.release - window - 1, throw.release + window + 1
            held = animated_motion(shot, obj, pivot, first, last)
        if throw.end is not None:
            handover = animated_motion(shot, obj, pivot, throw.end, throw.eased)
        holds = [(origin + arm, release)]
        holds += [(handover.positions[0], handover.start)] if handover else []
        colliders = shot.as_colliders(dict.fromkeys(owners)) if carriers else ()
        grip = gripping_patches(colliders, carriers, holds, shape.radius)
        return Body(
            name=obj.name,
            position=vector(origin + arm),
            velocity=vector(velocity + cross(spin, arm) + throw.velocity * shot.unit),
            spin=vector(spin + floats(shot.setting(obj, "body.spin"))),
            orientation=tuple(orientation.tolist()),
            mass=settings.mass,
            surface=read_surface(settings.surface, shot.unit),
            velocity_spread=own.velocity_spread * shot.unit,
            spin_spread=own.spin_spread,
            release=release,
            release_window=shot.clock.second(throw.release + window) - release,
            starts_asleep=own.starts_asleep and not throw.number,
            held=held,
            handover=handover,
            air=_read_air(shot, own.air, shape, settings.mass),
            kept=kept.of_throw(throw.number),
            passes=passes,
            ignores=tuple(sorted(unmet | grip)),
            carriers=carriers,
            goals=goals_of(shot, obj, throws, throw),
            identity=shot.identity(obj),
            stream=stream_of(shot.stream(obj), throw.number) if throw.number else shot.stream(obj),
            aim=read_aim(shot, obj, throws, throw, pivot),
            limits=read_limits(obj, throws),
            **shape._asdict(),
        )

    return [read(each) for each in throws]


def _read_air(shot: Shot, air: Any, shape: CollisionShape, mass: float) -> Air:
    if not air.use_drag:
        return Air(hang=air.hang, field_weight=air.field_weight)
    drag = drag_of_sphere(shape.radius, mass, air.coefficient)
    curves = shot.rules >= WATER_RULES and shape.hull is None
    lift = drag_of_sphere(shape.radius, mass, air.lift) if curves else 0.0
    wind = vector(floats(air.wind) * shot.unit)
    return Air(drag, wind, air.gust * shot.unit, air.hang, air.field_weight, lift)


def _read_viewpoint(shot: Shot) -> Viewpoint:
    cameras = cameras_on(shot.scene, shot.stored_frames)
    require(
        all(each is not None and each.type == "CAMERA" for each in cameras),
        "Only Look Right needs a camera. Give the scene one, or turn that off.",
    )
    sizes = {each: half_sizes(shot, each) for each in set(cameras)}
    tracks = {each: shot.track(each) for each in sizes}
    framings = [(each, sizes[each][row]) for row, each in enumerate(cameras)]
    views = [
        (second, Viewpoint(tracks[camera], size, shot.settings.leeway, camera.data.type == "ORTHO"))
        for second, (camera, size), before in zip(
            shot.clock.seconds(shot.stored_frames), framings, [None, *framings], strict=False
        )
        if (camera, size) != before
    ]
    return replace(views[0][1], cuts=tuple(views[1:]))
