"""From an object to a `HopSetup`."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ....core.errors import PlausibleError, require
from ....core.hopper.crowd import crowd_of
from ....core.hopper.figure import HopFigure, outline_of
from ....core.hopper.fitting import fitted_figure
from ....core.hopper.records import is_from_old_rules
from ....core.hopper.setup import Gait, HopSetup, SettledHopper
from ....core.hopper.skin import Skin
from ....core.maths import rotations
from ....core.maths.vectors import Floats, cross, floats, norm, reject, unit, vector
from ....core.model.digest import digest
from ...host.props import settings_of
from ...scene import reading, skins
from ...scene.shot import Shot
from ...settings.axes import AXES
from ...storage import ledger
from .anatomy import Anatomy
from .joints import Joints, arm_points, found_followers, hinge_of, skin_of, supports_of
from .legs import leg_names
from .old_legs import old_figure
from .parts import shape_of
from .survey import Animation, animation_of, survey_of

_FULL_SQUASH = 0.6  # the logarithm of the greatest stretch, with Squash at 1
_MECHANISM_SQUASH = 0.06  # enough for a rig such as Rigify's to push off with, and not distort
_POINTS = 0.02  # of its size: how far a head or a side must stick out to show where its front is


@dataclass(frozen=True, eq=False)
class Build:
    """What a hopper is made of, wherever it is."""

    figure: HopFigure
    pivot: Floats  # this and `axes` are as in `HopSetup`
    axes: Floats
    skin: Skin
    names: list[str]  # the bones that are the skin's joints


def read_setup(shot: Shot, obj: Object) -> HopSetup:
    if not shot.rules:
        return _read_by_old_rules(shot, obj)
    own, free, settled = _read_alone(shot, obj), dict[Object, HopSetup](), []
    for each in _hoppers_with(shot, obj):
        with suppress(PlausibleError):  # its own reading says what is wrong with it
            if each != obj and shot.is_frozen(each):
                settled += _as_settled(shot, each)
            else:
                free[each] = own if each == obj else _read_alone(shot, each)
    if len(free) > 1:
        setups, place = list(free.values()), list(free).index(obj)
        crowd = crowd_of(setups, place)
        neighbours = tuple(setups[each] for each in crowd if each != place)
        own = replace(own, neighbours=neighbours, rank=crowd.index(place))
    notes = tuple(
        f"'{obj.name}' does not keep clear of '{each.name}' before frame {_start_of(shot, each)}, "
        "while that has your own animation. Check that they do not meet."
        for each in _hoppers_with(shot, obj)
        if _start_of(shot, each) > _start_of(shot, obj) and _travels_first(shot, each)
    )
    return replace(own, settled=tuple(settled), notes=notes)


def build_of(shot: Shot, obj: Any, is_old: bool = False) -> Build:
    """If it `is_old`, its take is from before rigs folded and followed through."""
    return shot.remember(("hopper build", obj, is_old), lambda: _read_build(shot, obj, is_old))


def followers_found(scene: Scene, rig: Any) -> list[str]:
    """Returns the roots of what follows through while the animator lists nothing."""
    anatomy = _anatomy_of(Shot(scene), rig)
    return found_followers(anatomy, *supports_of(anatomy))


def _anatomy_of(shot: Shot, rig: Any) -> Anatomy:
    stretch = _stance(shot, rig)[1]
    up = unit(_own_axes(shot, rig)[:, 2] @ stretch)
    return Anatomy(rig, survey_of(shot, rig, _start_of(shot, rig)), up)


def _read_alone(shot: Shot, obj: Object) -> HopSetup:
    build = build_of(shot, obj)
    return replace(_placed(shot, obj, build.figure, build.pivot, build.axes), skin=build.skin)


def _read_by_old_rules(shot: Shot, obj: Object) -> HopSetup:
    axes, stretch = _own_axes(shot, obj), _stance(shot, obj)[1]
    figure, pivot = shot.remember(
        ("figure", obj),
        lambda: old_figure(shot, obj, _start_of(shot, obj), _style(obj), stretch, axes),
    )
    setup, others = _placed(shot, obj, figure, pivot, axes), list[SettledHopper]()
    for each in _hoppers_with(shot, obj):
        with suppress(PlausibleError):
            others += _as_settled(shot, each) if each != obj else []
    with suppress(PlausibleError):  # it is then left as it is, unchecked
        skin = build_of(shot, obj, is_old=True).skin
        return replace(setup, for_review=replace(setup, skin=skin, settled=tuple(others)))
    return setup


def _hoppers_with(shot: Shot, obj: Object) -> list[Object]:
    """Itself, and the others that its Colliders collection and their own let it meet."""

    def lets(one: Object, other: Object) -> bool:
        chosen = settings_of(one).colliders
        is_carried = other in shot.transform_sources_of(one)
        return not is_carried and (chosen is None or other.name in chosen.all_objects)

    hoppers = [each for each in shot.objects if settings_of(each).role == "HOPPER"]
    met = shot.collider_objects(obj) if len(hoppers) > 1 else []
    return [e for e in hoppers if e == obj or (lets(obj, e) and lets(e, obj) and e not in met)]


def _travels_first(shot: Shot, obj: Object) -> bool:
    """Whether the animator has it anywhere but at its start, before that."""
    if not reading.may_move(obj):
        return False
    frames = np.unique(np.linspace(shot.first_frame, _start_of(shot, obj), 5).round())
    return bool(np.ptp(shot.source(obj, frames.tolist()).positions, axis=0).any())


def _as_settled(shot: Shot, obj: Object) -> list[SettledHopper]:
    if (found := shot.take_of(obj)) is None:
        return []
    return [
        SettledHopper(obj.name, found[0], build_of(shot, obj, is_from_old_rules(found[0])).skin)
    ]


def _placed(shot: Shot, obj: Object, figure: HopFigure, pivot: Floats, axes: Floats) -> HopSetup:
    own, frame = settings_of(obj).hopper, _start_of(shot, obj)
    origin, turn = shot.source(obj, [frame]).positions[0], _stance(shot, obj)[0]
    gait = Gait(
        own.hop, own.hop_angle, own.side, own.count, own.strength, own.pause, own.frequency,
        own.damping, own.turns, own.lands_on_frames,
    )  # fmt: skip
    return HopSetup(
        obj.name, figure, gait=gait, mass=settings_of(obj).mass, axes=axes, pivot=vector(pivot),
        centre=vector(origin + turn @ pivot), frame=turn @ axes, clock=shot.clock,
        start=shot.clock.second(frame), end=shot.end, gravity=shot.gravity,
        colliders=shot.colliders(obj), ponds=shot.as_colliders(shot.ponds(obj)),
        goals=shot.goals(obj), variability=shot.variability, stream=shot.stream(obj),
    )  # fmt: skip


def _start_of(shot: Shot, obj: Object) -> int:
    own = settings_of(obj).hopper
    return own.release_frame if own.use_release_frame else shot.first_frame


def _stance(shot: Shot, obj: Object) -> tuple[Floats, Floats]:
    """Returns the (3, 3) turn and stretch that the animator gives it at its start."""

    def read() -> tuple[Floats, Floats]:
        source = shot.source(obj, [_start_of(shot, obj)])
        return rotations.to_matrix(source.orientations[0]), source.stretches[0]

    return shot.remember(("hopper stance", obj), read)


def _style(obj: Object) -> HopFigure:
    """Returns a figure that has its settings, and no shape yet."""
    own = settings_of(obj).hopper
    squash = _FULL_SQUASH * own.squash
    return HopFigure(np.zeros((0, 3)), None, squash, own.lean, own.leads == "NOSE", own.crouch)


def _own_axes(shot: Shot, obj: Object) -> Floats:
    """Returns its right, its front and its top as columns. Its top is the axis nearest to up."""
    up = _stance(shot, obj)[0].T @ shot.up
    top, front = (
        max(AXES.values(), key=lambda each: each @ up),
        AXES[settings_of(obj).hopper.forward],
    )
    if top @ front:  # as in a model that was imported with Y up
        front = np.roll(np.abs(top), 1)
    return _axes_from(front, top)


def _axes_from(front: Floats, top: Floats) -> Floats:
    return np.column_stack([cross(front, top), front, top]) + 0.0


def _read_build(shot: Shot, obj: Any, is_old: bool) -> Build:
    scale, axes = shot.unit * _stance(shot, obj)[1], _own_axes(shot, obj)
    if obj.type != "ARMATURE":
        return _unrigged(shot, obj, scale, axes)
    # Moving a mark reads the scene again, but leaves all this as it was.
    animation, own = animation_of(shot, obj, _start_of(shot, obj)), settings_of(obj).hopper
    inputs = (
        _style(obj), scale, axes, shot.clock.seconds(animation.frames), obj.data.pose_position,
        own.folds, own.base, own.forward, own.is_property_set("forward"), own.follow_through,
        leg_names(obj), [(each.bone, each.amount) for each in own.followers], is_old,
    )  # fmt: skip
    if (key := digest(inputs)) not in animation.builds:
        animation.builds.clear()
        animation.builds[key] = _rigged(shot, obj, animation, scale, axes, is_old)
    return animation.builds[key]


def _rigged(
    shot: Shot, obj: Any, animation: Animation, scale: Floats, axes: Floats, is_old: bool
) -> Build:
    anatomy = _anatomy_of(shot, obj)
    joints = Joints.of(anatomy)
    joints = Joints(joints.legs, [], []) if is_old else joints
    axes = _facing(anatomy, joints, scale, axes)
    require(
        obj.data.pose_position == "POSE" or not joints.names(obj),
        f"'{obj.name}' is in its Rest Position, where no keys show. Set it to Pose Position.",
    )
    right, survey = unit(floats(np.linalg.solve(scale, axes[:, 0]))), anatomy.survey
    skin = skin_of(shot, anatomy, joints, animation, scale, right)
    limber, style = joints.limber(anatomy), _style(obj)
    if anatomy.has_mechanism:
        style = replace(style, squash=0.0 if joints.legs else min(style.squash, _MECHANISM_SQUASH))
    figure, pivot = fitted_figure(style, skin, survey.vertices, (limber, limber[survey.kept]), axes)
    return Build(figure, pivot, axes, skin, joints.names(obj))


def _facing(anatomy: Anatomy, joints: Joints, scale: Floats, axes: Floats) -> Floats:
    """Returns its axes. Where Front says nothing, a lamp's head or the names of its sides do."""
    own, top = settings_of(anatomy.rig).hopper, axes[:, 2]
    least = _POINTS * np.ptp(anatomy.survey.vertices @ scale.T, axis=0).max()
    says_nothing = bool(top @ AXES[own.forward])
    if joints.arm and (says_nothing or not own.is_property_set("forward")):
        points = arm_points(anatomy, joints.arm) @ scale.T
        front = reject(scale @ anatomy.middle_of(joints.arm[-1]) - points[-2], top)
        hinge = reject(hinge_of(points, np.zeros(3)), top)
        front = reject(front, unit(hinge))
        return _axes_from(unit(front), top) if norm(front) > least else axes
    if says_nothing and norm(ahead := cross(scale @ anatomy.leftwards, top)) > least:
        return _axes_from(max(AXES.values(), key=lambda each: each @ ahead), top)
    return axes


def _unrigged(shot: Shot, obj: Any, scale: Floats, axes: Floats) -> Build:
    rig = skins.rig_of(obj)
    if rig is not None and obj.parent_type != "BONE":
        require(
            obj in shot.transform_sources_of(rig) or not ledger.is_animated_by_hand(rig),
            f"'{obj.name}' would hop away from the bones that bend it. Give the role to '{rig.name}'.",
        )
    shape = shape_of(shot, obj, _start_of(shot, obj), scale)
    points, played = (
        e.reshape(-1, 3) @ scale.T @ axes for e in (shape.vertices, shape.skin.points[1:])
    )
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    outline = np.vstack([outline_of(points - centre), outline_of(played - centre)])
    return Build(replace(_style(obj), outline=outline), axes @ centre, axes, shape.skin, [])
