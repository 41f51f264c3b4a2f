"""Reads Blender's rigid body constraints as joints."""

import math
from collections.abc import Iterable
from typing import Any

from bpy.types import Object, Scene

from ....core.bodies.joints import BREAKING_RATE, Joint
from ....core.errors import require
from ....core.maths.vectors import Floats, floats, vector
from ....core.model.motion import Motion
from ...host.props import settings_of
from ...host.versions import assigned_fcurves
from ...scene import reading
from ...scene.shot import Shot
from ...scene.transforms import decompose
from ...settings.roles import is_driven, takes_part
from .joint_axes import read_axes
from .throws import throws_of

_PATH = "rigid_body_constraint."
_USUAL_SUBSTEPS = 10  # of Blender's own simulation, in each frame


def joint_ends(scene: Scene) -> dict[Object, tuple[Object | None, Object | None]]:
    """Returns the two ends of each object's constraint, but for those that are turned off."""
    found = {}
    for obj in scene.objects:
        if (own := obj.rigid_body_constraint) and (own.enabled or _keyed(obj, "enabled")):
            found[obj] = (whole_of(own.object1), whole_of(own.object2))
    return found


def read_joints(shot: Shot, bodies: Iterable[Object]) -> tuple[list[Joint], list[str]]:
    """Returns the joints that hold some bodies, and a sentence for each that is ignored."""
    own, joints, notes = set(bodies), [], []
    for holder, ends in shot.remember("joint ends", lambda: joint_ends(shot.scene)).items():
        if own.isdisjoint(ends):
            continue
        if reason := _why_ignored(shot, *ends):
            notes.append(f"The joint '{holder.name}' is ignored: {reason}.")
        elif joint := shot.part(("joint", holder), lambda: _read(shot, holder, ends, own)):  # noqa: B023
            joints.append(joint)
    # Their order changes a take, so it must not depend on names.
    return sorted(joints, key=lambda each: (each.first, each.second, each.position)), notes


def impulse_of_threshold(shot: Shot) -> float:
    """Returns the `Joint.breaking_impulse` for a threshold of 1 in each of Blender's substeps."""
    world, render = shot.scene.rigidbody_world, shot.scene.render
    rate = render.fps / render.fps_base * (world.substeps_per_frame if world else _USUAL_SUBSTEPS)
    return float(shot.unit * rate / BREAKING_RATE)


def whole_of(obj: Object | None) -> Object | None:
    """Returns the body that an object is a part of, or else the object itself."""
    whole = obj
    while whole is not None and settings_of(whole).role == "NONE":
        whole = whole.parent
    return whole if whole is not None and settings_of(whole).role == "BODY" else obj


def _why_ignored(shot: Shot, first: Object | None, second: Object | None) -> str:
    if first is None or second is None or first == second:
        return "it needs two objects. Pick its First and Second"
    present = shot.remember("scene objects", lambda: set(shot.scene.objects))
    for end in (first, second):
        if end not in present:
            return f"'{end.name}' is not in the scene. Pick another object"
        if not (takes_part(end) or end.rigid_body or end.type == "EMPTY"):
            return f"'{end.name}' has no role. Make it a Body or a Collider"
    return ""


def _read(shot: Shot, holder: Any, ends: tuple[Any, Any], bodies: set[Object]) -> Joint | None:
    constraint, frame = holder.rigid_body_constraint, _first_frame(shot, holder, ends, bodies)
    until = _last_frame(shot, holder, frame)
    if until <= frame:
        return None
    fixed = next((each for each in ends if each not in bodies), None)
    threshold = constraint.breaking_threshold if constraint.use_breaking else math.inf
    placement = decompose(_matrix_of(shot, holder, frame), holder.name)
    return Joint(
        name=holder.name,
        first=shot.identity(ends[0]),
        second=shot.identity(ends[1]),
        position=vector(placement.positions * shot.unit),
        orientation=tuple(placement.orientations.tolist()),
        axes=read_axes(constraint, shot.unit),
        collides=not constraint.disable_collisions,
        breaking_impulse=threshold * impulse_of_threshold(shot),
        time=shot.clock.second(frame),
        until=shot.clock.second(until) if until < math.inf else math.inf,
        anchor=None if fixed is None else _anchor(shot, holder, fixed, set(ends) - {fixed}),
    )


def _first_frame(shot: Shot, holder: Object, ends: tuple[Any, Any], bodies: set[Object]) -> int:
    """Returns the frame on which the first of a joint's bodies is released."""
    releases = {}
    for end in bodies.intersection(ends):
        own, throw = settings_of(end).body, throws_of(shot, end)[0]
        holds = f"The joint '{holder.name}' holds '{end.name}', which"
        require(
            throw.end is None,
            f"{holds} is handed back to your animation. Turn Hand Back off, or disable the joint.",
        )
        require(
            not (own.release_window and any(map(reading.may_move, ends))),
            f"{holds} may be released early or late while it moves. Set its Give or Take to 0.",
        )
        releases[end] = throw.release
    first = min(releases.values())
    for end, release in releases.items():
        require(
            release == first or not reading.may_move(end),
            f"The joint '{holder.name}' holds '{end.name}', which you still animate after frame "
            f"{first}, when its other end is released. Release both on the same frame.",
        )
    return first


def _keyed(holder: Object, name: str = "") -> list[Any]:
    """Returns the curves and drivers of a constraint's settings whose names start so."""
    drivers = holder.animation_data.drivers if holder.animation_data else ()
    curves = (*assigned_fcurves(holder), *drivers)
    return [each for each in curves if each.data_path.startswith(_PATH + name) and not each.mute]


def _last_frame(shot: Shot, holder: Object, first: int) -> float:
    """Returns the frame on which keys turn a joint off, or infinity."""
    until = math.inf
    for curve in _keyed(holder):
        name = curve.data_path.removeprefix(_PATH)
        values = [curve.evaluate(each) for each in range(first, shot.last_frame + 1)]
        is_switch = name == "enabled" and values == sorted(values, reverse=True)
        require(
            curve.driver is None and (is_switch or len(set(values)) == 1),
            f"The joint '{holder.name}' has its setting '{name}' animated. Remove that: keys can "
            "only turn a joint off.",
        )
        if is_switch and not all(values):
            until = first + values.index(0)
    return until


def _matrix_of(shot: Shot, obj: Object, frame: int) -> Floats:
    """Returns where the animator has an object, even if it is the child of a baked one."""
    rides = not is_driven(obj) and any(map(is_driven, shot.transform_sources_of(obj)))
    if rides and obj.parent is not None and obj.parent_type == "OBJECT":
        local = floats(obj.matrix_parent_inverse) @ floats(obj.matrix_basis)
        return _matrix_of(shot, obj.parent, frame) @ local
    return shot.source_matrices(obj, [frame])[0]


def _anchor(shot: Shot, holder: Object, end: Any, held: set[Object]) -> Motion | None:
    """Returns how the end that is no free body moves, or None if it stands still."""
    (body,), rigid = held, end.rigid_body
    joins = f"The joint '{holder.name}' joins '{body.name}' to '{end.name}', which"
    require(
        takes_part(end)
        or not (rigid and rigid.enabled and rigid.type == "ACTIVE")
        or rigid.kinematic,
        f"{joins} Blender's rigid body moves. Make it a Body too, or use Adopt Rigid Bodies.",
    )
    require(
        shot.is_settled_before(end, body) and (shot.take_of(end) or not is_driven(end)),
        f"{joins} has no take yet. Solve and lock it first, or disable the joint.",
    )
    require(
        body not in shot.transform_sources_of(end),
        f"{joins} follows it. Clear that parent or constraint, or disable the joint.",
    )
    motion = shot.track(end)
    return motion if motion.moves else None
