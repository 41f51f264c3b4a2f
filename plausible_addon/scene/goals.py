"""Reads an object's goals, and describes them in words."""

from typing import Any

from bpy.types import Object

from ...core.errors import require
from ...core.goals.goal import Goal
from ...core.goals.kinds import GoalKind, GoalTarget, GoalTiming, GoalTraits
from ...core.maths.vectors import floats, unit, vector
from ..host.props import settings_of
from ..settings.roles import role_of
from .objects import ObjectReader
from .reading import transform_sources

_SLACK = 0.4  # frames either way within which something happens on its frame


def traits_of(item: Any) -> GoalTraits:
    return GoalKind[item.kind].traits


def has_mark(item: Any) -> bool:
    target = traits_of(item).target
    return target == GoalTarget.MARK or bool(target == GoalTarget.OPTIONAL_MARK and item.target)


def describe(item: Any) -> str:
    """Returns words such as "Rest At 'Cup' on frame 120"."""
    traits = traits_of(item)
    words = [traits.label]
    if item.target is not None and (has_mark(item) or traits.target == GoalTarget.PARTNER):
        words.append(f"'{item.target.name}'")
    if "state" in traits.settings:
        words.append(f"'{item.state}'")
    if _is_timed(item):
        words.append(f"on frame {item.frame}")
    return " ".join(words)


def read_goal(shot: ObjectReader, obj: Object, index: int) -> Goal:
    item = settings_of(obj).goals[index]
    _check_target(shot, obj, item)
    label, settings, timed = describe(item), traits_of(item).settings, _is_timed(item)
    require(
        not timed or item.frame <= shot.last_frame,
        f"The goal {label} of '{obj.name}' is after the shot's end. Move it, or lengthen the shot.",
    )
    require(
        ("axis" not in settings or any(item.axis))
        and (not item.use_direction or any(item.direction)),
        f"The goal {label} of '{obj.name}' has no axis or direction. Give it one.",
    )
    second = shot.clock.second(item.frame)
    return Goal(
        kind=GoalKind[item.kind],
        target=shot.track(item.target) if has_mark(item) else None,
        tolerance=item.tolerance * shot.unit,
        time=second if timed else None,
        stop_on_time=timed and item.stop_on_frame,
        axis=vector(unit(floats(item.axis))),
        angle=item.angle,
        travel=vector(unit(floats(item.direction))) if item.use_direction else None,
        state=item.state,
        collider=shot.identity(item.target) if _has_partner(item) else 0,
        count=item.flips if "flips" in settings else item.count,
        slack=shot.clock.second(item.frame + _SLACK) - second if timed else 0.0,
        number=index,
        label=label,
    )


def _is_timed(item: Any) -> bool:
    return item.use_frame or traits_of(item).timing == GoalTiming.ALWAYS


def _has_partner(item: Any) -> bool:
    use = traits_of(item).target
    return use == GoalTarget.PARTNER or bool(use == GoalTarget.OPTIONAL_PARTNER and item.target)


def _check_target(shot: ObjectReader, obj: Object, item: Any) -> None:
    label, use, target = describe(item), traits_of(item).target, item.target
    if has_mark(item) or use == GoalTarget.PARTNER:
        require(
            target is not None and shot.scene in target.users_scene,  # a deleted one stays set
            f"The goal {label} of '{obj.name}' has no mark in the scene. Pick one, or remove the goal.",
        )
        require(target != obj, f"'{obj.name}' is its own goal's mark. Pick another object.")
    for other in (target, *transform_sources(target)) if use == GoalTarget.MARK else ():
        require(
            shot.is_settled_before(other, obj) or role_of(other).is_liquid,
            f"The mark of the goal {label} of '{obj.name}' moves with '{other.name}', whose take is "
            "not known by then. Lock that first, or pick another mark.",
        )
    require(
        not _has_partner(item) or (shot.identity(target) and settings_of(target).collides),
        f"'{obj.name}' cannot hit the object of its goal {label}. Turn that object's Collides on.",
    )
